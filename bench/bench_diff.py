"""Whether diff's gate holds on two builds of the same source and fails on a planted slowdown of
10%, and whether each planted regression has the right method and cause first.

DIFF_PARTS chooses among equal, tenth and causes. DIFF_EQUAL_RUNS, DIFF_EQUAL_BUDGET,
DIFF_TENTH_RUNS, DIFF_CASES and DIFF_BUILDS set their sizes. In all it takes some 40 minutes."""
import functools
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from typing import Any

import harness

sys.path.append(str(harness.ROOT / "tests" / "e2e"))
import planted  # type: ignore[import]  # noqa: E402

GATE_FAILED = 3
LEAST_PAIRS = 4  # fewer cannot fail a gate
DOTNET = harness.dotnet()


def setting(name: str, default: object) -> str:
    return os.environ.get(f"DIFF_{name}", str(default))


@functools.cache
def build(configuration: str) -> str:
    script = harness.ROOT / "scripts" / "program"
    return subprocess.check_output([script, "Planted", configuration], text=True).strip()


def diff(new: str, case: str, *options: harness.Word) -> Any:
    sides = [shlex.join([DOTNET, build(side), case, "10000000"]) for side in ("Release", new)]
    start = time.monotonic()
    ran = subprocess.run([harness.JITSCOPE, "diff", "--json", "--metric", planted.METRIC,
                          *map(str, options), *sides], capture_output=True, text=True)
    if ran.returncode not in (0, GATE_FAILED):
        sys.exit(ran.stderr)
    return json.loads(ran.stdout) | {"failed": ran.returncode == GATE_FAILED,
                                     "seconds": time.monotonic() - start}


def bench_equal() -> None:
    runs = [diff("Again", "tenth", "--max-ratio", 1.02, "--budget", setting("EQUAL_BUDGET", 15))
            for _ in range(int(setting("EQUAL_RUNS", 100)))]
    harness.figure(f"the same source: gates failed, of {len(runs)}",
                   sum(run["failed"] for run in runs), at_most=len(runs) // 100)
    harness.figure("  runs with enough pairs to fail it",
                   sum(run["pairs"] >= LEAST_PAIRS for run in runs), at_least=len(runs))
    harness.figure("  gates passed", sum(run["gate"] == "passed" for run in runs))
    harness.figure("  runs that name a method", sum(bool(run["methods"]) for run in runs),
                   at_most=0)
    harness.figure("  pairs behind each, the median", statistics.median(r["pairs"] for r in runs))


def bench_tenth() -> None:
    runs = [diff("Changed", "tenth", "--max-ratio", 1.02)
            for _ in range(int(setting("TENTH_RUNS", 10)))]
    harness.figure(f"10% slower: gates failed within 60 s, of {len(runs)}",
                   sum(run["failed"] and run["seconds"] <= 60 for run in runs),
                   at_least=0.9 * len(runs))
    harness.figure("  runs that name its method first",
                   sum([m["name"] for m in run["methods"][:1]] == ["Totals.Tenth"] for run in runs))
    harness.figure("  the ratio, the median", statistics.median(run["ratio"] for run in runs), "x")
    harness.figure("  the longest run", max(run["seconds"] for run in runs), "s")


def bench_causes() -> None:
    cases = setting("CASES", ",".join(planted.ANSWERS)).split(",")
    for new in setting("BUILDS", "Changed,Shuffled").split(","):
        right = others = 0
        for case in cases:
            run = diff(new, case)
            is_right = bool(run["methods"]) and planted.fault(case, run["methods"][0]) is None
            right += is_right
            others += len(run["methods"][1:])
            harness.figure(f"  {case} ({'right' if is_right else 'WRONG'})", run["ratio"], "x")
        harness.figure(f"{new}: the right method, cause and line first, of {len(cases)}", right,
                       at_least=len(cases))
        harness.figure("  other methods named", others, at_most=0)


if __name__ == "__main__":
    for part in setting("PARTS", "equal,tenth,causes").split(","):
        {"equal": bench_equal, "tenth": bench_tenth, "causes": bench_causes}[part]()
