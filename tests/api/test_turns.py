"""A call whose turn could never come raises at once."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from eegraph_tune import InputError, prepare, run
from emulator import EmulatedDevice, as_cuda_backend

ARCS = [(0, 1), (1, 2)]


def soon(job):
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(job).result(60)
    finally:
        pool.shutdown(wait=False)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_refused_even_in_mid_query_and_may_prepare_its_own():
    def child():
        with pytest.raises(InputError, match="forked child"):
            graph.query(0)
        graph.close()
        assert run(ARCS, "bfs", source=0, backend="cpu").value_of(2) == 2

    def fork(*_):
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        process.join(60)
        statuses.append(process.exitcode)

    statuses = []
    with prepare(ARCS, "bfs", backend="cpu") as graph:
        assert graph.query_many([0], progress=fork).to_pandas()["value"].tolist() == [0, 1, 2]
    assert set(statuses) == {0}


@pytest.mark.parametrize("use", [lambda graph: graph.query(0), lambda graph: graph.close()])
def test_a_callback_cannot_use_the_graph_that_it_reports_on(use):
    graph = prepare(ARCS, "bfs", backend="cpu")
    with pytest.raises(InputError, match="progress callback"):
        soon(lambda: graph.query_many([0, 1], progress=lambda *_: use(graph)))
    assert graph.query(0).value_of(2) == 2


def test_a_callback_may_run_other_jobs_on_the_same_gpu(monkeypatch):
    def report(*_):
        inner.append(run(ARCS, "bfs", sources=[1]).to_pandas()["value"].tolist())

    inner = []
    as_cuda_backend(monkeypatch, EmulatedDevice())
    assert soon(lambda: run(ARCS, "bfs", source=0, progress=report)).value_of(2) == 2
    assert inner == [[0, 1]]
