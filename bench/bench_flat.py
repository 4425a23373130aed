"""Whether `explore` finds gains in flat profiles and in long operations.

    bench_flat.py [nominees] [cases] [packages]

FLAT_RUNS (10) and FLAT_SECONDS (10) size the first part, FLAT_GRAIN (1) is how often each of its
methods is called in a batch, and FLAT_METHOD names the one to search. FLAT_CASES and FLAT_PACKAGES
choose among the others' programs, and FLAT_BUDGET (60) is their budget."""
import json
import os
import re
import statistics
import sys
import tempfile
from typing import Any

import harness

BATCH = "batch_us=([0-9.]+)"
BUDGET = os.environ.get("FLAT_BUDGET", "60")
GAIN = SHARE = 0.1


def planted_counts(tenth: list[str], grain: int) -> list[int]:
    """Scales the program's counts until a stopwatch finds the gain and the share to be right."""
    counts = [150_000, 8_000, 200_000]
    for last in (False, False, True):
        timed = harness.run([*tenth, "measure", grain, *counts]).stdout
        work, cured, rest = (float(word) for word in timed.split())
        if not last:
            counts[1] = round(counts[1] * min(GAIN * work / max(work - cured, 1e-9), 3))
            counts[2] = round(counts[2] * work * (1 - SHARE) / SHARE / rest)
    harness.figure("planted: the method's share, by a stopwatch", 100 * work / (work + rest), "%")
    harness.figure("  its gain without the inline", 100 * (1 - cured / work), "%")
    return counts


def nominees() -> None:
    runs, seconds = int(os.environ.get("FLAT_RUNS", 10)), os.environ.get("FLAT_SECONDS", "10")
    grain = int(os.environ.get("FLAT_GRAIN", 1))
    tenth = [harness.dotnet(), harness.program("Tenth")]
    counts = planted_counts(tenth, grain)
    nominated, others = 0, 0
    ratios = []
    for _ in range(runs):
        run = harness.run([harness.ROOT / "build" / "bench" / "flat_nominees", seconds,
                           os.environ.get("FLAT_METHOD", ""), BATCH, *tenth, "run", grain, *counts])
        for name, _, ratio, variant in (line.split() for line in run.stdout.splitlines()):
            # A conditional move cures the same branch, and gains more than the stopwatch saw.
            if name == "Planted.Work" and re.search(r"Planted\.Lower@\w+=no|select:", variant):
                nominated += 1
                ratios += [] if "select:" in variant else [float(ratio)]
            else:
                others += 1
    harness.figure(f"  runs of {runs} that nominate it within {seconds} s", nominated,
                   at_least=0.9 * runs)
    if ratios:
        harness.figure(f"  the median gain of the {len(ratios)} that refuse the inline",
                       100 - 100 * statistics.median(ratios), "%")
    harness.figure("  other nominees, in all those runs", others)


def explore(folder: str, *arguments: str) -> list[dict[str, Any]]:
    run = harness.run([harness.JITSCOPE, "explore", "--json", "--budget", BUDGET, *arguments],
                      cwd=folder)
    entries: list[dict[str, Any]] = json.loads(run.stdout)["benchmarks"]
    return entries


def batch_time(folder: str, *command: str) -> float:
    times = [float(time) for time in re.findall(BATCH, harness.run(command, cwd=folder).stdout)]
    return min(times[len(times) // 2:])


def cases() -> None:
    for case in os.environ.get("FLAT_CASES", "flat slow-calls slow-loop").split():
        command = [harness.dotnet(), harness.program("Cases"), case]
        with tempfile.TemporaryDirectory() as folder:
            entries = explore(folder, "--plan", "plan.json", "--metric", BATCH,
                              "--", *command, "600")
            bests = [entry["best"] for entry in entries if entry["best"]["verdict"] == "faster"]
            harness.figure(f"{case}: methods with a winner", len(bests), at_least=1)
            if not bests:
                continue
            harness.figure("  their changes", sum(len(best["changes"]) for best in bests),
                           at_most=1)
            harness.figure("  the whole program's ratio", bests[0]["ratio"], "x")
            if bests[0]["method_ratio"]:
                harness.figure("  the method's own", bests[0]["method_ratio"], "x")
            harness.figure("  time taken", entries[0]["seconds"], "s")
            plan = [harness.JITSCOPE, "run", "--plan", "plan.json", "--"]
            ratios = [batch_time(folder, *plan, *command, "1.5")
                      / batch_time(folder, *command, "1.5") for _ in range(3)]
            harness.figure("  new processes, with the plan over without", statistics.median(ratios),
                           "x", at_most=0.98)


def packages() -> None:
    names = os.environ.get("FLAT_PACKAGES", "NewtonsoftJson Markdig SystemTextJson")
    for name in names.split():
        with tempfile.TemporaryDirectory() as folder:
            entries = explore(folder, "--bdn", harness.program("Libraries"),
                              "--filter", f"*{name}*")
        explored = [entry for entry in entries if entry["status"] == "explored"]
        harness.figure(f"{name}: methods explored", len(explored), at_least=1)
        harness.figure("  their share", 100 * sum(e["method"]["share"] for e in explored), "%")
        harness.figure("  variants", sum(len(e["experiments"]) - 1 for e in explored))
        harness.figure("  methods with a winner",
                       sum(e["best"]["verdict"] == "faster" for e in explored))
        bounds = [e["undetected_gain"] or 0 for e in explored if e["best"]["verdict"] == "none"]
        harness.figure("  gain of the whole that would have shown in the others",
                       100 * max(bounds, default=0), "%", at_most=3)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("nominees", "cases", "packages"):
        {"nominees": nominees, "cases": cases, "packages": packages}[part]()
