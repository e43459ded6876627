// PageRank personalised to each source of a batch, by power iteration with an entry for each.
//
// `values` holds what a vertex sends along each arc, and `received` what it has been sent. Only
// vertices in the bitmap have either. At the end `received` holds the ranks, and the best `top` of
// each slot are found by halving a range of keys until few enough lie above its middle.
#include "core/weights.cuh"
#include "many/pieces.cuh"
#include "many/pushes.cuh"

struct Personal {
  double change, in_sinks, jump;
  u64 low, high, probe;
  u32 count, settled;
};
constexpr u32 PERSONAL_BYTES = 56;
static_assert(sizeof(Personal) == PERSONAL_BYTES, "the host allocates PERSONAL_BYTES a slot");

template <class Share> struct Personalised {
  enum Phase { RESET, START, UPDATE, JUDGE, PUSH, PULL, RANK, COUNT, NARROW, COLLECT };
  static constexpr int ENTRIES = Chunk<Share>::SIZE;
  static constexpr bool WEIGHS = sizeof(Share) == 8;  // a float's range is too small for weights

  struct Progress {
    u64 vertices, arcs;
    u32 whole;  // the bitmap has stopped growing
  };

  static DEVICE Personal& personal(const OwnArgs& a, u32 slot) {
    return static_cast<Personal*>(a.of_slots)[slot];
  }

  static DEVICE double outflow(const OwnArgs& a, u32 v) {
    return a.out_weights ? a.out_weights[v] : double(out_degree(a, v));
  }

  struct Flow : RowOperator {
    static constexpr bool weighted = WEIGHS;
    using RowOperator::RowOperator;
    DEVICE Chunk<Share> idle() const { return filled(Share(0)); }

    DEVICE Share cost(const Edges& edges, Offset arc) const {
      return WEIGHS && a.out_weights ? any_weight<double>(a, edges, arc) : 1;
    }

    DEVICE void deliver(u32 v, const double (&sums)[ENTRIES]) const {
      double* row = a.received + u64(v) * a.slots + place * ENTRIES;
      bool any = false;
      EACH_ENTRY(i, Share) if (sums[i]) atomicAdd(row + i, sums[i]), any = true;
      if (any && !own_state<Progress>(s).whole) mark(a.bitmaps, v);
    }
  };

  // Intended race: the bitmap grows while it is read. A vertex that joins it has nothing to send
  // until it is updated.
  struct Push : Flow {
    using Flow::Flow;
    Chunk<Share> shares;
    DEVICE bool wanted(u32 v) const { return has_bit(this->a.bitmaps, v); }
    DEVICE bool needs(Share) const { return false; }
    DEVICE Chunk<Share> fetch(u32) const { return shares; }

    DEVICE bool hungry() const {
      bool any = false;
      EACH_ENTRY(i, Share) any |= shares.at[i] != 0;
      return any;
    }

    DEVICE void open(u32 v, bool live) {
      shares = live ? this->template chunk<Share>(this->a.values, v) : this->idle();
    }

    DEVICE void take(const bool* taken, const u32* others, const Share* costs,
                     const Chunk<Share>*) const {
      EACH_ARC(k) {
        double sent[ENTRIES];
        EACH_ENTRY(i, Share) sent[i] = WEIGHS ? shares.at[i] * costs[k] : shares.at[i];
        if (taken[k]) this->deliver(others[k], sent);
      }
    }
  };

  struct Pull : Flow {
    using Flow::Flow;
    double sums[ENTRIES];
    bool whole;
    DEVICE bool admits(u32 other) const { return whole || has_bit(this->a.bitmaps, other); }
    DEVICE bool needs(Share) const { return true; }
    DEVICE Chunk<Share> fetch(u32 v) const { return this->template chunk<Share>(this->a.values, v); }
    DEVICE void open(u32, bool) { EACH_ENTRY(i, Share) sums[i] = 0; }

    DEVICE void take(const bool*, const u32*, const Share* costs, const Chunk<Share>* rows) {
      EACH_ENTRY(i, Share) {
        Share sum = 0;
        EACH_ARC(k) sum += WEIGHS ? rows[k].at[i] * costs[k] : rows[k].at[i];
        sums[i] += sum;
      }
    }

    DEVICE void merge(u32 gap) {
      EACH_ENTRY(i, Share) sums[i] += __shfl_xor_sync(ALL_LANES, sums[i], gap);
    }

    DEVICE void close(u32 v, bool live) const {
      if (live) this->deliver(v, sums);
    }
  };

  struct Cell {
    double received, outflow;
    Share share;
  };

  // Shows `body` the thread's slot in each row of the bitmap. The slots divide the grid's threads.
  template <class Body> static DEVICE void for_cells(const OwnArgs& a, bool shares, Body body) {
    const u32 slot = thread_index() % a.slots, step = thread_count() / a.slots;
    for (u32 first = thread_index() / a.slots; first < a.vertices; first += UNROLL * step) {
      bool live[UNROLL];
      Cell cells[UNROLL];
      EACH_ARC(k) live[k] = first + k * step < a.vertices && has_bit(a.bitmaps, first + k * step);
      EACH_ARC(k) {
        const u32 v = first + k * step;
        const u64 at = u64(v) * a.slots + slot;
        if (live[k]) cells[k].received = a.received[at];
        if (live[k] && shares)
          cells[k].outflow = outflow(a, v), cells[k].share = static_cast<Share*>(a.values)[at];
      }
      EACH_ARC(k) if (live[k]) body(first + k * step, u64(first + k * step) * a.slots + slot, cells[k]);
    }
  }

  // A sink's entry is its rank.
  static DEVICE void update(const OwnArgs& a) {
    const u32 slot = thread_index() % a.slots;
    const u32 source = slot < a.slots_used ? a.sources[slot] : NO_VERTEX;
    const double jump = personal(a, slot).jump;
    double change = 0, in_sinks = 0;
    u64 vertices = 0, arcs = 0;
    for_cells(a, true, [&](u32 v, u64 at, const Cell& cell) {
      const double divisor = cell.outflow ? cell.outflow : 1;
      const Share share = (a.damping * cell.received + (v == source ? jump : 0)) / divisor;
      static_cast<Share*>(a.values)[at] = share, a.received[at] = 0;
      change += fabs(double(share) - cell.share) * divisor, in_sinks += cell.outflow ? 0 : share;
      if (slot == 0) ++vertices, arcs += out_degree(a, v);
    });
    if (change) atomicAdd(&personal(a, slot).change, change);
    if (in_sinks) atomicAdd(&personal(a, slot).in_sinks, in_sinks);
    count_into(warp_tally().active, vertices);
    count_into(warp_tally().found, arcs);
  }

  // Orders a slot's vertices by rank, and then by number.
  static DEVICE u64 key_of(u32 v, double rank) { return (bits_of(rank) >> 31) << 31 | (~v & ~0u >> 1); }

  static DEVICE void select(const OwnArgs& a, bool collect) {
    const u32 slot = thread_index() % a.slots;
    const u64 probe = personal(a, slot).probe;
    u32 count = 0;
    for_cells(a, false, [&](u32 v, u64, const Cell& cell) {
      if (!cell.received || key_of(v, cell.received) < probe) return;
      if (!collect) return void(++count);
      const u64 at = u64(slot) * a.top_room + atomicAdd(&a.records[slot].listed, 1u);
      a.best_vertices[at] = v, a.best_ranks[at] = cell.received;
    });
    if (count) atomicAdd(&personal(a, slot).count, count);
  }

  // Each of these returns whether its slot needs more work.
  static DEVICE bool judge(const OwnArgs& a, const State& s, Personal& own) {
    const double error = s.round > 1 ? own.change * a.damping / (1 - a.damping) : 2;
    own.jump = 1 - a.damping + a.damping * own.in_sinks, own.change = own.in_sinks = 0;
    return error > a.tolerance;
  }

  static DEVICE bool narrow(const OwnArgs& a, Personal& own) {
    own.settled |= own.count <= a.top_room && (own.count >= a.top || !own.probe);
    if (!own.settled) {
      (own.count > a.top_room ? own.low : own.high) = own.probe;
      own.probe = own.low + (own.high - own.low) / 2;
    }
    return own.count = 0, !own.settled;
  }

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    if (s.phase == RESET) {
      fill_rows(a, a.values, Share(0));
      for_each(u64(a.vertices) * a.slots, [&](u64 at) { a.received[at] = 0; });
      for_each(bitmap_words(a.vertices), [&](u32 word) { a.bitmaps[word] = 0; });
    } else if (s.phase == START) {
      for_each(a.slots, [&](u32 slot) {
        personal(a, slot) = {0, 0, 1, 0, key_of(0, 2), 0, 0, 0};
        if (slot < a.slots_used) claim_bit(a.bitmaps, a.sources[slot]);
      });
    } else if (s.phase == UPDATE) {
      update(a);
    } else if (s.phase == PUSH) {
      Push push(a, s);
      sweep_pieces(push, false);
    } else if (s.phase == PULL) {
      Pull pull(a, s);
      pull.whole = own_state<Progress>(s).whole;
      sweep_pieces(pull, true);
    } else if (s.phase == RANK) {
      for_cells(a, true, [&](u32, u64 at, const Cell& cell) {
        a.received[at] = cell.share * (cell.outflow ? cell.outflow : 1);
      });
    } else if (s.phase == COUNT || s.phase == COLLECT) {
      select(a, s.phase == COLLECT);
    } else {
      bool more = false;
      for_each(a.slots_used, [&](u32 slot) {
        more |= s.phase == JUDGE ? judge(a, s, personal(a, slot)) : narrow(a, personal(a, slot));
      });
      tally_best(more);
    }
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    Progress& p = own_state<Progress>(s);
    if (s.phase == UPDATE) {
      close_round(s, tally.active);
      p.whole = tally.active == p.vertices, p.vertices = tally.active, p.arcs = tally.found;
    }
    if (s.phase == COUNT) close_round(s, 0);
    if (s.phase == COLLECT || (s.phase == RANK && !own_args(a).top)) s.outcome = DONE;
    else if (s.phase == JUDGE) s.phase = !tally.best ? RANK : pulls(a, p.arcs) ? PULL : PUSH;
    else if (s.phase == PUSH || s.phase == PULL) s.phase = UPDATE;
    else if (s.phase == NARROW && tally.best) s.phase = COUNT;
    else ++s.phase;
    return true;
  }
};

OWN_KERNEL(lanewise, Personalised<float>)
OWN_KERNEL(lanewise_precise, Personalised<double>)
OWN_KERNEL(gridwise, Pushes<WholeGrid>)
PLAIN_KERNEL(blockwise) { drive_apart<Pushes<OneBlock>>(a); }
PLAIN_KERNEL(list_touched) { list_rows<collected_row>(a); }
