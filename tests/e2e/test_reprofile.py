"""reprofile, and attaching in general, on processes that were started without jitscope."""
import contextlib
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest

from conftest import ROOT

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


@pytest.mark.parametrize("runtime", (8, 9, 10))
def test_a_stale_method_is_found_and_mended(jitscope, dotnet, program, runtime):
    with running(jitscope, dotnet(runtime), program("Host"), "stale", "Direct") as host:
        document = jitscope.json("reprofile", "-p", host.pid, "--timeout", 100)
        assert summary(document) == [("Stale.Direct", "stale", "optimised")]
        [entry] = document["methods"]
        assert "Before" in entry["reason"]
        assert entry["before"]["tier"] == entry["after"]["tier"] == "Tier1"
        # The call that the guard fell back to is inlined now.
        assert entry["after"]["share"] > entry["before"]["share"]


def test_inliners_and_inlinees_go_along(unprivileged, dotnet, program):
    with running(unprivileged, dotnet(), program("Host"), "stale", "Indirect") as host:
        def reprofile(*arguments):
            return summary(unprivileged.json("reprofile", "-p", host.pid, *arguments))

        assert reprofile("--dry-run", *QUICKLY, "stale::step") == [
            ("Stale.Step", "named", "listed"), ("Stale.Indirect", "inliner", "listed")]
        assert ("Stale.Indirect", "inliner", "listed") in reprofile("-n", *QUICKLY, "Before.Apply")
        stale, inlinee = reprofile("--timeout", 100)
        assert stale == ("Stale.Indirect", "stale", "optimised")
        assert inlinee[:2] == ("Stale.Step", "inlinee")
        assert "looks stale" in unprivileged("reprofile", "-p", host.pid).stdout


def test_names_must_be_exact_enough_and_the_agent_serves_one_command_at_a_time(
        jitscope, dotnet, program):
    with running(jitscope, dotnet(), program("Host"), "stale", "Direct") as host:
        def refusal(*arguments):
            return jitscope("reprofile", "-p", host.pid, *QUICKLY, *arguments, status=1).stderr

        assert "After.Apply(int)" in refusal("apply") and "matches 2 methods" in refusal("apply")
        assert "no method with 'Missing'" in refusal("Missing")
        # Main's one call is under way, and stays so.
        assert summary(jitscope.json("reprofile", "-p", host.pid, *QUICKLY, "Stale.Run"))[0] \
            == ("Stale.Run", "named", "not-called")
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


@pytest.mark.parametrize("major", [9, 10])
def test_attaching_is_safe_while_assemblies_unload(jitscope, dotnet, program, major):
    with subprocess.Popen([dotnet(major), program("Host"), "unload", "1000000000"],
                          env=os.environ | {"TMPDIR": str(jitscope.temporary)}) as host:
        try:
            while not list(jitscope.temporary.glob("dotnet-diagnostic-*")):
                assert host.poll() is None
                time.sleep(0.05)
            time.sleep(0.5)
            for _ in range(30):
                jitscope("reprofile", "-p", host.pid, "--dry-run", "--seconds", 0)
            assert host.poll() is None
        finally:
            host.kill()


def test_a_busy_process_survives_reprofiles_and_their_deaths(jitscope, dotnet, program):
    chance = random.Random(1)
    with running(jitscope, dotnet(), program("Host"), "soak") as host:
        arguments = ("reprofile", "-p", host.pid, *QUICKLY, "Soak.Leaf", "Soak.Churn",
                     "<Churn>d__4<double>.MoveNext")
        for _ in range(6):
            started = time.monotonic()
            jitscope(*arguments)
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
    with running(jitscope, dotnet(), program("Host"), "stale", "Direct", env=env) as host:
        for command, status in (("reprofile", 1), ("record", 125)):
            assert "another profiler" in jitscope(command, "-p", host.pid, status=status).stderr
        assert not agent_switches(host.pid)
