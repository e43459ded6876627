// PageRank for cards on which double is slow.
#include "algorithms/pr.cuh"
#include "core/float_pair.cuh"
#include "methods/pull_ranks.cuh"

KERNEL(pull_groups, PullRanks<Rank, float, false, FloatPair>)
KERNEL(pull_tiles, PullRanks<Rank, float, true, FloatPair, FloatPair>)
