"""diff on planted regressions, in each form of its sides, and the workflow of the docs."""
import json
import os
import re
import shlex
import subprocess
import textwrap
from pathlib import Path

import planted
import pytest
from conftest import BINARY, ROOT, script

GIT = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com",
       "-c", "protocol.file.allow=always"]


def git(folder, *arguments):
    return subprocess.check_output([*GIT, *arguments], cwd=folder, text=True,
                                   stderr=subprocess.STDOUT).strip()


def commit(folder, files):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}


def command(build, case):
    program = script("program", "Planted", build)
    return shlex.join([script("runtime", 10), program, case, "10000000"])


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """All cases in one process. The old build has ballast for more than the others lose, so that
    each regression shows in the shares, and no timing is needed."""
    folder = tmp_path_factory.mktemp("planted")

    def record(build):
        path = folder / f"{build}.rec"
        if not path.exists():
            subprocess.run([BINARY, "record", "-g", "-e", "cpu-clock", "-F", "4999", "-o", path,
                            "--", script("runtime", 10), script("program", "Planted", build),
                            "all", "350", "8000" if build == "Release" else "0"],
                           check=True, capture_output=True,
                           env=os.environ | {"DOTNET_TC_CallCountingDelayMs": "0"})
        return path
    return record


@pytest.mark.parametrize("build", ["Shuffled", pytest.param("Changed", marks=pytest.mark.thorough)])
def test_planted_regressions_have_their_method_and_cause(jitscope, page, recording, build):
    sides = recording("Release"), recording(build)
    document = jitscope.json("diff", "--html", "diff.html", *sides)
    assert [document[key] for key in ("ratio", "ratio_low", "ratio_high")] == [None] * 3
    methods = {method["title"]: method for method in document["methods"]}
    assert [case for case, (name, *_) in planted.ANSWERS.items() if name not in methods] == []
    faults = [planted.fault(case, methods[name]) for case, (name, *_) in planted.ANSWERS.items()]
    assert list(filter(None, faults)) == []
    assert [name for name in methods if "Bystanders" in name] == []
    parts = [method["part"] for method in document["methods"]]
    assert parts == sorted(parts, reverse=True)
    assert "Totals.Audit" in methods["Totals.Digest"]["changes"][1]["text"]

    text = jitscope("diff", "--assembly", *sides).stdout
    assert "gives no ratio" in text
    assert "Weight is no longer inlined, because it has a catch" in text
    assert re.search(r">.* call CORINFO_HELP_NEW", text)
    assert not re.search(r"0x7f[0-9a-f]{10}", text)
    assert "Scanner.Weight is now inlined" in jitscope("diff", *reversed(sides)).stdout

    page.open(jitscope.folder / "diff.html")
    first = next(method for method in document["methods"] if method["code"] != "unknown")
    assert f"Zoomed to {first['title']}" in page.text()
    page.open(jitscope.folder / "diff.html", "#method=Scanner.Checksum")
    assert "Zoomed to Scanner.Checksum" in page.text()
    assert any("jae" in row for row in page.texts(".builds .added"))
    page.assert_fits()


def test_a_recording_does_not_differ_from_itself(jitscope, recording):
    assert jitscope.json("diff", recording("Release"), recording("Release"))["methods"] == []


@pytest.mark.thorough
def test_waiting_is_blamed_on_no_code_that_computes(jitscope):
    document = jitscope.json("diff", "--metric", planted.METRIC, "--budget", 120,
                             command("Release", "waits"), command("Shuffled", "waits"))
    assert document["verdict"] == "slower" and "cpu-differs" in document["note_codes"]
    assert all(method["part"] < (document["ratio"] - 1) / 4 for method in document["methods"])


@pytest.mark.thorough
def test_code_that_never_leaves_its_first_tier_counts_for_its_method(jitscope):
    document = jitscope.json("diff", "--metric", planted.METRIC, "--max-ratio", 1.1,
                             command("Release", "limits"), command("Shuffled", "limits"), status=3)
    assert planted.fault("limits", document["methods"][0]) is None
    assert document["methods"][0]["part"] > 0.8 * (document["ratio"] - 1)


def echo(*values):
    return shlex.join(["sh", "-c", "; ".join(f"echo cost={value}" for value in values)])


@pytest.mark.parametrize("new, status, gate, verdict", [
    (110, 3, "failed", "slower"), (104, 0, "passed", "slower"), (100, 0, "passed", "same"),
    (50, 0, "passed", "faster")])
def test_the_gate_fails_only_beyond_its_ratio(jitscope, new, status, gate, verdict):
    document = jitscope.json("diff", "--metric", r"cost=(\d+)", "--max-ratio", 1.05, echo(100),
                             echo(new), status=status)
    assert (document["gate"], document["verdict"]) == (gate, verdict)
    assert document["ratio"] == pytest.approx(new / 100)
    assert document["note_codes"] == ["not-observed"] * 2


def test_an_unclear_result_names_a_budget(jitscope):
    out = jitscope("diff", "--metric", r"cost=(\d+)", "--max-ratio", 1.05, "--budget", 0.001,
                   echo(100), echo(200)).stdout
    assert "unclear" in out and re.search(r"About --budget \d+ would decide it", out)


def test_variables_reach_their_side_and_stay_out_of_a_comment(jitscope):
    side = "TOKEN=hunter2-Zq9x COST=100 sh -c 'echo cost=$COST'"
    out = jitscope("diff", "--metric", r"cost=(\d+)", "--markdown", "--new-env", "COST=300",
                   side, side).stdout
    assert "new is slower: 3.000x" in out and "hunter2" not in out


def test_a_side_that_fails_is_named(jitscope):
    ran = jitscope("diff", "--json", "true", "sh -c 'echo broken; exit 4'", status=1)
    assert "the new side" in ran.stderr and "broken" in ran.stderr
    assert json.loads(ran.stdout)["status"] == "failed"


@pytest.mark.parametrize("arguments, status, words", [
    (["one"], 2, "two sides"),
    (["dotnet", "a.dll", "dotnet", "b.dll"], 2, "Quote a command"),
    (["a.rec", "dotnet b.dll"], 2, "of one kind"),
    (["a.rec", "b.rec"], 1, "a.rec"),
    (["--max-ratio", "1.1", "a.rec", "b.rec"], 2, "no ratio"),
    (["--max-ratio", "0.05", "true", "true"], 2, "1.05 allows 5%"),
    (["--max-ratio", "nan", "true", "true"], 2, "--max-ratio"),
    (["true", "echo 'open"], 2, "cannot split"),
    (["--base", "main", "--", "app"], 2, "--build"),
    (["--base", "main", "--build", "true", "--", "app"], 1, "within a checkout")])
def test_bad_input_is_explained(jitscope, arguments, status, words):
    assert words in jitscope("diff", *arguments, status=status).stderr


def test_revisions_are_built_in_copies_of_the_checkout(jitscope):
    library, checkout = jitscope.folder / "library", jitscope.folder / "my répo"
    commit(library, {"part": "1"})
    commit(checkout, {"src/a cost": "100", "src/gone": "10", ".gitignore": "*.dat\nout*\n"})
    git(checkout, "submodule", "add", "../library", "src/library")
    git(checkout, "commit", "-qm", "Library")
    source = checkout / "src"
    (source / "gone").unlink()
    edits = {"a cost": "200", "fresh": "30", "library/part": "2", "x.dat": "1000"}
    for name, text in edits.items():
        (source / name).write_text(text)
    before = snapshot(checkout)

    build = "for f in 'a cost' gone fresh library/part; do cat \"$f\" && echo; done >out.txt; true"
    run = ["awk", '{ sum += $1 } END { print "cost=" sum }', "out.txt", "x.dat"]
    options = ["--metric", r"cost=(\d+)", "--build"]
    document = jitscope.json("diff", "--base", "HEAD", *options, build, "--", *run, cwd=source)
    assert (document["old_median"], document["new_median"]) == (1111, 1232)
    assert snapshot(checkout) == before and list(jitscope.temporary.iterdir()) == []

    def failure(revision, *rest):
        return jitscope("diff", "--base", revision, *options, *rest, cwd=source, status=1).stderr
    assert "no commit 'nowhere'" in failure("nowhere", "true", "--", "true")
    assert re.search("old side.*--build failed.*oops",
                     failure("HEAD", "echo oops; false", "--", "true"), re.S)
    (source / "out.dll").write_text("an earlier build")
    (source / "new").mkdir()
    (source / "new/New.csproj").write_text("<Project />")
    for word in ("out.dll", "new/New.csproj", "./new"):
        assert f"git does not have {word}" in failure("HEAD", "true", "--", "echo", word)


def test_a_program_writes_to_its_own_copy_of_ignored_data(jitscope):
    origin, checkout = jitscope.folder / "origin", jitscope.folder / "checkout"
    commit(origin, {"cost": "100", ".gitignore": "*.db\n"})
    commit(origin, {"cost": "200"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(jitscope.folder, "clone", "-q", "--filter=blob:none", f"file://{origin}", "checkout")
    (checkout / "app.db").write_text("mine")
    before = snapshot(checkout)
    run = ["sh", "-c", 'grep mine "$0" && echo cost=$(cat cost) | tee -a "$0"', "app.db"]
    document = jitscope.json("diff", "--base", "HEAD~", "--metric", r"cost=(\d+)",
                             "--build", "true", "--", *run, cwd=checkout)
    assert document["ratio"] == pytest.approx(2) and snapshot(checkout) == before


def test_a_build_that_overwrites_the_other_side_is_refused(jitscope):
    checkout, out = jitscope.folder / "checkout", jitscope.folder / "out"
    commit(checkout, {"source": "old"})
    (checkout / "source").write_text("new")
    out.mkdir()
    ran = jitscope("diff", "--base", "HEAD", "--build", f"cp source '{out}/app.dll'", "--",
                   script("runtime", 10), out / "app.dll", cwd=checkout, status=1)
    assert "overwrote the old one" in ran.stderr


@pytest.mark.thorough
def test_a_cost_that_few_timings_hold_does_not_pass_the_gate(jitscope):
    document = jitscope.json("diff", "--metric", planted.METRIC, "--max-ratio", 1.1,
                             command("Release", "rare"), command("Shuffled", "rare"))
    assert document["gate"] == "unclear" and "rare-cost" in document["note_codes"]
    assert document["methods"][0]["name"] == "Totals.Rare"


SUITE = """using BenchmarkDotNet.Attributes;
BenchmarkDotNet.Running.BenchmarkSwitcher.FromAssembly(typeof(Journal).Assembly).Run(args);
public class Journal
{
    public %s Last;
    [Benchmark] public void Post() { for (int i = 0; i < 1000; i++) Last = i; }
    [Benchmark] public void %s() { }
}
"""


def workflow_commands():
    """The `run` steps of the workflow in the docs, but for the one that installs jitscope."""
    page = (ROOT / "docs/did-my-change-slow-it.md").read_text()
    workflow = re.search(r"```yaml\n(.*?)```", page, re.S)[1]
    steps = re.findall(r"- name: (.*)\n(?: {8}.*\n)*? {8}run: \|\n((?: {10}.*\n)+)", workflow)
    return [textwrap.dedent(run) for name, run in steps if not name.startswith("Install")]


@pytest.mark.timeout(900)
@pytest.mark.thorough
def test_the_workflow_fails_a_pull_request_and_says_why(jitscope, page):
    origin, runner = jitscope.folder / "origin", jitscope.folder / "runner"
    commit(origin, {
        "Directory.Build.props": (ROOT / "Directory.Build.props").read_text(),
        "Benchmarks/Benchmarks.csproj": (ROOT / "tests/programs/Suite/Suite.csproj").read_text(),
        "Benchmarks/Journal.cs": SUITE % ("int", "Removed")})
    commit(origin, {"Benchmarks/Journal.cs": SUITE % ("object", "Added")})
    git(jitscope.folder, "clone", "-q", "--depth", "2", f"file://{origin}", "checkout")
    checkout = jitscope.folder / "checkout"
    runner.mkdir()
    (runner / "gh").write_text('#!/bin/sh\necho "$@" >"$RUNNER_TEMP/gh.log"\n')
    # A busy machine needs longer than a minute to decide the gate.
    (runner / "jitscope").write_text(f'#!/bin/sh\nexec "{BINARY}" "$@" --budget 120\n')
    for tool in ("gh", "jitscope"):
        (runner / tool).chmod(0o755)
    before = snapshot(checkout)

    environment = os.environ | dict(
        PATH=f"{runner}:{os.environ['PATH']}", RUNNER_TEMP=str(runner), PULL="7",
        GITHUB_STEP_SUMMARY=str(runner / "summary"), XDG_CACHE_HOME=str(runner / "cache"))
    ran = [subprocess.run(["bash", "-e", "-c", step], cwd=checkout, env=environment, text=True,
                          capture_output=True) for step in workflow_commands()]
    assert [step.returncode for step in ran] == [3, 0], [step.stderr for step in ran]
    comment = (runner / "summary").read_text()
    assert "The gate fails" in comment and "1 added, 1 removed" in comment
    assert re.search(r"Journal\.Post +\| Journal\.cs:6 +\| New: Allocates a box", comment)
    assert Path((runner / "gh.log").read_text().split()[-1]).read_text() == comment
    assert snapshot(checkout) == before
    assert "Runnable" not in comment

    page.open(runner / "diff.html")
    row = page.rows("Benchmarks")[0]
    assert (row["Benchmark"], row["Verdict"], row["Gate"]) == ("Journal.Post", "slower", "failed")
    page.open(runner / "diff.html", "#benchmark=Journal.Post")
    assert "Zoomed to Journal.Post" in page.text()
