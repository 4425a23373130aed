"""Each way to install works for an ordinary user, away from the checkout."""
import os
import re
import shutil
import subprocess

import pytest

from conftest import BINARY, ROOT
from test_cli import commands


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def packages():
    if not shutil.which("micromamba"):
        pytest.skip("packing needs micromamba")
    output_of(ROOT / "dev", "pack")
    return ROOT / "build" / "pack"


def install_tool(user, packages):
    home = user.folder
    shutil.copytree(packages, home / "packages")
    output_of("dotnet", "tool", "install", "-g", "jitscope", "--source", "packages", cwd=home,
              env=os.environ | dict.fromkeys(["HOME", "DOTNET_CLI_HOME", "TMPDIR"], str(home))
              | {"NUGET_PACKAGES": str(home / "nuget")}, **user.spawn)
    user.binary = home / ".dotnet" / "tools" / "jitscope"
    return user.binary.resolve().parents[1]


def files_of(prefix):
    return {path.relative_to(prefix): path.read_bytes() for path in prefix.rglob("*")
            if path.is_file() and not path.is_symlink() and path.name != "DotnetToolSettings.xml"}


@pytest.mark.timeout(900)
def test_the_tool_gives_the_answers_of_the_demo(unprivileged, packages, dotnet, program):
    prefix = install_tool(unprivileged, packages)
    waste = unprivileged.json("explain", "--", dotnet(), program("Cases"), "waste", 2)
    assert ("allocation", 24) in [(found["kind"], found["line"]) for found in waste["findings"]]
    [peaks] = unprivileged.json("explore", "--vary", "inline", "--metric", "batch_us=([0-9.]+)",
                                "--", dotnet(), program("Workloads"), "peaks", 60)["benchmarks"]
    assert peaks["best"]["verdict"] == "faster"
    assert "Larger" in " ".join(peaks["experiments"][peaks["best"]["index"]]["changes"])

    loaded = dict(re.findall(r"(\S+) => (\S+)", output_of("ldd", unprivileged.binary.resolve())))
    bundled = {name for name, path in loaded.items() if path.startswith(str(prefix))}
    assert {name.split(".")[0] for name in loaded.keys() - bundled} <= {
        "libc", "libm", "libdl", "librt", "libpthread", "libstdc++", "libgcc_s"}
    notice = (prefix / "NOTICE.txt").read_text()
    for name in bundled:
        package = re.search(rf"^{re.escape(name)}: (?:the Debian package )?(\S+)", notice, re.M)[1]
        assert any((prefix / "share/doc/jitscope/licences" / package).iterdir())

    [tarball] = packages.glob("*.tar.gz")
    output_of("tar", "-xf", tarball, "-C", unprivileged.temporary)
    [unpacked] = unprivileged.temporary.glob("jitscope-*-linux-x64")
    assert files_of(unpacked) == files_of(prefix)
    assert "perf-PID.map" in output_of(unpacked / "bin" / "jitscope-objdump", "--help")


def install_and_move(folder):
    output_of("cmake", "--install", BINARY.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "préfixe déplacé")


def unpack_deb(folder):
    output_of("cpack", "-B", folder / "deb", cwd=BINARY.parent)
    [deb] = (folder / "deb").glob("jitscope_*.deb")
    assert "libsqlite3-0" in output_of("dpkg-deb", "--field", deb, "Depends")
    output_of("dpkg-deb", "--extract", deb, folder / "root")
    return folder / "root" / "usr"


@pytest.mark.parametrize("install", [install_and_move, unpack_deb])
def test_an_install_from_source(unprivileged, dotnet, program, install):
    shutil.rmtree(unprivileged.binary.parent)
    prefix = install(unprivileged.folder.parent)
    unprivileged.binary = prefix / "bin" / "jitscope"
    unprivileged("record", "--", dotnet(), program("Markup"), 300)
    assert "i / divisor" in unprivileged("annotate", "Hot.Sum").stdout
    assert "perf-PID.map" in output_of(prefix / "bin" / "jitscope-objdump", "--help")
    for file in ("man/man1/jitscope.1", "bash-completion/completions/jitscope",
                 "zsh/vendor-completions/_jitscope"):
        assert "budget" in (prefix / "share" / file).read_text()


def test_the_manual_has_every_option(jitscope):
    shown = subprocess.run(["man", "--warnings", "-l", "-"], input=jitscope("manual").stdout,
                           capture_output=True, text=True, check=True,
                           env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
    assert shown.stderr == ""
    sections = dict(re.findall(r"^jitscope (\w+)\n((?:(?: .*)?\n)*)", shown.stdout, re.M))
    assert set(sections) == set(commands(jitscope))
    for command, text in sections.items():
        offered = re.findall(r"^  (?:-\w, )?(--[a-z-]+)", jitscope(command, "--help").stdout, re.M)
        assert [option for option in offered if option not in text + "--help"] == []


COMPLETIONS = [("ann", "annotate"), ("explore --bud", "--budget"), ("explore --goal si", "size")]


@pytest.mark.parametrize("words,expected", COMPLETIONS)
def test_completion_in_bash(words, expected):
    script = ('source <("$1" completion bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
              '_jitscope; echo "${COMPREPLY[@]}"')
    assert output_of("bash", "-c", script, "-", BINARY, *words.split()) == expected + "\n"


def test_completion_in_zsh(tmp_path):
    """Each line is typed into a real shell, where jitscope is a function that echoes."""
    script = r"""
        zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell "autoload compinit; compinit -u -D; source <($1 completion zsh)"
        zpty -w shell 'jitscope() { echo "<""$*"">" }'
        shift
        for words; do zpty -w shell "jitscope $words"$'\t'; done
        zpty -w shell exit
        zpty -r shell"""
    typed = output_of("zsh", "-fc", script, "-", BINARY, *(words for words, _ in COMPLETIONS),
                      cwd=tmp_path, timeout=100)
    assert [line.split()[-1].rstrip("=") for line in re.findall(r"^<(.*)>", typed, re.M)] == [
        expected for _, expected in COMPLETIONS]
