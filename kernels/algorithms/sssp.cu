// Single-source shortest paths. The host picks a VALUE that no path can overflow.
#include "methods/relax.cuh"

struct Distance : Smallest<VALUE> {
  static DEVICE Value initial(u32 v, u32 source) { return v == source ? 0 : worst(); }
  static DEVICE Value offer(Value distance, Value weight) { return distance + weight; }
};

RELAX_KERNELS(Distance)
