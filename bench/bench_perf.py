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


def manual_recipe(granularity: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as name:
        # HOME holds perf's build-id cache, which both routes' files may end up in.
        settings = {"HOME": name, "DOTNET_PerfMapEnabled": "1", "DOTNET_PerfMapJitDumpPath": name,
                    "DOTNET_PerfMapStubGranularity": str(granularity)}
        seconds = timed_after(["perf", "record", "-k", "1", "--"], Path(name), settings)
        seconds += run(["perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data"], cwd=name,
                       env=settings).seconds
        return seconds, files_in(Path(name))


with tempfile.TemporaryDirectory() as home:
    ours_s = timed_after([JITSCOPE, "perf", "--"], Path(home), {"HOME": home})
    ours_files = files_in(Path(home))
figure("jitscope perf: post-processing", ours_s, "s")
figure("  files, with the build-id cache", ours_files)

# .NET 10.0.12 writes a whole jitdump only under such a setting.
for stubs, setting in (("naming each stub", 2), ("naming no stub", 4)):
    manual_s, manual_files = manual_recipe(setting)
    figure(f"manual recipe, {stubs}: post-processing", manual_s, "s")
    figure("  files, with the build-id cache", manual_files)
    figure("  over jitscope's time", manual_s / ours_s, "x", at_least=5)
    figure("  jitscope's files, as a fraction of these", ours_files / manual_files, at_most=0.2)
