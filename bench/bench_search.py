"""The search: its power and honesty on scripted workloads, and the time and memory that it takes to
find the win in peaks."""
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import JITSCOPE, ROOT, dotnet, figure, program, run

PROGRAMS = ROOT / "build" / "bench"
METRIC = "batch_us=([0-9.]+)"


def scripted() -> None:
    lines = run([PROGRAMS / "search_scripted"]).stdout.splitlines()
    found = {name: float(value) for name, value in map(str.split, lines)}
    figure("scripted: false wins in 2,000 hostile searches", 100 * found["false_wins"], "%",
           at_most=5)
    figure("scripted: planted 5% gain nominated, of 200 searches", 100 * found["planted_found"],
           "%", at_least=90)
    for gain in (5, 10):
        figure(f"scripted: {gain}% gain confirmed in 60 s, at 3% noise",
               100 * found[f"confirmed_{gain}"], "%")
    for trials in (300, 900, 2700):
        figure(f"scripted: winner of {trials} trials over random search's of {5 * trials}",
               found[f"search_{trials}"] / found[f"random_{trials}"], "x", at_most=1)
        figure("  landscapes on which it is at least as good",
               100 * found[f"matched_{trials}"], "%")


def own_peak_mb(process: "subprocess.Popen[bytes]") -> float:
    """Watches until it ends. rusage would count the program's processes too."""
    peak = 0.0
    while process.poll() is None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) / 1024 if found else peak
        time.sleep(0.1)
    return peak


def peaks(folder: Path) -> None:
    command = [JITSCOPE, "explore", "--json", "--metric", METRIC, "--",
               dotnet(), program("Workloads"), "peaks", "60"]
    with (folder / "peaks.json").open("w+") as out:
        start = time.monotonic()
        memory = own_peak_mb(subprocess.Popen(command, cwd=folder, stdout=out,
                                              stderr=subprocess.DEVNULL))
        seconds = time.monotonic() - start
        out.seek(0)
        best = json.load(out)["benchmarks"][0]["best"]
    figure("peaks: the whole exploration, with no options", seconds, "s", at_most=30)
    figure("  confirmed ratio", best["ratio"], "x", at_most=0.7)
    figure("  changes that refuse to inline Larger",
           sum("Larger" in change for change in best["changes"]), at_least=1)
    figure("  jitscope's own peak memory", memory, "MB", at_most=100)


def main() -> None:
    scripted()
    with tempfile.TemporaryDirectory() as name:
        peaks(Path(name))


main()
