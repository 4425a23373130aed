"""Every decision, over generated methods. bench/bench_differential.py does the same at length."""
import re
import subprocess
import sys

import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "bench"))
import generated  # noqa: E402


@pytest.fixture(autouse=True, scope="module")
def differential():
    subprocess.run(["flock", ROOT / "build", ROOT / "dev", "build", "bench-differential"],
                   check=True)


def test_no_safe_decision_miscompiles_and_jitoptrepeat_does(tmp_path, dotnet):
    assembly = generated.build(tmp_path, 2, 6, dotnet(8), first=12)
    trials = generated.run(dotnet(10), assembly, "cse,inline,knobs,experimental",
                           generated.UNTIERED)
    wrong = {trial.variant for trial in trials if trial.verdict in ("differs", "crashed")}
    assert wrong == {"knob:JitOptRepeat=all"}

    safe = [trial for trial in trials if trial.sort == "safe"]
    assert sum(trial.verdict == "void" for trial in safe) < len(safe) / 20
    assert not any("JitOptRepeat" in trial.variant for trial in safe)
    changed = [trial.variant for trial in safe if trial.code == "new"]
    for part in ("=yes", "cse:", "inline:", "knob:"):
        assert sum(part in variant for variant in changed) >= 3, part


@pytest.mark.parametrize("major", [10, *(pytest.param(major, marks=pytest.mark.thorough)
                                         for major in (8, 9, 11))])
def test_doing_what_the_jit_would_not_changes_no_result(tmp_path, dotnet, major):
    assembly = generated.build(tmp_path, 2, 0, dotnet(8), bold=5)
    trials = generated.run(dotnet(major), assembly, "inline,select,guard,recompile,unroll",
                           generated.UNTIERED)
    assert {trial.verdict for trial in trials} <= {"same", "void"}
    changed = [trial.variant for trial in trials if (trial.verdict, trial.code) == ("same", "new")]
    kinds = ["inline:.*=yes", "guard:", "when=later", "when=profiled", "unroll:",
             r"inline:Generated\.Case.*=yes"]
    for kind in kinds + ["select:"] * (major > 8):
        assert sum(bool(re.search(kind, variant)) for variant in changed) >= 2, kind
    assert not any("Generated.Kept" in trial.variant for trial in trials), "it is NoInlining"
