"""What vertices are sorted by, computed on the host. `kernels/orders.cu` does so on a GPU."""

import numpy as np

from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.orders import LABEL_ROUNDS
from eegraph_tune.graph.parallel import frozen
from eegraph_tune.support import progress
from eegraph_tune.support.jit import cached_jit

_VOTERS = 32


def communities(graph: Graph) -> np.ndarray:
    """By label propagation, in which a vertex hears at most 32 neighbours. Sinks come last."""
    labels = np.where(graph.degrees() > 0, np.arange(graph.vertices), graph.vertices)
    labels, arrays = labels.astype(np.uint32), (frozen(graph.offsets), frozen(graph.targets))
    spans = parallel.spans(graph.vertices, 1 << 16)
    with progress.step("Finding communities", LABEL_ROUNDS) as advance:
        for turn in range(LABEL_ROUNDS):
            calls = [(*arrays, labels, span.start, span.stop, turn) for span in spans]
            parallel.each(lambda call: _spread(*call), calls)
            advance(1)
    return labels


def levels(graph: Graph) -> np.ndarray:
    """Hops from the vertex of largest degree. Those that it does not reach come last."""
    return _levels(frozen(graph.offsets), frozen(graph.targets), graph.max_degree_vertex)


@cached_jit
def _spread(
    offsets: np.ndarray, targets: np.ndarray, labels: np.ndarray, first: int, last: int, turn: int
) -> None:
    heard = np.empty(_VOTERS, np.uint32)
    np.random.seed(first + turn)
    for vertex in range(first, last):
        begin, degree = np.int64(offsets[vertex]), np.int64(offsets[vertex + 1] - offsets[vertex])
        voters, most = min(degree.item(), _VOTERS), 0
        if not voters:
            continue
        start = np.random.randint(degree)
        for place in range(voters):
            heard[place] = labels[targets[begin + (start + place * degree // voters) % degree]]
        for label in heard[:voters]:
            votes = 0
            for other in heard[:voters]:
                votes += other == label
            if votes > most and label < len(labels):
                labels[vertex], most = label, votes


@cached_jit
def _levels(offsets: np.ndarray, targets: np.ndarray, source: int) -> np.ndarray:
    count = len(offsets) - 1
    hops, queue = np.full(count, count, np.uint32), np.empty(count, np.uint32)
    hops[source], queue[0], head, tail = 0, source, 0, 1
    while head < tail:
        vertex, head = queue[head], head + 1
        for other in targets[offsets[vertex] : offsets[vertex + 1]]:
            if hops[other] == count:
                hops[other], queue[tail], tail = hops[vertex] + 1, other, tail + 1
    return hops
