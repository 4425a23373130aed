"""Whether explore's answers are exact: false wins, passengers, and intervals against a stopwatch.

EXACT_PARTS chooses among aa, passengers and stopwatch. AA_TURNS and AA_APART count the A/A
explorations, PASSENGER_RUNS those of peaks, and STOPWATCH_CASES names the programs to win on."""
import functools
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Mapping, Sequence

from harness import JITSCOPE, ROOT, dotnet, figure, program, run

METRIC = "batch_us=([0-9.]+)"
CASES = "peaks,flat,wide,tariffs,buckets,slow-calls,slow-loop,peaks,flat,wide"
LAUNCHES = int(os.environ.get("STOPWATCH_LAUNCHES", "6"))


@functools.cache
def command(case: str) -> list[str]:
    name = "Workloads" if case in ("peaks", "stencil") else "Cases"
    return [dotnet(), program(name), case, "600"]


def explore(case: str, folder: str, *options: str) -> dict[str, Any]:
    """The headline of a new exploration, with every winning change and the seconds that it took."""
    ran = run([JITSCOPE, "explore", "--fresh", "--json", "--metric", METRIC, *options, "--",
               *command(case)], cwd=folder)
    document = json.loads(ran.stdout)
    bests = [found["best"] for found in document["benchmarks"]]
    wins = [each for each in document["combined"] + bests if each["verdict"] == "faster"]
    return {**(wins or bests)[0], "seconds": ran.seconds,
            "changes": [change for best in bests for change in best["changes"]]}


def false_wins() -> None:
    for way, default in (("turns", "100"), ("apart", "20")):
        count = os.environ.get(f"AA_{way.upper()}", default)
        if count == "0":
            continue
        output = run([ROOT / "build" / "bench" / "search_aa", way, count, METRIC,
                      *command(os.environ.get("AA_CASE", "stencil"))]).stdout
        rows = [[float(word) for word in line.split()] for line in output.splitlines()]
        pairs = [logarithm for row in rows for logarithm in row[2:]]
        figure(f"real A/A explorations, {way}, each with a forced nominee", len(rows))
        figure("  confirmations", sum(row[0] for row in rows))
        figure(f"  noise of one pair, of {len(pairs)}", 100 * statistics.stdev(pairs), "%")
        figure("  false wins", sum(row[1] for row in rows), at_most=len(rows) // 50)


def passengers(folder: str) -> None:
    """The demo explores peaks with the default budget."""
    for budget in ("12", "60"):
        found = [explore("peaks", folder, "--budget", budget)
                 for _ in range(int(os.environ.get("PASSENGER_RUNS", "3")))]
        wins = [each for each in found if each["verdict"] == "faster"]
        figure(f"peaks with --budget {budget}: wins, of {len(found)}", len(wins),
               at_least=len(found))
        figure("  passengers: changes besides the one that removes the branch",
               sum(len(each["changes"]) - 1 for each in wins), at_most=0)
        figure("  median time", statistics.median(each["seconds"] for each in found), "s")
        for each in wins:
            print(f"    {spelt(each)}  {'; '.join(each['changes'])}")


def spelt(win: Mapping[str, Any]) -> str:
    return f"{win['ratio']:.3f}x [{win['ratio_low']:.3f}, {win['ratio_high']:.3f}]"


def batches(path: Path) -> list[float]:
    return [float(line.split("=")[1]) for line in path.read_text().split("\n")[:-1]]


def time_side_by_side(case: str, folder: Path, settings: Sequence[Mapping[str, str]]) -> float:
    """The second's time for a batch over the first's. Once warm, both run on one CPU under the
    kernel's own scheduling, so that they meet the same machine. That interrupts more of the slower
    side's batches, and would flatter a median, so the lower quartile is taken."""
    paths = [folder / "first.txt", folder / "second.txt"]
    processes = []
    try:
        for path, own in zip(paths, settings):
            with path.open("w") as out:
                processes.append(subprocess.Popen(command(case), stdout=out,
                                                  env={**os.environ, **own}))
        time.sleep(1.2)
        while min(len(batches(path)) for path in paths) < 3:
            time.sleep(0.1)
        for process in processes:
            os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
        starts = [len(batches(path)) + 1 for path in paths]
        time.sleep(0.6)
        while any(len(batches(path)) < start + 3 for path, start in zip(paths, starts)):
            time.sleep(0.1)
        first, second = (statistics.quantiles(batches(path)[start:], method="inclusive")[0]
                         for path, start in zip(paths, starts))
        return second / first
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def stopwatch(folder: str) -> None:
    """Of jitscope it uses only the plan's variables. The default runs with no agent at all."""
    wins = inside = 0
    for case in os.environ.get("STOPWATCH_CASES", CASES).split(","):
        Path(folder, "plan.json").unlink(missing_ok=True)
        win = explore(case, folder, "--plan", "plan.json",
                      "--budget", os.environ.get("STOPWATCH_BUDGET", "60"))
        if win["verdict"] != "faster":
            print(f"    {case}: no win", flush=True)
            continue
        lines = run([JITSCOPE, "run", "--plan", "plan.json", "--print-env"], cwd=folder).stdout
        plan = dict(line.split("=", 1) for line in lines.splitlines())
        ratios = [1 / time_side_by_side(case, Path(folder), [plan, {}]) if launch % 2
                  else time_side_by_side(case, Path(folder), [{}, plan])
                  for launch in range(LAUNCHES)]
        measured = math.exp(statistics.mean(map(math.log, ratios)))
        wins += 1
        inside += win["ratio_low"] <= measured <= win["ratio_high"]
        print(f"    {case}: {spelt(win)} in {win['seconds']:.0f} s, stopwatch {measured:.3f}x "
              f"({min(ratios):.3f} to {max(ratios):.3f})  {'; '.join(win['changes'])}", flush=True)
    figure(f"wins with the stopwatch inside their interval, of {wins}", inside,
           at_least=math.ceil(0.9 * wins))


def main() -> None:
    parts = os.environ.get("EXACT_PARTS", "passengers,stopwatch,aa").split(",")
    with tempfile.TemporaryDirectory() as folder:
        if "passengers" in parts:
            passengers(folder)
        if "stopwatch" in parts:
            stopwatch(folder)
    if "aa" in parts:
        false_wins()


main()
