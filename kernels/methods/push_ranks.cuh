// PageRank by pushing: power iteration, and the residual method.
//
// A vertex's rank is y = received + base. It has published x (`sent`), and its residual y - x,
// which may be negative, is what it has yet to push. Power iteration pushes every residual in every
// round. The residual method skips those that are small for their degree (flags), or pushes them as
// they grow within the round (async). Sums are in double, since a hub adds up millions of tiny
// terms.
//
// `base` is the teleport share of what has been published. That makes the iteration indifferent to
// scale, so the ranks' total may drift without slowing it; they are normalised at the end.
#pragma once
#include "methods/ranks.cuh"
#include "schedules/push.cuh"

template <class Rule, class Schedule> struct PushRanks {
  enum Phase { RESET, MEASURE, PUSH, NORMALISE };

  // Synchronous rounds keep each vertex's message in `values`, which ends up holding the ranks.
  struct Pusher : Operator {
    using Message = double;
    double published = 0;
    u32 active = 0;

    using Operator::Operator;
    DEVICE double* messages() const { return static_cast<double*>(a.values); }
    DEVICE double residual(u32 v, Offset slot) const {
      // Intended race: in place, more may be arriving. `sent` records only what was read here, so
      // the rest stays in the residual.
      return __ldcg(a.received + v) + Rule::landing(a, v, s.base) - a.sent[slot];
    }
    DEVICE bool large(double residual, Offset degree) const {
      return fabs(residual) > s.threshold * degree;
    }

    // Publishes the part's residual if it is worth pushing, and returns the message for each arc.
    DEVICE double publish(const Part& part, double residual) {
      const auto out = Rule::outflow(a, part.vertex, part.degree);
      if (!out || (a.activation == FLAGS && !large(residual, part.degree))) return 0;
      a.sent[part.slot] += residual;
      published += Rule::portion(a, part, residual);
      active += part.first;
      return share_of(a, residual, out);
    }

    DEVICE bool awake(u32 v) const {
      if (a.activation == TOPOLOGY) return true;
      return a.sync ? messages()[v] != 0 : a.part_start || has_update(v);
    }

    DEVICE bool has_update(u32 v) const { return large(residual(v, v), out_degree(a, v)); }

    DEVICE bool emit(const Part& part, double& message) {
      message = a.sync ? messages()[part.vertex] : publish(part, residual(part.vertex, part.slot));
      arcs_read += message != 0 ? part.arcs : 0;
      return message != 0;
    }

    DEVICE void visit(const Arc<double> (&arcs)[UNROLL], const Edges& edges) {
      u32 ends[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k)
        if (arcs[k].live)
          atomicAdd(a.received + ends[k], Rule::carried(a, edges, arcs[k].index, arcs[k].message));
    }
  };

  // In place under a split, each virtual vertex keeps its own `sent`.
  static DEVICE bool by_parts(const Args& a) { return a.part_start && !a.sync; }
  static DEVICE Offset slots(const Args& a) {
    return by_parts(a) ? a.part_start[a.vertices] : a.vertices;
  }

  static DEVICE void work(const Args& a, const State& s) {
    Pusher pusher(a, s);
    if (s.phase == PUSH) {
      Schedule::sweep(pusher);
    } else if (s.phase == MEASURE) {
      measure(pusher);
    } else if (s.phase == NORMALISE) {
      for_each(a.vertices, [&](u32 v) {
        pusher.messages()[v] = larger(0.0, (a.received[v] + Rule::landing(a, v, s.base)) / s.mass);
      });
    } else {
      for_each(a.vertices, [&](u32 v) { a.received[v] = 0; });
      for_each(slots(a), [&](Offset slot) { a.sent[slot] = 0; });
    }
    count_into(warp_tally().arcs, pusher.arcs_read);
    count_into(warp_tally().active, pusher.active);
    count_into(warp_tally().sums[PUBLISHED], pusher.published);
  }

  // Sums the residuals. A synchronous round also fixes its messages here.
  static DEVICE void measure(Pusher& pusher) {
    const Args& a = pusher.a;
    RankSums sums;
    for_each(a.vertices, [&](u32 v) {
      const Offset degree = out_degree(a, v);
      const auto out = Rule::outflow(a, v, degree);
      const double rank = a.received[v] + Rule::landing(a, v, pusher.s.base);
      sums.sums[MASS] += rank;
      sums.sums[IN_SINKS] += out ? 0 : rank;
      if (by_parts(a)) return;
      const double residual = out ? rank - a.sent[v] : 0;
      sums.add_residual(residual);
      if (a.sync) pusher.messages()[v] = pusher.publish({v, v, degree, degree, true}, residual);
    });
    for_each(by_parts(a) ? slots(a) : 0, [&](Offset slot) {
      const Part part = VirtualVertex(a, slot, a.part_vertex[slot]).part;
      sums.add_residual(Rule::portion(a, part, pusher.residual(part.vertex, slot)));
    });
    sums.hand_in();
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == PUSH && Schedule::more(a, s, tally)) return false;
    s.published += tally.sums[PUBLISHED];
    if (s.phase == RESET) {
      s.base = 1.0 / a.vertices, s.phase = MEASURE;
    } else if (s.phase == MEASURE) {
      s.mass = tally.sums[MASS], s.in_sinks = tally.sums[IN_SINKS], s.count = tally.active;
      // What is skipped is under this share of all residuals, so every round makes progress. A
      // synchronous round uses it one round late, when the residuals have already shrunk.
      s.threshold = (a.sync ? 0.05 : 0.25) * tally.sums[DISTANCE] / larger(a.arcs, 1ull);
      s.phase = ranks_settled(a, s, tally, fabs(tally.sums[DRIFT])) ? NORMALISE : PUSH;
    } else if (s.phase == PUSH) {
      close_round(s, a.activation == TOPOLOGY ? a.vertices : s.count + tally.active);
      s.base = teleport(a, s.in_sinks, s.published), s.phase = MEASURE;
    } else {
      s.outcome = DONE;
    }
    return true;
  }
};
