// Tiles whose arcs are packed, so that fewer bytes cross the link and more fit on the device.
//
// An arc is held as its gap from the one before, modulo the power of two above the vertices. Each
// run of 16 gaps has one width. A tile's header gives its start in units of 16 bytes, its first
// neighbour, and its eight widths. engines/cuda/packing.py writes them.
#pragma once
#include "schedules/tiles.cuh"

constexpr u32 UNPACK_WORDS = 132;  // of shared memory for each warp

struct PackedTiles {
  static DEVICE uint4 header(const Args& a, u64 tile) {
    return __ldcs(reinterpret_cast<const uint4*>(a.packed_tiles) + tile);
  }

  // Byte i is the sum of the widths of runs 0 to i.
  static DEVICE u64 width_sums(const uint4& header) {
    return (u64(header.w) << 32 | header.z) * 0x0101010101010101ull;
  }

  static DEVICE uint4 body(const Args& a, const uint4& header) {
    const uint4* own = reinterpret_cast<const uint4*>(a.packed) + header.x + lane();
    const bool held = 8 * lane() < width_sums(header) >> 56;
    return held ? __ldcs(nearest(own, block().cached_targets)) : uint4{};
  }

  static DEVICE void unpack(const Args& a, const uint4& header, const uint4& body, u32 (&from)[4]) {
    u32* words = reinterpret_cast<u32*>(shared_bytes() + BLOCK_SHARED_BYTES);
    words += (threadIdx.x >> 5) * UNPACK_WORDS;
    __syncwarp();
    reinterpret_cast<uint4*>(words)[lane()] = body;
    __syncwarp();
    const u32 shift = lane() / 4 * 8, width = (u64(header.w) << 32 | header.z) >> shift & 255;
    u32 bit = 16 * (width_sums(header) << 8 >> shift & 255) + lane() % 4 * 4 * width, sum = 0;
    EACH_ARC(k) {
      const u64 pair = u64(words[bit / 32 + 1]) << 32 | words[bit / 32];
      from[k] = sum += u32(pair >> bit % 32) & ((1u << width) - 1);
      bit += width;
    }
    const u32 before = header.y + running_sum(sum) - sum, mask = ALL_LANES >> __clz(a.vertices);
    EACH_ARC(k) from[k] = (before + from[k]) & mask;
  }

  // Each warp starts at another point of its tiles, so the link is busy while the copy is read.
  template <class Real> static DEVICE void sum_shares(const Args& a, const State& s,
                                                      const Real* shares, double* sums,
                                                      double* next_sums) {
    const u64 tiles = divide_up<u64>(a.arcs, TILE_ARCS);
    if (warp_index() >= tiles) return;
    const u32 turns = divide_up<u64>(tiles - warp_index(), warp_count());
    const auto after = [&](u64 tile) {
      return tile + warp_count() < tiles ? tile + warp_count() : u64(warp_index());
    };
    u64 tile = warp_index() + u64(turns) * (threadIdx.x >> 5) / (blockDim.x >> 5) * warp_count();
    uint4 head = header(a, tile), next_head = header(a, after(tile)), loaded = body(a, head);
    for (u32 turn = 0, calls = 0; turn < turns && !overdue(s, calls); ++turn) {
      u32 from[4];
      unpack(a, head, loaded, from);
      head = next_head;
      if (turn + 1 < turns) loaded = body(a, head);
      next_head = header(a, after(after(tile)));
      const u64 arc = tile * TILE_ARCS + lane() * 4;
      Real own[4];
      EACH_ARC(k) own[k] = arc + k < a.arcs ? shares[from[k]] : Real(0);
      const u32 heads = a.row_heads[arc >> 5] >> (arc & 31) & (lane() ? 15 : 14);
      Tiles::add_up(own, heads, a.tile_row[tile], sums, next_sums);
      tile = after(tile);
    }
  }
};
