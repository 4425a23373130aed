"""jitscope compare on real programs, and on shell scripts whose metric is known exactly."""
import contextlib
import ctypes
import json
import os
import shutil
import signal
import socket
import sqlite3
import struct
import sys
import time
from pathlib import Path

import pytest

BATCH = ("--metric", "batch_us=([0-9.]+)")
PGO = ("--config", "default:", "--config", "no-pgo:TieredPGO=0")
SCRIPT = ("--no-agent", "--metric", "value=([0-9.]+)")

# Answers every request with the status in DOTNET_Status, and says where it listens.
MOCK_SERVER = """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(int(os.environ.get("DOTNET_Status", 200)))
        self.send_header("Content-Length", "0")
        self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print(f"at http://127.0.0.1:{server.server_port}/ value=1", flush=True)
server.serve_forever()
"""


def kernel_counts_events():
    """Asks the kernel itself for a count of this process's page faults in user code."""
    perf_event_open, software, page_faults, exclude_kernel_and_hypervisor = 298, 1, 2, 0x60
    attr = struct.pack("IIQ24xQ16x", software, 64, page_faults, exclude_kernel_and_hypervisor)
    arguments = map(ctypes.c_long, (0, -1, -1, 0))
    descriptor = ctypes.CDLL(None).syscall(perf_event_open, attr, *arguments)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


needs_wrk = pytest.mark.skipif(not shutil.which("wrk"), reason="wrk is not installed")


@pytest.fixture
def brief(dotnet, program):
    """A .NET program that ends at once."""
    return "--", dotnet(), program("Workloads"), "stencil", 0


def by_name(document):
    return {config["name"]: config for config in document["configs"]}


def stored_rounds(store):
    try:
        address = f"file:{store}/results.sqlite?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
            return sum('"round"' in text for text, in db.execute("SELECT document FROM runs"))
    except sqlite3.OperationalError:
        return 0


def wait_for(path):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.01)
    return path.read_text()


@pytest.mark.quiet
def test_pgo_off_is_slower_on_shapes_and_is_explained(jitscope, dotnet, program):
    arguments = (*PGO, *BATCH, "--run-seconds", 0.8, "--budget", 60,
                 "--", dotnet(), program("Workloads"), "shapes", 600)
    document = jitscope.json("compare", *arguments)
    default, off = document["configs"]
    assert (default["verdict"], default["ratio"], off["verdict"]) == ("baseline", 1, "slower")
    assert 1 < off["ratio_low"] <= off["ratio"] <= off["ratio_high"]
    assert set(off["figures"]) == {"metric", "cpu_s", "peak_memory_bytes", "startup_s",
                                   "steady_after_s"}
    figures = default["figures"]
    assert 0 < figures["startup_s"]["median"] < figures["steady_after_s"]["median"]
    assert max(point["value"] for point in default["warmup"]) > 1.5 * default["median"]
    assert {"Shapes.Total", "Square.Area"} & {method["name"] for method in off["methods"]}
    assert document["benchmarks"][0]["winner"] == "default"

    again = jitscope.json("compare", "--html", "page.html", *arguments)
    assert again == document | {"runs_made": 0}
    assert "no-pgo" in (jitscope.folder / "page.html").read_text()
    assert "| no-pgo |" in jitscope("compare", "--markdown", *arguments).stdout.replace("\\", "")


@pytest.mark.parametrize("major", [8, 9, 10, 11])
def test_the_usual_configurations_exist_on_each_runtime(jitscope, dotnet, program, major):
    document = jitscope.json("compare", "--budget", 0.01,
                             "--", dotnet(major), program("Workloads"), "stencil", 0)
    assert list(by_name(document)) == ["default", "no-pgo", "no-osr", "no-r2r", "no-delay",
                                       "no-tiering"]
    assert [config["runs"] for config in document["configs"]] == [1] * 6
    assert document["configs"][1]["verdict"] == "unclear"
    assert document["configs"][1]["figures"]["peak_memory_bytes"]["median"] > 10e6
    assert ["Too few runs" in doubt for doubt in document["doubts"]] == [True]


@pytest.mark.parametrize("setting, advice", [
    ("TeiredPGO=0", "Did you mean TieredPGO?"),
    ("JitCSEMask=0", "debug build of the runtime"),
])
def test_a_setting_that_the_runtime_ignores_is_refused(jitscope, brief, setting, advice):
    result = jitscope("compare", "--config", "a:", "--config", f"b:{setting}", *brief, status=2)
    assert advice in result.stderr and not result.stdout


def test_a_rate_is_inverted_and_its_winner_recommended(jitscope):
    arguments = (*SCRIPT, "--higher-is-better", "--config", "a:", "--config", "same:", "--config",
                 "b:TieredPGO=0,ReadyToRun=0",
                 "--", "sh", "-c", 'echo "value=$((200 - 100 * ${DOTNET_TieredPGO:-1})).5"')
    # The same in a locale with decimal commas, where there is one.
    document = jitscope.json("compare", *arguments, env={"LC_ALL": "de_DE.UTF-8"})
    configs = by_name(document)
    assert (configs["b"]["verdict"], configs["same"]["verdict"]) == ("faster", "same")
    assert configs["b"]["median"] == pytest.approx(200.5)
    assert configs["b"]["ratio"] == pytest.approx(100.5 / 200.5)
    assert document["benchmarks"][0]["recommendation"]["variables"] == ["DOTNET_ReadyToRun=0"]
    text = jitscope("compare", *arguments, env={"DOTNET_ReadyToRun": "0"}).stdout
    for words in ('"System.Runtime.TieredPGO": false', "On a library they have no effect",
                  "DOTNET_ReadyToRun=0 is in the environment already", "were not checked"):
        assert words in text


@pytest.mark.parametrize("pattern, quick, slow, ratio", [
    ("([0-9.]+) ms", "900.0 ms", "1,100.0 ms", 1100 / 900),
    ("([0-9.]+) ms", "10,9 ms", "20,1 ms", 20.1 / 10.9),
    ("took ([0-9.]+)", "took 900  msec", "took 1.8\033[0m seconds", 2),
    ("took ([0-9]+)", "took 1.1 ms", "took 1.9 ms", 1.9 / 1.1),
    ("took ([0-9.]+) ms", "took 900 ms", "took 1.8 s", 2),
])
def test_a_metric_is_read_as_a_person_would(jitscope, pattern, quick, slow, ratio):
    document = jitscope.json("compare", "--no-agent", "--metric", pattern, *PGO, "--", "sh", "-c",
                             '[ "$DOTNET_TieredPGO" ] && shift; echo "$1"', "sh", quick, slow)
    assert document["configs"][1]["verdict"] == "slower"
    assert document["configs"][1]["ratio"] == pytest.approx(ratio)


def test_a_rate_needs_a_direction(jitscope):
    arguments = ("--no-agent", "--metric", "Requests/sec: +([0-9.]+)", *PGO,
                 "--", "sh", "-c", 'echo "Requests/sec:  10$DOTNET_TieredPGO"')
    refused = jitscope("compare", *arguments, status=2)
    assert "--higher-is-better" in refused.stderr and "Requests/sec:  10" in refused.stderr
    for direction, verdict in ("--higher-is-better", "faster"), ("--lower-is-better", "slower"):
        assert jitscope.json("compare", direction, *arguments)["configs"][1]["verdict"] == verdict


def script_program(folder, script):
    """A script that passes for a .NET program, so that its runs are cached."""
    (folder / "app.dll").touch()
    (folder / "app").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "app").chmod(0o755)


def test_a_resumed_comparison_keeps_its_unit(jitscope):
    script_program(jitscope.folder, 'echo "took $TAKEN"')
    arguments = ("--no-agent", "--metric", "took ([0-9.]+)", *PGO, "--", "./app")
    first = jitscope.json("compare", "--budget", 1e-6, *arguments, env={"TAKEN": "900 ms"})
    more = jitscope.json("compare", *arguments, env={"TAKEN": "0.9 s"})
    assert first["configs"][0]["runs"] == 1 < more["configs"][0]["runs"]
    assert more["configs"][0]["figures"]["metric"]["values"] == pytest.approx(
        [900] * more["configs"][0]["runs"])


def test_stopped_runs_are_compared_on_the_same_lines(jitscope):
    """Each piece is larger than the last, and with the setting it takes four times as long."""
    script = ('n=1; [ "$DOTNET_TieredPGO" ] && n=4; i=0; '
              'while i=$((i + 1)); do echo "value=$((n * i))"; sleep 0.00$n; done')
    document = jitscope.json("compare", *SCRIPT, *PGO, "--run-seconds", 0.1, "--budget", 1e-6,
                             "--", "sh", "-c", script)
    assert document["configs"][1]["ratio"] == pytest.approx(4)


def test_a_setting_that_the_program_brings_along_is_pointed_out(jitscope):
    script_program(jitscope.folder, "echo value=1")
    (jitscope.folder / "app.runtimeconfig.json").write_text(json.dumps(
        {"runtimeOptions": {"configProperties": {"System.Runtime.TieredPGO": False}}}))
    arguments = ("compare", *SCRIPT, *PGO, "--config", "b:ReadyToRun=0",
                 "--", "env", "DOTNET_ReadyToRun=1", "./app")
    first, again = jitscope(*arguments), jitscope(*arguments)
    assert "DOTNET_TieredPGO=0 is in the program's runtimeconfig.json already" in first.stdout
    assert "sets DOTNET_ReadyToRun itself, which overrides b" in first.stdout
    assert ["Nothing new" in run.stderr for run in (first, again)] == [False, True]


@pytest.mark.skipif(not kernel_counts_events(), reason="perf_event_open is refused here")
def test_counters_cover_the_program_and_its_children(jitscope):
    script = 'for i in $(seq "${DOTNET_Children:-1}"); do /bin/true; done; echo value=1'
    document = jitscope.json("compare", *SCRIPT, "-e", "page-faults", "--config", "a:",
                             "--config", "b:Children=9", "--", "sh", "-c", script)
    assert document["configs"][1]["counters"]["page-faults"]["ratio"] > 1.5


def test_a_failing_configuration_does_not_stop_the_others(jitscope):
    script = 'echo value=1; [ -z "$DOTNET_Break" ] || { echo "it broke"; exit 3; }'
    arguments = (*SCRIPT, "--config", "a:", "--config", "b:Break=1", "--config", "c:")
    result = jitscope("compare", "--json", *arguments, "--", "sh", "-c", script, status=1)
    configs = by_name(json.loads(result.stdout))
    assert "status 3" in configs["b"]["error"] and "it broke" in result.stderr
    assert (configs["b"]["verdict"], configs["c"]["verdict"]) == ("unclear", "same")


@pytest.mark.parametrize("arguments, status, words", [
    (("--", "no-such-command"), 1, "no-such-command"),
    (("--", "true"), 1, ".NET"),
    ((*SCRIPT, "--", "echo", "other"), 1, "matched no line"),
    (("--no-agent", "--timeout", 0.1, "--", "sleep", 600), 1, "timed out"),
    (("--html", "missing/page.html", "--", "true"), 1, "missing/page.html"),
    (("--config", "a:TieredPGO=0", "--", "true"), 2, "--config default:"),
    (("--budget", 0, "--", "true"), 2, "--budget"),
    (("--run-seconds", 1, "--", "true"), 2, "--run-seconds"),
    (("--load", "true", *SCRIPT, "--", "true"), 2, "--ready"),
    (("--ready", "(", "--load", "true", *SCRIPT, "--", "true"), 2, "--ready"),
    (("--ready", "up", "--load", "true", *SCRIPT, "--", "echo", "down"), 1, "before the readiness"),
    (("--ready-command", "true", "--load", "true", *SCRIPT, "--", "true"), 1, "another copy"),
])
def test_bad_input_is_named(jitscope, arguments, status, words):
    result = jitscope("compare", *arguments, status=status)
    assert words in result.stderr and not result.stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_server_outlives_an_ended_comparison(jitscope, how):
    with jitscope.start("compare", *SCRIPT, "--ready", "up", "--load", "echo $$ >load; sleep 600",
                        "--", "sh", "-c", "echo $$ >server; echo up; sleep 600") as process:
        pids = [int(wait_for(jitscope.folder / name)) for name in ("server", "load")]
        process.send_signal(how)
        assert process.wait(30) == -how
    deadline = time.monotonic() + 30
    while any(Path(f"/proc/{pid}").exists() for pid in pids):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_killed_comparison_resumes_and_a_running_one_is_not_joined(unprivileged, brief):
    brief = (*brief[:-1], 0.2)
    with unprivileged.start("compare", *PGO, *brief) as process:
        store = unprivileged.folder / ".jitscope"
        while stored_rounds(store) < 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        try:
            assert "another jitscope" in unprivileged("compare", *PGO, *brief, status=1).stderr
        finally:
            process.kill()
    resumed = unprivileged.json("compare", *PGO, "--budget", 0.01, *brief)
    assert resumed["runs_made"] == 0 and resumed["configs"][1]["runs"] >= 2
    fresh = unprivileged.json("compare", *PGO, "--budget", 0.01, "--fresh", *brief)
    assert fresh["runs_made"] == 3 and fresh["configs"][1]["runs"] == 1
    assert not os.listdir(unprivileged.temporary)


def test_a_server_is_asked_whether_it_is_ready_and_only_its_load_counts(jitscope):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ask = f"{sys.executable} -Sc 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'"
    document = jitscope.json("compare", *SCRIPT, *PGO, "--budget", 0.01, "--ready-command", ask,
                             "--load", 'echo "value=7${DOTNET_TieredPGO}"',
                             "--", sys.executable, "-c", MOCK_SERVER, port)
    assert [config["median"] for config in document["configs"]] == [7, 7]
    assert document["configs"][1]["figures"]["startup_s"]["median"] > 0


def test_errors_that_are_reported_after_the_metric_count_too(jitscope):
    result = jitscope("compare", *SCRIPT, "--config", "a:Status=500", "--config", "b:",
                      "--ready", r"at (\S+)",
                      "--load", "echo value=1; sleep 0.1; echo '  [500] 9 responses'",
                      "--", sys.executable, "-c", MOCK_SERVER, 0, status=1)
    assert "answered with errors" in result.stderr


@needs_wrk
def test_a_server_that_answers_with_errors_cannot_win(jitscope):
    result = jitscope("compare", *SCRIPT, "--config", "a:Status=500", "--config", "b:",
                      "--ready", r"at (\S+)",
                      "--load", 'wrk -t1 -c1 -d1s "$JITSCOPE_READY"; echo value=1',
                      "--load-runs", 9,
                      "--", sys.executable, "-c", MOCK_SERVER, 0, status=1)
    assert "answered with errors" in result.stderr


@needs_wrk
@pytest.mark.quiet
def test_the_server_example(jitscope, program):
    document = jitscope.json(
        "compare", *PGO, "--budget", 0.01, "--ready", r"listening on: (\S+)", "--load-runs", 1,
        "--load", 'wrk -t1 -c4 -d1s "$JITSCOPE_READY"', "--metric", "Requests/sec: +([0-9.]+)",
        "--higher-is-better", "--", "dotnet", program("Server"))
    for config in document["configs"]:
        assert config["median"] > 10 and config["figures"]["startup_s"]["median"] > 0.02
