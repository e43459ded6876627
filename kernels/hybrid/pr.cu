// The GPU's side of PageRank by synchronous power iteration. The value of a vertex is the share of
// its rank that each out-arc carries; a sink keeps its rank as if it had one arc.
#include "hybrid/sweep.cuh"
#include "methods/ranks.cuh"

using Share = VALUE;

DEVICE double rank_of(const Args& a, Share share, Offset degree) {
  return 1 / a.damping * share * larger<Offset>(degree, 1);
}

// The scalar is what each vertex gets by teleporting.
struct Ranks {
  using Total = double;
  struct Own {
    Offset degree;
    Share share;
  };
  const OwnArgs& a;
  RankSums sums;

  static DEVICE double nothing() { return 0; }
  static DEVICE double combine(double x, double y) { return x + y; }
  DEVICE const Share* shares() const { return static_cast<const Share*>(a.old_values); }
  DEVICE double term(const Edges& edges, Offset arc) const { return shares()[edges.target(arc)]; }
  DEVICE Own own(u32 v) const { return {out_degree(a, v), shares()[v]}; }
  DEVICE void begin(u32 v) { store(v, out_degree(a, v), 1.0 / a.vertices); }
  DEVICE void hand_in() const { sums.hand_in(); }

  DEVICE void settle(u32 v, Own own, double total) {
    const double rank = total + a.scalar;
    if (own.degree) sums.add_residual(rank - rank_of(a, own.share, own.degree));
    store(v, own.degree, rank);
  }

  DEVICE void store(u32 v, Offset degree, double rank) {
    sums.sums[MASS] += rank, sums.sums[IN_SINKS] += degree ? 0 : rank;
    static_cast<Share*>(a.new_values)[v] = Share(a.damping * rank) / larger<Offset>(degree, 1);
  }
};

HYBRID_KERNELS(Ranks)

// The scalar is the sum of the ranks.
extern "C" __global__ void finish(const OwnArgs a) {
  for_each(a.vertices, [&](u32 v) {
    const Share share = static_cast<const Share*>(a.old_values)[v];
    static_cast<double*>(a.values)[v] = rank_of(a, share, out_degree(a, v)) / a.scalar;
  });
}
