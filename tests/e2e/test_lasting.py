"""Wins that last: patches, plans across edits and runtimes, and the proofs of findings.

Oracle's cost halves exactly when Left is not inlined, so no timing decides those tests."""
import json
import os
import shutil
import subprocess

import pytest
from conftest import ROOT
from steering import UNTIERED, trace

PROMPT_TIERING = {"DOTNET_TC_CallCountingDelayMs": "0"}
OLD_ENTRY = {"assembly": "oracle", "il": "Kernel.Work@00000000", "runtime": "7.0.0", "jit": "00",
             "changes": [{"change": "inline:Kernel.Left@00000000=no"},
                         {"change": "inline:Kernel.Gone@00000000=no"}]}


@pytest.mark.parametrize("method", ["Tokens.Sum", "Tokens+<Sums>d__7.MoveNext"])
def test_a_plan_survives_edits_elsewhere_in_the_assembly(jitscope, dotnet, program, method):
    (compiled,) = trace(dotnet(), program("Forms"), method)
    entry = dict(zip(("assembly", "il", "runtime", "jit"), compiled.target.split(":")))
    entry["changes"] = [{"change": compiled.offer("inline Tokens.Weigh")}]
    (jitscope.folder / "plan.json").write_text(json.dumps({"version": 1, "methods": [entry]}))
    run = jitscope("run", "--verbose", "--plan", "plan.json", "--", dotnet(),
                   program("Forms", "Edited"), env=UNTIERED)
    (line,) = run.stderr.splitlines()
    assert "compiled as planned" in line and run.stdout == "result=6\n"


def build(project):
    subprocess.run(["dotnet", "build", "-c", "Release", "-o", "bin", "--disable-build-servers"],
                   cwd=project, env=os.environ | {"DOTNET_TieredPGO": "0"}, check=True)


def test_an_old_entry_is_proved_first_and_its_patch_needs_no_agent(jitscope, dotnet):
    project = shutil.copytree(ROOT / "tests/programs/Oracle", jitscope.folder / "mon projet é")
    shutil.copy(ROOT / "Directory.Build.props", project)
    kernel = project / "Kernel.cs"
    kernel.write_bytes(b"\xef\xbb\xbf" + kernel.read_bytes().replace(b"\n", b"\r\n"))
    subprocess.run(["git", "init", "-q", jitscope.folder], check=True)
    build(project)
    (jitscope.folder / "plan.json").write_text(json.dumps(
        {"version": 1, "methods": [OLD_ENTRY, OLD_ENTRY | {"il": "Kernel.Cold@00000000"}]}))

    run = jitscope("explore", "--json", "--from", "plan.json", "--plan", "plan.json", "--patch",
                   "win.patch", "--budget", 600, "--top", 1, "--vary", "inline", "--metric",
                   r"cost=(\d+)", "--", dotnet(), project / "bin/Oracle.dll", "steady",
                   env=PROMPT_TIERING)
    assert "entry for Kernel.Work holds: 0.500x" in run.stderr
    assert "1 of 2 changes" in run.stderr and "Kernel.Cold was not tried" in run.stderr
    best = json.loads(run.stdout)["benchmarks"][0]["best"]
    assert (best["index"], best["changes"]) == (1, ["refuse to inline Kernel.Left"])
    assert len(json.loads((jitscope.folder / "plan.json").read_text())["methods"]) == 3
    (change,) = best["patch"]["changes"]
    assert change["file"] == str(kernel) and "every call of Kernel.Left" in change["note"]
    assert "Called Left()" in kernel.read_text().splitlines()[change["line"]]

    report = jitscope("show", "--markdown").stdout
    for part in (".NET 10.", "libclrjit.so", "0.500x", "```diff\n--- Kernel.Work, default",
                 "+    [MethodImpl(MethodImplOptions.NoInlining)]", '"il": "Kernel.Work@'):
        assert part in report

    patch = (jitscope.folder / "win.patch").read_bytes()
    subprocess.run(["git", "apply", "win.patch"], cwd=jitscope.folder, check=True)
    assert "has changed since" in jitscope("show", "--patch", "win.patch", status=1).stderr
    assert (jitscope.folder / "win.patch").read_bytes() == patch
    assert kernel.read_bytes().count(b"\n") == kernel.read_bytes().count(b"\r\n")
    build(project)
    assert subprocess.check_output([dotnet(), project / "bin/Oracle.dll", "once"], text=True,
                                   env=os.environ | UNTIERED) == "cost=50\n"


@pytest.mark.quiet
def test_a_finding_is_proved_by_the_decision_that_it_points_at(jitscope, dotnet, program):
    found = jitscope.json("explain", "--prove", "--budget", 120, "--metric", r"batch_us=([\d.]+)",
                          "--", dotnet(), program("Cases"), "wide", 3)
    (proof,) = (each["proof"] for each in found["findings"] if each["kind"] == "not-inlined")
    assert (proof["verdict"], proof["changes"]) == ("faster", "force inlining of Wide.Apply")
    assert proof["ratio_high"] < 1 and proof["changes"] in proof["text"]
    (explored,) = jitscope.json("show")["benchmarks"]
    assert [each["changes"] for each in explored["experiments"]] == [[], [proof["changes"]]]
    assert "+    [MethodImpl(MethodImplOptions.AggressiveInlining)]\n" in jitscope(
        "show", "--patch", "-").stdout


def test_wrong_usage_is_refused_before_anything_runs(jitscope):
    assert "needs -- COMMAND" in jitscope("explain", "--prove", status=2).stderr
    assert "need --prove" in jitscope("explain", "--budget", 5, "--", "true", status=2).stderr
    assert "need --prove" in jitscope("explain", "--metric", "(.)", "--", "true", status=2).stderr
    assert "cannot read" in jitscope("explore", "--from", "none", "--", "true", status=1).stderr
    assert not list(jitscope.folder.iterdir())
