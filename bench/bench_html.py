"""The page of a large profile: its size, and the time that it takes to open beside an empty one."""
import os
import statistics
import tempfile
from pathlib import Path

from harness import JITSCOPE, Run, figure, roslyn, run


def browse(page: Path, *options: str) -> Run:
    with tempfile.TemporaryDirectory() as user_data:
        return run(["chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-sync",
                    "--disable-background-networking", "--disable-component-update",
                    "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={user_data}",
                    *(["--no-sandbox"] if os.geteuid() == 0 else []),
                    f"--screenshot={user_data}/page.png", *options, page.as_uri()])


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    run([JITSCOPE, "record", "-g", "--", *roslyn(folder)], cwd=folder)
    written = run([JITSCOPE, "report", "--html", "roslyn.html"], cwd=folder)
    (folder / "empty.html").write_text("<p>empty</p>")
    # Not timed, since printing the document takes longer than drawing it.
    assert "<h2>Flame graph" in browse(folder / "roslyn.html", "--dump-dom").stdout
    rounds = [(browse(folder / "empty.html").seconds, browse(folder / "roslyn.html").seconds)
              for _ in range(3)]
    empty, full = (statistics.median(times) for times in zip(*rounds))

    figure("Roslyn's page", (folder / "roslyn.html").stat().st_size / 1e6, "MB", at_most=10)
    figure("writing it", written.seconds, "s")
    figure("starting Chromium and drawing it", full, "s")
    figure("over starting Chromium and drawing an empty page", full / empty, "x")
    figure("the page's own part of that", full - empty, "s", at_most=2)
