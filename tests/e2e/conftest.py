"""Fixtures for the end-to-end tests, which drive build/jitscope on real runtimes."""
import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "build" / "jitscope"
NOBODY = 65534


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker is left alone with them."""
    items.sort(key=lambda item: item.path.name != "test_suite.py")


def thorough(*values):
    """One set of a test's parameters that CI leaves out."""
    return pytest.param(*values, marks=pytest.mark.thorough)


@functools.cache
def script(name, *arguments):
    command = [ROOT / "scripts" / name, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Jitscope:
    """Runs jitscope in a folder of the test's own, with a TMPDIR of its own."""

    def __init__(self, folder, temporary, binary=BINARY, **spawn):
        self.folder = folder
        self.temporary = temporary
        self.binary = binary
        self.spawn = spawn

    def start(self, *arguments, env=None, **options):
        """Returns the Popen; both outputs are text pipes unless the options say otherwise."""
        defaults = dict(cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, text=True, errors="replace")
        return subprocess.Popen(
            [self.binary, *map(str, arguments)],
            env=os.environ | {"TMPDIR": str(self.temporary)} | (env or {}),
            **(defaults | self.spawn | options))

    def __call__(self, *arguments, status=0, timeout=200, **options):
        """Runs to the end and checks the exit status, unless that is None."""
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"exit {process.returncode}\n{err}"
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, command, *arguments, **options):
        document = json.loads(self(command, "--json", *arguments, **options).stdout)
        assert document["schema"] == 1
        return document


@pytest.fixture
def jitscope(tmp_path):
    # Short, since a socket's path has to fit in 108 bytes.
    with tempfile.TemporaryDirectory(prefix="e2e") as temporary:
        yield Jitscope(tmp_path, Path(temporary))


@pytest.fixture
def unprivileged():
    """Like `jitscope`, but never root. The checkout may be private, so it runs a copy."""
    with tempfile.TemporaryDirectory(prefix="e2e") as name:
        home = Path(name)
        for folder in ("bin", "work", "tmp"):
            (home / folder).mkdir()
        for file in (BINARY, *BINARY.parent.glob("*.so"), *BINARY.parent.glob("*.dll")):
            shutil.copy(file, home / "bin")
        spawn = {}
        if os.geteuid() == 0:
            spawn = dict(user=NOBODY, group=NOBODY, extra_groups=[])
            for folder in (home, home / "work", home / "tmp"):
                os.chown(folder, NOBODY, NOBODY)
        yield Jitscope(home / "work", home / "tmp", home / "bin" / "jitscope", **spawn)


@pytest.fixture(scope="session")
def dotnet():
    """dotnet(9) is the path of a `dotnet` that has .NET 9 alone; dotnet() has .NET 10."""
    return lambda major=10: script("runtime", major)


@pytest.fixture(scope="session")
def program():
    """program("Workloads") builds that example or test program, and is its assembly's path."""
    return lambda name, configuration="Release": script("program", name, configuration)


@pytest.fixture(scope="session")
def chromium():
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not installed")
    import browsing  # Selenium is slow to load, and most tests do without it.
    with browsing.chromium() as driver:
        yield browsing.Page(driver)


@pytest.fixture
def page(chromium):
    yield chromium
    chromium.assert_quiet()
