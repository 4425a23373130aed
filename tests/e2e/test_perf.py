"""The real perf on shapes: after `jitscope perf`, and with jitscope-objdump on its own."""
import functools
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import BINARY

OBJDUMP = BINARY.with_name("jitscope-objdump")
QUICK = ["--no-buildid", "--no-bpf-event"]  # each spares perf record about a second
TOTAL = "Shapes.Total[Tier1]"
# Without the delay, Tier1 is reached after a few batches however busy the machine is.
PROMPT = {"DOTNET_TC_CallCountingDelayMs": "0"}


def finish_after_enough(process, batches=600):
    """Ends a recording as Ctrl-C does, and returns what it said on stderr."""
    with process:
        for _ in range(batches):
            assert process.stdout.readline(), process.stderr.read()
        os.killpg(process.pid, signal.SIGINT)
        return process.communicate(timeout=100)[1]


def jitscope_perf(jitscope, *arguments, **settings):
    return finish_after_enough(
        jitscope.start("perf", *QUICK, *arguments, env=PROMPT | settings, start_new_session=True))


@functools.cache
def perf_works():
    trial = ["perf", "record", *QUICK, "-o", "/dev/null", "true"]
    return shutil.which("perf") and subprocess.run(trial, capture_output=True).returncode == 0


@pytest.fixture
def perf(tmp_path):
    def run(*arguments, env=None, check=True):
        return subprocess.run(
            ["perf", *map(str, arguments)], cwd=tmp_path, check=check, capture_output=True,
            text=True, env=os.environ | {"HOME": str(tmp_path)} | (env or {}))
    if not perf_works():
        pytest.skip("perf record does not work here")
    return run


@pytest.fixture
def shapes(dotnet, program):
    return lambda major=10, seconds=100: [dotnet(major), program("Workloads"), "shapes", seconds]


def line_of(program, text):
    source = Path(program("Workloads")).parents[2] / "Shapes.cs"
    return 1 + next(i for i, line in enumerate(source.read_text().splitlines()) if text in line)


@pytest.mark.parametrize("major", [8, 9, 10, 11])
def test_plain_perf_shows_methods_and_source(jitscope, perf, shapes, program, major):
    # The runtime's own dump, which is broken on .NET 10, is asked for and must not matter.
    said = jitscope_perf(jitscope, "--", *shapes(major), DOTNET_PerfMapEnabled="1")
    [folder] = jitscope.folder.glob("perf.data.jitscope-*")
    assert str(folder) in said
    assert sorted(path.name for path in jitscope.folder.iterdir()) == ["perf.data", folder.name]

    report = perf("report", "--stdio", "--quiet", "--sort", "sym").stdout
    assert TOTAL in report.splitlines()[0]
    assert TOTAL in perf("script").stdout
    by_line = perf("report", "--stdio", "--sort", "srcline").stdout
    for statement in ("total += shapes[i].Area(i);", "total = Mix(total);"):
        assert f"Shapes.cs:{line_of(program, statement)}" in by_line
    listing = perf("annotate", "--stdio", "-l", "-s", TOTAL).stdout
    assert re.search(r"\d+\.\d\d +Shapes\.cs:\d+", listing)
    assert "total += shapes[i].Area(i);" in listing

    named = perf("annotate", "--stdio", f"--objdump={OBJDUMP}", "-s", TOTAL).stdout
    assert re.search(r"call.*Shapes\.Rare", named) and "Square" in named
    assert "total += shapes[i].Area(i);" in named


def test_stacks_several_events_and_a_named_output(jitscope, perf, shapes):
    (jitscope.folder / "mes données").mkdir()
    output = "mes données/app.data"
    jitscope_perf(jitscope, "-go", output, "-e", "cpu-clock,page-faults", "--", *shapes())
    stacks = perf("script", "-i", output, "-F", "ip,sym").stdout
    assert re.search(r"Shapes\.Total\[Tier1\]\n.* Shapes\.Batch\[", stacks)
    assert "[ReadyToRun]" in stacks


def test_streams_and_exit_status_pass_through(jitscope, perf, shapes):
    run = jitscope("perf", *QUICK, "--", "sh", "-c", '"$@"; exit 7', "sh", *shapes(seconds=0.01),
                   status=7)
    assert "result=" in run.stdout and "is ready" in run.stderr


def test_failures_name_their_cause_and_lose_nothing(jitscope, perf):
    previous = jitscope.folder / "perf.data"
    previous.write_text("an earlier recording")
    assert "left no recording" in jitscope("perf", "-e", "nonsense", "--", "true", status=1).stderr
    assert list(jitscope.folder.iterdir()) == [previous]

    assert ".NET" in jitscope("perf", *QUICK, "--", "true", status=1).stderr
    assert previous.read_bytes().startswith(b"PERFILE2")
    assert previous.with_suffix(".data.old").read_text() == "an earlier recording"

    for options in (["-o", "-"], ["-gz"], ["--switch-output"], ["-k", "CLOCK_REALTIME"]):
        assert "cannot use" in jitscope("perf", *options, "--", "true", status=2).stderr
    assert "after --" in jitscope("perf", "true", status=2).stderr


@pytest.fixture
def plain_recording(perf, tmp_path):
    """Records as a user of plain perf does. perf reads maps from /tmp alone."""
    pids = []

    def record(*command, **settings):
        env = PROMPT | {"DOTNET_PerfMapEnabled": "1", "DOTNET_EnableWriteXorExecute": "0"}
        finish_after_enough(subprocess.Popen(
            ["perf", "record", *QUICK, "-o", "perf.data", "--", *map(str, command)], cwd=tmp_path,
            env=os.environ | env | settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            text=True, start_new_session=True))
        pids.extend(set(perf("script", "-F", "pid").stdout.split()))
        report = perf("report", "--stdio", "-v", "--sort", "sym").stdout
        return re.search(r"int64 \[Workloads\] Shapes::Total.*\[OptimizedTier1\]", report)[0]

    yield record
    for pid in pids:
        for name in (f"perf-{pid}.map", f"perfinfo-{pid}.map", f"jit-{pid}.dump"):
            Path("/tmp", name).unlink(missing_ok=True)


@pytest.mark.parametrize("major,syntax", [(8, "att"), (10, "intel")])
def test_objdump_serves_a_perf_map(perf, plain_recording, shapes, major, syntax):
    symbol = plain_recording(*shapes(major), DOTNET_PerfMapStubGranularity="2")
    listing = perf("annotate", "--stdio", "-M", syntax, f"--objdump={OBJDUMP}", "-s", symbol).stdout
    shares = re.findall(r"^ +(\d+\.\d\d) +: +[0-9a-f]+: +\w+", listing, re.MULTILINE)
    assert sum(map(float, shares)) == pytest.approx(100, abs=1)
    assert re.search(r"imul.*0x5bd1e995", listing)
    assert ("%r" in listing) == (syntax == "att")


def test_objdump_takes_source_from_a_recording(perf, plain_recording, shapes):
    symbol = plain_recording(BINARY, "record", "--", *shapes(), DOTNET_PerfMapStubGranularity="2")
    listing = perf("annotate", "--stdio", f"--objdump={OBJDUMP}", "-s", symbol).stdout
    assert "total += shapes[i].Area(i);" in listing and re.search(r"call.*Shapes\.Rare", listing)


def test_objdump_explains_the_dump_that_dotnet_10_cuts_short(perf, plain_recording, shapes):
    symbol = plain_recording(*shapes())
    listing = perf("annotate", "--stdio", f"--objdump={OBJDUMP}", "-s", symbol).stdout
    [pid] = set(perf("script", "-F", "pid").stdout.split())
    is_whole = b"Shapes::Total" in Path(f"/tmp/jit-{pid}.dump").read_bytes()
    assert ("imul" in listing) == is_whole
    assert ("DOTNET_PerfMapStubGranularity=2" in listing) != is_whole


def test_objdump_hands_other_files_over(jitscope):
    real = subprocess.run(["objdump", "-h", BINARY], capture_output=True, text=True, check=True)
    assert jitscope("objdump", "-h", BINARY).stdout == real.stdout
    (jitscope.folder / "perf-1.map").write_text("1000 10 A\n")
    message = jitscope("objdump", "--start-address=0x1000", "perf-1.map", status=1).stderr
    assert "jit-1.dump" in message and "DOTNET_PerfMapEnabled=1" in message
