"""The terminal browser of report, driven through tmux."""
import re
import shlex
import shutil
import subprocess
import time

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


class Terminal:
    def __init__(self, jitscope, command):
        self.tmux = ["tmux", "-u", "-f", "/dev/null", "-S", jitscope.temporary / "tmux"]
        script = f"{shlex.quote(str(jitscope.binary))} {command}; echo status $?; exec sleep 200"
        self("new-session", "-d", "-x", 130, "-y", 40, "-c", jitscope.folder,
             "sh", "-c", f"trap : INT; {script}")

    def __call__(self, *arguments):
        return subprocess.check_output([*self.tmux, *map(str, arguments)], text=True)

    def cursor_line(self):
        """The line in reverse video, other than the title."""
        rows = self("capture-pane", "-p", "-e").splitlines()[1:]
        return next((re.sub(r"\x1b\[[0-9;]*m", "", row) for row in rows
                     if re.search(r"\x1b\[(\d+;)*7m", row)), "")

    def press(self, keys, shows="", at=""):
        """Presses keys, and waits until the screen and the cursor's line match the patterns."""
        if keys:
            self("send-keys", *keys.split())
        deadline = time.monotonic() + 60
        while True:
            screen = self("capture-pane", "-p")
            if re.search(shows, screen) and re.search(at, self.cursor_line()):
                return screen
            assert time.monotonic() < deadline, f"after {keys}: {self.cursor_line()}\n{screen}"
            time.sleep(0.03)


@pytest.fixture
def terminal(jitscope):
    opened = []

    def open_with(command):
        opened.append(Terminal(jitscope, command))
        return opened[-1]

    yield open_with
    for each in opened:
        each("kill-server")


def test_browsing_from_a_method_to_its_code_and_callee(jitscope, dotnet, program, terminal):
    jitscope("record", "-g", "--", dotnet(), program("Workloads"), "shapes", 1.5)
    listing = jitscope.json("annotate", "Shapes.Total")
    hottest = sorted(listing["instructions"], key=lambda row: -row["share"])
    screen = terminal("report")
    screen.press("", shows="Self +Total +Method")
    assert "libclrjit" not in screen.press("/ shapes::total Enter", shows="names with",
                                           at="Shapes.Total")

    screen.press("Enter", shows=rf"^{listing['tier']} \(", at=rf" {hottest[0]['offset']:x}  ")
    screen.press("Tab", at=rf" {hottest[1]['offset']:x}  ")
    screen.press("H", at=rf" {hottest[0]['offset']:x}  ")
    screen.press("x", shows="%r[a-z]x")
    screen.press("x g / Shapes.Rare Enter", at="call.*Shapes.Rare")
    screen.press("Enter", shows=r"^[^\n]*: Shapes.Rare\n[\s\S]*1000003")
    screen.press("Left", shows=r"^[^\n]*: Shapes.Total\n", at="call.*Shapes.Rare")
    screen.press("/ nowhere Enter", shows="Not found: nowhere")
    screen.press("t", shows=rf"^(?!{listing['tier']} )\S+ \(\d+ of")
    screen.press("s", shows=r"^(?![\s\S]*mov )[\s\S]*Mix\(total\)")
    screen.press("q c", shows="Called by", at="Shapes.Batch")
    screen.press("Enter", shows="callees of Shapes.Batch")
    screen.press("q i", shows="JIT-compiled code")
    screen.press("q h", shows="follow a jump or a call")
    screen.press("q / libclrjit Enter Enter", shows="Only managed code")
    screen("resize-window", "-x", 9, "-y", 2)
    screen("resize-window", "-x", 130, "-y", 40)
    screen.press("q", shows="status 0")


def test_an_empty_profile_and_ctrl_c(jitscope, terminal):
    jitscope("record", "-F", 1, "--", "true")
    screen = terminal("report")
    screen.press("", shows="no .NET process")
    screen.press("Down End Enter c Tab s", shows="record with -g")
    screen.press("C-c", shows="status 130")


def test_text_is_printed_on_request(jitscope, terminal):
    jitscope("record", "--", "true")
    terminal("report --stdio").press("", shows=r"no \.NET process[\s\S]*status 0")
