"""What `report` makes of call stacks, from a saved recording."""
import json
from collections import Counter

import pytest

from conftest import ROOT

RECORDING = ["-i", ROOT / "tests/fixtures/release-6f51a1e/shapes.rec"]


def test_sorting_by_total_starts_at_the_program(jitscope):
    methods = jitscope.json("report", *RECORDING, "--sort", "total")["methods"]
    assert methods[0]["name"] == "Program.<Main>$"
    assert "Shapes.Total" in [method["name"] for method in methods[:4]]
    hosts = {method["name"]: method["total_share"] for method in methods if method.get("host")}
    assert hosts["[libhostpolicy.so]"] > 0.8 and "[libclrjit.so]" not in hosts
    assert "runtime, host" in jitscope("report", *RECORDING, "--sort", "total").stdout


def test_speedscope_holds_every_stack(jitscope):
    printed = jitscope("report", *RECORDING, "--speedscope").stdout
    for _ in range(2):
        jitscope("report", "--speedscope", "a é.json", *RECORDING)
    assert (jitscope.folder / "a é.json").read_text() == printed
    document = json.loads(printed)
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"

    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = []
    for profile in document["profiles"]:
        assert (profile["type"], profile["unit"]) == ("sampled", "nanoseconds")
        assert profile["endValue"] - profile["startValue"] == sum(profile["weights"])
        stacks.append(Counter())
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[-1][tuple(names[frame] for frame in stack)] += weight
    merged, *threads = stacks
    assert len(threads) > 1 and sum(threads, Counter()) == merged

    report = jitscope.json("report", *RECORDING)
    whole = report["events"][0]["total"]
    [method] = [method for method in report["methods"] if method["name"] == "Shapes.Total"]
    own = sum(weight for stack, weight in merged.items() if stack[-1] == "Shapes.Total")
    total = sum(weight for stack, weight in merged.items() if "Shapes.Total" in stack)
    assert merged.total() == whole
    assert (own / whole, total / whole) == pytest.approx((method["share"], method["total_share"]))


def test_speedscope_harms_nothing(jitscope):
    (jitscope.folder / "mine.json").write_text("{}")
    jitscope("report", *RECORDING, "--speedscope", "mine.json", status=1)
    assert (jitscope.folder / "mine.json").read_text() == "{}"
    assert "only one" in jitscope("report", *RECORDING, "--speedscope", "--json", status=2).stderr
    jitscope("report", *RECORDING, "--speedscope", "a.json", "b.json", status=2)
