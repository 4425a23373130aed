"""Whether any decision of the default search changes what generated methods compute.

The experimental settings run too, to show that a miscompile is caught. SEED and SCALE in the
environment give other methods and more of them.
"""
import os
import tempfile
from collections import Counter
from pathlib import Path

from generated import PROFILED, UNTIERED, Trial, build, run
from harness import dotnet, figure

SEED = int(os.environ.get("SEED", "2"))
SCALE = float(os.environ.get("SCALE", "1"))
# The runtime, how it compiles, and the number of methods: the agent steers 256 at most.
BATCHES = [(10, UNTIERED, 80), (10, PROFILED, 40), (9, UNTIERED, 30), (11, UNTIERED, 30),
           (8, UNTIERED, 20)]


def subject(trial: Trial) -> str:
    return trial.variant if trial.variant.startswith("knob:") else trial.variant.split(":")[0]


def main() -> None:
    safe: list[Trial] = []
    unsafe: list[Trial] = []
    reached: Counter[str] = Counter()
    for index, (major, settings, count) in enumerate(BATCHES):
        with tempfile.TemporaryDirectory() as folder:
            assembly = build(Path(folder), SEED + index, min(int(SCALE * count), 256), dotnet(8))
            trials = run(dotnet(major), assembly, "all,experimental", settings)
        for trial in trials:
            if trial.verdict in ("differs", "crashed"):
                print(f".NET {major}, seed {SEED + index}, {trial.method} {trial.verdict}: "
                      f"{trial.variant or 'the default'}", flush=True)
            # Under a live profile the code differs from process to process anyway.
            if settings is UNTIERED and trial.sort == "safe":
                reached[subject(trial)] += trial.code == "new"
        safe += [trial for trial in trials if trial.sort in ("safe", "mixed")]
        unsafe += [trial for trial in trials if trial.sort == "experimental"]

    for name, times in sorted(reached.items()):
        figure(f"methods whose untiered code changed, by {name}", times)
    figure("methods", sum(min(int(SCALE * count), 256) for _, _, count in BATCHES))
    figure("safe variants applied", sum(trial.verdict != "void" for trial in safe))
    figure("safe variants that miscompiled",
           sum(trial.verdict in ("differs", "crashed") for trial in safe), at_most=0)
    figure("experimental variants applied", sum(trial.verdict != "void" for trial in unsafe))
    figure("miscompiles by JitOptRepeat",
           sum(trial.verdict == "differs" and "JitOptRepeat" in trial.variant for trial in unsafe),
           at_least=1)


main()
