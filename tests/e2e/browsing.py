"""Pages in headless Chromium. Tests get one through the fixture `page`."""
import fcntl
import itertools
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from conftest import Jitscope

WIDE, NARROW = 1400, 800
VISITS = itertools.count()

# What is wrong with the layout, as a list of sentences.
LAYOUT_FAULTS = """
const faults = [], root = document.documentElement;
if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");
for (const holder of document.querySelectorAll(".scroll"))
    if (holder.scrollWidth > holder.clientWidth) faults.push("cut off: " + holder.innerText);
for (const text of document.querySelectorAll("svg text")) {
    const {a, b} = text.getScreenCTM(), size = parseFloat(getComputedStyle(text).fontSize);
    if (Math.hypot(a, b) * size < 11) faults.push("too small: " + text.textContent);
}
if (/undefined|NaN|\\[object|Infinity/.test(document.querySelector("main").innerText))
    faults.push("a value is missing");
return faults;
"""


def chromium():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def resize(self, width, height=800):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", dict(
            width=width, height=height, deviceScaleFactor=1, mobile=False))

    def open(self, path, fragment="", width=WIDE, height=800):
        """A new query makes the browser load the page, and not only follow its fragment."""
        self.resize(width, height)
        self.driver.get(f"{path.as_uri()}?{next(VISITS)}{fragment}")
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    @property
    def fragment(self):
        return self.run("return decodeURIComponent(location.hash)")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector="main"):
        assert self.all("main img, main script") == []
        return "\n".join(self.texts(selector))

    def rows(self, title):
        """The table in the section of that title, each row's texts by their column's heading."""
        return self.run("""
            const table = [...document.querySelectorAll("section")]
                .find(e => e.firstChild.textContent === arguments[0]).querySelector("table");
            const [head, ...rows] = [...table.rows].map(r => [...r.cells].map(c => c.textContent));
            return rows.map(row => Object.fromEntries(row.map((text, i) => [head[i], text])));
            """, title)

    def boxes(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(e => e.getBoundingClientRect().toJSON())", selector)

    def in_sight(self, selector):
        """Whether it is on the screen without scrolling, and under nothing else."""
        return self.run("""
            const element = document.querySelector(arguments[0]);
            const box = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(box.left + 8, box.top + 10));
            """, selector)

    def press(self, label):
        """Works the first button or link whose text starts so, from the keyboard."""
        self.run("return [...document.querySelectorAll('main a, main button, #theme')]"
                 ".find(e => e.textContent.startsWith(arguments[0]))", label).send_keys(Keys.ENTER)
        self.settle()

    def type(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def search(self, label, query):
        self.run("const box = arguments[0]; box.value = arguments[1];"
                 "box.dispatchEvent(new Event('input'))",
                 self.all(f"input[aria-label={label}]")[0], query)

    def assert_fits(self):
        """Leaves the window narrow."""
        for width in (WIDE, NARROW):
            self.resize(width)
            self.settle()
            faults = self.run(LAYOUT_FAULTS)
            assert faults == [], f"at {width} pixels: {faults}"

    def assert_quiet(self):
        """The browser logged nothing, and asked for nothing but the pages."""
        logged = self.driver.get_log("browser")
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        assert logged == [], logged
        requests = [event["params"] for event in events
                    if event["method"] == "Network.requestWillBeSent"]
        own = [request["request"]["url"] for request in requests
               if request["documentURL"].startswith("file:")]
        assert all(re.search(r"\.html\?\d+$", url) or url == "data:," for url in own), own


def made_once(tmp_path_factory, name, make):
    """The folder in which make(jitscope) has run, once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock, tempfile.TemporaryDirectory(prefix="e2e") as temporary:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "made").exists():
            make(Jitscope(folder, Path(temporary)))
            (folder / "made").touch()
    return folder


def part_pattern(name):
    return re.compile(f'<script type="application/json" data-part="{name}">(.*?)</script>\n')


def read_parts(path, name):
    return [json.loads(text) for text in part_pattern(name).findall(path.read_text())]


def copy_with_parts(path, copy, **parts):
    """A page with other data, for a state that would take minutes of measuring to reach."""
    text = path.read_text()
    for name, documents in parts.items():
        new = "".join(f'<script type="application/json" data-part="{name}">'
                      + json.dumps(document).replace("<", "\\u003c") + "</script>\n"
                      for document in documents)
        text = part_pattern(name).sub("", text).replace("<script>", new + "<script>", 1)
    copy.write_text(text)
    return copy
