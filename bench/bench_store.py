"""Exports and merges a store of 5,000 benchmarks with 256 experiments each, and a smaller one."""
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from harness import JITSCOPE, ROOT, Run, figure, run

EXPERIMENTS = 256
PARTS = ("methods", "decisions", "experiments", "slices")


def fill(store: Path, benchmarks: int) -> None:
    """Copies one real exploration, slices and all, under that many names."""
    run([ROOT / "build" / "bench" / "store_seed", store])
    with closing(sqlite3.connect(store / "results.sqlite")) as database, database:
        for table in ("explorations", *PARTS):
            first, *rest = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            copied = [f"{name} || ?1" if table == "explorations" and name in ("uuid", "key", "name")
                      else name for name in rest]
            database.execute(f"CREATE TEMP TABLE seed_{table} AS "
                             f"SELECT * FROM {table} WHERE {first} = 1")
            database.executemany(f"INSERT INTO {table} "
                                 f"SELECT ?1, {', '.join(copied)} FROM seed_{table}",
                                 [(number,) for number in range(2, benchmarks + 1)])


def export(folder: Path, benchmarks: int) -> Run:
    store, csv = folder / str(benchmarks), folder / "results.csv"
    fill(store, benchmarks)
    result = run([JITSCOPE, "show", "--store", store, "--csv", csv])
    with csv.open("rb") as rows:
        assert sum(1 for _ in rows) == 1 + benchmarks * EXPERIMENTS
    return result


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = export(folder, 500), export(folder, 5000)
        merged = run([JITSCOPE, "merge", "--store", folder / "merged", folder / "500"])
    figure("CSV of 5,000 benchmarks with 256 experiments each", large.seconds, "s")
    figure("  time for each benchmark, over that in a store of 500",
           large.seconds / small.seconds / 10, "x", at_most=1.25)
    figure("  peak memory", large.peak_mb, "MB", at_most=200)
    figure("merging 500 of them into an empty store", merged.seconds, "s")


main()
