// PageRank by power iteration that pulls: each vertex sums the shares of its in-neighbours.
//
// A vertex's rank is held only as its share, of type Real, which is float unless the tolerance is
// tight. Long sums are of type Sum, and those within a tile of type TileSum. Synchronous rounds
// gather, then settle. Asynchronous ones settle each vertex once it is gathered (Gauss-Seidel).
//
// On an undirected graph the iteration's eigenvalues are real, so it can be extrapolated from the
// last two iterates (`a.momentum`; Chebyshev's method in its stationary form). How far to stretch
// follows from the rate of convergence seen so far. The stopping rule holds for any published
// ranks, so a poor guess costs rounds and never accuracy.
#pragma once
#include "methods/ranks.cuh"
#include "schedules/pull.cuh"
#include "schedules/tiles.cuh"

template <class Rule, class Real, bool tiled, class Sum = double, class TileSum = Real>
struct PullRanks {
  enum Phase { RESET, SEED, GATHER, SETTLE, NORMALISE };

  using Outflow = decltype(Rule::outflow(Args(), 0, 0));

  struct Gatherer : Operator {
    using Total = Sum;
    RankSumsIn<Sum> sums;
    const Sum undamping = 1 / a.damping;

    using Operator::Operator;
    DEVICE Real* shares(u32 round) const {
      return static_cast<Real*>(a.previous) + u64(round & a.sync) * a.vertices;
    }
    DEVICE double* received(u32 round) const {
      return a.received + u64(round & tiled) * in_rows(a);
    }
    DEVICE Outflow outflow(u32 v) const { return Rule::outflow(a, v, out_degree(a, v)); }
    DEVICE Sum base(u32 v) const { return Rule::landing(a, v, s.base); }
    DEVICE Sum stretch() const { return s.stretch; }
    DEVICE Sum rank_of(Real share, Outflow out) const { return undamping * share * or_one(out); }

    static DEVICE Sum nothing() { return 0; }
    static DEVICE Sum combine(Sum x, Sum y) { return x + y; }
    DEVICE Sum term(const Edges& edges, Offset arc) const {
      // Intended race: in place, either share will do, and the stopping rule allows for both.
      return Rule::carried(a, edges, arc, shares(s.round)[edges.target(arc)]);
    }

    DEVICE void settle(u32 v, Sum total) {
      if (a.sync) received(s.round)[v] = double(total);
      else update(v, outflow(v), total + base(v), shares(s.round)[v], 0);
    }

    DEVICE void update(u32 v, Outflow out, Sum rank, Real last, Real before_last) {
      sums.sums[MASS] += rank;
      if (out) sums.add_residual(rank - rank_of(last, out));
      if (stretch() > 1) rank += (stretch() - 1) * (rank - rank_of(before_last, out));
      publish(v, out, rank, s.round + 1);
    }

    DEVICE void publish(u32 v, Outflow out, Sum rank, u32 round) {
      sums.sums[IN_SINKS] += out ? 0 : rank;
      sums.sums[PUBLISHED] += out ? rank : 0;
      shares(round)[v] = share_of(a, Real(rank), or_one(out));
    }

    DEVICE Sum gathered(u32 v, u32 round) const {
      if (!tiled) return received(round)[v] + base(v);
      return row_sum(v, round) + base(v);
    }

    DEVICE double row_sum(u32 row, u32 round) const {
      const Offset rank = a.row_rank[row];
      return rank == a.row_rank[row + 1] ? 0 : received(round)[rank];
    }

    DEVICE double from_strips(u32 v, u32 round) const {
      double sum = 0;
#pragma unroll 4
      for (u32 strip = 1; strip <= a.later_strips; ++strip)
        sum += row_sum(strip_start(a, strip) + v, round);
      return sum;
    }

    // Loads for two vertices before it stores for either, to overlap their latencies.
    DEVICE void settle_all() {
      for (u32 first = thread_index(); first < a.vertices; first += 2 * thread_count()) {
        Outflow out[2];
        Sum rank[2];
        Real last[2], before_last[2];
#pragma unroll
        for (u32 k = 0; k < 2; ++k) {
          const u32 v = smaller(first + k * thread_count(), a.vertices - 1);
          out[k] = outflow(v), rank[k] = gathered(v, s.round);
          last[k] = shares(s.round)[v], before_last[k] = stretch() > 1 ? shares(s.round + 1)[v] : 0;
        }
#pragma unroll
        for (u32 k = 0; k < 2; ++k) {
          const u32 v = first + k * thread_count();
          if (v >= a.vertices) continue;
          if (tiled && v < a.core) rank[k] += Sum(from_strips(v, s.round));
          update(v, out[k], rank[k], last[k], before_last[k]);
        }
      }
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    Gatherer own(a, s);
    if (s.phase == GATHER) {
      if constexpr (tiled) {
        const Real* shares = own.shares(s.round);
        auto term = [&](Offset arc, u32 from) {
          return Rule::carried(a, Edges{a.in_targets, a.in_weights}, arc, shares[from]);
        };
        return Tiles::sum_terms<TileSum>(a, s, term, own.received(s.round),
                                         own.received(s.round + 1));
      } else {
        PullGroups::sweep(own);
      }
    } else if (s.phase == SETTLE) {
      own.settle_all();
    } else if (s.phase == NORMALISE) {
      for_each(a.vertices, [&](u32 v) {
        Sum rank =
            a.sync ? own.gathered(v, s.round - 1) : own.rank_of(own.shares(0)[v], own.outflow(v));
        if (tiled && v < a.core) rank += Sum(own.from_strips(v, s.round - 1));
        static_cast<double*>(a.values)[v] = larger(0.0, double(rank / s.mass));  // it can overshoot
      });
    } else if (s.phase == SEED) {
      // With no damping, the ranks of an undirected graph are proportional to the degrees.
      const double per_arc = a.damping * s.count / larger(a.arcs, 1ull);
      for_each(a.vertices, [&](u32 v) {
        const Offset degree = out_degree(a, v);
        const double rank = (a.warm ? 1 - a.damping + per_arc * degree : 1) / a.vertices;
        own.publish(v, Rule::outflow(a, v, degree), Rule::landing(a, v, rank), 0);
      });
    } else {
      u32 with_arcs = 0;
      if (tiled) for_each(in_rows(a), [&](u32 row) { own.received(0)[row] = 0; });
      if (a.warm) for_each(a.vertices, [&](u32 v) { with_arcs += out_degree(a, v) != 0; });
      count_into(warp_tally().active, with_arcs);
    }
    own.sums.hand_in();
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == RESET) return s.count = tally.active, s.stretch = 1, s.phase = SEED, true;
    if (s.phase == NORMALISE) return s.outcome = DONE, true;
    if (s.phase == GATHER && a.sync) return s.phase = SETTLE, true;
    if (s.phase != SEED) {
      close_round(s, a.vertices);
      s.arcs += a.arcs, s.mass = tally.sums[MASS];
      // In place, a vertex may have read either rank of a neighbour, so the drift is not known.
      double drift = a.sync ? fabs(tally.sums[DRIFT]) : tally.sums[DISTANCE];
      if (ranks_settled(a, s, tally, drift)) return s.phase = NORMALISE, true;
      if (a.momentum) adapt(a, s, tally.sums[DISTANCE]);
    }
    s.base = teleport(a, tally.sums[IN_SINKS], tally.sums[PUBLISHED]), s.phase = GATHER;
    return true;
  }

  // If plain iteration shrinks the residual by `rate` a round, the stretched one shrinks it by the
  // larger root q of q^2 - stretch rate q + (stretch - 1). Seeing q thus gives the rate.
  static DEVICE void adapt(const Args& a, State& s, double distance) {
    const float q = s.distance ? float(distance) / float(s.distance) : 0, stretch = s.stretch;
    s.distance = distance;
    if (q * q <= stretch - 1) return;
    const float rate = smaller<float>(a.damping, (q * q + stretch - 1) / (stretch * q));
    if (rate > s.rate) s.rate = rate, s.stretch = 2 / (1 + sqrtf(1 - rate * rate));
  }
};
