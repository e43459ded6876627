"""Near-far shortest paths that take the light arcs first: `kernels/algorithms/sssp_light.cu`."""

from weakref import WeakKeyDictionary

import numpy as np

from eegraph_tune.engines.cuda.programs import KernelPlan
from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.on_device import found_in, is_on_device

_SAMPLED_WEIGHTS = 1 << 16
_SPREADING_SHARE = 1 / 512
_MOST_WARPS = 1 << 15

_splits: WeakKeyDictionary[Graph, dict[int, tuple[float, int]]] = WeakKeyDictionary()


def add_light_arcs(graph: Graph, one_in: int, program: KernelPlan) -> None:
    (offsets, _, weights), known = graph.arrays, _splits.setdefault(graph, {})
    if one_in not in known:
        known[one_in] = _split(graph, one_in)
    heaviest, count = known[one_in]
    program.file, program.kernel = "algorithms/sssp_light.cu", "push_light"
    program.setup_kernels = "count_light", "copy_light"
    program.fields["heaviest_light"] = heaviest
    program.fields["spreading_arcs"] = int(_SPREADING_SHARE * graph.edges)
    program.fields["round_cap"] = min(2 * program.fields["round_cap"], 2**32 - 2)
    program.state |= {
        "light_offsets": offsets.nbytes,
        "light_targets": 4 * count,
        "light_weights": weights.itemsize * count,
        "stretch_sums": _MOST_WARPS * offsets.itemsize,
    }


def _split(graph: Graph, one_in: int) -> tuple[float, int]:
    """The heaviest weight among the lightest one arc in `one_in`, and how many are no heavier."""
    if not graph.edges:
        return 0.0, 0
    step = 1 + graph.edges // _SAMPLED_WEIGHTS
    sample = np.sort(found_in(graph, lambda arrays: arrays.weights[::step]))
    heaviest, spans = sample[len(sample) // one_in].item(), parallel.spans(graph.edges, 1 << 24)
    if is_on_device(graph):
        count = found_in(graph, lambda arrays: len(np.flatnonzero(arrays.weights <= heaviest)))
        return float(heaviest), count
    weights = graph.arrays.weights
    counts = parallel.each(lambda span: int(np.count_nonzero(weights[span] <= heaviest)), spans)
    return float(heaviest), sum(counts)
