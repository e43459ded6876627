// The totals of a search by levels, where no vertex's own value is wanted. A block then needs only
// a bit for each vertex, and keeps those in shared memory. That leaves a level three dependent
// reads and one barrier, which is what a deep graph's thousands of levels cost.
#pragma once
#include "many/teams.cuh"

// Lists the unseen neighbours of `count` vertices after them, and counts those in `arrived`.
DEVICE void list_next_level(const OwnArgs& a, u32* level, u32 count, u32* seen, u32& arrived) {
  for (u32 i = threadIdx.x; i - lane() < count; i += blockDim.x) {
    const u32 v = i < count ? level[i] : 0;
    const Offset end = i < count ? a.offsets[v + 1] : 0;
    for (Offset arc = i < count ? a.offsets[v] : 0; any_lane(arc < end); arc += UNROLL) {
      u32 ends[UNROLL];
      bool first[UNROLL];
      EACH_ARC(k) ends[k] = arc + k < end ? __ldg(a.targets + arc + k) : 0;
      EACH_ARC(k) first[k] = arc + k < end && claim_bit(seen, ends[k]);
      reserve(arrived, first, [&](int k, u32 place) { level[count + place] = ends[k]; });
    }
  }
}

// No block waits for another. The host sets the report's outcome to DONE, and a late block
// overwrites it.
DEVICE void total_hops_apart(const OwnArgs& a) {
  u32* seen = reinterpret_cast<u32*>(shared_bytes() + BLOCK_SHARED_BYTES);
  // Levels use these by turns, so that none is written while a slow warp still reads it.
  u32 *arrived = reinterpret_cast<u32*>(block().scratch), *late = arrived + 3;
  const u64 deadline = now() + a.nanoseconds;
  for (u32 slot = blockIdx.x; slot < a.slots_used; slot += gridDim.x) {
    u32* level = a.touched + u64(slot) * a.vertices;
    const u32 source = a.sources[slot];
    __syncthreads();
    for (u32 word = threadIdx.x; word < bitmap_words(a.vertices); word += blockDim.x)
      seen[word] = word == source >> 5 ? bit_of(source) : 0;
    if (threadIdx.x == 0) level[0] = source, arrived[0] = a.dirty[slot] = 0;
    __syncthreads();
    Record record = {1};
    for (u32 count = 1, hops = 0; count && hops + 1 < a.bound; ++hops) {
      if (threadIdx.x == 0) arrived[(hops + 1) % 3] = 0, late[hops % 3] = hops % 32 == 0 && now() > deadline;
      list_next_level(a, level, count, seen, arrived[hops % 3]);
      __syncthreads();
      if (late[hops % 3]) {
        if (threadIdx.x == 0) static_cast<State*>(a.report)->outcome = LATE;
        return;
      }
      level += count, count = arrived[hops % 3];
      record.reached += count, record.total += u64(count) * (hops + 1);
      record.largest += count != 0, ++record.rounds;
    }
    if (threadIdx.x == 0) a.records[slot] = record;
  }
}
