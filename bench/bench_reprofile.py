"""What reprofile gains, and that it does no harm: on the phases workload, the `late` and `awaits`
cases, a web service, and under kills and a soak.

Arguments choose among those parts: recovery, cases, service, kills, soak. JITSCOPE_KILLS and
JITSCOPE_SOAK set the numbers of kills and of reprofiles in the soak.
"""
import json
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import JITSCOPE, ROOT, Word, dotnet, figure, program, run

sys.path.append(str(ROOT / "tests" / "e2e"))
from shifting import Shifting, shifting  # type: ignore[import]  # noqa: E402

FIRST_PHASE_SECONDS = 4
ALLOWED_RATIO = 1.2
WINDOW_SECONDS = 0.25
SLOWER_RATIO = 1.3  # above the noise, and below what counters or Tier0 cost
KILLED_HOSTS = [(8, "interface"), (9, "inlined"), (10, "async"), (11, "inlined"), (10, "inlined"),
                (8, "delegate"), (9, "generic"), (10, "abstract"), (11, "array"), (10, "interface")]


class Workload:
    """A run of a program that prints batch_us, with the time and cost of each batch so far."""

    def __init__(self, major: int, name: str, seconds: float, assembly: str = "Workloads") -> None:
        self.batches: list[tuple[float, float]] = []
        self.process = subprocess.Popen([dotnet(major), program(assembly), name, str(seconds)],
                                        stdout=subprocess.PIPE, text=True)
        self.reader = threading.Thread(target=self._read)
        self.reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            if line.startswith("batch_us=") and line.endswith("\n"):
                self.batches.append((time.monotonic(), float(line.partition("=")[2])))

    def cost(self, end: float) -> float:
        return statistics.median(
            [cost for at, cost in self.batches if end - WINDOW_SECONDS < at <= end] or [1e9])

    def best_cost(self, start: float, end: float) -> float:
        """A batch is far shorter than a time slice, so the best ones ran undisturbed."""
        costs = sorted(cost for at, cost in self.batches if start < at <= end)
        return costs[len(costs) // 50]


def reprofile(pid: int, *arguments: Word) -> dict[str, Any]:
    command = [JITSCOPE, "reprofile", "--json", "-p", str(pid), *map(str, arguments)]
    return dict(json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout))


def recovery() -> None:
    for major in (8, 9, 10, 11):
        steady = Workload(major, "steady", 1.5)
        steady.reader.join()
        fresh = statistics.median(cost for _, cost in steady.batches[len(steady.batches) // 2:])
        phases = Workload(major, "phases", 3 * FIRST_PHASE_SECONDS)
        while not phases.batches:
            time.sleep(0.05)
        time.sleep(FIRST_PHASE_SECONDS + 0.6)
        start = time.monotonic()
        run([JITSCOPE, "reprofile", "-p", phases.process.pid])
        time.sleep(max(0.5, start + 3 - time.monotonic()))
        end = time.monotonic()
        phases.process.kill()
        phases.process.wait()
        phases.reader.join()
        mended = [step / 20 for step in range(int(20 * (end - start)))
                  if phases.cost(start + step / 20) <= ALLOWED_RATIO * fresh]
        figure(f".NET {major}: stale phase over steady", phases.cost(start) / fresh, "x")
        figure(f".NET {major}: after reprofile, over steady", phases.cost(end) / fresh, "x",
               at_most=ALLOWED_RATIO)
        figure(f".NET {major}: time to within {ALLOWED_RATIO}x", min(mended, default=float("inf")),
               "s", at_most=3)


def case_ratio(name: str, first_part: float, *methods: str) -> float:
    """The cost after reprofile over that of the first phase; infinite if it was not mended."""
    case = Workload(10, name, max(3 / first_part, 18), "Cases")
    first_seconds = max(3, 18 * first_part)
    while not case.batches:
        time.sleep(0.05)
    start = case.batches[0][0]
    time.sleep(first_seconds + 0.3)
    outcomes = [method["outcome"] for method in reprofile(case.process.pid, *methods)["methods"]]
    end = time.monotonic()
    time.sleep(1.5)
    assert case.process.poll() is None, "the machine is too busy: the program ended first"
    case.process.kill()
    case.reader.join()
    case.process.wait()
    if outcomes != ["optimised"]:
        return float("inf")
    return case.best_cost(end, end + 1.5) / case.best_cost(start, start + first_seconds)


def cases() -> None:
    for _ in range(5):
        figure("late: after reprofile, over its first phase", case_ratio("late", 0.1), "x",
               at_most=1.3)
        figure("awaits: after reprofile, over its first phase",
               case_ratio("awaits", 1 / 3, "Awaits.PriceAsync"), "x", at_most=1.3)


def cpu_per_request(pid: int, url: str, seconds: int) -> float:
    def ticks() -> int:
        with open(f"/proc/{pid}/stat") as file:
            return sum(map(int, file.read().split()[13:15]))

    before = ticks()
    output = run(["wrk", "-t1", "-c8", "--timeout=30", f"-d{seconds}", url]).stdout
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    return (ticks() - before) / int(output.partition(" requests in")[0].split()[-1])


def reprofile_under_load(pid: int, url: str, *arguments: Word) -> dict[str, Any]:
    with subprocess.Popen(["wrk", "-t1", "-c8", "-d600", url], stdout=subprocess.DEVNULL) as load:
        try:
            return reprofile(pid, *arguments)
        finally:
            load.kill()


def is_optimised(document: dict[str, Any]) -> bool:
    return any(one["before"] and one["before"]["tier"] == "Tier1" for one in document["methods"])


def service() -> None:
    with subprocess.Popen([dotnet(), program("Server")], stdout=subprocess.PIPE,
                          text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout or () if "listening on" in line)
            cpu_per_request(server.pid, f"{url}/postage/letters", 10)
            while not is_optimised(reprofile_under_load(server.pid, f"{url}/postage/letters",
                                                        "--dry-run", "Postage.Quote")):
                cpu_per_request(server.pid, f"{url}/postage/letters", 5)
            stale = cpu_per_request(server.pid, f"{url}/postage/parcels", 4)
            document = reprofile_under_load(server.pid, f"{url}/postage/parcels")
            mended = cpu_per_request(server.pid, f"{url}/postage/parcels", 4)
        finally:
            server.kill()
    print(document["conclusion"], [(one["name"], one["outcome"]) for one in document["methods"]])
    figure("service: methods recompiled", len(document["methods"]), at_most=2)
    figure("service: CPU for each request, after over before", mended / stale, "x", at_most=1)


def steady_cost(host: Shifting) -> float:
    """Over a second, since what runs on the core's other thread moves even the ratio."""
    costs = []
    for _ in range(4):
        time.sleep(0.2)
        costs.append(host.cost())
    return float(statistics.median(costs))


def host_kills(index: int, count: int) -> list[tuple[bool, float]]:
    """For each kill: whether new code had been compiled, and the cost 5 s later over that before.

    The host's tiering delay never ends. It sleeps for most of the time, so many can run at once."""
    chance = random.Random(index)
    major, kind = KILLED_HOSTS[index]
    results: list[tuple[bool, float]] = []
    with shifting(dotnet(major), program("Dispatch"), kind) as host:
        sound = host.cost()
        host.order("rest", "plug-ins", "shift", "announce")
        command = [JITSCOPE, "reprofile", "-p", str(host.pid), "--seconds=0.25",
                   f"Loops.{kind.title()}"]
        # Half of the hosts are mended once first, so that their old code is not their first.
        start = time.monotonic()
        subprocess.run(command + ["--dry-run"] * (index % 2), stdout=subprocess.DEVNULL)
        takes = (time.monotonic() - start) * (1 + index % 2)
        while len(results) < count:
            if host.cost() < 2 * sound:
                host.order("shift")
            before, compiled = steady_cost(host), host.compiled
            tiered = ["--tiered"] * (chance.random() < 0.2)
            with subprocess.Popen(command + tiered, stdout=subprocess.DEVNULL) as doomed:
                # Attaching and sampling take most of the time, so half of the kills skip those.
                if not tiered and chance.random() < 0.5:
                    while host.compiled == compiled and doomed.poll() is None:
                        time.sleep(0.05)
                        host.order("rest")
                    time.sleep(chance.uniform(0, takes / 3))
                else:
                    time.sleep(chance.uniform(0, takes))
                doomed.kill()
            if doomed.returncode < 0:
                time.sleep(4)
                after = steady_cost(host)
                if after > SLOWER_RATIO * before:
                    print(f".NET {major} {kind} {tiered}: {before:.2f} to {after:.2f}, after "
                          f"{host.compiled - compiled} compilations", file=sys.stderr)
                results.append((host.compiled > compiled, after / before))
    return results


def kills() -> None:
    each = int(os.environ.get("JITSCOPE_KILLS", 100)) // len(KILLED_HOSTS)
    program("Dispatch")
    with ThreadPoolExecutor(len(KILLED_HOSTS)) as pool:
        hosts = pool.map(lambda index: host_kills(index, each), range(len(KILLED_HOSTS)))
    results = [result for host in hosts for result in host]
    figure(f"of {len(results)} kills, those with new code on trial", sum(on for on, _ in results))
    for name, wanted in (("on trial", True), ("with no new code, which is noise", False)):
        figure(f"worst CPU time 5 s later over before, {name}",
               max((r for on, r in results if on == wanted), default=float("nan")), "x")
    figure(f"hosts left over {SLOWER_RATIO}x slower", sum(r > SLOWER_RATIO for _, r in results),
           at_most=0)


def soak() -> None:
    """Faults are reprofiles that end without a report, and a crash or a wrong result."""
    count = int(os.environ.get("JITSCOPE_SOAK", 100))
    with subprocess.Popen([dotnet(), program("Host"), "soak"], text=True,
                          preexec_fn=lambda: os.nice(5),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        assert host.stdout and host.stdout.readline()
        command = [JITSCOPE, "reprofile", "-p", str(host.pid), "--seconds=0", "Soak.Churn"]
        failures = sum(not subprocess.run(command, stdout=subprocess.PIPE).stdout
                       for _ in range(count) if host.poll() is None)
        output = host.communicate()[0]
    if host.returncode != 0:
        print(f"exit {host.returncode}: {output}", file=sys.stderr)
    figure(f"faults in a soak of {count} reprofiles", failures + (host.returncode != 0), at_most=0)


if __name__ == "__main__":
    for part in (recovery, cases, service, kills, soak):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
