"""Whether compare tells PGO off from the default and equal configurations from different ones, and
how near to the truth phases puts a boundary."""
import json
import tempfile
from typing import Any

import harness

AA_COMPARISONS = 8
AA_RIVALS = 5


def jitscope_json(folder: str, command: str, *arguments: harness.Word) -> Any:
    return json.loads(harness.run([harness.JITSCOPE, command, "--json", *arguments], folder).stdout)


def bench_shapes(folder: str, workloads: list[str]) -> None:
    document = jitscope_json(folder, "compare", "--config", "default:", "--config",
                             "no-pgo:TieredPGO=0", "--metric", "batch_us=([0-9.]+)", "--budget", 20,
                             "--run-seconds", 1, "--", *workloads, "shapes", 600)
    off = document["configs"][1]
    harness.figure(f"shapes: PGO off over the default ({off['verdict']})", off["ratio"], "x")
    harness.figure("  the interval's lower end", off["ratio_low"], "x", at_least=1)
    if off["break_even_s"]:
        harness.figure("  run length from which PGO pays", off["break_even_s"], "s")


def bench_equals(folder: str, workloads: list[str]) -> None:
    """Short whole runs: they afford the most looks, and so the most chances of a false verdict."""
    configs = [word for rival in range(AA_RIVALS + 1) for word in ("--config", f"same-{rival}:")]
    rivals = []
    for _ in range(AA_COMPARISONS):
        document = jitscope_json(folder, "compare", "--fresh", "--budget", 7, *configs,
                                 "--", *workloads, "stencil", 0.001)
        rivals += document["configs"][1:]
    wrong = sum(rival["verdict"] in ("faster", "slower") for rival in rivals)
    harness.figure(f"A/A: faster or slower, of {len(rivals)} verdicts", 100 * wrong / len(rivals),
                   "%", at_most=5)
    harness.figure("  runs behind each", sum(rival["runs"] for rival in rivals) / len(rivals))


def bench_phases(folder: str, workloads: list[str]) -> None:
    seconds = 3
    harness.run([harness.JITSCOPE, "record", "--", *workloads, "phases", seconds], folder)
    document = jitscope_json(folder, "phases")
    last = document["phases"][-1]
    truth = last["end_s"] - seconds * 2 / 3
    harness.figure("phases: the boundary's error, of the run's length",
                   100 * abs(last["start_s"] - truth) / last["end_s"], "%", at_most=10)
    harness.figure("  stale methods named", len(document["stale"]), at_least=1)


def main() -> None:
    workloads = [harness.dotnet(), harness.program("Workloads")]
    with tempfile.TemporaryDirectory() as folder:
        bench_shapes(folder, workloads)
        bench_equals(folder, workloads)
        bench_phases(folder, workloads)


if __name__ == "__main__":
    main()
