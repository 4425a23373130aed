"""The store never answers for data that has changed, nor keeps what was measured across a pause.

Most programs here are scripts that pass for a .NET program's executable, and print exact costs."""
import json
import os
import shutil
import signal
import socket
import subprocess
import time

import pytest

from test_explore import PROMPT_TIERING, oracle, stored_experiments
from test_record import wait_until

COMPARE = ("--no-agent", "--metric", r"cost=(\d+)", "--config", "on:", "--config",
           "off:TieredPGO=0", "--", "bin/app", "data")


def make_app(jitscope, script):
    """`script` sets $cost, which counts under the second configuration. The first costs 100."""
    for folder in ("bin", "data"):
        (jitscope.folder / folder).mkdir()
    (jitscope.folder / "data" / "a").write_text("50\n")
    (jitscope.folder / "bin" / "app.dll").touch()
    app = jitscope.folder / "bin" / "app"
    app.write_text(f'#!/bin/bash\necho >>log\n{script}\n[ "$DOTNET_TieredPGO" ] || cost=100\n'
                   'echo cost=$cost\n')
    app.chmod(0o755)


def compare(jitscope, *options):
    document = jitscope.json("compare", *options, *COMPARE)
    return round(document["configs"][1]["ratio"], 3), document["runs_made"] > 0


def rewrite(path, text):
    """With the size and the time that it had."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("script, change, ratio", [
    ("read cost <$1/a", lambda data: rewrite(data / "a", "25\n"), 0.25),
    ("cd bin; cost=$(cat ../data/a)", lambda data: rewrite(data / "a", "25\n"), 0.25),
    ("cost=$(( 50 * $(ls data | wc -l) ** 2 ))", lambda data: (data / "b").touch(), 2),
    ("cost=50; [ -e data/slow ] && cost=200", lambda data: (data / "slow").touch(), 2),
    ("cost=200; read cost <data/a", lambda data: (data / "a").unlink(), 2),
    ("read cost <data/a; echo $cost >data/a", lambda data: (data / "a").write_text("200\n"), 2),
    ('[ "$DOTNET_TieredPGO" ] && read cost <data/a', lambda data: rewrite(data / "a", "25\n"),
     0.25),
], ids=["argument", "child", "listed", "looked-for", "removed", "rewritten", "by-one-side"])
def test_changed_data_is_measured_again(jitscope, script, change, ratio):
    make_app(jitscope, script)
    assert compare(jitscope) == (0.5, True)
    (jitscope.folder / "log").unlink()
    (jitscope.folder / "unrelated").touch()
    assert compare(jitscope) == (0.5, False)
    change(jitscope.folder / "data")
    assert compare(jitscope) == (ratio, True)
    assert compare(jitscope) == (ratio, False)


@pytest.mark.parametrize("setting", ["gcServer=1", "JitName=libmine.so"])
def test_data_that_a_setting_brings_in_unnamed_is_followed(jitscope, setting):
    make_app(jitscope, f"cost=100; env | grep -q '_{setting[0]}[{setting[1]}]{setting[2:]}' && "
                       "read cost <data/a; DOTNET_TieredPGO=0")
    arguments = ("compare", *COMPARE[:6], f"other:{setting}", *COMPARE[7:])
    assert jitscope.json(*arguments)["configs"][1]["ratio"] == pytest.approx(0.5)
    (jitscope.folder / "data" / "a").write_text("200\n")
    assert jitscope.json(*arguments)["configs"][1]["ratio"] == pytest.approx(2)


def test_a_copy_of_the_same_data_changes_nothing(jitscope):
    make_app(jitscope, "read cost <data/a")
    compare(jitscope)
    (jitscope.folder / "data" / "a").unlink()
    (jitscope.folder / "data" / "a").write_text("50\n")
    assert compare(jitscope) == (0.5, False)


def test_runs_merged_in_from_other_data_are_not_used(jitscope):
    make_app(jitscope, "read cost <data/a")
    jitscope("compare", "--store", "other", *COMPARE)
    (jitscope.folder / "data" / "a").write_text("200\n")
    compare(jitscope)
    jitscope("merge", "other")
    assert compare(jitscope) == (2, True)


def test_a_program_that_asks_a_server_is_always_measured(jitscope):
    with socket.create_server(("127.0.0.1", 0), backlog=500) as server:
        port = server.getsockname()[1]
        make_app(jitscope, f"cost=50; : </dev/tcp/127.0.0.1/{port}")
        compare(jitscope)
        again = jitscope("compare", "--json", *COMPARE)
    assert json.loads(again.stdout)["runs_made"] and f"connects to port {port}" in again.stderr


def needs_privilege(jitscope):
    """A command that fails, as `sudo` does, where it is denied the privilege of its file."""
    shutil.copy(shutil.which("grep"), jitscope.folder / "raise")
    (jitscope.folder / "raise").chmod(0o4700)
    command = r"./raise -q 'NoNewPrivs:.0' /proc/self/status"
    if subprocess.run(command, shell=True, cwd=jitscope.folder, check=False).returncode:
        pytest.skip("no process gains privileges here")
    return command


def test_a_program_that_gains_privileges_is_run_unwatched(jitscope, dotnet, program):
    command = needs_privilege(jitscope)
    make_app(jitscope, f"cost=50; {command} || exit 1")
    assert [compare(jitscope) for _ in range(2)] == [(0.5, True)] * 2
    (jitscope.folder / "launcher").write_text(f'{command} && exec "$@"')
    found = jitscope.json("explore", "--", "sh", "launcher", dotnet(), program("Host"), "names")
    assert found["benchmarks"][0]["status"] == "skipped"


def test_the_data_of_a_load_counts_and_its_connections_do_not(jitscope):
    make_app(jitscope, "echo ready ${DOTNET_TieredPGO:-1}; exec sleep 100")
    with socket.create_server(("127.0.0.1", 0), backlog=500) as server:
        load = (f"bash -c ': </dev/tcp/127.0.0.1/{server.getsockname()[1]}'; "
                "[ $JITSCOPE_READY = 1 ] && echo cost=100 || echo cost=$(cat d*/a)")
        options = ("--ready", r"ready (\d)", "--load-runs", 1, "--load", load)
        assert [compare(jitscope, *options) for _ in range(2)] == [(0.5, True), (0.5, False)]
        (jitscope.folder / "data" / "a").write_text("200\n")
        assert compare(jitscope, *options) == (2, True)


def test_a_run_that_spans_a_pause_is_made_again(jitscope):
    """The fifth run stops jitscope, and is then slow and fails."""
    make_app(jitscope, """cost=50; if [ $(wc -l <log) = 5 ]; then
        kill -STOP $(<pid); touch stopped; echo cost=9999; exit 1; fi""")
    with jitscope.start("compare", "--json", *COMPARE) as process:
        (jitscope.folder / "pid").write_text(str(process.pid))
        wait_until((jitscope.folder / "stopped").exists)
        process.send_signal(signal.SIGCONT)
        out, err = process.communicate()
    assert process.returncode == 0 and "after a pause" in err
    assert [set(config["figures"]["metric"]["values"]) for config in json.loads(out)["configs"]] \
        == [{100}, {50}]


def test_explore_outlasts_a_pause_and_follows_its_data(jitscope, dotnet, program):
    (jitscope.folder / "data").write_text("1")
    *options, _, _, _ = oracle(None, None)
    arguments = ("--timeout", 4, *options, "sh", "-c", 'cat data; echo; exec "$@"', "sh", dotnet(),
                 program("Oracle"), "steady")
    began = time.monotonic()

    def stored():
        return jitscope.json("show")["benchmarks"][0]

    with jitscope.start("explore", *arguments, env=PROMPT_TIERING) as process:
        wait_until(lambda: stored_experiments(jitscope))
        process.send_signal(signal.SIGSTOP)
        time.sleep(5)
        process.send_signal(signal.SIGCONT)
        # A save that the pause cut into may still add trials, so those say nothing before this.
        assert any("after a pause" in line for line in process.stderr)
        trials = stored()["trials"]
        wait_until(lambda: process.poll() is not None or stored()["trials"] > trials + 2)
        process.terminate()
        process.communicate()
    found = stored()
    assert found["live"] and found["seconds"] < time.monotonic() - began - 5
    assert {experiment["outcome"] for experiment in found["experiments"]} == {"ok"}

    short = ("explore", *arguments[:2], "--budget", 0.1, *arguments[4:])
    jitscope(*short, env=PROMPT_TIERING)
    assert jitscope.json(*short, env=PROMPT_TIERING)["trials_run"] == 0
    (jitscope.folder / "data").write_text("2")
    result = jitscope(*short, env=PROMPT_TIERING)
    assert f"{jitscope.folder}/data has changed" in result.stderr
    assert len({found["id"] for found in jitscope.json("show", "--all")["benchmarks"]}) == 2


def test_a_larger_budget_looks_again_at_what_was_skipped(jitscope, dotnet, program):
    def runs(budget):
        found = jitscope.json("explore", "--budget", budget, "--", "sh", "-c",
                              'echo >>log; exec "$@"', "sh", dotnet(), program("Host"), "names")
        assert found["benchmarks"][0]["status"] == "skipped"
        return len((jitscope.folder / "log").read_text())

    assert runs(1) == runs(1) < runs(2)
