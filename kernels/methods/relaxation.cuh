// The operator that relaxes arcs under a rule, and notes whom that activates.
#pragma once
#include "core/queue.cuh"
#include "methods/order.cuh"

// A vertex is active in a round if that round's half of the marks holds the round's stamp. Stamps
// need no clearing: when one comes round again, a vertex is merely relaxed once too often.
DEVICE u16* marks_of_round(const Args& a, u32 round) {
  return a.marks + u64(round & 1) * a.vertices;
}
DEVICE u16 stamp_of_round(u32 round) { return 0x8000 | round >> 1; }

template <class Rule> struct Relaxation : Operator {
  using Value = typename Rule::Value;
  using Message = Value;
  static constexpr bool uses_origin = Rule::both_ways;
  // A warp that has found more than this shares it out, rather than going on alone.
  static constexpr u32 LOCAL_LIMIT = 96;

  WarpQueue found;
  u32 active = 0;
  bool changed = false;
  bool own_finds = false;  // working on the warp's own discoveries, where latency counts most

  using Operator::Operator;
  DEVICE Value* values() const { return static_cast<Value*>(a.values); }
  // Intended race: in place, the value may be improving. Whoever improves it activates v again.
  DEVICE Value known(u32 v) const {
    return a.sync ? static_cast<Value*>(a.previous)[v] : __ldcg(values() + v);
  }

  DEVICE bool listed() const { return a.activation == QUEUE && !s.everyone; }
  DEVICE u32 count() const { return listed() ? s.count : a.vertices; }

  DEVICE u32 vertex(u32 index) const {
    if (!listed()) return index;
    u32 v = queue_of_round(a, s.round)[index];
    // Intended race: the vertices of one word all store 0.
    bitmap_of_turn(a, s.round)[v >> 5] = 0;  // every bit set in it belongs to this queue
    return v;
  }

  DEVICE bool awake(u32 v) const {
    if (a.activation != FLAGS || s.everyone) return true;
    return marks_of_round(a, s.round)[v] == stamp_of_round(s.round);
  }

  DEVICE bool emit(const Part& part, Value& message) {
    message = known(part.vertex);
    active += part.first;
    if (message == Rule::worst()) return false;
    if (a.goal && Rule::better(known(a.goal - 1), message)) return false;
    arcs_read += part.arcs;
    return true;
  }

  DEVICE void visit(const Arc<Value> (&arcs)[UNROLL], const Edges& edges) {
    u32 ends[UNROLL];
    Value offers[UNROLL];
    bool live[UNROLL];
    EACH_ARC(k) {
      live[k] = arcs[k].live;
      ends[k] = live[k] ? edges.target(arcs[k].index) : 0;
      Value weight = live[k] && Rule::weighted ? edges.weight<Value>(a, arcs[k].index) : 1;
      offers[k] = Rule::offer(arcs[k].message, weight);
    }
    deliver(live, ends, offers);
    if constexpr (Rule::both_ways) {
      if (!a.directed) return;
      EACH_ARC(k) {
        if (live[k]) offers[k] = Rule::offer(known(ends[k]), 1);
        ends[k] = arcs[k].origin;
      }
      deliver(live, ends, offers);
    }
  }

  DEVICE void deliver(const bool (&live)[UNROLL], const u32 (&ends)[UNROLL],
                      const Value (&offers)[UNROLL]) {
    bool won[UNROLL], any = false;
    // Intended race: a value may be stale, but only for the worse, so it can rule the atomic out.
    EACH_ARC(k) won[k] = live[k] && (own_finds || Rule::better(offers[k], values()[ends[k]]));
    // As in `claim_bits`, the answers are looked at only once all are asked for.
    Value before[UNROLL];
    EACH_ARC(k) before[k] = won[k] ? Rule::improve(values() + ends[k], offers[k]) : 0;
    EACH_ARC(k) any |= won[k] &= Rule::better(offers[k], before[k]);
    changed |= any;
    // Intended race: all who improve a vertex store the same stamp.
    if (a.activation != QUEUE) {
      EACH_ARC(k)
        if (won[k] && a.marks)
          marks_of_round(a, s.round + 1)[ends[k]] = stamp_of_round(s.round + 1);
      return;
    }
    if (!any_lane(any)) return;
    if (found.crowded()) flush();
    EACH_ARC(k) {
      bool far = won[k] && a.far && Rule::key(offers[k]) > s.bound;
      if (far) atomicOr(a.far + (ends[k] >> 5), bit_of(ends[k]));
      found.push(won[k] && !far, ends[k]);
    }
  }

  DEVICE u32 recall(u32& v) {
    own_finds = true;
    return found.size > LOCAL_LIMIT ? 0 : found.pop(v);
  }

  DEVICE void put_back(bool wanted, u32 v) { found.push(wanted, v); }

  DEVICE bool has_update(u32 v) {
    u16& mark = marks_of_round(a, s.round + 1)[v];
    if (mark != stamp_of_round(s.round + 1)) return false;
    mark = 0;
    return true;
  }

  DEVICE void flush() {
    found.filter([&](u32 v) { return claim_bit(bitmap_of_turn(a, s.round + 1), v); });
    found.flush(a, s, s.round + 1, [](u32) {});
  }

  DEVICE void finish() {
    if (found.size) flush();
    count_into(warp_tally().arcs, arcs_read);
    if (a.activation == FLAGS) count_into(warp_tally().active, active);
    if (any_lane(changed) && lane() == 0) warp_tally().found = 1;
  }
};
