// Hops from many sources.
#include "many/bitwise.cuh"
#include "many/hop_totals.cuh"
#include "many/search.cuh"

OWN_KERNEL(bitwise, Bitwise)
PLAIN_KERNEL(hop_totals) { total_hops_apart(a); }
SEARCH_KERNELS(Hops)
