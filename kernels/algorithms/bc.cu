// Betweenness centrality, in double.
#include "methods/brandes.cuh"

OWN_KERNEL(brandes_degree, Brandes<ByDegree, InDouble>)
OWN_KERNEL(brandes_groups, Brandes<Groups, InDouble>)
OWN_KERNEL(brandes_split, Brandes<Split, InDouble>)
OWN_KERNEL(brandes_tables, Brandes<Tables, InDouble>)
