"""A real Slurm cluster of two nodes, all on loopback and owned by whoever runs the tests."""
import getpass
import os
import shutil
import socket
import subprocess
import time

NODES = ("first", "second")

# There is no authentication, which only a test may do. The short time-outs are for noticing a
# stopped node, and the small arrays make even a short suite need several.
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
MaxArraySize=3
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/%n.pid
NodeName=first NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=2
NodeName=second NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=2
PartitionName=all Nodes=first,second Default=YES
"""


def find(program):
    return shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return answer


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons = {}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            host=socket.gethostname().split(".")[0], user=getpass.getuser(), folder=folder,
            ports=free_ports(3)))

    def launch(self, name, program, *arguments):
        with open(self.folder / f"{name}.log", "a") as log:
            self.daemons[name] = subprocess.Popen([find(program), "-D", *arguments], stdout=log,
                                                  stderr=log, env=os.environ | self.env)

    def start(self):
        self.launch("controller", "slurmctld")
        for node in NODES:
            self.launch(node, "slurmd", "-N", node)
        wait_until(lambda: self.ask("sinfo", "-hN", "-o%T").split() == ["idle"] * len(NODES))

    def ask(self, *command):
        return subprocess.run(command, env=os.environ | self.env, capture_output=True,
                              text=True).stdout

    def jobs(self, states="PENDING,RUNNING"):
        """The node of each task in those states, by the task's name."""
        listing = self.ask("squeue", "-hr", "-t", states, "-o%i|%N")
        return dict(line.split("|") for line in listing.splitlines())

    def job_pids(self, node):
        """Every process of this cluster's jobs on that node."""
        marks = {f"SLURM_CONF={self.env['SLURM_CONF']}".encode(),
                 f"SLURMD_NODENAME={node}".encode()}
        pids = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            try:
                with open(f"/proc/{pid}/environ", "rb") as environ:
                    if marks <= set(environ.read().split(b"\0")):
                        pids.append(int(pid))
            except OSError:
                pass
        return pids

    def kill_jobs(self, node):
        for pid in self.job_pids(node):
            try:
                os.kill(pid, 9)
            except ProcessLookupError:
                pass

    def stop_node(self, node):
        """As a power cut would. Slurm would notice by itself, but only after minutes."""
        self.daemons[node].kill()
        self.daemons.pop(node).wait()
        self.ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=stopped")
        self.kill_jobs(node)

    def stop(self):
        for node in NODES:
            self.kill_jobs(node)
        for daemon in self.daemons.values():
            daemon.kill()
            daemon.wait()
