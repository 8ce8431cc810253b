"""`--scheduler`, against a real scheduler and workers that these tests start on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from parts_directories import SMALL_SIZES, generate_obo, list_part_files, read_files, read_manifest_json

from ontosim.engine.partitioned import job as parts, manifest
from ontosim.measures.registry import MEASURES

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

COMMAND = "matrix t.obo -m lin"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
LOG_BUILDERS_PRELOAD = """
from ontosim.engine.partitioned.job import PartBuilder
initialize = PartBuilder.initialize = getattr(PartBuilder, "initialize", PartBuilder.__init__)  # Runs twice.
def log_and_initialize(builder, job):
    with open("models", "a") as file:
        print(job.fingerprint, file=file)
    initialize(builder, job)
PartBuilder.__init__ = log_and_initialize
"""


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    """Each process has its own working directory, so the client's relative paths do not resolve there."""

    def __init__(self, directory):
        self.directory, self.processes, self.workers = directory, [], []
        self.file = directory / "scheduler.json"
        self.scheduler = self._start_process("scheduler", "--port", "0")

    def connect(self):
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.client = distributed.Client(scheduler_file=str(self.file), set_as_default=False, timeout=300)
        self.address = self.client.scheduler.address

    def add_worker(self, preload=LOG_BUILDERS_PRELOAD):
        self.workers.append(self._start_process("worker", "--no-nanny", "--nthreads", "1", "--preload", preload))

    def kill_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def wait_for_workers(self):
        pids = {worker.pid for worker in self.workers}
        wait_until(lambda: set(self.client.run(os.getpid, on_error="return").values()) == pids)

    def _start_process(self, role, *options):
        (process_directory := self.directory / str(len(self.processes))).mkdir()
        command = [sys.executable, "-m", "dask", role, *LOOPBACK, "--scheduler-file", self.file, *options]
        environment = os.environ | {
            "ONTOSIM_CACHE_DIR": str(process_directory),
            "DASK_TEMPORARY_DIRECTORY": str(process_directory),
        }
        with (process_directory / "log").open("w") as log:
            self.processes.append(
                subprocess.Popen(command, cwd=process_directory, env=environment, stdout=log, stderr=log)
            )
        return self.processes[-1]


@contextmanager
def start_cluster(directory):
    cluster = Cluster(directory)
    try:
        cluster.connect()
        with cluster.client, dask.config.set({"distributed.comm.timeouts.connect": "120s"}):
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    while len(shared_cluster.workers) < 2:
        shared_cluster.add_worker()
    shared_cluster.wait_for_workers()
    return shared_cluster


@pytest.fixture(autouse=True)
def _inputs(_zoo_directory, monkeypatch):
    monkeypatch.setattr(parts, "SIZES", SMALL_SIZES)
    Path("t.obo").write_text(generate_obo(120, aspects=2))
    Path("genes.tsv").write_text("".join(f"g{i % 9}\tT:{i:04}\n" for i in range(30, 80)))


def call_after_parts(monkeypatch, count, action):
    add_part = manifest.OutputDirectory.add_part

    def add_part_and_call(directory, *arguments):
        add_part(directory, *arguments)
        if len(directory.parts) == count:
            action()

    monkeypatch.setattr(manifest.OutputDirectory, "add_part", add_part_and_call)


def test_each_worker_loads_the_job_once_and_releases_it(ontosim, cluster):
    ontosim(f"{COMMAND} -o here/")
    assert ontosim(f"{COMMAND} -o there/ --scheduler {cluster.address}").status == 0
    assert read_files("there") == read_files("here")
    fingerprint = read_manifest_json("there")["fingerprint"]
    counts = [file.read_text().count(fingerprint) for file in cluster.directory.glob("*/models")]
    assert max(counts) == 1
    assert len(list_part_files("there")) > 20
    wait_until(lambda: "ontosim" not in str(cluster.client.run(lambda dask_worker: [*dask_worker.plugins])))


@pytest.mark.parametrize(
    "options",
    [
        *(f"-m {name} -k 3" for name in MEASURES),
        "--min-score 0.7 --oak",
        "--entities genes.tsv --aspect each",
        "--entities genes.tsv -s assignment -k 2",
        "--entities genes.tsv -s simgic --min-score 0.1",
    ],
)
def test_cluster_output_equals_local_output(ontosim, cluster, options):
    Path("t.obo").write_text(generate_obo(80, aspects=2))
    ontosim(f"{COMMAND} {options} -o here/")
    assert ontosim(f"{COMMAND} {options} -o there/ --scheduler {cluster.address}").status == 0
    assert read_files("there") == read_files("here")


def test_a_run_survives_worker_replacement(ontosim, cluster, monkeypatch):
    ontosim(f"{COMMAND} -o here/")
    call_after_parts(monkeypatch, 8, cluster.kill_worker)
    call_after_parts(monkeypatch, 16, lambda: (cluster.kill_worker(), cluster.add_worker()))
    assert ontosim(f"{COMMAND} -o there/ --scheduler {cluster.address}").status == 0
    assert len(cluster.workers) == 1
    assert read_files("there") == read_files("here")


def test_a_worker_version_mismatch_is_reported(ontosim, cluster, monkeypatch):
    def swap_workers():
        cluster.kill_worker()
        cluster.kill_worker()
        cluster.add_worker("import ontosim\nontosim.__version__ = '0.0.1'\n")

    ontosim(f"{COMMAND} -o here/")
    call_after_parts(monkeypatch, 3, swap_workers)
    for _ in range(2):
        result = ontosim(f"{COMMAND} -o there/ --scheduler {cluster.address}")
        assert result.status == 1
        assert "Error: A Dask worker has ontosim 0.0.1" in result.err
    cluster.kill_worker()
    assert "Resuming" in ontosim(f"{COMMAND} -o there/").err
    assert read_files("there") == read_files("here")


def test_a_lost_scheduler_keeps_finished_parts(ontosim, tmp_path, monkeypatch):
    with start_cluster(tmp_path) as cluster, ExitStack() as settings:

        def kill_scheduler():
            settings.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "1s"}))
            cluster.client.close()
            cluster.scheduler.kill()

        cluster.add_worker()
        call_after_parts(monkeypatch, 3, kill_scheduler)
        result = ontosim(f"{COMMAND} -o out/ --scheduler {cluster.address}")
    assert "was lost. The finished parts are kept" in result.err
    assert len(list_part_files("out")) >= 3


def test_an_unreachable_scheduler_is_reported(ontosim):
    with socket.socket() as bound_socket, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        bound_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{bound_socket.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in ontosim(f"{COMMAND} -o out/ --scheduler {address}").err


def test_a_local_cluster_listens_on_loopback_only(ontosim, monkeypatch):
    import psutil

    ontosim(f"{COMMAND} -o here/")
    hosts = []

    def record_listening_hosts():
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            hosts.extend(
                connection.laddr.ip for connection in process.net_connections() if connection.status == "LISTEN"
            )

    call_after_parts(monkeypatch, 1, record_listening_hosts)
    assert ontosim(f"{COMMAND} -o there/ --scheduler local").status == 0
    assert set(hosts) == {"127.0.0.1"}
    assert read_files("there") == read_files("here")
