// What the PageRank methods share: the stopping rule.
//
// Let y be ranks computed from published ranks x by y = d P x + base J, where J is the vector of the
// jumps. Let S be their sum, and D and E the sums of |y - x| and of y - x over all but the sinks.
// For any base, y / S is then within d (D + |E|) / (S (1 - d)) of the true vector in L1.
#pragma once
#include "core/driver.cuh"

enum RankSum { MASS, IN_SINKS, DISTANCE, DRIFT, PUBLISHED };

template <class Sum> struct RankSumsIn {
  Sum sums[SUMS] = {};

  DEVICE void add_residual(Sum residual) {
    sums[DISTANCE] += fabs(residual);
    sums[DRIFT] += residual;
  }

  DEVICE void hand_in() const {
#pragma unroll
    for (u32 i = 0; i < SUMS; ++i) count_into(warp_tally().sums[i], double(sums[i]));
  }
};

using RankSums = RankSumsIn<double>;

// `drift` is |E|, or a bound on it.
DEVICE bool ranks_settled(const Args& a, const State& s, const Tally& tally, double drift) {
  if (a.fixed_steps) return s.round == a.round_cap;
  double error = a.damping * (tally.sums[DISTANCE] + drift);
  return error <= a.tolerance * tally.sums[MASS] * (1 - a.damping);
}

// What a vertex gives each unit of its outflow.
template <class Real, class Outflow> DEVICE Real share_of(const Args& a, Real rank, Outflow out) {
  return Real(a.damping) * rank / out;
}

// A sink keeps its rank as if it had one arc.
DEVICE Offset or_one(Offset out) { return larger<Offset>(out, 1); }
DEVICE double or_one(double out) { return out == 0 ? 1 : out; }

// The mean share of what is teleported, given the ranks in sinks and elsewhere.
DEVICE double teleport(const Args& a, double in_sinks, double elsewhere) {
  return (in_sinks + (1 - a.damping) * elsewhere) / a.vertices;
}
