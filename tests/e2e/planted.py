"""The right answers for tests/programs/Planted, which its tests and its bench share."""
from pathlib import Path

METRIC = "batch_us=([0-9.]+)"

# For each case: its method, the kind of its first change, and whether its IL or its code changed.
ANSWERS = {
    "inline": ("Scanner.CountTokens", "not-inlined", "il-changed"),
    "bounds": ("Scanner.Checksum", "bounds-check", "il-changed"),
    "boxing": ("Journal.Post", "allocation", "il-changed"),
    "receiver": ("Shapes.Total", "indirect-call", "compiled-differently"),
    "registers": ("Shapes.Moments", "indirect-call", "compiled-differently"),
    "limits": ("Rules.Apply", "unoptimised", "il-changed"),
    "work": ("Totals.Spread", "il-changed", "il-changed"),
    "calls": ("Totals.Digest", "same-code", "same-code"),
    "division": ("Totals.Buckets", "division", "il-changed"),
    "lambda": ("a lambda in Queries.Scores", "il-changed", "il-changed"),
    "iterator": ("Queries.Blocks", "il-changed", "il-changed"),
    "callee": ("Queries.Known", "il-changed", "il-changed"),
    "throws": ("Queries.Read", "exception", "il-changed"),
}

# Their sources hold the lines of both builds, so which line is new does not show.
WITHOUT_A_LINE = ("limits", "work", "calls", "lambda", "iterator")


def fault(case, method):
    """What is wrong with one of diff's methods as the answer for a case, or None."""
    first = method["changes"][0]
    if (method["title"], first["kind"], method["code"]) != ANSWERS[case]:
        return f"{case}: {method}"
    line = Path(first["file"]).read_text().splitlines()[first["line"] - 1]
    return None if case in WITHOUT_A_LINE or line.endswith(f"// {case}") else f"{case}: at {line}"
