// Breadth-first searches as bits (after Then et al.): a vertex's row has a bit for each source.
//
// `values` holds the searches that have seen a vertex, `frontier` those that saw it last round and
// `arriving` those that see it now. Hops are kept only if `planes` is given: plane p has bit p of
// the hops plus 1, so that a round writes rows and nothing is scattered.
#pragma once
#include "many/pieces.cuh"

struct Bitwise {
  enum Phase { RESET, START, SETTLE, PUSH, PULL, FINISH };
  static constexpr u32 COUNTER_BITS = 8;

  static DEVICE u32 row_words(const Args& a) { return 4 * a.lanes; }
  static DEVICE u32* in_frontier(const Args& a) { return a.bitmaps; }
  static DEVICE u32* has_arrivals(const Args& a) { return a.bitmaps + bitmap_words(a.vertices); }

  // The vertices that every search which is still going has seen.
  static DEVICE u32* finished(const Args& a) { return a.bitmaps + 2 * bitmap_words(a.vertices); }

  static DEVICE void prefetch_row(const Args& a, const void* table, u32 v) {
    prefetch(static_cast<const u32*>(table) + u64(v) * row_words(a));
  }

  // A row of the searches that found something in this round.
  static DEVICE u32* going(const OwnArgs& a, u32 round) {
    return static_cast<u32*>(a.of_slots) + (round & 1) * row_words(a);
  }

  // How many vertices each search reached in the last settling.
  static DEVICE u32* counts(const OwnArgs& a) { return going(a, 0) + 2 * row_words(a); }

  static DEVICE u32* plane(const OwnArgs& a, u32 index) {
    return a.planes + u64(index) * a.vertices * row_words(a);
  }

  struct Spread : RowOperator {
    static constexpr bool weighted = false;
    using RowOperator::RowOperator;
    DEVICE u32 cost(const Edges&, Offset) const { return 0; }
    DEVICE bool needs(u32) const { return any(bits); }
    DEVICE bool hungry() const { return any(bits); }
    static DEVICE bool any(const Chunk<u64>& row) { return row.at[0] | row.at[1]; }

    DEVICE void arrive(u32 v, const Chunk<u64>& news) const {
      EACH_ENTRY(i, u64) if (news.at[i]) atomicOr(chunk<u64>(a.arriving, v).at + i, news.at[i]);
      if (any(news)) mark(has_arrivals(a), v);
    }

    Chunk<u64> bits;  // those to send when pushing, and those still missing when pulling
  };

  struct Push : Spread {
    using Spread::Spread;
    DEVICE bool wanted(u32 v) const { return has_bit(in_frontier(a), v); }
    DEVICE void expect(u32 v) const { prefetch_row(a, a.frontier, v); }
    DEVICE void open(u32 v, bool live) { bits = live ? chunk<u64>(a.frontier, v) : filled(0ull); }
    DEVICE Chunk<u64> fetch(u32 other) const { return chunk<u64>(a.values, other); }
    DEVICE Chunk<u64> idle() const { return filled(~0ull); }

    DEVICE void take(const bool*, const u32* others, const u32*, const Chunk<u64>* seen) const {
      EACH_ARC(k) arrive(others[k], {bits.at[0] & ~seen[k].at[0], bits.at[1] & ~seen[k].at[1]});
    }
  };

  struct Pull : Spread {
    static constexpr bool prunes = true;
    Chunk<u64> missed;
    using Spread::Spread;
    // Intended race: a vertex may be finished by another of its pieces, and then has no use for any.
    DEVICE bool wanted(u32 v) const { return !has_bit(finished(a), v); }
    DEVICE void expect(u32 v) const { prefetch_row(a, a.values, v); }
    DEVICE bool admits(u32 other) const { return has_bit(in_frontier(a), other); }
    DEVICE Chunk<u64> fetch(u32 other) const { return chunk<u64>(a.frontier, other); }
    DEVICE Chunk<u64> idle() const { return filled(0ull); }

    DEVICE void open(u32 v, bool live) {
      const Chunk<u64> seen = live ? chunk<u64>(a.values, v) : filled(~0ull);
      const Chunk<u64> searching = chunk<u64>(going(a, s.round - 1), 0);
      EACH_ENTRY(i, u64) bits.at[i] = missed.at[i] = searching.at[i] & ~seen.at[i];
    }

    DEVICE void take(const bool*, const u32*, const u32*, const Chunk<u64>* rows) {
      EACH_ARC(k) EACH_ENTRY(i, u64) bits.at[i] &= ~rows[k].at[i];
    }

    DEVICE void merge(u32 gap) {
      EACH_ENTRY(i, u64) bits.at[i] &= __shfl_xor_sync(ALL_LANES, bits.at[i], gap);
    }

    DEVICE void close(u32 v, bool live) const {
      const bool fed = !of_group(lanes_with(any(bits)));
      if (live && fed && place == 0) atomicOr(finished(a) + (v >> 5), bit_of(v));
      const Chunk<u64> news = {missed.at[0] ^ bits.at[0], missed.at[1] ^ bits.at[1]};
      const bool reached = of_group(lanes_with(any(news)));
      if (!live || !reached) return;
      if (!whole_row) return arrive(v, news);
      chunk<u64>(a.arriving, v) = news;  // a store costs far less than two atomics
      if (place == 0) atomicOr(has_arrivals(a) + (v >> 5), bit_of(v));
    }
  };

  // Counts how often each of a word's 32 bits is set, with one word for each binary digit.
  struct Counters {
    u32 digits[COUNTER_BITS] = {};
    u32 added = 0;

    static DEVICE u32* of_block() {
      return reinterpret_cast<u32*>(shared_bytes() + BLOCK_SHARED_BYTES);
    }

    DEVICE void add(u32 carry) {
#pragma unroll
      for (u32 d = 0; d < COUNTER_BITS; ++d) digits[d] ^= carry, carry &= ~digits[d];
      ++added;
    }

    DEVICE void flush(u32 word) {
      u32 left = 0;
#pragma unroll
      for (u32 d = 0; d < COUNTER_BITS; ++d) left |= digits[d];
      for (; left; left &= left - 1) {
        const u32 bit = __ffs(left) - 1;
        u32 count = 0;
#pragma unroll
        for (u32 d = 0; d < COUNTER_BITS; ++d) count |= (digits[d] >> bit & 1) << d;
        atomicAdd(of_block() + bit * 32 + word, count);
      }
      *this = {};
    }
  };

  // Makes the arrivals at 32 vertices their frontier, a word a lane. Returns the lane's bits.
  static DEVICE u32 settle_vertices(const OwnArgs& a, const State& s, u32 group, u32 left,
                                    Counters& counters) {
    const u32 words = row_words(a), at_once = 32 / words, own = lane() / words;
    const u32 counted = a.goal_count ? a.goal_bits[group] : ALL_LANES;
    u32* seen = static_cast<u32*>(a.values);
    u32 going = 0;
    while (left) {
      u32 vertices[UNROLL], news[UNROLL], before[UNROLL];
      EACH_ARC(k) {
        const u32 start = (__ffs(left) - 1) & (32 - at_once);
        vertices[k] = left >> (start + own) & 1 ? group * 32 + start + own : NO_VERTEX;
        left &= ~(((1u << at_once) - 1) << start);
        const u64 cell = u64(vertices[k]) * words + lane() % words;
        news[k] = vertices[k] != NO_VERTEX ? a.arriving[cell] : 0;
        before[k] = vertices[k] != NO_VERTEX ? seen[cell] : 0;
      }
      EACH_ARC(k) {
        const u64 cell = u64(vertices[k]) * words + lane() % words;
        const u32 kept = counted & bit_of(vertices[k]) ? news[k] : 0;
        if (vertices[k] != NO_VERTEX) a.frontier[cell] = news[k];
        if (news[k]) a.arriving[cell] = 0, seen[cell] = before[k] | news[k];
        for (u32 code = a.planes && kept ? s.round + 1 : 0; code; code &= code - 1)
          atomicOr(plane(a, __ffs(code) - 1) + cell, kept);  // unlike a load, it waits for nothing
        counters.add(kept), going |= news[k];
      }
    }
    return going;
  }

  static DEVICE void settle(const OwnArgs& a, const State& s) {
    const u32 word = lane() % row_words(a);
    for (u32 i = threadIdx.x; i < 1024; i += blockDim.x) Counters::of_block()[i] = 0;
    __syncthreads();
    Counters counters;
    u32 found = 0, vertices = 0, calls = 0;
    u64 arcs = 0;
    for (u32 group = turn_across_blocks(); group < bitmap_words(a.vertices) && !overdue(s, calls);
         group += warp_count()) {
      const u32 arrivals = from_lane(has_arrivals(a)[group], 0);
      if (lane() == 0) has_arrivals(a)[group] = 0, in_frontier(a)[group] = arrivals;
      if (arrivals >> lane() & 1) {
        const u32 v = group * 32 + lane();
        prefetch_row(a, a.arriving, v), prefetch_row(a, a.values, v);
        arcs += out_degree(a, v), ++vertices;
      }
      if (counters.added + 32 >= 1 << COUNTER_BITS) counters.flush(word);
      found |= settle_vertices(a, s, group, arrivals, counters);
    }
    counters.flush(word);
    if (found & ~__ldcg(going(a, s.round) + word)) atomicOr(going(a, s.round) + word, found);
    __syncthreads();
    u64 goals = 0;
    for (u32 slot = threadIdx.x; slot < a.slots_used; slot += blockDim.x) {
      const u32 count = Counters::of_block()[slot % 32 * 32 + slot / 32];
      if (count) atomicAdd(counts(a) + slot, count), goals += count;
    }
    count_into(warp_tally().active, vertices);
    count_into(warp_tally().found, arcs);
    count_into(warp_tally().sums[0], goals);
  }

  static DEVICE void record_counts(const OwnArgs& a, u32 hops) {
    for_each(a.slots_used, [&](u32 slot) {
      const u64 count = counts(a)[slot];
      Record& record = a.records[slot];
      if (count) record.reached += count, record.total += count * hops, record.largest = hops;
      counts(a)[slot] = 0;
    });
  }

  // Clears what this round's settling will add to.
  static DEVICE void make_ready(const OwnArgs& a, const State& s) {
    if (thread_index() < row_words(a)) going(a, s.round)[thread_index()] = 0;
    if (a.planes && !(s.round & (s.round + 1))) fill_rows(a, plane(a, __popc(s.round)), 0u);
  }

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    if (s.phase == RESET) {
      for_each(bitmap_words(a.vertices), [&](u32 word) { finished(a)[word] = 0; });
      for_each(a.slots, [&](u32 slot) { counts(a)[slot] = 0; });
      return fill_rows(a, a.values, 0u);
    }
    if (s.phase == SETTLE) return settle(a, s);
    record_counts(a, s.round - 1);
    if (s.phase == FINISH) return;
    make_ready(a, s);
    if (s.phase == START) {
      for_each(a.slots_used, [&](u32 slot) {
        atomicOr(a.arriving + u64(a.sources[slot]) * row_words(a) + slot / 32, bit_of(slot));
        claim_bit(has_arrivals(a), a.sources[slot]);
      });
    } else if (s.phase == PUSH) {
      Push push(a, s);
      sweep_pieces(push, false);
    } else {
      Pull pull(a, s);
      sweep_pieces(pull, true);
    }
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    if (s.phase == FINISH) return s.outcome = DONE, true;
    if (s.phase != SETTLE) return s.phase = s.phase == RESET ? START : SETTLE, true;
    u64& goals_reached = own_state<u64>(s);
    goals_reached += u64(tally.sums[0]);
    close_round(s, tally.active);
    s.phase = pulls(a, tally.found) ? PULL : PUSH;
    const bool all = goals_reached == u64(a.slots_used) * (a.goal_count ? a.goal_count : a.vertices);
    if (!tally.found || s.round >= a.bound || all) s.phase = FINISH;
    return true;
  }
};
