// A union-find forest that the whole grid shares. A parent is never larger than its child, so each
// tree's root is its first vertex.
#pragma once
#include "core/history.cuh"

// Intended race: parents are read and shortened with plain accesses, through the cache, or all
// threads would queue for the largest root. A stale parent is still an ancestor, `link` hooks roots
// by compare-and-swap, and while trees are flattened only a vertex's own thread stores to it.
struct Forest {
  static constexpr u32 MOST_READS = 4, MOST_HOPS = 24;
  u32* parent;

  DEVICE u32 root(u32 v) const {
    u32 above = parent[v];
    for (u32 next; above > (next = parent[above]); v = above, above = next) parent[v] = next;
    return above;
  }

  // When large trees meet, most of the grid wants to hook the same root. So only a block's first
  // thread tries, and the others read the outcome, unless it is slow to come. The block must have
  // cleared its history.
  DEVICE void link(u32 x, u32 y) const {
    x = root(x), y = root(y);
    for (u32 reads = 0; x != y;) {
      const u32 high = larger(x, y), low = smaller(x, y);
      const bool tries = History::enter(high) != high || reads == MOST_READS;
      const u32 was = tries ? atomicCAS(parent + high, high, low) : __ldcg(parent + high);
      if (tries && was == high) return;
      reads = was == high ? reads + 1 : 0;
      x = root(was), y = low;
    }
  }

  // One try at a link, for a phase of its own. It shortens no path, since stores near the roots
  // would keep them out of every cache. It may do nothing, or move a subtree to another tree of the
  // same component, so the arcs of all trees but one must be linked later.
  DEVICE void link_loosely(u32 x, u32 y) const {
    x = parent[x], y = parent[y];
    for (u32 hops = 0; x != y && hops < MOST_HOPS; ++hops) {
      const u32 above_x = parent[x], above_y = parent[y], high = larger(x, y);
      if (above_x == x && above_y == y) {
        if (History::enter(high) != high) atomicMin(parent + high, smaller(x, y));
        return;
      }
      x = above_x, y = above_y;
    }
  }

  // Points `count` vertices at their roots. Long paths shrink by doubling, since every thread
  // stores its progress. Vertex 0 is always a root, so it can fill a place that is not in use.
  template <class Vertex> DEVICE void flatten(u32 count, Vertex vertex) const {
    for_each_unrolled(count, [&](const u32 (&places)[UNROLL], const bool (&live)[UNROLL]) {
      u32 own[UNROLL], above[UNROLL], next[UNROLL];
      bool rising[UNROLL];
      EACH_ARC(k) own[k] = live[k] ? vertex(places[k]) : 0;
      EACH_ARC(k) above[k] = parent[own[k]], rising[k] = above[k] != own[k];
      for (u32 hops = 0; rising[0] | rising[1] | rising[2] | rising[3]; ++hops) {
        EACH_ARC(k) next[k] = rising[k] ? parent_after(hops, above[k]) : above[k];
        EACH_ARC(k) if ((rising[k] = next[k] != above[k])) parent[own[k]] = above[k] = next[k];
      }
    });
  }

  // Far up a path, other threads' progress is worth a read past the cache.
  DEVICE u32 parent_after(u32 hops, u32 v) const {
    return hops < 4 ? parent[v] : __ldcg(parent + v);
  }

  // The commonest root of the lanes' vertices, with its count in the high 32 bits.
  DEVICE u64 commonest_root(u32 v) const {
    for (u32 hops = 0, above; (above = parent_after(hops, v)) != v; ++hops) v = above;
    u32 votes = 0;
    for (u32 other = 0; other < 32; ++other) votes += from_lane(v, other) == v;
    return fold_lanes(u64(votes) << 32 | v, 32, [](u64 x, u64 y) { return larger(x, y); });
  }
};
