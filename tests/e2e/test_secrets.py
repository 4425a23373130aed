"""Files made for sharing hold no secret from a command line or the environment."""
import json
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest

from conftest import ROOT

RELEASE = ROOT / "tests" / "fixtures" / "release-6f51a1e"
ARGUMENTS = [
    "hunterone", "--password=hunter2", "--token", "hunterthree", "-phunter4", "-p", "-hunter5",
    "https://me:hunter6@example.org/?key=hunter7", "Server=db;User Id=sa;Password=hunter8",
    "Authorization: Bearer hunter9", "it's hunter10", "API_KEY=hunter11", "/p:Key=hunter12",
    "--Db:Password=hunter13", "hunter14==", "#hunter15", "--pin", "86753091", "--size", "4000",
]
# Prints each argument and a variable, some in part or in another case, and fails.
TELLTALE = ("sh", "-c", 'echo "$@" $SECRET | tr ";:" "  " | tee /dev/stderr | tr a-z A-Z; exit 3',
            "sh", *ARGUMENTS)
ENVIRONMENT = {"SECRET": "hunter16"}


@pytest.fixture(autouse=True)
def copy(jitscope):
    shutil.copytree(RELEASE, jitscope.folder, dirs_exist_ok=True)


def shared(jitscope, command, formats, files, *arguments, **options):
    """All that the command writes in each of these formats and to each of these files."""
    named = [word for name in files for word in (f"--{name}", f"out.{name}")]
    text = "".join(jitscope(command, f"--{name}", *named, *arguments, **options).stdout
                   for name in formats)
    text += "".join((jitscope.folder / f"out.{name}").read_text() for name in files)
    assert "hunter" not in text.lower() and "86753091" not in text
    return text


def test_an_old_store_and_an_old_plan_give_none_away(jitscope):
    line = "dotnet App.dll peaks 60 " + shlex.join(ARGUMENTS)
    with closing(sqlite3.connect(jitscope.folder / "store" / "results.sqlite")) as store, store:
        store.execute("UPDATE explorations SET name = ? WHERE id = 1", [line])
        store.execute("UPDATE experiments SET detail = 'it printed hunter8' "
                      "WHERE exploration = 1 AND experiment = 1")
    plan = json.loads((jitscope.folder / "plan.json").read_text())
    plan["methods"][0]["proved"]["benchmark"] = line
    plan["methods"][0]["il"] = "Other.Method@12345678"
    (jitscope.folder / "out.plan").write_text(json.dumps(plan))
    text = shared(jitscope, "show", ["json", "markdown"], ["csv", "effects", "plan", "html"],
                  "--store", "store")
    assert "dotnet App.dll peaks 60 … --password=… --token … -p… -p …" in text
    assert "--size 4000" in text and "Other.Method" in text
    assert line in jitscope("show", "--store", "store").stdout


def test_a_failing_program_that_prints_them_gives_none_away(jitscope):
    assert "status 3" in shared(jitscope, "explore", ["json", "markdown"], [], "--", *TELLTALE,
                                env=ENVIRONMENT, status=1)
    assert "status 3" in shared(jitscope, "show", ["json", "markdown"], ["csv", "html"])
    arguments = ("--no-agent", "--", *TELLTALE)
    assert "status 3" in shared(jitscope, "compare", ["json"], ["html"], *arguments,
                                env=ENVIRONMENT, status=1)
    assert "hunter2" in jitscope("compare", "--json", *arguments, status=1).stderr


def test_settings_and_load_commands_give_none_away(jitscope):
    text = shared(
        jitscope, "compare", ["json", "markdown"], ["html"], "--no-agent", "--config", "plain:",
        "--config", "keyed:ApiKey=hunter17,Pin=86753091,TieredPGO=0", "--metric", r"cost=(\d+)",
        "--ready", r"ready (\d+)", "--load-runs", 1,
        "--load", ": hunter18; echo cost=$JITSCOPE_READY",
        "--", "sh", "-c", "echo ready 1${DOTNET_TieredPGO:-00}; exec sleep 100", "sh", *ARGUMENTS)
    assert "DOTNET_ApiKey=…" in text and "TieredPGO" in text


def test_reports_of_a_recording_give_none_away(jitscope, dotnet):
    jitscope("record", "--", dotnet(), "app/App.dll", "share", 0.05, *ARGUMENTS)
    assert "app/App.dll share 0.05 …" in shared(jitscope, "report", ["json"], ["csv", "html"])
    shared(jitscope, "phases", ["json"], ["html"])
    shared(jitscope, "explain", ["json"], ["sarif", "html"])
