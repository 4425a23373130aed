"""explore on an ASP.NET Core service under wrk: that it finds a planted inline, at what cost to
the service, that swinging traffic makes no winner, and that killing jitscope does no harm.

Arguments choose among the parts: attached, twins and launched (2 minutes each, on a quiet machine),
null (JITSCOPE_RUNS: 20 runs of a minute), and soak (JITSCOPE_KILLS: 200, which take a quarter of an
hour). The last two throttle their load. JITSCOPE_BUDGET sets every budget, JITSCOPE another binary.
"""
import contextlib
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Optional

import harness
from bench_watch import cpu_seconds, share_one_cpu
from harness import ROOT, Word, dotnet, figure, program, run

sys.path.append(str(ROOT / "tests" / "e2e"))
from serving import READY, TRAFFIC, UNWATCHED, Server  # type: ignore[import]  # noqa: E402

JITSCOPE = os.environ.get("JITSCOPE", harness.JITSCOPE)
WARM_CPU_SECONDS = 14
THROTTLE_MS = 2
ENDED = os.WEXITED | os.WNOHANG | os.WNOWAIT


def server(**options: Any) -> Server:
    return Server(dotnet(), program("Server"), **options)


def warm_up(host: Server) -> int:
    """Under a load, by its CPU time. Returns the tenth of a second at which that was. The ledger's
    own code is optimised too, or reading it would cause a dip later."""
    while (ledger := host.ledger())["cpuSeconds"] < WARM_CPU_SECONDS:
        time.sleep(0.1)
    return len(ledger["tenths"])


def explore(budget: int, *arguments: Word) -> tuple[float, list[dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as folder:
        done = run([JITSCOPE, "explore", "--json", "--budget",
                    os.environ.get("JITSCOPE_BUDGET", budget), *arguments], cwd=folder)
    return done.seconds, json.loads(done.stdout)["benchmarks"]


def winners(methods: list[dict[str, Any]]) -> list[str]:
    return [f"{one['method']['name']}: {one['experiments'][one['best']['index']]['changes']}, "
            f"{one['best']['ratio']:.3f}x [{one['best']['ratio_low']:.3f}, "
            f"{one['best']['ratio_high']:.3f}]"
            for one in methods if one["status"] == "explored" and one["best"]["verdict"] != "none"]


def report_finding(name: str, seconds: float, methods: list[dict[str, Any]]) -> None:
    found = winners(methods)
    print(found)
    figure(f"{name}: the planted inline is mended", any("Stock.Lows:" in one for one in found),
           at_least=1)
    figure(f"{name}: time taken", seconds, "s", at_most=120)


def seconds_of(tenths: list[int]) -> list[int]:
    """The answers in every stretch of a second, wherever it begins."""
    return [sum(tenths[i:i + 10]) for i in range(len(tenths) - 9)]


def attached() -> None:
    with server(plant=True) as host, host.load():
        marks = [warm_up(host)]
        time.sleep(15)
        marks.append(len(host.ledger()["tenths"]))
        seconds, methods = explore(60, "-p", host.pid)
        marks.append(len(host.ledger()["tenths"]))
        time.sleep(15)
        ledger = host.ledger()
    before, during, after = (seconds_of(ledger["tenths"][start:end])
                             for start, end in zip(marks, [*marks[1:], None]))
    usual = statistics.median(before + after)
    report_finding("-p", seconds, methods)
    figure("-p: wrong answers", ledger["wrong"], at_most=0)
    figure("-p: usual throughput, before and after", usual, "/s")
    figure("-p: the median second, over the usual", statistics.median(during) / usual, "x")
    figure("-p: the worst second, over the usual", min(during) / usual, "x", at_least=0.85)
    figure("-p: the worst second without jitscope, over the usual", min(before + after) / usual,
           "x")
    print([round(one / usual, 2) for one in (before + during + after)[::10]])


def twins() -> None:
    """The machine's own swings are as large as the target, so the service is set against a twin
    on the same CPU. Each has a session, between which the kernel shares it evenly. A stall counts
    twice, since the twin has the CPU meanwhile. jitscope's own time is taken off the service's."""
    def watch_for(is_over: Callable[[], bool], tool: Optional[int] = None) -> list[float]:
        readings = []
        while not is_over():
            own = cpu_seconds(tool) if tool else 0
            readings.append([one.ledger()["answers"] for one in pair]
                            + [cpu_seconds(pair[0].pid), own])
            time.sleep(0.25)
        seconds = ([b - a for a, b in zip(*ends)] for ends in zip(readings, readings[4:]))
        return [answers / others * cpu / (cpu + own) for answers, others, cpu, own in seconds]

    def alone() -> list[float]:
        end = time.monotonic() + 12
        return watch_for(lambda: time.monotonic() > end)

    with contextlib.ExitStack() as stack:
        pair = [stack.enter_context(server(plant=True, start_new_session=True)) for _ in range(2)]
        for one in pair:
            stack.enter_context(one.load(connections=8))
        with ThreadPoolExecutor() as pool:
            list(pool.map(warm_up, pair))
        share_one_cpu(pair)
        time.sleep(2)
        control = alone()
        with subprocess.Popen([JITSCOPE, "explore", "-p", str(pair[0].pid)], text=True,
                              cwd=stack.enter_context(tempfile.TemporaryDirectory()),
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tool:
            during = watch_for(lambda: bool(os.waitid(os.P_PID, tool.pid, ENDED)), tool.pid)
            print(tool.communicate()[0].partition("\n\n")[0])
        control += alone()
    usual = statistics.median(control)
    figure("twins: the median second, over the usual", statistics.median(during) / usual, "x")
    figure("twins: the worst second, over the usual", min(during) / usual, "x", at_least=0.85)
    figure("twins: the worst second without jitscope", min(control) / usual, "x")
    print([round(one / usual, 2) for one in during[::4]])


def launched() -> None:
    """The throughput is that of the server on which the search runs, once it is warm."""
    with tempfile.TemporaryDirectory() as folder:
        ledgers = Path(folder) / "ledgers"
        fetch = "curl -s --noproxy '*' -w ' %{url}\\n' \"$JITSCOPE_READY/ledger\""
        load = (f"({fetch} >>'{ledgers}' &); "
                f"wrk -t1 -c4 -d3s --timeout=60 -s '{TRAFFIC}' \"$JITSCOPE_READY\"")
        seconds, methods = explore(110, "--ready", READY, "--load", load, "--",
                                   dotnet(), program("Server"), "--plant=true", UNWATCHED)
        pages = [line.rpartition(" ") for line in ledgers.read_text().splitlines()]
    latest = {url: json.loads(page) for page, _, url in pages if page.endswith("}")}
    during = seconds_of(next(iter(latest.values()))["tenths"][80:])
    report_finding("--load", seconds, methods)
    figure("--load: servers started", len(latest))
    figure("--load: wrong answers", sum(page["wrong"] for page in latest.values()), at_most=0)
    figure("--load: the worst second of the search, over its median",
           min(during) / statistics.median(during), "x", at_least=0.85)


def null() -> None:
    runs, wins, nominated = int(os.environ.get("JITSCOPE_RUNS", 20)), 0, 0
    with server() as host, host.load(THROTTLE_MS, swing=True, connections=8,
                                     seconds=120 * (runs + 1)):
        warm = warm_up(host)
        for number in range(runs):
            methods = explore(60, "-p", host.pid)[1]
            assert any(one["status"] == "explored" for one in methods), methods
            tried = sum(len(one["experiments"]) - 1 for one in methods if one["experiments"])
            confirmations = sum(len(one.get("confirmations") or ()) for one in methods)
            print(f"run {number + 1}: {tried} variants of {len(methods)} methods, "
                  f"{confirmations} nominees, winners: {winners(methods)}", flush=True)
            wins += bool(winners(methods))
            nominated += confirmations > 0
        ledger = host.ledger()
    seconds = sorted(seconds_of(ledger["tenths"][warm:]))
    figure("swing: throughput, ninth decile over first",
           seconds[len(seconds) * 9 // 10] / seconds[len(seconds) // 10], "x")
    figure(f"swing: runs of {runs} with a nominee", nominated)
    figure(f"swing: runs of {runs} with a winner", wins, at_most=max(runs // 20, 1))
    figure("swing: wrong answers", ledger["wrong"], at_most=0)


def cpu_for_a_request(host: Server, page: str) -> float:
    before = host.ledger()
    with host.load(page=page):
        time.sleep(0.4)
    after = host.ledger()
    return float((after["cpuSeconds"] - before["cpuSeconds"])
                 / max(after["answers"] - before["answers"], 1))


def cost_ratio(host: Server, twin: Server, page: str) -> float:
    return statistics.median(cpu_for_a_request(host, page) / cpu_for_a_request(twin, page)
                             for _ in range(7))


def kill_one(host: Server, folder: str) -> str:
    """Returns the command's name, and whether it had come to swapping code, as the runtime's own
    list of its code tells. Half of explore's kills wait for that."""
    command, seconds = random.choice([(["explore"], 5), (["explore", "--method=Lows"], 0.5),
                                      (["watch", "--mend"], 6), (["record", "-g"], 2)])
    code_map = Path(folder) / f"perf-{host.pid}.map"

    def swaps() -> int:
        return len(re.findall(r"(::Lows|::Quote)\(", code_map.read_text()))

    before, deadline = swaps(), time.monotonic() + 20
    if command[0] == "watch":
        host.get(f"/shift/{random.choice(['letters', 'parcels'])}")
    with subprocess.Popen([JITSCOPE, *command, "-p", str(host.pid)], cwd=folder, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while command[-1].endswith("Lows") and swaps() == before and time.monotonic() < deadline:
            time.sleep(0.2)
        time.sleep(random.uniform(0, seconds))
        if random.random() < 0.1:
            process.send_signal(signal.SIGSTOP)
            time.sleep(random.uniform(0, 4))
        process.kill()
        complaint = process.communicate()[1]
    if process.returncode > 0:
        print(f"{command}: exit {process.returncode}: {complaint}", flush=True)
    return command[0] + " while swapping" * (swaps() > before)


def unfinished_share(host: Server, folder: str) -> float:
    run([JITSCOPE, "record", "-p", host.pid, "--seconds=5"], cwd=folder)
    methods = json.loads(run([JITSCOPE, "report", "--json"], cwd=folder).stdout)["methods"]
    return float(sum(share for method in methods for tier, share in method["tiers"].items()
                     if tier.startswith("Tier0") or tier.endswith("instrumented")))


def resident_mb(host: Server) -> float:
    pages = int(Path(f"/proc/{host.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 1e6


def soak() -> None:
    """The twin has the same traffic, and never meets jitscope. watch may have tuned the postage for
    either kind, so the better of the two is compared with the kind that the twin is tuned for."""
    kills = int(os.environ.get("JITSCOPE_KILLS", 200))
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as servers:
        env = {"DOTNET_gcServer": "1", "DOTNET_PerfMapEnabled": "3",
               "DOTNET_PerfMapJitDumpPath": folder}
        host, twin = (servers.enter_context(server(plant=True, plugins=True, env=env))
                      for _ in range(2))
        seconds = 30 * kills + 120
        with host.load(THROTTLE_MS, seconds=seconds), twin.load(THROTTLE_MS, seconds=seconds):
            warm_up(host)
            killed = [kill_one(host, folder) for _ in range(kills) if host.process.poll() is None]
            figure(f"soak: hosts alive after {len(killed)} kills", host.process.poll() is None,
                   at_least=1)
            time.sleep(4)
            unfinished = unfinished_share(host, folder)
        print({name: killed.count(name) for name in set(killed)})
        ledger = host.ledger()
        figure("soak: answers", ledger["answers"])
        figure("soak: wrong answers", ledger["wrong"], at_most=0)
        figure("soak: share of unoptimised or instrumented code", unfinished, at_most=0.01)
        figure("soak: resident memory, beyond the twin's", resident_mb(host) - resident_mb(twin),
               "MB")
        for page in ("/", "/search", "/stock"):
            figure(f"soak: CPU for {page}, over the twin's", cost_ratio(host, twin, page), "x",
                   at_most=1.1)
        postage = statistics.median(
            min(cpu_for_a_request(host, f"/postage/{kind}") for kind in ("letters", "parcels"))
            / cpu_for_a_request(twin, "/postage/letters") for _ in range(7))
        figure("soak: CPU for /postage, over the twin's", postage, "x", at_most=1.1)


if __name__ == "__main__":
    for part in (attached, twins, launched, null, soak):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
