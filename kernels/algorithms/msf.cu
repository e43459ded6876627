// The minimum spanning forest, by Boruvka's method: in each round every tree takes its lightest
// outgoing edge. An edge is read from its smaller end only, and that arc's index breaks ties.
//
// A weight and an index of 32 bits each make one key. Wider ones take two sweeps: the first finds
// each tree's lightest weight, and the second its first arc of that weight.
#include "core/fold.cuh"
#include "core/weights.cuh"
#include "schedules/push.cuh"

struct OwnArgs : Args {
  u32* trees;    // each vertex's root, as the round began
  u32* parents;  // of the roots
  u64* choices;
  u64* lightest;
  u32* turns;  // the last round in which a vertex may have an outgoing edge
};

using Value = VALUE;
constexpr bool TWO_SWEEPS = sizeof(Value) == 8 || sizeof(Offset) == 8;
constexpr u64 NO_CHOICE = ~0ull, SIGN = 1ull << 63;

// Integers in the order of the weights.
DEVICE u64 rank_of(u32 weight) { return weight; }
DEVICE u64 rank_of(i64 weight) { return u64(weight) ^ SIGN; }
DEVICE u64 rank_of(double weight) {
  const u64 bits = weight == 0 ? 0 : __double_as_longlong(weight);
  return bits & SIGN ? ~bits : bits | SIGN;
}

template <class Schedule> struct Boruvka {
  enum Phase { RESET, WEIGH, PICK, HOOK, RELABEL };

  struct Picking : Operator {
    using Message = u32;
    static constexpr bool uses_origin = true;
    u32 active = 0;
    bool found = false;

    using Operator::Operator;
    DEVICE bool awake(u32 v) const {
      return a.activation == TOPOLOGY || own_args(a).turns[v] >= s.round;
    }

    DEVICE bool emit(const Part& part, u32& tree) {
      tree = own_args(a).trees[part.vertex];
      active += part.first, arcs_read += part.arcs;
      return true;
    }

    DEVICE u64 key_for(u32 tree, u64 rank, Offset arc) const {
      if (!TWO_SWEEPS) return rank << 32 | arc;
      if (s.phase == WEIGH) return rank;
      return rank == own_args(a).lightest[tree] ? u64(arc) : NO_CHOICE;
    }

    DEVICE void offer(u32 tree, u64 key) const {
      u64* best = (s.phase == WEIGH ? own_args(a).lightest : own_args(a).choices) + tree;
      // Intended race: a stale key is larger, so it can rule the atomic out.
      if (key != NO_CHOICE && key < __ldcg(best)) atomicMin(best, key);
    }

    DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
      u32 own[UNROLL], other[UNROLL];
      u64 keys[UNROLL];
      bool leaves = false;
      EACH_ARC(k) other[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k) {
        own[k] = arcs[k].live ? arcs[k].message : NO_OWNER;
        const bool upwards = arcs[k].live && arcs[k].origin < other[k];
        other[k] = upwards ? own_args(a).trees[other[k]] : own[k];
      }
      EACH_ARC(k) {
        keys[k] = NO_CHOICE;
        if (other[k] == own[k]) continue;
        const u64 rank = rank_of(any_weight<Value>(a, edges, arcs[k].index));
        offer(other[k], key_for(other[k], rank, arcs[k].index));
        keys[k] = key_for(own[k], rank, arcs[k].index), leaves = true;
        // Intended race: all store the same turn, and `awake` is true of the old one and the new.
        if (a.activation == FLAGS) own_args(a).turns[arcs[k].origin] = s.round + 1;
      }
      if (!any_lane(leaves)) return;
      found = true;
      fold_by_owner(
          own, keys, [](u64 x, u64 y) { return smaller(x, y); },
          [&](u32 tree, u64 key) { offer(tree, key); });
    }
  };

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    if (s.phase == HOOK) return for_each(a.vertices, [&](u32 v) { hook(a, v); });
    if (s.phase == RESET || s.phase == RELABEL) {
      return for_each(a.vertices, [&](u32 v) {
        if (s.phase == RESET) reset(a, v);
        else a.trees[v] = root(a.parents, a.trees[v]);
        a.choices[v] = NO_CHOICE;
        if (TWO_SWEEPS) a.lightest[v] = NO_CHOICE;
      });
    }
    Picking op(a, s);
    Schedule::sweep(op);
    count_into(warp_tally().arcs, op.arcs_read);
    count_into(warp_tally().active, op.active);
    count_into(warp_tally().found, op.found);
  }

  static DEVICE void reset(const OwnArgs& a, u32 v) {
    a.trees[v] = a.parents[v] = v;
    if (a.activation == FLAGS) a.turns[v] = 0;
    write_edge(a, v, 0, 0, 0);
  }

  static DEVICE void write_edge(const Args& a, u32 row, u32 low, u32 high, Value weight) {
    Value* edge = static_cast<Value*>(a.values) + 3ull * row;
    edge[0] = low, edge[1] = high, edge[2] = weight;
  }

  // Of two trees that chose each other, the first stays a root. So a vertex is hooked only once,
  // and its row of the result is free for the edge.
  static DEVICE void hook(const OwnArgs& a, u32 tree) {
    const u64 choice = a.choices[tree];
    if (choice == NO_CHOICE) return;
    const Offset arc = Offset(choice);
    const u32 low = row_holding(a.offsets, a.vertices, arc), high = a.targets[arc];
    const u32 other = a.trees[low] ^ a.trees[high] ^ tree;
    if (tree < other && a.choices[other] == choice) return;
    a.parents[tree] = other;
    write_edge(a, tree, low, high, any_weight<Value>(a, csr_edges(a), arc));
  }

  // Every vertex on the way is pointed at its grandparent, which shortens the others' ways.
  // Intended race: whichever parent is read or stored is an ancestor, and no root changes.
  static DEVICE u32 root(u32* parents, u32 v) {
    u32 above = parents[v];
    if (parents[above] == above) return above;
    for (u32 next; (next = __ldcg(parents + above)) != above; v = above, above = next)
      parents[v] = next;
    return above;
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    const bool swept = s.phase == WEIGH || s.phase == PICK;
    if (swept && Schedule::more(a, s, tally)) return false;
    if (swept && (s.phase == PICK || !tally.found)) close_round(s, tally.active);
    if (swept && !tally.found) s.outcome = DONE;
    s.phase = s.phase == RESET || s.phase == RELABEL ? (TWO_SWEEPS ? WEIGH : PICK) : s.phase + 1;
    return true;
  }
};

OWN_KERNEL(boruvka_degree, Boruvka<ByDegree>)
OWN_KERNEL(boruvka_groups, Boruvka<Groups>)
OWN_KERNEL(boruvka_split, Boruvka<Split>)
OWN_KERNEL(boruvka_tables, Boruvka<Tables>)
