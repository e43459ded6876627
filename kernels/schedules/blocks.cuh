// The block balance: all threads of a block share each vertex in turn.
#pragma once
#include "core/arcs.cuh"

struct Blocks : OneStep {
  template <class Op> static DEVICE void sweep(Op& op) {
    using Opened = Row<typename Op::Message>;
    static_assert(32 * sizeof(Opened) <= sizeof(BlockShared::scratch), "a batch must fit");
    Opened* rows = reinterpret_cast<Opened*>(block().scratch);
    u32 count = op.count(), batch = smaller(32u, divide_up(count, gridDim.x));
    for (u32 first = blockIdx.x * batch; first < count; first += gridDim.x * batch) {
      if (threadIdx.x < 32)
        rows[lane()] = open_entry(op, lane() < batch && first + lane() < count, first + lane());
      __syncthreads();
      u32 waiting = lanes_with(rows[lane()].begin < rows[lane()].end);
      for (; waiting; waiting &= waiting - 1) {
        Opened row = rows[__ffs(waiting) - 1];
        walk(op, csr_edges(op.a), row, row.begin + threadIdx.x, blockDim.x);
      }
      if (__syncthreads_or(threadIdx.x == 0 && now() > op.s.deadline)) return;
    }
  }
};
