"""The page of `report`, `explain` and `phases`, in a browser, from real recordings."""
import json
import re
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys

from browsing import NARROW, WIDE, copy_with_parts, made_once, read_parts

METHOD = "</script><img src=name onerror=alert(1)>"
ARGUMENT = "<img src=argument onerror=alert(1)>"
HOT_ROW = "[aria-label=Assembly] .row.linked"


@pytest.fixture
def folder(tmp_path_factory, dotnet, program):
    def make(jitscope):
        jitscope("record", "-g", "-e", "cpu-clock,page-faults", "--", dotnet(), program("Markup"),
                 400, ARGUMENT, "twins", env={"DOTNET_TC_CallCountingDelayMs": "0"})
        for command, name in (("report", "profil é"), ("explain", "explain")):
            document = jitscope.json(command, "--html", f"{name}.html")
            (jitscope.folder / f"{command}.json").write_text(json.dumps(document))
    return made_once(tmp_path_factory, "profile-page", make)


@pytest.fixture
def file(folder):
    return folder / "profil é.html"


@pytest.fixture
def report(folder):
    return json.loads((folder / "report.json").read_text())


def twin(report, signature):
    """That overload of Twins.Walk, and its address."""
    twins = [method for method in report["methods"] if method["name"] == "Twins.Walk"]
    [place] = [i for i, method in enumerate(twins) if method["signature"] == signature]
    return twins[place], "#method=Twins.Walk" + ("", "~2")[place]


def percent(text):
    return float(re.search(r"([\d.]+)%", text)[1])


@pytest.mark.parametrize("name", ["profil é", "explain"])
def test_it_opens_on_the_findings(page, folder, report, name):
    explained = json.loads((folder / "explain.json").read_text())
    page.open(folder / f"{name}.html")
    assert page.text("h1") == explained["conclusion"] and report["conclusion"] in page.text()
    assert page.texts("h2")[0] == "Findings" and page.in_sight(".findings li")
    assert report["command"] in page.text() and ARGUMENT not in page.text()
    page.assert_fits()

    number, finding = next((i, finding) for i, finding in enumerate(explained["findings"], 1)
                           if (finding["kind"], finding["method"]) == ("division", "Hot.Sum"))
    assert finding["remedy"] in page.text(".findings")
    page.open(folder / f"{name}.html", f"#method=Hot.Sum&finding={number}")
    assert "division" in page.text("[aria-label=Source] .linked")
    assert "idiv" in page.text(HOT_ROW) and page.in_sight(HOT_ROW)


def test_a_proof_follows_its_finding(page, file, tmp_path):
    [explained] = read_parts(file, "findings")
    explained["findings"][0]["proof"] = {"verdict": "faster", "text": "0.700x the time."}
    page.open(copy_with_parts(file, tmp_path / "proved.html", findings=[explained]))
    assert page.texts(".proof") == ["Measured: 0.700x the time."]


def test_users_text_stays_text(page, file):
    page.open(file, "#method=" + quote(METHOD))
    assert METHOD in page.text("[role=alert]")
    page.type("/")
    page.type("SRC=NAME")
    [row] = page.rows("Methods")
    assert METHOD in row["Method"]
    page.press(row["Method"].rsplit("(", 1)[0])
    assert METHOD in page.text("h3") and "imul" in page.text("[aria-label=Assembly]")
    assert page.all("[role=alert]") == []

    page.open(file, "#method=Hot.Sum")
    source = page.text("[aria-label=Source]")
    assert "<!--<script><img src=line>" in source and "<img src=path" in source
    assert page.all(".arrows .back")
    page.run("[...document.querySelectorAll('[aria-label=Source] .row')]"
             ".find(row => row.textContent.includes('i / divisor')).focus()")
    assert "idiv" in page.text(HOT_ROW)

    light = page.all("body")[0].value_of_css_property("background-color")
    page.press("Light / dark")
    assert page.all("body")[0].value_of_css_property("background-color") != light


def test_the_table_filters_and_sorts(page, file):
    page.open(file)
    one, both = {"Twins.Walk(double, int)"}, {"Twins.Walk(double, int)", "Twins.Walk(int)"}
    for query, expected in [("Twins.Walk(double, int)", one), ("twins::walk(double,int)", one),
                            ("  Twins.Walk ", both), ("walk twins managed", both),
                            ("at Twins.Walk(Double place, Int32 depth) in Twins.cs:line 24", both),
                            ("Twins.Walk native", set()), ("Twins double", set())]:
        page.search("Filter", query)
        assert {row["Method"] for row in page.rows("Methods")} == expected, query
    page.search("Filter", "managed")
    assert both < {row["Method"] for row in page.rows("Methods")}
    page.search("Filter", "")
    page.press("Total")
    assert page.rows("Methods")[0]["Method"].startswith("Program.<Main>$")


def test_each_event_has_its_column(page, file, report):
    page.open(file)
    page.press("page-faults")
    most = max(method["event_shares"][1] for method in report["methods"])
    assert percent(page.rows("Methods")[0]["page-faults"]) == pytest.approx(100 * most, abs=0.06)


def test_a_search_of_the_flame_graph_agrees_with_the_table(page, file, report, tmp_path):
    page.open(file)
    # One calls itself, and the others lie in many frames that are too small to draw.
    for name in ("Twins.Walk(double, int)", "[libclrjit.so]", "[libcoreclr.so]"):
        [method] = [each for each in report["methods"] if each["name"] + each["signature"] == name]
        page.search("Search", name)
        assert percent(page.text(".found")) == pytest.approx(100 * method["total_share"], abs=0.06)
        marked = page.run("return [...document.querySelectorAll('.match')].map(e => e.title)")
        assert marked and all(title.startswith(name) for title in marked)

    # Samples under several of the matches count once.
    page.search("Search", "twins.")
    [run] = [method for method in report["methods"] if method["name"] == "Twins.Run"]
    assert page.text(".found").startswith("3 methods")
    assert percent(page.text(".found")) == pytest.approx(100 * run["total_share"], abs=1)
    page.search("Search", "no such method")
    assert page.text(".found") == "Nothing matches." and page.all(".match") == []

    # A tree that was too large for the page.
    [calls] = read_parts(file, "calls")
    few = {key: value[:3] for key, value in calls.items() if key in ("back", "methods")}
    page.open(copy_with_parts(file, tmp_path / "cut.html", calls=[calls | few | {"whole": False}]))
    page.search("Search", "Twins.Run")
    assert percent(page.text(".found")) == pytest.approx(100 * run["total_share"], abs=0.06)


def test_the_flame_graph_zooms_from_the_keyboard(page, file):
    page.open(file)
    frames = len(page.all(".flame button"))
    page.all(".flame button")[0].send_keys(Keys.ARROW_DOWN)
    page.type(Keys.ENTER)
    assert "Zoomed to" in page.text()
    page.type(Keys.ESCAPE)
    assert "Zoomed to" not in page.text() and len(page.all(".flame button")) == frames


def test_the_address_follows_and_back_returns(page, file, report):
    _, address = twin(report, "(int)")
    page.open(file)
    first = page.text("h3")
    page.search("Filter", "Walk(int)")
    link = page.all("tbody a")[0]
    page.run("arguments[0].scrollIntoView({block: 'center'})", link)
    place = page.run("return scrollY")
    link.click()
    hottest = page.text("[aria-current]")
    assert page.fragment == address and page.text("h3") == "Twins.Walk(int)"

    page.all(".tabs a:not([aria-current])")[0].send_keys(Keys.ENTER)
    other, fragment = page.text("[aria-current]"), page.fragment
    assert other != hottest and fragment.startswith(address + "&version=")
    page.back()
    assert page.text("[aria-current]") == hottest
    page.back()
    assert page.text("h3") == first and page.run("return scrollY") == pytest.approx(place, abs=2)
    page.open(file, fragment)
    assert page.text("[aria-current]") == other

    for fragment in ("#method=No.Such", "#No.Such"):
        page.open(file, fragment)
        assert "No.Such" in page.text("[role=alert]") and page.in_sight("[role=alert]")


def test_overloads_have_their_own_listings(page, file, report):
    for signature, own in (("(int)", False), ("(double, int)", True)):
        page.open(file, twin(report, signature)[1])
        assert page.text("h3") == "Twins.Walk" + signature
        assert ("sqrtsd" in page.text("[aria-label=Assembly]")) == own


def test_a_mark_on_the_timeline_opens_that_code(page, file, report):
    method, _ = twin(report, "(int)")
    assert {"OSR", "Tier1"} <= set(method["tiers"])
    page.open(file)
    for tier in ("OSR", "Tier1"):
        page.run("[...document.querySelectorAll('svg a')]"
                 ".findLast(mark => mark.textContent.startsWith(arguments[0]))"
                 ".dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}))",
                 f"Twins.Walk reached {tier} ")
        assert page.text("[aria-current]").split()[0] == tier and page.in_sight(HOT_ROW)


def test_the_keyboard_moves_through_a_pane_and_out_of_it(page, file):
    def focused():
        return page.run("const e = document.activeElement;"
                        "return [e.parentElement.ariaLabel, e.textContent]")

    page.open(file, "#method=Hot.Sum")
    rows, hot = page.texts("[aria-label=Assembly] .row"), page.text(HOT_ROW)
    page.all("[aria-label=Assembly] [tabindex='0']")[0].send_keys(Keys.NULL)
    assert focused() == ["Assembly", hot]
    for key, row in ((Keys.END, -1), (Keys.HOME, 0), (Keys.ARROW_DOWN, 1)):
        page.type(key)
        assert focused() == ["Assembly", rows[row]]
    page.type(Keys.SHIFT, Keys.TAB)
    assert focused()[0] == "Source"
    for key in (Keys.TAB, Keys.ESCAPE):
        page.all("[aria-label=Assembly] .row")[5].send_keys(key)
        assert focused()[0] not in ("Source", "Assembly")


def test_a_long_method_opens_on_its_hottest_instruction(jitscope, page, dotnet, program):
    jitscope("record", "--", dotnet(), program("Cases"), "huge", 0.5)
    whole = jitscope.json("annotate", "Huge.All")["instructions"]
    jitscope("report", "--html", "huge.html")
    file = jitscope.folder / "huge.html"
    assert len(whole) > 10_000 and file.stat().st_size < 1_000_000

    most = max(instruction["total_share"] for instruction in whole)
    for width in (WIDE, NARROW):
        page.open(file, "#method=Huge.All", width, height=600)
        assert page.in_sight(HOT_ROW) and page.in_sight("[aria-label=Source] .linked")
        assert percent(page.text(HOT_ROW)) == pytest.approx(100 * most, abs=0.06)
        source, assembly = page.boxes(".pane")
        assert (assembly["top"] >= source["bottom"]) == (width == NARROW)
    shown = len(page.texts("[aria-label=Assembly] .row:not(.heading)"))
    assert f"the other {len(whole) - shown:,} instructions" in page.text()
    assert "`" not in page.text("section p")


def test_phases(jitscope, page, dotnet, program):
    jitscope("record", "--", dotnet(), program("Workloads"), "phases", 2.5)
    found = jitscope.json("phases", "--html", "phases.html")
    page.open(jitscope.folder / "phases.html")
    assert page.text("h1") == found["conclusion"]
    assert page.texts("h2")[:2] == ["Phases", "Timeline"]
    assert len(page.rows("Phases")) == len(found["phases"])
    assert page.texts("section:first-of-type .worse") == ["Stale: "] * len(found["stale"])
    assert page.all("[aria-label='Samples over time'] path")
    page.assert_fits()


def test_a_window_without_samples(jitscope, page, folder):
    report = jitscope.json("report", "-i", folder / "jitscope.rec", "--to", 1e-6,
                           "--html", "empty.html")
    page.open(jitscope.folder / "empty.html")
    assert page.text("h1") == report["conclusion"] and page.texts("h2") == []
    page.assert_fits()
