"""A CuPy kernel for BFS as a candidate: a thread for each vertex, and a launch for each level.

eegraph-tune recommend graph.bin --algorithm bfs --candidate examples/cupy_candidate.py:by_levels
"""

import cupy

UNREACHED = 2**32 - 1
THREADS = 256

EXPAND = cupy.RawKernel(
    """
    extern "C" __global__ void expand(const long long* offsets, const int* targets, unsigned* hops,
                                      unsigned vertices, unsigned level, unsigned* grew) {
      unsigned vertex = blockIdx.x * blockDim.x + threadIdx.x;
      if (vertex >= vertices || hops[vertex] != level) return;
      for (long long arc = offsets[vertex]; arc < offsets[vertex + 1]; ++arc) {
        if (hops[targets[arc]] > level + 1) {
          hops[targets[arc]] = level + 1;
          *grew = 1;
        }
      }
    }
    """,
    "expand",
)


def by_levels(matrix):
    """The setup uploads the graph. A query's answer stays on the device."""
    offsets = cupy.asarray(matrix.indptr, cupy.int64)
    targets = cupy.asarray(matrix.indices, cupy.int32)
    vertices = matrix.shape[0]
    grid = (-(-vertices // THREADS),), (THREADS,)

    def query(source):
        hops = cupy.full(vertices, UNREACHED, cupy.uint32)
        hops[source] = 0
        for level in range(vertices):
            grew = cupy.zeros(1, cupy.uint32)
            EXPAND(*grid, (offsets, targets, hops, cupy.uint32(vertices), cupy.uint32(level), grew))
            if not grew[0]:
                break
        return hops

    return query
