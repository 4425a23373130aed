"""`explore`, `show` and `merge`: the store, the reports and their faults.

The program is Oracle, whose cost halves exactly when Left is not inlined. Its few variants are soon
exhausted, so an exploration ends long before its budget, however busy the machine is."""
import csv
import json
import os
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from conftest import Jitscope, thorough

PROMPT_TIERING = {"DOTNET_TC_CallCountingDelayMs": "0"}  # only to shorten the tests
COLUMNS = ("Benchmark,Index,Mask,NumCse,CodeSize,PerfScore,PerfScoreRatio,Perf,PerfRatio,Method,"
           "Changes,Confirmed").split(",")


def oracle(dotnet, assembly, mode="steady"):
    return ("--budget", 600, "--vary", "inline", "--metric", r"cost=(\d+)", "--", dotnet, assembly,
            mode)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def stored_experiments(jitscope):
    shown = jitscope("show", "--json", status=None).stdout
    found = json.loads(shown)["benchmarks"] if shown else []
    return found[0]["experiments"] if found else []


@pytest.fixture(scope="module")
def explored(tmp_path_factory, dotnet, program):
    """An exploration that was killed, and then resumed by two runs at once."""
    jitscope = Jitscope(tmp_path_factory.mktemp("explored"), tmp_path_factory.mktemp("t"))
    # The benchmark's name is its command line, so this one looks like a formula and like markup.
    (jitscope.folder / "=<b>*").mkdir()
    (jitscope.folder / "=<b>*" / "dotnet").symlink_to(dotnet())
    shutil.copytree(os.path.dirname(program("Oracle")), jitscope.folder / "bin é")
    jitscope.arguments = oracle("=<b>*/dotnet", "bin é/Oracle.dll")

    with jitscope.start("explore", *jitscope.arguments, env=PROMPT_TIERING) as process:
        while len(stored_experiments(jitscope)) < 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.1)
        process.kill()
    jitscope.before_resuming = stored_experiments(jitscope)

    rivals = [jitscope.start("explore", "--json", "--csv", name, *jitscope.arguments,
                             env=PROMPT_TIERING) for name in ("one.csv", "other.csv")]
    outputs = [rival.communicate(timeout=300) for rival in rivals]
    assert [rival.returncode for rival in rivals] == [0, 0], outputs
    jitscope.documents = sorted((json.loads(out) for out, _ in outputs),
                                key=lambda document: -document["trials_run"])
    return jitscope


# One test, so that a run of the suite on several processes explores only once.
def test_a_stored_exploration(explored, tmp_path):
    check_it_resumed_once(explored)
    check_the_reports(explored)
    check_an_experiments_diff(explored)
    check_merging(explored, tmp_path)
    check_a_rebuilt_program_is_not_served_old_results(explored)


def check_it_resumed_once(explored):
    resumed, waited = explored.documents
    assert resumed["trials_run"] > 0 and waited["trials_run"] == 0
    assert resumed["benchmarks"] == waited["benchmarks"]
    assert ((explored.folder / "one.csv").read_bytes()
            == (explored.folder / "other.csv").read_bytes())
    [found] = resumed["benchmarks"]
    assert found["trials"] > resumed["trials_run"]
    kept = [(e["changes"], e["code_hash"]) for e in explored.before_resuming]
    assert [(e["changes"], e["code_hash"]) for e in found["experiments"]][:len(kept)] == kept
    assert found["best"]["verdict"] == "faster" and found["best"]["ratio"] == pytest.approx(0.5)
    assert [e["changes"] for e in found["experiments"] if e["confirmed"]] == [
        ["refuse to inline Kernel.Left"]]
    assert not list(explored.temporary.iterdir())


def check_the_reports(explored):
    text = explored("explore", "--csv", "again.csv", "--effects", "effects.csv",
                    "--plan", "plan.json",
                    "--html", "page.html", *explored.arguments, env=PROMPT_TIERING).stdout
    assert "Faster: 0.500x" in text and "MethodImplOptions.NoInlining" in text
    assert ((explored.folder / "again.csv").read_bytes()
            == (explored.folder / "one.csv").read_bytes())
    table = rows(explored.folder / "again.csv")
    assert list(table[0])[:len(COLUMNS)] == COLUMNS
    assert table[0]["Benchmark"].lstrip("'").startswith("=") and table[0]["Benchmark"][0] == "'"
    assert [row["Mask"] for row in table] == ["ffffffff", "", "", ""]
    assert sorted(float(row["Perf"]) for row in table) == [50, 100, 200, 900]
    effects = {row["Change"].rsplit(".")[-1]: float(row["Alone"])
               for row in rows(explored.folder / "effects.csv")}
    assert effects == {"Left": 0.5, "Right": 2}
    assert "Kernel.Left" in (explored.folder / "plan.json").read_text()
    assert "=<b>" not in (explored.folder / "page.html").read_text()
    markdown = explored("show", "--markdown").stdout
    assert "Kernel" in markdown and "=<b>*" not in re.sub(r"(?ms)^(`{3,}).*?^\1$", "", markdown)


def check_an_experiments_diff(explored):
    [loser] = [e for e in stored_experiments(explored) if e["ratio"] == pytest.approx(2)]
    diff = explored("show", "--method", "kernel::work", "--experiment", loser["index"]).stdout
    assert any(line.startswith("+") and "call" in line and "Kernel.Right" in line
               for line in diff.splitlines())
    assert "no experiment 9" in explored("show", "--experiment", 9, status=1).stderr
    assert "no benchmark" in explored("show", "--benchmark", "absent", status=1).stderr
    [found] = explored.json("show", "--diff")["benchmarks"]
    assert found["experiments"][found["best"]["index"]]["diff"]["added"] > 0


def check_merging(explored, folder):
    merged = folder / "merged"
    assert "absent" in explored("merge", "--store", merged, ".jitscope", "absent", status=1).stderr
    assert not merged.exists()
    assert "1 new" in explored("merge", "--store", merged, ".jitscope").stdout
    again = explored("merge", "--store", merged, ".jitscope").stdout
    assert "0 new, 0 updated, 1 unchanged" in again
    assert explored("show", "--store", merged, "--csv", "-").stdout == (
        explored.folder / "one.csv").read_text()


def check_a_rebuilt_program_is_not_served_old_results(explored):
    (explored.folder / "bin é" / "Oracle.dll").write_bytes(b"rebuilt, and badly")
    plan = (explored.folder / "plan.json").read_text()
    [found] = explored.json("explore", "--plan", "plan.json", *explored.arguments,
                            env=PROMPT_TIERING, status=1)["benchmarks"]
    assert (explored.folder / "plan.json").read_text() == plan
    assert found["status"] == "failed" and found["reason"] and found["best"]["verdict"] == "none"
    stored = explored.json("show", "--all")["benchmarks"]
    assert [b["status"] for b in stored] == ["explored", "failed"]


@pytest.mark.thorough
def test_the_winners_of_two_methods_are_confirmed_together(jitscope, dotnet, program):
    document = jitscope.json("explore", "--top", 2,
                             *oracle(dotnet(), program("Oracle"), "two"), env=PROMPT_TIERING)
    assert "no-overlap" not in json.dumps(document)
    ratios = {b["method"]["name"]: b["best"]["ratio"] for b in document["benchmarks"]}
    assert ratios == pytest.approx(
        {"Kernel.Work": 100 / 150, "Kernel.Second": 125 / 150})
    [combined] = document["combined"]
    assert combined["verdict"] == "faster" and combined["ratio"] == pytest.approx(0.5)


def assert_halved_on_the_same_lines(best):
    """Growing costs give exactly a half only if both sides of each pair had the same ones."""
    assert best["verdict"] == "faster"
    assert [best["ratio_low"], best["ratio_high"]] == pytest.approx([0.5, 0.5], rel=1e-9)


def test_processes_that_take_turns_time_the_same_lines(jitscope, dotnet, program):
    [found] = jitscope.json("explore", "--top", 1, *oracle(dotnet(), program("Oracle"), "growing"),
                            env=PROMPT_TIERING)["benchmarks"]
    assert "no-overlap" not in found["doubt_codes"]
    assert_halved_on_the_same_lines(found["best"])


def test_a_program_that_takes_a_lock_never_meets_a_copy_of_itself(jitscope, dotnet, program):
    [found] = jitscope.json("explore", "--top", 1, *oracle(dotnet(), program("Oracle"), "alone"),
                            env=PROMPT_TIERING)["benchmarks"]
    assert_halved_on_the_same_lines(found["best"])
    assert not (jitscope.folder / "conflict").exists()
    assert any(f"writes to {jitscope.folder}/lock" in doubt for doubt in found["doubts"])


@pytest.mark.thorough
def test_a_program_that_fails_under_overlap_is_confirmed_without(jitscope, dotnet, program):
    [found] = jitscope.json("explore", "--overlap", "--budget", 600, "--vary", "inline", "--metric",
                            r"cost=(\d+)", "--", "flock", "--nonblock", "lock", dotnet(),
                            program("Oracle"), "growing", env=PROMPT_TIERING)["benchmarks"]
    assert_halved_on_the_same_lines(found["best"])
    assert {experiment["outcome"] for experiment in found["experiments"]} == {"ok"}
    assert any("two were alive" in doubt for doubt in found["doubts"])


def test_the_size_goal_confirms_the_smallest_code(jitscope, dotnet, program):
    [found] = jitscope.json("explore", "--goal", "size", "--budget", 600, "--vary", "inline", "--",
                            dotnet(), program("Oracle"), "steady", env=PROMPT_TIERING)["benchmarks"]
    sizes = [experiment["code_size"] for experiment in found["experiments"]]
    assert found["best"]["verdict"] == "smaller"
    assert sizes[found["best"]["index"]] == min(sizes) < sizes[0]


@pytest.mark.parametrize("major", [thorough(8), thorough(9), 10])
def test_fresh_processes_have_their_code_at_other_places(jitscope, dotnet, program, major):
    maps = {"DOTNET_PerfMapEnabled": "3", "DOTNET_PerfMapJitDumpPath": str(jitscope.folder),
            "DOTNET_TieredCompilation": "0"}
    jitscope("explore", "--goal", "size", "--budget", 600, "--vary", "inline", "--",
             dotnet(major), program("Oracle"), "steady", env=maps)
    seconds = [address for path in jitscope.folder.glob("perf-*.map")
               for address in re.findall(r"^(\w+) .*\[Oracle\] \S*::", path.read_text(), re.M)[1:2]]
    assert len({int(address, 16) % 4096 for address in seconds}) >= 4


def test_a_setting_does_not_outlast_its_variant(jitscope, dotnet, program):
    with jitscope.start("explore", "--goal", "size", "--budget", 600, "--vary", "knobs", "--method",
                        "IntroSort", "--", dotnet(), program("Oracle"), "sorting") as process:
        while len(experiments := stored_experiments(jitscope)) < 20:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.2)
        process.terminate()
        process.communicate()
    [blind] = [e for e in experiments if e["fingerprints"] == ["knob:JitDisablePGO=1"]]
    assert blind["code_size"] < experiments[0]["code_size"] / 2
    assert any(e["same_code_as"] == 0 for e in experiments[blind["index"]:])


@pytest.mark.parametrize("arguments, cause", [
    (("explore", "--vary", "cse,loops", "--", "true"), "loops"),
    (("explore", "--goal", "fame", "--", "true"), "--goal"),
    (("explore", "--budget", "nan", "--", "true"), "--budget"),
    (("explore", "--top", "0", "--", "true"), "--top"),
    (("explore", "--threshold", "20", "--", "true"), "--threshold"),
    (("explore", "--shard", "1/2", "--", "true"), "--bdn"),
    (("explore", "--json", "--csv", "-", "--", "true"), "standard output"),
    (("explore", "--csv", "a", "--plan", "a", "--", "true"), "both named"),
    (("show", "--experiment", "1", "--json"), "--experiment"),
    (("merge",), "name the stores"),
])
def test_wrong_usage_is_named_and_leaves_nothing(jitscope, arguments, cause):
    assert cause in jitscope(*arguments, status=2).stderr
    assert not list(jitscope.folder.iterdir())


def test_a_read_only_store_can_be_shown_but_not_added_to(unprivileged):
    unprivileged("explore", "--", "true", status=1)
    store = unprivileged.folder / ".jitscope"
    for path in (*store.iterdir(), store, unprivileged.folder):
        path.chmod(0o555)
    assert "--store" in unprivileged("explore", "--", "true", status=1).stderr
    assert "out.csv" in unprivileged("show", "--csv", "out.csv", status=1).stderr
    assert unprivileged.json("show")["benchmarks"][0]["status"] == "failed"


def test_a_store_from_a_newer_version_is_left_alone(jitscope):
    jitscope("explore", "--", "true", status=1)
    file = jitscope.folder / ".jitscope" / "results.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    for command in (("explore", "--", "true"), ("show",), ("merge", "--store", "new", ".jitscope")):
        assert "newer jitscope" in jitscope(*command, status=1).stderr
    assert file.read_bytes() == before
