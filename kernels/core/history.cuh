// Vertices for which this block has lately issued an atomic operation. Many threads may want the
// same one, and their atomics would all queue (Merrill et al., history culling).
//
// It lies in shared memory, after the warps' queues.
#pragma once
#include "core/queue.cuh"

constexpr u32 HISTORY_SLOTS = 2048, HISTORY_BYTES = 4 * HISTORY_SLOTS;

struct History {
  static DEVICE u32* slots() { return WarpQueue::slots(blockDim.x >> 5); }

  // The whole block calls it together.
  static DEVICE void clear() {
    for (u32 i = threadIdx.x; i < HISTORY_SLOTS; i += blockDim.x) slots()[i] = ~0u;
    __syncthreads();
  }

  // Returns the vertex that had v's slot, which is v itself if this is a repeat.
  static DEVICE u32 enter(u32 v) { return atomicExch(slots() + v % HISTORY_SLOTS, v); }
};
