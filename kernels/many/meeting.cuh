// One pair, searched from both ends. Each round, the side with fewer arcs waiting expands those of
// its vertices that lie within a window of its nearest.
//
// A vertex is passed over once it cannot lie on a best path: by the other side's value for it, or
// else by that side's floor. When the sides have met, the source's goes on to the goal alone. So it
// ends with the values of a plain search along every best path, from which the tree is grown.
// Sums of both halves only rule vertices out, and `slack` allows for their rounding.
#pragma once
#include "core/queue.cuh"
#include "methods/order.cuh"
#include "schedules/degree.cuh"

struct Meeting {
  enum Phase { RESET, EXPAND, FILTER };  // `s.pick` is the side: 0 for the source's
  using Lengths = Smallest<Value>;
  using Reals = Smallest<double>;

  struct Progress {
    double floors[2];  // the least value that waits on each side
    double bound;      // no path this long is of use
    u64 arcs[2];
    u32 counts[2], turns[2];
  };

  static DEVICE bool have_met(const OwnArgs& a, const Progress& p) {
    return p.floors[0] + p.floors[1] + a.lightest >= p.bound;
  }

  static DEVICE double real(Value value) {
    return value == Lengths::worst() ? Reals::worst() : double(value);
  }

  // Its arguments have the side's own arcs, values and queues, and the other's values as `previous`.
  struct Side : Operator {
    using Message = Value;
    const u32 turn;
    const double bound, window, unknown;  // the least way left from a vertex that has no value
    WarpQueue next;
    double lowest = Reals::worst(), shortest = Reals::worst();
    u64 waiting_arcs = 0;

    DEVICE Side(const Args& view, const OwnArgs& own, const State& s, const Progress& p, u32 side)
        : Operator(view, s), turn(p.turns[side]), bound(p.bound),
          window(have_met(own, p) ? p.bound : p.floors[side] + own.width),
          unknown(p.floors[1 - side] + own.lightest) {}

    DEVICE Value* values() const { return static_cast<Value*>(a.values); }
    DEVICE double left(u32 v) const { return real(static_cast<Value*>(a.previous)[v]); }
    DEVICE bool promising(Value value, double left) const {
      return real(value) + smaller(left, unknown) < bound;
    }

    DEVICE u32 count() const { return s.count; }
    DEVICE u32 vertex(u32 index) const { return queue_of_round(a, turn)[index]; }

    // Intended race: the value may be improving. Whoever improves it queues the vertex again.
    DEVICE bool emit(const Part& part, Value& value) {
      value = __ldcg(values() + part.vertex);
      return double(value) <= window && promising(value, left(part.vertex));
    }

    DEVICE void queue(bool wanted, u32 v, Value value) {
      if (wanted) lowest = smaller(lowest, double(value));
      next.push(wanted, v);
    }

    DEVICE void put_off() {
      for (u32 index = thread_index(); index - lane() < s.count; index += thread_count()) {
        const bool valid = index < s.count;
        const u32 v = valid ? vertex(index) : 0;
        const Value value = __ldcg(values() + v);
        // Intended race: the vertices of one word all store 0.
        if (valid) bitmap_of_turn(a, turn)[v >> 5] = 0;
        if (next.crowded()) flush();
        queue(valid && double(value) > window && promising(value, left(v)), v, value);
      }
    }

    DEVICE void visit(const Arc<Value> (&arcs)[UNROLL], const Edges& edges) {
      u32 ends[UNROLL];
      Value offers[UNROLL], before[UNROLL];
      double lefts[UNROLL];
      bool won[UNROLL];
      EACH_ARC(k) {
        ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
        offers[k] = arcs[k].live ? arcs[k].message + edges.weight<Value>(a, arcs[k].index) : 0;
      }
      EACH_ARC(k) lefts[k] = left(ends[k]);
      // Intended race: a value may be stale, but only for the worse, so it can rule the atomic out.
      EACH_ARC(k) won[k] = arcs[k].live && promising(offers[k], lefts[k]) && offers[k] < values()[ends[k]];
      EACH_ARC(k) before[k] = won[k] ? Lengths::improve(values() + ends[k], offers[k]) : 0;
      if (next.crowded()) flush();
      EACH_ARC(k) {
        if (won[k]) shortest = smaller(shortest, double(offers[k]) + lefts[k]);
        queue(offers[k] < before[k], ends[k], offers[k]);
      }
    }

    DEVICE void flush() {
      next.filter([&](u32 v) { return claim_bit(bitmap_of_turn(a, turn + 1), v); });
      next.flush(a, s, turn + 1, [&](u32 v) { waiting_arcs += out_degree(a, v); });
    }
  };

  static DEVICE Args view_of(const Args& args, u32 side) {
    Args a = args;
    if (!side) return a;
    a.offsets = args.in_offsets, a.targets = args.in_targets, a.weights = args.in_weights;
    a.values = args.previous, a.previous = args.values;
    a.queues += 2ull * a.vertices, a.bitmaps += 2 * bitmap_words(a.vertices);
    return a;
  }

  static DEVICE void reset(const OwnArgs& a) {
    const u32 goal = a.goal - 1;
    for_each(a.vertices, [&](u32 v) {
      static_cast<Value*>(a.values)[v] = v == a.source ? 0 : Lengths::worst();
      static_cast<Value*>(a.previous)[v] = v == goal ? 0 : Lengths::worst();
    });
    for_each(4 * bitmap_words(a.vertices), [&](u32 word) { a.bitmaps[word] = 0; });
    if (thread_index() != 0) return;
    a.queues[0] = a.source, a.queues[2ull * a.vertices] = goal;
    *a.shortest = Reals::Code::bits(a.source == goal ? 0 : a.longest);
  }

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& own = own_args(args);
    if (s.phase == RESET) return reset(own);
    const Args a = view_of(args, s.pick);
    Side side(a, own, s, own_state<Progress>(s), s.pick);
    if (s.phase == FILTER) {  // so that the tree grows no further than it must
      return for_each(a.vertices, [&](u32 v) {
        const Value value = side.values()[v];
        if (value != Lengths::worst() && !side.promising(value, side.left(v)))
          side.values()[v] = Lengths::worst();
      });
    }
    if (!s.step) side.put_off();
    ByDegree::sweep(side);
    side.flush();
    const double shortest = fold_lanes(side.shortest, 32, [](double x, double y) { return smaller(x, y); });
    if (lane() == 0 && shortest < side.bound) atomicMin(own.shortest, Reals::Code::bits(shortest));
    count_into(warp_tally().found, side.waiting_arcs);
    tally_best(side.lowest < Reals::worst() ? Reals::merit(side.lowest) : 0);
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    Progress& p = own_state<Progress>(s);
    if (s.phase == FILTER) return s.outcome = DONE, true;
    if (s.phase == RESET) {
      p.counts[0] = p.counts[1] = 1;
    } else {
      if (ByDegree::more(a, s, tally)) return false;
      close_round(s, s.count);
      p.floors[s.pick] = tally.best ? Reals::with_merit(tally.best) : Reals::worst();
      p.counts[s.pick] = tally.queued, p.arcs[s.pick] = tally.found, ++p.turns[s.pick];
    }
    const double least_positive = Reals::Code::value(1);
    p.bound = Reals::Code::value(__ldcg(a.shortest)) * a.slack + least_positive;
    s.pick = p.counts[0] && !have_met(a, p) && p.arcs[1] < p.arcs[0];
    s.count = p.counts[s.pick];
    s.phase = s.count ? EXPAND : FILTER;
    return true;
  }
};
