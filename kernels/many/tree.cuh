// The tree of best paths, along the arcs that attain the values: fewest hops, and then the lowest
// parent. A vertex's claim holds both, the hops above the parent, so the smallest claim wins.
//
// By levels, it is a second search from the sources, which suits any weights but waits at a barrier
// for each hop. So a deep graph is swept whole instead. The first sweep gives each vertex its lowest
// parent. Pointer jumping then counts that tree's hops, the next sweep settles ties by them, and so
// on until no count falls. That needs every attaining arc to add something, or it goes by levels.
//
// The stage gets each vertex's parent, or with a goal the steps back from it, in the given numbers.
#pragma once
#include "core/starts.cuh"
#include "methods/order.cuh"
#include "schedules/degree.cuh"

struct Tree {
  enum Phase { RESET, LEVEL, SWEEP, SEED, JUMP, FINISH };  // `s.pick` counts the sweeps
  static constexpr u32 NO_VERTEX = ~0u, JUMPS_A_PHASE = 4;
  static constexpr u64 UNCLAIMED = ~0ull;

  static DEVICE u64 pair_of(u32 hops, u32 v) { return u64(hops) << 32 | v; }
  static DEVICE u32 hops_in(u64 pair) { return pair >> 32; }
  static DEVICE u32 here(const OwnArgs& a, u32 given) { return a.rank ? a.rank[given] : given; }
  static DEVICE Value value_of(const Args& a, u32 v) { return static_cast<Value*>(a.values)[v]; }

  struct Claimer : Operator {
    using Message = Value;
    static constexpr bool uses_origin = true;
    const OwnArgs& own = own_args(a);
    const Value unreached = own.widest ? 0 : Smallest<Value>::worst();
    const Value furthest = a.goal ? value_of(a, a.goal - 1) : unreached;
    WarpQueue found;
    bool unsettled = false, flat = false;

    using Operator::Operator;
    DEVICE u32 count() const { return s.phase == LEVEL ? s.count : a.vertices; }
    DEVICE u32 vertex(u32 i) const { return s.phase == LEVEL ? queue_of_round(a, s.round)[i] : i; }
    DEVICE bool awake(u32 v) const { return s.phase == LEVEL || is_wanted(value_of(a, v)); }
    DEVICE bool emit(const Part& part, Value& value) { return value = value_of(a, part.vertex), true; }

    DEVICE bool is_wanted(Value value) const {
      return value != unreached && (own.widest ? value >= furthest : value <= furthest);
    }

    DEVICE u64 claim_from(u32 v) const {
      const u32 hops = s.phase == LEVEL ? s.round : s.pick ? hops_in(own.jumps[v]) : 0;
      return pair_of(hops + 1, own.rank ? own.given[v] : v);
    }

    DEVICE void visit(const Arc<Value> (&arcs)[UNROLL], const Edges& edges) {
      u32 ends[UNROLL];
      Value offers[UNROLL];
      bool attains[UNROLL], any = false;
      EACH_ARC(k) {
        ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
        const Value weight = arcs[k].live ? edges.weight<Value>(a, arcs[k].index) : 0;
        offers[k] = own.widest ? smaller(arcs[k].message, weight) : arcs[k].message + weight;
      }
      EACH_ARC(k) attains[k] = arcs[k].live && is_wanted(offers[k]) && offers[k] == value_of(a, ends[k]);
      EACH_ARC(k) any |= attains[k] &= ends[k] != arcs[k].origin;
      if (!any_lane(any)) return;
      u64 claims[UNROLL], before[UNROLL];
      EACH_ARC(k) claims[k] = attains[k] ? claim_from(arcs[k].origin) : UNCLAIMED;
      // Intended race: this look may miss a smaller claim, and can only let a needless atomic through.
      EACH_ARC(k) before[k] = attains[k] ? __ldcg(own.claims + ends[k]) : 0;
      EACH_ARC(k) if (claims[k] < before[k]) before[k] = atomicMin(own.claims + ends[k], claims[k]);
      if (s.phase == LEVEL) {
        if (found.crowded()) flush();
        EACH_ARC(k) found.push(before[k] == UNCLAIMED, ends[k]);
        return;
      }
      EACH_ARC(k) {
        const bool falls = s.pick ? hops_in(claims[k]) < hops_in(before[k]) : before[k] != UNCLAIMED;
        unsettled |= attains[k] && falls;
        flat |= attains[k] && offers[k] == arcs[k].message;
      }
    }

    DEVICE void flush() { found.flush(a, s, s.round + 1, [](u32) {}); }
  };

  static DEVICE void reset(const OwnArgs& a) {
    for_each(a.vertices, [&](u32 v) {
      a.claims[v] = v == source_for(a, v) ? pair_of(0, NO_VERTEX) : UNCLAIMED;
      if (a.rank) a.given[a.rank[v]] = v;
    });
    queue_starts(a);
  }

  // A vertex's jump leads so many hops up to an ancestor. A root's leads to itself.
  static DEVICE void seed(const OwnArgs& a) {
    for_each(a.vertices, [&](u32 v) {
      const u32 parent = a.claims[v];
      a.jumps[v] = parent == NO_VERTEX ? pair_of(0, v) : pair_of(1, here(a, parent));
    });
  }

  // Intended race: an ancestor's jump may be growing. It is stored whole, and either will do.
  static DEVICE void jump(const OwnArgs& a) {
    bool moved = false;
    for_each_unrolled(a.vertices, [&](const u32(&vertices)[UNROLL], const bool(&live)[UNROLL]) {
      u64 own[UNROLL], next[UNROLL];
      EACH_ARC(k) own[k] = __ldcg(a.jumps + vertices[k]);
      for (u32 turn = 0; turn < JUMPS_A_PHASE; ++turn) {
        EACH_ARC(k) next[k] = hops_in(own[k]) ? __ldcg(a.jumps + u32(own[k])) : own[k];
        EACH_ARC(k) own[k] = pair_of(hops_in(own[k]) + hops_in(next[k]), next[k]);
      }
      EACH_ARC(k) {
        if (!live[k] || !hops_in(own[k])) continue;
        moved |= hops_in(next[k]) != 0;
        a.jumps[vertices[k]] = own[k];
        reinterpret_cast<u32*>(a.claims + vertices[k])[1] = hops_in(own[k]);
      }
    });
    count_into(warp_tally().found, u32(moved));
  }

  static DEVICE void finish(const OwnArgs& a, const State& s) {
    if (!a.goal) {
      return for_each(a.vertices,
                      [&](u32 v) { static_cast<u32*>(a.stage)[v] = a.claims[here(a, v)]; });
    }
    if (thread_index() != 0 || a.claims[a.goal - 1] == UNCLAIMED) return;
    u32 steps = 0, v = a.rank ? a.given[a.goal - 1] : a.goal - 1;
    while (v != NO_VERTEX && steps < a.vertices && (steps % 1024 || now() <= s.deadline)) {
      const u32 own = here(a, v), parent = a.claims[own];
      static_cast<Step*>(a.stage)[steps++] = {value_of(a, own), v};
      v = parent;
    }
    warp_tally().found = steps;
  }

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    if (s.phase == RESET) return reset(a);
    if (s.phase == SEED) return seed(a);
    if (s.phase == JUMP) return jump(a);
    if (s.phase == FINISH) return finish(a, s);
    Claimer claimer(a, s);
    ByDegree::sweep(claimer);
    claimer.flush();
    count_into(warp_tally().found, u32(claimer.unsettled));
    count_into(warp_tally().active, u32(claimer.flat));
  }

  // At the end, `s.count` is the number of steps in the stage.
  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    if ((s.phase == LEVEL || s.phase == SWEEP) && ByDegree::more(a, s, tally)) return false;
    if (s.phase == RESET) {
      s.count = count_starts(a);
      s.phase = s.pick < a.sweeps ? SWEEP : LEVEL;
    } else if (s.phase == LEVEL) {
      close_round(s, s.count);
      s.count = tally.queued;
      s.phase = s.count ? LEVEL : FINISH;
    } else if (s.phase == SWEEP) {
      s.pick = tally.active ? a.sweeps : s.pick + 1;
      if (a.levelled || !(tally.found || tally.active)) s.phase = FINISH;
      else s.phase = s.pick < a.sweeps ? SEED : RESET;
    } else if (s.phase == FINISH) {
      s.count = tally.found;
      s.outcome = DONE;
    } else {
      s.phase = s.phase == SEED || tally.found ? JUMP : SWEEP;
    }
    return true;
  }
};
