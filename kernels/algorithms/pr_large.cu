// PageRank by tiles, for graphs that outgrow the cache or the card. Only the gathering differs.
#include "algorithms/pr.cuh"
#include "core/own.cuh"
#include "methods/pull_ranks.cuh"
#include "schedules/packed.cuh"

struct OwnArgs : Args {
  u32 hot;
};

using TiledRanks = PullRanks<Rank, float, true>;

// In order of degree, the first few vertices are at the far end of many arcs. Each block copies
// their shares to shared memory, which serves scattered reads several times faster than the cache.
//
// With strips, the arcs from each further strip of as many vertices lie together (cache blocking).
// The blocks divide those arcs, and each copies the shares of the strips that it meets.
struct HotRanks : TiledRanks {
  struct Tile {
    uint4 neighbours;
    u32 heads, first_row;
  };

  static DEVICE Offset tiles(const Args& a) { return divide_up<u64>(a.arcs, TILE_ARCS); }

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase != GATHER) return TiledRanks::work(a, s);
    const auto first_tile = [&](u32 strip) -> Offset {
      return strip > a.later_strips ? tiles(a) : a.in_offsets[strip_start(a, strip)] / TILE_ARCS;
    };
    const Offset later = first_tile(1), each = divide_up<Offset>(tiles(a) - later, gridDim.x);
    const Offset own_first = later + each * blockIdx.x;
    for (u32 strip = 0; strip <= a.later_strips; ++strip) {
      Offset first = warp_index(), end = later;
      if (strip) {
        first = larger(own_first, first_tile(strip));
        end = smaller(own_first + each, first_tile(strip + 1));
        if (first >= end) continue;
        first += threadIdx.x >> 5;
      }
      gather(a, s, strip * own_args(a).hot, first, end, strip ? blockDim.x >> 5 : warp_count());
    }
  }

  static DEVICE Tile load(const Args& a, Offset tile, Offset end) {
    if (tile >= end) return {};
    const u32* heads = a.row_heads + u64(tile) * (TILE_ARCS / 32) + lane() / 8;
    return {Tiles::neighbours(a, tile), __ldcs(heads), a.tile_row[tile]};
  }

  // With the shares at hand, a warp would mostly wait for its tiles. So it asks for two ahead.
  static DEVICE void gather(const Args& a, const State& s, u32 first_hot, Offset tile, Offset end,
                            u32 stride) {
    const Gatherer own(a, s);
    const float* shares = own.shares(s.round);
    const u32 hot = smaller(own_args(a).hot, a.vertices - first_hot);
    float* copies = reinterpret_cast<float*>(shared_bytes() + BLOCK_SHARED_BYTES);
    __syncthreads();
    for (u32 v = threadIdx.x; v < hot; v += blockDim.x) copies[v] = shares[first_hot + v];
    __syncthreads();
    const auto share = [&](u32 from) {
      const bool is_hot = from - first_hot < hot;
      return (is_hot ? copies[from - first_hot] : 0) + (is_hot ? 0 : shares[from]);
    };
    double *sums = own.received(s.round), *next_sums = own.received(s.round + 1);
    Tile ahead = load(a, tile, end), further = load(a, tile + stride, end);
    for (u32 calls = 0; tile < end && !overdue(s, calls); tile += stride) {
      const Offset arc = tile * TILE_ARCS + lane() * 4;
      const Tile now = ahead;
      ahead = further, further = load(a, tile + 2 * stride, end);
      const u32 from[4] = {now.neighbours.x, now.neighbours.y, now.neighbours.z, now.neighbours.w};
      float terms[4];
      if (tile + 1 < tiles(a)) {  // with no branch between them, the reads overlap
        EACH_ARC(k) terms[k] = share(from[k]);
      } else {
        EACH_ARC(k) terms[k] = arc + k < a.arcs ? share(from[k]) : 0;
      }
      const u32 heads = now.heads >> (arc & 31) & (lane() ? 15 : 14);
      Tiles::add_up(terms, heads, now.first_row, sums, next_sums);
    }
  }
};

struct PackedRanks : TiledRanks {
  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase != GATHER) return TiledRanks::work(a, s);
    const Gatherer own(a, s);
    PackedTiles::sum_shares(a, s, own.shares(s.round), own.received(s.round),
                            own.received(s.round + 1));
  }
};

OWN_KERNEL(pull_hot, HotRanks)
OWN_KERNEL(pull_packed, PackedRanks)
