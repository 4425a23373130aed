"""jitscope phases on programs that change their receiver at a known moment, and on steady ones."""
import pytest


def phases_of(jitscope, dotnet, program, kind, schedule, seconds, major=10, stacks=False):
    """The program counts its phases in CPU time, from when its loop is optimised."""
    # Often enough for processors that leave a fallback with one sample in a hundred.
    jitscope("record", *(["-g", "-F", 2999] if stacks else ["-F", 9999]), "--", dotnet(major),
             program("Dispatch"), kind, schedule, seconds)
    return jitscope.json("phases")


def names(methods):
    return [method["name"] for method in methods]


def samples_in(jitscope, method, *window):
    report = jitscope.json("report", *window)
    return report["samples"] * sum(one["share"] for one in report["methods"]
                                   if one["name"] == method)


def test_the_phase_in_which_a_method_went_stale_is_shown(jitscope, dotnet, program):
    document = phases_of(jitscope, dotnet, program, "interface", "phases", 1.2)
    *_, former, last = document["phases"]
    assert document["phases"][0]["start_s"] == 0 and former["end_s"] == last["start_s"]
    assert names(document["stale"]) == ["Loops.Interface"]
    assert "guard for AddRule" in document["stale"][0]["reason"]
    loop = last["methods"][names(last["methods"]).index("Loops.Interface")]
    assert loop["tier"] == "Tier1" and loop["optimised_in"] < len(document["phases"])

    text = jitscope("phases", "--html", "page.html").stdout
    assert f"Stale in phase {len(document['phases'])}: Loops.Interface" in text
    assert "jitscope reprofile" in text
    assert "guard for AddRule" in (jitscope.folder / "page.html").read_text()
    assert jitscope.json("phases", "--to", 0.8 * last["start_s"])["stale"] == []


@pytest.mark.parametrize("major, kind, method, second", [
    (11, "abstract", "Loops.Abstract", "FlipStep.Apply"),
    (9, "delegate", "Loops.Delegate", "Program+<>c.<<Main>$>b__0_7"),
    (8, "array", "Loops.Array", "FlipRule.Apply"),
    (10, "heavy", "Loops.Interface", "HeavyRule.Apply"),
])
def test_each_kind_of_guard_goes_stale(jitscope, dotnet, program, major, kind, method, second):
    document = phases_of(jitscope, dotnet, program, kind, "phases", 1.6, major)
    assert names(document["stale"]) == [method]
    # The second receiver's samples mark the second phase, however long each took.
    change = document["phases"][-1]["start_s"]
    assert samples_in(jitscope, second, "--to", change) < 0.2 * samples_in(jitscope, second)


@pytest.mark.parametrize("kind, schedule", [("abstract", "mixed"), ("delegate", "steady")])
def test_a_guard_that_holds_as_well_as_ever_is_not_stale(jitscope, dotnet, program, kind, schedule):
    document = phases_of(jitscope, dotnet, program, kind, schedule, 1)
    assert document["stale"] == []
    if schedule == "steady":
        # Starting may be a phase of its own, but the optimised loop has one.
        assert sum(any(method["tier"] == "Tier1" and method["share"] > 0.5
                       for method in phase["methods"]) for phase in document["phases"]) == 1


@pytest.mark.parametrize("major, kind", [
    (8, "rare"), pytest.param(11, "modes", marks=pytest.mark.thorough)])
def test_hot_code_that_was_laid_out_as_cold_is_stale(jitscope, dotnet, program, major, kind):
    document = phases_of(jitscope, dotnet, program, kind, "phases", 0.6, major, stacks=True)
    [stale] = document["stale"]
    assert (stale["name"], stale["kind"]) == (f"Loops.{kind.title()}", "cold")
    assert "Loops.Scramble not inlined" in stale["reason"]
    [finding] = [one for one in jitscope.json("explain")["findings"]
                 if one["kind"] == "stale-layout"]
    assert finding["file"].endswith("Turns.cs") and "Scramble is not inlined" in finding["text"]


def test_a_rare_path_that_takes_most_of_the_time_is_not_stale(jitscope, dotnet, program):
    document = phases_of(jitscope, dotnet, program, "costly", "steady", 0.4, 8, stacks=True)
    assert document["stale"] == []


def test_a_missing_or_foreign_recording_is_named(jitscope):
    assert "jitscope.rec" in jitscope("phases", status=1).stderr
    (jitscope.folder / "notes.txt").write_text("not a recording\n" * 10)
    assert "notes.txt" in jitscope("phases", "-i", "notes.txt", status=1).stderr
