"""What watch mends, what it and `record -g` cost a service, and that it leaves alone what is sound.

Arguments choose among the parts: recovery (1 minute), service (1), cost (6), recording (6),
steady (10) and memory (30). JITSCOPE_ROUNDS sets the rounds of cost and recording, and
JITSCOPE_MINUTES the last two lengths.
"""
import contextlib
import json
import math
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any, Callable, ContextManager, Iterator, Optional

from bench_reprofile import Workload
from harness import JITSCOPE, ROOT, dotnet, figure, program

sys.path.append(str(ROOT / "tests" / "e2e"))
from serving import Server  # type: ignore[import]  # noqa: E402

ALLOWED_RATIO = 1.2
ALLOWED_SECONDS = 10
WARM_ANSWERS = 20_000
SETTLING_SECONDS, ROUND_SECONDS = 7, 10
T_95 = {2: 12.7, 3: 4.3, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36}  # by rounds; 2.3 for more


class Watch:
    """`watch --mend` on a process, for as long as the `with`. Each event gains its time, `at`."""

    def __init__(self, pid: int) -> None:
        self.events: list[dict[str, Any]] = []
        self.process = subprocess.Popen([JITSCOPE, "watch", "--mend", "--json", "-p", str(pid)],
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        first = next(iter(self.process.stderr or ()), "")
        assert "watching" in first, first
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.events.append(json.loads(line) | {"at": time.monotonic()})

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        assert self.process.wait() == 0

    def mended_at(self, method: str) -> float:
        return float(min((event["at"] for event in self.events
                          if (event["event"], event["method"]) == ("mended", method)),
                         default=math.inf))

    def show(self) -> None:
        for event in self.events:
            print("  {time_s:7.1f} s  {event}  {method}  {text}".format(**event))


@contextlib.contextmanager
def watching(pid: int) -> Iterator[int]:
    with Watch(pid) as watch:
        yield watch.process.pid
    watch.show()


@contextlib.contextmanager
def recording_stacks(pid: int) -> Iterator[int]:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [JITSCOPE, "record", "-q", "-g", "-p", str(pid)], cwd=folder) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def cpu_seconds(pid: int) -> float:
    scheduler_clock = 2  # as clock_getcpuclockid makes it
    return time.clock_gettime(~pid << 3 | scheduler_clock)


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def loop_recovery(name: str, assembly: str, method: str, seconds: float, first_part: float,
                  fresh: Optional[float]) -> None:
    """Without a `fresh` cost, that of the first phase stands for it."""
    work = Workload(10, name, seconds, assembly)
    try:
        with Watch(work.process.pid) as watch:
            while not work.batches:
                time.sleep(0.05)
            start = work.batches[0][0]
            shift = start + seconds * first_part
            sleep_until(shift + ALLOWED_SECONDS)
    finally:
        work.process.kill()
        work.process.wait()
    watch.show()
    fresh = fresh or work.best_cost(start, shift)
    figure(f"{name}: stale over fresh", work.best_cost(shift + 0.3, shift + 1) / fresh, "x")
    figure(f"{name}: from the shift to `mended`", watch.mended_at(method) - shift, "s",
           at_most=ALLOWED_SECONDS)
    figure(f"{name}: in the tenth second, over fresh",
           work.best_cost(shift + ALLOWED_SECONDS - 1, shift + ALLOWED_SECONDS) / fresh, "x",
           at_most=ALLOWED_RATIO)


def answers(server: Server) -> int:
    return int(server.ledger()["answers"])


def warm(servers: list[Server]) -> None:
    """Until they have answered much, and their JITs have then had time to finish."""
    while min(map(answers, servers)) < WARM_ANSWERS:
        time.sleep(1)
    time.sleep(8)


def spent(servers: list[Server], seconds: float) -> list[tuple[float, int]]:
    """The CPU time and the answers of each, all in the same stretch."""
    before = [(answers(server), cpu_seconds(server.pid)) for server in servers]
    time.sleep(seconds)
    after = [(answers(server), cpu_seconds(server.pid)) for server in servers]
    return [(cpu - cpu0, count - count0) for (count0, cpu0), (count, cpu) in zip(before, after)]


def share_one_cpu(servers: list[Server]) -> None:
    """Whatever else slows that CPU then slows them alike."""
    cpu = max(os.sched_getaffinity(0))
    for server in servers:
        for thread in os.listdir(f"/proc/{server.pid}/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), {cpu})


@contextlib.contextmanager
def two_servers(page: str) -> Iterator[list[Server]]:
    """Busy with one page, since a random mix would add a percent of noise to each figure."""
    with Server(dotnet(), program("Server")) as one, Server(dotnet(), program("Server")) as other:
        other.get("/shift/parcels")
        with one.load(page=page, connections=8), other.load(page=page, connections=8):
            warm([one, other])
            share_one_cpu([one, other])
            yield [one, other]


def service() -> None:
    """The second server has had the later traffic from its start."""
    def over_fresh(seconds: float) -> float:
        (cpu, count), (fresh_cpu, fresh_count) = spent(servers, seconds)
        print(f"  the service has {cpu / seconds:.2f} of a CPU")
        return (cpu / count) / (fresh_cpu / fresh_count)

    with two_servers("/postage") as servers, Watch(servers[0].pid) as watch:
        time.sleep(5)
        servers[0].get("/shift/parcels")
        shift = time.monotonic()
        stale = over_fresh(1)
        sleep_until(shift + ALLOWED_SECONDS - 1)
        mended = over_fresh(1)
    watch.show()
    figure("service: CPU for each request, stale over fresh", stale, "x")
    figure("service: from the shift to `mended`", watch.mended_at("Postage.Quote") - shift, "s",
           at_most=ALLOWED_SECONDS)
    figure("service: in the tenth second, over fresh", mended, "x", at_most=ALLOWED_RATIO)


def recovery() -> None:
    fresh = Workload(10, "steady", 3)
    fresh.reader.join()
    loop_recovery("phases", "Workloads", "Node.Process", 18, 1 / 3, fresh.best_cost(0, math.inf))
    loop_recovery("late", "Cases", "Late.Post", 40, 0.1, None)


def tool_cost(tool: Callable[[int], ContextManager[int]], target: float) -> None:
    """Two like servers are kept busy on one CPU, and the tool moves between them. Their ratio of
    CPU time for each request cancels the machine's noise, and the move cancels how they differ.

    A watch takes as many samples of half a CPU as of a whole one, so what it costs is given as a
    share of both servers' time: the throughput that a service with one CPU for itself and the watch
    would lose. The start of each watch is left out, in which it reads symbols and clears
    its first suspects. A recording's cost grows with the service's time, and is a share of that."""
    chance = random.Random(1)
    hosts, watches = [], []
    with two_servers("/") as servers:
        for _ in range(int(os.environ.get("JITSCOPE_ROUNDS", 10))):
            logs, own, both, watched = [], 0.0, 0.0, 0.0
            for index in chance.sample((0, 1), 2):
                with tool(servers[index].pid) as pid:
                    time.sleep(SETTLING_SECONDS)
                    before = cpu_seconds(pid)
                    costs = spent(servers, ROUND_SECONDS)
                    own += cpu_seconds(pid) - before
                (cpu, count), (other_cpu, other_count) = costs[index], costs[1 - index]
                logs.append(math.log(cpu / count / (other_cpu / other_count)))
                watched += cpu
                both += cpu + other_cpu
            whole = both if tool is watching else watched
            hosts.append(100 * statistics.mean(logs) * watched / whole)
            watches.append(100 * own / whole)
    totals = [host + own for host, own in zip(hosts, watches)]
    error = T_95.get(len(totals), 2.3) * statistics.stdev(totals) / math.sqrt(len(totals))
    figure("the servers' share of their CPU", both / 2 / ROUND_SECONDS)
    figure("cost inside the service", statistics.mean(hosts), "%")
    figure("jitscope's own CPU time", statistics.mean(watches), "%")
    figure(f"throughput lost, +-{error:.2f} over {len(totals)} rounds", statistics.mean(totals),
           "%", at_most=target)


def cost() -> None:
    tool_cost(watching, 1)


def recording() -> None:
    tool_cost(recording_stacks, 3)


def steady() -> None:
    minutes = float(os.environ.get("JITSCOPE_MINUTES", 10))
    with subprocess.Popen([dotnet(), program("Workloads"), "steady", str(60 * minutes)],
                          stdout=subprocess.DEVNULL) as work, Watch(work.pid) as watch:
        work.wait()
    watch.show()
    figure(f"lines in {minutes:g} minutes of steady", len(watch.events), at_most=0)


def private_mb(pid: int) -> float:
    """What is resident and not a file's, so with the JIT's code."""
    with open(f"/proc/{pid}/status") as status:
        return sum(int(line.split()[1]) for line in status
                   if line.startswith(("RssAnon", "RssShmem"))) / 1000


def memory() -> None:
    """A server under light load, whose traffic shifts every two minutes and whose plug-in is
    replaced twice a second; beside it the same, unwatched. Growth is from the run's second quarter
    to its last, by their peaks."""
    minutes = float(os.environ.get("JITSCOPE_MINUTES", 30))
    small_heap = {"DOTNET_GCgen0size": "400000"}
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Server(dotnet(), program("Server"), plugins=True,
                                              env=small_heap)) for _ in range(2)]
        for server in servers:
            stack.enter_context(server.load(pause_ms=15, connections=2,
                                            seconds=int(60 * minutes) + 60))
        watch = stack.enter_context(Watch(servers[0].pid))
        pids = {"watch": watch.process.pid, "host": servers[0].pid, "control": servers[1].pid}
        sizes: dict[str, list[float]] = {name: [] for name in pids}
        for step in range(1, int(6 * minutes) + 1):
            time.sleep(10)
            for name, pid in pids.items():
                sizes[name].append(private_mb(pid))
            for server in servers if step % 12 == 0 else ():
                server.get("/shift/parcels" if step % 24 else "/shift/letters")
        figure("the watch's CPU time, of one CPU",
               cpu_seconds(watch.process.pid) / minutes / 0.6, "%")
        figure("wrong answers", servers[0].ledger()["wrong"], at_most=0)
    watch.show()
    figure("methods mended", sum(event["event"] == "mended" for event in watch.events), at_least=1)
    growth = {}
    for name, all_sizes in sizes.items():
        quarter = len(all_sizes) // 4
        print(f"  {name}, MB each minute:", *(f"{size:.1f}" for size in all_sizes[5::6]))
        growth[name] = max(all_sizes[-quarter:]) - max(all_sizes[quarter:2 * quarter])
    figure("growth of the watch", growth["watch"], "MB", at_most=2)
    figure("growth of the host, beyond the control's", growth["host"] - growth["control"], "MB",
           at_most=2)


if __name__ == "__main__":
    for part in (recovery, service, cost, recording, steady, memory):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
