// Weakly connected components, each labelled by its first vertex.
#include "methods/relax.cuh"
#include "methods/union_find.cuh"

struct Label : Smallest<VALUE> {
  static constexpr bool weighted = false, sourced = false, both_ways = true;
  static DEVICE Value initial(u32 v, u32) { return v; }
  static DEVICE Value offer(Value label, Value) { return label; }
};

RELAX_KERNELS(Label)
KERNEL(unite_degree, UnionFind<ByDegree>)
KERNEL(unite_groups, UnionFind<Groups>)
