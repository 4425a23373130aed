"""The page of `explore` and `show`, in a browser."""
import pytest

from browsing import browser, page  # noqa: F401

METRIC = ["--metric", "batch_us=([0-9.]+)"]


@pytest.fixture
def markup(dotnet, program):
    return lambda batches: ["--", dotnet(), program("Markup"), batches]


def test_exploration(jitscope, page, markup):
    # A busy machine gets further with each larger budget.
    for budget in (6, 20, 60):
        [result] = jitscope.json("explore", "--html", "one.html", "--vary", "cse", "--budget",
                                 budget, *METRIC, *markup(1_000_000))["benchmarks"]
        if any(variant["ratio"] for variant in result["experiments"][1:]):
            break
    page.open(jitscope.folder / "one.html")
    assert page.text("h1") == result["conclusion"]
    assert len(page.all("svg .ring")) >= 2 and page.all(".pareto")
    assert {"Decisions", "PerfScore"} <= set(page.texts("h2"))

    # Without the CSE of its division, the method divides twice.
    no_cse = min(result["experiments"], key=lambda experiment: experiment["num_cse"])
    page.open(jitscope.folder / "one.html", f"#experiment={no_cse['index']}")
    assert "idiv" in page.text(".diff .added")
    assert "<img src=line>" in page.text(".diff .heading")

    jitscope("explore", "--method", "no such method", "--budget", 1, *markup(5), status=None)
    jitscope("show", "--all", "--html", "all.html")
    page.open(jitscope.folder / "all.html")
    assert len(page.all("tbody tr")) == 2
    page.press(result["name"])
    assert page.text("h1") == result["conclusion"]
    page.press("← All benchmarks")
    assert page.texts("h2") == ["Benchmarks"]
