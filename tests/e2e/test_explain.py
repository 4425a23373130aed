"""`explain` on programs with known costs, on their cured twins, and in each of its forms."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conftest import ROOT, Jitscope, thorough
from test_reasons import HURRY

# Many samples, so that a short run is enough.
DENSE = ["-q", "-F", 5000]

FINAL_TIERS = ("Tier1", "OSR", "FullOpts", "ReadyToRun")

ANSWERS = {
    "threshold": ("branch", "Threshold.cs", 20, "likely", "guesses this condition wrong"),
    "shared": ("shared-generic", "Shared.cs", 16, "certain", "Metres.Apply through a lookup"),
    "zeroing": ("zeroing", "Zeroing.cs", 12, "certain", "8192 bytes of the stackalloc"),
    "native": ("interop", "Native.cs", 22, "certain", "toupper through a stub.*catch"),
}


def explain_warm(jitscope, command, lengths, samples):
    """The findings of a run's last part, and that part as options. A program stops by the clock,
    so on a busy machine it is run again for longer, until its code has been optimised."""
    for seconds in lengths:
        window = ["--from", seconds * 0.7]
        document = jitscope.json("explain", *DENSE, "-o", "jitscope.rec", *window, "--",
                                 *command(seconds), env=HURRY)
        report = jitscope.json("report", *window)
        cold = report["kinds"]["jit"] + sum(
            share for tier, share in report["tiers"].items() if tier not in FINAL_TIERS)
        if report["samples"] >= samples and cold < 0.1:
            break
    return document, window


def explain(jitscope, *command):
    return explain_warm(jitscope, lambda seconds: [*command, seconds], (1, 3, 10, 30), 600)[0]


def place(finding):
    return finding["kind"], Path(finding["file"] or "").name, finding["line"]


def own(document):
    return [finding for finding in document["findings"]
            if finding["kind"] not in ("jit", "unoptimised")]


def check_shares(document):
    shares = [finding["share"] for finding in document["findings"]]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(document["explained"]) and sum(shares) <= 1 + 1e-9


@pytest.mark.parametrize("major", [10, thorough(11)])
@pytest.mark.parametrize("case", ANSWERS)
def test_a_case_has_its_answer_first_and_its_twin_has_not(jitscope, dotnet, program, case, major):
    kind, file, line, certainty, words = ANSWERS[case]
    document = explain(jitscope, dotnet(major), program("Cases"), case)
    first = document["findings"][0]
    assert (*place(first), first["certainty"]) == (kind, file, line, certainty)
    assert re.search(words, first["text"]) and first["remedy"] and first["share"] > 0.2
    check_shares(document)
    twins = [f"{case}-fixed"] + ["threshold-sorted"] * (case == "threshold")
    for twin in twins:
        cured = explain(jitscope, dotnet(major), program("Cases"), twin)
        assert kind not in [finding["kind"] for finding in cured["findings"]]


@pytest.mark.parametrize("major", [8, 9, 10, 11])
def test_waste_has_all_four(jitscope, dotnet, program, major):
    document = explain(jitscope, dotnet(major), program("Cases"), "waste")
    assert {place(finding) for finding in own(document)[:4]} == {
        ("bounds-check", "Waste.cs", 23), ("allocation", "Waste.cs", 24),
        ("not-inlined", "Waste.cs", 25), ("division", "Waste.cs", 26)}
    check_shares(document)


@pytest.fixture(scope="module")
def costs(tmp_path_factory, dotnet, program):
    """A jitscope in a folder whose recording has every class of Costs, warmed up."""
    folder = tmp_path_factory.mktemp("costs")
    jitscope = Jitscope(folder, folder)
    _, jitscope.window = explain_warm(
        jitscope, lambda seconds: [dotnet(), program("Costs"), seconds], (5, 15, 45), 3000)
    return jitscope


def marked_lines():
    for file in sorted((ROOT / "tests/programs/Costs").glob("C*.cs")):
        for text in re.split(r"^(?=static class )", file.read_text(), flags=re.M)[1:]:
            name = text.split()[2]
            mark = re.search(r"^(.*; // ([a-z-]+))$", text, flags=re.M)
            line = mark and file.read_text().splitlines().index(mark[1]) + 1
            yield pytest.param(name, mark and (mark[2], file.name, line), id=name)


@pytest.mark.parametrize("name, answer", marked_lines())
def test_each_cost_is_found_at_its_line_and_clean_code_has_none(costs, name, answer):
    document = costs.json("explain", *costs.window, f"{name}.Run")
    found = [place(finding) for finding in own(document) if finding["matters"]]
    assert found[:1] == ([answer] if answer else [])


def test_clean_code_is_told_where_its_time_goes(costs):
    text = costs("explain", *costs.window, "Summing.Run").stdout
    assert text.startswith("Nothing to report under Summing.Run") and "%  Summing.Run\n" in text


def test_a_cost_in_the_framework_says_through_what(costs):
    text = costs("explain", *costs.window, "matching::run").stdout
    assert re.match(r" *[\d.]+%  Calls.cs:10  var address = new Regex", text)
    assert "inside new Regex" in " ".join(text.split()) and "[GeneratedRegex]" in text
    inside = costs.json("explain", *costs.window, "--own", "regularexpressions", "Matching.Run")
    assert any(".RegularExpressions." in method["name"] for method in inside["hot_methods"])


def test_annotate_marks_the_line_and_the_instruction(costs):
    listing = costs.json("annotate", *costs.window, "Spilling.Run")
    [finding] = [finding for finding in listing["findings"] if finding["kind"] == "spill"]
    [marked] = [row for row in listing["instructions"] if row["offset"] == finding["offset"]]
    assert "[rbp-" in marked["text"] and marked["line"] == finding["line"]
    mark = r">> finding \d+: spill\n.*"
    assert re.search(mark + re.escape(marked["text"]),
                     costs("annotate", *costs.window, "Spilling.Run").stdout)
    assert re.search(mark + r"total \+= weight",
                     costs("annotate", *costs.window, "--source", "Spilling.Run").stdout)


def test_sarif_has_each_finding_with_its_rule_and_place(costs, program):
    sources = Path(program("Costs")).parents[2]
    recording, file = costs.folder / "jitscope.rec", costs.folder / "é findings.sarif"
    for folder, base in ((sources, "SRCROOT"), (costs.folder, None)):
        document = costs.json("explain", "-i", recording, *costs.window, "--sarif", file,
                              cwd=folder)
        log = json.loads(file.read_text())
        [run] = log["runs"]
        assert log["version"] == "2.1.0"
        assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == folder.as_uri() + "/"
        rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
        assert len(set(rules)) == len(rules) > 3
        for result, finding in zip(run["results"], document["findings"], strict=True):
            assert result["ruleId"] == rules[result["ruleIndex"]] == finding["kind"]
            assert finding["remedy"] in result["message"]["text"]
            if finding["file"]:
                where, path = result["locations"][0]["physicalLocation"], Path(finding["file"])
                assert where["region"]["startLine"] == finding["line"]
                assert where["artifactLocation"].get("uriBaseId") == base
                assert where["artifactLocation"]["uri"] == (path.name if base else path.as_uri())


def test_a_running_process_is_explained_and_goes_on(jitscope, dotnet, program):
    with subprocess.Popen([dotnet(), program("Costs"), "600", "Casting"], stdout=subprocess.PIPE,
                          env={"TMPDIR": str(jitscope.temporary)}) as process:
        try:
            assert process.stdout.readline() == b"running\n"
            document = jitscope.json("explain", *DENSE, "-p", process.pid, "--seconds", 1)
            assert ("type-check", "Calls.cs") in [place(row)[:2] for row in document["findings"]]
            assert process.poll() is None
        finally:
            process.kill()


def test_a_suite_counts_its_iterations_and_reports_a_failure(jitscope, program, tmp_path):
    document = jitscope.json("explain", *DENSE, "--seconds", 0.3, "--bdn", program("Suite"),
                             "--filter", "*.Hot.Peaks", "--filter", "*.Hot.Throws", status=1,
                             env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
    peaks, throws = document["benchmarks"]
    assert peaks["status"] == "explained" and peaks["hot_methods"][0]["name"] == "Tests.Hot.Peaks"
    assert peaks["hot_methods"][0]["share"] > 0.5
    assert document["findings"] == peaks["findings"]
    assert throws["status"] == "failed" and "this benchmark is broken" in throws["reason"]


def test_the_programs_output_stays_off_stdout_and_its_failure_is_ours(jitscope, dotnet, program):
    done = jitscope("explain", "--json", "-o", "kept.rec", "--", "sh", "-c", '"$@"; exit 3', "sh",
                    dotnet(), program("Cases"), "waste", 0.01, status=1)
    assert "result=" in done.stderr and "exited with status 3" in done.stderr
    kept = jitscope.json("report", "-i", "kept.rec")
    assert json.loads(done.stdout)["samples"] == kept["samples"]


def test_an_older_recording_names_what_it_lacks(jitscope):
    shutil.copy(next((ROOT / "tests/fixtures/release-6f51a1e").glob("*.rec")),
                jitscope.folder / "jitscope.rec")
    document = jitscope.json("explain")
    assert document["hot_methods"] and document["note_codes"]


@pytest.mark.parametrize("arguments, status, words", [
    ([], 1, "cannot open jitscope.rec"),
    (["dotnet", "app.dll"], 2, "a command goes after --"),
    (["-i", "a.rec", "--", "true"], 2, "only one of"),
    (["-p", 1, "--bdn", "a"], 2, "only one of"),
    (["--seconds", 3], 2, "need a command"),
    (["--filter", "*"], 2, "--bdn"),
    (["--json", "--sarif", "-"], 2, "standard output"),
    (["--sarif", "no/such/folder", "--", "touch", "ran"], 1, "no/such/folder"),
    (["--", "true"], 1, ".NET"),
])
def test_wrong_input_gets_its_own_message(jitscope, arguments, status, words):
    done = jitscope("explain", *arguments, status=status)
    assert words in done.stderr and done.stdout == "" and not list(jitscope.folder.iterdir())
