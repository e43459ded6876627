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
struct HotRanks : TiledRanks {
  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase != GATHER) return TiledRanks::work(a, s);
    const Gatherer own(a, s);
    const float* shares = own.shares(s.round);
    const u32 hot = own_args(a).hot;
    float* copies = reinterpret_cast<float*>(shared_bytes() + BLOCK_SHARED_BYTES);
    for (u32 v = threadIdx.x; v < hot; v += blockDim.x) copies[v] = shares[v];
    __syncthreads();
    auto term = [&](Offset, u32 from) { return from < hot ? copies[from] : shares[from]; };
    Tiles::sum_terms<float>(a, s, term, own.received(s.round), own.received(s.round + 1));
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
