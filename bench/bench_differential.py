"""Whether any decision of the default search changes what generated methods compute.

The experimental settings run too, to show that a miscompile is caught. SEED and SCALE in the
environment give other methods and more of them, RUNTIMES (such as "9 11") only some runtimes, and
VARY only some kinds, as for --vary.
"""
import os
import tempfile
from collections import Counter
from pathlib import Path

from generated import PROFILED, UNTIERED, Trial, build, run
from harness import dotnet, figure

SEED = int(os.environ.get("SEED", "2"))
SCALE = float(os.environ.get("SCALE", "1"))
RUNTIMES = os.environ.get("RUNTIMES", "8 9 10 11").split()
VARY = os.environ.get("VARY", "all,experimental")
# The runtime, how it compiles, and the number of methods of each family. The agent steers 256.
BATCHES = [(10, UNTIERED, 80, 40), (10, PROFILED, 40, 40), (9, UNTIERED, 30, 20),
           (11, UNTIERED, 30, 20), (8, UNTIERED, 20, 20), (9, PROFILED, 0, 20),
           (11, PROFILED, 0, 20), (8, PROFILED, 0, 20)]


def subject(trial: Trial) -> str:
    kind = trial.variant.split(":")[0]
    if kind == "inline":
        return f"inline={trial.variant.split('=')[1]}"
    return trial.variant if kind in ("knob", "recompile", "unroll") else kind


def main() -> None:
    safe: list[Trial] = []
    unsafe: list[Trial] = []
    reached: Counter[str] = Counter()
    applied: Counter[str] = Counter()
    methods = 0
    for index, (major, settings, *counts) in enumerate(BATCHES):
        if str(major) not in RUNTIMES:
            continue
        count, bold = (min(int(SCALE * each), 128) for each in counts)
        total = count + bold + bold // 2
        methods += total
        with tempfile.TemporaryDirectory() as folder:
            assembly = build(Path(folder), SEED + index, count, dotnet(8), bold=bold)
            trials = run(dotnet(major), assembly, VARY, settings)
        print(f".NET {major}, {'untiered' if settings is UNTIERED else 'profiled'}: {total} "
              f"methods, {dict(Counter(trial.verdict for trial in trials))}", flush=True)
        for trial in trials:
            if trial.verdict in ("differs", "crashed"):
                print(f".NET {major}, seed {SEED + index}, {trial.method} {trial.verdict}: "
                      f"{trial.variant or 'the default'}", flush=True)
            # Under a live profile the code differs from process to process anyway.
            if settings is UNTIERED and trial.sort == "safe":
                reached[subject(trial)] += trial.code == "new"
            if trial.verdict == "same":
                applied.update({change.split(":")[0] for change in trial.variant.split(",")
                                if ":" in change})
        safe += [trial for trial in trials if trial.sort in ("safe", "mixed")]
        unsafe += [trial for trial in trials if trial.sort == "experimental"]

    for name, times in sorted(reached.items()):
        figure(f"methods whose untiered code changed, by {name}", times)
    for name, times in sorted(applied.items()):
        figure(f"variants applied with a change of {name}", times)
    figure("methods", methods)
    figure("safe variants applied", sum(trial.verdict != "void" for trial in safe))
    figure("safe variants that miscompiled",
           sum(trial.verdict in ("differs", "crashed") for trial in safe), at_most=0)
    figure("experimental variants applied", sum(trial.verdict != "void" for trial in unsafe))
    figure("miscompiles by JitOptRepeat",
           sum(trial.verdict == "differs" and "JitOptRepeat" in trial.variant for trial in unsafe),
           at_least=1 if "experimental" in VARY else None)


main()
