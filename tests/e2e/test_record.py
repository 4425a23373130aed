"""record and report on real programs whose profiles are known."""
import bisect
import collections
import csv
import ctypes
import errno
import io
import os
import platform
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
needs_perf_events = pytest.mark.skipif(
    os.geteuid() != 0 and PARANOID > 2, reason="perf_event_open is refused to this user")


def method(report, name):
    rows = [row for row in report["methods"] if row["name"] == name]
    assert len(rows) == 1, [row["name"] for row in report["methods"][:20]]
    return rows[0]


def samples_in(path):
    """(pid, address) of each sample, read as docs/internals/recording-format.md describes."""
    data = path.read_bytes() if path.exists() else b""
    samples, at = [], 16
    while at + 4 <= len(data) and at + 4 + struct.unpack_from("<I", data, at)[0] <= len(data):
        size, kind, pid = struct.unpack_from("<IBI", data, at)
        if kind == 7:
            samples.append((pid, struct.unpack_from("<Q", data, at + 22)[0]))
        at += 4 + size
    return samples


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def refuse_perf_events():
    """Gives the child a seccomp filter like a container's: perf_event_open fails with EPERM."""
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    load_number, jump_if_equal, result, allow, fail = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50000
    rules = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, number),
             (result, 0, 0, fail | errno.EPERM), (result, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    set_no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    libc = ctypes.CDLL(None)
    assert libc.prctl(set_no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert libc.prctl(set_seccomp, ctypes.c_ulong(filter_mode),
                      struct.pack("HP", len(rules), ctypes.addressof(code))) == 0


@pytest.fixture
def sampled(dotnet, program):
    return lambda mode, seconds, major=10: [dotnet(major), program("Sampled"), mode, str(seconds)]


@pytest.fixture
def recording(jitscope, sampled):
    """Starts recording an endless program; gives jitscope's Popen and the program's pid."""
    started = []

    def start(*options, **spawn):
        process = jitscope.start("record", *options, "--", *sampled("leaf", 200), **spawn)
        started.append(process)
        pid = int(process.stdout.readline().split()[1])
        path = jitscope.folder / "jitscope.rec"
        count = len(samples_in(path))
        wait_until(lambda: len(samples_in(path)) > count + 300)
        return process, pid

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("major", [8, 9, 10, 11])
def test_stacks_hold_the_caller_of_a_frameless_leaf(jitscope, sampled, major):
    jitscope("record", "-g", "-e", "cpu-clock", "--", *sampled("leaf", 0.3, major))
    report = jitscope.json("report")
    assert report["processes"][0]["runtime"].startswith(f"{major}.")
    assert report["complete"] and report["lost"] < 0.05 * report["samples"]
    assert sum(row["share"] for row in report["methods"]) == pytest.approx(1)
    assert report["kinds"]["unknown"] < 0.01
    leaf, outer = method(report, "Calls.Leaf"), method(report, "Calls.Outer")
    assert report["methods"][0] == leaf and leaf["kind"] == "managed"
    assert leaf["tiers"] == {"Tier1" if major == 8 else "FullOpts": leaf["share"]}
    assert outer["total_share"] > leaf["share"] > outer["share"]

    stacks = [line.rpartition(" ") for line in jitscope("report", "--folded").stdout.splitlines()]
    assert sum(int(count) for _, _, count in stacks) == report["samples"]
    in_leaf = [stack for stack, _, _ in stacks if stack.endswith("Calls.Leaf")]
    assert in_leaf and all("Calls.Outer;Calls.Middle;" in stack for stack in in_leaf)


def test_samples_by_tier_equal_those_by_the_runtimes_own_map(jitscope, dotnet, program):
    settings = {"DOTNET_PerfMapEnabled": "3", "DOTNET_PerfMapJitDumpPath": str(jitscope.folder)}
    jitscope("record", "-F", 4000, "--", dotnet(), program("Workloads"), "shapes", 0.8,
             env=settings)
    bodies = []
    for line in next(jitscope.folder.glob("perf-*.map")).read_text().splitlines():
        start, size, name = line.split(" ", 2)
        if not name.startswith("stub ") and not name.endswith("[PreJIT]"):
            bodies.append((int(start, 16), int(size, 16), name))
    bodies.sort()
    expected = collections.Counter()
    for _, address in samples_in(jitscope.folder / "jitscope.rec"):
        start, size, name = bodies[bisect.bisect(bodies, (address + 1,)) - 1]
        if start <= address < start + size:
            expected["all"] += 1
            expected["Total"] += "Shapes::Total(" in name
            expected["Tier1"] += name.endswith("[OptimizedTier1]")

    report = jitscope.json("report")
    by_tier = {tier: sum(steps) for tier, steps in report["timeline"]["tiers"].items()}
    assert method(report, "Shapes.Total")["samples"] == expected["Total"] > 0
    assert by_tier.get("Tier1", 0) == expected["Tier1"]
    assert sum(by_tier.values()) - by_tier.get("ReadyToRun", 0) == expected["all"]


@needs_perf_events
def test_each_event_has_its_own_hot_method(jitscope, sampled):
    jitscope("record", "-e", "task-clock", "-e", "page-faults/period=1/", "--",
             *sampled("faults", 0.3))
    by_time = jitscope.json("report")
    by_faults = jitscope.json("report", "--event", "page-faults/period=1/")
    assert method(by_time, "Calls.Leaf")["share"] > method(by_time, "Memory.Touch")["share"]
    assert method(by_faults, "Memory.Touch")["samples"] >= 10
    assert "Calls.Leaf" not in [row["name"] for row in by_faults["methods"] if row["samples"] > 2]
    assert [event["unit"] for event in by_time["events"]] == ["ns", "events"]
    assert "it has task-clock, page-faults" in jitscope("report", "--event", "x", status=2).stderr


@pytest.mark.parametrize("server", ["0", "1"])
def test_the_collector_is_told_from_the_runtime(jitscope, sampled, server):
    jitscope("record", "--", *sampled("collect", 0.6), env={"DOTNET_gcServer": server})
    kinds = jitscope.json("report")["kinds"]
    assert kinds["gc"] > 2 * kinds["runtime"] > 0 and kinds["jit"] > 0


def test_precompiled_code_is_named_without_its_files(jitscope, dotnet, program):
    """An odd folder is the program's home, and it is gone by the time of the report."""
    home = jitscope.folder / "mon café"
    shutil.copytree(Path(program("Sampled")).parent, home)
    jitscope("record", "-o", "é 1.rec", "--", dotnet(), home / "Sampled.dll", "sort", 0.8)
    shutil.rmtree(home)
    rows = csv.DictReader(io.StringIO(jitscope("report", "-i", "é 1.rec", "--csv", "-").stdout))
    hot = [row for row in rows if row["Method"].endswith("<int>.PickPivotAndPartition")]
    assert len(hot) == 1 and hot[0]["Module"].endswith("System.Private.CoreLib.dll")
    assert float(hot[0]["ReadyToRun"]) > 0


def test_methods_that_share_an_address_keep_their_own_samples(jitscope, sampled):
    rounds = int(jitscope("record", "--", *sampled("recycle", 0.4)).stdout.split()[-2])
    rows = [row for row in jitscope.json("report")["methods"] if "Round" in row["name"]]
    assert len(rows) == rounds > 1


def test_children_and_hundreds_of_threads_are_followed(jitscope, sampled):
    script = '"$0" "$1" threads 0 & "$0" "$1" sort 0.1; wait; exec "$0" "$1" collect 0'
    jitscope("record", "--", "sh", "-c", script, *sampled("", 0)[:2])
    report = jitscope.json("report")
    assert len(report["processes"]) == 3
    sorter = next(row for row in report["processes"] if row["command"].endswith("sort 0.1"))
    assert f"--pid {sorter['pid']}" in jitscope("report").stdout
    alone = jitscope.json("report", "--pid", sorter["pid"])
    assert alone["samples"] > 0 and "Calls.Leaf" not in [row["name"] for row in alone["methods"]]
    assert method(report, "Calls.Leaf")["samples"] > 0 and report["kinds"]["gc"] > 0
    assert report["kinds"]["unknown"] < 0.01


@needs_perf_events
@pytest.mark.quiet
def test_bursts_lose_no_time_no_orphan_and_no_late_library(jitscope, sampled):
    said = jitscope("record", "-g", "--", "sh", "-c", '("$0" "$@" &) | cat', *sampled("chatty", 6))
    report = jitscope.json("report")
    if report["event"] != "cpu-clock":
        pytest.skip("this machine has hardware counters, which are sampled steadily")
    assert "sampled in brief bursts" in said.stderr
    assert report["samples"] < 4500 and report["kinds"]["unknown"] < 0.01
    assert 0.2 < method(report, "Chatter.Compress")["total_share"] < 0.55
    assert report["kinds"]["native"] > 0.15
    steps = [sum(step) for step in zip(*report["timeline"]["kinds"].values())]
    assert 4000 < sum(steps) < 8000 and min(steps) > 0


def test_a_named_event_is_sampled_without_a_break(jitscope, sampled):
    said = jitscope("record", "-e", "cpu-clock", "--", *sampled("chatty", 2.5))
    assert "bursts" not in said.stderr and jitscope.json("report")["samples"] > 200


def test_a_window_takes_its_own_samples(jitscope, dotnet, program):
    jitscope("record", "--", dotnet(), program("Workloads"), "stencil", 0.4,
             env={"DOTNET_TC_BackgroundWorkerTimeoutMs": "0", "DOTNET_TieredCompilation": "1",
                  "DOTNET_TC_CallCounting": "0", "DOTNET_TC_OnStackReplacement": "0"})
    whole = jitscope.json("report")
    assert any("Stencil.Relax" in text and "never left Tier0" in text for text in whole["warnings"])
    middle = whole["end_s"] / 2
    halves = [jitscope.json("report", flag, middle)["samples"] for flag in ("--to", "--from")]
    assert sum(halves) == whole["samples"] and min(halves) > 0
    assert "past the end" in jitscope("report", "--from", 9999, status=1).stderr


def test_streams_and_status_pass_through(jitscope):
    with jitscope.start("record", "--", "sh", "-c", "cat; echo oops >&2; exit 7",
                        stdin=subprocess.PIPE) as process:
        out, err = process.communicate("hello\n")
    assert (process.returncode, out) == (7, "hello\n")
    assert err.startswith("oops\n") and "No managed code is named" in err
    jitscope("record", "--", "sh", "-c", "kill -9 $$", status=137)
    assert "cat;" in jitscope("report", "-i", "jitscope.rec.old").stdout


def test_a_failed_start_leaves_the_earlier_recording(jitscope):
    jitscope("record", "--", "true")
    before = (jitscope.folder / "jitscope.rec").read_bytes()
    assert "no-such-program" in jitscope("record", "--", "no-such-program", status=125).stderr
    assert "did you mean" in jitscope("record", "-e", "cylces", "--", "true", status=2).stderr
    assert "diagnostics" in jitscope("record", "--", "true", status=125,
                                     env={"DOTNET_EnableDiagnostics": "0"}).stderr.lower()
    assert ".NET" in jitscope("record", "-p", os.getpid(), status=125).stderr
    for wrong in ([], ["-F", 0, "--", "true"], ["-p", os.getpid(), "--", "true"]):
        jitscope("record", *wrong, status=2)
    assert [path.read_bytes() for path in jitscope.folder.iterdir()] == [before]


@needs_perf_events
def test_a_missing_event_gets_an_alternative(jitscope):
    result = jitscope("record", "-e", "L1-icache-stores", "--", "true", status=125)
    assert "cannot sample the event 'L1-icache-stores'" in result.stderr
    assert "cpu-clock" in result.stderr


def test_attaching_twice_leaves_the_process_running(jitscope, sampled):
    with subprocess.Popen(sampled("leaf", 200), stdout=subprocess.PIPE,
                          env=os.environ | {"TMPDIR": str(jitscope.temporary)}) as process:
        try:
            process.stdout.readline()
            jitscope("record", "-p", process.pid, "--seconds", 0.2, "-o", "first.rec")
            with jitscope.start("record", "-g", "-p", process.pid) as second:
                wait_until(lambda: len(samples_in(jitscope.folder / "jitscope.rec")) > 200)
                second.send_signal(signal.SIGINT)
                assert second.wait() == 0
            assert process.poll() is None
        finally:
            process.kill()
    assert jitscope.json("report", "-i", "first.rec")["complete"]
    report = jitscope.json("report")
    assert report["methods"][0]["name"] == "Calls.Leaf" and report["complete"]
    assert method(report, "Calls.Outer")["total_share"] > 0.5
    assert report["command"].endswith("Sampled.dll leaf 200")
    assert any("inlined" in note for note in report["notes"])


@pytest.mark.parametrize("runtime", [8, 9, 10, 11])
def test_code_compiled_after_an_attach_has_its_inline_tree(jitscope, dotnet, program, runtime):
    def described():
        return b"".join(path.read_bytes() for path in jitscope.folder.glob("jitscope.rec*"))

    settings = {"TMPDIR": str(jitscope.temporary), "DOTNET_TieredCompilation": "0"}
    with subprocess.Popen([dotnet(runtime), program("Sampled"), "late", "200"], cwd=jitscope.folder,
                          stdout=subprocess.PIPE, env=os.environ | settings) as process:
        try:
            process.stdout.readline()
            with jitscope.start("record", "-p", process.pid) as recorder:
                wait_until(lambda: b"CpuSeconds" in described())
                (jitscope.folder / "begin").touch()
                wait_until(lambda: b"Placed.Through" in described())
                recorder.send_signal(signal.SIGINT)
                assert recorder.wait() == 0
        finally:
            process.kill()
    listing = jitscope.json("annotate", "Placed.Run")
    assert listing["inlinees"] == ["Placed.Through"]
    assert "the inlinee's call" in jitscope("annotate", "--all", "Placed.Run").stdout


def test_the_timer_samples_where_perf_events_are_refused(jitscope, sampled):
    result = jitscope("record", "-g", "--", *sampled("sort", 0.5), preexec_fn=refuse_perf_events)
    assert "CPU timer" in result.stderr and "blocked (Operation not permitted)" in result.stderr
    report = jitscope.json("report")
    assert report["sampler"] == "timer" and report["kinds"]["unknown"] < 0.05
    assert method(report, "Library.Sort")["total_share"] > 0.3
    result = jitscope("record", "-e", "page-faults", "--", "true", status=125,
                      preexec_fn=refuse_perf_events)
    assert "no permission for the event 'page-faults'" in result.stderr


@pytest.mark.skipif(PARANOID != 2, reason="kernel.perf_event_paranoid is not 2")
def test_an_ordinary_user_gets_perf_events_with_stacks_but_not_the_kernel(unprivileged, sampled):
    unprivileged("record", "-g", "--", *sampled("leaf", 0.1))
    report = unprivileged.json("report")
    assert report["sampler"] == "perf_event" and report["kinds"]["kernel"] == 0
    assert method(report, "Calls.Outer")["total_share"] > method(report, "Calls.Leaf")["share"] > 0
    assert any("kernel.perf_event_paranoid" in note for note in report["notes"])
    refusal = unprivileged("record", "-e", "context-switches", "--", "true", status=125)
    assert "kernel.perf_event_paranoid=1" in refusal.stderr


def test_an_ordinary_user_records_to_a_private_file(unprivileged, sampled):
    unprivileged("record", "--", *sampled("leaf", 0.3))
    report = unprivileged.json("report")
    assert report["methods"][0]["name"] == "Calls.Leaf"
    assert (unprivileged.folder / "jitscope.rec").stat().st_mode & 0o077 == 0

    (unprivileged.folder / "locked").mkdir(mode=0o555)
    result = unprivileged("record", "-o", "locked/x.rec", "--", "touch", "ran", status=125)
    assert "Permission denied" in result.stderr and not (unprivileged.folder / "ran").exists()


@pytest.mark.parametrize("victim, number, status, complete", [
    ("jitscope", signal.SIGKILL, -signal.SIGKILL, False),
    ("jitscope", signal.SIGTERM, 128 + signal.SIGTERM, True),
    ("program", signal.SIGKILL, 128 + signal.SIGKILL, True),
])
def test_a_kill_leaves_a_readable_recording(jitscope, recording, victim, number, status, complete):
    process, pid = recording()
    os.kill(pid if victim == "program" else process.pid, number)
    assert process.wait() == status
    wait_until(lambda: not is_running(pid))
    report = jitscope.json("report")
    assert report["complete"] == complete
    assert any("cut short" in note for note in report["notes"]) != complete
    assert method(report, "Calls.Leaf")["samples"] > 0 and report["kinds"]["unknown"] < 0.01
    jitscope("record", "--", "true")
    assert not list(jitscope.temporary.glob("jitscope*"))


def test_a_full_disk_ends_the_recording_but_not_the_program(jitscope, recording):
    process, pid = recording()
    path = jitscope.folder / "jitscope.rec"
    limit = path.stat().st_size + 10_001
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (limit, limit))
    wait_until(lambda: path.stat().st_size >= limit)
    time.sleep(0.2)
    assert is_running(pid)
    os.kill(pid, signal.SIGKILL)
    assert process.wait() == 125 and "can still be read" in process.stderr.read()
    assert method(jitscope.json("report"), "Calls.Leaf")["samples"] > 0

    result = jitscope("record", "-o", "/dev/full", "--", "echo", "ran", status=125)
    assert result.stdout == "ran\n" and "No space left" in result.stderr


@needs_perf_events
def test_lost_samples_are_counted(jitscope, recording):
    def cpu_ticks():
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))

    process, pid = recording("-g", "-F", 10000, "-e", "cpu-clock,task-clock")
    os.sched_setaffinity(pid, [min(os.sched_getaffinity(pid))])
    process.send_signal(signal.SIGSTOP)
    start = cpu_ticks()
    wait_until(lambda: cpu_ticks() > start + 60)
    process.send_signal(signal.SIGCONT)
    time.sleep(0.2)
    os.kill(pid, signal.SIGKILL)
    process.wait()
    report = jitscope.json("report")
    assert report["lost"] > 0 and f"({report['lost']} lost)" in process.stderr.read()
    assert any("lost" in warning for warning in report["warnings"])


def test_bad_recordings_get_clear_errors(jitscope):
    (jitscope.folder / "empty").touch()
    (jitscope.folder / "newer").write_bytes(b"JITSCOPE-REC" + struct.pack("<I", 99))
    for name, cause in [("jitscope.rec", "jitscope record -- COMMAND"), ("empty", "is empty"),
                        ("newer", "newer jitscope"), (".", "Is a directory"),
                        (__file__, "not a jitscope recording")]:
        result = jitscope("report", "-i", name, status=1)
        assert cause in result.stderr and result.stdout == ""
