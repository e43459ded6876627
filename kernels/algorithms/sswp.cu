// Single-source widest paths: the largest bottleneck weight over all paths from the source.
#include "methods/relax.cuh"

struct Width : Largest<VALUE> {
  static DEVICE Value initial(u32 v, u32 source) {
    return v == source ? Code::infinity() : worst();
  }
  static DEVICE Value offer(Value width, Value weight) { return smaller(width, weight); }
};

RELAX_KERNELS(Width)
