"""However a program is started, it is the program that is seen, and not its build."""
import shutil
import subprocess

import pytest

from conftest import ROOT

RELEASE = ("-c", "Release", "--disable-build-servers")


def project(jitscope, name):
    shutil.copytree(ROOT / "tests" / "programs" / name, jitscope.folder, dirs_exist_ok=True)


def hot_methods(jitscope):
    return [method["name"] for method in jitscope.json("report")["methods"]]


def only_the_program_was_sampled(jitscope):
    assert not [name for name in hot_methods(jitscope) if "Microsoft.Build" in name]
    assert "--pid" not in jitscope("report").stdout


def test_dotnet_run(jitscope):
    project(jitscope, "Launched")
    jitscope("record", "--seconds", 1, "--", "dotnet", "run", *RELEASE, "--", 1)
    only_the_program_was_sampled(jitscope)
    assert "i / divisor" in jitscope("annotate", "Launched.Sum").stdout

    [found] = jitscope.json("explore", "--goal", "size", "--vary", "cse", "--top", 1, "--metric",
                            "batch_us=(.*)", "--", "dotnet", "run", *RELEASE, "--",
                            60)["benchmarks"]
    assert found["method"]["name"] == "Launched.Sum" and len(found["experiments"]) > 1
    assert (jitscope.folder / "builds.txt").read_text().split() == ["built", "built"]


def test_dotnet_run_without_a_project_says_what_the_sdk_said(jitscope):
    assert "find a project" in jitscope("explore", "--", "dotnet", "run", status=1).stderr


def test_dotnet_test(jitscope):
    project(jitscope, "Tested")
    jitscope("explain", "-o", "jitscope.rec", "--", "dotnet", "test", *RELEASE)
    only_the_program_was_sampled(jitscope)
    assert "Tested.Sum" in hot_methods(jitscope)[:5]


@pytest.mark.thorough
def test_a_self_contained_ready_to_run_program_in_f_sharp(jitscope):
    project(jitscope, "Functional")
    (jitscope.folder / "Directory.Build.props").write_text(
        (ROOT / "Directory.Build.props").read_text().replace("net8.0", "net10.0"))
    subprocess.run(["dotnet", "publish", *RELEASE, "-o", "out", "--self-contained", "-r",
                    "linux-x64", "-p:UseAppHost=true", "-p:PublishReadyToRun=true"],
                   cwd=jitscope.folder, check=True)
    jitscope("explain", "-o", "jitscope.rec", "--", "out/Functional", 3_000_000)
    assert hot_methods(jitscope)[0] == "Collatz.steps to one"
    assert "n % 2L" in jitscope("annotate").stdout
    [found] = jitscope.json("explore", "--goal", "size", "--top", 1, "--budget", 20,
                            "--", "out/Functional", 3_000_000)["benchmarks"]
    assert found["method"]["name"] == "Collatz.steps to one" and len(found["experiments"]) > 1
