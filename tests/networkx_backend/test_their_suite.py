"""NetworkX's own tests of the covered functions. A fallback would pass, so calls are counted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from eegraph_tune.networkx.interface import COVERED
from networkx_backend import entry_points

MODULES = """
    components/connected components/weakly_connected components/strongly_connected
    shortest_paths/generic shortest_paths/unweighted shortest_paths/weighted shortest_paths/dense
    shortest_paths/dense_numpy traversal/bfs link_analysis/pagerank tree/mst
    centrality/betweenness_centrality centrality/closeness_centrality centrality/harmonic_centrality
    centrality/katz_centrality centrality/eigenvector_centrality link_analysis/hits /cluster
    /dag /distance_measures /wiener /efficiency
"""


@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_networkx_accepts_our_answers(backend, tmp_path):
    modules = [
        f"networkx.algorithms.{name.replace('/', '.tests.test_')}".replace("..", ".")
        for name in MODULES.split()
    ] + ["networkx.generators.tests.test_ego"]
    folders = [entry_points.write(tmp_path / "found"), str(Path(__file__).parent), *sys.path]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, folders)),
        "NETWORKX_TEST_BACKEND": "eegraph",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "NETWORKX_EEGRAPH_BACKEND": backend,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "COUNTS": str(tmp_path / "counts.json"),
    }
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "counting", "--pyargs"]
    done = subprocess.run(
        [*command, *modules], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
    summary = done.stdout.splitlines()[-1]
    counts = json.loads((tmp_path / "counts.json").read_text())
    print(summary, *(f"{sum(found.values()):,} {what}" for what, found in counts.items()), sep="; ")
    print(json.dumps(counts["declined"], indent=1))
    assert "xfailed" not in summary
    assert int(re.search(r"(\d+) passed", summary)[1]) > 500
    # Its tests ask for a centroid only on trees or with arguments that we decline, and since 3.7
    # they do not call `floyd_warshall`.
    assert COVERED.keys() - counts["queries"].keys() <= {"barycenter", "centroid", "floyd_warshall"}
    assert sum(counts["queries"].values()) > 1000
