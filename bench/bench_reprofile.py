"""How soon and how fully reprofile mends the phases workload, and a soak of a busy process.

JITSCOPE_SOAK sets the number of reprofiles in the soak. Each has the code of all the earlier ones
to list, so 200 take two minutes and 1,000 over half an hour.
"""
import os
import statistics
import subprocess
import sys
import threading
import time

from harness import JITSCOPE, dotnet, figure, program, run

FIRST_PHASE_SECONDS = 1.5
ALLOWED_RATIO = 1.2
WINDOW_SECONDS = 0.25


class Workload:
    """A run of examples/Workloads, with the time and cost of each batch so far."""

    def __init__(self, major: int, name: str, seconds: float) -> None:
        self.batches: list[tuple[float, float]] = []
        self.process = subprocess.Popen([dotnet(major), program("Workloads"), name, str(seconds)],
                                        stdout=subprocess.PIPE, text=True)
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            if line.startswith("batch_us="):
                self.batches.append((time.monotonic(), float(line.partition("=")[2])))

    def cost(self, end: float) -> float:
        return statistics.median(
            [cost for at, cost in self.batches if end - WINDOW_SECONDS < at <= end] or [1e9])


def recovery(major: int) -> None:
    steady = Workload(major, "steady", 1.5)
    steady.reader.join()
    fresh = statistics.median(cost for _, cost in steady.batches[len(steady.batches) // 2:])
    phases = Workload(major, "phases", 3 * FIRST_PHASE_SECONDS + 1.5)
    time.sleep(FIRST_PHASE_SECONDS + 1.1)
    start = time.monotonic()
    run([JITSCOPE, "reprofile", "-p", phases.process.pid])
    phases.reader.join()
    mended = [step / 20 for step in range(60)
              if phases.cost(start + step / 20) <= ALLOWED_RATIO * fresh]
    figure(f".NET {major}: stale phase over steady", phases.cost(start) / fresh, "x")
    figure(f".NET {major}: after reprofile, over steady", phases.cost(start + 3) / fresh, "x",
           at_most=ALLOWED_RATIO)
    figure(f".NET {major}: time to within {ALLOWED_RATIO}x", min(mended, default=float("inf")), "s",
           at_most=3)


def soak(major: int, count: int, settings: dict[str, str]) -> int:
    """Returns the number of faults: failed reprofiles, and a crash or wrong result."""
    with subprocess.Popen([dotnet(major), program("Host"), "soak"], text=True,
                          env=os.environ | settings, preexec_fn=lambda: os.nice(5),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        assert host.stdout and host.stdout.readline()
        command = [JITSCOPE, "reprofile", "-p", str(host.pid), "--seconds=0", "--timeout=0",
                   "Soak.Leaf", "Soak.Churn", "<Churn>d__4<double>.MoveNext"]
        failures = sum(subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0
                       for _ in range(count) if host.poll() is None)
        output = host.communicate()[0]
    if host.returncode != 0:
        print(f".NET {major}: exit {host.returncode}: {output}", file=sys.stderr)
    return failures + (host.returncode != 0)


def main() -> None:
    for major in (8, 9, 10):
        recovery(major)
    count = int(os.environ.get("JITSCOPE_SOAK", 200))
    figure(f"faults in a soak of {count} reprofiles", soak(10, count, {}), at_most=0)


if __name__ == "__main__":
    main()
