// The product of the graph's matrix and a vector in one phase, by rows or by tiles.
#pragma once
#include "core/weights.cuh"
#include "schedules/pull.cuh"
#include "schedules/tiles.cuh"

struct OwnArgs : Args {
  const double* vector;
  u32* row_vertex;  // of each row that has arcs; null if all have
};

struct Unweighted {};

// The arithmetic: the type of the sums, an arc's term, and what to tally afterwards.
struct InDouble {
  using Real = double;

  template <class Weight> DEVICE double times(const Edges& edges, Offset arc, double entry) {
    if constexpr (__is_empty(Weight)) return entry;
    else return double(edges.load<Weight>(arc)) * entry;
  }
  DEVICE void hand_in() const {}
};

template <class Weight, class Math> struct ByRows : Operator {
  using Total = typename Math::Real;
  Math math;

  using Operator::Operator;
  static DEVICE Total nothing() { return 0; }
  static DEVICE Total combine(Total x, Total y) { return x + y; }
  DEVICE Total term(const Edges& edges, Offset arc) {
    return math.template times<Weight>(edges, arc, __ldg(own_args(a).vector + edges.targets[arc]));
  }
  DEVICE void settle(u32 v, Total total) const {
    static_cast<double*>(a.values)[v] = double(total);
  }

  DEVICE void multiply() {
    PullGroups::sweep(*this);
    math.hand_in();
  }
};

// The result has two halves, used by turns: see Tiles.
template <class Weight, class Math> struct ByTiles : Operator {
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
    Math math;
    const auto term = [&](Offset arc, u32 end) {
      return math.template times<Weight>(csr_edges(a), arc, __ldg(own_args(a).vector + end));
    };
    Tiles::sum_terms<typename Math::Real>(a, s, term, half(s.epoch), half(s.epoch + 1));
    math.hand_in();
  }
};

// The weights' type is settled outside the loops, so that a lane's loads are all in flight at once.
template <template <class, class> class Way, class Math = InDouble> struct OnePhase {
  static DEVICE void work(const Args& a, const State& s) {
    if (!a.weights) Way<Unweighted, Math>(a, s).multiply();
    else if (a.weight_type == UINT8) Way<u8, Math>(a, s).multiply();
    else if (a.weight_type == UINT32) Way<u32, Math>(a, s).multiply();
    else if (a.weight_type == INT64) Way<i64, Math>(a, s).multiply();
    else if (a.weight_type == FLOAT32) Way<float, Math>(a, s).multiply();
    else Way<double, Math>(a, s).multiply();
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally&) {
    close_round(s, a.vertices), s.arcs = a.arcs, s.outcome = DONE;
    return true;
  }
};

extern "C" __global__ void name_rows(const OwnArgs a) {
  for_each(a.vertices, [&](u32 v) {
    if (out_degree(a, v)) a.row_vertex[a.row_rank[v]] = v;
  });
}
