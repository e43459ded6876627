// Breadth-first search: hops from the source along out-arcs.
#include "methods/relax.cuh"
#include "methods/switching.cuh"

struct Hops : Smallest<VALUE> {
  static constexpr bool weighted = false;
  static DEVICE Value initial(u32 v, u32 source) { return v == source ? 0 : worst(); }
  static DEVICE Value offer(Value hops, Value) { return hops + 1; }
};

RELAX_KERNELS(Hops)
KERNEL(switch_degree, Switching<Hops>)
