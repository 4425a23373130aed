"""Variants judged in a minute, against one default BenchmarkDotNet run for each variant."""
import json
import re
import shutil
import tempfile
from pathlib import Path

from harness import JITSCOPE, ROOT, figure, run

BENCHMARK = "Kernels.Numerics.Stencil"
BUDGET_SECONDS = 45


def build(folder: Path) -> Path:
    """BenchmarkDotNet builds inside the project's folder, so it gets a copy."""
    project = folder / "Kernels"
    shutil.copytree(ROOT / "examples" / "Kernels", project,
                    ignore=shutil.ignore_patterns("bin", "obj"))
    shutil.copy(ROOT / "Directory.Build.props", folder)
    run(["dotnet", "build", "-c", "Release", "-o", "bin/out", "--disable-build-servers"], project)
    return project


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        project = build(Path(name))
        # Each side starts from the built suite, and pays for whatever it generates from that.
        ours = run([JITSCOPE, "explore", "--json", "--bdn", "bin/out/Kernels.dll", "--filter",
                    BENCHMARK, "--vary", "cse", "--budget", BUDGET_SECONDS], project,
                   {"XDG_CACHE_HOME": name})
        theirs = run(["dotnet", "bin/out/Kernels.dll", "--filter", BENCHMARK], project)

    measuring = re.search(r"^Run time: \S+ \(([0-9.]+) sec\), executed benchmarks: 1$",
                          theirs.stdout, re.MULTILINE)
    if not measuring or "WorkloadResult" not in theirs.stdout:
        raise SystemExit(f"BenchmarkDotNet measured nothing:\n{theirs.stdout[-2000:]}")
    default, *variants = json.loads(ours.stdout)["benchmarks"][0]["experiments"]
    judged = [variant for variant in variants if variant["ratio"] is not None]
    rate = 60 * len(judged) / ours.seconds

    figure(f"{BENCHMARK}: CSEs in the default", default["num_cse"])
    figure("  variants measured, or identical to a measured one", len(judged))
    figure("  distinct codes among them", len({variant["code_hash"] for variant in judged}))
    figure("  jitscope, with preparation and confirmation", ours.seconds, "s")
    figure("  one default BenchmarkDotNet run", theirs.seconds, "s")
    figure("  variants judged in a minute", rate)
    figure("  over BenchmarkDotNet's", rate * theirs.seconds / 60, "x", at_least=50)
    figure("  over BenchmarkDotNet's, were its build free", rate * float(measuring[1]) / 60, "x")


if __name__ == "__main__":
    main()
