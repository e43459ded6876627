// Greedy choice by countdown (Jones and Plassmann). Each vertex counts its earlier neighbours once,
// and chooses in the round after the last of them has. So no arc is read more than twice.
#pragma once
#include "core/fold.cuh"
#include "methods/greedy.cuh"

template <class Rule, class Schedule> struct Countdown {
  enum Phase { RESET, COUNT, SEED, CHOOSE };

  struct Counting : Operator {
    using Message = u64;
    static constexpr bool uses_origin = true;

    using Operator::Operator;
    DEVICE bool emit(const Part& part, u64& key) {
      key = turn_key<Rule>(a, part.vertex), arcs_read += part.arcs;
      return true;
    }

    DEVICE void visit(const Arc<u64> (&arcs)[UNROLL], const Edges& edges) {
      u32 owners[UNROLL], ends[UNROLL], earlier[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k) {
        owners[k] = arcs[k].live ? arcs[k].origin : NO_OWNER;
        earlier[k] = turn_key<Rule>(a, ends[k]) < arcs[k].message;
      }
      sum_by_owner(owners, earlier, [&](u32 v, u32 count) {
        // Intended race: every part of a vertex stores the same turn.
        if (count) atomicAdd(own_args(a).waiting + v, count), own_args(a).turns[v] = 0;
      });
    }
  };

  struct Telling : Choosing<Rule> {
    u32 readied = 0;

    DEVICE Telling(const Args& a, const State& s) : Choosing<Rule>(a, s, s.round + 1) {}
    DEVICE bool awake(u32 v) const { return this->listed() || Choosing<Rule>::awake(v); }

    DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
      const OwnArgs& a = own_args(this->a);
      u32 ends[UNROLL];
      bool ready[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      // Intended race: others count down too, but cannot reach 0 before this arc has been counted.
      EACH_ARC(k) ready[k] = arcs[k].live && a.waiting[ends[k]];
      EACH_ARC(k)
        if (ready[k]) Rule::tell(a, ends[k], arcs[k].message);
      u32 waited[UNROLL];
      EACH_ARC(k) waited[k] = ready[k] ? atomicAdd(a.waiting + ends[k], ~0u) : 0;
      EACH_ARC(k) ready[k] = waited[k] == 1;
      if (a.activation == QUEUE)
        return append(queue_of_round(a, this->turn), grid_tally(a, this->s).queued, ready, ends);
      // Intended race: `awake` may be reading the turn, and is false of the old one and the new.
      EACH_ARC(k)
        if (ready[k]) a.turns[ends[k]] = this->turn + 1, ++readied;
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == CHOOSE) {
      Telling op(a, s);
      Schedule::sweep(op);
      count_into(warp_tally().arcs, op.arcs_read);
      count_into(warp_tally().found, op.readied);
    } else if (s.phase == COUNT) {
      Counting op(a, s);
      Schedule::sweep(op);
      count_into(warp_tally().arcs, op.arcs_read);
    } else if (s.phase == RESET) {
      reset_choices<Rule>(a);
    } else if (a.activation == QUEUE) {
      Listed(a, s).keep(0, [&](u32 v) { return own_args(a).turns[v] != 0; });
    } else {
      u32 ready = 0;
      for_each(a.vertices, [&](u32 v) { ready += own_args(a).turns[v]; });
      count_into(warp_tally().found, ready);
    }
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if ((s.phase == COUNT || s.phase == CHOOSE) && Schedule::more(a, s, tally)) return false;
    if (s.phase == CHOOSE) close_round(s, s.count);
    s.everyone = s.phase < SEED, s.count = tally.queued + tally.found;
    if (!s.everyone && !s.count) s.outcome = DONE;
    s.phase = smaller<u32>(s.phase + 1, CHOOSE);
    return true;
  }
};
