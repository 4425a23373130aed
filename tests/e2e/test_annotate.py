"""annotate on real runtimes: names, lines and inlinees, against the source and JitDisasm."""
import itertools
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from conftest import ROOT, Jitscope

SHAPES = ROOT / "examples" / "Workloads" / "Shapes.cs"
FEATURES = ROOT / "tests" / "programs" / "Features" / "Program.cs"
OPTIMISED_AT_ONCE = {"DOTNET_TieredCompilation": "0"}


def line_of(source, text):
    """The number of the one line that has this text."""
    [number] = [n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return number


def lines_with_code(listing, source):
    return {i["line"] for i in listing["instructions"] if (i["file"] or "").endswith(source.name)}


def targets(listing):
    return {(i["target"], i["line"]) for i in listing["instructions"] if i["target"]}


@pytest.fixture(scope="module", params=[8, 9, 10, 11])
def shapes(request, tmp_path_factory, dotnet, program):
    """A jitscope whose folder holds a recording of some hundreds of batches."""
    settings = {"DOTNET_TC_CallCountingDelayMs": "0"}
    with tempfile.TemporaryDirectory(prefix="e2e") as temporary:
        jitscope = Jitscope(tmp_path_factory.mktemp("shapes"), Path(temporary))
        with jitscope.start("record", "--", dotnet(request.param), program("Workloads"), "shapes",
                            600, env=settings) as process:
            assert len(list(itertools.islice(process.stdout, 600))) == 600
            process.terminate()
            process.communicate(timeout=60)
        yield jitscope


@pytest.fixture(scope="module", params=[8, 10, 11])
def features(request, tmp_path_factory, dotnet, program):
    with tempfile.TemporaryDirectory(prefix="e2e") as temporary:
        jitscope = Jitscope(tmp_path_factory.mktemp("features"), Path(temporary))
        jitscope("record", "--", dotnet(request.param), program("Features"), 200000,
                 env=OPTIMISED_AT_ONCE)
        yield jitscope


def test_shapes_has_its_guard_call_inlinees_and_lines(shapes):
    listing = shapes.json("annotate", "shapes::total", "--tier", "tier1")
    area, mix, rare = (line_of(SHAPES, text) for text in (".Area(i)", "= Mix(", "+= Rare("))
    assert (listing["method"], listing["tier"]) == ("Shapes.Total", "Tier1")
    assert listing["inlinees"] == ["Square.Area", "Shapes.Mix"]
    assert [frame["line"] for frame in listing["frames"][1:]] == [area, mix]
    assert {("Square", area), ("IShape.Area", area), ("Shapes.Rare", rare)} <= targets(listing)

    def line_with(pattern):
        [line] = {i["line"] for i in listing["instructions"] if re.match(pattern, i["text"])}
        return line

    assert line_with(r"imul .*0x5bd1e995") == line_of(SHAPES, "0x5bd1e995")
    assert line_with(r"imul \w+, \w+$") == area
    assert line_with(r"inc ") == line_of(SHAPES, "i < shapes.Length")
    assert line_with(r"test .*0x3f") == rare
    assert len({i["il_offset"] for i in listing["instructions"]
                if i["line"] == line_of(SHAPES, "i < shapes.Length")}) > 1
    assert all(i["line"] for i in listing["instructions"]
               if i["part"] == "body" and i["loop"] is not None)
    assert sum(i["share"] for i in listing["instructions"]) == pytest.approx(1)
    assert sum(line["share"] for line in listing["lines"]) == pytest.approx(
        sum(i["share"] for i in listing["instructions"] if i["line"]))
    assert listing["loops"][0]["share"] > 0.8


def instruction_starts(jit_listing):
    offset, starts = 0, []
    for block, code, mnemonic in re.findall(
            r";; offset=(?:0x)?([0-9A-F]+)|^ +((?:[0-9A-F]{2})+) +([a-z]\w*)", jit_listing, re.M):
        if block:
            offset = int(block, 16)
        elif mnemonic not in ("align", "nop"):
            starts.append(offset)
        offset += len(code) // 2
    return starts


@pytest.mark.parametrize("major", [8, 9, 10, 11])
def test_instruction_boundaries_are_the_jits_own(jitscope, dotnet, program, major):
    # The program ends by itself, since the JIT's file is cut short otherwise.
    jitscope("record", "--", dotnet(major), program("Workloads"), "stencil", 0.5,
             env={"DOTNET_TC_CallCountingDelayMs": "0", "DOTNET_JitDisasm": "Relax",
                  "DOTNET_JitDisasmWithCodeBytes": "1", "DOTNET_JitStdOutFile": "jit.txt"})
    bodies = (jitscope.folder / "jit.txt").read_text().split("; Assembly listing for method")[1:]
    versions = jitscope.json("annotate", "Stencil.Relax")["versions"]
    assert "OSR" in [version["tier"] for version in versions]
    for version in versions:
        listing = jitscope.json("annotate", "Stencil.Relax", "--code", version["code"])
        ours = [i["offset"] for i in listing["instructions"] if i["text"] != "nop"]
        assert len(ours) > 50 and ours in map(instruction_starts, bodies)


def test_the_text_views(shapes):
    hot = shapes("annotate", "Total", "--tier", "Tier1").stdout
    assert re.search(r"^Hot region 1: ", hot, re.M) and "(loop 1: " in hot and "┌" in hot
    assert "total += shapes[i].Area(i);  [inlines Square.Area]" in hot
    assert re.search(r"total = Mix\(total\);\n(.*\n)*?.*  Shapes.Mix, Shapes.cs:\d+  x \*= ", hot)
    assert re.search(r"cmp qword ptr \[\w+\], \w+ +; Square$", hot, re.M)
    assert "\033" not in hot

    att = shapes("annotate", "Total", "--tier", "Tier0", "--all", "--att").stdout
    assert "push %rbp" in att and "Shapes.Mix" in att and "Inlined" not in att
    source = shapes("annotate", "Total", "--tier", "Tier1", "--source").stdout
    assert re.search(r"% +\d+ +total = Mix\(total\);$", source, re.M)
    assert "static long Total(" in source and "rbp" not in source
    assert re.search(r"^ +1  Tier0 ", shapes("annotate", "Total", "--list").stdout, re.M)


def test_each_kind_of_method_has_its_lines(features):
    for method, marker in [("Box<int>.CountAbove<long>", "generic"), ("CountAbove<int>", "generic"),
                           ("<Later>d__3.MoveNext()", "async"), ("<Adder>b__0", "lambda"),
                           ("<Squares>d__4.MoveNext", "iterator")]:
        listing = features.json("annotate", method)
        lines = lines_with_code(listing, FEATURES)
        assert line_of(FEATURES, f"// {marker}") in lines and 0 < min(lines) <= max(lines) < 200
    as_written = features("annotate", "Program.Later", "--list")
    assert "<Later>d__3.MoveNext" in as_written.stdout + as_written.stderr

    directed = features.json("annotate", "Program.Directed")
    assert {(Path(i["file"]).name, i["line"]) for i in directed["instructions"] if i["file"]} == {
        ("template.txt", 70000),
        ("Directed.cs", line_of(FEATURES.with_name("Directed.cs"), "// directed"))}
    generated = features.json("annotate", "GeneratedTriple")
    assert generated["instructions"][-1]["text"] == "ret" and generated["lines"] == []
    assert "generated at run time" in generated["notes"][0]
    assert '"</script> =1+1 größe"' in features("annotate", "Program.Markup").stdout


def test_inlinees_stand_under_their_own_call(features):
    frames = features.json("annotate", "Program.Twice")["frames"][1:]
    assert [(frame["name"], frame["parent"], frame["line"]) for frame in frames] == [
        ("Kinds.Program.Outer", 0, line_of(FEATURES, "// first call")),
        ("Kinds.Program.Inner", 1, line_of(FEATURES, "// calls inner")),
        ("Kinds.Program.Outer", 0, line_of(FEATURES, "// second call")),
        ("Kinds.Program.Inner", 3, line_of(FEATURES, "// calls inner"))]


def test_calls_of_every_kind_are_named(features):
    listing = features.json("annotate", "Program.Calls")
    assert {(name, line_of(FEATURES, f"// {marker}")) for name, marker in [
        ("Kinds.Animal.Legs", "virtual"), ("System.Func<int,int>.Invoke", "delegate"),
        ("System.IComparable<int>.CompareTo", "interface"), ("Kinds.Cat", "allocation"),
        ("CORINFO_HELP_ASSIGN_REF", "allocation")]} <= targets(listing)
    assert all(i["target"] for i in listing["instructions"] if i["text"].startswith("call"))
    assert {i["target"] for i in listing["instructions"] if i["target_inferred"]} == {
        "Kinds.Animal.Legs", "System.Func<int,int>.Invoke", "System.IComparable<int>.CompareTo"}
    assert "; probably Kinds.Animal.Legs" in features("annotate", "Program.Calls", "--all").stdout


def test_precompiled_code_is_disassembled_with_names_and_il_offsets(features):
    listing = features.json("annotate", "HashSet<int>.AddIfNotPresent", "--tier", "ReadyToRun")
    assert any(i["share"] > 0 and i["il_offset"] for i in listing["instructions"])
    assert ("System.Collections.Generic.HashSet<int>.Initialize", None) in targets(listing)
    assert "has no PDB" in listing["notes"][0]


def test_a_wrong_request_gets_its_reason(features):
    for arguments, status, reason in [
            (["NoSuchThing"], 1, "no method in the recording has 'NoSuchThing'"),
            (["Program.Inner"], 1, "it was inlined. Name its caller Kinds.Program.Twice"),
            (["Program.Twice", "--tier", "OSR"], 1, "--list shows the 1 that it has"),
            (["Program.Twice", "--code", "2"], 1, "no such code version"),
            (["--tier", "Tier2"], 2, "the tiers are Tier0, "),
            (["--path-map", "src"], 2, "is not FROM=TO"),
            (["--source-root", "nowhere"], 2, "is not a folder"),
            (["Program", "Twice"], 2, "one METHOD"),
            (["--from", "0", "--to", "0.0001"], 1, "sample")]:
        result = features("annotate", *arguments, status=status)
        assert reason in result.stderr and result.stdout == ""
    assert "The others:\n  Kinds.Box" in features("annotate", "CountAbove").stderr


def test_fsharp(jitscope, dotnet, program):
    source = ROOT / "tests" / "programs" / "Functional" / "Program.fs"
    jitscope("record", "--", dotnet(), program("Functional"), env=OPTIMISED_AT_ONCE)
    steps = jitscope.json("annotate", "steps to one")
    assert line_of(source, "// even") in lines_with_code(steps, source)
    closure = jitscope.json("annotate", "Collatz+main@")
    assert ("Collatz.steps to one", line_of(source, "// closure")) in targets(closure)


def test_files_that_moved_changed_or_went(jitscope, dotnet, program):
    app = Path(shutil.copytree(Path(program("Features", "Elsewhere")).parent,
                               jitscope.folder / "mon appli é"))
    jitscope("record", "--", dotnet(), app / "Features.dll", env=OPTIMISED_AT_ONCE)

    def twice(*arguments):
        return jitscope("annotate", "Program.Twice", *arguments).stdout

    first_call = f"Program.cs:{line_of(FEATURES, '// first call')}"
    assert f"{first_call}\n" in twice() and "was not found; --path-map" in twice()
    sources = ("--path-map", rf"C:\Build Agent\Features={FEATURES.parent}")
    assert f"{first_call}  Outer(n); // first call\n" in twice(*sources)
    assert "Source Link has it at https://example.invalid/1f2e/Features/Program.cs?raw" in twice()
    rooted = twice("--source-root", ROOT / "docs", "--source-root", FEATURES.parents[1])
    assert "// first call" in rooted and "Source Link" not in rooted

    moved = app.rename(jitscope.folder / "moved")
    assert "Features.dll was not found" in twice() and "imul" in twice()
    rule = ("--path-map", f"{app}={moved}")
    assert "// first call" in twice(*rule, *sources)

    pdb = moved / "Features.pdb"
    pdb.write_bytes(pdb.read_bytes()[:300])
    damaged = twice(*rule, *sources)
    assert "cut short or damaged" in damaged and "Program.Outer, IL_0000" in damaged
    assert "Program.cs" not in damaged and "IL offsets\n" in twice(*rule, "--source")

    shutil.copy(program("Features"), moved)
    assert "is not the build that ran" in twice(*rule)


def test_an_embedded_pdb_with_its_sources(unprivileged, dotnet, program):
    unprivileged("record", "--", dotnet(), program("Features", "Embedded"), env=OPTIMISED_AT_ONCE)
    lines = unprivileged.json("annotate", "Program.Twice")["lines"]
    assert {"file": "/nowhere/Program.cs", "line": line_of(FEATURES, "// inner"),
            "text": "        sink ^= n * 13; // inner"}.items() <= next(
        line for line in lines if "// inner" in line["text"]).items()
