"""Drives bench/steer_trace.c, which shows each steered compilation with no search around it."""
import functools
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Every method is optimised at its first call, so nothing depends on time or on a profile.
UNTIERED = {"DOTNET_TieredCompilation": "0"}


@dataclass
class Compiled:
    tier: str
    size: int
    num_cse: int
    verdict: str
    variant: str
    target: str
    offers: dict = field(default_factory=dict)  # label -> fingerprint

    def offer(self, part):
        (fingerprint,) = (value for label, value in self.offers.items() if part in label)
        return fingerprint


@functools.cache
def tracer():
    subprocess.run(["flock", ROOT / "build", ROOT / "dev", "build", "bench-steer_trace"],
                   check=True)
    return ROOT / "build" / "bench" / "steer_trace"


def trace(dotnet, assembly, method, *arguments, variant="", env=UNTIERED):
    """The optimised compilations of the method. The program must not fail."""
    command = [tracer(), assembly, method, variant, dotnet, assembly, *map(str, arguments)]
    output = subprocess.run(command, env=os.environ | env, check=True, text=True,
                            stdout=subprocess.PIPE).stdout
    compilations = []
    for kind, *fields in (line.split("\t") for line in output.splitlines()):
        if kind == "offer":
            compilations[-1].offers[fields[1]] = fields[0]
        else:
            compilations.append(Compiled(fields[0], int(fields[1]), int(fields[2]), *fields[3:]))
    return compilations
