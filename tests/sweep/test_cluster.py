"""Real sweeps on a real Dask cluster, every socket of which is on 127.0.0.1."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from eegraph_tune import formats
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.generators import generate
from eegraph_tune.sweep import devices
from eegraph_tune.sweep.dispatch import sweep
from eegraph_tune.tune.request import Request
from engines.program.stand_ins import eventually, has_ended

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
psutil = pytest.importorskip("psutil")

REQUEST = Request(EngineOptions("cpu"), algorithms=("bfs",), budget_seconds=0.05)
READING = formats.ReadOptions()
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@contextmanager
def scheduler():
    with distributed.LocalCluster(
        n_workers=0, protocol="tcp://", scheduler_kwargs={"dashboard": False}, **LOOPBACK
    ) as cluster:
        yield cluster


@contextmanager
def worker(address, name, folder):
    """With no nanny, so that nothing brings it back."""
    options = f"--name={name} --nthreads=1 --no-nanny --no-dashboard --memory-limit=0".split()
    options += (f"--{key.replace('_', '-')}={value}" for key, value in LOOPBACK.items())
    command = [sys.executable, "-m", "dask", "worker", address, f"--local-directory={folder}"]
    with subprocess.Popen([*command, *options]) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def test_with_one_of_two_workers_killed_nothing_is_lost_or_doubled(tmp_path):
    graphs = {tmp_path / name / "graph.bin": generate("kron", 7, seed=ord(name)) for name in "abc"}
    for path, graph in graphs.items():
        path.parent.mkdir()
        formats.save(graph, path)
    paths, output, heard, orphans = [*graphs, tmp_path / "absent"], tmp_path / "out", [], []

    with scheduler() as cluster, ExitStack() as stack:
        address = cluster.scheduler_address
        workers = [stack.enter_context(worker(address, name, tmp_path)) for name in "xy"]
        eventually(lambda: len(cluster.scheduler.workers) == 2)
        sockets = [one for each in (psutil.Process(), *workers) for one in each.net_connections()]
        assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}

        def kill_a_busy_worker(one):
            heard.append(one.name)
            if one.entry.status == "done" and not orphans:
                victim, jobs = eventually(
                    lambda: next(((w, jobs) for w in workers if (jobs := w.children())), None)
                )
                orphans.extend(jobs)
                victim.kill()

        swept = sweep(paths, output, READING, REQUEST, address, kill_a_busy_worker)
        assert len(cluster.scheduler.workers) == 1
        eventually(lambda: all(has_ended(job.pid) for job in orphans))

    assert sorted(heard) == sorted(map(str, paths))
    assert [one.exit_status for one in swept] == [0, 0, 0, 2], [one.entry.error for one in swept]
    profiles = [json.loads(path.read_text())["graph"] for path in output.glob("*/*")]
    assert sorted((one["name"], one["fingerprint"]) for one in profiles) == [
        (str(path), fingerprint(graph)) for path, graph in graphs.items()
    ]
    assert len(json.loads((output / "sweep.json").read_text())["graphs"]) == 4
    # The cluster has gone, and is not needed to see that all is done.
    assert all(one.resumed for one in sweep(list(graphs), output, READING, REQUEST, address))


def test_a_lost_scheduler_ends_the_sweep_with_one_message(tmp_path):
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        ThreadPoolExecutor(1) as pool,
        devices.claim(REQUEST.engine),
        scheduler() as cluster,
        worker(cluster.scheduler_address, "x", tmp_path),
    ):
        eventually(lambda: cluster.scheduler.workers)
        address = cluster.scheduler_address
        sweeping = pool.submit(sweep, [tmp_path / "g"], tmp_path, READING, REQUEST, address)
        eventually(lambda: cluster.scheduler.tasks)
        cluster.close()
        with pytest.raises(TuneError, match="was lost; the same command resumes"):
            sweeping.result(120)


def test_an_address_where_nothing_listens_is_named(tmp_path):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"):
            sweep([tmp_path / "graph"], tmp_path / "out", READING, REQUEST, address)
