// The product of the graph's matrix and a vector, in double.
//
// By rows and by tiles it takes one phase. Under the other schedules several warps may add to one
// row, so a phase before it clears the result.
#include "core/fold.cuh"
#include "methods/product.cuh"
#include "schedules/degree.cuh"
#include "schedules/tables.cuh"

template <class Schedule> struct TwoPhases {
  struct Adding : Operator {
    using Message = u32;  // the row

    using Operator::Operator;
    DEVICE bool emit(const Part& part, u32& row) const { return row = part.vertex, true; }

    DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) const {
      u32 rows[UNROLL];
      double terms[UNROLL];
      EACH_ARC(k) {
        rows[k] = arcs[k].live ? arcs[k].message : NO_OWNER;
        terms[k] = arcs[k].live ? __ldg(own_args(a).vector + edges.target(arcs[k].index)) : 0;
      }
      EACH_ARC(k)
        if (arcs[k].live) terms[k] *= any_weight<double>(a, edges, arcs[k].index);
      sum_by_owner(rows, terms, [&](u32 row, double sum) {
        atomicAdd(static_cast<double*>(a.values) + row, sum);
      });
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    Adding op(a, s);
    if (s.phase) Schedule::sweep(op);
    else for_each(a.vertices, [&](u32 v) { static_cast<double*>(a.values)[v] = 0; });
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (!s.phase) return s.phase = 1, true;
    return !Schedule::more(a, s, tally) && OnePhase<ByRows>::advance(a, s, tally);
  }
};

SIZED_KERNEL(product_groups, 256, 6, OnePhase<ByRows>)
SIZED_KERNEL(product_tiles, 1024, 2, OnePhase<ByTiles>)
OWN_KERNEL(product_degree, TwoPhases<ByDegree>)
OWN_KERNEL(product_tables, TwoPhases<Tables>)
