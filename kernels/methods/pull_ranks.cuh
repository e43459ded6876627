// PageRank by power iteration that pulls: each vertex sums the shares of its in-neighbours.
//
// Shares are of type Real, which is float unless the tolerance is tight; ranks and long sums are
// always double. Synchronous rounds gather, then settle. Asynchronous ones settle each vertex as
// soon as it is gathered (Gauss-Seidel).
#pragma once
#include "methods/ranks.cuh"
#include "schedules/pull.cuh"
#include "schedules/tiles.cuh"

template <class Rule, class Real, bool tiled> struct PullRanks {
  enum Phase { RESET, GATHER, SETTLE, NORMALISE };

  struct Gatherer : Operator {
    using Total = double;
    RankSums sums;

    using Operator::Operator;
    DEVICE double* ranks() const { return static_cast<double*>(a.values); }
    DEVICE Real* shares() const { return static_cast<Real*>(a.previous); }
    static DEVICE double nothing() { return 0; }
    static DEVICE double combine(double x, double y) { return x + y; }
    DEVICE double term(const Edges& edges, Offset arc) const { return shares()[edges.target(arc)]; }

    DEVICE void settle(u32 v, double total) {
      if (a.sync) a.received[v] = total;
      else set_rank(v, total + s.base, ranks()[v]);
    }

    DEVICE void set_rank(u32 v, double rank, double old) {
      const Offset degree = out_degree(a, v);
      ranks()[v] = rank;
      sums.add_rank(rank, !degree);
      if (!degree) return;
      sums.add_residual(rank - old);
      shares()[v] = Rule::share(a, Real(rank), degree);
    }

    DEVICE double take_received(u32 v) {
      if (!tiled) return a.received[v];
      const Offset row = a.row_rank[v];
      if (row == a.row_rank[v + 1]) return 0;
      const double total = a.received[row];
      a.received[row] = 0;
      return total;
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    Gatherer own(a, s);
    if (s.phase == GATHER) {
      if constexpr (tiled) return Tiles::sum(a, s, own.shares(), a.received);
      else PullGroups::sweep(own);
    } else if (s.phase == SETTLE) {
      for_each(a.vertices, [&](u32 v) {
        double old = own.ranks()[v];
        own.set_rank(v, own.take_received(v) + s.base, old);
      });
    } else if (s.phase == NORMALISE) {
      for_each(a.vertices, [&](u32 v) { own.ranks()[v] /= s.mass; });
    } else {
      for_each(a.vertices, [&](u32 v) {
        own.set_rank(v, 1.0 / a.vertices, 0);
        if (tiled) a.received[v] = 0;
      });
    }
    own.sums.hand_in();
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == NORMALISE) return s.outcome = DONE, true;
    if (s.phase == GATHER && a.sync) return s.phase = SETTLE, true;
    if (s.phase != RESET) close_round(s, a.vertices), s.arcs += a.arcs;
    s.mass = tally.sums[MASS];
    s.base = teleport(a, tally.sums[IN_SINKS], s.mass - tally.sums[IN_SINKS]);
    // In place, a vertex may have read either rank of a neighbour, so the drift is not known.
    double drift = a.sync ? fabs(tally.sums[DRIFT]) : tally.sums[DISTANCE];
    s.phase = ranks_settled(a, s, tally, drift) ? NORMALISE : GATHER;
    return true;
  }
};
