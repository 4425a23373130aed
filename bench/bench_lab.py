"""How fast variants are judged in a live process, and how well PerfScore predicts their time."""
import statistics

import harness

SLICES = 9


def ranks(values: list[float]) -> list[float]:
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]


def main() -> None:
    run = harness.run([harness.ROOT / "build" / "bench" / "lab_trials", SLICES, 8,
                       "batch_us=([0-9.]+)", harness.dotnet(), harness.program("Workloads"),
                       "stencil", 600])
    lines = [line.split() for line in run.stdout.splitlines()]
    totals = {line[0]: float(line[1]) for line in lines if len(line) == 2}
    variants = [[float(word) for word in line[1:]] for line in lines if line[0] == "variant"]
    sizes, scores, ratios, spreads = (list(column) for column in zip(*variants))

    harness.figure("stencil: subsets of CSEs built", totals["subsets"])
    harness.figure("  distinct codes among them", len(variants))
    harness.figure("  survey and warm-up", totals["survey_s"] + totals["warm_up_s"], "s")
    harness.figure("  one swap, with its hash, score and listing",
                   1000 * totals["build_s"] / totals["subsets"], "ms")
    harness.figure(f"  all of them, and {SLICES} paired slices of each distinct code",
                   run.seconds, "s", at_most=60)
    harness.figure("  noise of one paired slice", 100 * statistics.median(spreads), "%")
    harness.figure("  rank correlation of PerfScore with time",
                   statistics.correlation(ranks(scores), ranks(ratios)), at_least=0.3)
    harness.figure("  rank correlation of code size with time",
                   statistics.correlation(ranks(sizes), ranks(ratios)))


if __name__ == "__main__":
    main()
