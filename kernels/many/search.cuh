// A search whose cost follows what it reaches. A team, which is one block or the whole grid, has a
// slot's arrays to itself, lists every vertex that it touches, and wipes only those afterwards.
//
// With weights, offers wait in a list, and each round expands those within a window of the best.
// The tree is a second search, by levels, along the arcs that attain a vertex's key. So it has no
// cycle whatever the weights, and is always the same: fewest hops, then the lowest parent.
#pragma once
#include "many/teams.cuh"

template <class Rule, class Team> struct Search {
  enum Phase { WIPE, START, EXPAND, TIGHTEN, RELIST, GROW, FINISH };

  struct Progress {
    u64 floor, bound;
    u32 touched, goals;
    u32 head;  // where this level starts in its list
    u32 tightened;
  };

  const OwnArgs& a;
  const State& s;
  const Progress p;
  const u64 base;  // of the slot's part of each array
  Key* const keys;
  Key lowest = UNREACHED;
  u32 goals = 0;
  bool overflowed = false;

  DEVICE Search(const Args& args, const State& s)
      : a(own_args(args)), s(s), p(own_state<Progress>(s)), base(u64(s.pick) * a.vertices),
        keys(static_cast<Key*>(a.values) + base) {}

  DEVICE u32* touched() const { return a.touched + base; }
  DEVICE u64 turn(u32 round) const { return 2 * base + u64(round & 1) * a.vertices; }
  DEVICE Key* pending_keys() const { return static_cast<Key*>(a.pending_keys); }
  DEVICE u32 start_count() const { return a.source_count / a.slots_used; }

  // Visits the first `count` touched vertices, or every vertex where that is quicker.
  template <class Body> DEVICE void for_touched(u32 count, Body body) const {
    const bool all = count > a.vertices / 8;
#pragma unroll 4
    for (u32 i = Team::thread(); i < (all ? a.vertices : count); i += Team::threads())
      body(all ? i : touched()[i]);
  }

  // `dirty` is one more than the vertices that the last search left, or 0 if it did not end.
  DEVICE void wipe() const {
    for_touched(a.dirty[s.pick] - 1, [&](u32 v) {
      keys[v] = UNREACHED;
      if (a.parents) a.parents[base + v] = ~0ull;
    });
  }

  DEVICE void start() {
    if (Team::thread() == 0) a.dirty[s.pick] = 0;
    for (u32 i = Team::thread(); i < start_count(); i += Team::threads()) {
      const u32 v = touched()[i] = a.sources[s.pick * start_count() + i];
      keys[v] = 0, goals += a.goal_count && has_bit(a.goal_bits, v);
      if (Rule::weighted) a.pending[turn(0) + i] = v, pending_keys()[turn(0) + i] = 0;
      if (a.parents) a.parents[base + v] = NO_VERTEX, a.tree_order[base + i] = v;
    }
  }

  template <int N>
  DEVICE void put_off(const bool (&wanted)[N], const u32 (&vertices)[N], const Key (&offers)[N]) {
    reserve(Team::tally(a, s).queued, wanted, [&](int k, u32 place) {
      if (place >= a.vertices) return void(overflowed = true);
      a.pending[turn(s.round + 1) + place] = vertices[k];
      pending_keys()[turn(s.round + 1) + place] = offers[k];
      lowest = smaller(lowest, offers[k]);
    });
  }

  DEVICE void relax(const Arc<Key> (&arcs)[UNROLL]) {
    u32 ends[UNROLL];
    Key offers[UNROLL], before[UNROLL];
    bool won[UNROLL], first[UNROLL];
    EACH_ARC(k) {
      ends[k] = arcs[k].live ? __ldg(a.targets + arcs[k].index) : 0;
      offers[k] = arcs[k].live ? offer_along(arcs[k]) : UNREACHED;
    }
    // Intended race: this look may miss other lanes' atomics, and can only let a needless one through.
    EACH_ARC(k) won[k] = offers[k] < p.bound && offers[k] < __ldcg(keys + ends[k]);
    EACH_ARC(k) before[k] = won[k] ? atomicMin(keys + ends[k], offers[k]) : 0;
    EACH_ARC(k) won[k] = offers[k] < before[k], first[k] = before[k] == UNREACHED;
    if (Rule::weighted) put_off(won, ends, offers);
    reserve(Team::tally(a, s).pieces, first, [&](int k, u32 place) {
      touched()[p.touched + place] = ends[k];
      goals += a.goal_count && has_bit(a.goal_bits, ends[k]);
    });
  }

  DEVICE Key offer_along(const Arc<Key>& arc) const {
    return Rule::extend(arc.message, cost_of<Rule>(a, csr_edges(a), arc.index));
  }

  DEVICE void expand() {
    const Key window = Rule::window(p.floor, a.width);
    const auto open = [&](bool valid, u32 index, bool leads, u32& v, Key& key) {
      if (!Rule::weighted) return v = valid ? touched()[p.head + index] : 0, key = p.floor, valid;
      v = valid ? a.pending[turn(s.round) + index] : 0;
      key = valid ? pending_keys()[turn(s.round) + index] : UNREACHED;
      put_off({leads && key < p.bound && key > window}, {v}, {key});
      return key < p.bound && key <= window && __ldcg(keys + v) == key;  // else a better one waits
    };
    expand_list<Team>(a, s, open, [&](const Arc<Key>(&arcs)[UNROLL]) { relax(arcs); });
  }

  // The list of offers overflowed, so it is made anew from the keys.
  DEVICE void relist() {
    for (u32 i = Team::thread(); i - lane() < p.touched; i += Team::threads()) {
      const u32 v = i < p.touched ? touched()[i] : 0;
      put_off({i < p.touched && keys[v] >= p.floor}, {v}, {keys[v]});
    }
  }

  // Every goal has been touched, so nothing worse than the worst of them is of any use.
  DEVICE void tighten() const {
    u64 worst = 0;
    for (u32 i = Team::thread(); i < a.goal_count; i += Team::threads())
      worst = larger<u64>(worst, keys[a.goals[i]]);
    tally_best(worst);
  }

  DEVICE void grow() {
    const auto open = [&](bool valid, u32 index, bool, u32& v, Key& key) {
      return v = valid ? a.tree_order[base + p.head + index] : 0, key = keys[v], valid;
    };
    expand_list<Team>(a, s, open, [&](const Arc<Key>(&arcs)[UNROLL]) {
      u32 ends[UNROLL];
      bool first[UNROLL];
      EACH_ARC(k) {
        ends[k] = arcs[k].live ? __ldg(a.targets + arcs[k].index) : 0;
        const Key offer = arcs[k].live ? offer_along(arcs[k]) : UNREACHED;
        const u64 claim = (p.floor + 1) << 32 | arcs[k].origin;
        u64* parent = a.parents + base + ends[k];
        first[k] = offer < p.bound && offer == keys[ends[k]] && claim < __ldcg(parent) &&
                   atomicMin(parent, claim) == ~0ull;
      }
      reserve(Team::tally(a, s).pieces, first,
              [&](int k, u32 place) { a.tree_order[base + p.head + s.count + place] = ends[k]; });
    });
  }

  DEVICE void finish() const {
    Sums sums;
    const auto add = [&](u32 v) {
      if (keys[v] != UNREACHED) sums.add(Rule::value(keys[v]));
    };
    if (!a.goal_count) for_touched(p.touched, add);
    for (u32 i = Team::thread(); i < a.goal_count; i += Team::threads()) add(a.goals[i]);
    Record& record = a.records[s.pick];
    sums.commit_warp(record);
    if (Team::thread() == 0)
      record.listed = p.touched, record.rounds = s.round, a.dirty[s.pick] = p.touched + 1;
  }

  static DEVICE void work(const Args& a, const State& s) {
    Search search(a, s);
    if (s.phase == WIPE) return search.wipe();
    if (s.phase == TIGHTEN) return search.tighten();
    if (s.phase == GROW) return search.grow();
    if (s.phase == FINISH) return search.finish();
    if (s.phase == START) search.start();
    else if (s.phase == RELIST) search.relist();
    else search.expand();
    count_into(warp_tally().found, search.goals);
    if (!Rule::weighted) return;
    count_into(warp_tally().active, u32(search.overflowed));
    tally_best(Key(~search.lowest));
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    Progress& p = own_state<Progress>(s);
    const u32 starts = a.source_count / a.slots_used;
    if (s.phase == WIPE) return s.phase = START, true;
    if (s.phase == FINISH) return s.outcome = DONE, true;
    if (s.phase == GROW) {
      close_round(s, s.count);
      p.head += s.count, ++p.floor, s.count = tally.pieces;
      return s.phase = s.count ? GROW : FINISH, true;
    }
    if (s.phase == START) {
      p.bound = a.bound, p.touched = s.count = starts;
    } else if (s.phase == TIGHTEN) {
      p.bound = tally.best + 1, p.tightened = true;
    } else {
      close_round(s, s.count);
      p.head = p.touched, p.touched += tally.pieces;
      s.count = Rule::weighted ? tally.queued : tally.pieces;
      if (!tally.active) p.floor = Rule::weighted ? Key(~tally.best) : p.floor + 1;
    }
    p.goals += tally.found;
    if (tally.active) s.phase = RELIST;
    else if (a.goal_count && p.goals == a.goal_count && !p.tightened) s.phase = TIGHTEN;
    else if (s.count && p.floor + !Rule::weighted < p.bound) s.phase = EXPAND;
    else if (a.parents) s.phase = GROW, s.count = starts, p.head = p.floor = 0;
    else s.phase = FINISH;
    return true;
  }
};

template <class Rule> DEVICE Listing touched_row(const OwnArgs& a, u64 base, u32 index) {
  const u32 v = a.touched[base + index];
  return {Rule::value(static_cast<Key*>(a.values)[base + v]), v};
}

#define SEARCH_KERNELS(Rule)                                          \
  OWN_KERNEL(gridwise, Search<Rule, WholeGrid>)                       \
  PLAIN_KERNEL(blockwise) { drive_apart<Search<Rule, OneBlock>>(a); } \
  PLAIN_KERNEL(list_touched) { list_rows<touched_row<Rule>>(a); }
