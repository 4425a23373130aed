"""examples/Server and its traffic, for the tests and benches of running services."""
import contextlib
import json
import os
import subprocess
import threading
import urllib.request
from pathlib import Path

TRAFFIC = Path(__file__).resolve().parents[2] / "examples" / "Server" / "traffic.lua"
READY = r"listening on: (\S+)"
# Else the server spends its time on every file that changes under the current folder.
UNWATCHED = "--hostBuilder:reloadConfigOnChange=false"


class Server:
    """Runs within a `with`, and was started without jitscope."""

    def __init__(self, dotnet, assembly, plant=False, plugins=False, env=None, **spawn):
        self.process = subprocess.Popen(
            [dotnet, assembly, f"--plant={plant}", f"--plugins={plugins}", UNWATCHED], text=True,
            env=os.environ | (env or {}), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **spawn)
        self.pid = self.process.pid
        self.url = next(line.split()[-1] for line in self.process.stdout if "listening on" in line)
        threading.Thread(target=self.process.stdout.read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def get(self, page):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + page, timeout=60) as response:
            return response.read().decode()

    def ledger(self):
        """answers, wrong, cpuSeconds, and tenths: the answers in each tenth of a second."""
        return json.loads(self.get("/ledger"))

    @contextlib.contextmanager
    def load(self, pause_ms=0, swing=False, connections=4, page=None, seconds=900):
        """The mix of traffic.lua, or one page, for as long as the `with`. No request may fail."""
        what = [self.url + page] if page else [
            "-s", TRAFFIC, self.url, "--", str(pause_ms), "swing" if swing else "even"]
        with subprocess.Popen(["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=60",
                               *what], stdout=subprocess.PIPE, text=True) as wrk:
            try:
                yield wrk
            finally:
                wrk.send_signal(2)
                report = wrk.communicate()[0]
        assert "Non-2xx" not in report and "Socket errors" not in report, report
