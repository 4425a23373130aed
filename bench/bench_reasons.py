"""What recording costs a steady program that allocates, throws or locks without pause."""
import os
import random
import re
import statistics
import tempfile
from pathlib import Path

from harness import JITSCOPE, Word, dotnet, figure, program, run

ROUNDS = int(os.environ.get("ROUNDS", "7"))
SECONDS = os.environ.get("SECONDS_EACH", "4")
HABITS = {"Clean": "only computes", "Closure": "allocates small objects",
          "Joining": "allocates long strings", "Refusing": "throws",
          "Locking-2": "contends for a lock"}


def calls_made(command: list[Word], folder: Path) -> int:
    return int(re.findall(r"calls=(\d+)", run(command, cwd=folder).stdout)[0])


def main(folder: Path) -> None:
    order = random.Random(1)
    for habit, what in HABITS.items():
        plain: list[Word] = [dotnet(), program("Habits"), habit, SECONDS]
        commands = {"plain": plain, "recorded": [JITSCOPE, "record", "-q", "-g", "--", *plain]}
        rounds = [{name: calls_made(commands[name], folder)
                   for name in order.sample(sorted(commands), 2)} for _ in range(ROUNDS)]
        figure(f"a program that {what}, under record -g",
               statistics.median(calls["plain"] / calls["recorded"] for calls in rounds), "x",
               at_most=1.05)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-reasons") as temporary:
        main(Path(temporary))
