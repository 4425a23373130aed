"""An installed prefix and the .deb each work for an ordinary user, away from the build folder."""
import shutil
import subprocess

import pytest

from conftest import BINARY, ROOT


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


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
def test_installed_command(unprivileged, dotnet, program, install):
    home = unprivileged.folder.parent
    shutil.rmtree(unprivileged.binary.parent)
    prefix = install(home)
    unprivileged.binary = prefix / "bin" / "jitscope"

    unprivileged("record", "--", dotnet(), program("Markup"), 300)
    assert "i / divisor" in unprivileged("annotate", "Hot.Sum").stdout
    [result] = unprivileged.json("explore", "--goal", "size", "--vary", "cse", "--budget", 60,
                                 "--", dotnet(), program("Markup"), 1_000_000)["benchmarks"]
    assert result["status"] == "explored" and len(result["experiments"]) > 1

    assert "perf-PID.map" in output_of(prefix / "bin" / "jitscope-objdump", "--help")
    pages = prefix / "share" / "man" / "man1"
    assert "jitscope\\-explore" in (pages / "jitscope.1").read_text()
    assert "\\-\\-budget" in (pages / "jitscope-explore.1").read_text()
    assert (prefix / "share" / "bash-completion" / "completions" / "jitscope").is_file()


@pytest.mark.parametrize("words,expected", [("ann", "annotate"), ("explore --bud", "--budget")])
def test_completion(words, expected):
    script = ('. packaging/jitscope.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
              '_jitscope "$1"; echo "${COMPREPLY[@]}"')
    assert output_of("bash", "-c", script, "-", BINARY, *words.split(), cwd=ROOT) == expected + "\n"
