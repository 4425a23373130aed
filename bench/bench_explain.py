"""How soon explain has its findings on Roslyn, and what collecting them costs."""
import os
import random
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench_record import CLASSES, seconds_since_stamp, stamped
from harness import JITSCOPE, dotnet, figure, program, roslyn, run

ROUNDS = int(os.environ.get("ROUNDS", "9"))
STEADY = [("Workloads", "stencil"), ("Cases", "waste"), ("Cases", "throws")]


def seconds_to_findings(command: list[str], folder: Path) -> float:
    run([JITSCOPE, "explain", "-q", "--json", "--", *stamped(command, folder)], cwd=folder)
    return seconds_since_stamp(folder)


def batch_us(command: list[str], folder: Path) -> float:
    """The mean of the second half of a run. A median would miss the batches that were sampled."""
    log = folder / "batches"
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    times = [float(time) for time in re.findall(r"batch_us=([0-9.]+)", log.read_text())]
    return statistics.mean(times[len(times) // 2:])


def overhead(name: str, case: str, folder: Path) -> float:
    plain = ["sh", "-c", '"$@" >batches', "sh", dotnet(), program(name), case, "2"]
    commands = {"plain": plain, "explained": [JITSCOPE, "explain", "-q", "--", *plain]}
    order = random.Random(1)
    rounds = [{way: batch_us(commands[way], folder) for way in order.sample(list(commands), 2)}
              for _ in range(ROUNDS)]
    return statistics.median(times["explained"] / times["plain"] for times in rounds)


def main(folder: Path) -> None:
    command = roslyn(folder, CLASSES)
    figure("Roslyn: from its exit to the findings",
           statistics.median(seconds_to_findings(command, folder) for _ in range(ROUNDS)), "s",
           at_most=1)
    for name, case in STEADY:
        figure(f"{case} under explain, over its own time", overhead(name, case, folder), "x",
               at_most=1.05)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-explain") as temporary:
        main(Path(temporary))
