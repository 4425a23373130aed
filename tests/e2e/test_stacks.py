"""Every sample is charged to the right caller, line and helper, on programs with known answers."""
import collections
import functools
import itertools
import json
import math
import shutil
import tempfile
from pathlib import Path

import pytest

from bundling import bundle
from conftest import ROOT, Jitscope
from test_annotate import OPTIMISED_AT_ONCE, line_of
from test_record import method, refuse_perf_events

MAJORS = [8, 9, 10, 11]
PLACED = ROOT / "tests" / "programs" / "Sampled" / "Placed.cs"
ALWAYS_OSR = {"DOTNET_TC_CallCounting": "0"}
NAMELESS = ("[libcoreclr.so]", "[runtime stubs]")
# A fixed amount of work, of a fifth of a second or so, however busy the machine is.
BATCHES = {"frames": 200, "zeroing": 400, "native": 250, "waste": 200, "shared": 200, "throws": 150}


def record(jitscope, command, batches, *options, **spawn):
    with jitscope.start("record", "-e", "cpu-clock", "-F", 2000, *options, "--", *command, 600,
                        **spawn) as process:
        assert len(list(itertools.islice(process.stdout, batches))) == batches
        process.terminate()
        process.communicate(timeout=60)


@pytest.fixture(scope="module")
def case(tmp_path_factory, dotnet, program):
    """case(name, major) is a jitscope whose folder holds that recording, with stacks."""
    @functools.cache
    def recorded(name, major=10, timer=False):
        jitscope = Jitscope(tmp_path_factory.mktemp(name), Path(temporary))
        record(jitscope, [dotnet(major), program("Cases"), name], BATCHES[name] * (1 + timer), "-g",
               env=ALWAYS_OSR if name == "throws" else OPTIMISED_AT_ONCE,
               preexec_fn=refuse_perf_events if timer else None)
        return jitscope

    with tempfile.TemporaryDirectory(prefix="e2e") as temporary:
        yield recorded


def stacks(jitscope):
    lines = [line.rpartition(" ") for line in jitscope("report", "--folded").stdout.splitlines()]
    return [(stack.split(";"), int(count)) for stack, _, count in lines]


def callers(jitscope, is_callee):
    """How many samples each caller of such a frame has."""
    found = collections.Counter()
    for stack, count in stacks(jitscope):
        for caller, callee in zip(["nobody"] + stack, stack):
            found[caller] += count if is_callee(callee) else 0
    return +found


def calls(listing):
    return [(i["target"], i["line"]) for i in listing["instructions"] if "call" in i["text"]]


@pytest.mark.parametrize("major, timer", [(8, False), (11, False), (10, True)])
def test_a_leaf_without_a_frame_has_its_callers(case, major, timer):
    found = callers(case("frames", major, timer), "Frames.Mix".__eq__)
    assert set(found) == {"Frames.Light", "Frames.Heavy"}
    if not timer:  # Its ticks can keep in step with the batches.
        assert found["Frames.Light"] / found.total() == pytest.approx(
            0.25, abs=0.05 + 2 / math.sqrt(found.total()))


@pytest.mark.parametrize("timer", [False, True])
def test_memset_is_under_the_stackalloc(case, timer):
    jitscope = case("zeroing", 10, timer)
    cleared = [stack for stack, _ in stacks(jitscope) if "Zeroing.Batch" in stack
               and "memset" in stack[-1] and "[loading and compiling]" not in stack]
    assert cleared and all("Zeroing.Label" in stack for stack in cleared)
    lines = jitscope.json("annotate", "Zeroing.Label(")["lines"]
    assert max(lines, key=lambda line: line["total_share"])["line"] == 12


@pytest.mark.parametrize("major", [8, 10])
def test_a_native_function_is_under_its_stub_and_that_under_its_line(case, major):
    jitscope = case("native", major)
    assert set(callers(jitscope, "toupper".__eq__)) == {"dynamicClass.IL_STUB_PInvoke"}
    lines = jitscope.json("annotate", "ShoutCarefully")["lines"]
    assert next(line for line in lines if line["line"] == 22)["total_share"] > 0.5


@pytest.mark.parametrize("major", [8, 10, 11])
def test_osr_code_keeps_its_caller_and_a_throw_its_site(case, major):
    jitscope = case("throws", major)
    assert "OSR" in [code["tier"] for code in jitscope.json("annotate", "Throws.Batch")["versions"]]
    found = callers(jitscope, "Throws.Batch".__eq__)
    [(repeat, count)] = found.most_common(1)
    assert "Repeat" in repeat and count > 0.9 * found.total()
    assert not {"Throws.Batch", "[call stub]", *NAMELESS} & set(found)
    throwing = [(stack, count) for stack, count in stacks(jitscope)
                if "[exception handling]" in stack]
    assert (sum(count for stack, count in throwing if "Throws.Read" in stack)
            > 0.9 * sum(count for _, count in throwing))
    assert method(jitscope.json("report"), "[exception handling]")["role"] == "exception"


@pytest.mark.parametrize("major", MAJORS)
def test_helpers_are_named_and_lines_count_them(case, major):
    jitscope = case("waste", major)
    under = collections.Counter()
    for stack, count in stacks(jitscope):
        if "Waste.Tally" in stack[:-1]:
            under[stack[stack.index("Waste.Tally") + 1]] += count
    assert under["[allocation]"] and under["[write barrier]"] and under["Waste.Careful"]
    assert not set(NAMELESS) & set(under)

    listing = jitscope.json("annotate", "Waste.Tally(")
    assert {("CORINFO_HELP_NEWSFAST", 24), ("Waste.Careful", 25)} <= set(calls(listing))
    assert max(listing["lines"], key=lambda line: line["total_share"])["line"] == 24
    for field in ("share", "total_share"):
        assert sum(i[field] for i in listing["instructions"]) == pytest.approx(1)
    assert listing["events"][0]["total_share"] == pytest.approx(
        method(jitscope.json("report"), "Waste.Tally")["total_share"])
    assert "cpu-clock   total" in jitscope("annotate", "Waste.Tally(", "--source").stdout


def test_helpers_are_named_without_stacks_too(jitscope, dotnet, program):
    record(jitscope, [dotnet(), program("Cases"), "waste"], 200, env=OPTIMISED_AT_ONCE)
    report = jitscope.json("report")
    assert method(report, "[allocation]")["role"] == "allocation"
    assert method(report, "[write barrier]")["kind"] == "stub"
    assert all(len(stack) == 1 for stack, _ in stacks(jitscope))


@pytest.mark.parametrize("habit, label", [("Locking", "[monitor]"), ("Joining", "[allocation]")])
def test_the_runtimes_own_methods_are_named(jitscope, dotnet, program, habit, label):
    jitscope("record", "-g", "-F", 4000, "--", dotnet(), program("Habits"), habit, 0.15,
             env=OPTIMISED_AT_ONCE)
    assert f"Habits.{habit}" in callers(jitscope, label.__eq__)


def test_a_collection_is_under_the_allocation_that_set_it_off(jitscope, dotnet, program):
    record(jitscope, [dotnet(), program("Cases"), "waste"], 150, "-g",
           env=OPTIMISED_AT_ONCE | {"DOTNET_gcConcurrent": "0", "DOTNET_GCgen0size": "40000"})
    collecting = [stack for stack, _ in stacks(jitscope) if "[garbage collector]" in stack]
    assert any("Waste.Tally;[allocation];[garbage collector]" in ";".join(stack)
               for stack in collecting)
    for stack in collecting:
        assert "Waste.Tally" not in stack[stack.index("[garbage collector]"):]


@pytest.mark.parametrize("major", [8, 11])
def test_a_call_through_a_lookup_is_under_its_line(case, major):
    listing = case("shared", major).json("annotate", "Shared.Total")
    assert ("Shared+IScale.Apply", 16) in calls(listing)


@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("optimised", [False, True])
def test_each_call_is_under_its_own_line(jitscope, dotnet, program, major, optimised):
    jitscope("record", "--", dotnet(major), program("Sampled"), "placed", 0,
             env=OPTIMISED_AT_ONCE if optimised else {})
    found = calls(jitscope.json("annotate", "Placed.Run"))
    through = ("Other", "the inlinee's call") if optimised else ("Through", "the inlined call")
    expected = [("Work", "the first call"), ("Work", "the second call"), through,
                ("NEWARR", "the array"), ("Count", "the last call")]
    assert [line for _, line in found] == [line_of(PLACED, text) for _, text in expected]
    assert all(name in target for (target, _), (name, _) in zip(found, expected))


def test_a_method_too_large_to_optimise_is_no_short_run(jitscope, dotnet, program):
    record(jitscope, [dotnet(), program("Cases"), "huge"], 600, env=OPTIMISED_AT_ONCE)
    record(jitscope, [dotnet(), program("Cases"), "huge"], 600, "-o", "tier0.rec", env=ALWAYS_OSR)
    for name in ("jitscope.rec", "tier0.rec"):
        [advice] = [text for text in jitscope.json("report", "-i", name)["warnings"]
                    if "Huge.All" in text]
        assert "limits of size" in advice and "Debug" not in advice and "longer" not in advice


@pytest.mark.parametrize("packed", [False, True])
def test_a_single_file_program_has_names_and_lines(jitscope, dotnet, program, packed):
    """With its PDB beside it; or else in it, and the framework's code compressed."""
    [runtime] = Path(dotnet()).parent.glob("shared/Microsoft.NETCore.App/*")
    sdk = Path(shutil.which("dotnet") or dotnet()).resolve().parent
    hosts = list(sdk.glob(f"packs/*.App.Host.*/{runtime.name}/runtimes/*/native/singlefilehost"))
    if not hosts:
        pytest.skip("the SDK has no single-file host for this runtime")
    app = Path(program("Features", "Elsewhere"))
    files = {path.name: path.read_bytes() for path in (app, *runtime.glob("*.dll"))}
    files["Features.deps.json"] = json.dumps({
        "runtimeTarget": {"name": "t"},
        "targets": {"t": {"all/1": {"runtime": {name: {} for name in files}}}},
        "libraries": {"all/1": {"type": "project", "serviceable": False, "sha512": ""}}}).encode()
    files["Features.runtimeconfig.json"] = json.dumps({"runtimeOptions": {
        "includedFrameworks": [{"name": "Microsoft.NETCore.App", "version": runtime.name}],
        "configProperties": {"System.Globalization.Invariant": True}}}).encode()
    if packed:
        files["Features.pdb"] = app.with_suffix(".pdb").read_bytes()
    else:
        shutil.copy(app.with_suffix(".pdb"), jitscope.folder)
    name_goes_here = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
    host = hosts[0].read_bytes().replace(name_goes_here, b"Features.dll".ljust(64, b"\0"))
    single = jitscope.folder / "App"
    single.write_bytes(bundle(host, files, ["System.Private.CoreLib.dll"] * packed))
    single.chmod(0o755)

    jitscope("record", "-g", "-F", 4000, "--", single, env={"DOTNET_TC_CallCounting": "0"})
    report = jitscope.json("report")
    assert any(row["module"] == f"{single}/System.Private.CoreLib.dll"
               and row["total_share"] > 0 and row["name"].startswith("System.")
               for row in report["methods"])
    assert method(report, "[App]")["kind"] == "runtime" and report["kinds"]["unknown"] < 0.02
    assert "CORINFO_HELP_" in jitscope("annotate", "Program.Main", "--all").stdout
    source = ROOT / "tests" / "programs" / "Features"
    assert "// first call" in jitscope("annotate", "Program.Twice", "--source-root", source).stdout
    single.unlink()
