"""What exploration gains on examples/Kernels, or on another suite, as a Markdown table.

KERNELS_SUITE names any BenchmarkDotNet project or assembly, and KERNELS_FILTER globs for --filter.
KERNELS_BUDGET is the seconds for each kernel. The default keeps the bench short, and confirms only
large gains; explore's own default of 60 takes twenty minutes. KERNELS_STORE names a store to keep,
so that a later run with a larger budget continues.
"""
import json
import os
import statistics
import tempfile
from typing import Any

from harness import JITSCOPE, figure, program, run


def cell(text: str) -> str:
    return text.replace("|", "\\|").replace("<", "&lt;")


def short(method: str) -> str:
    """Its type and name, with no namespace or type arguments."""
    plain, depth = "", 0
    for letter in method:
        depth += letter == "<"
        plain += "" if depth else letter
        depth -= letter == ">"
    return ".".join(plain.split(".")[-2:])


def row(benchmark: dict[str, Any]) -> str:
    best = benchmark["best"]
    method = short(benchmark["method"]["name"]) if benchmark["status"] == "explored" else ""
    time, changes = "", cell(benchmark["reason"] or "").split(". ")[0]
    if best["verdict"] == "faster":
        time = f"**{best['ratio']:.2f}** [{best['ratio_low']:.2f}, {best['ratio_high']:.2f}]"
        changes = cell("; ".join(best["changes"]))
    elif benchmark["status"] == "explored":
        changes = "nothing confirmed"
    name = benchmark["name"].removeprefix("Kernels.")
    variants = max(len(benchmark["experiments"]) - 1, 0)
    return f"| {name} | {cell(method)} | {variants} | {time} | {changes} |"


def main() -> None:
    budget = float(os.environ.get("KERNELS_BUDGET", 8))
    suite = os.environ.get("KERNELS_SUITE")
    filters = [f"--filter={glob}" for glob in os.environ.get("KERNELS_FILTER", "").split()]
    with tempfile.TemporaryDirectory() as folder:
        store = os.environ.get("KERNELS_STORE", folder)
        document = json.loads(run([JITSCOPE, "explore", "--json", "--bdn", program("Kernels"),
                                   "--budget", budget, "--store", store],
                                  env={"XDG_CACHE_HOME": folder}).stdout)

    kernels = sorted(document["benchmarks"], key=lambda kernel: float(kernel["best"]["ratio"]))
    print("| Kernel | Hot method | Variants | Time over the default's | Winner |")
    print("|---|---|--:|---|---|")
    print("\n".join(map(row, kernels)) + "\n")

    gains = [kernel["best"]["ratio"] for kernel in kernels if kernel["best"]["verdict"] == "faster"]
    figure(f"kernels, at {budget:g} s each", len(kernels), at_least=15)
    figure("  with a confirmed gain", len(gains))
    figure("  geometric mean of the time, counting 1 where none was found",
           statistics.geometric_mean(gains + [1] * (len(kernels) - len(gains))), "x")


if __name__ == "__main__":
    main()
