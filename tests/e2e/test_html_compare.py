"""The page of `compare`, in a browser. A script prints the timings, so the verdicts are known."""
import pytest

from browsing import copy_with_parts, made_once, read_parts

PATTERN = r"batch_us=([0-9.]+)"
SCRIPT = """
[ -z "$DOTNET_ReadyToRun" ] || exit 3
for i in 1 2 3 4 5 6 7 8; do
    echo "batch_us=$((${DOTNET_TieredPGO:-1} * 500 + 500 + $$ % 7))"
    sleep 0.003
done
"""
CONFIGS = {"base": "<b>:", "winner": "no-pgo:TieredPGO=0", "failing": "no-r2r:ReadyToRun=0"}


@pytest.fixture
def folder(tmp_path_factory):
    def make(jitscope):
        (jitscope.folder / "work.sh").write_text(SCRIPT)
        for name, order in (("won", "base winner failing"), ("failed", "failing base")):
            configs = [word for key in order.split() for word in ("--config", CONFIGS[key])]
            jitscope("compare", "--html", f"{name}.html", "--metric", PATTERN, "--no-agent",
                     "-e", "page-faults", *configs, "--", "sh", "work.sh", status=1)
    return made_once(tmp_path_factory, "compare-page", make)


def test_it_opens_on_the_winner(page, folder):
    [result] = read_parts(folder / "won.html", "compare")
    page.open(folder / "won.html")
    assert page.text("h1") == result["conclusion"] and result["conclusion"].startswith("no-pgo is")
    base, winner, failing = page.rows("Configurations")
    assert base["Configuration"] == "<b>" and "no-r2r failed" in page.text(".doubts")
    assert [row["Verdict"] for row in (base, winner, failing)] == ["baseline", "faster", "failed"]
    assert "<TieredPGO>false" in page.text("pre") and page.in_sight("pre")
    assert len(page.all("td:last-child circle")) == sum(
        len(config["figures"]["metric"]["values"]) for config in result["configs"][:2]) > 0
    assert page.all("path.warmup")
    page.assert_fits()
    assert page.in_sight("td .better")


def test_the_metric_is_named(page, folder):
    page.open(folder / "won.html")
    assert page.text("[aria-current]") == "batch_us" and PATTERN in page.text(".facts")
    assert "batch_us" in page.texts("svg text")
    for pattern, words in [(r"Requests/sec: +([0-9.]+)", "Requests/sec"),
                           (r"^took (\d+(?:\.\d+)?) ms$", "took ms"),
                           (r"http\.p99\s*=\s*(\S+)", "http.p99")]:
        assert page.run("return patternWords(arguments[0])", pattern) == words


def test_each_figure_has_its_own_words(page, folder, tmp_path):
    [result] = read_parts(folder / "won.html", "compare")
    winner = result["configs"][1]
    for figure in (*winner["figures"].values(), *winner["counters"].values()):
        figure["verdict"] = "faster"
    page.open(copy_with_parts(folder / "won.html", tmp_path / "better.html", compare=[result]))
    for title, word in (("start-up", "sooner"), ("page-faults", "fewer"), ("peak memory", "less")):
        page.press(title)
        assert page.rows("Configurations")[1]["Verdict"] == word
    assert page.fragment == "#figure=peak_memory_bytes"
    assert page.run("return document.activeElement.textContent") == "peak memory"
    median = float(page.rows("Configurations")[1]["Median"].removesuffix(" MB"))
    assert median == pytest.approx(winner["figures"]["peak_memory_bytes"]["median"] / 1e6, rel=0.01)
    page.back()
    assert page.text("[aria-current]") == "page-faults"


def test_a_failed_baseline(page, folder):
    page.open(folder / "failed.html")
    assert "the baseline failed" in page.text("h1") and "no-r2r failed" in page.text(".doubts")
    assert page.texts("h2") == []


def test_a_suite_of_many(page, folder, tmp_path):
    [won], [failed] = (read_parts(folder / f"{name}.html", "compare") for name in ("won", "failed"))
    names = [f"System.Collections.Tests.Dictionary<Int32, String>.TryGetValue(Size: {size})"
             for size in range(120)]
    results = [won] * 119 + [failed]
    suite = won | {
        "benchmarks": [result["benchmarks"][0] | {"name": name}
                       for name, result in zip(names, results)],
        "configs": [config | {"benchmark": name} for name, result in zip(names, results)
                    for config in result["configs"][:2]]}
    file = copy_with_parts(folder / "won.html", tmp_path / "suite.html", compare=[suite])
    page.open(file)
    rows = page.rows("Benchmarks")
    assert (rows[0]["Benchmark"], rows[0]["Verdict"]) == (names[-1], "failed")
    assert page.in_sight("td .better") and "50 of 120" in page.text()
    page.assert_fits()

    page.search("Filter", names[77])
    page.press(names[77])
    assert page.text("h1") == won["conclusion"] and names[77] in page.text(".facts")
    page.back()
    assert [row["Benchmark"] for row in page.rows("Benchmarks")] == [names[77]]
    page.open(file, "#benchmark=No.Such")
    assert "No.Such" in page.text("[role=alert]")
