import gc
import math
import os
import sqlite3
import sys
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pytest

from contract.time_limit import TimeLimit
from eegraph_tune.engines.cuda.probe import probe
from networkx_backend import entry_points

SHARED = Path(os.environ.get("EEGRAPH_TUNE_SHARED") or Path(__file__).parents[2] / "shared")

# Compiled kernels are kept between runs, but apart from the user's.
os.environ.setdefault("EEGRAPH_TUNE_CACHE", str(Path(tempfile.gettempdir()) / "eegraph-tune-tests"))
# No test may depend on how busy this machine is. Those of the check itself script the load.
os.environ["EEGRAPH_TUNE_IGNORE_CPU_LOAD"] = "1"
# Collecting as often as usual takes a good part of the time of importing and of compiling.
gc.set_threshold(50_000)
# NetworkX looks for backends once, as it is imported.
if not metadata.entry_points(group="networkx.backends", name="eegraph"):
    _FOUND = tempfile.TemporaryDirectory()
    sys.path.insert(0, entry_points.write(_FOUND.name))
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))


def pytest_addoption(parser):
    parser.addoption(
        "--managed",
        action="store_true",
        help="also run the tests that allocate managed memory; only on a GPU that is yours alone",
    )
    parser.addoption(
        "--separate-arrays",
        action="store_true",
        help="allocate each GPU array by itself, so that compute-sanitizer sees every overrun",
    )
    parser.addoption(
        "--multiprocessors",
        type=int,
        help="size the contract tests' grids for a GPU with no more multiprocessors than this",
    )
    parser.addoption(
        "--display",
        action="store_true",
        help="give the contract tests' emulated GPU a watchdog and a T4's limits",
    )
    parser.addoption("--journal", type=Path, help="keep there what the contract tests have run")
    parser.addoption(
        "--until", type=float, default=math.inf, help="with --journal, the Unix time to end by"
    )


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::eegraph_tune.TuneWarning")
    if journal := config.option.journal:
        config.pluginmanager.register(TimeLimit(journal, config.option.until), "time-limit")


def pytest_collection_modifyitems(config, items):
    obstacle = probe().obstacle
    for item in items:
        if item.get_closest_marker("managed") and not config.getoption("--managed"):
            item.add_marker(pytest.mark.skip(reason="managed memory is opt-in: pass --managed"))
        if item.get_closest_marker("gpu") and obstacle:
            item.add_marker(pytest.mark.skip(reason=obstacle))


@pytest.fixture(scope="session")
def shared():
    """The folder of public test data, which lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip(f"the public test data is not at {SHARED}")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def unsynced_writes():
    """No test outlasts a power cut, and on a slow disk the waiting would take minutes."""

    def connect(*arguments, synced=sqlite3.connect, **keywords):
        connection = synced(*arguments, **keywords)
        with suppress(sqlite3.Error):  # a damaged or locked file is for the product to meet
            connection.execute("PRAGMA synchronous = OFF")
        return connection

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect)
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test touches the user's store."""
    monkeypatch.setenv("EEGRAPH_TUNE_HOME", str(tmp_path / "home"))
