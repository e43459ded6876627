// Widest paths from many sources.
#include "many/lanewise.cuh"
#include "many/search.cuh"

OWN_KERNEL(lanewise, Lanewise<Width>)
SEARCH_KERNELS(Width)
