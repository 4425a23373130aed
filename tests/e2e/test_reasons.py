"""The findings that rest on what the JIT and the runtime say, on programs with known answers."""
import collections
import contextlib
import functools
import re
import subprocess
import time
from pathlib import Path

import pytest

from conftest import ROOT, script, thorough

HABITS = (ROOT / "tests/programs/Habits/Habits.cs").read_text().splitlines()
# The runs are short, so the runtime is told to optimise at once.
HURRY = {"DOTNET_TC_CallCountingDelayMs": "1"}
# These answers hold in every tier.
COLD = {"huge", "throws", "recompile", "buckets", "Closure", "Joining", "Awaiting",
        "Enumerating", "Large", "Locking", "Holding", "Faulting"}


def is_warm(report, case):
    """Whether optimised code took enough samples; for phases, whether the first phase had some."""
    samples = collections.Counter()
    for method in report["methods"]:
        for tier, share in (method.get("tiers") or {}).items():
            samples[tier] += share * report["samples"]
    if case == "phases":
        return samples["Tier1"] > 6 * (samples["Tier0"] + samples["Tier0-instrumented"])
    final = samples["Tier1"] + samples["MinOpts"]
    return final + (0 if case == "wide" else samples["FullOpts"]) >= 100


@pytest.fixture
def explain(jitscope, dotnet, program):
    """A run that a busy machine leaves without time to warm up is repeated for longer."""
    def run(name, case, major=10, seconds=0.4, env=None, configuration="Release"):
        for factor in (1, 3, 9):
            jitscope("record", "-g", "-F", 4000, "--", dotnet(major), program(name, configuration),
                     case, seconds * max(factor, run.least_factor), env=HURRY | (env or {}))
            if case.split("-")[0] in COLD or is_warm(jitscope.json("report"), case):
                break
        return jitscope.json("explain", "-i", "jitscope.rec")
    run.least_factor = 1
    return run


def patient(test):
    """A short run on a busy machine can have too few samples for its answer to show."""
    @functools.wraps(test)
    def repeat(explain, **arguments):
        for explain.least_factor in (1, 5):
            with contextlib.suppress(AssertionError, IndexError, ValueError):
                return test(explain, **arguments)
        explain.least_factor = 25
        test(explain, **arguments)
    return repeat


def placed(document):
    """A busy machine can put the start-up first, which is a finding about no method."""
    return [finding for finding in document["findings"] if finding["method"]]


def place(finding):
    return f"{Path(finding['file']).name}:{finding['line']}"


def words(finding):
    return " ".join(finding.get(field) or "" for field in ("text", "evidence", "remedy"))


def assert_says(finding, kind, where, *phrases):
    assert (finding["kind"], place(finding)) == (kind, where), words(finding)
    for phrase in phrases:
        assert phrase in words(finding)


ANSWERS = {
    "waste": ("allocation", "Waste.cs:24", "a box for each int"),
    "tariffs": ("indirect-call", "Tariffs.cs:15", "Letters", "Parcels", "Freight", "more guards"),
    "untiered": ("untiered", "Untiered.cs:13", "Fill skipped the tiers", "stackalloc"),
    "buckets": ("untiered", "Buckets.cs:13", "AggressiveOptimization", "Table.Size had a value"),
    "wide": ("not-inlined", "Wide.cs:39", "too many il bytes", "AggressiveInlining"),
    "huge": ("unoptimised", "Rules.g.cs:3", "Huge.All is never optimised", "basic blocks"),
    "throws": ("exception", "Throws.cs:8", "FormatException", ".Parse", "TryParse"),
    "emitted": ("untiered", "Emitted.cs:14", "dynamic method", "no profile"),
    "recompile": ("jit", "Recompile.cs:9", "Generates code", "Compile"),
}
OLDER = [("tariffs", 8), ("buckets", 8), ("throws", 8), ("waste", 9)]


@pytest.mark.parametrize("case, major", [(case, 10) for case in ANSWERS] + OLDER
                         + [thorough(case, 11) for case in ANSWERS])
@patient
def test_a_case_gives_its_answer_first(explain, case, major):
    findings = placed(explain("Cases", case, major))
    assert_says(findings[0], *ANSWERS[case])
    assert findings[0]["certainty"] == "certain"
    if case == "waste":
        refusal, = (finding for finding in findings if finding["kind"] == "not-inlined")
        assert_says(refusal, "not-inlined", "Waste.cs:25", "has a catch", "has exception handling")


@pytest.mark.parametrize("case", [case for case in ANSWERS if case != "tariffs"])
def test_its_cure_does_not(explain, case):
    findings = placed(explain("Cases", f"{case}-fixed"))
    assert ANSWERS[case][0] not in [finding["kind"] for finding in findings]


@pytest.mark.parametrize("major", [10, 11])
@patient
def test_a_guard_from_an_earlier_phase_is_stale(explain, major):
    assert_says(placed(explain("Workloads", "phases", major, seconds=1.2))[0],
                "stale-guard", "Node.cs:16", "for Import", "Serve.Apply", "reprofile")


def habit_line(habit):
    mark = "// " + habit.split("-")[0].lower()
    number, = (number for number, line in enumerate(HABITS, 1) if line.endswith(mark))
    return f"Habits.cs:{number}"


@pytest.mark.parametrize("habit, kind, phrase", [
    ("Closure", "allocation", "a delegate (Predicate<int>)"),
    ("Joining", "allocation", "a new string for each +"),
    ("Awaiting", "allocation", "a Task"),
    ("Enumerating", "allocation", "an enumerator"),
    ("Large", "allocation", "large object heap"),
    ("Locking", "lock", "so often"),
    ("Holding-3", "lock", "contend"),
    ("Faulting", "exception", "NullReferenceException"),
])
@patient
def test_a_habit_is_named_at_its_line(explain, habit, kind, phrase):
    findings = [finding for finding in placed(explain("Habits", habit, seconds=0.5))
                if finding["kind"] == kind and place(finding) == habit_line(habit)]
    assert [phrase in words(finding) for finding in findings] == [True]


def test_clean_code_has_no_finding(explain):
    assert placed(explain("Habits", "Clean")) == []


@pytest.mark.parametrize("setting, phrase", [("TieredPGO", "Dynamic PGO off"),
                                             ("TieredCompilation", "tiered compilation is off")])
@patient
def test_a_setting_that_costs_a_guard_is_named(explain, setting, phrase):
    first = placed(explain("Workloads", "steady", env={f"DOTNET_{setting}": "0"}))[0]
    assert_says(first, "untiered", "Node.cs:16", phrase)


def test_a_debug_build_is_one_finding(explain):
    findings = explain("Workloads", "steady", configuration="Debug")["findings"]
    debug, = (finding for finding in findings if finding["kind"] == "unoptimised")
    assert "Workloads.dll is a Debug build" in debug["text"] and debug["own"] and debug["line"]


@pytest.mark.parametrize("report, kind, where, phrase", [
    ("Modulus", "untiered", "Modulus.cs:9", "Settings.Shards had a value"),
    ("Traits", "not-inlined", "Traits.cs:15", "NoInlining"),
    ("Adapters", "exception", "Adapters.cs:10", "TryGetValue"),
    ("CacheCount", "lock", "CacheCount.cs:12", "Enumerate the dictionary itself"),
])
@patient
def test_a_cause_is_told_once_and_at_its_own_line(explain, report, kind, where, phrase):
    findings = placed(explain("Reports", report))
    told, = (finding for finding in findings if phrase in words(finding))
    assert_says(told, kind, where)
    assert not re.search(r"inside Enumerable\.Sum|or a ConcurrentDictionary|Divides",
                         " ".join(map(words, findings)))


def test_a_short_program_is_told_about_its_start(explain):
    findings = explain("Cases", "huge", seconds=0.001)["findings"]
    start, = (finding for finding in findings if "Starting up" in finding["text"])
    assert re.search(r"\d+% (goes )?to Cases.dll", words(start))
    assert "PublishReadyToRun" in start["remedy"]


def test_reasons_are_heard_after_an_attach(jitscope, dotnet, program):
    command = [dotnet(), program("Cases"), "throws", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            reader = subprocess.Popen(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL)
            jitscope("record", "-g", "-F", 4000, "-p", process.pid, "--seconds", 0.6)
        finally:
            process.kill()
    reader.wait()
    assert_says(placed(jitscope.json("explain", "-i", "jitscope.rec"))[0], *ANSWERS["throws"])


def test_a_program_that_throws_without_pause_is_only_sampled(dotnet, program):
    command = [script("agent-trace"), "--", dotnet(), program("Cases"), "throws", "0.5"]
    began = time.monotonic()
    trace = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    told = trace.count("\tincident\t0\tSystem.FormatException\t")
    assert 0 < told <= 10 + 50 * (time.monotonic() - began)
