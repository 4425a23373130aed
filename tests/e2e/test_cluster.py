"""One suite over several machines: by --shard and merge, and on a real two-node Slurm."""
import contextlib
import json
import signal
import sqlite3

import pytest
from cluster import NODES, Cluster, find, wait_until

# What a local run covers under this filter.
NAMES = ['Tests.Hot.Throws', 'Tests.Names.Alike(size: some)', 'Tests.Names.Alike(size: some) #2',
         r'Tests.Names.Text(text: "\"é\", $(x) *\njob.Freeze();")']
QUICK = ["--filter", "*.names.*", "--filter", "*Throws", "--goal", "size", "--vary", "inline",
         "--method", "mix", "--budget", "1"]
# With these, squeue and scancel see none of our jobs, and sbatch returns when they have ended.
HABITS = {"SQUEUE_ACCOUNT": "other", "SCANCEL_PARTITION": "other", "SBATCH_WAIT": "1"}


@pytest.fixture
def cluster(tmp_path_factory):
    if not (find("slurmctld") and find("slurmd") and find("sbatch")):
        pytest.skip("Slurm is not installed")
    cluster = Cluster(tmp_path_factory.mktemp("slurm"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@contextlib.contextmanager
def started(jitscope, *arguments, **options):
    with jitscope.start(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def stored(folder):
    """The name and number of trials of each exploration in a store."""
    address = f"file:{folder}/results.sqlite?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as store:
        return store.execute("SELECT name, trials FROM explorations ORDER BY name").fetchall()


def check_coverage(document, store):
    assert [benchmark["name"] for benchmark in document["benchmarks"]] == NAMES
    assert [benchmark["status"] for benchmark in document["benchmarks"]] == [
        "failed", *["explored"] * 3]
    assert "this benchmark is broken" in document["benchmarks"][0]["reason"]
    assert [name for name, _ in stored(store)] == NAMES


def test_merged_shards_cover_what_a_local_run_does(jitscope, program):
    explore = ["explore", "--bdn", program("Suite"), *QUICK]
    cache = {"XDG_CACHE_HOME": str(jitscope.folder / "cache")}
    with started(jitscope, *explore, "--shard=1/2", "--store=one", env=cache) as first, \
            started(jitscope, *explore, "--shard=2/2", "--store=two", env=cache) as second:
        said = first.communicate()[1] + second.communicate()[1]
    assert (first.returncode, second.returncode) == (1, 0), said
    assert said.count("Preparing") == 1
    assert [len(stored(jitscope.folder / store)) for store in ("one", "two")] == [2, 2]

    jitscope("merge", "one", "two")
    jitscope("merge", "two", "one")
    local = jitscope.json(*explore, env=cache, status=1)
    assert local["trials_run"] == 0
    check_coverage(local, jitscope.folder / ".jitscope")
    assert jitscope.json(*explore, "--shard=5/5", env=cache)["benchmarks"] == []


def test_slurm_covers_the_suite_although_a_node_stops(jitscope, program, cluster):
    explore = ["explore", "--bdn", program("Suite"), *QUICK, "--slurm", "--json"]
    with started(jitscope, *explore, env=cluster.env) as process:
        # The first task only fails, so it may be gone before its node is.
        node = wait_until(lambda: next((node for task, node in cluster.jobs("RUNNING").items()
                                        if task.endswith("_1") and cluster.job_pids(node)), None))
        cluster.stop_node(node)
        out, said = process.communicate()
    assert process.returncode == 1, said
    assert "NODE_FAIL; trying again" in said
    assert set(cluster.jobs("COMPLETED").values()) - {node} == set(NODES) - {node}
    document = json.loads(out)
    store = jitscope.folder / ".jitscope"
    check_coverage(document, store)
    assert document["trials_run"] == sum(trials for _, trials in stored(store)) > 0
    assert not cluster.jobs() and not list((store / "slurm").iterdir())


def test_slurm_keeps_work_through_ctrl_c_and_a_kill(jitscope, program, cluster):
    explore = ["explore", "--bdn", program("Suite"), "--filter", "*Peaks", "--slurm", "--budget"]
    store = jitscope.folder / ".jitscope"

    def task_has_more_than(trials):
        with contextlib.suppress(sqlite3.Error):
            return any(done > trials for folder in jitscope.temporary.glob("*/store")
                       for _, done in stored(folder))

    with started(jitscope, *explore, 600, env=cluster.env | HABITS) as process:
        wait_until(lambda: task_has_more_than(0))
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert not cluster.jobs()
    [(_, before)] = stored(store)
    assert before > 0

    with started(jitscope, *explore, 600, env=cluster.env):
        wait_until(lambda: task_has_more_than(before))
    assert cluster.jobs("RUNNING")

    # The next run cancels the orphan, and takes its work.
    resumed = jitscope.json(*explore, 1, env=cluster.env)
    [(_, after)] = stored(store)
    assert after - resumed["trials_run"] > before
    submitted = cluster.jobs("all")
    assert jitscope.json(*explore, 1, env=cluster.env) == resumed | {"trials_run": 0}
    assert cluster.jobs("all").keys() == submitted.keys()
    assert not cluster.jobs() and not list(jitscope.temporary.iterdir())


def test_slurm_says_why_tasks_cannot_run(jitscope, cluster):
    # No task gets as far as the program, so the list of a prepared suite is enough.
    benchmark = dict(name="A.B", program="none", id=0, settings=[], operations_per_call=1, calls=1)
    (jitscope.folder / "jitscope-suite.json").write_text(
        json.dumps(dict(version=3, digest="0", benchmarks=[benchmark])))
    explore = ["explore", "--bdn", ".", "--slurm", "--budget", 1]
    refused = jitscope(*explore, "--slurm-arg=--partition=none", env=cluster.env, status=1)
    assert "sbatch failed" in refused.stderr and "partition" in refused.stderr

    lost = jitscope(*explore, "--slurm-arg=--export=ALL,PATH=/no/such", env=cluster.env, status=1)
    assert "3 Slurm tasks brought no result" in lost.stderr and "mktemp" in lost.stderr


@pytest.mark.parametrize("arguments, status, words", [
    (["--bdn", "x", "--slurm"], 1, "needs sbatch"),
    (["--slurm", "--", "true"], 2, "needs --bdn"),
    (["--bdn", "x", "--slurm", "--shard", "1/2"], 2, "no --shard"),
    (["--bdn", "x", "--slurm-arg=-pa"], 2, "needs --slurm"),
    (["--bdn", "x", "--shard", "0/2"], 2, "from 1 to N"),
])
def test_wrong_usage_is_refused_before_any_build(jitscope, arguments, status, words):
    assert words in jitscope("explore", *arguments, env={"PATH": "/no/such"}, status=status).stderr
