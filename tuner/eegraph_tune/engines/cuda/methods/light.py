"""Near-far shortest paths that take the light arcs first: `kernels/algorithms/sssp_light.cu`."""

from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph

_SAMPLED_WEIGHTS = 1 << 16
_SPREADING_SHARE = 1 / 512
_MOST_WARPS = 1 << 15

_splits: WeakKeyDictionary[Graph, dict[int, tuple[float, int]]] = WeakKeyDictionary()


def add_light_arcs(graph: Graph, one_in: int, program: KernelPlan) -> None:
    assert graph.weights is not None
    known = _splits.setdefault(graph, {})
    if one_in not in known:
        known[one_in] = _split(graph.weights, one_in)
    heaviest, count = known[one_in]
    program.file, program.kernel = "algorithms/sssp_light.cu", "push_light"
    program.setup_kernels = "count_light", "copy_light"
    program.fields["heaviest_light"] = heaviest
    program.fields["spreading_arcs"] = int(_SPREADING_SHARE * graph.edges)
    program.fields["round_cap"] = min(2 * program.fields["round_cap"], 2**32 - 2)
    program.state |= {
        "light_offsets": graph.offsets.nbytes,
        "light_targets": 4 * count,
        "light_weights": graph.weights.itemsize * count,
        "stretch_sums": _MOST_WARPS * graph.offsets.itemsize,
    }


def _split(weights: np.ndarray, one_in: int) -> tuple[float, int]:
    """The heaviest weight among the lightest one arc in `one_in`, and how many are no heavier."""
    if not len(weights):
        return 0.0, 0
    sample = np.sort(weights[:: 1 + len(weights) // _SAMPLED_WEIGHTS])
    heaviest, spans = sample[len(sample) // one_in], parallel.spans(len(weights), 1 << 24)
    counts = parallel.each(lambda span: int(np.count_nonzero(weights[span] <= heaviest)), spans)
    return float(heaviest), sum(counts)
