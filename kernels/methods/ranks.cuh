// What the PageRank methods share: the stopping rule.
//
// Let y be ranks computed from published ranks x by y = d P x + base, S their sum, and let D and E
// be the sums of |y - x| and of y - x over the vertices that have out-arcs. Then for any base, the
// L1 distance from y / S to the true vector is at most d (D + |E|) / (S (1 - d)).
#pragma once
#include "core/driver.cuh"

enum RankSum { MASS, IN_SINKS, DISTANCE, DRIFT, PUBLISHED };

struct RankSums {
  double sums[SUMS] = {};

  DEVICE void add_residual(double residual) {
    sums[DISTANCE] += fabs(residual);
    sums[DRIFT] += residual;
  }

  DEVICE void hand_in() const {
#pragma unroll
    for (u32 i = 0; i < SUMS; ++i) count_into(warp_tally().sums[i], sums[i]);
  }
};

// `drift` is |E|, or a bound on it.
DEVICE bool ranks_settled(const Args& a, const State& s, const Tally& tally, double drift) {
  if (a.fixed_steps) return s.round == a.round_cap;
  double error = a.damping * (tally.sums[DISTANCE] + drift);
  return error <= a.tolerance * tally.sums[MASS] * (1 - a.damping);
}

// Each vertex's share of what is teleported, given the ranks in sinks and elsewhere.
DEVICE double teleport(const Args& a, double in_sinks, double elsewhere) {
  return (in_sinks + (1 - a.damping) * elsewhere) / a.vertices;
}
