// The rule of breadth-first search: hops from the source along out-arcs.
#pragma once
#include "methods/order.cuh"

struct Hops : Smallest<VALUE> {
  static constexpr bool weighted = false;
  static DEVICE Value initial(u32 v, u32 source) { return v == source ? 0 : worst(); }
  static DEVICE Value offer(Value hops, Value) { return hops + 1; }
};
