"""Faults that cut across commands. None may lose finished results, hang, harm the program, or leave
processes or files that the next run does not clear. A fault of one command is in its own tests."""
import csv
import io
import json
import os
import random
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import NOBODY
from steering import UNTIERED, trace
from test_explore import PROMPT_TIERING, stored_experiments
from test_lab import COST, explore_until, processes_under
from test_record import wait_until
from test_reprofile import QUICKLY, running
from test_run import plan_text

EXPLORING = ("--top", 1, "--vary", "inline", "--metric", COST, "--")


def programs_under(jitscope):
    found = []
    for pid in processes_under(jitscope):
        try:
            if Path(f"/proc/{pid}/comm").read_text() == "dotnet\n":
                found.append(int(pid))
        except OSError:
            pass
    return found


def kill_program(jitscope, process):
    """Kills a .NET process of this test, as soon as there is one."""
    while process.poll() is None:
        for pid in programs_under(jitscope):
            try:
                return os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
        time.sleep(0.01)


def check_nothing_is_left(jitscope):
    wait_until(lambda: not processes_under(jitscope))
    jitscope("explore", "--store", "other", "--", "true", status=1)
    assert not list(jitscope.temporary.iterdir())


@pytest.mark.parametrize("victim", ["jitscope", "program"])
def test_record_is_killed_at_any_moment(jitscope, dotnet, program, victim):
    chance = random.Random(victim)
    jitscope("record", "-o", "finished", "--", "true")
    finished = (jitscope.folder / "finished").read_bytes()
    for attempt in range(5):
        path = jitscope.folder / f"{attempt}.rec"
        path.write_bytes(finished)
        with jitscope.start("record", "-o", path, "--", dotnet(), program("Sampled"), "leaf", 200,
                            stdout=subprocess.DEVNULL) as process:
            time.sleep(chance.uniform(0, 0.5) ** 2)
            if victim == "program":
                kill_program(jitscope, process)
                assert process.wait() == 128 + signal.SIGKILL
            process.kill()
        assert finished in [file.read_bytes() for file in jitscope.folder.glob(f"{path.name}*")]
        if path.exists() and path.stat().st_size > 0:
            assert jitscope.json("report", "-i", path)["complete"] or victim == "jitscope"
    check_nothing_is_left(jitscope)


def test_explore_keeps_its_results_through_kills_at_any_moment(jitscope, dotnet, program):
    """The program is Oracle, by an exec from an unruly one."""
    def stored():
        return [(e["changes"], e["code_hash"]) for e in stored_experiments(jitscope)]

    chance = random.Random(1)
    arguments = (*EXPLORING, dotnet(), program("Host"), "unruly", dotnet(), program("Oracle"),
                 "steady")
    explore_until(jitscope, lambda found: found[0]["experiments"], *arguments, env=PROMPT_TIERING)
    for _ in range(3):
        kept = stored()
        with jitscope.start("explore", *arguments, env=PROMPT_TIERING) as process:
            time.sleep(chance.uniform(0, 1))
            kill_program(jitscope, process)
            time.sleep(chance.uniform(0, 0.3))
            process.kill()
        assert kept and stored()[:len(kept)] == kept
    check_nothing_is_left(jitscope)


def test_an_attached_process_outlives_a_stopped_or_killed_recorder(jitscope, dotnet, program):
    chance = random.Random(2)
    with running(jitscope, dotnet(), program("Host"), "soak") as host:
        for _ in range(3):
            with jitscope.start("record", "-p", host.pid) as recorder:
                time.sleep(chance.uniform(0, 0.2))
                recorder.kill()
        wait_until(lambda: jitscope("reprofile", "-p", host.pid, "-n", *QUICKLY,
                                    status=None).returncode == 0)
        with jitscope.start("record", "-p", host.pid, "-o", "last.rec") as recorder:
            try:
                wait_until(lambda: jitscope("report", "-i", "last.rec", status=None).stdout.count(
                    "Soak"))
                recorder.send_signal(signal.SIGSTOP)
                host.stdin.close()
                assert "heard" in host.stdout.read() and host.wait() == 0
                host.stdin = None
            finally:
                recorder.kill()


def test_a_full_disk_is_an_error_and_keeps_the_store(jitscope, dotnet, program):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))

    jitscope("explore", "--", "true", status=1)
    before = jitscope.json("show")
    result = jitscope("explore", "--", "false", status=1, preexec_fn=fill_disk)
    assert ".jitscope" in result.stderr and "disk" in result.stderr
    assert jitscope.json("show") == before
    (jitscope.folder / "plan.json").write_text('{"version": 1, "methods": []}')
    with open("/dev/full", "w") as full:
        assert "No space left" in jitscope("run", "--plan", "plan.json", "--print-env", stdout=full,
                                           status=125).stderr
    check_nothing_is_left(jitscope)


def test_read_only_folders_stop_only_what_has_to_write(unprivileged, dotnet, program):
    (unprivileged.folder / "plan.json").write_text('{"version": 1, "methods": []}')
    unprivileged.temporary.chmod(0o555)
    result = unprivileged("explore", "--", dotnet(), program("Host"), "names", status=1)
    assert "TMPDIR" in result.stdout + result.stderr
    unprivileged("record", "--", dotnet(), program("Host"), "names")
    assert unprivileged.json("report")["processes"][0]["runtime"]
    unprivileged.folder.chmod(0o555)
    assert unprivileged("run", "--plan", "plan.json", "--", dotnet(), program("Host"),
                        "names").stdout == "done\n"


def test_an_unruly_program_is_recorded_and_planned(jitscope, dotnet, program):
    """It unloads assemblies, starts 200 threads, forks, and then execs itself to do that again."""
    command = (dotnet(), program("Host"), "unruly") * 2
    output = "child=7\nchild=7\ndone\n"
    assert jitscope("record", "-g", "--", *command).stdout == output
    assert jitscope.json("report")["complete"]

    compiled = trace(dotnet(), program("Host"), "Habits.Spin", "fork")[0]
    (jitscope.folder / "plan.json").write_text(plan_text(compiled, "JitAlignLoops"))
    planned = jitscope("run", "--plan", "plan.json", "--verbose", "--", *command, env=UNTIERED)
    assert planned.stdout == output
    # Each time, in the program itself and in the two copies that it loads.
    assert planned.stderr.count("Habits.Spin: compiled as planned") == 6


def test_a_single_file_program_is_told_why_it_cannot_be_steered(jitscope, dotnet, program):
    """The host for such programs has the runtime and the JIT in it, and also runs loose files."""
    [runtime] = Path(dotnet()).parent.glob("shared/Microsoft.NETCore.App/*")
    sdk = Path(shutil.which("dotnet") or dotnet()).resolve().parent
    hosts = list(sdk.glob(f"packs/*.App.Host.*/{runtime.name}/runtimes/*/native/singlefilehost"))
    if not hosts:
        pytest.skip("the SDK has no single-file host for this runtime")
    for file in (*runtime.glob("*.dll"), *runtime.glob("*.so")):
        (jitscope.folder / file.name).symlink_to(file)
    shutil.copy(program("Oracle"), jitscope.folder)
    name_goes_here = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
    (jitscope.folder / "Oracle").write_bytes(
        hosts[0].read_bytes().replace(name_goes_here, b"Oracle.dll".ljust(64, b"\0")))
    (jitscope.folder / "Oracle").chmod(0o755)
    env = UNTIERED | {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    [found] = jitscope.json("explore", *EXPLORING, "./Oracle", "steady", status=1,
                            env=env)["benchmarks"]
    assert "without PublishSingleFile" in found["reason"]


def test_numbers_keep_their_point_in_a_locale_with_commas(jitscope, dotnet, program):
    definition = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    subprocess.run(["localedef", "-c", jitscope.folder / "commas"], input=definition, text=True,
                   capture_output=True)
    env = {"LOCPATH": str(jitscope.folder), "LC_ALL": "", "LC_NUMERIC": "commas"}
    if subprocess.check_output(["locale", "decimal_point"], env=os.environ | env) != b",\n":
        pytest.skip("localedef could not make a locale")
    jitscope("record", "--seconds", "60.5", "--", dotnet(), program("Sampled"), "leaf", 0.1,
             env=env)
    rows = csv.DictReader(io.StringIO(jitscope("report", "--csv", "-", env=env).stdout))
    assert sum(float(row["Share"]) for row in rows) == pytest.approx(1, abs=0.05)
    assert json.loads(jitscope("report", "--json", env=env).stdout)["end_s"] > 0


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to act as two users")
def test_another_user_gets_nothing_from_either_end(jitscope, unprivileged, dotnet, program):
    def answer_to_nobody(name):
        call = ("import socket, sys; end = socket.socket(socket.AF_UNIX); "
                "end.connect('\\0' + sys.argv[1]); print(len(end.recv(1)))")
        return subprocess.check_output([sys.executable, "-c", call, name], user=NOBODY, cwd="/",
                                       timeout=100)

    (jitscope.folder / "plan.json").write_text('{"version": 1, "methods": []}')
    with running(jitscope, jitscope.binary, "run", "--plan", "plan.json", "--", dotnet(),
                 program("Host"), "soak") as host:
        namespace = os.stat("/proc/self/ns/pid").st_ino
        assert answer_to_nobody(f"jitscope-agent-{namespace}-{host.pid}") == b"0\n"
        assert "another user" in unprivileged("reprofile", "-p", host.pid, status=1).stderr
    with running(jitscope, jitscope.binary, "record", "--", "sh", "-c",
                 "echo; echo $JITSCOPE_CHANNEL; cat") as recorder:
        assert answer_to_nobody(recorder.stdout.readline().strip()) == b"0\n"


def test_a_stranger_on_the_agents_socket_is_named_and_nothing_is_loaded(jitscope, dotnet, program):
    with running(jitscope, dotnet(), program("Host"), "soak") as host, \
            socket.socket(socket.AF_UNIX) as stranger:
        stranger.bind(f"\0jitscope-agent-{os.stat('/proc/self/ns/pid').st_ino}-{host.pid}")
        stranger.listen()
        assert "another process holds" in jitscope("reprofile", "-p", host.pid, status=1).stderr
        assert "libjitscope-agent" not in Path(f"/proc/{host.pid}/maps").read_text()


def test_no_output_replaces_measurements(jitscope):
    jitscope("record", "--", "true")
    (jitscope.folder / "link").symlink_to("jitscope.rec")
    sqlite3.connect(jitscope.folder / "results.sqlite").execute("create table kept (x)")
    before = {path: path.read_bytes() for path in jitscope.folder.iterdir()}
    for words in (("report", "--csv", "jitscope.rec"), ("phases", "--html", "link"),
                  ("explore", "--plan", "results.sqlite", "--", "true"),
                  ("compare", "--html", "jitscope.rec", "--", "true")):
        assert "this output would replace" in jitscope(*words, status=1).stderr
    assert {path: path.read_bytes() for path in before} == before
