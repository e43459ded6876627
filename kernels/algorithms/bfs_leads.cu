// BFS that tries each vertex's lead before its row, and spends little on a small level.
#include "methods/lead_pull.cuh"

// The in-neighbour that a search is likely to reach first, among the first few.
SETUP(lead_by_degree) {
  for_each(a.vertices, [&](u32 v) {
    const Offset begin = a.in_offsets[v];
    const Offset end = smaller<Offset>(a.in_offsets[v + 1], begin + LEAD_CANDIDATES);
    u32 lead = NO_LEAD;
    Offset most = 0;
    for (Offset arc = begin; arc < end; ++arc) {
      const u32 other = a.in_targets[arc];
      const Offset degree = a.in_offsets[other + 1] - a.in_offsets[other] + 1;
      if (other != v && degree > most) most = degree, lead = other;
    }
    a.leads[v] = lead;
  });
}

struct LeadSwitching {
  enum Phase { RESET, PUSH, PULL, LIST };

  static DEVICE void work(const Args& a, const State& s) {
    LeadPull search(a, s);
    if (s.phase == RESET) {
      if (warp_index() == 0) search.found.push(lane() == 0, a.source), search.queue_by_warp(0);
      for_each(a.vertices, [&](u32 v) {
        search.hops()[v] = Hops::initial(v, a.source);
        if (lane() == 0) a.bitmaps[v >> 5] = v >> 5 == a.source >> 5 ? bit_of(a.source) : 0;
      });
    }
    if (s.phase == PUSH) search.push();
    if (s.phase == PULL) search.pull();
    if (s.phase == LIST) search.list();
    count_into(warp_tally().arcs, search.arcs_read);
    count_into(warp_tally().found, search.found_arcs);
    count_into(warp_tally().active, search.hits);
  }

  // `s.everyone` is the number of vertices that the last round found.
  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    const bool growing = tally.active > s.everyone;
    if (s.phase == PUSH || s.phase == PULL) {
      close_round(s, larger<u64>(larger(1u, s.everyone), tally.best >> 32));
      s.round += u32(tally.best);
      s.everyone = tally.active;
      if (!tally.active) s.outcome = DONE;
    }
    if (s.phase == PULL) {
      ++s.pick;
      s.phase = growing || tally.active * a.beta > a.vertices ? PULL : LIST;
    } else {
      s.count = tally.queued;
      s.phase = s.count > a.piece_count || tally.found * a.alpha > a.arcs ? PULL : PUSH;
    }
    return true;
  }
};

KERNEL(switch_degree, LeadSwitching)
