// Components by union-find. A parent is never larger than its child, so each tree's root is its
// component's first vertex.
//
// With `a.sample`, a few arcs of each vertex are linked first, which on most graphs builds the bulk
// of the largest component. Its vertices then skip their other arcs (Sutton et al., Afforest). That
// needs each edge to be stored at both ends, so a directed graph links every arc.
#pragma once
#include "core/queue.cuh"
#include "schedules/degree.cuh"
#include "schedules/groups.cuh"

constexpr u32 NOBODY = 0xffffffffu;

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

  // Points `count` vertices at their roots. Long paths shrink by doubling, since every thread stores
  // its progress. Vertex 0 is always a root, so it can fill a place that is not in use.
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

// `s.pick` is the root whose tree skips its arcs. Few arcs join two trees, and linking takes many
// dependent reads, so such pairs wait in the warp's queue until every lane has one.
struct Linker : Operator {
  using Message = u32;
  static constexpr bool uses_origin = true;
  u32 pairs = 0;

  using Operator::Operator;
  DEVICE Forest forest() const { return {static_cast<u32*>(a.values)}; }
  DEVICE bool awake(u32 v) const { return s.pick == NOBODY || forest().parent[v] != s.pick; }
  DEVICE u64* waiting() const { return reinterpret_cast<u64*>(WarpQueue::slots()); }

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
    EACH_ARC(k) if (ends[k] != arcs[k].message) ends[k] = forest().parent[ends[k]];
    EACH_ARC(k) {
      const u64 pair = u64(arcs[k].message) << 32 | ends[k];
      const bool repeats = __shfl_up_sync(ALL_LANES, pair, 1) == pair && lane();
      const bool joins = ends[k] != arcs[k].message && !repeats;
      const u32 joining = lanes_with(joins);
      if (joins) waiting()[pairs + __popc(joining & lanes_below())] = pair;
      if ((pairs += __popc(joining)) >= 32) link_waiting();
    }
  }

  DEVICE void link_waiting() {
    const u32 taken = smaller(pairs, 32u);
    pairs -= taken;
    __syncwarp();
    const u64 pair = lane() < taken ? waiting()[pairs + lane()] : 0;
    if (pair) forest().link(pair >> 32, u32(pair));
    __syncwarp();
  }
};

template <class Schedule, class Op> DEVICE void link_arcs(Op linker) {
  Schedule::sweep(linker);
  linker.link_waiting();
  count_into(warp_tally().arcs, linker.arcs_read);
}

template <class Schedule> struct UnionFind {
  enum Phase { HOOK, SAMPLE, ELECT, LINK, FLATTEN };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == LINK) return link_arcs<Schedule>(Linker(a, s));
    const Forest forest{static_cast<u32*>(a.values)};
    u64 arcs_read = 0;
    if (s.phase == HOOK) {
      for_each(a.vertices, [&](u32 v) {  // rows are sorted, so the first neighbour is the smallest
        bool has_arcs = out_degree(a, v);
        forest.parent[v] = has_arcs ? smaller(v, a.targets[a.offsets[v]]) : v;
        arcs_read += has_arcs;
      });
    } else if (s.phase == SAMPLE) {
      for_each(a.vertices, [&](u32 v) {
        const Offset begin = a.offsets[v], end = a.offsets[v + 1];
        for (u32 i = 0; i < a.sample && begin + i < end; ++i, ++arcs_read)
          forest.link(v, a.targets[begin + i + 1 < end ? begin + i + 1 : begin]);
      });
    } else {
      if (s.phase == ELECT && warp_index() == warp_count() - 1 && a.arcs)
        tally_best(forest.commonest_root(a.targets[a.arcs * (2 * lane() + 1) / 64]));
      forest.flatten(a.vertices, [](u32 v) { return v; });
    }
    count_into(warp_tally().arcs, arcs_read);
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
