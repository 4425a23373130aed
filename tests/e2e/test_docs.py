"""The manual's links lead somewhere, and it has every command and option."""
import re

from conftest import ROOT
from test_cli import commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def long_options(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):]+)\)", prose(page))]
    assert links
    broken = [(page, link) for page, link in links if not resolves(page, link)]
    assert [f"{page.relative_to(ROOT)}: {link}" for page, link in broken] == []


def test_every_command_has_its_page(jitscope):
    assert {page.stem for page in (ROOT / "docs/commands").glob("*.md")} == set(commands(jitscope))


def test_every_long_option_is_mentioned(jitscope):
    mentioned = long_options("\n".join(page.read_text() for page in PAGES))
    offered = [(command, option) for command in commands(jitscope)
               for option in sorted(long_options(jitscope(command, "--help").stdout))]
    assert offered
    assert [(command, option) for command, option in offered if option not in mentioned] == []
