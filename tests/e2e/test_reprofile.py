"""reprofile, and attaching in general, on processes that were started without jitscope."""
import contextlib
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conftest import ROOT
from shifting import shifting

QUICKLY = ("--seconds", 0, "--timeout", 0)


@contextlib.contextmanager
def running(jitscope, *command, env=None):
    """Yields the Host program once it has printed a line, and checks that it ends well."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          cwd=jitscope.folder, **jitscope.spawn,
                          env=os.environ | {"TMPDIR": str(jitscope.temporary)} | (env or {})
                          ) as host:
        try:
            assert host.stdout.readline()
            yield host
            output = host.communicate(timeout=100)[0]
            assert host.returncode == 0, output
        finally:
            host.kill()


def summary(document):
    return [(entry["name"], entry["cause"], entry["outcome"]) for entry in document["methods"]]


def agent_switches(pid):
    """How often each thread of the agent has been switched, or None if one has just ended."""
    try:
        statuses = [(task / "status").read_text() for task in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return None
    return [re.findall(r"ctxt_switches.*", status) for status in statuses
            if status.startswith("Name:\tjitscope\n")]


@pytest.fixture
def stale(dotnet, program):
    """stale(jitscope, kind) runs a process whose hot loop has gone stale, and whose tiering delay
    never ends, so that a method which goes back to Tier0 stays there."""
    @contextlib.contextmanager
    def start(jitscope, kind, major=10, orders=("plug-ins",)):
        with shifting(dotnet(major), program("Dispatch"), kind, cwd=jitscope.folder,
                      env=os.environ | {"TMPDIR": str(jitscope.temporary)},
                      **jitscope.spawn) as host:
            host.order("shift", "announce", *orders)
            yield host
    return start


@pytest.mark.parametrize("major, kind, expected", [
    (8, "delegate", [("Loops.Delegate", "stale", "optimised")]),
    (9, "generic", [("Loops.Generic<System.__Canon>", "stale", "optimised")]),
    (11, "inlined", [("Loops.Inlined", "stale", "optimised"),
                     ("Loops.Apply", "inlinee", "profiled")]),
])
def test_a_stale_method_is_mended_without_tier0(jitscope, stale, major, kind, expected):
    with stale(jitscope, kind, major) as host:
        before = host.cost()
        document = jitscope.json("reprofile", "-p", host.pid)
        assert summary(document) == expected and not document["tiered"]
        entry = document["methods"][0]
        assert entry["kept"] and entry["before"]["tier"] == entry["after"]["tier"] == "Tier1"
        # The truth is about a quarter, in CPU time against a loop that runs beside it.
        assert host.cost() < 0.6 * before
        assert document["ratio"] is None or document["ratio"] < 1


def test_cold_code_is_mended_though_an_inlinee_s_profile_made_it_so(jitscope, stale):
    with stale(jitscope, "nested") as host:
        assert summary(jitscope.json("reprofile", "-p", host.pid)) == [
            ("Loops.Nested", "stale", "optimised"), ("Loops.Choose", "inlinee", "profiled")]


def test_an_async_method_is_named_for_its_body_and_can_be_mended_again(jitscope, stale):
    with stale(jitscope, "async") as host:
        [(body, cause, outcome)] = summary(
            jitscope.json("reprofile", "-p", host.pid, "loops::async"))
        assert re.fullmatch(r"Loops\+<Async>d__\d+\.MoveNext", body)
        assert (cause, outcome) == ("named", "optimised")
        host.order("shift")
        text = jitscope("reprofile", "-p", host.pid).stdout
        assert "guard for FlipRule" in text and "no longer stale" in text
        assert len(text.splitlines()) == 7


def test_a_named_inlinee_brings_its_inliner_and_keeps_what_it_had_if_killed(unprivileged, stale):
    with stale(unprivileged, "inlined") as host:
        arguments = ("reprofile", "-p", host.pid, "Loops.Apply")
        assert summary(unprivileged.json(*arguments)) == [
            ("Loops.Apply", "named", "profiled"), ("Loops.Inlined", "inliner", "optimised")]
        again = unprivileged.json(*arguments, status=1)
        assert ("Loops.Inlined", "inliner", "irreversible") in summary(again)
        host.order("shift", "announce")
        with unprivileged.start(*arguments) as doomed:
            host.await_line("compiled")
            host.await_line("compiled")  # with counters
            doomed.kill()
        [entry] = unprivileged.json("reprofile", "-p", host.pid, "--dry-run")["methods"]
        # The method's first code expects AddRule.
        assert entry["before"]["tier"] == "Tier1" and "guard for FlipRule" in entry["reason"]


def test_new_code_that_measures_slower_is_not_kept(jitscope, stale):
    with stale(jitscope, "interface", orders=("shift", "sulk")) as host:
        document = jitscope.json("reprofile", "-p", host.pid, "Loops.Interface", status=1)
        assert summary(document) == [("Loops.Interface", "named", "slower")]
        assert not document["methods"][0]["kept"]


def test_a_method_with_a_call_that_does_not_return_gets_no_counters(jitscope, stale):
    with stale(jitscope, "rounds", orders=("linger",)) as host:
        document = jitscope.json("reprofile", "-p", host.pid, "--seconds", 0, "--timeout", 1,
                                 "Loops.Rounds", status=1)
        assert summary(document) == [("Loops.Rounds", "named", "long-calls")]
        host.order("rest")
        assert host.compiled == 1  # as it was before


def test_the_tiers_mend_where_the_jit_is_not_hooked(jitscope, stale):
    with stale(jitscope, "inlined", orders=()) as host:
        document = jitscope.json("reprofile", "-p", host.pid, "--tiered", "--timeout", 100)
        assert document["tiered"]
        assert summary(document) == [("Loops.Inlined", "stale", "optimised"),
                                     ("Loops.Apply", "inlinee", "profiled")]
        again = jitscope.json("reprofile", "-p", host.pid, "--tiered", "--seconds", 0.1,
                              "Loops.Inlined", status=1)
        assert summary(again) == [("Loops.Inlined", "named", "irreversible")]


def test_code_that_is_left_in_tier0_is_put_back_whatever_happens_to_jitscope(jitscope, stale):
    with stale(jitscope, "interface", orders=("plug-ins", "rest")) as host:
        before = host.cost()
        arguments = ("reprofile", "-p", host.pid, "--tiered", "--seconds", 0, "Loops.Interface")

        def await_old_code():
            deadline = time.monotonic() + 60
            while host.cost() > 1.6 * before:  # Tier0 takes over five times as long
                assert time.monotonic() < deadline
                time.sleep(0.3)

        for end in (signal.SIGKILL, signal.SIGINT, signal.SIGSTOP):
            host.order("announce")
            with jitscope.start(*arguments, "--timeout", 100) as command:
                host.await_line("compiled")
                assert host.cost() > 1.6 * before
                command.send_signal(end)
                await_old_code()
                if end == signal.SIGSTOP:
                    command.kill()
            while "busy" in jitscope(*arguments, "-n", status=None).stderr:
                time.sleep(0.1)
        assert "old code" in jitscope(*arguments, "--timeout", 0.3, status=1).stdout
        await_old_code()


def test_names_must_be_exact_enough_and_the_agent_serves_one_command_at_a_time(
        jitscope, stale):
    with stale(jitscope, "interface", orders=("rest",)) as host:
        def refusal(*arguments):
            return jitscope("reprofile", "-p", host.pid, *QUICKLY, *arguments, status=1).stderr

        assert re.search(r"(?s)matches 2 methods.*FlipRule.Apply\(int\)", refusal("rule.apply"))
        assert "no method with 'Missing'" in refusal("Missing")
        # Main's one call is under way, and stays so.
        document = jitscope.json("reprofile", "-p", host.pid, *QUICKLY, "Orders.Run", status=1)
        assert summary(document) == [("Orders.Run", "named", "not-called")]
        with jitscope.start("record", "-p", host.pid) as recorder:
            assert "recording" in recorder.stderr.readline()
            assert "busy with another jitscope" in refusal()
            recorder.kill()
        for _ in range(100):
            before = agent_switches(host.pid)
            time.sleep(0.2)
            if before and agent_switches(host.pid) == before:
                break
        else:
            pytest.fail("the agent never went idle")


@pytest.mark.parametrize("major", [9, 10, 11])
def test_attaching_is_safe_while_assemblies_unload(jitscope, dotnet, program, major):
    with subprocess.Popen([dotnet(major), program("Host"), "unload", "1000000000"],
                          env=os.environ | {"TMPDIR": str(jitscope.temporary)}) as host:
        try:
            while not list(jitscope.temporary.glob("dotnet-diagnostic-*")):
                assert host.poll() is None
                time.sleep(0.05)
            time.sleep(0.5)
            for _ in range(15):
                jitscope("reprofile", "-p", host.pid, "--dry-run", "--seconds", 0)
            assert host.poll() is None
        finally:
            host.kill()


def test_a_busy_process_survives_reprofiles_and_their_deaths(jitscope, dotnet, program):
    chance = random.Random(1)
    with running(jitscope, dotnet(), program("Host"), "soak") as host:
        arguments = ("reprofile", "-p", host.pid, "--seconds", 0, "Soak.Leaf", "Soak.Churn")
        for _ in range(3):
            started = time.monotonic()
            assert summary(jitscope.json(*arguments, status=None))
            took = time.monotonic() - started
            with jitscope.start(*arguments) as doomed:
                time.sleep(chance.uniform(0, took))
                doomed.kill()


def test_what_cannot_be_attached_to(jitscope, dotnet, program):
    def refusal(pid):
        return jitscope("reprofile", "-p", pid, status=1).stderr

    jitscope("reprofile", status=2)
    assert "there is no process" in refusal(2**31 - 1)
    with running(jitscope, "sh", "-c", "echo; cat") as shell:
        assert "not a .NET process" in refusal(shell.pid)
    with running(jitscope, dotnet(), program("Host"), "soak",
                 env={"DOTNET_EnableDiagnostics": "0"}) as host:
        assert "DOTNET_EnableDiagnostics=0" in refusal(host.pid)
        thread = max(map(int, os.listdir(f"/proc/{host.pid}/task")),
                     key=lambda tid: tid != host.pid)
        assert "is a thread" in refusal(thread)


def test_a_process_with_another_profiler_is_left_alone(jitscope, dotnet, program):
    library = jitscope.folder / "idle.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library,
                    ROOT / "tests" / "programs" / "idle_profiler.c"], check=True)
    env = {"CORECLR_ENABLE_PROFILING": "1", "CORECLR_PROFILER_PATH": str(library),
           "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}"}
    with running(jitscope, dotnet(), program("Dispatch"), "interface", "orders", env=env) as host:
        for command, status in (("reprofile", 1), ("record", 125)):
            assert "another profiler" in jitscope(command, "-p", host.pid, status=status).stderr
        assert not agent_switches(host.pid)
