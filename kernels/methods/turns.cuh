// The order in which vertices choose in colouring and MIS, as algorithms/greedy.py defines it.
#pragma once
#include "core/arcs.cuh"

DEVICE u32 scrambled(u32 v) {
  v = (v ^ v >> 16) * 0x85ebca6bu;
  v = (v ^ v >> 13) * 0xc2b2ae35u;
  return v ^ v >> 16;
}

// Smaller keys choose first, and no two are equal.
template <bool largest_first> DEVICE u64 turn_key(u32 degree, u32 v) {
  return u64(largest_first ? ~degree : degree) << 32 | scrambled(v);
}
