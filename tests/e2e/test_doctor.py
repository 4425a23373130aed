"""jitscope doctor, on real runtimes and on JITs that it should not recognise."""
from pathlib import Path

KINDS = ["cse", "inline", "knob", "select", "guard", "recompile", "unroll"]


def can_vary(document, folder):
    (runtime,) = (each for each in document["runtimes"] if each["path"].startswith(str(folder)))
    return runtime["can_vary"]


def test_each_runtime_is_listed_with_what_it_can_vary(unprivileged, dotnet):
    roots = {major: Path(dotnet(major)).resolve().parent for major in (8, 9, 10, 11)}
    document = unprivileged.json("doctor", *roots.values())
    assert can_vary(document, roots[8]) == [kind for kind in KINDS[1:] if kind != "select"]
    for major in (9, 10, 11):
        assert can_vary(document, roots[major]) == KINDS
    assert {"perf-events", "hardware-counters", "perf"} <= {f["id"] for f in document["findings"]}
    for finding in document["findings"]:
        assert (finding["remedy"] is None) == (finding["status"] == "ok")


def test_a_jit_that_is_not_recognised_is_not_hooked(jitscope, dotnet):
    (jit,) = Path(dotnet()).parent.glob("shared/Microsoft.NETCore.App/*/libclrjit.so")
    image = jit.read_bytes()
    altered = {
        "later": image.replace(b"@(#)Version 10.", b"@(#)Version 99."),
        "renamed": image.replace(b"Standard CSE Heuristic", b"Standard CSE Heuristix"),
        "cut": image[:len(image) // 2],
    }
    folders = {name: jitscope.folder.resolve() / name for name in altered}
    for name, folder in folders.items():
        folder.mkdir()
        (folder / jit.name).write_bytes(altered[name])
    document = jitscope.json("doctor", *folders)
    assert can_vary(document, folders["later"]) == ["inline"]
    assert can_vary(document, folders["renamed"]) == KINDS[1:]
    assert can_vary(document, folders["cut"]) == []
    text = jitscope("doctor", *folders).stdout
    assert "The JIT of .NET 99.0." in text and "could not be examined" in text


def test_what_is_broken_fails_with_its_remedy(jitscope):
    run = jitscope("doctor", env={"DOTNET_EnableDiagnostics": "0"}, status=1)
    assert "DOTNET_EnableDiagnostics" in run.stdout
    assert "nowhere has no runtime" in jitscope("doctor", "nowhere", status=1).stdout
    assert "install linux-perf" in jitscope("doctor", env={"PATH": "/nonexistent"}).stdout
