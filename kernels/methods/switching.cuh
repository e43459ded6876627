// Direction-optimising search (Beamer et al.), for rules whose first offer to a vertex is final.
//
// A small frontier pushes from a queue. A large one pulls: each unseen vertex looks through its
// in-arcs for any seen vertex in a bitmap, and stops at the first. Both directions keep both the
// queue and the bitmap up to date, so that switching costs nothing.
#pragma once
#include "core/starts.cuh"
#include "schedules/degree.cuh"

template <class Rule> struct Switching {
  using Value = typename Rule::Value;
  enum Phase { RESET, PUSH, PULL };

  // `s.pick` counts the pulls, each of which writes the other bitmap.
  struct Search : Operator {
    using Message = u32;
    WarpQueue found;
    u64 found_arcs = 0;

    using Operator::Operator;
    DEVICE u32* seen() const { return bitmap_of_turn(a, s.pick); }
    DEVICE bool is_seen(u32 v) const { return seen()[v >> 5] & bit_of(v); }
    DEVICE u32 count() const { return s.count; }
    DEVICE u32 vertex(u32 index) const { return queue_of_round(a, s.round)[index]; }
    DEVICE bool emit(const Part& part, u32&) { return arcs_read += part.arcs, true; }

    // Intended race: a bit that is read too early costs only the atomic, which decides.
    DEVICE void drop_seen(const u32 (&ends)[UNROLL], bool (&unseen)[UNROLL]) const {
      u32 words[UNROLL];
      EACH_ARC(k) words[k] = seen()[ends[k] >> 5];
      EACH_ARC(k) unseen[k] &= !(words[k] & bit_of(ends[k]));
    }

    DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
      u32 ends[UNROLL];
      bool won[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k) won[k] = arcs[k].live;
      drop_seen(ends, won);
      claim_bits(seen(), ends, won);
      if (found.crowded()) flush();
      EACH_ARC(k) found.push(won[k], ends[k]);
    }

    DEVICE void flush() {
      found.flush(a, s, s.round + 1, [&](u32 v) {
        static_cast<Value*>(a.values)[v] = Rule::offer(s.round, 1);
        found_arcs += out_degree(a, v);
      });
    }

    // Tests the aligned four arcs at `group`, as far as they lie in [begin, end).
    DEVICE bool probe(Offset group, Offset begin, Offset end) {
      const uint4* four = reinterpret_cast<const uint4*>(a.in_targets + group);
      const uint4 loaded = __ldg(nearest(four, block().cached_targets));
      const u32 from[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
      bool hits[4];
      EACH_ARC(k) hits[k] = group + k >= begin && group + k < end && is_seen(from[k]);
      arcs_read += 4;
      return hits[0] | hits[1] | hits[2] | hits[3];
    }

    // Lanes search their own lists while many are at it, and the longer that takes the more must
    // be. Then the whole warp helps each lane that is left.
    DEVICE bool has_seen_parent(Offset begin, Offset end) {
      Offset group = begin & ~Offset(3);
      bool hit = false;
      u32 searching = lanes_with(begin < end), calls = 0;
      for (u32 turn = 0; __popc(searching) > (turn < 2 ? 0 : 1 + turn / 2); ++turn) {
        if (searching >> lane() & 1) hit = probe(group, begin, end), group += 4;
        searching &= lanes_with(!hit && group < end);
        if (overdue(s, calls)) return false;
      }
      for (; searching; searching &= searching - 1) {
        const u32 owner = __ffs(searching) - 1;
        const Offset stop = from_lane(end, owner);
        bool any = false;
        for (Offset at = from_lane(group, owner); at < stop && !any; at += 128)
          any = any_lane(at + 4 * lane() < stop && probe(at + 4 * lane(), at, stop));
        if (lane() == owner) hit = any;
      }
      return hit;
    }

    DEVICE void pull() {
      u32 calls = 0;
      for (u32 v = thread_index(); v - lane() < a.vertices; v += thread_count()) {
        const u32 before = seen()[v >> 5];
        Offset begin = 0, end = 0;
        if (v < a.vertices) begin = a.in_offsets[v], end = a.in_offsets[v + 1];
        const bool hit = has_seen_parent(before & bit_of(v) ? end : begin, end);
        const u32 after = before | lanes_with(hit);
        if (lane() == 0) bitmap_of_turn(a, s.pick + 1)[v >> 5] = after;
        if (found.size > WARP_QUEUE_SLOTS - 32) flush();
        found.push(hit, v);
        if (overdue(s, calls)) return;
      }
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == RESET) return reset(a);
    Search search(a, s);
    if (s.phase == PUSH) ByDegree::sweep(search);
    else search.pull();
    search.flush();
    count_into(warp_tally().arcs, search.arcs_read);
    count_into(warp_tally().found, search.found_arcs);
  }

  static DEVICE void reset(const Args& a) {
    for (u32 v = thread_index(); v - lane() < a.vertices; v += thread_count()) {
      const u32 source = source_for(a, v), word = lanes_with(v == source);
      if (v < a.vertices) static_cast<Value*>(a.values)[v] = Rule::initial(v, source);
      if (lane() == 0) a.bitmaps[v >> 5] = word;
    }
    queue_starts(a);
  }

  // `s.earlier_arcs` counts the out-arcs of the vertices found in earlier rounds.
  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == RESET) return s.phase = PUSH, s.count = count_starts(a), true;
    if (s.phase == PUSH && ByDegree::more(a, s, tally)) return false;
    const bool pulled = s.phase == PULL, growing = tally.queued > s.count;
    close_round(s, s.count);
    s.count = tally.queued, s.pick += pulled, s.earlier_arcs += tally.found;
    const bool heavy = tally.found * a.alpha > a.arcs - s.earlier_arcs;
    const bool worth_a_scan = tally.found * a.beta > a.vertices;
    const bool wide = growing || u64(s.count) * a.beta > a.vertices;
    s.phase = heavy && worth_a_scan && (wide || !pulled) ? PULL : PUSH;
    if (!s.count) s.outcome = DONE;
    return true;
  }
};
