"""watch, beside a process and around a command. Its rules of patience are in unit/test_watch.c."""
import contextlib
import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from shifting import Shifting, shifting


@contextlib.contextmanager
def started(jitscope, *arguments, **options):
    """It is killed after 100 s, which ends any wait for a line."""
    with jitscope.start(*arguments, **options) as process:
        timer = threading.Timer(100, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


def next_event(lines):
    """Whether a phase is told depends on how much CPU time the first one got."""
    event = next(one for one in map(json.loads, lines) if one["event"] != "phase")
    assert event["schema"] == 1 and event["time_s"] > 0
    return event["event"], event["method"]


def watcher_of(pid):
    """The process that holds the socket by which a watch reserves that one."""
    for _ in range(1000):
        sockets = {f"socket:[{line.split()[6]}]"
                   for line in Path("/proc/net/unix").read_text().splitlines()
                   if "@jitscope-watch-" in line and line.endswith(f"-{pid}")}
        for descriptor in Path("/proc").glob("[0-9]*/fd/[3-9]") if sockets else ():
            with contextlib.suppress(OSError):
                if os.readlink(descriptor) in sockets:
                    return int(descriptor.parts[2])
        time.sleep(0.05)
    pytest.fail("nothing watches it")


def test_a_stale_method_is_mended_and_other_commands_get_their_turn(unprivileged, dotnet, program):
    with shifting(dotnet(), program("Dispatch"), "interface", cwd=unprivileged.folder,
                  env=os.environ | {"TMPDIR": str(unprivileged.temporary)},
                  **unprivileged.spawn) as host:
        host.order("shift")
        before = host.cost()
        with started(unprivileged, "watch", "--mend", "--json", "-p", host.pid) as watch:
            assert next_event(watch.stdout) == ("stale", "Loops.Interface")
            assert next_event(watch.stdout) == ("mended", "Loops.Interface")
            assert host.cost() < 0.6 * before

            host.order("shift")
            line = next(line for line in watch.stdout if '"stale"' in line)
            assert "guard for FlipRule" in line and "if this lasts for 15 s" in line
            host.order("rest")
            assert "watched already" in unprivileged("watch", "-p", host.pid, status=1).stderr
            while "busy" in unprivileged("record", "-p", host.pid, "--seconds", 0.1,
                                         status=None).stderr:
                time.sleep(0.5)  # a trial, on a machine so slow that those 15 s are over
            assert any("again" in line for line in watch.stderr)
            watch.terminate()
            assert watch.wait() == 0


def test_new_code_that_measures_slower_is_put_back(jitscope, dotnet, program):
    with shifting(dotnet(), program("Dispatch"), "rare",
                  env=os.environ | {"TMPDIR": str(jitscope.temporary)}) as host:
        host.order("shift", "sulk")
        with started(jitscope, "watch", "--mend", "-p", host.pid) as watch:
            line = next(line for line in watch.stdout if "reverted" in line or "mended" in line)
            assert "Loops.Rare" in line and "slower, so it has its old code" in line


def test_code_that_the_tiers_never_reach_is_told_of_and_optimised(jitscope, dotnet, program):
    with subprocess.Popen([dotnet(), program("Workloads"), "steady", "200"],
                          stdout=subprocess.DEVNULL,
                          env=os.environ | {"TMPDIR": str(jitscope.temporary),
                                            "DOTNET_TC_CallCountingDelayMs": "fffffff"}) as host:
        try:
            with started(jitscope, "watch", "--mend", "-p", host.pid) as watch:
                assert "unoptimised" in next(watch.stdout)
                assert any("mended" in line and "Node.Process" in line for line in watch.stdout)
                host.kill()
                assert watch.wait() == 0
        finally:
            host.kill()


def test_a_command_keeps_its_streams_and_status_and_outlives_its_watcher(jitscope, dotnet, program):
    wrapper = ("sh", "-c", '"$@"; exit 7', "sh")
    with started(jitscope, "watch", "--json", "-o", "lines é.json", "--", *wrapper, dotnet(9),
                 program("Dispatch"), "branch", "orders", stdin=subprocess.PIPE) as command:
        host = Shifting(command)
        host.order("shift")
        log = jitscope.folder / "lines é.json"
        while '"stale"' not in log.read_text():
            assert command.poll() is None
            time.sleep(0.1)
        assert next_event(log.read_text().splitlines()) == ("stale", "Loops.Branch")
        pid = json.loads(log.read_text().splitlines()[0])["pid"]
        assert Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text() == f"{pid} "
        os.kill(watcher_of(pid), signal.SIGKILL)
        host.order("shift", "rest")
        output, errors = command.communicate()
        assert (command.returncode, errors) == (7, "") and output.startswith("result=")


def test_a_command_gets_its_signals_and_keeps_off_the_json(jitscope):
    with started(jitscope, "watch", "--json", "--", "sh", "-c",
                 "trap 'exit 9' TERM; echo up; while :; do sleep 0.05; done") as command:
        assert command.stderr.readline() == "up\n"
        command.terminate()
        # The end of both streams shows that the watcher has gone too.
        assert command.communicate() == ("", "") and command.returncode == 9


def test_what_cannot_be_watched(jitscope):
    jitscope("watch", status=2)
    jitscope("watch", "-p", 1, "--", "true", status=2)
    assert "there is no process" in jitscope("watch", "-p", 2**31 - 1, status=1).stderr
    assert "missing" in jitscope("watch", "--", "./missing", status=1).stderr
    assert "no/log" in jitscope("watch", "-o", "no/log", "--", "true", status=1).stderr
    assert "EnableDiagnostics" in jitscope("watch", "--", "true", status=1,
                                           env={"DOTNET_EnableDiagnostics": "0"}).stderr
