// The relax and near-far methods: offer values along arcs, in rounds, until none improves.
//
// Asynchronous rounds read the values in place. Synchronous ones read a copy that is brought up to
// date only between rounds.
#pragma once
#include "core/starts.cuh"
#include "methods/near_far.cuh"
#include "methods/relaxation.cuh"
#include "schedules/pull.cuh"
#include "schedules/push.cuh"

template <class Rule> DEVICE void reset_values(const Args& a) {
  using Value = typename Rule::Value;
  for_each(a.vertices, [&](u32 v) {
    const u32 source = source_for(a, v);
    static_cast<Value*>(a.values)[v] = Rule::initial(v, source);
    if (a.sync) static_cast<Value*>(a.previous)[v] = Rule::initial(v, source);
    if (!a.marks) return;
    marks_of_round(a, 0)[v] = v == source ? stamp_of_round(0) : 0;
    marks_of_round(a, 1)[v] = 0;
  });
}

template <class Rule, class Schedule> struct PushRelax {
  using Value = typename Rule::Value;
  enum Phase { RESET, RELAX, COMMIT, REFILL };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == RELAX) {
      Relaxation<Rule> op(a, s);
      Schedule::sweep(op);
      op.finish();
    } else if (s.phase == COMMIT) {
      const bool listed = a.activation == QUEUE && !s.everyone;
      for_each(listed ? s.count : a.vertices, [&](u32 index) {
        u32 v = listed ? queue_of_round(a, s.round)[index] : index;
        static_cast<Value*>(a.previous)[v] = static_cast<Value*>(a.values)[v];
      });
    } else if (s.phase == REFILL) {
      NearFar<Rule>::refill(a, s);
    } else {
      reset(a);
    }
  }

  static DEVICE void reset(const Args& a) {
    reset_values<Rule>(a);
    if (a.activation != QUEUE) return;
    for_each(bitmap_words(a.vertices), [&](u32 word) {
      bitmap_of_turn(a, 0)[word] = bitmap_of_turn(a, 1)[word] = 0;
      if (a.far) a.far[word] = 0;
    });
    queue_starts(a);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == RELAX) {
      if (Schedule::more(a, s, tally)) return false;
      after_round(a, s, tally);
    } else if (s.phase == REFILL) {
      s.count = tally.queued;
      if (s.count) s.phase = RELAX;
      else if (tally.best) NearFar<Rule>::skip_to(s, tally.best);
      else s.outcome = DONE;
    } else {
      if (s.phase == RESET) {
        s.count = count_starts(a), s.everyone = !Rule::sourced || a.activation == TOPOLOGY;
        NearFar<Rule>::begin(a, s);
      }
      s.phase = RELAX;
    }
    return true;
  }

  static DEVICE void after_round(const Args& a, State& s, const Tally& tally) {
    const bool saw_everyone = s.everyone;
    close_round(s, saw_everyone ? a.vertices : a.activation == QUEUE ? s.count : tally.active);
    s.count = tally.queued, s.everyone = a.activation == TOPOLOGY;
    const bool changed = tally.found, pending = a.activation == QUEUE ? s.count > 0 : changed;
    if (pending) {
      s.phase = a.sync ? COMMIT : RELAX;
    } else if (a.far) {
      NearFar<Rule>::next_bucket(a, s, s.arcs + tally.arcs);
      s.phase = REFILL;
    } else if (Rule::both_ways && a.directed && (changed || !saw_everyone)) {
      // A change cannot wake a vertex's in-neighbours, so only a quiet full round proves rest.
      s.everyone = true;
    } else {
      s.outcome = DONE;
    }
  }
};

template <class Rule> struct PullRelax {
  using Value = typename Rule::Value;
  enum Phase { RESET, GATHER };

  // Synchronous rounds write `values` and `previous` by turns. The last one changes nothing, so
  // both hold the result.
  struct Gatherer : Operator {
    using Total = Value;
    Value *from, *into;
    bool changed = false;

    DEVICE Gatherer(const Args& a, const State& s) : Operator(a, s) {
      from = static_cast<Value*>(a.sync && !(s.round & 1) ? a.previous : a.values);
      into = static_cast<Value*>(a.sync && s.round & 1 ? a.previous : a.values);
    }
    static DEVICE Value nothing() { return Rule::worst(); }
    static DEVICE Value combine(Value x, Value y) { return Rule::better(y, x) ? y : x; }

    DEVICE Value term(const Edges& edges, Offset arc) const {
      Value weight = Rule::weighted ? edges.weight<Value>(a, arc) : 1;
      // Intended race: in place, either value will do, since a change brings another round.
      Value value = from[edges.target(arc)];
      return value == Rule::worst() ? value : Rule::offer(value, weight);
    }

    DEVICE void settle(u32 v, Value total) {
      Value old = from[v];
      changed |= Rule::better(total, old);
      if (a.sync || Rule::better(total, old)) into[v] = combine(old, total);
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == RESET) return reset_values<Rule>(a);
    Gatherer gatherer(a, s);
    PullGroups::sweep(gatherer, Rule::both_ways && a.directed);
    count_into(warp_tally().arcs, gatherer.arcs_read);
    count_into(warp_tally().found, gatherer.changed);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == GATHER) {
      close_round(s, a.vertices);
      if (!tally.found) s.outcome = DONE;
    }
    s.phase = GATHER;
    return true;
  }
};

#define RELAX_KERNELS(Rule)     \
  PUSH_KERNELS(PushRelax, Rule) \
  KERNEL(pull_groups, PullRelax<Rule>)
