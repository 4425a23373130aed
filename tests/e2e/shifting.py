"""Drives Dispatch in its `orders` mode: a process whose profile goes stale on demand."""
import contextlib
import subprocess


class Shifting:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self.compiled = 0  # how often it has been heard to say so
        self.await_line("ready")

    def await_line(self, start):
        for line in self.process.stdout:
            self.compiled += line == "compiled\n"
            if line.startswith(start):
                return line
        raise AssertionError(f"the program ended with {self.process.wait()}")

    def order(self, *orders):
        for order in orders:
            print(order, file=self.process.stdin, flush=True)
            self.await_line("done")

    def cost(self):
        """The CPU time of the hot loop, over that of one which never changes."""
        print("cost", file=self.process.stdin, flush=True)
        return float(self.await_line("cost=")[len("cost="):])


@contextlib.contextmanager
def shifting(dotnet, assembly, kind, **options):
    """Yields it once its loop is optimised for the first receiver, and checks that it ends well."""
    with subprocess.Popen([dotnet, assembly, kind, "orders"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield Shifting(process)
            output = process.communicate(timeout=100)[0]
            assert process.returncode == 0, output
        finally:
            process.kill()
