// The split balance (Sabet et al., Tigr): a thread for each virtual vertex of `a.split` arcs at
// most. The virtual vertices of one list take its arcs by turns, so their reads coalesce.
#pragma once
#include "core/arcs.cuh"

struct VirtualVertex {
  Part part;
  Offset first, end;
  u32 stride;

  DEVICE VirtualVertex(const Args& a, Offset slot, u32 v) {
    Offset number = slot - a.part_start[v], degree = out_degree(a, v);
    stride = divide_up<Offset>(degree, a.split);
    first = a.offsets[v] + number, end = a.offsets[v + 1];
    part = {v, slot, (degree - number - 1) / stride + 1, degree, number == 0};
  }
};

struct Split : OneStep {
  template <class Op> static DEVICE void sweep(Op& op) {
    const Args& a = op.a;
    const Offset slots = a.part_start[a.vertices];
    u32 calls = 0;
    for (Offset slot = thread_index(); slot - lane() < slots; slot += thread_count()) {
      Row<typename Op::Message> row;
      u32 stride = 0, v = slot < slots ? a.part_vertex[slot] : 0;
      if (slot < slots && op.awake(v)) {
        VirtualVertex own(a, slot, v);
        if (op.emit(own.part, row.message))
          row.begin = own.first, row.end = own.end, row.vertex = v, stride = own.stride;
      }
      walk(op, csr_edges(a), row, row.begin, stride);
      if (overdue(op.s, calls)) return;
    }
  }
};
