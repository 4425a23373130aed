"""What exploration gains on examples/Kernels, or on another suite, as a Markdown table.

KERNELS_SUITE names any BenchmarkDotNet project or assembly, and KERNELS_FILTER globs for --filter.
KERNELS_BUDGET is the seconds for each kernel. The default keeps the bench short, and confirms only
large gains; explore's own default of 60 takes twenty minutes. KERNELS_STORE names a store to keep,
so that a later run with a larger budget continues.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from typing import Any, Optional

from harness import JITSCOPE, figure, program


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


@dataclass
class Kernel:
    name: str
    entries: list[dict[str, Any]]  # one for each of its methods
    combined: Optional[dict[str, Any]]

    def winners(self) -> list[dict[str, Any]]:
        return [entry for entry in self.entries if entry["best"]["verdict"] == "faster"]

    def result(self) -> Optional[dict[str, Any]]:
        """What was confirmed: its winners together, or else the best of them."""
        if self.combined and self.combined["verdict"] == "faster":
            return self.combined
        bests: list[dict[str, Any]] = [entry["best"] for entry in self.winners()]
        bests.sort(key=lambda best: float(best["ratio"]))
        return bests[0] if bests else None

    def ratio(self) -> float:
        result = self.result()
        return float(result["ratio"]) if result else 1.0

    def row(self) -> str:
        result, first = self.result(), self.entries[0]
        shown = [entry for entry in self.winners() if result is self.combined
                 or entry["best"] is result] or [first]
        methods = ", ".join(short(entry["method"]["name"]) for entry in shown if entry["method"])
        time, changes = "", (first["reason"] or "nothing confirmed").split(". ")[0]
        if result:
            time = (f"**{result['ratio']:.2f}** "
                    f"[{result['ratio_low']:.2f}, {result['ratio_high']:.2f}]")
            changes = "; ".join(change for entry in shown for change in entry["best"]["changes"])
        variants = sum(max(len(entry["experiments"]) - 1, 0) for entry in self.entries)
        return (f"| {cell(self.name.removeprefix('Kernels.'))} | {cell(methods)} | {variants} "
                f"| {time} | {cell(changes)} |")


def explore(budget: float) -> list[Kernel]:
    suite = os.environ.get("KERNELS_SUITE") or program("Kernels")
    filters = [f"--filter={glob}" for glob in os.environ.get("KERNELS_FILTER", "").split()]
    with tempfile.TemporaryDirectory() as folder:
        store = os.environ.get("KERNELS_STORE", folder)
        # A benchmark that fails makes the status 1, and still counts.
        output = subprocess.run([JITSCOPE, "explore", "--json", "--bdn", suite, *filters,
                                 f"--budget={budget:g}", "--store", store], check=False,
                                env=os.environ | {"XDG_CACHE_HOME": folder},
                                stdout=subprocess.PIPE).stdout
    document = json.loads(output or sys.exit(f"{suite} could not be explored"))
    combined = {each["name"]: each for each in document["combined"]}
    kernels: dict[str, Kernel] = {}
    for entry in document["benchmarks"]:
        name = entry["name"]
        kernels.setdefault(name, Kernel(name, [], combined.get(name))).entries.append(entry)
    return sorted(kernels.values(), key=Kernel.ratio)


def main() -> None:
    budget = float(os.environ.get("KERNELS_BUDGET", 8))
    kernels = explore(budget)
    print("| Kernel | Method | Variants | Time over the default's | Winner |")
    print("|---|---|--:|---|---|")
    print("\n".join(map(Kernel.row, kernels)) + "\n")

    figure(f"kernels, at {budget:g} s each", len(kernels))
    figure("  with a confirmed gain", sum(kernel.ratio() < 1 for kernel in kernels))
    figure("  geometric mean of the time, counting 1 where none was found",
           statistics.geometric_mean(map(Kernel.ratio, kernels)), "x",
           at_most=0.95 if "KERNELS_SUITE" in os.environ else 0.9)


if __name__ == "__main__":
    main()
