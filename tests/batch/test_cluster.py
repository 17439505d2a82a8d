import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from distributed import Client

import shapestudio
from shapestudio.batch import cluster as cluster_module
from shapestudio.batch import remote
from shapestudio.batch.pools import open_pool
from shapestudio.io.drawings import drawing_to_svg
from tests.batch.support import after, files_here, run, wait_until

pytestmark = pytest.mark.usefixtures("folder")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The `dask` command, told its own address: it would otherwise look up its route to a public one.
DASK = """
from dask.__main__ import main
from distributed.comm import inproc
inproc.get_ip = lambda: "127.0.0.1"
# Reading this image ends the process, as a lack of memory would.
import os, sys
sys.addaudithook(lambda event, given: event == "open" and str(given[0]).endswith("fatal.png") and os._exit(9))
main()
"""


class Processes:
    """A scheduler and its workers, in a working directory of their own."""

    def __init__(self, home):
        self.home, self.started = home, []

    def start(self, *words):
        command = [sys.executable, "-c", DASK, *words, *LOOPBACK]
        # Each further failure would cost the seconds that a new worker takes to start.
        settings = {"DASK_TEMPORARY_DIRECTORY": str(self.home), "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        environment = os.environ | settings
        with (self.home / f"{len(self.started)}.log").open("w") as log:
            self.started.append(subprocess.Popen(command, cwd=self.home, env=environment, stdout=log, stderr=log))
        return self.started[-1]

    def start_scheduler(self):
        note = self.home / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", note)
        wait_until(lambda: note.exists() and note.read_text().rstrip().endswith("}"))
        self.address = json.loads(note.read_text())["address"]

    def start_workers(self, count):
        for _ in range(count - len(self.workers())):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny")

    def have_workers(self, count):
        self.start_workers(count)
        wait_until(lambda: len(self.client.nthreads()) == count)

    def workers(self):
        return [one for one in self.started[1:] if one.poll() is None]

    def kill(self, *processes):
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    processes = Processes(tmp_path_factory.mktemp("cluster"))
    try:
        processes.start_scheduler()
        with Client(processes.address, set_as_default=False) as processes.client:
            yield processes
    finally:
        processes.kill(*processes.started)


@pytest.fixture
def cluster(processes):
    processes.have_workers(2)
    return processes


def assert_fails(result, message):
    assert result.exit_code == 1
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)
    assert files_here() == ["fish.shapemodel", "photos"]


def detect(address, source="photos"):
    return run("detect", "fish.shapemodel", source, "-o", "out.json", "--scheduler", address)


def test_workers_need_the_large_networks_too(cluster, large_networks):
    def keep_networks_in(folder):
        cluster.client.run(exec, f"import os; os.environ['SHAPESTUDIO_NETWORKS'] = {str(folder)!r}")

    words = ["trace", "photos/boxes.json", "--overwrite", "--networks", "large", "-o"]
    keep_networks_in(large_networks)
    assert (
        run(*words, "here.json").exit_code == run(*words, "there.json", "--scheduler", cluster.address).exit_code == 0
    )
    assert Path("there.json").read_bytes() == Path("here.json").read_bytes()
    keep_networks_in(Path.cwd())
    assert "networks download" in run(*words, "nowhere.json", "--scheduler", cluster.address).stderr


@pytest.mark.parametrize("command", ["detect", "trace"])
def test_results_equal_the_local_ones(cluster, command):
    Path("photos/3.png").write_bytes(Path("photos/3.png").read_bytes()[:2000])
    words = [command, "fish.shapemodel", "photos/boxes.json", "-o"]
    for result in (run(*words, "here.json"), run(*words, "there.json", "--scheduler", cluster.address)):
        assert result.exit_code == 1
        assert re.search(r"Skipped .*3\.png", result.stderr)
    assert len(json.loads(Path("here.json").read_text())["annotations"]) >= 7
    assert Path("there.json").read_bytes() == Path("here.json").read_bytes()
    loaded = cluster.client.run(eval, "list(__import__('sys').modules)").values()
    assert all("shapestudio.batch.images" in modules and "PySide6" not in modules for modules in loaded)


def test_the_experiments_equal_the_local_ones(cluster, fish_boxes):
    Path("photos/models").mkdir()
    Path("photos/models/fish.svg").write_text(drawing_to_svg(fish_boxes.images[0].annotations[0].strokes))
    words = ["experiments", "photos", "--trials", 1, "--table", "learned", "--table", "drawings", "-o"]
    assert (
        run(*words, "here.json").exit_code == run(*words, "there.json", "--scheduler", cluster.address).exit_code == 0
    )
    assert len(json.loads(Path("here.json").read_text())["tables"]) == 2
    assert Path("there.json").read_bytes() == Path("here.json").read_bytes()


def test_a_function_is_unpacked_once_in_each_worker_and_then_dropped(cluster):
    # Each copy of this function counts its own calls.
    with open_pool(cluster.address) as pool:
        counts = list(pool.map(partial(next, iter(range(1000))), range(40), lambda _: ()))
    assert len(counts) == 40
    assert counts.count(0) <= 2
    assert not any(
        cluster.client.run(eval, "len(__import__('sys').modules['shapestudio.batch.remote']._functions)").values()
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_images_that_a_worker_cannot_see(cluster):
    # This path leads each process into its own working directory.
    assert_fails(
        detect(cluster.address, "/proc/self/cwd/photos"), r"0\.png: the worker tcp://127.* cannot see this file"
    )


def test_a_worker_with_another_release_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "release", lambda: "0.0.1")
    assert_fails(
        detect(cluster.address), rf"worker .* needs Shape Studio 0\.0\.1 .*it has {re.escape(remote.release())}"
    )


@pytest.mark.parametrize("replaced", [False, True], ids=["one is killed", "all are replaced"])
def test_workers_that_are_killed_midway_change_nothing(cluster, model, replaced):
    def kill():
        cluster.kill(*cluster.workers()[: 2 if replaced else 1])
        cluster.have_workers(1)

    for number in range(8, 20):
        shutil.copy(f"photos/{number % 8}.png", f"photos/{number}.png")
    shapestudio.detect(model, "photos", output="here.json")
    shapestudio.detect(model, "photos", output="there.json", scheduler=cluster.address, progress=after(2, kill))
    assert len(cluster.workers()) == 1
    assert Path("there.json").read_bytes() == Path("here.json").read_bytes()


def test_an_image_that_kills_workers_is_named_and_the_rest_is_written(cluster):
    run("detect", "fish.shapemodel", "photos", "-o", "here.json")
    shutil.copy("photos/3.png", "photos/3_fatal.png")
    done, before = threading.Event(), len(cluster.started)

    def replace_the_dead():
        while not done.wait(0.05):
            cluster.start_workers(2)

    with ThreadPoolExecutor() as nanny:
        nanny.submit(replace_the_dead)
        try:
            result = detect(cluster.address)
        finally:
            done.set()
    assert result.exit_code == 1
    assert re.findall(r"Skipped .*photos.(\w+\.png): (ended every worker)?", result.stderr) == [
        ("3_fatal.png", "ended every worker")
    ]
    assert len(cluster.started) - before <= 3
    assert Path("out.json").read_bytes() == Path("here.json").read_bytes()


def test_a_worker_that_joins_late_gets_its_share(processes):
    processes.kill(*processes.workers()[1:])
    processes.have_workers(1)
    with open_pool(processes.address) as pool:
        workers = pool.map(eval, ["__import__('time').sleep(0.02) or __import__('os').getpid()"] * 60, lambda _: ())
        first = next(workers)
        processes.have_workers(2)
        assert sum(worker != first for worker in workers) >= 15


def test_a_scheduler_without_workers(processes, monkeypatch):
    processes.kill(*processes.workers())
    processes.have_workers(0)
    monkeypatch.setattr(cluster_module, "WORKER_SECONDS", 0.1)
    assert_fails(detect(processes.address), "has had no workers")


def test_a_batch_that_loses_its_scheduler_goes_on_without_one(model, tmp_path_factory):
    own = Processes(tmp_path_factory.mktemp("doomed"))
    try:
        own.start_scheduler()
        own.start("worker", own.address, "--nthreads", "1", "--no-nanny")
        kill = after(2, lambda: own.kill(*own.started))
        with pytest.raises(shapestudio.InputError, match="connection to the scheduler was lost"):
            shapestudio.detect(model, "photos", output="out.json", scheduler=own.address, progress=kill)
    finally:
        own.kill(*own.started)
    assert shapestudio.detect(model, "photos", output="out.json").resumed >= 2


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert_fails(detect(address), f"{address}: no Dask scheduler answers there")


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "nonsense://127.0.0.1:0"])
def test_a_malformed_address(address):
    assert_fails(detect(address), "scheduler")


def test_a_failed_connection_leaves_no_thread():
    before = set(threading.enumerate())
    with pytest.raises(shapestudio.InputError, match="no Dask scheduler"), open_pool("tcp://127.0.0.1:port"):
        pass
    assert not [thread for thread in set(threading.enumerate()) - before if thread.name == "IO loop"]


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "shapestudio.batch.cluster")
    assert_fails(detect("tcp://127.0.0.1:0"), r"pip install 'dask\[distributed\]'")
