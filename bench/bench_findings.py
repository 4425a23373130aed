"""How often explain leads to the cause, on programs written from public performance reports."""
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from harness import JITSCOPE, ROOT, dotnet, figure, program, run

SOURCES = ROOT / "tests" / "programs" / "Reports"
SECONDS = 3

Cause = tuple[str, int, str]


def causes(source: Path) -> set[Cause]:
    """The file, line and kind of each `// cause:` mark, in a program and the library it uses."""
    files = [source, *(library for library in SOURCES.glob("*/*.cs")
                       if f"{library.stem}." in source.read_text())]
    return {(file.name, number, kind) for file in files
            for number, line in enumerate(file.read_text().splitlines(), 1)
            for kinds in re.findall("// cause: (.*)", line) for kind in kinds.split()}


def findings(name: str, folder: str) -> list[dict[str, Any]]:
    command = [JITSCOPE, "explain", "-q", "--json", "--", dotnet(), program("Reports"), name]
    return list(json.loads(run([*command, SECONDS], cwd=folder).stdout)["findings"])


def place(finding: dict[str, Any]) -> Cause:
    return Path(finding["file"] or "").name, finding["line"], finding["kind"]


def main(folder: str) -> None:
    ranks = []
    for source in sorted(set(SOURCES.glob("*.cs")) - {SOURCES / "Program.cs"}):
        marked, found = causes(source), findings(source.stem, folder)
        ranks.append(next((rank for rank, finding in enumerate(found, 1)
                           if place(finding) in marked), 0))
        print(f"{source.stem}: {f'finding {ranks[-1]}' if ranks[-1] else 'no finding'}")
        # Whether another certain finding is true takes a reader.
        for finding in found:
            if place(finding) not in marked and finding["certainty"] == "certain":
                print("    also {:.0%} at {}:{}, {}: {}".format(finding["share"], *place(finding),
                                                                finding["text"]))
    figure(f"Programs with the cause in the first three findings, of {len(ranks)}",
           100 * sum(1 <= rank <= 3 for rank in ranks) / len(ranks), "%", at_least=80)
    figure("With the cause first", 100 * ranks.count(1) / len(ranks), "%")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-findings") as temporary:
        main(temporary)
