"""The disk cache, as new processes meet it. They run a copy of the package, which a test edits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import eegraph_tune
from contract.graphs import graph_named
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.engines.cpu import compiler, kernels
from eegraph_tune.engines.cpu.algorithms import schedule_of
from eegraph_tune.engines.cpu.engine import CpuEngine

BFS_ON_ONE_ARC = """
import numpy as np
from numba.core import event
from eegraph_tune.engines import space
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds

graph = Graph(np.uint32([0, 1, 1]), np.uint32([1]), None, True, VertexIds(2))
problem = Problem(graph, ALGORITHMS["bfs"])
config = space.resolve("cpu", problem.algorithm, "async-dd")
with event.install_recorder("numba:compile") as compiling:
    runner = open_engine(EngineOptions("cpu")).place(problem, config).bind(config)
runner.query(0)
print("compiled" if compiling.buffer else "loaded", runner.download()[1])
"""

HASHES = """
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions

engine = open_engine(EngineOptions("cpu"))
print(engine.kernel_hash())
"""


@pytest.fixture
def package(tmp_path):
    origin, unwanted = Path(eegraph_tune.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(origin, tmp_path / origin.name, ignore=unwanted)


def in_new_process(package, cache):
    settings = {"PYTHONPATH": str(package.parent), "EEGRAPH_TUNE_CACHE": str(cache)}
    command = [sys.executable, "-B", "-W", "error", "-c", BFS_ON_ONE_ARC]
    return subprocess.check_output(command, env=os.environ | settings, text=True).strip()


def test_a_new_process_loads_a_kernel_until_its_rule_changes(package, tmp_path):
    assert in_new_process(package, tmp_path / "cache") == "compiled 1"
    assert in_new_process(package, tmp_path / "cache") == "loaded 1"
    rule = package / "engines/cpu/algorithms/bfs.py"
    rule.write_text(rule.read_text().replace("hops + 1", "hops + 7"))
    assert in_new_process(package, tmp_path / "cache") == "compiled 7"


def test_a_cache_that_cannot_be_made_costs_only_time(package, tmp_path):
    (tmp_path / "a file").touch()
    assert in_new_process(package, tmp_path / "a file") == "compiled 1"


def test_helper_processes_compile_their_share(tmp_path, monkeypatch):
    wanted = []
    for name in ("cc", "pr"):
        problem = Problem(graph_named("chain"), ALGORITHMS[name])
        configs = space.standard("cpu", problem.algorithm)
        wanted += [kernels.needed_by(schedule_of(problem, config)) for config in configs]
    here = []
    monkeypatch.setenv("EEGRAPH_TUNE_CACHE", str(tmp_path))
    monkeypatch.setattr(kernels, "load", here.append)
    kernels.fill_cache(wanted, cores=2)
    elsewhere = {kernel for kernel in wanted if compiler.is_cached(kernel.name)}
    assert len(here) == len(elsewhere) == 2
    assert elsewhere | set(here) == set(wanted)


def test_an_edit_of_the_engine_changes_its_hash(package):
    with (package / "engines/cpu/engine.py").open("a") as source:
        source.write("LIMIT = 7\n")
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    edited = subprocess.check_output(
        [sys.executable, "-B", "-c", HASHES], env=environment, text=True
    )
    assert edited.strip() != CpuEngine(EngineOptions("cpu")).kernel_hash()
