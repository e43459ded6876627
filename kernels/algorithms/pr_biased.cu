// PageRank that is weighted, personalised or both. pr.cuh explains the rule's parts.
#include "algorithms/pr.cuh"
#include "core/weights.cuh"
#include "methods/pull_ranks.cuh"
#include "methods/push_ranks.cuh"

struct OwnArgs : Args {
  const double* out_weights;  // null if unweighted
  const double* jumps;        // null if they land evenly; else they add up to 1
};

struct BiasedRank {
  static DEVICE double outflow(const Args& a, u32 v, Offset degree) {
    return own_args(a).out_weights ? own_args(a).out_weights[v] : degree;
  }

  static DEVICE double portion(const Args& a, const Part& part, double amount) {
    if (!own_args(a).out_weights) return amount * part.arcs / part.degree;
    const double whole = own_args(a).out_weights[part.vertex];
    if (whole == 0) return 0;
    if (!a.part_start || a.sync) return amount;  // only then does a part have a rank of its own
    const VirtualVertex own(a, part.slot, part.vertex);
    double weight = 0;
    for (Offset arc = own.first; arc < own.end; arc += own.stride)
      weight += any_weight<double>(a, csr_edges(a), arc);
    return amount * (weight / whole);
  }

  static DEVICE double carried(const Args& a, const Edges& edges, Offset arc, double share) {
    return share * any_weight<double>(a, edges, arc);
  }

  static DEVICE double landing(const Args& a, u32 v, double each) {
    return own_args(a).jumps ? each * a.vertices * own_args(a).jumps[v] : Rank::landing(a, v, each);
  }
};

#undef KERNEL
#define KERNEL OWN_KERNEL
PUSH_KERNELS(PushRanks, BiasedRank)
KERNEL(pull_groups_precise, PullRanks<BiasedRank, double, false>)
KERNEL(pull_tiles_precise, PullRanks<BiasedRank, double, true>)
