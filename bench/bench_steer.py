"""What a plan costs a program that it does not touch, and whether plans hold under live PGO."""
import json
import random
import statistics
import tempfile
from pathlib import Path

from harness import JITSCOPE, ROOT, dotnet, figure, program, run

PAIRS = 30
PROCESSES = 8
KERNELS = ["Operators", "Guarded", "Vectors", "Words", "Throws"]
TRACE = ROOT / "build" / "bench" / "steer_trace"


def last_compilation(assembly: str, method: str, *arguments: str) -> tuple[list[str], list[str]]:
    """The fields of the method's last optimised compilation in a new process, and its offers."""
    compiled: list[str] = []
    offers: list[str] = []
    output = run([TRACE, assembly, method, "", dotnet(), assembly, *arguments]).stdout
    for line in output.splitlines():
        kind, *fields = line.split("\t")
        if kind == "compiled":
            compiled, offers = fields, []
        else:
            offers.append(fields[0])
    return compiled, offers


def batch_time(command: list[str]) -> float:
    """The median batch of a run's last third, when tiering is over."""
    times = [float(line.partition("=")[2]) for line in run(command).stdout.splitlines()
             if line.startswith("batch_us=")]
    return statistics.median(times[len(times) * 2 // 3:])


def paired_ratio(planned: list[str], plain: list[str]) -> tuple[float, float]:
    """The median over pairs in random order: of the steady batch, and of a start and exit."""
    steady, start = [], []
    for _ in range(PAIRS):
        order = random.sample([planned, plain], 2)
        batch = {id(command): batch_time([*command, "0.6"]) for command in order}
        whole = {id(command): run([*command, "0"]).seconds for command in order}
        steady.append(batch[id(planned)] / batch[id(plain)])
        start.append(whole[id(planned)] - whole[id(plain)])
    return statistics.median(steady), statistics.median(start)


def plan_overhead(folder: Path) -> None:
    workloads = program("Workloads")
    compiled, offers = last_compilation(workloads, "Peaks.Sum", "peaks", "0.3")
    entry: dict[str, object] = dict(zip(("assembly", "il", "runtime", "jit"),
                                        compiled[-1].split(":")))
    entry["changes"] = [{"change": offer} for offer in offers if offer.startswith("inline:")]
    plan = folder / "plan.json"
    plan.write_text(json.dumps({"version": 1, "methods": [entry]}))
    prefix = [JITSCOPE, "run", "--plan", str(plan), "--"]

    peaks = [dotnet(), workloads, "peaks", "1"]
    figure("peaks under its plan / default", batch_time(prefix + peaks) / batch_time(peaks), "x",
           at_most=0.7)
    shapes = [dotnet(), workloads, "shapes"]
    steady, start = paired_ratio(prefix + shapes, shapes)
    figure("steady workload under a plan that does not touch it / alone", steady, "x", at_most=1.02)
    figure("start-up added by that plan", start * 1000, "ms")


def fingerprint_stability() -> None:
    """Each process has its own live profile, and Guarded's favourite type is a toss of a coin."""
    assembly = program("Steered")
    held = total = 0
    for kernel in KERNELS:
        seen = [{offer.partition("=")[0]
                 for offer in last_compilation(assembly, f"Kernels.{kernel}", "0.7")[1]
                 if offer.startswith("cse:")} for _ in range(PROCESSES)]
        held += sum(len(seen[0] & later) for later in seen[1:])
        total += len(seen[0]) * (PROCESSES - 1)
    figure(f"CSE fingerprints found again under live PGO, of {total}", 100 * held / total, "%")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plan_overhead(Path(folder))
    fingerprint_stability()


main()
