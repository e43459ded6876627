// Distances from many sources.
#include "many/lanewise.cuh"
#include "many/search.cuh"

OWN_KERNEL(lanewise, Lanewise<Length>)
SEARCH_KERNELS(Length)
