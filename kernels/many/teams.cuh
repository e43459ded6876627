// The threads that work on one search: the whole grid, or one block with a driver of its own.
#pragma once
#include "core/lists.cuh"
#include "many/batch.cuh"

struct WholeGrid {
  static DEVICE u32 thread() { return thread_index(); }
  static DEVICE u32 threads() { return thread_count(); }
  static DEVICE u32 warp() { return turn_across_blocks(); }
  static DEVICE Tally& tally(const Args& a, const State& s) { return grid_tally(a, s); }
};

struct OneBlock {
  static DEVICE u32 thread() { return threadIdx.x; }
  static DEVICE u32 threads() { return blockDim.x; }
  static DEVICE u32 warp() { return threadIdx.x >> 5; }
  static DEVICE Tally& tally(const Args&, const State&) { return block().tally; }
};

template <class Method> DEVICE void advance_apart(const Args& a, State& s) {
  Tally& tally = block().tally;
  for (u32 warp = 0; warp < blockDim.x >> 5; ++warp) {
    const Tally& part = block().of_warps[warp];
    tally.active += part.active, tally.found += part.found;
    tally.best = larger(tally.best, part.best);
  }
  Method::advance(a, s, tally);
  tally = {};
  if (s.outcome != DONE && s.round > a.round_cap) s.outcome = CAPPED;
  if (now() > s.deadline) s.outcome = LATE;
}

// Runs a method once for each slot, which is `State::pick`. No block waits for another. The host
// sets the report's outcome to DONE, and any block that fails overwrites it.
template <class Method> DEVICE void drive_apart(const OwnArgs& a) {
  State& s = block().state;
  const u64 deadline = now() + a.nanoseconds;
  for (u32 slot = blockIdx.x; slot < a.slots_used; slot += gridDim.x) {
    __syncthreads();
    if (threadIdx.x == 0) s = {}, s.deadline = deadline, s.pick = slot, block().tally = {};
    __syncthreads();
    while (s.outcome == RUNNING) {
      if (lane() < TALLY_FIELDS) block().warp_fields[threadIdx.x >> 5][lane()] = 0;
      __syncwarp();
      Method::work(a, s);
      __syncthreads();
      if (threadIdx.x == 0) advance_apart<Method>(a, s);
      __syncthreads();
    }
    if (s.outcome == DONE) continue;
    if (threadIdx.x == 0) static_cast<State*>(a.report)->outcome = s.outcome;
    return;
  }
}

// Visits the arcs of a list of `s.count` vertices. A warp lays its vertices' arcs end to end and
// deals them to its lanes. Where warps outnumber vertices, several share one, and one of them leads.
template <class Team, class Open, class Visit>
DEVICE void expand_list(const Args& a, const State& s, Open open, Visit visit) {
  const u32 warps = Team::threads() >> 5, count = s.count;
  const u32 sharing = larger(1u, warps / count), part = Team::warp() % sharing;
  const u32 each = smaller(32u, divide_up(count, warps));
  u32 calls = 0;
  for (u32 first = Team::warp() / sharing * each; first < count && !overdue(s, calls);
       first += warps * each) {
    u32 v;
    Key key;
    const bool valid = lane() < each && first + lane() < count;
    const bool live = open(valid, first + lane(), part == 0, v, key);
    const Offset begin = live ? a.offsets[v] : 0, degree = live ? a.offsets[v + 1] - begin : 0;
    const Offset until = running_sum(degree), total = from_lane(until, 31);
    const Offset shift = begin - (until - degree);
    if (lane() == 0 && part == 0) warp_tally().arcs += total;
    for (u64 at = part * 32 * UNROLL; at < total && !overdue(s, calls); at += sharing * 32 * UNROLL) {
      Arc<Key> arcs[UNROLL];
      EACH_ARC(k) {
        const Offset index = at + 32 * k + lane();
        arcs[k] = {};
        if (at + 32 * k >= total) continue;
        u32 owner = 0;
#pragma unroll
        for (u32 gap = 16; gap; gap >>= 1) owner += from_lane(until, owner + gap - 1) <= index ? gap : 0;
        arcs[k] = {index < total, from_lane(shift, owner) + index, from_lane(v, owner),
                   from_lane(key, owner)};
      }
      visit(arcs);
    }
  }
}

struct Listing {
  Value value;
  u32 vertex;
};

// Writes the listed vertices of `slots_used` slots to the stage: their values, themselves and
// their parents, each as an array of `stage_rows`.
template <Listing (*row_of)(const OwnArgs&, u64 base, u32 index)>
DEVICE void list_rows(const OwnArgs& a) {
  Value* values = static_cast<Value*>(a.stage);
  u32* vertices = reinterpret_cast<u32*>(values + a.stage_rows);
  const u32 sharing = larger(1u, gridDim.x / a.slots_used);
  for (u32 turn = blockIdx.x; turn < a.slots_used * sharing; turn += gridDim.x) {
    const u32 slot = a.first_slot + turn / sharing;
    const u64 base = u64(slot) * a.vertices;
    u64 row = 0;
    for (u32 earlier = a.first_slot + lane(); earlier < slot; earlier += 32)
      row += a.records[earlier].listed;
    row = warp_sum(row);
    for (u32 i = turn % sharing * blockDim.x + threadIdx.x; i < a.records[slot].listed;
         i += sharing * blockDim.x) {
      const Listing own = row_of(a, base, i);
      values[row + i] = own.value, vertices[row + i] = own.vertex;
      if (a.parents) vertices[a.stage_rows + row + i] = u32(a.parents[base + own.vertex]);
    }
  }
}
