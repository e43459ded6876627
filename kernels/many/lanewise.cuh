// Best paths with an entry for each source in a vertex's row, relaxed in place until none changes.
//
// Each slot has a floor: the best key that changed last round. No later offer can beat it, so an
// arc whose cost exceeds the gap between the floor and what a vertex has is passed over unread.
#pragma once
#include "many/pieces.cuh"

template <class Rule> struct Lanewise {
  enum Phase { RESET, START, PUSH, PULL };
  using Keys = Chunk<Key>;

  // Three by turns: one is read, one is written, and one is cleared for the next round.
  static DEVICE u32* changed(const Args& a, u32 round) {
    return a.bitmaps + round % 3 * bitmap_words(a.vertices);
  }

  static DEVICE Key* floors(const OwnArgs& a, u32 round) {
    return static_cast<Key*>(a.of_slots) + round % 3 * a.slots;
  }

  struct Relax : RowOperator {
    static constexpr bool weighted = true;
    Keys keys, lowest = filled(UNREACHED);
    u32 vertices = 0;
    u64 arcs = 0;

    using RowOperator::RowOperator;
    DEVICE Key cost(const Edges& edges, Offset arc) const { return cost_of<Rule>(a, edges, arc); }

    // Intended race: rows are read while others lower them. A stale key is larger, and its vertex
    // is marked anew.
    DEVICE Keys fetch(u32 v) const { return chunk<Key>(a.values, v); }

    DEVICE bool lower(u32 v, int entry, Key offer, Key known) {
      if (offer >= smaller<Key>(known, a.bound)) return false;
      atomicMin(chunk<Key>(a.values, v).at + entry, offer);
      lowest.at[entry] = smaller(lowest.at[entry], offer);
      return true;
    }

    DEVICE void note(u32 v) {
      if (mark(changed(a, s.round + 1), v)) ++vertices, arcs += out_degree(a, v);
    }

    DEVICE void finish() {
      Key* next = chunk<Key>(floors(a, s.round + 1), 0).at;
      EACH_ENTRY(i, Key) if (lowest.at[i] < __ldcg(next + i)) atomicMin(next + i, lowest.at[i]);
      count_into(warp_tally().active, vertices);
      count_into(warp_tally().found, arcs);
    }
  };

  struct Push : Relax {
    using Relax::Relax;
    bool sends;
    DEVICE bool wanted(u32 v) const { return has_bit(changed(this->a, this->s.round), v); }
    DEVICE bool hungry() const { return sends; }
    DEVICE bool needs(Key) const { return sends; }
    DEVICE Keys idle() const { return filled(Key(0)); }

    DEVICE void open(u32 v, bool live) {
      const Keys floor = this->template chunk<Key>(floors(this->a, this->s.round), 0);
      this->keys = live ? this->fetch(v) : filled(UNREACHED), sends = false;
      EACH_ENTRY(i, Key) sends |= this->keys.at[i] >= floor.at[i] && this->keys.at[i] != UNREACHED;
    }

    DEVICE void take(const bool*, const u32* others, const Key* costs, const Keys* rows) {
      EACH_ARC(k) {
        bool any = false;
        EACH_ENTRY(i, Key)
        any |= this->lower(others[k], i, Rule::extend(this->keys.at[i], costs[k]), rows[k].at[i]);
        if (any) this->note(others[k]);
      }
    }
  };

  struct Pull : Relax {
    static constexpr bool prunes = true;
    using Relax::Relax;
    Keys floor;
    Key slack;
    u32 improved;  // a bit an entry
    DEVICE bool admits(u32 other) const { return has_bit(changed(this->a, this->s.round), other); }
    DEVICE bool hungry() const { return slack; }
    DEVICE bool needs(Key cost) const { return cost < slack; }
    DEVICE Keys idle() const { return filled(UNREACHED); }

    DEVICE void measure_slack() {
      slack = 0;
      EACH_ENTRY(i, Key) slack = larger(slack, Rule::slack(floor.at[i], this->keys.at[i]));
    }

    DEVICE void open(u32 v, bool live) {
      this->keys = live ? this->fetch(v) : filled(Key(0)), improved = 0;
      EACH_ENTRY(i, Key) this->keys.at[i] = smaller<Key>(this->keys.at[i], this->a.bound);
      measure_slack();
    }

    DEVICE void offer(int entry, Key key) {
      if (key < this->keys.at[entry]) this->keys.at[entry] = key, improved |= 1 << entry;
    }

    DEVICE void take(const bool*, const u32*, const Key* costs, const Keys* rows) {
      EACH_ENTRY(i, Key) {
        Key best = UNREACHED;
        EACH_ARC(k) best = smaller(best, Rule::extend(rows[k].at[i], costs[k]));
        offer(i, best);
      }
      measure_slack();
    }

    DEVICE void merge(u32 gap) {
      EACH_ENTRY(i, Key) offer(i, __shfl_xor_sync(ALL_LANES, this->keys.at[i], gap));
    }

    DEVICE void close(u32 v, bool live) {
      if (!live) improved = 0;
      EACH_ENTRY(i, Key) if (improved >> i & 1) this->lower(v, i, this->keys.at[i], UNREACHED);
      if (this->of_group(lanes_with(improved)) && this->place == 0) this->note(v);
    }
  };

  static DEVICE void clear_turn(const OwnArgs& a, u32 round) {
    for_each(bitmap_words(a.vertices), [&](u32 word) { changed(a, round)[word] = 0; });
    for_each(a.slots, [&](u32 slot) { floors(a, round)[slot] = UNREACHED; });
  }

  // A goal is settled once its key is no worse than its slot's floor.
  static DEVICE void look_at_goals(const OwnArgs& a, const State& s) {
    bool open = false;
    for_each(u64(a.goal_count) * a.slots, [&](u64 index) {
      const u32 slot = index % a.slots;
      const Key* row = static_cast<Key*>(a.values) + u64(a.goals[index / a.slots]) * a.slots;
      open |= row[slot] > floors(a, s.round)[slot];
    });
    tally_best(open);
  }

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    if (s.phase == RESET) return fill_rows(a, a.values, UNREACHED), clear_turn(a, 0), clear_turn(a, 1);
    if (s.phase == START) {
      return for_each(a.slots_used, [&](u32 slot) {
        static_cast<Key*>(a.values)[u64(a.sources[slot]) * a.slots + slot] = floors(a, 0)[slot] = 0;
        claim_bit(changed(a, 0), a.sources[slot]);
      });
    }
    clear_turn(a, s.round + 2), look_at_goals(a, s);
    if (s.phase == PUSH) {
      Push push(a, s);
      sweep_pieces(push, false), push.finish();
    } else {
      Pull pull(a, s);
      pull.floor = pull.template chunk<Key>(floors(a, s.round), 0);
      sweep_pieces(pull, true), pull.finish();
    }
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase < PUSH) return ++s.phase, true;
    close_round(s, tally.active);
    s.phase = pulls(a, tally.found) ? PULL : PUSH;
    if (!tally.found || (own_args(a).goal_count && !tally.best)) s.outcome = DONE;
    return true;
  }
};
