"""CuPy's own error types and attribute numbers, with stand-ins for the calls that need a GPU."""

import pytest

from cli.invoking import invoke
from eegraph_tune import prepare
from eegraph_tune.engines import current_device
from eegraph_tune.engines.cuda import probe
from eegraph_tune.errors import DoesNotFit, TuneError
from emulator import EmulatedDevice, as_cuda_backend

cuda = pytest.importorskip("cupy.cuda", reason="install the nvrtc or a cuda extra")

from eegraph_tune.engines.cuda.cupy_device import CupyDevice  # noqa: E402

WATCHDOG, INTEGRATED, FLOAT64_RATIO, COOPERATIVE = 17, 18, 87, 95  # cudaDeviceAttr


def failing(status, kind=cuda.runtime.CUDARuntimeError):
    """The real constructors ask the driver for the error's name."""

    def call(*_):
        error = kind.__new__(kind)
        error.status, error.args = status, (f"error {status}",)
        raise error

    return call


@pytest.fixture
def attributes(monkeypatch):
    values = {COOPERATIVE: 1, FLOAT64_RATIO: 2}
    facts = {"major": 8, "minor": 9, "name": b"Card", "uuid": bytes(16)}
    facts |= {"multiProcessorCount": 4, "maxThreadsPerBlock": 1024}
    facts["sharedMemPerBlockOptin"] = 64 << 10
    answers = {"setDevice": None, "getDevice": 0, "free": None, "getDeviceProperties": facts}
    answers |= {"driverGetVersion": 13000, "deviceGetPCIBusId": "0000:01:00.0"}
    for name, answer in answers.items():
        monkeypatch.setattr(cuda.runtime, name, lambda *_, answer=answer: answer)
    monkeypatch.setattr(cuda.runtime, "deviceGetAttribute", lambda key, _: values.get(key, 0))
    return values


@pytest.mark.parametrize(("ratio", "slow"), [(2, False), (32, True), (64, True)])
def test_the_cards_traits_are_read(attributes, ratio, slow):
    attributes |= {FLOAT64_RATIO: ratio, WATCHDOG: slow, INTEGRATED: not slow}
    card = CupyDevice(0).hardware
    assert (card.slow_float64, card.watchdog, card.integrated) == (slow, slow, not slow)
    assert card.max_shared_bytes == 65_536


@pytest.mark.parametrize(("status", "advice"), [(702, "watchdog"), (700, "use the GPU again")])
@pytest.mark.parametrize("kind", [cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError])
def test_a_cuda_error_is_one_of_ours(attributes, monkeypatch, kind, status, advice):
    monkeypatch.setattr(cuda.runtime, "streamSynchronize", failing(status, kind))
    with pytest.raises(TuneError, match=f"error {status}; .*{advice}"):
        CupyDevice(0).wait(0)


def test_only_a_refused_allocation_is_a_lack_of_room(attributes, monkeypatch):
    monkeypatch.setattr(cuda.runtime, "malloc", failing(2))
    with pytest.raises(MemoryError):
        CupyDevice(0).allocate(1)
    monkeypatch.setattr(cuda.runtime, "malloc", failing(700))
    with pytest.raises(TuneError, match="error 700"):
        CupyDevice(0).allocate(1)


def test_a_kernel_of_which_no_block_fits_is_refused(attributes, monkeypatch):
    monkeypatch.setattr(cuda.driver, "occupancyMaxActiveBlocksPerMultiprocessor", lambda *_: 0)
    with pytest.raises(DoesNotFit, match="1,024 threads and 70,000 bytes"):
        CupyDevice(0).resident_blocks(1, 1024, 70_000)


def test_run_reports_a_cuda_error_in_one_line(attributes, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(probe, "probe", lambda: probe.Probe(1, 13, None))
    monkeypatch.setattr(cuda.runtime, "free", failing(46))
    (graph := tmp_path / "graph.txt").write_text("1 2\n")
    ended = invoke(capsys, "run", graph, "--algorithm", "cc", "--output", tmp_path / "labels.csv")
    assert ended.status == 1
    assert ended.err.splitlines()[-1].startswith(
        "Error: CUDA failed with error 46; another process"
    )


def test_the_callers_current_device_is_left_as_it_was(attributes, monkeypatch):
    current = [3]
    monkeypatch.setattr(cuda.runtime, "getDevice", lambda: current[-1])
    monkeypatch.setattr(cuda.runtime, "setDevice", current.append)
    with current_device.Preserved():
        activate = CupyDevice(1).activate
    as_cuda_backend(monkeypatch, EmulatedDevice()).activate = activate
    graph = prepare([(0, 1)], "bfs")
    for call in (lambda: graph.query(0), lambda: graph.query_many([0, 1])):
        del current[:-1]
        call()
        assert (current[0], 1 in current, current[-1]) == (3, True, 3)
    with pytest.raises(TuneError):
        graph.query(0, cutoff=-1)
    graph.close()
    assert current[-1] == 3
