// The product of the graph's matrix and a vector.
//
// By rows and by tiles it takes one phase. Under the other schedules several warps may add to one
// row, so a phase before it clears the result.
#include "core/fold.cuh"
#include "core/weights.cuh"
#include "schedules/degree.cuh"
#include "schedules/pull.cuh"
#include "schedules/tables.cuh"
#include "schedules/tiles.cuh"

struct OwnArgs : Args {
  const double* vector;
  u32* row_vertex;  // of each row that has arcs; null if all have
};

struct Unweighted {};

template <class Weight> DEVICE double times(const Edges& edges, Offset arc, double entry) {
  if constexpr (__is_empty(Weight)) return entry;
  else return double(edges.load<Weight>(arc)) * entry;
}

template <class Weight> struct ByRows : Operator {
  using Total = double;

  using Operator::Operator;
  static DEVICE double nothing() { return 0; }
  static DEVICE double combine(double x, double y) { return x + y; }
  DEVICE double term(const Edges& edges, Offset arc) const {
    return times<Weight>(edges, arc, __ldg(own_args(a).vector + edges.targets[arc]));
  }
  DEVICE void settle(u32 v, double total) const { static_cast<double*>(a.values)[v] = total; }
  DEVICE void multiply() { PullGroups::sweep(*this); }
};

// The result has two halves, used by turns: see Tiles.
template <class Weight> struct ByTiles : Operator {
  struct Sums {
    double* values;
    const u32* row_vertex;
    DEVICE double* operator+(u32 row) const {
      return values + (row_vertex ? row_vertex[row] : row);
    }
    DEVICE double& operator[](u32 row) const { return *(*this + row); }
  };

  using Operator::Operator;
  DEVICE Sums half(u32 epoch) const {
    return {static_cast<double*>(a.values) + u64(epoch & 1) * a.vertices, own_args(a).row_vertex};
  }

  DEVICE void multiply() const {
    const auto term = [&](Offset arc, u32 end) {
      return times<Weight>(csr_edges(a), arc, __ldg(own_args(a).vector + end));
    };
    Tiles::sum_terms<double>(a, s, term, half(s.epoch), half(s.epoch + 1));
  }
};

// The weights' type is settled outside the loops, so that a lane's loads are all in flight at once.
template <template <class> class Way> struct OnePhase {
  static DEVICE void work(const Args& a, const State& s) {
    if (!a.weights) Way<Unweighted>(a, s).multiply();
    else if (a.weight_type == UINT8) Way<u8>(a, s).multiply();
    else if (a.weight_type == UINT32) Way<u32>(a, s).multiply();
    else if (a.weight_type == INT64) Way<i64>(a, s).multiply();
    else if (a.weight_type == FLOAT32) Way<float>(a, s).multiply();
    else Way<double>(a, s).multiply();
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally&) {
    close_round(s, a.vertices), s.arcs = a.arcs, s.outcome = DONE;
    return true;
  }
};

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

extern "C" __global__ void name_rows(const OwnArgs a) {
  for_each(a.vertices, [&](u32 v) {
    if (out_degree(a, v)) a.row_vertex[a.row_rank[v]] = v;
  });
}

SIZED_KERNEL(product_groups, 256, 6, OnePhase<ByRows>)
SIZED_KERNEL(product_tiles, 1024, 2, OnePhase<ByTiles>)
OWN_KERNEL(product_degree, TwoPhases<ByDegree>)
OWN_KERNEL(product_tables, TwoPhases<Tables>)
