"""How `explore` measures real programs.

Oracle reports a cost that follows from how its hot method was compiled, so a timing credited to
the wrong code shows as a wrong ratio, however busy the machine is."""
import csv
import json
import re
import signal
import time
from pathlib import Path

import pytest

from conftest import thorough

COST = r"cost=(\d+)"
BATCH = r"batch_us=([0-9.]+)"
PROMPT_TIERING = {"DOTNET_TC_CallCountingDelayMs": "0"}  # only to shorten the tests
ORACLE_RATIOS = {(): 1, ("Left",): 0.5, ("Right",): 2, ("Left", "Right"): 9}


def processes_under(jitscope):
    marker = f"TMPDIR={jitscope.temporary}\0".encode()
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            if marker in environment.read_bytes():
                found.append(environment.parent.name)
        except OSError:
            pass
    return found


def explore_until(jitscope, enough, *arguments, env=None):
    """Explores until the store holds enough, then presses Ctrl-C. Returns the benchmarks."""
    with jitscope.start("explore", "--budget", 200, *arguments, env=env) as process:
        try:
            while True:
                time.sleep(0.15)
                ended = process.poll() is not None
                shown = jitscope("show", "--json", status=None).stdout
                benchmarks = json.loads(shown)["benchmarks"] if shown else []
                if benchmarks and enough(benchmarks):
                    break
                assert not ended, process.stderr.read() + shown
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    assert not processes_under(jitscope)
    assert not list(jitscope.temporary.iterdir())
    return benchmarks


def by_refused(benchmark):
    return {tuple(sorted(change.rsplit(".", 1)[1] for change in experiment["changes"])): experiment
            for experiment in benchmark["experiments"]}


def all_judged(benchmarks):
    experiments = benchmarks[0]["experiments"]
    return len(experiments) == 4 and all(e["slices"] or e["outcome"] != "ok" for e in experiments)


@pytest.fixture
def oracle(dotnet, program):
    return lambda mode, major=10: ("--vary", "inline", "--metric", COST, "--top", 1, "--",
                                   dotnet(major), program("Oracle"), mode)


@pytest.mark.parametrize("mode, major", [("steady", 8), ("buffered", 9), ("flood", 10),
                                         ("steady", 11)])
def test_a_live_swap_credits_each_timing_to_its_own_code(jitscope, oracle, mode, major):
    [found] = explore_until(jitscope, all_judged, *oracle(mode, major), env=PROMPT_TIERING)
    assert found["live"] and ("profile-not-pinned" in found["doubt_codes"]) == (major == 11)
    assert (found["method"]["name"], found["method"]["tier"]) == ("Kernel.Work", "Tier1")
    assert {key: e["ratio"] for key, e in by_refused(found).items()} == pytest.approx(ORACLE_RATIOS)


def test_a_short_program_takes_a_process_a_trial_and_says_so(jitscope, oracle):
    [found] = explore_until(jitscope, all_judged, "--method", "kernel::work", *oracle("once"),
                            env={"DOTNET_TieredCompilation": "0"})
    assert found["method"]["tier"] == "FullOpts" and not found["live"]
    assert any("too seldom" in doubt for doubt in found["doubts"])
    assert {key: e["ratio"] for key, e in by_refused(found).items()} == pytest.approx(ORACLE_RATIOS)


def test_one_endless_call_is_explored_as_osr_code(jitscope, oracle):
    [found] = explore_until(jitscope, all_judged, "--budget", 40, *oracle("long-call"))
    assert found["method"]["tier"] == "OSR" and not found["live"]
    assert {key: e["ratio"] for key, e in by_refused(found).items()} == pytest.approx(ORACLE_RATIOS)


@pytest.mark.quiet
@pytest.mark.parametrize("milliseconds, method", [(16, "Late.Caller"), (120, "Late.Step")])
def test_a_caller_is_awaited_if_it_is_due_and_else_kept_from_inlining(jitscope, oracle,
                                                                      milliseconds, method):
    [found] = explore_until(jitscope, lambda all: any(e["slices"] for e in all[0]["experiments"]),
                            *oracle("late-caller"), milliseconds)
    assert found["method"]["name"] == method and found["live"]


def test_a_variant_that_crashes_is_a_finding(jitscope, oracle):
    [found] = explore_until(jitscope, all_judged, *oracle("variant-crashes"),
                            env=PROMPT_TIERING)
    experiments = by_refused(found)
    assert experiments["Right",]["outcome"] == "crashed"
    assert "SIGABRT" in experiments["Right",]["detail"]
    assert experiments["Left",]["ratio"] == pytest.approx(0.5)


@pytest.mark.quiet
def test_stencil_is_slower_without_its_cses(jitscope, dotnet, program):
    def decided(benchmarks):
        bare = [e for e in benchmarks[0]["experiments"] if e["num_cse"] == 0]
        return bare and bare[0]["slices"] >= 6 and bare[0]["ratio_low"] > 1

    [found] = explore_until(jitscope, decided, "--vary", "cse", "--metric", BATCH, "--", dotnet(),
                            program("Workloads"), "stencil", 600)
    assert found["method"]["name"] == "Stencil.Relax" and found["method"]["share"] > 0.5
    default, bare = found["experiments"][0], min(found["experiments"], key=lambda e: e["num_cse"])
    assert default["num_cse"] >= 4 and bare["perf_score"] > default["perf_score"]
    assert not any("did not write its PGO profile" in doubt for doubt in found["doubts"])


@pytest.mark.quiet
def test_refusing_an_inline_speeds_up_peaks(jitscope, dotnet, program):
    [found] = jitscope.json("explore", "--vary", "inline", "--metric", BATCH, "--", dotnet(),
                            program("Workloads"), "peaks", 600, env=PROMPT_TIERING)["benchmarks"]
    assert found["best"]["verdict"] == "faster"
    assert found["best"]["changes"] == ["refuse to inline Peaks.Larger"]


@pytest.mark.parametrize("major", [thorough(9), 10, thorough(11)])
def test_code_sizes_are_the_jits_own(jitscope, dotnet, program, major):
    # Without tiers no two listings are printed at once, and the program needs no timings.
    listing = jitscope.folder / "listing.txt"
    settings = {"DOTNET_JitDisasm": "Relax", "DOTNET_JitStdOutFile": str(listing),
                "DOTNET_TieredCompilation": "0"}
    jitscope("explore", "--goal", "size", "--vary", "cse", "--csv", "sizes.csv", "--",
             dotnet(major), program("Workloads"), "stencil", 600, env=settings)
    with open(jitscope.folder / "sizes.csv", newline="") as file:
        reported = [int(row["CodeSize"]) for row in csv.DictReader(file)]
    printed = [int(size)
               for size in re.findall(r"; Total bytes of code (\d+)", listing.read_text())]
    assert len(set(reported)) > 5 and set(reported) == set(printed)
    assert reported[0] == printed[0]


def refusal(jitscope, *arguments, **options):
    result = jitscope("explore", *arguments, status=1, **options)
    assert not processes_under(jitscope)
    return result.stdout + result.stderr


def test_each_bad_program_gets_its_own_message(jitscope, dotnet, program, oracle):
    brief = (dotnet(), program("Workloads"), "stencil", 0.3)
    assert ".NET" in refusal(jitscope, "--", "true")
    assert "out of cheese" in refusal(jitscope, *oracle("crashes"))
    assert "batch_us=" in refusal(jitscope, "--metric", r"nothing=(\d+)", "--", *brief)
    assert "matches 'Absent'" in refusal(jitscope, "--method", "Absent", "--", *brief)
    assert "-c Release" in refusal(jitscope, "--metric", BATCH, "--", dotnet(),
                                   program("Workloads", "Debug"), "stencil", 600)


@pytest.mark.quiet
def test_a_program_that_hangs_or_never_ends_is_given_up(jitscope, oracle):
    assert "seems to hang" in refusal(jitscope, "--timeout", 1.5, *oracle("hangs"))
    assert "Give --metric" in refusal(jitscope, "--timeout", 1.5, *oracle("steady")[4:])


def test_dotnet_8_says_that_cses_cannot_be_varied(jitscope, oracle):
    assert ".NET 9" in refusal(jitscope, "--vary", "cse", *oracle("steady", 8)[2:],
                               env=PROMPT_TIERING)


def test_a_program_without_a_hot_method_is_skipped(unprivileged, oracle):
    [found] = unprivileged.json("explore", *oracle("idle"))["benchmarks"]
    assert found["status"] == "skipped"
    assert "no optimised method" in found["reason"] and "Hottest:" in found["reason"]
