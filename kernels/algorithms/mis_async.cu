// A maximal independent set with no rounds. A vertex joins once its earlier neighbours are all out,
// and puts the others out.
//
// As in ECL-MIS, one byte says whether a vertex is out, and else how early it is. Here that is its
// degree, so the order stays exact: the scramble of its number settles a tie, and costs no read.
// A member keeps its byte, so a later neighbour is held up until it has been put out.
#include "core/own.cuh"
#include "methods/polling.cuh"
#include "methods/turns.cuh"
#include "schedules/degree.cuh"

struct OwnArgs : Args {
  u8* standing;
};

constexpr u32 OUT = 0, MANY_ARCS = 255;

struct Joining : Operator {
  using Message = u32;
  using Operator::Operator;

  DEVICE u8* standing(u32 v) const { return own_args(a).standing + v; }

  // How many of the UNROLL arcs from `first` come before one that holds up the vertex of this key.
  DEVICE u32 clear_arcs(Offset first, Offset end, u64 key) const {
    u32 ends[UNROLL], degrees[UNROLL], clear = UNROLL;
    EACH_ARC(k) ends[k] = first + k < end ? __ldg(a.targets + first + k) : 0;
    EACH_ARC(k) degrees[k] = first + k < end ? shared_with_grid(standing(ends[k])) : OUT;
    if (key >> 32 >= MANY_ARCS) {
      EACH_ARC(k) if (degrees[k] == MANY_ARCS) degrees[k] = out_degree(a, ends[k]);
    }
    EACH_ARC(k) {
      const bool holds_up = (degrees[k] != OUT) & (turn_key<false>(degrees[k], ends[k]) < key);
      if (holds_up) clear = smaller<u32>(clear, k);
    }
    return clear;
  }

  // The same over a whole row, by the whole warp. Returns the arc, or one past the row.
  DEVICE Offset search_together(Offset first, Offset end, u64 key) const {
    for (; first < end; first += 32 * UNROLL) {
      const u32 clear = clear_arcs(first + UNROLL * lane(), end, key);
      if (const u32 held = lanes_with(clear < UNROLL))
        return first + from_lane(UNROLL * lane() + clear, __ffs(held) - 1);
    }
    return end;
  }

  // Each lane's first arc from `arc` on that holds its vertex up. Most lanes soon find one. The
  // longer the rest have searched alone, the more of them it pays to help one by one.
  DEVICE Offset search(Offset arc, Offset end, u64 key) const {
    u32 searching = lanes_with(arc < end);
    for (u32 steps = 0; __popc(searching) > steps; ++steps) {
      const u32 clear = searching >> lane() & 1 ? clear_arcs(arc, end, key) : 0;
      arc += clear;
      searching = lanes_with(clear == UNROLL && arc < end);
    }
    for (; searching; searching &= searching - 1) {
      const u32 owner = __ffs(searching) - 1;
      const Offset found =
          search_together(from_lane(arc, owner), from_lane(end, owner), from_lane(key, owner));
      if (lane() == owner) arc = found;
    }
    return arc;
  }

  // `cleared` counts v's first arcs, which can no longer hold it up.
  DEVICE bool attempt(bool waits, u32 v, u32& cleared) {
    Offset begin = 0, end = 0;
    if (waits) {
      begin = __ldg(a.offsets + v), end = __ldg(a.offsets + v + 1);
      waits = shared_with_grid(standing(v)) != OUT;
    }
    const Offset arc = search(waits ? begin + cleared : end, end, turn_key<false>(end - begin, v));
    const bool joins = waits && arc >= end;
    if (joins) static_cast<u32*>(a.values)[v] = 1;
    if (any_lane(joins)) ByDegree::expand(*this, {begin, joins ? end : begin});
    cleared = arc - begin;
    return waits && !joins;
  }

  // Puts the members' neighbours out. It looks first, or the stores to a hub would all queue.
  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) const {
    u32 ends[UNROLL], before[UNROLL];
    EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
    // Intended race: a byte that is read too early costs only the store.
    EACH_ARC(k) before[k] = arcs[k].live ? *standing(ends[k]) : OUT;
    EACH_ARC(k) if (before[k] != OUT) shared_with_grid(standing(ends[k])) = OUT;
  }
};

struct PolledMembers {
  enum Phase { RESET, POLL };

  static DEVICE void work(const Args& a, const State& s) {
    Joining joining(a, s);
    const auto attempt = [&](bool waits, u32 v, u32& note) {
      return joining.attempt(waits, v, note);
    };
    if (s.phase == POLL) return poll(a, s, attempt);
    for_each_unrolled(a.vertices, [&](const u32 (&vertices)[UNROLL], const bool (&live)[UNROLL]) {
      Offset degrees[UNROLL];
      EACH_ARC(k) degrees[k] = out_degree(a, vertices[k]);
      EACH_ARC(k) {
        if (!live[k]) continue;
        static_cast<u32*>(a.values)[vertices[k]] = !degrees[k];
        *joining.standing(vertices[k]) = smaller<Offset>(degrees[k], MANY_ARCS);
      }
    });
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally&) {
    if (s.phase++ == POLL) close_round(s, a.vertices), s.outcome = DONE;
    return true;
  }
};

OWN_KERNEL(choose, PolledMembers)
SIZED_KERNEL(choose_crowded, 512, 4, PolledMembers)
