// Components by union-find. A parent is never larger than its child, so each tree's root is its
// component's first vertex.
//
// With `a.sample`, a few arcs of each vertex are linked first, which on most graphs builds the bulk
// of the largest component. Its vertices then skip their other arcs (Sutton et al., Afforest). That
// needs each edge to be stored at both ends, so a directed graph links every arc.
#pragma once
#include "schedules/degree.cuh"
#include "schedules/groups.cuh"

// Intended race: parents are read and shortened with plain accesses, through the cache, or all
// threads would queue for the largest root. A stale parent is still an ancestor, a root is changed
// only by compare-and-swap, and while trees are flattened only a vertex's own thread stores to it.
struct Forest {
  u32* parent;

  DEVICE u32 root(u32 v) const {
    u32 above = parent[v];
    for (u32 next; above > (next = parent[above]); v = above, above = next) parent[v] = next;
    return above;
  }

  DEVICE void link(u32 x, u32 y) const {
    x = root(x), y = root(y);
    while (x != y) {
      u32 high = larger(x, y), low = smaller(x, y), was = atomicCAS(parent + high, high, low);
      if (was == high) return;
      x = root(was), y = low;
    }
  }

  // Points v at its root. Long paths shrink by doubling, since every thread stores its progress.
  DEVICE u32 flatten(u32 v) const {
    u32 above = parent[v];
    for (u32 hops = 0;; ++hops) {
      u32 next = hops < 4 ? parent[above] : __ldcg(parent + above);
      if (next == above) return above;
      parent[v] = above = next;
    }
  }
};

template <class Schedule> struct UnionFind {
  enum Phase { HOOK, SAMPLE, ELECT, LINK, FLATTEN };
  static constexpr u32 NOBODY = 0xffffffffu;

  // `s.pick` is the root whose tree skips its arcs.
  struct Linker : Operator {
    using Message = u32;
    static constexpr bool uses_origin = true;

    using Operator::Operator;
    DEVICE Forest forest() const { return {static_cast<u32*>(a.values)}; }
    DEVICE bool awake(u32 v) const { return s.pick == NOBODY || forest().parent[v] != s.pick; }

    DEVICE bool emit(const Part& part, u32& message) {
      message = forest().root(part.vertex);
      arcs_read += part.arcs;
      return true;
    }

    DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
      const bool seen_twice = !a.directed && s.pick == NOBODY;
      u32 ends[UNROLL];
      EACH_ARC(k) ends[k] = arcs[k].live ? edges.target(arcs[k].index) : 0;
      EACH_ARC(k) {
        bool wanted = arcs[k].live && !(seen_twice && ends[k] >= arcs[k].origin);
        ends[k] = wanted ? forest().parent[ends[k]] : arcs[k].message;
      }
      EACH_ARC(k)
        if (ends[k] != arcs[k].message) forest().link(arcs[k].message, ends[k]);
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    Linker linker(a, s);
    const Forest forest = linker.forest();
    if (s.phase == LINK) {
      Schedule::sweep(linker);
    } else if (s.phase == HOOK) {
      for_each(a.vertices, [&](u32 v) {  // rows are sorted, so the first neighbour is the smallest
        bool has_arcs = out_degree(a, v);
        forest.parent[v] = has_arcs ? smaller(v, a.targets[a.offsets[v]]) : v;
        linker.arcs_read += has_arcs;
      });
    } else if (s.phase == SAMPLE) {
      for_each(a.vertices, [&](u32 v) {
        const Offset begin = a.offsets[v], end = a.offsets[v + 1];
        for (u32 i = 0; i < a.sample && begin + i < end; ++i, ++linker.arcs_read)
          forest.link(v, a.targets[begin + i + 1 < end ? begin + i + 1 : begin]);
      });
    } else {
      if (s.phase == ELECT && warp_index() == warp_count() - 1 && a.arcs) elect(a, forest);
      for_each(a.vertices, [&](u32 v) { forest.flatten(v); });
    }
    count_into(warp_tally().arcs, linker.arcs_read);
  }

  // Tallies the commonest root among the ends of 32 evenly spaced arcs.
  static DEVICE void elect(const Args& a, const Forest& forest) {
    u32 root = a.targets[a.arcs * (2 * lane() + 1) / 64], votes = 0;
    while (forest.parent[root] != root) root = __ldcg(forest.parent + root);
    for (u32 other = 0; other < 32; ++other) votes += from_lane(root, other) == root;
    tally_best(u64(votes) << 32 | root);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == LINK && Schedule::more(a, s, tally)) return false;
    if (s.phase == SAMPLE || s.phase == LINK) close_round(s, a.vertices);
    if (s.phase == FLATTEN) s.outcome = DONE;
    s.pick = s.phase == ELECT && !a.directed && tally.best ? u32(tally.best) : NOBODY;
    s.phase = s.phase == HOOK && !a.sample ? LINK : s.phase + 1;
    return true;
  }
};
