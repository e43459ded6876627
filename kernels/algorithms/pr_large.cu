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
// With strips, the arcs from each further run of as many vertices lie together (cache blocking).
// The blocks divide those arcs, and each copies the shares of the strips that it meets.
struct HotRanks : TiledRanks {
  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase != GATHER) return TiledRanks::work(a, s);
    const auto first_tile = [&](u32 strip) -> Offset {
      if (strip > a.later_strips) return Tiles::count(a);
      return a.in_offsets[strip_start(a, strip)] / TILE_ARCS;
    };
    const Offset later = first_tile(1), each = divide_up<Offset>(Tiles::count(a) - later, gridDim.x);
    const Offset own_first = later + each * blockIdx.x;
    for (u32 strip = 0; strip <= a.later_strips; ++strip) {
      Tiles::Turns turns = Tiles::across_grid(later);
      if (strip) {
        const Offset first = larger(own_first, first_tile(strip));
        const Offset end = smaller(own_first + each, first_tile(strip + 1));
        if (first >= end) continue;
        turns = {first + (threadIdx.x >> 5), end, blockDim.x >> 5};
      }
      gather(a, s, strip * own_args(a).hot, turns);
    }
  }

  static DEVICE void gather(const Args& a, const State& s, u32 first, Tiles::Turns turns) {
    const Gatherer own(a, s);
    const float* shares = own.shares(s.round);
    const u32 hot = smaller(own_args(a).hot, a.vertices - first);
    float* copies = reinterpret_cast<float*>(shared_bytes() + BLOCK_SHARED_BYTES);
    __syncthreads();
    for (u32 v = threadIdx.x; v < hot; v += blockDim.x) copies[v] = shares[first + v];
    __syncthreads();
    auto term = [&](Offset, u32 from) {
      return *(from - first < hot ? copies + (from - first) : shares + from);
    };
    Tiles::sum_terms<float>(a, s, turns, term, own.received(s.round), own.received(s.round + 1));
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
