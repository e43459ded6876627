"""A graph's identity: a hash of its arcs, weights, direction and ids, however they are stored.

Profiles keep this value for ever, so nothing that goes into it may change.
"""

import json
from collections.abc import Callable

import numpy as np
from xxhash import xxh3_128

from eegraph_tune.graph import parallel
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.weights import narrowed

_BLOCK = 1 << 20


def fingerprint(graph: Graph) -> str:
    """32 hexadecimal digits: the XXH3-128 of the counts and of every block's own XXH3-128."""
    weights = graph.weights
    sections: list[tuple[int, Callable[[slice], bytes]]] = [
        (graph.vertices + 1, lambda span: _digest(graph.offsets[span], "<u8")),
        (graph.edges, lambda span: _digest(graph.targets[span], "<u4")),
        (graph.vertices, lambda span: _ids_digest(graph.ids, span)),
    ]
    if weights is not None:
        sections.append((graph.edges, lambda span: _weights_digest(weights[span])))
    blocks = [(digest, span) for size, digest in sections for span in parallel.spans(size, _BLOCK)]
    description = "Fingerprinting" if len(blocks) > len(sections) else None
    digests = parallel.each(lambda block: block[0](block[1]), blocks, description)
    head = f"{graph.vertices} {graph.edges} {graph.directed:d} {weights is not None:d}\n"
    head += "multigraph\n" * (graph.multigraph and weights is not None)
    return xxh3_128(head.encode() + b"".join(digests)).hexdigest()


def _digest(values: np.ndarray, dtype: str) -> bytes:
    hasher = xxh3_128()
    hasher.update(np.ascontiguousarray(values, dtype).data)  # `update` releases the GIL
    return hasher.digest()


def _weights_digest(weights: np.ndarray) -> bytes:
    if weights.dtype != np.uint8:  # a sample may hold its weights in a wider type than they need
        weights = narrowed(weights)
    name = f"{weights.dtype.kind}{weights.dtype.itemsize}"
    return name.encode() + _digest(weights, f"<{name}")


def _ids_digest(ids: VertexIds, span: slice) -> bytes:
    if ids.named:
        names = ids.of(np.arange(span.start, span.stop)).tolist()
        return b"names" + xxh3_128(json.dumps(names).encode()).digest()
    if ids.listed is None:
        return f"from {ids.first + span.start}\n".encode()
    labels = ids.listed[span]
    first = int(labels[0])
    consecutive = int(labels[-1]) - first == len(labels) - 1
    return f"from {first}\n".encode() + (b"" if consecutive else _digest(labels, "<u8"))
