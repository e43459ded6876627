// The GPU's share of a round: one launch walks the table, and pulls along the in-arcs of each of
// its runs with a thread, a warp or a block for each vertex (Bowen, 2022).
//
// Each launch is a query of one phase to the driver. The host alone knows of rounds.
//
// A rule has `Total`, `nothing()`, `combine(x, y)`, `term(edges, arc)`, `begin(v)`, `Own`,
// `own(v)`, `settle(v, own, total)` and `hand_in()`, which adds its sums to the tally.
#pragma once
#include "core/arcs.cuh"
#include "hybrid/runs.cuh"

// Reports the tally's sums and then the launch's seconds, in the method's part of the state.
struct Reporting {
  static DEVICE bool advance(const Args&, State& s, const Tally& tally) {
    double* figures = &s.base;
    for (u32 i = 0; i < SUMS; ++i) figures[i] = tally.sums[i];
    figures[SUMS] = 1e-9 * (long long)(now() - ~tally.best);
    s.outcome = tally.found ? LATE : DONE;
    return true;
  }

  static DEVICE void note_start(const Args& a, const State& s) {
    tally_best(~(s.deadline - a.nanoseconds));
  }
};

template <class Rule> struct Reset : Reporting {
  static DEVICE void work(const Args& a, const State& s) {
    Rule rule{static_cast<const OwnArgs&>(a)};
    note_start(a, s);
    for_each(a.vertices, [&](u32 v) { rule.begin(v); });
    rule.hand_in();
  }
};

template <class Rule> struct Sweep : Reporting {
  using Total = typename Rule::Total;

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = static_cast<const OwnArgs&>(args);
    Rule rule{a};
    note_start(a, s);
    // Past the deadline a thread reads no more arcs, but it still meets the others.
    bool late = false;
    // The blocks take turns, and the count carries over so that short runs spread over the grid.
    u32 turn = blockIdx.x, taken = 0, half = 0;
    for (u32 i = 0; i < a.run_count; ++i) {
      const Run run = a.runs[i];
      if (run.worker == HOST) continue;
      const u32 lanes = run.worker == THREAD ? 1 : run.worker == WARP ? 32 : blockDim.x;
      const u32 rows = blockDim.x / lanes, row = threadIdx.x / lanes;
      const u32 place = threadIdx.x & (lanes - 1), first = run.first, end = run.end;
      const u32 turns = divide_up(end - first, rows);
      const Offset shift = run.shift;
      for (; turn < turns; turn += gridDim.x) {
        if (++taken % 64 == 0) late |= now() > s.deadline;
        const u32 v = first + turn * rows + row;
        const bool live = v < end && !late, settles = live && place == 0;
        typename Rule::Own own = {};
        if (settles) own = rule.own(v);
        Total total = Rule::nothing();
        if (live) {
          const Offset start = a.in_offsets[v] - shift, stop = a.in_offsets[v + 1] - shift;
          total = fold_arcs(rule, s, start + place, stop, lanes, late);
        }
        if (lanes > 1) total = fold_warp(total);
        if (lanes > 32) total = fold_block(total, half ^= 1);
        if (settles) rule.settle(v, own, total);
      }
      turn -= turns;
    }
    rule.hand_in();
    count_into(warp_tally().found, u32(late));
  }

  static DEVICE Total fold_arcs(const Rule& rule, const State& s, Offset arc, Offset stop,
                                u32 lanes, bool& late) {
    const Edges edges{rule.a.in_targets, rule.a.in_weights};
    Total total = Rule::nothing();
    for (u32 steps = 1; arc < stop && !late; arc += lanes * UNROLL, ++steps) {
      Total terms[UNROLL];
      EACH_ARC(k) {
        terms[k] = arc + k * lanes < stop ? rule.term(edges, arc + k * lanes) : Rule::nothing();
      }
      EACH_ARC(k) total = Rule::combine(total, terms[k]);
      if (steps % 256 == 0) late = now() > s.deadline;
    }
    return total;
  }

  static DEVICE Total fold_warp(Total total) {
    return fold_lanes(total, 32, [](Total x, Total y) { return Rule::combine(x, y); });
  }

  // Thread 0 gets the result. Using the scratch's halves by turns spares a second barrier.
  static DEVICE Total fold_block(Total total, u32 half) {
    Total* of_warps = reinterpret_cast<Total*>(block().scratch + 32 * half);
    if (lane() == 0) of_warps[threadIdx.x >> 5] = total;
    __syncthreads();
    if (threadIdx.x == 0)
      for (u32 warp = 1; warp < blockDim.x >> 5; ++warp)
        total = Rule::combine(total, of_warps[warp]);
    return total;
  }
};

#define HYBRID_KERNELS(Rule)                                                    \
  extern "C" __global__ void __launch_bounds__(256) reset(const OwnArgs a) {    \
    drive<Reset<Rule>>(a);                                                      \
  }                                                                             \
  extern "C" __global__ void __launch_bounds__(256, 4) sweep(const OwnArgs a) { \
    drive<Sweep<Rule>>(a);                                                      \
  }
