"""What the benches share: the programs to measure, a timer, and one way to print a figure."""
import glob
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
JITSCOPE = str(ROOT / "build" / "jitscope")

Word = Union[str, Path, int, float]


@dataclass
class Run:
    seconds: float
    peak_mb: float  # of the largest process in the tree
    stdout: str


def _script(name: str, argument: str) -> str:
    return subprocess.check_output([ROOT / "scripts" / name, argument], text=True).strip()


def program(name: str) -> str:
    """The assembly of an example or test program, built if need be."""
    return _script("program", name)


def dotnet(major: int = 10) -> str:
    return _script("runtime", str(major))


def run(command: Sequence[Word], cwd: Union[str, Path, None] = None,
        env: Optional[Mapping[str, str]] = None) -> Run:
    """Runs and times a command; its failure ends the bench."""
    words = [str(word) for word in command]
    with open(os.memfd_create("out"), "w+", errors="replace") as out, \
            open(os.memfd_create("err"), "w+", errors="replace") as err:
        start = time.monotonic()
        process = subprocess.Popen(words, cwd=cwd, env={**os.environ, **(env or {})},
                                   stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(words[:8])}: exit {process.returncode}\n{err.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss / 1024, out.read())


def roslyn(folder: Path, classes: int = 150) -> list[str]:
    """Writes C# source into the folder, and returns the command by which the SDK's compiler
    builds it: a large real program, with tens of thousands of methods."""
    sdk = Path(shutil.which("dotnet") or "dotnet").resolve().parent
    compiler = max(glob.glob(f"{sdk}/sdk/1*/Roslyn/bincore/csc.dll"))
    references = max(glob.glob(f"{sdk}/packs/Microsoft.NETCore.App.Ref/1*/ref/net*"))
    source = folder / "Generated.cs"
    source.write_text("using System; using System.Linq; using System.Collections.Generic;\n"
                      "using System.Threading.Tasks;\n" + "".join(f"""
public record R{i}(int Id, string Name, double[] Values);
public class C{i}<T> where T : IComparable<T> {{
    readonly Dictionary<string, List<T>> items = new();
    public IEnumerable<string> Names(int least) =>
        from p in items where p.Value.Count > least orderby p.Key select $"{{p.Key}}:{i}";
    public async Task<double> Sum(R{i}[] rows) {{
        await Task.Yield();
        return rows.GroupBy(r => r.Id % {i + 2}).Select(g => g.Sum(r => r.Values.Max())).Sum();
    }}
    public static int Kind(object o) => o switch {{
        R{i} {{ Id: > {i} }} r => r.Id, string s when s.Length > 2 => 1, int[] and [_, ..] => 2,
        _ => 0 }};
}}""" for i in range(classes)))
    response = folder / "csc.rsp"
    response.write_text("".join(f'-r:"{dll}"\n' for dll in sorted(glob.glob(f"{references}/*.dll")))
                        + f'-nologo -optimize -target:library -out:"{folder}/Generated.dll"\n'
                        + f'"{source}"\n')
    return [str(sdk / "dotnet"), compiler, f"@{response}"]


def figure(name: str, value: float, unit: str = "", at_least: Optional[float] = None,
           at_most: Optional[float] = None) -> None:
    """Prints one figure, with its target and whether it was met."""
    target = ""
    if at_least is not None:
        target = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{name:<62} {value:>10.4g} {unit:<6} {target}".rstrip(), flush=True)
