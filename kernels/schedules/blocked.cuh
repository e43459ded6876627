// Summing over in-arcs by blocks of the adjacency matrix, so that no share is read from global memory
// at random. A block of threads holds the shares of one slice of `a.hot` vertices in shared memory.
//
// A bin has the arcs from one slice to one band of 65,536 rows, each as its place in the band and its
// place in the slice. It is padded to whole tiles with arcs from a place that holds 0.
#pragma once
#include "core/own.cuh"
#include "schedules/tiles.cuh"

constexpr u32 BAND_ROWS = 65536;

struct OwnArgs : Args {
  u32* binned;
  u32* tile_bins;
  Offset* bin_starts;  // in tiles
  u32* bin_counts;
  u32 bands;
  u32 bins;
  u32 hot;
};

DEVICE float* hot_shares() { return reinterpret_cast<float*>(shared_bytes() + BLOCK_SHARED_BYTES); }

// The whole block calls it.
DEVICE void load_slice(const OwnArgs& a, const float* shares, u32 slice) {
  const u32 first = slice * a.hot, count = smaller(a.hot, a.vertices - first);
  __syncthreads();
#pragma unroll 8
  for (u32 i = threadIdx.x; i < count; i += blockDim.x) hot_shares()[i] = shares[first + i];
  if (threadIdx.x == 0) hot_shares()[a.hot] = 0;
  __syncthreads();
}

struct Blocked {
  static DEVICE uint4 arcs_of(const OwnArgs& a, Offset tile) {
    return __ldcs(reinterpret_cast<const uint4*>(a.binned) + u64(tile) * 32 + lane());
  }

  // Each run of arcs into one row makes one atomic addition.
  static DEVICE void add_tile(const uint4& loaded, double* sums) {
    const u32 arcs[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    const u32 left = __shfl_up_sync(ALL_LANES, arcs[3] >> 16, 1);
    float own[4], tail = 0;
    bool heads[4];
    EACH_ARC(k) {
      own[k] = hot_shares()[arcs[k] & 0xffff];
      heads[k] = arcs[k] >> 16 != (k ? arcs[k - 1] >> 16 : left);
      tail = heads[k] ? own[k] : tail + own[k];
    }
    const u32 with_heads = lanes_with(heads[0] | heads[1] | heads[2] | heads[3]);
    const u32 since = 31 - __clz(with_heads << (31 - lane()) >> (31 - lane()) | 1);
    float run = __shfl_up_sync(ALL_LANES, running_sum(tail, since), 1);
    if (lane() == 0) run = 0;
    EACH_ARC(k) {
      if (heads[k] && run) atomicAdd(sums + (k ? arcs[k - 1] >> 16 : left), double(run));
      run = heads[k] ? own[k] : run + own[k];
    }
    if (lane() == 31 && run) atomicAdd(sums + (arcs[3] >> 16), double(run));
  }

  static DEVICE void add_tiles(const OwnArgs& a, Offset begin, Offset end, double* sums) {
    const u32 warps = blockDim.x >> 5;
    for (Offset first = begin + (threadIdx.x >> 5); first < end; first += UNROLL * warps) {
      uint4 loaded[UNROLL];
      u32 bins[UNROLL];
      EACH_ARC(k) {
        const Offset tile = smaller<Offset>(first + k * warps, end - 1);
        loaded[k] = arcs_of(a, tile), bins[k] = __ldg(a.tile_bins + tile);
      }
      EACH_ARC(k)
        if (first + k * warps < end) add_tile(loaded[k], sums + u64(bins[k] % a.bands) * BAND_ROWS);
    }
  }

  // Slices differ in cost, so the blocks draw stretches of tiles until none is left.
  static DEVICE void sum_shares(const OwnArgs& a, const State& s, const float* shares, double* sums) {
    const Offset tiles = a.bin_starts[a.bins];
    const Offset length = larger<Offset>(64, tiles / (24 * gridDim.x));
    for (u32 held = ~0u;;) {
      __syncthreads();
      if (threadIdx.x == 0)
        block().scratch[0] = now() > s.deadline ? tiles : atomicAdd(&grid_tally(a, s).queued, 1u) * u64(length);
      __syncthreads();
      if (block().scratch[0] >= tiles) return;
      const Offset end = smaller<u64>(block().scratch[0] + length, tiles);
      for (Offset begin = block().scratch[0]; begin < end;) {
        const u32 slice = a.tile_bins[begin] / a.bands;
        const Offset stop = smaller(end, a.bin_starts[(slice + 1) * a.bands]);
        if (slice != held) load_slice(a, shares, held = slice);
        add_tiles(a, begin, stop, sums);
        begin = stop;
      }
    }
  }
};

#define SETUP(name) extern "C" __global__ void __launch_bounds__(1024, 1) name(const OwnArgs a)

// Gives each in-arc a place in its bin. Neighbouring arcs of one bin share an atomic addition.
template <class Body> DEVICE void deal_to_bins(const OwnArgs& a, Body body) {
  for (u64 arc = thread_index(); arc - lane() < a.arcs; arc += thread_count()) {
    const bool valid = arc < a.arcs;
    const u32 from = valid ? a.in_targets[arc] : 0;
    const u32 row = row_holding(a.in_offsets, a.vertices, Offset(arc));
    const u32 bin = valid ? from / a.hot * a.bands + row / BAND_ROWS : a.bins;
    const u32 heads = lanes_with(bin != __shfl_up_sync(ALL_LANES, bin, 1)) | 1;
    const u32 head = 31 - __clz(heads << (31 - lane()) >> (31 - lane()));
    const u32 later = heads >> lane() >> 1, length = later ? __ffs(later) : 32 - lane();
    const u32 start = head == lane() && valid ? atomicAdd(a.bin_counts + bin, length) : 0;
    const u32 place = from_lane(start, head) + lane() - head;
    if (valid) body(bin, place, row % BAND_ROWS << 16 | from % a.hot);
  }
}

SETUP(clear_bins) {
  for_each(a.bins, [&](u32 bin) { a.bin_counts[bin] = 0; });
}

SETUP(count_bins) {
  deal_to_bins(a, [](u32, u32, u32) {});
}

SETUP(place_bins) {
  Offset before = 0;
  for (u32 bin = lane(); warp_index() == 0 && bin - lane() <= a.bins; bin += 32) {
    const Offset own = bin < a.bins ? divide_up(a.bin_counts[bin], TILE_ARCS) : 0;
    const Offset until = before + running_sum(own);
    if (bin <= a.bins) a.bin_starts[bin] = until - own;
    before = from_lane(until, 31);
  }
}

SETUP(pad_bins) {
  for_each(a.bin_starts[a.bins], [&](Offset tile) {
    a.tile_bins[tile] = row_holding(a.bin_starts, a.bins, tile);
  });
  for_each(a.bins, [&](u32 bin) {
    for (u32 place = a.bin_counts[bin]; place % TILE_ARCS; ++place)
      a.binned[u64(a.bin_starts[bin]) * TILE_ARCS + place] = a.hot;
    a.bin_counts[bin] = 0;
  });
}

SETUP(fill_bins) {
  deal_to_bins(a, [&](u32 bin, u32 place, u32 arc) {
    a.binned[u64(a.bin_starts[bin]) * TILE_ARCS + place] = arc;
  });
}
