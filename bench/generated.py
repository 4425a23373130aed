"""Seeded C# methods for the differential test, and the run of bench/differential.c over them.

Each method has loops around what is safe only behind its guard: divisions, dereferences and
indices. Most of that does not change in the loop, which tempts an optimiser to move it.

A second family is for the decisions that do what the JIT would not. It has short branches and loops
of a fixed length, calls with many receivers, long callees, and methods that skip the tiers.
"""
import json
import os
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UNTIERED = {"DOTNET_TieredCompilation": "0"}
PROFILED = {"DOTNET_TC_CallCountingDelayMs": "1"}

# A guard, and the expressions that it makes safe. {i} is a loop's counter.
GUARDS = [
    ("d > 0", ["k / d", "n % d", "1000 / d", "(n + {i}) / d", "Split(n, d).Y", "Counted(k, d)"]),
    ("d != 0", ["n / d", "99999 % d", "(long)k / d", "(uint)k / (uint)d"]),
    ("o != null", ["o.Value", "o.Value * n", "o.Value + {i}"]),
    ("o != null && o.Next != null", ["o.Next.Value", "n / o.Next.Value", "o.Next.Value * k"]),
    ("a != null", ["a.Length", "a.Length * k"]),
    ("a != null && (uint)k < (uint)a.Length", ["a[k]", "a[k] * n", "a[k] + {i}"]),
    ("a != null && {i} >= 0 && {i} < a.Length", ["a[{i}]", "a[{i}] * a[{i}]"]),
    ("s != null", ["s.Area(n + 100)", "s.Area(2) + s.Area(3)"]),
    ("s is Square", ["((Square)s).Side", "((Square)s).Area({i})"]),
]
HARMLESS = ["{i}", "n * k", "{i} * n + k", "b[{i} & 63]", "Larger({i}, k)", "Quotient(n, d)",
            "At(a, {i} + k)", "Depth(o)", "Lanes({i}, n)", "Long({i}, n)", "0x12345678 * {i}"]
RISKY = ["a[{i}]", "a[{i} + k]", "b[{i}]", "n / d", "o.Value", "s.Area(d)"]
LOOPS = ["int {i} = 0; {i} < n; {i}++", "int {i} = 0; {i} < 20; {i}++",
         "int {i} = 0; {i} < b.Length / 8; {i}++", "int {i} = n - 1; {i} >= 0; {i}--",
         "int {i} = 1; {i} <= n; {i} += 3", "int {i} = 0; {i} < a.Length; {i}++"]
STATEMENTS = 8 * ["sum += {0};"] + 2 * ["sum = sum * 3 + ({0}) - ({1}) * ({0});"] + [
    "effects += {0};",
    "b[{i} & 63] += (int)({0});",
    "try {{ sum += {0}; }} catch (ArithmeticException) {{ sum--; }}",
    "{{ var w = new Wide {{ A = {0}, F = {1}, Items = new int[4] }}; var v = w; "
    "v.Items[{i} & 3] = 2; sum += v.A - v.F + w.Items[1]; }}",
    "{{ var p = new Node {{ Value = (int)({0}) }}; sum += p.Value + Depth(p); }}",
    "foreach (int item in Hidden(list)) sum += item * ({0});",
]
# Outside loops, objects can live on the stack. Constant arguments make long callees worth inlining.
OPENINGS = [
    "var room = new int[200]; room[n & 127] = k; sum += room[12];",
    "foreach (int item in Hidden(list)) sum += item;",
    "var own = new Node { Value = k }; sum += own.Value;",
    "Span<int> few = new int[4]; few[n & 3] = k; sum += few[1];",
    "var tiny = new int[3]; tiny[1] = n; sum += tiny[k & 1];",
    "sum += Choose(2, n, d);",
    "if (s != null) { sum += s.Area(2); effects++; b[1] = n; b[2] = k; sum += s.Area(n + 9); }",
]

# For the second family. Some of these must stay branches, since one side throws or has an effect.
CONDITIONS = ["({i} & 1) == 0", "b[{i} & 63] > t", "t < k", "(uint)({i} + k) < 9u", "d != 0",
              "o != null", "sum > n", "(double)t / d > 1", "{i} * n > k && d > 0", "(byte)t >= 7"]
CHOICES = [
    "if ({c}) t = {i} + n;", "t = {c} ? t + 1 : k;", "if ({c}) sum += t;", "t = {c} ? 1 : 0;",
    "t = Math.Max(t, {e0});", "t += Math.Clamp({e0}, -5, 40);",
    "u = {c} ? (byte)t : (byte)(u + 200);",
    "t = {c} ? ({i} > 3 ? n : d) : t - 2;", "sum = {c} ? sum << 1 : sum ^ long.MinValue;",
    "if (d != 0) t = n / d;", "if (o != null) t = o.Value;", "if ({c}) t = checked(t * k);",
    "t = a != null && (uint){i} < (uint)a.Length ? a[{i}] : t;", "if ({c}) t = (int)effects++;",
    "near = {c} ? o : near?.Next; sum += Depth(near);",
    "{{ ref int cell = ref b[0]; if ({c}) cell = ref Unsafe.Add(ref cell, 5); cell += t; }}",
    "try {{ if ({c}) t = {i}; sum += 100 / t; }} catch (DivideByZeroException) {{ sum += t + 1; }}",
    "if ({c}) continue;", "if (t == 11 && {c}) break;", "sum += {e0};",
]
CALLS = [
    "s.Area({i} + 1)", "Shapes[({i} + n) & 7].Area(d)", "Steps[({i} + k) & 3](d)",
    "(Things[({i} + n) & 7] is IShape ? 2 : 3)", "((IShape)Things[{i} & 3]).Area(5)",
    "Things[({i} + k) & 7].Equals(s) ? 1 : 0", "Through(Shapes[{i} & 7], n)",
    "Choose({i} & 3, n, d)", "Choose(2, k, d)", "Long({i}, k)", "Nested(2, {i}, d)", "Kept({i})",
    "Tree(n & 3, d)", "Lanes(Long(k, {i}), 3)", "n % Late.Size", "Late.Shape.Area({i})",
]
FIXED_LOOPS = ["int {i} = 0; {i} < {n}; {i}++", "int {i} = {n}; {i} > 0; {i}--",
               "int {i} = 3; {i} != 3 + 2 * {n}; {i} += 2",
               "int {i} = -2; {i} <= 3 * {n}; {i} += 3"]
# Beside these, nothing more may be unrolled.
TRAPS = ["for (int c = 0; c < 6; c++) sum += Pick(c, n, k, d);",
         "for (int c = int.MaxValue - 7; c != int.MaxValue; c = checked(c - -1)) effects++;"]
WAYS_IN = 2 * [("", "")] + [(" | MethodImplOptions.AggressiveOptimization", ""),
                            ("", "Span<int> own = stackalloc int[4]; own[n & 3] = k; "
                                 "sum += own[1];")]
RECURSIONS = [
    "return {0} * 3 + {1} + sum + u;", "sum += {0}; effects = effects * 3 + sum; return {1};",
    "for (int i = 0; i < 2; i++) b[n & 63] += (int)(sum += {1}); return sum + t;",
    "try {{ sum += {0}; }} finally {{ effects += t; }} return sum - {1};",
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.loops = 0

    def expression(self, safe: list[str], counter: str) -> str:
        draw = self.random.random()
        pool = safe if safe and draw < 0.6 else HARMLESS if draw < 0.93 else RISKY
        return self.random.choice(pool).format(i=counter)

    def statement(self, safe: list[str], counter: str, depth: int) -> str:
        draw = self.random.random()
        if depth > 0 and draw < (0.15 if safe else 0.7):
            guard, allowed = self.random.choice(GUARDS)
            otherwise = self.block(safe, counter, 0) if self.random.random() < 0.5 else "{ }"
            return (f"if ({guard.format(i=counter)}) "
                    f"{self.block(safe + allowed, counter, depth - 1)} else {otherwise}")
        if depth > 0 and draw < 0.8:
            return self.loop(safe, depth - 1)
        return self.random.choice(STATEMENTS).format(
            self.expression(safe, counter), self.expression(safe, counter), i=counter)

    def block(self, safe: list[str], counter: str, depth: int) -> str:
        count = self.random.randint(1, 2)
        return "{ " + " ".join(self.statement(safe, counter, depth) for _ in range(count)) + " }"

    def loop(self, safe: list[str], depth: int) -> str:
        self.loops += 1
        counter = f"i{self.loops}"
        head = self.random.choice(LOOPS).format(i=counter)
        return f"for ({head}) {self.block(safe, counter, depth)}"

    def method(self, number: int) -> str:
        return ("[MethodImpl(MethodImplOptions.NoInlining)]\n"
                f"static long Case{number}(int[] a, int[] b, Node o, IShape s, List<int> list, "
                f"int n, int d, int k)\n{{ long sum = 0;\n"
                f"{' '.join(self.random.sample(OPENINGS, 2))}\n"
                f"{self.loop([], self.random.randint(2, 3))}\nreturn sum; }}\n")

    def choice(self, counter: str) -> str:
        return self.random.choice(CHOICES).format(
            c=self.random.choice(CONDITIONS).format(i=counter), i=counter,
            e0=self.random.choice(HARMLESS[:4]).format(i=counter))

    def bold_method(self, number: int) -> str:
        pick = self.random.choice
        fixed = pick(FIXED_LOOPS).format(i="f", n=pick([5, 6, 9, 16, 24]))
        choices = " ".join(self.choice("i") for _ in range(self.random.randint(2, 4)))
        calls = " ".join(f"sum += {call.format(i='j')};" for call in self.random.sample(CALLS, 3))
        loops = [f"for ({fixed}) {{ {self.choice('f')} sum += b[f & 63] += t; }}",
                 f"for ({pick(LOOPS[:5]).format(i='i')}) {{ {choices} sum += t; }}",
                 f"for (int j = 0; j < (n & 15) + 2; j++) {{ {calls} }}"]
        self.random.shuffle(loops)
        options, opening = pick(WAYS_IN)
        trap = pick(TRAPS) if self.random.random() < 0.15 else ""
        return (f"[MethodImpl(MethodImplOptions.NoInlining{options})]\n"
                f"static long Case{number}(int[] a, int[] b, Node o, IShape s, List<int> list, "
                f"int n, int d, int k)\n{{ long sum = 0; int t = n; byte u = 1; Node near = o;\n"
                f"{opening} {' '.join(loops)} {trap}\nreturn sum + t + u; }}\n")

    def recursive_method(self, number: int) -> str:
        pick = self.random.choice
        first, second = (f"Case{number}(a, b, {pick(['o', 'o?.Next'])}, s, list, "
                         f"Math.Min(n, 5) - {step}, {pick(['d', 'd - 1'])}, k + t)"
                         for step in (1, 2))
        choice = pick(CHOICES[:14]).format(c=pick(CONDITIONS).format(i="n"), i="n", e0="n * k")
        return (f"static long Case{number}(int[] a, int[] b, Node o, IShape s, List<int> list, "
                f"int n, int d, int k)\n{{ if (n <= 0) return {pick(RISKY).format(i='1')};\n"
                f"long sum = 0; int t = n; byte u = 1; {choice}\n"
                f"{pick(RECURSIONS).format(first, second)} }}\n")


def build(folder: Path, seed: int, count: int, dotnet: str, first: int = 0, bold: int = 0) -> Path:
    """Compiles the seed's methods from `first` on, `bold` of the second family after them and half
    as many that call themselves, for this runtime and later ones.

    The compiler is run directly, which takes a third of the time of `dotnet build`.
    """
    writer = Writer(seed)
    numbers = range(first, first + count)
    methods = [writer.method(number) for number in range(numbers.stop)][first:]
    writer = Writer(seed)
    methods += [writer.bold_method(numbers.stop + i) for i in range(bold)]
    methods += [writer.recursive_method(numbers.stop + bold + i) for i in range(bold // 2)]
    numbers = range(first, first + len(methods))
    (folder / "Cases.cs").write_text(
        "using System.Runtime.CompilerServices;\nstatic partial class Generated {\n"
        + "".join(methods)
        + f"static readonly Case[] Cases = [{', '.join(f'Case{n}' for n in numbers)}];\n}}\n")
    sdks = subprocess.check_output(["dotnet", "--list-sdks"], text=True)
    version, home = re.findall(r"(\S+) \[(.*)\]", sdks)[-1]
    (framework,) = Path(dotnet).parent.glob("shared/Microsoft.NETCore.App/*")
    references = ["Private.CoreLib", "Runtime", "Console", "Linq", "Collections"]
    subprocess.run(["dotnet", Path(home, version, "Roslyn/bincore/csc.dll"), "-nologo", "-optimize",
                    "-warn:0", "-out:Generated.dll", "Cases.cs", ROOT / "bench/generated_main.cs",
                    *(f"-r:{framework}/System.{name}.dll" for name in references)],
                   cwd=folder, env=os.environ | {"DOTNET_TieredPGO": "0"}, check=True)
    (folder / "Generated.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "rollForward": "Major", "configProperties": {"System.Globalization.Invariant": True},
        "framework": {"name": "Microsoft.NETCore.App", "version": framework.name}}}))
    return folder / "Generated.dll"


@dataclass
class Trial:
    verdict: str
    code: str
    sort: str
    method: str
    variant: str


def run(dotnet: str, assembly: Path, vary: str, settings: dict[str, str]) -> list[Trial]:
    output = subprocess.run([ROOT / "build" / "bench" / "differential", vary, dotnet, assembly],
                            env=os.environ | settings, check=True, text=True,
                            stdout=subprocess.PIPE).stdout
    return [Trial(*line.split("\t")) for line in output.splitlines()]
