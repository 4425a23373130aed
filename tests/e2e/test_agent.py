"""What the agent says about real programs, and that hard programs come to no harm from it."""
import collections
import os
import re
import shutil
import subprocess

import pytest

from conftest import BINARY, script

RUNTIMES = (8, 9, 10, 11)


class Trace(collections.defaultdict):
    """The lines of bench/agent_trace.c by their kind, each as a list of fields."""

    def __init__(self, text):
        super().__init__(list)
        self.kinds = []
        for line in text.splitlines():
            _, kind, *fields = line.split("\t")
            self.kinds.append(kind)
            self[kind].append(fields)

    def names(self, kind):
        return [fields[0] for fields in self[kind]]

    def symbols(self, kind):
        return {name for found, name, *_ in self["symbol"] if found == kind}


@pytest.fixture
def trace(jitscope):
    def run(*arguments, status=0):
        done = subprocess.run([script("agent-trace"), *map(str, arguments)], timeout=200,
                              env=os.environ | {"TMPDIR": str(jitscope.temporary)},
                              capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return Trace(done.stdout) if status == 0 else done.stderr
    return run


@pytest.fixture
def host(trace, dotnet, program):
    def run(*scenario, options=(), runtime=10, status="0"):
        seen = trace(*options, "--", dotnet(runtime), program("Host"), *scenario)
        assert seen["exit"] == [[status]], seen["line"]
        assert not seen["note"]
        return seen
    return run


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_methods_and_what_their_code_points_at_are_named(host, runtime):
    seen = host("names", runtime=runtime)
    assert seen["hello"][0][0].startswith(f"{runtime}.")
    methods = {name: (parameters, generics) for name, parameters, generics, *_ in seen["method"]}
    assert methods["Zoo.Outer+Inner<long>.Größe<System.__Canon>"] == (
        "(ref !0, !!0[,], System.Collections.Generic.List<string>)", "<long>;<System.__Canon>")
    assert methods["Zoo.Outer+Inner<System.__Canon>.Größe<int>"][1] == "<System.__Canon>;<int>"
    assert methods["Names.Pointers"][0] == \
        "(byte*, delegate*(int), System.Environment+SpecialFolder)"
    [[tier, _, size, _, copied, mapped, *inlinees]] = [
        fields for name, *fields in seen["code"] if name == "Names.Optimised"]
    assert tier == ("Tier1" if runtime == 8 else "FullOpts")
    assert copied == size and int(mapped) > 0 and "Names.Twice" in inlinees
    assert "Names.Pointers" in seen.symbols("method")
    assert {"System.Collections.Generic.Dictionary<int,string[]>", "object[]"} \
        <= seen.symbols("type")
    assert "CORINFO_HELP_NEWSFAST" in seen.symbols("helper")
    assert seen.symbols("dispatch")


@pytest.mark.parametrize("runtime", (8, 10, 11))
def test_assemblies_that_come_and_go(host, runtime):
    seen = host("unload", 4, runtime=runtime)
    assert len(seen["module-unload"]) >= 3
    assert seen.names("code").count("Habits.Spin") == 4
    copies = [fields for fields in seen["module"] if fields[0].endswith("Host.dll")]
    assert len(copies) >= 3 and len({mvid for *_, mvid in copies}) == 1


def test_a_dynamic_method_does_not_inherit_the_name_of_a_collected_one(host):
    seen = host("dynamic", 5)
    made = [fields for fields in seen["code"] if "Made" in fields[0]]
    assert [fields[0] for fields in made] == [f"dynamicClass.Made{i}" for i in range(5)]
    assert made[0][2] in seen.names("code-unload")
    assert "Emitted.Type.Run" in seen.names("code")


def test_a_fork_leaves_the_conversation_alone(host):
    seen = host("fork", options=("--sample", 999))
    assert ["child=7"] in seen["line"] and "Habits.Spin" in seen.names("code")
    assert len(seen["hello"]) == 1


def test_an_exec_starts_a_new_conversation(host, dotnet, program):
    seen = host("exec", dotnet(), program("Host"), "names", options=("--sample", 999))
    assert [kind for kind in seen.kinds if kind in ("hello", "disconnected")] \
        == ["hello", "disconnected"] * 2
    assert "Names.Optimised" in seen.names("code")


def test_a_killed_program_has_told_its_last_code_and_leaves_no_files(host, jitscope):
    assert "Habits.LastWords" in host("crash", status="137").names("code")
    assert not list(jitscope.temporary.iterdir())


def test_the_timer_finds_the_busy_among_hundreds_of_threads(host):
    seen = host("threads", 300, options=("--sample", 999))
    spin = [(int(start, 16), int(size)) for name, _, start, size, *_ in seen["code"]
            if name == "Habits.Spin"]
    inside = [(tid, frames) for tid, _, *frames in seen["sample"]
              if any(0 <= int(frames[0], 16) - start < size for start, size in spin)]
    assert len({tid for tid, _ in inside}) >= 5
    assert max(len(frames) for _, frames in inside) >= 3


@pytest.mark.parametrize("runtime", (8, 10, 11))
def test_the_timer_may_interrupt_the_handling_of_a_fault(host, runtime):
    assert len(host("faults", runtime=runtime, options=("--sample", 9999))["sample"]) >= 10


def test_a_flood_of_output_takes_little_memory(dotnet, program):
    process = subprocess.Popen(
        ["prlimit", f"--data={64 << 20}:unlimited", script("agent-trace"), "--",
         "prlimit", "--data=unlimited", dotnet(), program("Host"), "flood"],
        stdout=subprocess.PIPE, text=True)
    seen = Trace(process.communicate(timeout=200)[0])
    assert [len(line) for line in seen.names("line")] == [64 * 1024, len("done")]


def test_a_program_outlives_the_variables_of_a_finished_run(trace, dotnet, program):
    lines = trace("--", "sh", "-c", f"env; {dotnet()} {program('Host')} names").names("line")
    left = dict(line.split("=", 1) for line in lines if re.match("CORECLR_|JITSCOPE_CHAN", line))
    assert len(left) == 4
    done = subprocess.run([dotnet(), program("Host"), "names"], env=os.environ | left,
                          capture_output=True, text=True, timeout=100)
    assert (done.stdout, done.stderr) == ("done\n", "")


@pytest.mark.parametrize("runtime", (9, 10))  # .NET 11 cannot read a profile
def test_a_replayed_profile_passes_for_a_live_one(trace, dotnet, program, tmp_path, runtime):
    def sources(*settings):
        lines = trace("--", "env", f"DOTNET_PGODataPath={tmp_path}/profile", *settings,
                      "DOTNET_JitDisasmSummary=1", dotnet(runtime), program("Host"), "dynamic",
                      1).names("line")
        return set(re.findall(r" with (\w+) PGO", "\n".join(lines)))

    sources("DOTNET_WritePGOData=1", "DOTNET_TieredPGO_InstrumentOnlyHotCode=0")
    replay = ("DOTNET_ReadPGOData=1", "DOTNET_TieredPGO=0", "DOTNET_TieredCompilation=0")
    profile = (tmp_path / "profile").read_bytes()
    assert sources(*replay) & {"Textual", "Dynamic"} == {"Textual"}
    (tmp_path / "profile").write_bytes(profile)  # Some runtimes empty it as they read.
    assert sources(*replay, "JITSCOPE_REPLAY=1") & {"Textual", "Dynamic"} == {"Dynamic"}


def test_a_silent_agent_is_explained(trace, dotnet, program, tmp_path):
    assert "is not a .NET program" in trace("--", "true", status=1)
    assert "did not load jitscope's agent" in trace("--", dotnet(), "missing.dll", status=1)
    marker = tmp_path / "marker"
    marker.write_text("code")
    subprocess.run(["objcopy", f"--add-section=__managedcode={marker}", shutil.which("true"),
                    tmp_path / "native"], check=True)
    assert "NativeAOT" in trace("--", tmp_path / "native", status=1)
    # jitscope's own file spells that section's name.
    assert "NativeAOT" not in trace("--", BINARY, "--version", status=1)


def test_the_agent_needs_only_an_old_glibc():
    headers = subprocess.check_output(["objdump", "-p", BINARY.parent / "libjitscope-agent.so"],
                                      text=True)
    assert all(name.startswith(("libc.so", "ld-linux"))
               for name in re.findall(r"NEEDED\s+(\S+)", headers))
    if os.uname().machine != "x86_64":
        pytest.skip("the floor is kept on x86-64 only")
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 17
    assert "GLIBC_ABI" not in headers
