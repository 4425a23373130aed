"""The page of `explore` and `show`, in a browser, from explorations that were saved.

In `peaks`, one variant won. `share` has 95 variants that make 18 codes, and no winner."""
import itertools
import shutil

import pytest
from selenium.webdriver.support.select import Select

from browsing import NARROW, WIDE, copy_with_parts, made_once, read_parts
from conftest import ROOT

MARKUP = "</script><img src=x onerror=alert(1)>"
PATCH = f"--- a/Peaks.cs\n+++ b/Peaks.cs\n@@ -8,1 +8,2 @@\n+    [NoInlining]\n     // {MARKUP}\n"


@pytest.fixture
def folder(tmp_path_factory):
    def make(jitscope):
        shutil.copytree(ROOT / "tests/fixtures/release-6f51a1e/store", jitscope.folder / "store")
        for name in ("peaks", "share"):
            jitscope("show", "--store", "store", "--benchmark", name, "--html", f"{name}.html")
        jitscope("show", "--store", "store", "--all", "--html", "all.html")
    return made_once(tmp_path_factory, "explore-page", make)


def overlap(a, b):
    return (a["left"] < b["right"] and b["left"] < a["right"]
            and a["top"] < b["bottom"] and b["top"] < a["bottom"])


def test_it_opens_on_the_winner_and_its_patch(page, folder, tmp_path):
    [peaks] = read_parts(folder / "peaks.html", "benchmark")
    [change] = peaks["best"]["patch"]["changes"]
    page.open(folder / "peaks.html")
    assert page.text("h1") == peaks["conclusion"] and page.texts("h2")[:2] == ["Winner", "Assembly"]
    assert "0.477x" in page.text(".winner") and change["note"] in page.text(".winner")
    assert "Peaks.Larger" in page.text(".diff .added")

    # The source is not where it was explored, so a patch has to be put in.
    peaks["best"]["patch"] |= {"diff": PATCH, "root": "/src", "complete": True}
    peaks["doubts"] = ["`jitscope show` has List`1 and Set`1."]
    [code] = read_parts(folder / "peaks.html", "code-0")
    code["rows"] = [[text, place, MARKUP] for text, place, _ in code["rows"]]
    page.open(copy_with_parts(folder / "peaks.html", tmp_path / "patch.html",
                              **{"benchmark": [peaks], "code-0": [code]}))
    assert page.text(".patch") == PATCH and page.in_sight(".patch .added")
    assert page.run("return decodeURIComponent(document.querySelector('[download]').href)"
                    ).endswith("," + PATCH)
    assert MARKUP in page.text(".diff .heading")
    assert page.text(".doubts") == "jitscope show has List`1 and Set`1."
    assert page.texts(".doubts code") == ["jitscope show"]
    page.assert_fits()


def test_variants_of_one_code_are_one_row(page, folder, tmp_path):
    [share] = read_parts(folder / "share.html", "benchmark")
    twin = next(each["index"] for each in share["experiments"] if each["same_code_as"] == 5)
    share["experiments"][5]["confirmed"] = True
    share["best"] |= {"index": 5, "verdict": "faster"}
    file = copy_with_parts(folder / "share.html", tmp_path / "won.html", benchmark=[share])
    page.open(file, f"#experiment={twin}")
    assert "The same code as the winner. 0.448x" in page.text("section p.better")
    assert "not confirmed" not in page.text()
    page.press("Show more")
    rows = page.rows("Variants")
    assert [row["#"] for row in rows[:2]] == ["5", "0"] and len(rows) == share["codes"]
    assert "27 more with the same code" in rows[0]["Changes"]


def test_an_effect_of_few_pairs_is_unsure(page, folder):
    [share] = read_parts(folder / "share.html", "benchmark")
    page.open(folder / "share.html")
    rows = page.rows("Decisions")
    [aligned] = [row for row in rows if row["Change"].startswith("do not align loops")]
    assert aligned["Ratio [95% interval]"] == "unsure: about 1.49x"
    assert rows[0]["Ratio [95% interval]"].startswith("0.450x [")
    linked = page.run("return [...[...document.querySelectorAll('section')]"
                      ".find(e => e.firstChild.textContent === 'Decisions').querySelectorAll('a')]"
                      ".map(link => Number(link.hash.split('=').pop()))")
    assert linked and all(share["experiments"][index]["same_code_as"] != 0 for index in linked)


def test_the_front_joins_its_dots_and_labels_cover_none(page, folder, tmp_path):
    [share] = read_parts(folder / "share.html", "benchmark")
    # Among the crowd at the bottom. And a twin that stands for its code must have its dot.
    share["experiments"][39]["confirmed"] = True
    share["experiments"][95] = share["experiments"][38] | {
        "index": 95, "same_code_as": 38, "changes": ["simpler"]}
    file = copy_with_parts(folder / "share.html", tmp_path / "crowd.html", benchmark=[share])
    for width in (WIDE, NARROW):
        page.open(file, width=width)
        labels, dots = page.boxes(".chart .label"), page.boxes(".chart .dot")
        assert len(labels) == 4 and len(dots) == 2 * share["codes"]
        assert not any(overlap(*pair) for pair in itertools.product(labels, dots))
        assert page.run("""
            const line = document.querySelector(".pareto"), length = line.getTotalLength();
            const dots = [...line.parentNode.querySelectorAll("a .dot")].map(dot =>
                ({x: dot.cx.baseVal.value, y: dot.cy.baseVal.value}));
            const best = dots.filter(a => !dots.some(b => b.x <= a.x && b.y >= a.y && b !== a));
            const isDot = ({x, y}) => best.some(dot => Math.hypot(dot.x - x, dot.y - y) < 0.1);
            return [best.length, best.every(dot => line.isPointInStroke(dot) || [0, length].some(
                        at => Math.abs(line.getPointAtLength(at).x - dot.x) < 0.1)),
                    isDot(line.getPointAtLength(0)), isDot(line.getPointAtLength(length))];
            """) == [3, True, True, True]
    page.assert_fits()


def test_the_address_follows_the_variant(page, folder):
    page.open(folder / "all.html")
    page.press("dotnet App.dll share")
    [select] = page.all("select")
    first = select.get_attribute("value")
    Select(select).select_by_value("2")
    assert page.fragment == "#benchmark=dotnet+App.dll+share+60&method=Share.Owed&experiment=2"
    page.back()
    assert select.get_attribute("value") == first != "2"
    page.back()
    assert page.texts("h2") == ["Winner", "Benchmarks"]
    for fragment, name in (("#method=No.Such", "No.Such"),
                           ("#method=Share.Owed&experiment=999", "variant 999")):
        page.open(folder / "all.html", fragment)
        assert name in page.text("[role=alert]") and page.in_sight("[role=alert]")


def test_overloads_have_their_own_views(page, folder, tmp_path):
    peaks, share = read_parts(folder / "all.html", "benchmark")
    share |= {"id": peaks["id"], "name": peaks["name"]}
    share["method"]["name"] = "Peaks.Sum"
    page.open(copy_with_parts(folder / "all.html", tmp_path / "two.html", benchmark=[peaks, share]))
    assert page.texts("h2") == ["Winner", "Methods"]
    page.press("Peaks.Sum(int[], int, int)")
    assert page.fragment == "#method=Peaks.Sum~2" and "Share.cs" in page.text(".diff")
    page.press("← All results")
    page.press("Peaks.Sum(int[])")
    assert page.fragment == "#method=Peaks.Sum" and "Peaks.cs" in page.text(".diff")


def test_winners_that_pay_only_together(page, folder, tmp_path):
    peaks, _ = read_parts(folder / "all.html", "benchmark")
    assert (peaks["best"]["joint"], peaks["best"]["kept"]) == (False, True)
    entries = [peaks | {"best": peaks["best"] | more}
               for more in ({"joint": True}, {"kept": False})]
    page.open(copy_with_parts(folder / "all.html", tmp_path / "joint.html", benchmark=entries))
    joint, dropped = page.texts(".winner")
    assert "together with the other methods' winners" in joint and "in no plan" in dropped


def test_a_suite_of_many_with_a_failed_run(jitscope, page, folder, tmp_path):
    [failed] = jitscope.json("explore", "--", "sh", "-c", "exit 3", status=1)["benchmarks"]
    peaks, share = read_parts(folder / "all.html", "benchmark")
    entries = [share | {"experiments": [], "effects": []}] * 110 + [failed] + [peaks] * 9
    suite = [entry | {"id": i, "name": f"System.Text.Json.Tests.Perf_Reader.ReadSpan(Size: {i})"}
             for i, entry in enumerate(entries)]
    page.open(copy_with_parts(folder / "all.html", tmp_path / "suite.html", benchmark=suite))
    results = [row["Result"] for row in page.rows("Benchmarks")]
    assert results == ["faster"] * 9 + ["failed"] + ["no winner"] * 40
    assert page.in_sight("td .better")
    page.assert_fits()
    page.press(suite[110]["name"])
    assert "status 3" in page.text("h1") and page.texts("h2") == []
