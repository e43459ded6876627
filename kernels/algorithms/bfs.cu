// Breadth-first search: hops from the source along out-arcs.
#include "algorithms/bfs.cuh"
#include "methods/relax.cuh"
#include "methods/switching.cuh"

RELAX_KERNELS(Hops)
KERNEL(switch_degree, Switching<Hops>)
