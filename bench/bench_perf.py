"""`jitscope perf` beside the manual recipe, on Roslyn: the wait, and the files."""
import tempfile
import time
from pathlib import Path

from harness import JITSCOPE, figure, roslyn, run


def timed_after(command: list[str], folder: Path, env: dict[str, str]) -> float:
    """Seconds from the program's end, when it touches a file, to the end of the whole command."""
    done = folder / "done"
    run([*command, "sh", "-c", '"$@" && touch done', "sh", *roslyn(folder)], cwd=folder, env=env)
    return time.time() - done.stat().st_mtime


def files_in(folder: Path) -> int:
    return sum(1 for path in folder.rglob("*") if not path.is_dir())


with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
    manual, ours = Path(first), Path(second)
    # HOME holds perf's build-id cache, which both routes' files may end up in.
    settings = {"HOME": first, "DOTNET_PerfMapEnabled": "1", "DOTNET_PerfMapJitDumpPath": first,
                "DOTNET_PerfMapStubGranularity": "4"}
    manual_s = timed_after(["perf", "record", "-k", "1", "--"], manual, settings)
    manual_s += run(["perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data"], cwd=manual,
                    env=settings).seconds
    ours_s = timed_after([JITSCOPE, "perf", "--"], ours, {"HOME": second})

    figure("manual recipe: post-processing", manual_s, "s")
    figure("jitscope perf: post-processing", ours_s, "s")
    figure("post-processing, times faster", manual_s / ours_s, "x", at_least=5)
    figure("manual recipe: jitted-*.so files", len(list(manual.glob("jitted-*.so"))))
    figure("manual recipe: files, with the build-id cache", files_in(manual))
    figure("jitscope perf: files, with the build-id cache", files_in(ours))
    figure("files, as a fraction of the manual recipe's", files_in(ours) / files_in(manual),
           at_most=0.2)
