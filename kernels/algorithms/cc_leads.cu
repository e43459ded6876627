// CC by union-find that starts from each vertex's lead, and lists the vertices with more to do.
#include "core/leads.cuh"
#include "methods/union_find.cuh"

SETUP(lead_by_number) {
  for_each(a.vertices, [&](u32 v) {
    const Offset end = smaller<Offset>(a.offsets[v + 1], a.offsets[v] + LEAD_CANDIDATES);
    u32 lead = NO_LEAD;
    for (Offset arc = a.offsets[v]; arc < end; ++arc) lead = smaller(lead, a.targets[arc]);
    a.leads[v] = lead;
  });
}

// Hooking to the leads leaves few trees, so only `a.sample` vertices in 8 need link another arc
// to gather most of them. `s.count` vertices then lie outside the largest tree and have arcs. If
// no tree is large, none is listed and all link their arcs.
template <class Schedule> struct LeadUnionFind {
  enum Phase { HOOK, SAMPLE, LIST, LINK, FLATTEN };
  static constexpr u32 FEWEST_VOTES = 8;

  struct ListLinker : Linker {
    using Linker::Linker;
    DEVICE u32 count() const { return s.count; }
    DEVICE u32 vertex(u32 index) const {
      return s.pick == NOBODY ? index : queue_of_round(a, 0)[index];
    }
    DEVICE bool awake(u32) const { return true; }
  };

  static DEVICE void work(const Args& a, const State& s) {
    const Forest forest{static_cast<u32*>(a.values)};
    if (s.phase == HOOK) {
      hook(a, forest);
    } else if (s.phase == SAMPLE) {
      History::clear();
      const u32 stride = 8 / a.sample;
      for_each(divide_up(a.vertices, stride), [&](u32 index) {
        const u32 v = index * stride;
        const Offset begin = a.offsets[v], end = a.offsets[v + 1];
        if (end - begin > 1) forest.link_loosely(v, a.targets[begin + (end - begin) / 2]);
      });
    } else if (s.phase == LIST) {
      list(a, s, forest);
    } else if (s.phase == LINK) {
      link_arcs<Schedule>(ListLinker(a, s));
    } else if (s.pick != NOBODY && forest.parent[s.pick] == s.pick) {
      forest.flatten(s.count, [&](u32 index) { return queue_of_round(a, 0)[index]; });
    } else {
      forest.flatten(a.vertices, [](u32 v) { return v; });
    }
  }

  // A vertex that is smaller than its lead tries the lead's lead. Most such vertices have few arcs,
  // and would otherwise each be a tree that the sample misses.
  static DEVICE void hook(const Args& a, const Forest& forest) {
    for_each_unrolled(a.vertices, [&](const u32 (&vertices)[UNROLL], const bool (&live)[UNROLL]) {
      u32 leads[UNROLL];
      EACH_ARC(k) leads[k] = live[k] ? __ldg(a.leads + vertices[k]) : NO_LEAD;
      EACH_ARC(k)
        if (leads[k] > vertices[k] && leads[k] != NO_LEAD) leads[k] = __ldg(a.leads + leads[k]);
      EACH_ARC(k) if (live[k]) forest.parent[vertices[k]] = smaller(vertices[k], leads[k]);
    });
  }

  // No root changes in this phase, so every warp elects the same one. A thread lists the vertices
  // that it has flattened.
  static DEVICE void list(const Args& a, const State& s, const Forest& forest) {
    forest.flatten(a.vertices, [](u32 v) { return v; });
    const u64 elected = forest.commonest_root(u64(a.vertices) * (2 * lane() + 1) / 64);
    const u32 pick = a.directed || elected >> 32 < FEWEST_VOTES ? NOBODY : u32(elected);
    if (thread_index() == 0) warp_tally().best = pick;
    if (pick == NOBODY) return;
    WarpQueue listed;
    for_each_unrolled(a.vertices, [&](const u32 (&vertices)[UNROLL], const bool (&live)[UNROLL]) {
      u32 leads[UNROLL], roots[UNROLL];
      EACH_ARC(k) leads[k] = __ldg(a.leads + vertices[k]), roots[k] = forest.parent[vertices[k]];
      if (listed.crowded()) listed.flush(a, s, 0, [](u32) {});
      EACH_ARC(k) listed.push(live[k] && leads[k] != NO_LEAD && roots[k] != pick, vertices[k]);
    });
    listed.flush(a, s, 0, [](u32) {});
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == LINK && Schedule::more(a, s, tally)) return false;
    if (s.phase == LIST)
      s.pick = tally.best, s.count = s.pick == NOBODY ? a.vertices : tally.queued;
    if (s.phase == LIST || s.phase == LINK) close_round(s, s.phase == LIST ? a.vertices : s.count);
    if (s.phase == FLATTEN || (s.phase == LIST && !s.count)) s.outcome = DONE;
    s.phase = s.phase == HOOK && !a.sample ? LIST : s.phase + 1;
    return true;
  }
};

KERNEL(unite_degree, LeadUnionFind<ByDegree>)
KERNEL(unite_groups, LeadUnionFind<Groups>)
