"""Whether a patch delivers its winner's gain with no agent, and how soon a plan is proved again.

Each case is copied, built, explored, patched with git and built again. The two builds then take
turns under a stopwatch. LASTING_CASES chooses among wide, buckets and peaks; LASTING_BUDGET is
explore's (60), and LASTING_PAIRS the stopwatch's (5). About a minute for each case."""
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import JITSCOPE, ROOT, Word, dotnet, figure, run

PROGRAMS = {"wide": "Cases", "buckets": "Cases", "peaks": "Workloads"}
METRIC = r"batch_us=([0-9.]+)"
BUDGET = os.environ.get("LASTING_BUDGET", "60")
PAIRS = int(os.environ.get("LASTING_PAIRS", "5"))


def build(folder: Path, output: str, name: str) -> Path:
    run(["dotnet", "build", "-c", "Release", "-o", folder.parent / output,
         "--disable-build-servers"], cwd=folder)
    return folder.parent / output / f"{name}.dll"


def batch_time(assembly: Path, case: str) -> float:
    """The median of the later half of a run's batches."""
    times = re.findall(METRIC, run([dotnet(), assembly, case, 1.5]).stdout)
    return statistics.median(map(float, times[len(times) // 2:]))


def seconds_to_hold(explore: list[Word], folder: Path) -> float:
    """Until --from says that the entry holds, given a plan from another runtime."""
    plan = json.loads((folder / "plan.json").read_text())
    for entry in plan["methods"]:
        entry.update(runtime="1.0.0", jit="00")
    (folder / "old.json").write_text(json.dumps(plan))
    start = time.monotonic()
    with subprocess.Popen([JITSCOPE, "explore", "--from", "old.json", *map(str, explore)],
                          cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          text=True) as process:
        held = any(" holds: " in line for line in process.stderr or [])
        seconds = time.monotonic() - start
        process.terminate()
    return seconds if held else float("inf")


def measure(case: str, folder: Path) -> None:
    name = PROGRAMS[case]
    source = shutil.copytree(ROOT / "examples" / name, folder / "source")
    shutil.copy(ROOT / "Directory.Build.props", source)
    before = build(source, "before", name)
    explore: list[Word] = ["--budget", BUDGET, "--metric", METRIC, "--", dotnet(), before, case,
                           600]
    found = json.loads(run([JITSCOPE, "explore", "--json", "--plan", "plan.json", "--patch",
                            "win.patch", *explore], cwd=folder).stdout)["benchmarks"]
    best = found[0]["best"]
    for each in found:
        best = each["best"] if each["best"]["ratio"] < best["ratio"] else best
    figure(f"{case}: the winner, {'; '.join(best['changes'])}"[:62], best["ratio"], "x")
    if not best["patch"] or not best["patch"]["diff"]:
        figure(f"{case}: has a patch", 0, at_least=1)
        return
    figure(f"{case}: --from proves it again in", seconds_to_hold(explore, folder), "s", at_most=15)
    run(["git", "apply", "win.patch"], cwd=folder)
    after = build(source, "after", name)
    ratios = [batch_time(after, case) / batch_time(before, case) for _ in range(PAIRS)]
    figure(f"{case}: the patched build, median of {PAIRS} pairs", statistics.median(ratios), "x",
           at_most=0.9)


def main() -> None:
    for case in os.environ.get("LASTING_CASES", " ".join(PROGRAMS)).split():
        with tempfile.TemporaryDirectory() as folder:
            measure(case, Path(folder))


if __name__ == "__main__":
    main()
