"""What an earlier release wrote opens whole, and reads as that release printed it."""
import csv
import io
import json
import re
import shutil
import sqlite3

import pytest

from conftest import BINARY, ROOT

RELEASE = ROOT / "tests" / "fixtures" / "release-6f51a1e"
# A ratio with its interval, a duration or a size.
SPELT = re.compile(r"[\d.]+x( \[[\d., ]+\])?|[\d.]+ (?:[nµum]?s|[kKMG]i?B)\b")


@pytest.fixture(autouse=True)
def copy(jitscope):
    shutil.copytree(RELEASE, jitscope.folder, dirs_exist_ok=True)


def expected(name):
    return (RELEASE / "expected" / name).read_text()


def words(text):
    """Each line's words, so that columns may move with the spelling of what they hold."""
    return [SPELT.sub("#", line).split() for line in text.splitlines()]


def assert_holds(new, old, place=""):
    """A document may have gained fields."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for index, item in enumerate(old):
            assert_holds(new[index], item, f"{place}[{index}]")
    elif isinstance(old, str):
        assert words(new) == words(old), place
    else:
        assert new == old, place


def rows(store, table, columns="*"):
    with sqlite3.connect(store / "results.sqlite") as database:
        return sorted(database.execute(f"SELECT {columns} FROM {table}"))


@pytest.mark.parametrize("name, arguments", [
    ("report.txt", "report -i shapes.rec"),
    ("report.folded", "report -i shapes.rec --folded"),
    ("annotate.txt", "annotate -i shapes.rec --path-map /tmp/app/App=app --all"),
])
def test_text_is_the_same(jitscope, name, arguments):
    assert words(jitscope(*arguments.split()).stdout) == words(expected(name))


def test_a_winner_is_told_with_the_same_figure_and_assembly(jitscope):
    new = jitscope(*"show --store store --benchmark peaks --diff".split()).stdout
    old = expected("show.txt")
    assert new.splitlines()[0] in old and "refuse to inline Peaks.Larger" in new
    assert words(new[new.index("--- Peaks.Sum"):]) == words(old[old.index("--- Peaks.Sum"):])


def test_figures_are_the_same(jitscope):
    assert_holds(jitscope.json("show", "--store", "store", "--benchmark", "peaks"),
                 json.loads(expected("show.json")))


@pytest.mark.parametrize("store", ["store", "merged"])
def test_every_experiment_is_there(jitscope, store):
    jitscope("merge", "--store", "merged", "store")
    new, old = (list(csv.DictReader(io.StringIO(text))) for text in
                (jitscope("show", "--store", store, "--csv", "-").stdout, expected("show.csv")))
    for row in old:
        if "JitOptRepeat" in row["Variant"]:  # It miscompiles, so it is judged otherwise.
            for column in set(row) - {"Benchmark", "Index", "CodeSize", "Slices", "Variant"}:
                del row[column]
        row.pop("Changes", None)
    assert_holds(new, old)


def test_writing_to_the_store_keeps_every_row(jitscope):
    jitscope("merge", "--store", "merged", "store")
    jitscope("merge", "--store", "store", "merged")
    for table, columns in (("runs", "uuid, key, machine, document"), ("slices", "cost"),
                           ("pairs", "default_cost, variant_cost"), ("listings", "listing"),
                           ("preparations", "preparation"), ("decisions", "document")):
        before = rows(RELEASE / "store", table, columns)
        assert before
        for store in ("store", "merged"):
            assert rows(jitscope.folder / store, table, columns) == before


def test_the_plan_and_its_variables_still_apply(jitscope, dotnet):
    command = [dotnet(), "app/App.dll", "peaks", "0.1"]
    assert "result=" in jitscope("run", "--plan", "plan.json", "--", *command).stdout

    def variables(text):
        return dict(line.split("=", 1) for line in text.splitlines())

    old = variables((RELEASE / "plan.env").read_text())
    new = variables(jitscope("run", "--plan", "plan.json", "--print-env").stdout)
    assert old["JITSCOPE_PLAN"].split("/")[:2] == new["JITSCOPE_PLAN"].split("/")[:2]
    old["CORECLR_PROFILER_PATH"] = str(BINARY.parent / "libjitscope-agent.so")
    ran = type(jitscope)(jitscope.folder, jitscope.temporary, dotnet())(*command[1:], env=old)
    assert "result=" in ran.stdout
    # Only another runtime than the plan's may keep its first entry from being applied.
    assert "Peaks.Sum" not in ran.stderr or "10.0.12" in ran.stderr


def test_a_setting_that_miscompiles_is_skipped_with_one_warning(jitscope, dotnet):
    """Under that entry, share throws as it ends."""
    command = [dotnet(), "app/App.dll", "share", "0.01"]
    untiered = {"DOTNET_TieredCompilation": "0"}
    old = dict(line.split("=", 1) for line in (RELEASE / "plan.env").read_text().splitlines())
    old["CORECLR_PROFILER_PATH"] = str(BINARY.parent / "libjitscope-agent.so")
    alone = type(jitscope)(jitscope.folder, jitscope.temporary, dotnet())
    for ran in (jitscope("run", "--plan", "plan.json", "--", *command, env=untiered),
                alone(*command[1:], env=old | untiered)):
        (warning,) = (line for line in ran.stderr.splitlines() if "Share.Owed" in line)
        assert "result=" in ran.stdout
        assert "JitOptRepeat=all is an experimental" in warning or "10.0.12" in warning
    assert "JitOptRepeat" not in jitscope("run", "--plan", "plan.json", "--print-env").stdout


def test_such_a_setting_is_no_winner_and_leaves_the_plan(jitscope):
    (found,) = jitscope.json("show", "--store", "store", "--benchmark", "share",
                             "--plan", "plan.json")["benchmarks"]
    assert found["best"]["verdict"] == "none"
    assert not any(experiment["confirmed"] for experiment in found["experiments"])
    assert sum("JitOptRepeat=all is an experimental" in doubt for doubt in found["doubts"]) == 1
    kept, _ = json.loads((RELEASE / "plan.json").read_text())["methods"]
    assert json.loads((jitscope.folder / "plan.json").read_text())["methods"] == [kept]


def test_a_plan_that_cannot_be_read_is_not_replaced(jitscope):
    damaged = (RELEASE / "plan.json").read_text().replace('"jit"', '"jti"')
    (jitscope.folder / "plan.json").write_text(damaged)
    refusal = jitscope("show", "--store", "store", "--plan", "plan.json", status=1).stderr
    assert "plan.json:9: unknown key" in refusal
    assert (jitscope.folder / "plan.json").read_text() == damaged
