"""Real BenchmarkDotNet suites, unmodified, under explore and compare."""
import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFrameworks>net8.0;net10.0</TargetFrameworks>
    <AssemblyName>Other.Name</AssemblyName>
    <ImplicitUsings>enable</ImplicitUsings>
    <NuGetAudit>false</NuGetAudit>
    <UseAppHost>false</UseAppHost>
    <TieredCompilation>false</TieredCompilation>
    <TieredPGO>false</TieredPGO>
  </PropertyGroup>
  <ItemGroup>
    <PackageReference Include="BenchmarkDotNet" Version="0.16.0-preview.2" />
    <RuntimeHostConfigurationOption Include="Own.Item" Value="copied" />
  </ItemGroup>
</Project>
"""

SHARED = """<Project><PropertyGroup>
  <InvariantGlobalization>true</InvariantGlobalization>
  <TieredPGO>true</TieredPGO>
</PropertyGroup></Project>
"""

# Fails in words that show what it ran under.
WITNESS = """namespace Witness.Hot;
public class Harness
{
    [BenchmarkDotNet.Attributes.Benchmark]
    public Task Report()
    {
        var loop = new System.Diagnostics.StackFrame(1).GetMethod();
        string[] names = ["System.Runtime.TieredCompilation", "System.Runtime.TieredPGO",
                          "System.Globalization.Invariant", "Own.Item"];
        throw new Exception($"{loop.Name} {loop.MethodImplementationFlags} "
                            + string.Join("|", names.Select(AppContext.GetData)) + ";");
    }
}
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def by_name(document):
    return {benchmark["name"]: benchmark for benchmark in document["benchmarks"]}


def test_a_project_is_built_and_explored(jitscope):
    folder = jitscope.folder / "my suité"
    shutil.copytree(ROOT / "tests/programs/Suite", folder)
    (folder / "Suite.csproj").unlink()
    (folder / "My Suite.csproj").write_text("\ufeff" + PROJECT, newline="\r\n")
    (jitscope.folder / "Directory.Build.props").write_text(SHARED)
    (folder / "Witness.cs").write_text(WITNESS)

    # A busy machine gets further with each larger budget.
    for budget in (5, 20, 80):
        benchmarks = by_name(jitscope.json(
            "explore", "--bdn", folder / "My Suite.csproj", "--filter", "*.Hot.*", "--vary",
            "inline", "--budget", budget, "--csv", "out.csv", status=1))
        peaks = benchmarks["Tests.Hot.Peaks"]
        if any(variant["ratio"] for variant in peaks["experiments"][1:]):
            break
    assert [path.name for path in (folder / "bin/Release").iterdir()] == ["net10.0"]
    assert not list(folder.rglob("*jitscope*"))

    # BenchmarkDotNet, run by itself on this project, reports the same.
    assert ("MoveNext AggressiveOptimization |true|true|copied;"
            in benchmarks["Witness.Hot.Harness.Report"]["reason"])
    assert benchmarks["Tests.Hot.Throws"]["status"] == "failed"
    assert "this benchmark is broken" in benchmarks["Tests.Hot.Throws"]["reason"]
    assert benchmarks["Tests.Hot.WaitsInTheKernel"]["status"] == "skipped"
    assert peaks["status"] == "explored" and peaks["method"]["name"] == "Tests.Hot.Peaks"
    default, *variants = peaks["experiments"]
    assert any("Larger" in variant["changes"][0] and variant["code_hash"] != default["code_hash"]
               and variant["ratio"] > 0 for variant in variants)
    with open(jitscope.folder / "out.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["Benchmark"] for row in rows] == ["Tests.Hot.Peaks"] * len(peaks["experiments"])

    wrong = jitscope("explore", "--bdn", folder, "--framework", "net9.0", status=1)
    assert "It targets: net8.0;net10.0" in wrong.stderr
    (folder / "Broken.cs").write_text("class {")
    broken = jitscope("explore", "--bdn", folder, status=1)
    assert "build of" in broken.stderr and "Broken.cs(1,7): error CS" in broken.stderr


@pytest.mark.thorough
def test_an_old_suite_that_ignores_arguments_and_is_rebuilt(jitscope, program, dotnet):
    built = Path(shutil.copytree(Path(program("OldSuite")).parent, jitscope.folder / "bin"))
    explore = ["explore", "--bdn", built / "OldSuite.dll", "--filter", "*squares(count: ?000)",
               "--goal", "size", "--vary", "cse", "--budget", 2]
    counts = jitscope.folder / "counts.txt"
    counts.write_text("100\n4000\n")
    nine = {"DOTNET_ROOT": str(Path(dotnet(9)).parent), "SUMS_COUNTS": str(counts)}

    first = jitscope.json(*explore, env=nine)
    [benchmark] = first["benchmarks"]
    assert benchmark["name"] == "Sums.Squares(Count: 4000)"
    assert benchmark["method"]["name"] == "Sums.Squares" and first["trials_run"] > 0
    assert ".NET 9." in benchmark["machine"]
    again = jitscope(*explore, "--json", env=nine)
    assert json.loads(again.stdout) == first | {"trials_run": 0} and "Preparing" not in again.stderr

    # What the behaviour check compares.
    (harness,) = jitscope.folder.glob("cache/**/jitscope-harness-1.dll")
    with subprocess.Popen([dotnet(9), harness, "--benchmarkId", "1"], text=True,
                          env=os.environ | nine | {"JITSCOPE_RETURNS": "1"},
                          stdout=subprocess.PIPE) as checked:
        returned = next((line for line in checked.stdout if "benchmark returned" in line), "")
        checked.kill()
    assert returned.endswith(f": {sum(n * n + n // 3 for n in range(4000))}\n")

    counts.write_text("100\n3000\n")
    jitscope(*explore, "--shard=2/2", env=nine)  # It prepares, and has nothing to explore.
    assert any("Count: 3000" in manifest.read_text()
               for manifest in jitscope.folder.glob("cache/**/jitscope-suite.json"))

    with open(built / "OldSuite.dll", "ab") as assembly:
        assembly.write(b"\0")
    assert jitscope.json(*explore, env=nine)["trials_run"] > 0


def test_each_job_runs_under_its_own_settings(jitscope, program):
    suite = ["explore", "--bdn", program("Suite"), "--filter"]
    reasons = {name: benchmark["reason"].rpartition(": ")[2] for name, benchmark
               in by_name(jitscope.json(*suite, "*Jobs*", status=1)).items()}
    assert reasons == {
        "Tests.Jobs.Report": "latency=Interactive mark=;",
        "Tests.Jobs.Report [DOTNET_gcConcurrent=0]": "latency=Batch mark=;",
        "Tests.Jobs.Report [SUITE_MARK=x]": "latency=Interactive mark=x;",
    }


def test_compare_times_operations(jitscope, program):
    document = jitscope.json("compare", "--bdn", program("Suite"), "--filter", "*Timed*",
                             "--bdn-arg=--mark", "--config", "default:", "--config",
                             "off:TieredPGO=0", "--budget", 1, "--run-seconds", 0.3,
                             "--no-agent")
    # Both spin on the clock, so a busy machine can only make them longer. Ten times as long would
    # mean that OperationsPerInvoke was ignored; a second call after one setup would have thrown.
    medians = {(row["benchmark"], row["name"]): row["median"] for row in document["configs"]}
    for config in ("default", "off"):
        assert 5 <= medians["Tests.Timed.FiveMicroseconds", config] < 50
        assert 100 <= medians["Tests.Timed.OnceForEachSetup", config]


@pytest.mark.parametrize("suite, arguments, words", [
    ("Suite", ["--filter", "Peaks"], "no benchmark matches --filter 'Peaks'"),
    ("Suite", ["--bdn-arg=--nonsense"], "Option 'nonsense' is unknown"),
    ("Workloads", [], "not a BenchmarkDotNet suite"),
])
def test_a_wrong_suite_gets_its_own_message(jitscope, program, suite, arguments, words):
    assert words in jitscope("explore", "--bdn", program(suite), *arguments, status=1).stderr
    assert all(path.is_file() for path in jitscope.folder.glob("cache/jitscope/suites/*"))


@pytest.mark.parametrize("arguments, status, words", [
    (["--bdn", "missing.csproj"], 1, "No such file"),
    (["--bdn", "."], 1, "holds no project"),
    (["--bdn", ".", "--", "true"], 2, "not both"),
    (["--bdn", ".", "--metric", "(.)"], 2, "--metric is for a command"),
    (["--filter", "*", "--", "true"], 2, "need --bdn"),
    ([], 2, "nothing to measure"),
])
def test_wrong_options_get_their_own_message(jitscope, arguments, status, words):
    for command in ("explore", "compare"):
        assert words in jitscope(command, *arguments, status=status).stderr
