"""Flat profiles and long operations. Each verdict here rests on counts of samples, or on a
cure that makes its method much faster, so a busy machine only makes a test take longer."""
import csv
import io

import pytest

from test_lab import BATCH, COST, ORACLE_RATIOS, all_judged, by_refused, explore_until

CURES = [["refuse to inline Slow.Lower"], ["refuse to inline Planted.Lower"]]


def cure_in(benchmarks, slices):
    return next((experiment for entry in benchmarks for experiment in entry["experiments"]
                 if experiment["changes"] in CURES and experiment["slices"] >= slices), None)


def explore_case(jitscope, command, slices, *options):
    found = explore_until(jitscope, lambda benchmarks: cure_in(benchmarks, slices),
                          "--vary", "inline", *options, "--", *command)
    return {entry["method"]["name"]: entry for entry in found}, cure_in(found, slices)


def test_a_flat_profile_gives_the_gains_of_the_method_and_the_whole(jitscope, dotnet, program):
    methods, cure = explore_case(jitscope, [dotnet(), program("Cases"), "flat", 600], 3,
                                 "--metric", BATCH)
    assert set(methods) >= {"Slow.Dips", *(f"Flat.{letter}" for letter in "ABCDEFGH")}
    assert methods["Slow.Dips"]["live"]
    assert cure["method_ratio_low"] < cure["method_ratio"] < 0.7 < cure["ratio"]
    rows = csv.DictReader(io.StringIO(jitscope("show", "--csv", "-").stdout))
    [row] = (row for row in rows if [row["Changes"]] in CURES)
    assert float(row["MethodRatio"]) < 0.7 < float(row["PerfRatio"])


@pytest.mark.thorough
def test_a_command_without_a_metric_is_searched_by_samples(jitscope, dotnet, program):
    command = [dotnet(), program("Tenth"), "once", 1, 0, 50_000, 100_000]
    methods, cure = explore_case(jitscope, command, 5, "--method", "Work",
                                 "--budget", 2000, "--timeout", 500)
    assert methods["Planted.Work"]["live"] and methods["Planted.Work"]["default_cost"] is None
    assert cure["method_ratio"] < 0.9


def test_osr_code_that_is_called_again_is_swapped_live(jitscope, dotnet, program):
    [found] = explore_until(jitscope, all_judged, "--budget", 40, "--vary", "inline",
                            "--metric", COST, "--", dotnet(), program("Oracle"), "steady",
                            env={"DOTNET_TC_CallCounting": "0"})
    assert found["method"]["tier"] == "OSR" and found["live"]
    assert {key: e["ratio"] for key, e in by_refused(found).items()} == pytest.approx(ORACLE_RATIOS)


def test_stubs_and_small_callees_count_for_their_caller(jitscope, dotnet, program):
    found = explore_until(jitscope, lambda benchmarks: benchmarks[0]["experiments"], "--top", 1,
                          "--metric", BATCH, "--", dotnet(), program("Cases"), "tariffs", 600)
    assert found[0]["method"]["name"] == "Tariffs.Total" and found[0]["method"]["share"] > 0.7
