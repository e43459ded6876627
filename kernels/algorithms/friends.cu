// Friend recommendation: count the wedges from a vertex to each other, and keep the largest counts.
//
// How they are counted depends on how many there are. A thread merges its neighbours' sorted lists,
// with no memory at all. A warp has a hash table in shared memory. A block has a counter for every
// vertex of the graph, and leaves them all at 0 again.
#include "core/lists.cuh"
#include "methods/wedges.cuh"

constexpr u32 WARPS = 8, SLOT_BITS = 9, SLOTS = 1 << SLOT_BITS, MOST_TOP = 128;

struct WarpMemory {
  u64 shortlist[MOST_TOP];
  u32 ends[SLOTS], counts[SLOTS];
};

constexpr u32 WARP_BYTES = 5120;
static_assert(sizeof(WarpMemory) == WARP_BYTES, "the host allocates WARP_BYTES for each warp");

DEVICE WarpMemory& memory_of(u32 warp) {
  return reinterpret_cast<WarpMemory*>(shared_bytes() + BLOCK_SHARED_BYTES)[warp];
}

DEVICE void by_thread(const OwnArgs& a, const State& s, u32 v) {
  Suggestion* best = suggestions_of(a, v);
  const Offset begin = a.offsets[v], end = a.offsets[v + 1];
  u32 held = 0, steps = 0;
  for (u32 least = 0; least < a.vertices;) {
    u32 other = a.vertices, common = 0;
    for (Offset arc = begin; arc < end; ++arc) {
      const u32 next = neighbour_from(a, a.targets[arc], least);
      if (next < other) other = next, common = 0;
      common += next == other;
      if (++steps % 64 == 0 && now() > s.deadline) return;
    }
    least = other + 1;
    if (other == a.vertices || (held == a.top && common <= best[held - 1].common)) continue;
    if (!are_strangers(a, v, other)) continue;
    u32 place = held < a.top ? held++ : held - 1;
    for (; place && best[place - 1].common < common; --place) best[place] = best[place - 1];
    best[place] = {other, common};
  }
  while (held < a.top) best[held++] = {0, 0};
}

DEVICE void by_warp(const OwnArgs& a, const State& s, u32 v) {
  WarpMemory& own = memory_of(threadIdx.x >> 5);
  for (u32 slot = lane(); slot < SLOTS; slot += 32) own.ends[slot] = v, own.counts[slot] = 0;
  Shortlist best(a, own.shortlist, v);
  for_each_wedge(a, s, v, 0, 1, [&](const bool (&live)[UNROLL], const u32(&ends)[UNROLL]) {
    EACH_ARC(k) {
      if (!live[k] || ends[k] == v) continue;  // v marks an empty slot
      u32 slot = ends[k] * 0x9e3779b1u >> (32 - SLOT_BITS);
      for (u32 probes = 0; probes < SLOTS; ++probes, slot = (slot + 1) % SLOTS) {
        const u32 holder = atomicCAS(own.ends + slot, v, ends[k]);
        if (holder == v || holder == ends[k]) break;
      }
      atomicAdd(own.counts + slot, 1u);
    }
  });
  __syncwarp();
  for (u32 slot = lane(); slot < SLOTS; slot += 32) best.consider(own.ends[slot], own.counts[slot]);
  best.write();
}

DEVICE void by_block(const OwnArgs& a, const State& s, u32 v) {
  u32* common = a.common + u64(blockIdx.x) * a.vertices;
  const u32 warp = threadIdx.x >> 5;
  for_each_wedge(a, s, v, warp, WARPS, [&](const bool (&live)[UNROLL], const u32(&ends)[UNROLL]) {
    EACH_ARC(k)
      if (live[k]) atomicAdd(common + ends[k], 1u);
  });
  __syncthreads();
  Shortlist best(a, memory_of(warp).shortlist, v);
  for_each_wedge(a, s, v, warp, WARPS, [&](const bool (&live)[UNROLL], const u32(&ends)[UNROLL]) {
    u32 counts[UNROLL];
    EACH_ARC(k) counts[k] = live[k] ? atomicExch(common + ends[k], 0u) : 0;
    EACH_ARC(k) best.consider(ends[k], counts[k]);
  });
  __syncthreads();
  if (warp) return;
  for (u32 i = lane(); i - lane() < (WARPS - 1) * a.top; i += 32)
    best.add(i < (WARPS - 1) * a.top ? memory_of(1 + i / a.top).shortlist[i % a.top] : 0);
  best.write();
}

struct Friends {
  enum Phase { BY_THREADS, BY_WARPS, BY_BLOCKS };

  struct Deferred {
    u32 for_warps, for_blocks;
  };

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    const Deferred& deferred = own_state<Deferred>(s);
    u32 calls = 0;
    if (s.phase == BY_THREADS) {
      for (u32 v = thread_index(); v - lane() < a.vertices; v += thread_count()) sort(a, s, v);
    } else if (s.phase == BY_WARPS) {
      for (u32 i = warp_index(); i < deferred.for_warps && !overdue(s, calls); i += warp_count())
        by_warp(a, s, a.deferred[i]);
    } else if (blockIdx.x < a.batch) {
      for (u32 i; (i = draw(a, s)) < deferred.for_blocks;)
        by_block(a, s, a.deferred[a.vertices + i]);
    }
  }

  // Does a light vertex at once, and lists the others.
  static DEVICE void sort(const OwnArgs& a, const State& s, u32 v) {
    u64 wedges = 0;
    if (v < a.vertices && a.deferred)
      for (Offset arc = a.offsets[v]; arc < a.offsets[v + 1] && wedges <= a.warp_wedges; ++arc)
        wedges += out_degree(a, a.targets[arc]);
    if (v < a.vertices && wedges <= a.thread_wedges) by_thread(a, s, v);
    const bool heavy = wedges > a.warp_wedges, medium = wedges > a.thread_wedges && !heavy;
    append<1>(a.deferred, grid_tally(a, s).queued, {medium}, {v});
    append<1>(a.deferred + a.vertices, grid_tally(a, s).pieces, {heavy}, {v});
  }

  // The block's next place in its list; none once the deadline has passed.
  static DEVICE u32 draw(const Args& a, const State& s) {
    __syncthreads();
    if (threadIdx.x == 0)
      block().scratch[0] =
          now() > s.deadline ? a.vertices : atomicAdd(&grid_tally(a, s).queued, 1u);
    __syncthreads();
    return block().scratch[0];
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    Deferred& deferred = own_state<Deferred>(s);
    if (s.phase == BY_THREADS) deferred = {tally.queued, tally.pieces};
    if (s.phase < BY_WARPS && deferred.for_warps) s.phase = BY_WARPS;
    else if (s.phase < BY_BLOCKS && deferred.for_blocks) s.phase = BY_BLOCKS;
    else close_round(s, a.vertices), s.outcome = DONE;
    return true;
  }
};

SIZED_KERNEL(count_wedges, 32 * WARPS, 4, Friends)
