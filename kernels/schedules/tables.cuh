// The COO, ELL and HYB layouts (compared by Blass and Philippsen).
//
// ELL holds the first `a.ell_width` arcs of every vertex, column by column, for a thread a vertex.
// COO lists arcs with their sources, for a thread an arc. HYB is ELL with the overflow in COO.
#pragma once
#include "core/arcs.cuh"

struct Tables : OneStep {
  template <class Op> static DEVICE void sweep(Op& op) {
    if (op.a.ell_width) sweep_ell(op);
    sweep_coo(op);
  }

  template <class Op> static DEVICE void sweep_ell(Op& op) {
    const Args& a = op.a;
    u32 count = op.count(), calls = 0;
    for (u32 index = thread_index(); index - lane() < count; index += thread_count()) {
      Row<typename Op::Message> row;
      u32 v = index < count ? op.vertex(index) : 0;
      if (index < count && op.awake(v)) {
        Offset degree = out_degree(a, v), held = smaller<Offset>(degree, a.ell_width);
        if (op.emit(Part{v, v, held, degree, true}, row.message))
          row.begin = v, row.end = held * a.vertices, row.vertex = v;
      }
      walk(op, Edges{a.ell_targets, a.ell_weights}, row, row.begin, a.vertices);
      if (overdue(op.s, calls)) return;
    }
  }

  template <class Op> static DEVICE void sweep_coo(Op& op) {
    const Args& a = op.a;
    u32 calls = 0;
    const u64 stride = u64(thread_count()) * UNROLL;
    for (u64 first = u64(warp_index()) * 32 * UNROLL; first < a.coo_arcs; first += stride) {
      Arc<typename Op::Message> arcs[UNROLL];
      EACH_ARC(k) {
        Offset index = first + 32 * k + lane();
        arcs[k] = {index < a.coo_arcs, index};
        if (arcs[k].live) arcs[k].origin = __ldcs(a.coo_sources + index);
      }
      EACH_ARC(k) {
        u32 v = arcs[k].origin;
        Offset index = arcs[k].index;
        arcs[k].live = arcs[k].live && op.awake(v);
        if (!arcs[k].live) continue;
        bool leads = !a.ell_width && (index == 0 || a.coo_sources[index - 1] != v);
        // Only operators that ignore the degree may run on single arcs.
        arcs[k].live = op.emit(Part{v, v, 1, 1, leads}, arcs[k].message);
      }
      op.visit(arcs, Edges{a.coo_targets, a.coo_weights});
      if (overdue(op.s, calls)) return;
    }
  }
};
