// All-pairs shortest paths.
#include "methods/bellman_ford.cuh"
#include "methods/floyd_warshall.cuh"

constexpr u32 RESIDENT = sizeof(Value) == 4 ? 3 : 2;  // wide values need more registers

SIZED_KERNEL(floyd_tile64, 256, RESIDENT, FloydWarshall<ByTiles<64>>)
SIZED_KERNEL(floyd_tile32, 256, RESIDENT, FloydWarshall<ByTiles<32>>)
OWN_KERNEL(floyd_entries, FloydWarshall<ByEntries>)
SIZED_KERNEL(bellman_rows, 256, 2 * RESIDENT, BellmanFord)
