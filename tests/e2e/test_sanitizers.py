"""The agent, built with ASan and UBSan, at each of its jobs in a real runtime."""
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from conftest import BINARY, ROOT, Jitscope
from shifting import shifting
from steering import UNTIERED, trace
from test_explore import PROMPT_TIERING, oracle, stored_experiments
from test_record import refuse_perf_events

AGENT = ROOT / "build" / "sanitized" / "libjitscope-agent.so"


@pytest.fixture(scope="session")
def sanitizer():
    subprocess.run(["flock", ROOT / "build", ROOT / "dev", "build", "sanitized-agent"], check=True)
    return subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()


@pytest.fixture
def checked(tmp_path, sanitizer):
    """Like `jitscope`, with that agent. Any report from any process fails the test."""
    for folder in ("bin", "reports"):
        (tmp_path / folder).mkdir()
    for file in (BINARY, AGENT):
        shutil.copy(file, tmp_path / "bin")
    log = f"log_path={tmp_path}/reports/report"
    with tempfile.TemporaryDirectory(prefix="e2e") as temporary:
        jitscope = Jitscope(tmp_path, Path(temporary), tmp_path / "bin" / "jitscope")
        # The runtime handles its own faults, on its own signal stacks, and frees little at exit.
        jitscope.variables = {
            "LD_PRELOAD": sanitizer, "TMPDIR": temporary,
            "ASAN_OPTIONS": f"{log}:detect_leaks=0:handle_segv=0:handle_sigfpe=0:use_sigaltstack=0"
                            ":alloc_dealloc_mismatch=0:new_delete_type_mismatch=0"
                            ":malloc_context_size=4",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1:halt_on_error=1"}
        yield jitscope
    assert not "".join(path.read_text() for path in (tmp_path / "reports").iterdir())


@pytest.mark.parametrize("major, spawn", [(8, {}), (11, {"preexec_fn": refuse_perf_events})])
def test_recording_an_unruly_program(checked, dotnet, program, major, spawn):
    checked("record", "-g", "--", dotnet(major), program("Host"), "unruly", dotnet(major),
            program("Host"), "names", env=checked.variables, **spawn)
    assert checked.json("report")["samples"] > 0


def test_attaching_and_reprofiling(checked, dotnet, program):
    with shifting(dotnet(), program("Dispatch"), "inlined",
                  env=os.environ | checked.variables) as host:
        host.order("shift", "announce")
        checked("record", "-p", host.pid, "--seconds", 0.2)
        assert "libubsan" in Path(f"/proc/{host.pid}/maps").read_text()
        assert checked.json("reprofile", "-p", host.pid)["methods"][0]["kept"]
        host.order("shift", "announce")
        with checked.start("reprofile", "-p", host.pid) as doomed:
            host.await_line("compiled")
            doomed.kill()
        host.await_line("compiled")


def test_a_short_exploration(checked, dotnet, program):
    """It is interrupted once it has surveyed, pinned the profile and swapped variants."""
    with checked.start("explore", *oracle(dotnet(), program("Oracle")),
                       env=checked.variables | PROMPT_TIERING) as process:
        while len(stored_experiments(checked)) < 3:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        process.communicate()


@pytest.mark.parametrize("major", [9, 11])
def test_a_plan_with_each_kind_of_decision(checked, dotnet, program, major):
    command = (dotnet(major), program("Steered"))
    (compiled,) = trace(*command, "Kernels.Words", 0)
    cse, inline = (next(offer for offer in compiled.offers.values() if offer.startswith(kind))
                   for kind in ("cse:", "inline:"))
    for change in (cse, inline, "knob:JitAlignLoops=0"):
        entry = dict(zip(("assembly", "il", "runtime", "jit"), compiled.target.split(":")),
                     changes=[{"change": change}])
        (checked.folder / "plan.json").write_text(json.dumps({"version": 1, "methods": [entry]}))
        run = checked("run", "--verbose", "--plan", "plan.json", "--", *command, 0,
                      env=checked.variables | UNTIERED)
        assert "compiled as planned" in run.stderr
