// PageRank, with long sums in double.
#include "algorithms/pr.cuh"
#include "methods/pull_ranks.cuh"
#include "methods/push_ranks.cuh"

PUSH_KERNELS(PushRanks, Rank)
KERNEL(pull_groups, PullRanks<Rank, float, false>)
KERNEL(pull_tiles, PullRanks<Rank, float, true>)
KERNEL(pull_groups_precise, PullRanks<Rank, double, false>)
KERNEL(pull_tiles_precise, PullRanks<Rank, double, true>)
