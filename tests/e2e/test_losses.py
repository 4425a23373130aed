"""No mistake and no failure costs the user a file, and nothing private is left open to others."""
import resource
import shutil
import stat

import pytest

from conftest import ROOT

RELEASE = ROOT / "tests" / "fixtures" / "release-6f51a1e"


@pytest.fixture(autouse=True)
def copy(jitscope):
    shutil.copytree(RELEASE, jitscope.folder, dirs_exist_ok=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


OUTPUTS = {
    "show --store store --csv": "csv", "show --store store --effects": "csv",
    "report -i shapes.rec --csv": "csv", "show --store store --plan": "plan",
    "show --store store --html": "page", "report -i shapes.rec --html": "page",
    "phases -i shapes.rec --html": "page",
}


def test_an_output_replaces_only_its_own_kind(jitscope):
    for command, kind in list(OUTPUTS.items()) * 2:
        jitscope(*command.split(), kind)
    (jitscope.folder / "data.csv").write_text("city,count\nOslo,3\n")
    (jitscope.folder / "index.html").write_text("<!DOCTYPE html><title>Shop</title>")
    (jitscope.folder / "link").symlink_to("app/App.dll")
    before = contents(jitscope.folder)
    victims = ["app/App.dll", "app/Peaks.cs", "app/App.runtimeconfig.json", "data.csv", "link",
               "index.html", "shapes.rec", "store/results.sqlite", "csv", "plan", "page"]
    for victim in victims:
        for command, kind in OUTPUTS.items():
            if victim != kind:
                assert victim in jitscope(*command.split(), victim, status=1).stderr
        if "/" in victim:
            assert "would replace" in jitscope("compare", "--html", victim, "--", "true",
                                               status=1).stderr
        if victim != "shapes.rec":
            assert "would replace" in jitscope("record", "-o", victim, "--", "true",
                                               status=125).stderr
    assert contents(jitscope.folder) == before


def test_a_table_that_a_spreadsheet_saved_is_still_ours(jitscope):
    (jitscope.folder / "a.csv").write_text('\ufeff"Benchmark";"Index";"Mask";"NumCse"\r\n')
    jitscope("show", "--store", "store", "--csv", "a.csv")
    assert "Peaks.Sum" in (jitscope.folder / "a.csv").read_text()


def test_failed_runs_leave_a_good_recording_and_the_one_before(jitscope, dotnet):
    path, old = jitscope.folder / "shapes.rec", jitscope.folder / "shapes.rec.old"
    first = path.read_bytes()
    record = ("record", "-o", path.name, "--")
    jitscope(*record, dotnet(), "app/App.dll", "shapes", 0)
    second = path.read_bytes()
    assert old.read_bytes() == first != second
    for failing in (["true"], [dotnet(), "missing.dll"], [dotnet(), "app/App.dll"]):
        assert "-i shapes.rec.partial" in jitscope(*record, *failing, status=None).stderr
        assert (old.read_bytes(), path.read_bytes()) == (first, second)
    assert jitscope.json("report", "-i", "shapes.rec.partial")["complete"]
    jitscope(*record, dotnet(), "app/App.dll", "shapes", 0)
    assert old.read_bytes() == second and not list(jitscope.folder.glob("*.partial"))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("command, status", [
    ("show --store store --csv out", 1), ("report -i shapes.rec --html out", 1),
    ("merge --store new store", 1), ("explore -- true", 1), ("record -o shapes.rec -- true", 125),
])
def test_a_limit_on_file_size_is_an_error(jitscope, command, status):
    before = contents(jitscope.folder)
    assert jitscope(*command.split(), status=status, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (100, 100))).stderr
    assert before.items() <= contents(jitscope.folder).items()


def test_stores_are_private_and_old_ones_become_so(jitscope):
    jitscope.folder.chmod(0o755)
    jitscope("merge", "--store", "new", "store", umask=0)
    for store in ("new", "store"):
        for path in (jitscope.folder / store, *(jitscope.folder / store).iterdir()):
            assert path.stat().st_mode & 0o077 == 0, path
    jitscope("merge", "--store", ".", "store", umask=0)
    assert stat.S_IMODE(jitscope.folder.stat().st_mode) == 0o755
    assert stat.S_IMODE((jitscope.folder / "results.sqlite").stat().st_mode) == 0o600
