"""Times the whole job on a GPU, warm: from a shuffled list of edges to results on the host.

cuGraph's times are from an earlier run of version 26.10 on the same model of card.
"""

import sys
from functools import partial
from time import perf_counter

import cupy
import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

import eegraph_tune
import harness
from eegraph_tune.engines.cuda import cards

GRAPHS = {"loc-gowalla": (15.5, 5, 12), "cnr-2000": (24.9, 8, 25), "kron22": (70.4, 35, 250)}
"""Milliseconds: cuGraph's from the device, and the targets from the device and from sparse ids."""
ODD = np.uint64(0x9E3779B97F4A7C15)


def shuffled_edges(path):
    sources, targets, weights = eegraph_tune.load(path).edge_list()
    order = (cupy.arange(len(sources), dtype=np.uint64) * ODD).argsort()
    kinds = zip((sources, targets, weights), (np.int32, np.int32, np.float32), strict=True)
    return [cupy.asarray(column.astype(kind))[order] for column, kind in kinds]


def sparse(column):
    return (column.astype(np.uint64) * ODD >> 1).astype(np.int64).get()


def components(*ends):
    return eegraph_tune.run(ends, "cc", directed=False).values


def milliseconds(work):
    work()  # a process builds its first small graph on the host
    return 1e3 * harness.median_seconds(work, 0.2)


def four_frames(frame):
    with eegraph_tune.load(frame, directed=False) as graph:
        return [eegraph_tune.run(graph, name).to_pandas() for name in ("bfs", "cc", "pr", "sssp")]


def second_prepare(frame, verdict):
    times = {"the prior's choice": [], "a given configuration": []}
    for _ in range(3):
        with eegraph_tune.load(frame, directed=False) as graph, eegraph_tune.prepare(graph, "sssp"):
            for config, own in zip((None, "sync-dd"), times.values(), strict=True):
                began = perf_counter()
                with eegraph_tune.prepare(graph, "sswp", config=config):
                    own.append(1e3 * (perf_counter() - began))
    for title, own in times.items():
        verdict.at_most(f"a second prepare, by {title}", np.median(own), 10, "ms")


def growth(title, ends, verdict):
    """A tenth of the edges against all. The memory is the builder's pool at its largest."""
    figures, arrays = [], cards.opened[0].arrays
    for count in (len(ends[0]) // 10, len(ends[0])):
        part, pooled, free = [end[:count] for end in ends], [], arrays.free_spare
        seconds = milliseconds(partial(components, *part))
        free()
        arrays.free_spare = lambda: pooled.append(arrays.spare_bytes())  # noqa: B023
        components(*part)
        figures.append((seconds, pooled[0] if pooled else arrays.spare_bytes()))
        del arrays.free_spare
    for what, small, large in zip(("time", "memory"), *figures, strict=True):
        verdict.at_most(f"ten times the edges, {title}: {what}", large / small, 12, "times")
    print(f"       {figures[1][1] / len(ends[0]):.0f} bytes an edge")


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS, default=GRAPHS)
    options, verdict = parser.parse_args(), harness.Verdict()
    for name in options.graphs:
        (peer, dense_target, sparse_target) = GRAPHS[name]
        *ends, weights = shuffled_edges(harness.graph_file(name, options))
        spread = list(map(sparse, ends))
        own = milliseconds(partial(components, *ends))
        verdict.at_most(f"{name}, device arrays (cuGraph: {peer})", own, dense_target, "ms")
        own = milliseconds(partial(components, *spread))
        verdict.at_most(f"{name}, sparse ids on the host", own, sparse_target, "ms")
        if len(weights) < 10**7:
            distinct, numbers = np.unique(spread, return_inverse=True)
            matrix = coo_array((weights.get(), numbers.reshape(2, -1)), (len(distinct),) * 2)
            count = csgraph.connected_components(matrix, directed=False)[0]
            counts = {len(np.unique(components(*given))) for given in (ends, spread)}
            verdict.holds("SciPy finds as many components", counts == {count})
    columns = zip(("source", "target", "weight"), (*ends, weights), strict=True)
    frame = pd.DataFrame({title: column.get() for title, column in columns})
    seconds = milliseconds(partial(four_frames, frame)) / 1e3
    verdict.at_most(f"{name} as a frame, to four frames", seconds, 0.6, "s")
    second_prepare(frame, verdict)
    growth("dense ids", ends, verdict)
    growth("sparse ids", spread, verdict)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
