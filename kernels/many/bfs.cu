// Hops from many sources.
#include "many/bitwise.cuh"
#include "many/search.cuh"

OWN_KERNEL(bitwise, Bitwise)
SEARCH_KERNELS(Hops)
