"""A winner is a correct program. Oracle's cost halves when Left is not inlined, and in these modes
it then also goes wrong, as if miscompiled."""
import json
import re

from test_explore import PROMPT_TIERING, oracle
from test_lab import by_refused


def explore(jitscope, dotnet, program, mode):
    run = jitscope("explore", "--json", "--plan", "plan.json", "--method", "Kernel.Work",
                   *oracle(dotnet(), program("Oracle"), mode), env=PROMPT_TIERING)
    (found,) = json.loads(run.stdout)["benchmarks"]
    return found, json.loads((jitscope.folder / "plan.json").read_text())["methods"], run.stderr


def test_noise_is_no_miscompile_but_a_late_exception_is(jitscope, dotnet, program):
    found, (entry,), _ = explore(jitscope, dotnet, program, "noisy")
    assert found["best"]["verdict"] == "faster" and "miscompile" not in found["doubt_codes"]

    other = entry | {"il": "Kernel.Other@00000000", "note": "proved elsewhere"}
    (jitscope.folder / "plan.json").write_text(json.dumps({"version": 1,
                                                           "methods": [entry, other]}))
    found, entries, warnings = explore(jitscope, dotnet, program, "winner-throws")
    assert found["best"]["verdict"] == "none"
    assert by_refused(found)[("Left",)]["outcome"] in ("miscompiled", "crashed")
    assert entries == [other] and "dropped the plan's entry for Kernel.Work" in warnings


def test_a_wrong_sum_is_reported_with_a_way_to_repeat_it(jitscope, dotnet, program):
    found, entries, _ = explore(jitscope, dotnet, program, "winner-miscounts")
    experiment = by_refused(found)[("Left",)]
    assert (found["best"]["verdict"], experiment["outcome"], entries) == ("none", "miscompiled", [])
    assert "sum=" not in json.dumps(found)  # A program's output may hold secrets.

    report = jitscope("show").stdout
    assert re.search(r'printed "cost=50 sum=8", where .* "cost=\d+ sum=7"', report)
    assert re.search(r"Kernel.Work at Tier1, in Oracle.dll, with refuse to inline Kernel.Left. "
                     r".NET 10\.\S+, JIT build [0-9a-f]{40}", report)
    steering = re.search(r"JITSCOPE_STEER=(\S+)", report).group(1)
    again = jitscope("record", "--", dotnet(), program("Oracle"), "winner-throws", status=134,
                     env=PROMPT_TIERING | {"JITSCOPE_STEER": steering})
    assert "DivideByZeroException" in again.stderr
