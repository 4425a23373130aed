"""Each kind of page, made from a real run and driven in headless Chromium."""
import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

METHOD = "</script><img src=name onerror=alert(1)>"
ARGUMENT = "<img src=argument onerror=alert(1)>"
METRIC = ["--metric", "batch_us=([0-9.]+)"]


@pytest.fixture(scope="module")
def browser():
    chromedriver = shutil.which("chromedriver")
    if not chromedriver:
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
                 "window-size=1400,1000", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(chromedriver), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector="main"):
        assert self.all("main img, main script") == []
        return "\n".join(self.texts(selector))

    def press(self, label):
        """Works a button or a link from the keyboard, and lets the page answer."""
        self.driver.execute_script(
            "return [...document.querySelectorAll('main a, main button, #theme')]"
            ".find(e => e.textContent === arguments[0])", label).send_keys(Keys.ENTER)
        self.driver.execute_async_script("setTimeout(arguments[0], 50)")

    def type(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)


@pytest.fixture
def page(browser):
    """Afterwards, checks that the browser logged nothing and asked for nothing but the page."""
    yield Page(browser)
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event["params"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
    own = [request["request"]["url"] for request in requests
           if request["documentURL"].startswith("file:")]
    assert own and all(url.endswith(".html") or url == "data:," for url in own)


@pytest.fixture
def markup(dotnet, program):
    return lambda batches: ["--", dotnet(), program("Markup"), batches, ARGUMENT]


def test_profile(jitscope, page, markup):
    jitscope("record", "-g", *markup(800))
    report = jitscope.json("report", "--html", "profil é.html")
    file = jitscope.folder / "profil é.html"
    page.open(file)
    assert page.text("h1") == report["conclusion"]
    assert report["command"] in page.text() and ARGUMENT not in page.text()

    assert page.texts("tbody a")[0] == "Hot.Sum"
    page.press("Method")
    assert page.texts("tbody a")[0] != "Hot.Sum"
    page.type("/")
    page.type("SRC=NAME")
    [name] = page.texts("section:first-of-type tbody a")
    assert METHOD in name
    page.press(name)
    assert METHOD in page.text("h3") and "imul" in page.text("[aria-label=Assembly]")

    page.open(file, "#method=Hot.Sum")
    source = page.text("[aria-label=Source]")
    assert "<!--<script><img src=line>" in source and "<img src=path" in source
    assert page.all(".arrows .back")
    next(row for row in page.all("[aria-label=Source] .row") if "i / divisor" in row.text).click()
    assert "idiv" in page.text("[aria-label=Assembly] .linked")

    frames = len(page.all(".flame button"))
    page.all(".flame button")[0].send_keys(Keys.ARROW_DOWN)
    page.type(Keys.ENTER)
    assert "Zoomed to" in page.text()
    page.type(Keys.ESCAPE)
    assert "Zoomed to" not in page.text() and len(page.all(".flame button")) == frames
    assert page.all("[aria-label='Samples over time'] path")

    light = page.all("body")[0].value_of_css_property("background-color")
    page.press("Light / dark")
    assert page.all("body")[0].value_of_css_property("background-color") != light

    explained = jitscope.json("explain", "--html", "findings.html")
    page.open(jitscope.folder / "findings.html")
    assert page.text("h1") == explained["conclusion"] and page.texts("h2")[0] == "Findings"
    number, finding = next((i, finding) for i, finding in enumerate(explained["findings"], 1)
                           if (finding["kind"], finding["method"]) == ("division", "Hot.Sum"))
    assert finding["remedy"] in page.text(".findings")
    page.open(jitscope.folder / "findings.html", f"#method=Hot.Sum&finding={number}")
    assert "division" in page.text("[aria-label=Source] .linked")
    assert "idiv" in page.text("[aria-label=Assembly] .linked")


def test_phases(jitscope, page, dotnet, program):
    jitscope("record", "--", dotnet(), program("Workloads"), "phases", 2.5)
    found = jitscope.json("phases", "--html", "phases.html")
    page.open(jitscope.folder / "phases.html")
    assert page.text("h1") == found["conclusion"]
    assert page.texts("h2")[:2] == ["Timeline", "Phases"]
    assert len(page.all("section:nth-of-type(2) tbody tr")) == len(found["phases"])
    assert page.texts("section:nth-of-type(2) .worse") == ["Stale: "] * len(found["stale"])


def test_comparison(jitscope, page, markup):
    result = jitscope.json("compare", "--html", "compare.html", "--budget", 3, *METRIC,
                           "--config", "<b>:", "--config", "off:TieredPGO=0", *markup(150))
    page.open(jitscope.folder / "compare.html")
    assert page.text("h1") == result["benchmarks"][0]["conclusion"]
    assert page.texts("section:first-of-type td:first-child")[0] == "<b>"
    dots = page.all("section:first-of-type td:nth-child(3) circle")
    assert len(dots) == sum(len(c["figures"]["metric"]["values"]) for c in result["configs"]) > 0
    assert len(page.all("path.warmup")) == 2
    page.press("peak memory")
    median = float(page.texts("section:first-of-type td:nth-child(4)")[0].removesuffix(" MB"))
    expected = result["configs"][0]["figures"]["peak_memory_bytes"]["median"] / 1e6
    assert median == pytest.approx(expected, rel=0.01)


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
