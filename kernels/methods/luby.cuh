// Greedy choice in Luby's rounds. Every undecided vertex looks for an earlier undecided neighbour,
// and puts its turn off if it finds one. The others then choose.
#pragma once
#include "methods/greedy.cuh"

template <class Rule, class Schedule> struct Luby {
  enum Phase { RESET, LOOK, CHOOSE };

  struct Looking : Listed {
    using Message = u64;
    static constexpr bool uses_origin = true;
    u32 active = 0;

    using Listed::Listed;
    DEVICE bool awake(u32 v) const { return own_args(a).turns[v] > s.round; }

    DEVICE bool emit(const Part& part, u64& key) {
      key = turn_key<Rule>(a, part.vertex);
      active += part.first, arcs_read += part.arcs;
      return true;
    }

    DEVICE void visit(const Arc<u64> (&arcs)[UNROLL], const Edges& edges) {
      u32 ends[UNROLL];
      bool ahead[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k) ahead[k] = arcs[k].live && awake(ends[k]);
      EACH_ARC(k) ahead[k] = ahead[k] && turn_key<Rule>(a, ends[k]) < arcs[k].message;
      // Intended race: all store the same turn, and `awake` is true of the old one and the new.
      EACH_ARC(k)
        if (ahead[k]) own_args(a).turns[arcs[k].origin] = s.round + 2;
    }
  };

  // The round has been counted by now.
  struct Telling : Choosing<Rule> {
    DEVICE Telling(const Args& a, const State& s) : Choosing<Rule>(a, s, s.round) {}

    DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
      u32 ends[UNROLL];
      bool waits[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k) waits[k] = arcs[k].live && own_args(this->a).turns[ends[k]] > this->turn;
      EACH_ARC(k)
        if (waits[k]) Rule::tell(this->a, ends[k], arcs[k].message);
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == RESET) return reset_choices<Rule>(a);
    if (s.phase == CHOOSE) {
      Telling op(a, s);
      Schedule::sweep(op);
      return count_into(warp_tally().arcs, op.arcs_read);
    }
    Looking op(a, s);
    Schedule::sweep(op);
    if (a.activation == QUEUE && !s.step) op.keep(s.round + 1, [&](u32 v) { return op.awake(v); });
    count_into(warp_tally().arcs, op.arcs_read);
    count_into(warp_tally().active, op.active);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase != RESET && Schedule::more(a, s, tally)) return false;
    if (s.phase == LOOK && !tally.active) s.outcome = DONE;
    if (s.phase == LOOK && tally.active) close_round(s, tally.active), s.count = tally.queued;
    s.everyone = s.phase == RESET;
    s.phase = s.phase == LOOK ? CHOOSE : LOOK;
    return true;
  }
};
