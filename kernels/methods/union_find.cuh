// Components by union-find.
//
// With `a.sample`, a few arcs of each vertex are linked first, which on most graphs builds the bulk
// of the largest component. Its vertices then skip their other arcs (Sutton et al., Afforest). That
// needs each edge to be stored at both ends, so a directed graph links every arc.
#pragma once
#include "methods/forest.cuh"
#include "schedules/degree.cuh"
#include "schedules/groups.cuh"

constexpr u32 NOBODY = 0xffffffffu;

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
  History::clear();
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
      History::clear();
      for_each(a.vertices, [&](u32 v) {
        const Offset begin = a.offsets[v], end = a.offsets[v + 1];
        for (u32 i = 0; i < a.sample && begin + i < end; ++i, ++arcs_read)
          forest.link_loosely(v, a.targets[begin + i + 1 < end ? begin + i + 1 : begin]);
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
