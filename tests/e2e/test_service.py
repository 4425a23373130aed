"""explore on a running process, and on a server under a load."""
import contextlib
import json
import shutil
import signal
import subprocess
import time

import pytest

from serving import READY, Server

NOBODY = 2**30  # above any process id
DIPS = ("--method", "Slow.Dips", "--vary", "inline", "--budget", 150)


class CodeMap:
    """The runtime's own list of what it compiles: a witness that owes nothing to the agent."""

    def __init__(self, folder):
        self.folder = folder
        self.variables = {"DOTNET_PerfMapEnabled": "3", "DOTNET_PerfMapJitDumpPath": str(folder)}

    def bodies(self, method):
        """(addresses, tier), the oldest first."""
        lines = [line.split() for path in self.folder.glob("perf-*.map")
                 for line in path.read_text().splitlines() if method in line and line[-1] == "]"]
        return [(range(int(start, 16), int(start, 16) + int(size, 16)),
                 rest[-1].rpartition("[")[2][:-1]) for start, size, *rest in lines]

    def wait(self, method, condition):
        deadline = time.monotonic() + 120
        while not condition(bodies := self.bodies(method)):
            assert time.monotonic() < deadline, bodies
            time.sleep(0.02)
        return bodies

    def await_tier_1(self, method):
        return self.wait(method, lambda bodies: bodies and bodies[-1][1] == "OptimizedTier1")


@contextlib.contextmanager
def flat(dotnet, assembly, code_map):
    """A process that knows nothing of jitscope, with a harmful inline in a ninth of its time."""
    with subprocess.Popen([dotnet, assembly, "flat", "400"], stdout=subprocess.DEVNULL,
                          env=code_map.variables) as process:
        try:
            yield process, code_map.await_tier_1("Slow::Dips")
            assert process.poll() is None
        finally:
            process.kill()


def running_address(jitscope, pid, method):
    jitscope("record", "-p", pid, "--seconds", 0.5, "-F", 4000)
    return int(jitscope.json("annotate", method)["address"], 16)


def winner(document):
    [method] = document["benchmarks"]
    assert method["best"]["verdict"] == "faster", method
    return method["experiments"][method["best"]["index"]]


def codes(document):
    return {code for method in document["benchmarks"] for code in method["doubt_codes"]}


@pytest.mark.parametrize("major", [10, *(pytest.param(major, marks=pytest.mark.thorough)
                                         for major in (8, 9))])
def test_a_running_process_keeps_its_winner_and_never_leaves_optimised_code(
        jitscope, dotnet, program, major):
    code_map = CodeMap(jitscope.folder)
    with flat(dotnet(major), program("Cases"), code_map) as (process, before):
        result = jitscope("explore", "--json", "-p", process.pid, "--keep", "--plan", "plan.json",
                          *DIPS)
        document = json.loads(result.stdout)
        assert winner(document)["changes"] == ["refuse to inline Slow.Lower"]
        assert {"same-process", "cost", "kept"} <= codes(document)
        assert f"process {process.pid} is sampled" in result.stderr
        swapped = code_map.bodies("Slow::Dips")[len(before):]
        assert len(swapped) > 10 and all(tier.startswith("Optimized") for _, tier in swapped)
        assert running_address(jitscope, process.pid, "Slow.Dips") == swapped[-1][0].start
        assert len(swapped[-1][0]) == winner(document)["code_size"]
        [again] = jitscope.json("explore", "-p", process.pid, *DIPS)["benchmarks"]
        assert again["status"] == "skipped" and "replaced before" in again["reason"]
    applied = jitscope("run", "--verbose", "--plan", "plan.json", "--",
                       dotnet(major), program("Cases"), "flat", 1.5)
    assert "Slow.Dips" in applied.stderr


def test_the_old_code_comes_back_however_jitscope_ends(jitscope, dotnet, program):
    code_map = CodeMap(jitscope.folder)
    with flat(dotnet(), program("Cases"), code_map) as (process, before):
        for how in (signal.SIGINT, signal.SIGKILL):
            count = len(code_map.bodies("Slow::Dips"))
            with jitscope.start("explore", "-p", process.pid, *DIPS) as explore:
                code_map.wait("Slow::Dips", lambda bodies: len(bodies) > count + 3)
                explore.send_signal(how)
                complaint = explore.communicate()[1]
            assert explore.returncode == -how
            assert how == signal.SIGKILL or "gets its own code back" in complaint
            assert running_address(jitscope, process.pid, "Slow.Dips") == before[-1][0].start


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("perf"), reason="needs perf, to look while the agent is busy")
def test_the_agent_puts_the_old_code_back_when_jitscope_falls_silent(jitscope, dotnet, program):
    code_map = CodeMap(jitscope.folder)
    with flat(dotnet(), program("Cases"), code_map) as (process, before), \
            jitscope.start("explore", "--json", "-p", process.pid, *DIPS) as explore:
        try:
            code_map.wait("Slow::Dips", lambda bodies: len(bodies) > len(before))
            explore.send_signal(signal.SIGSTOP)
            time.sleep(5)
            perf = dict(cwd=jitscope.folder, check=True, capture_output=True, text=True)
            subprocess.run(["perf", "record", "-o", "perf.data", "-e", "cpu-clock:u",
                            "-p", str(process.pid), "sleep", "1"], **perf)
            seen = subprocess.run(["perf", "script", "-i", "perf.data", "-F", "ip"],
                                  **perf).stdout.split()
            assert [body for body in code_map.bodies("Slow::Dips")
                    if any(int(ip, 16) in body[0] for ip in seen)] == [before[-1]]
        finally:
            explore.send_signal(signal.SIGCONT)
        assert winner(json.loads(explore.communicate()[0]))


@pytest.mark.thorough
def test_a_process_that_ends_is_a_failure_that_says_what_it_ran(jitscope, dotnet, program):
    code_map = CodeMap(jitscope.folder)
    with subprocess.Popen([dotnet(), program("Cases"), "flat", "400"], stdout=subprocess.DEVNULL,
                          env=code_map.variables) as process:
        try:
            before = code_map.await_tier_1("Slow::Dips")
            explore = jitscope.start("explore", "-p", process.pid, *DIPS)
            code_map.wait("Slow::Dips", lambda bodies: len(bodies) > len(before) + 2)
        finally:
            process.terminate()
    complaint = explore.communicate()[1]
    assert explore.returncode == 1 and f"process {process.pid} ended" in complaint
    assert "during a trial of Slow.Dips" in complaint or "ran its own code" in complaint


def test_a_web_service_is_counted_by_its_requests_and_keeps_answering(jitscope, dotnet, program):
    code_map = CodeMap(jitscope.folder)
    with Server(dotnet(), program("Server"), plant=True, env=code_map.variables) as server, \
            server.load(page="/stock", connections=1):
        before = code_map.await_tier_1("Stock::Lows")
        [method] = jitscope.json("explore", "-p", server.pid, "--method", "Stock.Lows", "--vary",
                                 "inline", "--budget", 3)["benchmarks"]
        assert method["status"] == "explored" and method["unit"] == "us/request"
        assert running_address(jitscope, server.pid, "Stock.Lows") == before[-1][0].start
        assert server.ledger()["wrong"] == 0


def test_a_server_needs_no_metric(jitscope, dotnet, program):
    document = jitscope.json("explore", "--ready", "batch_us", "--load", "sleep 0.2", *DIPS[:-1], 4,
                             "--", dotnet(), program("Cases"), "flat", 400)
    [method] = document["benchmarks"]
    assert method["status"] == "explored" and method["method"]["name"] == "Slow.Dips"
    assert "paired-in-process" in codes(document)


@pytest.mark.thorough
def test_a_server_is_confirmed_in_fresh_processes(jitscope, dotnet, program):
    document = jitscope.json("explore", "--ready", "batch_us", *DIPS, "--load", "sleep 0.2", "--",
                             "sh", "-c", 'echo >>starts; exec "$@"', "-",
                             dotnet(), program("Cases"), "flat", 400)
    assert winner(document)["changes"] == ["refuse to inline Slow.Lower"]
    assert len((jitscope.folder / "starts").read_text()) > 5


@pytest.mark.thorough
def test_a_server_with_a_metric_is_confirmed_by_it(jitscope, dotnet, program):
    document = jitscope.json(
        "explore", "--ready", READY, "--load", 'wrk -t1 -c4 -d1s "$JITSCOPE_READY/stock"',
        "--metric", r"Requests/sec: +([0-9.]+)", "--higher-is-better", "--method", "Lows",
        "--vary", "inline", "--budget", 400, "--", dotnet(), program("Server"), "--plant=true",
        timeout=500)
    assert winner(document)["changes"] == ["refuse to inline Stock.Lower"]


@pytest.mark.parametrize("options, words", [
    (("--ready", "batch_us", "--load", "echo 'Non-2xx or 3xx responses: 9'"), "with errors"),
    (("--ready", "batch_us", "--load", "exit 3"), "--load: "),
    (("--ready", "never", "--load", "true", "--timeout", 1), "not ready after 1 s"),
])
def test_a_server_that_cannot_be_loaded_fails(jitscope, dotnet, program, options, words):
    assert words in jitscope("explore", *options, "--", dotnet(), program("Cases"), "flat", 400,
                             status=1).stderr


@pytest.mark.parametrize("arguments, words", [
    (("-p", 0), "id of a process"),
    (("-p", NOBODY, "--", "true"), "one of"),
    (("-p", NOBODY, "--metric", "(1)"), "no --metric"),
    (("-p", NOBODY, "--load", "true"), "traffic that the process has"),
    (("-p", NOBODY, "--vary", "inline,experimental"), "can miscompile"),
    (("-p", NOBODY, "--vary", "recompile"), "reprofile"),
    (("-p", NOBODY, "--goal", "size"), "--goal size"),
    (("--keep", "--", "true"), "needs -p"),
    (("--ready", "up", "--", "true"), "needs --load"),
    (("--load", "true", "--", "true"), "--ready"),
])
def test_wrong_usage_is_refused_before_anything_runs(jitscope, arguments, words):
    assert words in jitscope("explore", *arguments, status=2).stderr
