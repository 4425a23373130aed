"""Plans in real processes. The JIT's own listing shows whether Larger was inlined into Sum."""
import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from steering import UNTIERED, trace

LISTING = UNTIERED | {"DOTNET_JitDisasm": "Sum"}
# a > b ? a : b, after its header; and the same with >=.
LARGER_IL = bytes.fromhex("22 02 03 30 02 03 2a 02 2a")
LARGER_CHANGED = bytes.fromhex("22 02 03 2f 02 03 2a 02 2a")


def plan_text(compiled, offer, **changed):
    entry = dict(zip(("assembly", "il", "runtime", "jit"), compiled.target.split(":")))
    entry["changes"] = [{"change": compiled.offer(offer)}]
    return json.dumps({"version": 1, "methods": [entry | changed]}, indent=2)


@pytest.fixture(scope="module")
def plan_for(dotnet, program):
    @functools.cache
    def compiled(major):
        return trace(dotnet(major), program("Workloads"), "Peaks.Sum", "peaks", 0.1)[0]
    return lambda major=10, **changed: plan_text(compiled(major), "inline Peaks.Larger", **changed)


def run_peaks(jitscope, plan, dotnet, assembly, *options, **spawn):
    (jitscope.folder / "plan.json").write_text(plan, newline="")
    return jitscope("run", "--plan", "plan.json", *options, "--", dotnet, assembly, "peaks", 0.1,
                    **{"env": LISTING} | spawn)


def calls_larger(output):
    assert "Peaks:Sum" in output
    return "Peaks:Larger" in output


def result(output):
    return [line for line in output.splitlines() if line.startswith("result=")]


@pytest.mark.parametrize("major", [8, 9, 10, 11])
def test_a_plan_changes_the_code_and_not_the_result(jitscope, dotnet, program, plan_for, major):
    command = (dotnet(major), program("Workloads"))
    planned = run_peaks(jitscope, plan_for(major), *command)
    plain = run_peaks(jitscope, plan_for(major, changes=[]), *command)
    assert calls_larger(planned.stdout) and not calls_larger(plain.stdout)
    assert result(planned.stdout) == result(plain.stdout) != []
    assert planned.stderr == ""


def test_a_planned_cse_is_found_under_live_pgo(jitscope, dotnet, program):
    """The plan comes from untiered code. Relax's first batch is long enough to compile OSR code."""
    workloads = program("Workloads")
    (compiled,) = trace(dotnet(), workloads, "Stencil.Relax", "stencil", 0.1)
    (jitscope.folder / "plan.json").write_text(plan_text(compiled, "x * seed / (y + 3)"))
    run = jitscope("run", "--plan", "plan.json", "--", dotnet(), workloads, "stencil", 0.5,
                   env={"DOTNET_JitDisasm": "Relax", "DOTNET_JitDisasmOnlyOptimized": "1"})
    listings = run.stdout.split("; Assembly listing")[1:]
    assert listings and all("PGO" in each and each.count("idiv") >= 2 for each in listings)


def test_a_plan_works_for_an_ordinary_user(unprivileged, dotnet, program, plan_for):
    plan = json.loads(plan_for())
    plan["methods"][0]["changes"].append({"change": "knob:JitAlignLoops=0"})
    text = "\ufeff" + json.dumps(plan, indent=2).replace("\n", "\r\n")
    run = run_peaks(unprivileged, text, dotnet(), program("Workloads"), "--verbose")
    assert calls_larger(run.stdout)
    assert run.stderr.startswith("jitscope: Peaks.Sum: compiled as planned")


def test_a_profiler_that_is_switched_off_does_not_keep_the_plan_out(jitscope, dotnet, program,
                                                                    plan_for):
    other = {"CORECLR_ENABLE_PROFILING": "0", "CORECLR_PROFILER": "{1}",
             "CORECLR_PROFILER_PATH_64": str(jitscope.folder / "other.so")}
    run = run_peaks(jitscope, plan_for(), dotnet(), program("Workloads"), env=LISTING | other)
    assert calls_larger(run.stdout)


def test_the_printed_variables_need_no_jitscope(jitscope, dotnet, program, plan_for):
    moved = jitscope.folder / "it's here é"
    moved.mkdir()
    for file in (jitscope.binary, *jitscope.binary.parent.glob("*.so")):
        shutil.copy(file, moved)
    jitscope.binary = moved / "jitscope"
    (jitscope.folder / "plan.json").write_text(plan_for())
    variables = jitscope("run", "--plan", "plan.json", "--print-env").stdout
    jitscope.binary.unlink()
    script = f'set -a\n{variables}exec "$@" peaks 0.1'
    output = subprocess.check_output(["sh", "-c", script, "sh", dotnet(), program("Workloads")],
                                     env=os.environ | LISTING, text=True)
    assert calls_larger(output)


@pytest.mark.parametrize("changed, reason", [
    ({"runtime": "9.0.4"}, "it was proved on .NET 9.0.4, and this is .NET 10."),
    ({"jit": "0123"}, "another build of the .NET 10."),
    ({"il": "Peaks.Sum@00000000"}, "the method's IL has changed"),
    ({"il": "Peaks.Total@00000000"}, "Workloads.dll has no such method"),
])
def test_a_mismatch_is_skipped_with_one_warning(jitscope, dotnet, program, plan_for, changed,
                                                reason):
    run = run_peaks(jitscope, plan_for(**changed), dotnet(), program("Workloads"))
    (warning,) = run.stderr.splitlines()
    assert "skipped" in warning and reason in warning
    assert not calls_larger(run.stdout) and result(run.stdout)


@pytest.mark.parametrize("name", ["workloads.dll", "Workloads", "WORKLOADS.EXE"])
def test_an_assembly_is_named_in_any_case(jitscope, dotnet, program, plan_for, name):
    plan = json.loads(plan_for(assembly=name))
    plan["methods"].append(plan["methods"][0] | {"runtime": "9.0.4"})  # no news: it has a twin
    run = run_peaks(jitscope, json.dumps(plan), dotnet(), program("Workloads"))
    assert calls_larger(run.stdout) and run.stderr == ""


@pytest.mark.parametrize("changed, workload, env, reason", [
    ({"assembly": "Workload.dll"}, "peaks", UNTIERED, "from an assembly named Workload.dll"),
    ({}, "shapes", UNTIERED, "the method was never compiled"),
    ({}, "peaks", {"DOTNET_JITMinOpts": "1"}, "long enough to be optimised"),
    ({"changes": [{"change": "cse:00000001=no"}]}, "peaks", UNTIERED, "offered all of its changes"),
    ({"changes": []}, "peaks", UNTIERED, "has no changes"),
])
def test_an_entry_that_never_applied_says_so(jitscope, dotnet, program, plan_for, changed, workload,
                                             env, reason):
    (jitscope.folder / "plan.json").write_text(plan_for(**changed))
    run = jitscope("run", "--plan", "plan.json", "--", dotnet(), program("Workloads"), workload,
                   0.01, env=env)
    (warning,) = run.stderr.splitlines()
    assert "Peaks.Sum" in warning and reason in warning


def test_only_a_change_to_the_planned_methods_voids_the_plan(jitscope, dotnet, program, plan_for):
    built = Path(program("Workloads"))
    assembly = shutil.copytree(built.parent, jitscope.folder / "app") / built.name
    image = built.read_bytes()

    assembly.write_bytes(image.replace("batch_us".encode("utf-16le"), b"x\0" * 8))
    run = run_peaks(jitscope, plan_for(), dotnet(), assembly)
    assert calls_larger(run.stdout) and "xxxxxxxx=" in run.stdout

    assert image.count(LARGER_IL) == 1
    assembly.write_bytes(image.replace(LARGER_IL, LARGER_CHANGED))
    run = run_peaks(jitscope, plan_for(), dotnet(), assembly)
    assert run.stderr.count("the IL of Peaks.Larger has changed") == 1
    assert not calls_larger(run.stdout)


def test_the_sdk_says_nothing_of_a_plan_that_is_not_for_it(jitscope, plan_for):
    (jitscope.folder / "plan.json").write_text(plan_for())
    assert jitscope("run", "--plan", "plan.json", "--", "dotnet", "--version").stderr == ""


def test_a_damaged_variable_is_ignored(jitscope, dotnet, program, plan_for):
    (jitscope.folder / "plan.json").write_text(plan_for())
    run = jitscope("run", "--plan", "plan.json", "--", "env", "JITSCOPE_PLAN=2/new", dotnet(),
                   program("Workloads"), "peaks", 0.1, env=LISTING)
    assert run.stderr.count("another version of jitscope") == 1
    assert not calls_larger(run.stdout)


def test_streams_and_status_are_the_programs(jitscope, plan_for):
    (jitscope.folder / "plan.json").write_text(plan_for())
    with open(jitscope.folder / "plan.json") as given:
        run = jitscope("run", "--plan", "plan.json", "--", "sh", "-c", "cat; echo e >&2; exit 7",
                       stdin=given, status=7)
    assert (run.stdout, run.stderr) == (plan_for(), "e\n")


def test_bad_input_runs_nothing(jitscope, plan_for):
    def refused(plan, command="echo", status=125, **options):
        (jitscope.folder / "plan.json").write_text(plan)
        run = jitscope("run", "--plan", "plan.json", "--", command, "ran", status=status, **options)
        assert run.stdout == ""
        return run.stderr

    plan = plan_for()
    assert 'plan.json:7: unknown key "runtme"' in refused(plan.replace("runtime", "runtme"))
    assert "newer jitscope" in refused(plan.replace('"version": 1', '"version": 2'))
    assert "cannot run nonesuch" in refused(plan, "nonesuch")
    assert "put dotnet before it" in refused(plan, "app.dll")
    assert "EnableDiagnostics" in refused(plan, env={"DOTNET_EnableDiagnostics": "0"})
    assert "profiler" in refused(plan, env={"CORECLR_ENABLE_PROFILING": "1",
                                            "CORECLR_PROFILER": "{1}"})
    assert "cannot read" in jitscope("run", "--plan", "none", "--", "true", status=125).stderr
    jitscope("run", "--", "true", status=2)
    jitscope("run", "--plan", "plan.json", status=2)
