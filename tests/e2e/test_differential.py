"""Every decision, over generated methods. bench/bench_differential.py does the same at length."""
import subprocess
import sys

from conftest import ROOT

sys.path.append(str(ROOT / "bench"))
import generated  # noqa: E402


def test_no_safe_decision_miscompiles_and_jitoptrepeat_does(tmp_path, dotnet):
    subprocess.run(["flock", ROOT / "build", ROOT / "dev", "build", "bench-differential"],
                   check=True)
    assembly = generated.build(tmp_path, 2, 6, dotnet(8), first=12)
    trials = generated.run(dotnet(10), assembly, "all,experimental", generated.UNTIERED)
    wrong = {trial.variant for trial in trials if trial.verdict in ("differs", "crashed")}
    assert wrong == {"knob:JitOptRepeat=all"}

    safe = [trial for trial in trials if trial.sort == "safe"]
    assert sum(trial.verdict == "void" for trial in safe) < len(safe) / 20
    assert not any("JitOptRepeat" in trial.variant for trial in safe)
    changed = [trial.variant for trial in safe if trial.code == "new"]
    for part in ("=yes", "cse:", "inline:", "knob:"):
        assert sum(part in variant for variant in changed) >= 3, part
