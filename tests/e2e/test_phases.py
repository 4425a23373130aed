"""jitscope phases on programs that change their receiver at a known moment, and on steady ones."""
import re

import pytest


def phases_of(jitscope, *command):
    """The analysis, and the program's output."""
    # Often enough for processors that leave a fallback with one sample in a hundred.
    output = jitscope("record", "-F", 9999, "--", *command).stdout
    return jitscope.json("phases"), output


def names(methods):
    return [method["name"] for method in methods]


# This workload goes by the wall clock, so on a busy machine its first phase can end unoptimised.
@pytest.mark.quiet
def test_the_phases_workload_goes_stale_a_third_of_the_way_in(jitscope, dotnet, program):
    document, _ = phases_of(jitscope, dotnet(), program("Workloads"), "phases", 3)
    first, second = document["phases"]
    assert first["start_s"] == 0 and first["end_s"] == second["start_s"]
    assert first["end_s"] == pytest.approx(second["end_s"] - 2, abs=0.1 * second["end_s"])
    assert names(document["stale"]) == ["Node.Process"]
    assert "guard for Import" in document["stale"][0]["reason"]
    process = second["methods"][names(second["methods"]).index("Node.Process")]
    assert (process["tier"], process["optimised_in"]) == ("Tier1", 1)

    text = jitscope("phases", "--html", "page.html").stdout
    assert "Stale in phase 2: Node.Process" in text and "jitscope reprofile" in text
    assert "guard for Import" in (jitscope.folder / "page.html").read_text()
    assert jitscope.json("phases", "--to", first["end_s"] - 0.1)["stale"] == []


def test_the_steady_workload_has_nothing_stale(jitscope, dotnet, program):
    document, _ = phases_of(jitscope, dotnet(), program("Workloads"), "steady", 1.2)
    assert len(document["phases"]) == 1 and document["stale"] == []


@pytest.mark.parametrize("major, kind, method", [
    (10, "abstract", "Loops.Abstract"),
    (9, "delegate", "Loops.Delegate"),
    (8, "array", "Loops.Array"),
    (10, "heavy", "Loops.Interface"),
])
def test_each_kind_of_guard_goes_stale(jitscope, dotnet, program, major, kind, method):
    document, output = phases_of(jitscope, dotnet(major), program("Dispatch"), kind, "phases", 2.4)
    change_s = int(re.findall(r"phase_start_ms=(\d+)", output)[1]) / 1000
    last = document["phases"][-1]
    assert last["start_s"] == pytest.approx(change_s, abs=0.1 * last["end_s"])
    assert names(document["stale"]) == [method]


@pytest.mark.parametrize("kind, schedule", [("abstract", "mixed"), ("delegate", "steady")])
def test_a_guard_that_holds_as_well_as_ever_is_not_stale(jitscope, dotnet, program, kind, schedule):
    document, _ = phases_of(jitscope, dotnet(), program("Dispatch"), kind, schedule, 1.2)
    assert document["stale"] == []


def test_a_missing_or_foreign_recording_is_named(jitscope):
    assert "jitscope.rec" in jitscope("phases", status=1).stderr
    (jitscope.folder / "notes.txt").write_text("not a recording\n" * 10)
    assert "notes.txt" in jitscope("phases", "-i", "notes.txt", status=1).stderr
