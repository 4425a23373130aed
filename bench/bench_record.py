"""record, report and annotate on the SDK's Roslyn compiler, side by side with perf."""
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import JITSCOPE, Run, Word, dotnet, figure, program, roslyn, run

FREQUENCY = 999
ROUNDS = int(os.environ.get("ROUNDS", "21"))
CLASSES = 60


@dataclass
class Aftermath:
    """What lies between the program's exit and an annotated listing."""
    seconds: float
    peak_mb: float
    disk_mb: float


def stamped(command: list[str], folder: Path) -> list[str]:
    """The command, followed by writing down when it ended."""
    return ["sh", "-c", '"$@" && date +%s.%N >"$0"', str(folder / "ended"), *command]


def seconds_since_stamp(folder: Path) -> float:
    return time.time() - float((folder / "ended").read_text())


def disk_mb(folder: Path) -> float:
    return int(run(["du", "-sk", folder]).stdout.split()[0]) / 1024


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def perf(folder: Path) -> list[Word]:
    return ["perf", "--buildid-dir", folder / "cache"]


def perf_record(command: list[str], folder: Path) -> Run:
    # Without the granularity, .NET 10.0.12 stops its jitdump after one record.
    settings = {"DOTNET_PerfMapEnabled": "1", "DOTNET_PerfMapStubGranularity": "2",
                "DOTNET_PerfMapJitDumpPath": str(folder)}
    return run([*perf(folder), "record", "-k", "mono", "-F", FREQUENCY, "--",
                *stamped(command, folder)], cwd=folder, env=settings)


def record_command(command: list[str], folder: Path, frequency: int) -> list[str]:
    return [JITSCOPE, "record", "-q", "-F", str(frequency), "--", *stamped(command, folder)]


def overheads(command: list[str], root: Path) -> tuple[float, float, float]:
    """The seconds of a plain run, and what jitscope and perf add to it up to the program's exit."""
    def timed(tool: str) -> float:
        folder = emptied(root / tool)
        start = time.time()
        if tool == "perf":
            perf_record(command, folder)
        elif tool == "jitscope":
            run(record_command(command, folder, FREQUENCY), cwd=folder)
        else:
            run(stamped(command, folder))
        return float((folder / "ended").read_text()) - start

    tools = ["plain", "jitscope", "perf"]
    order = random.Random(1)
    rounds = [{tool: timed(tool) for tool in order.sample(tools, 3)} for _ in range(ROUNDS)]
    return (statistics.median(times["plain"] for times in rounds),
            statistics.median(times["jitscope"] - times["plain"] for times in rounds),
            statistics.median(times["perf"] - times["plain"] for times in rounds))


def perf_aftermath(command: list[str], folder: Path) -> Aftermath:
    perf_record(command, emptied(folder))
    inject = run([*perf(folder), "inject", "--jit", "-i", "perf.data", "-o", "jit.data"],
                 cwd=folder)
    seconds = seconds_since_stamp(folder)
    # Finding a method to name is not charged to perf.
    rows = run([*perf(folder), "report", "-i", "jit.data", "--stdio", "-q", "-F", "overhead,sym",
                "-t", "|"], cwd=folder).stdout.splitlines()
    hottest = next(row.split("[.] ", 1)[1].strip() for row in rows
                   if "::" in row and row.rstrip().endswith("]"))
    annotate = run([*perf(folder), "annotate", "-i", "jit.data", "--stdio", "-s", hottest],
                   cwd=folder)
    return Aftermath(seconds + annotate.seconds, max(inject.peak_mb, annotate.peak_mb),
                     disk_mb(folder))


def own_peak_mb(process: "subprocess.Popen[bytes]") -> float:
    """Follows a process to its end. Its rusage would give the peak of the compiler under it."""
    peak = 0.0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1]) / 1024
        time.sleep(0.01)
    if process.returncode != 0:
        raise SystemExit(f"jitscope record: exit {process.returncode}")
    return peak


def jitscope_aftermath(command: list[str], folder: Path, frequency: int) -> Aftermath:
    emptied(folder)
    recording_mb = own_peak_mb(subprocess.Popen(record_command(command, folder, frequency),
                                                cwd=folder, stdout=subprocess.DEVNULL))
    annotate = run([JITSCOPE, "annotate"], cwd=folder)
    return Aftermath(seconds_since_stamp(folder), max(recording_mb, annotate.peak_mb),
                     disk_mb(folder))


def naming_figures(folder: Path) -> int:
    report = json.loads(run([JITSCOPE, "report", "--json"], cwd=folder).stdout)
    kinds = report["kinds"]
    figure("unknown share of user-mode samples", 100 * kinds["unknown"] / (1 - kinds["kernel"]),
           "%", at_most=1)
    figure("managed samples without a method name",
           sum(row["samples"] for row in report["methods"]
               if row["kind"] == "managed" and row["name"][:1] in ("", "?", "[")), at_most=0)
    figure("samples lost", report["lost"])
    return int(report["samples"])


def reading_seconds(folder: Path) -> float:
    return min(run([JITSCOPE, "report", "--stdio"], cwd=folder).seconds
               + run([JITSCOPE, "annotate"], cwd=folder).seconds for _ in range(3))


def stacks_ratio(name: str, folder: Path) -> float:
    """A steady program's batches under `record -g`, over the same batches alone."""
    def batch(*recorder: Word) -> float:
        lines = run([*recorder, dotnet(), program("Cases"), name, 1], cwd=folder).stdout.split()
        times = [float(line.split("=")[1]) for line in lines if line.startswith("batch_us=")]
        return statistics.median(times[len(times) // 2:])

    return statistics.median(batch(JITSCOPE, "record", "-q", "-g", "--") / batch()
                             for _ in range(min(ROUNDS, 7)))


def main(root: Path) -> None:
    for name in ("frames", "waste"):
        figure(f"{name} under record -g", stacks_ratio(name, root), "x", at_most=1.05)

    command = roslyn(root, CLASSES)
    ours = jitscope_aftermath(command, root / "sparse", FREQUENCY)
    samples = naming_figures(root / "sparse")
    jitscope_aftermath(command, root / "dense", 10 * FREQUENCY)
    dense = json.loads(run([JITSCOPE, "report", "--json"], cwd=root / "dense").stdout)["samples"]
    figure(f"time to report and annotate {dense / samples:.1f} times the samples",
           reading_seconds(root / "dense") / reading_seconds(root / "sparse"), "x", at_most=10)

    plain, added, perf_added = overheads(command, root)
    figure("Roslyn alone", plain, "s")
    figure("under jitscope record", 1 + added / plain, "x")
    figure("under perf record with the runtime's jitdump", 1 + perf_added / plain, "x")
    figure("time that jitscope adds, over what perf adds", added / perf_added, "x", at_most=0.5)

    theirs = perf_aftermath(command, root / "perf")
    for name, aftermath in (("jitscope", ours), ("perf", theirs)):
        figure(f"{name}: from the program's exit to a listing", aftermath.seconds, "s")
        figure(f"{name}: peak memory", aftermath.peak_mb, "MB")
        figure(f"{name}: disk", aftermath.disk_mb, "MB")
    figure("exit to listing, perf over jitscope", theirs.seconds / ours.seconds, "x", at_least=20)
    figure("disk, perf over jitscope", theirs.disk_mb / ours.disk_mb, "x", at_least=20)
    figure("memory, perf over jitscope", theirs.peak_mb / ours.peak_mb, "x", at_least=4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-record") as temporary:
        main(Path(temporary))
