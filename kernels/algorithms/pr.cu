// PageRank: each vertex passes its damped rank on in equal shares.
#include "methods/pull_ranks.cuh"
#include "methods/push_ranks.cuh"

struct Rank {
  template <class Real> static DEVICE Real share(const Args& a, Real rank, Offset degree) {
    return Real(a.damping) * rank / degree;
  }
};

PUSH_KERNELS(PushRanks, Rank)
KERNEL(pull_groups, PullRanks<Rank, float, false>)
KERNEL(pull_tiles, PullRanks<Rank, float, true>)
KERNEL(pull_groups_precise, PullRanks<Rank, double, false>)
KERNEL(pull_tiles_precise, PullRanks<Rank, double, true>)
