// PageRank by tiles, for graphs that outgrow the cache or the card. Only the gathering differs.
#include "algorithms/pr.cuh"
#include "methods/pull_ranks.cuh"
#include "schedules/blocked.cuh"
#include "schedules/packed.cuh"

using TiledRanks = PullRanks<Rank, float, true>;

// In order of degree, the first few vertices are at the far end of many arcs. Each block copies
// their shares to shared memory, which serves scattered reads several times faster than the cache.
struct HotRanks : TiledRanks {
  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase != GATHER) return TiledRanks::work(a, s);
    const Gatherer own(a, s);
    const float* shares = own.shares(s.round);
    const u32 hot = own_args(a).hot;
    load_slice(own_args(a), shares, 0);
    auto term = [&](Offset, u32 from) { return from < hot ? hot_shares()[from] : shares[from]; };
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

// Gathering takes two steps, of which the first clears the sums.
struct BlockedRanks : PullRanks<Rank, float, false> {
  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase != GATHER) return PullRanks::work(a, s);
    if (!s.step) return for_each(a.vertices, [&](u32 v) { a.received[v] = 0; });
    Blocked::sum_shares(own_args(a), s, Gatherer(a, s).shares(s.round), a.received);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    return (s.phase != GATHER || s.step++) && PullRanks::advance(a, s, tally);
  }
};

OWN_KERNEL(pull_hot, HotRanks)
OWN_KERNEL(pull_packed, PackedRanks)
OWN_KERNEL(pull_blocked, BlockedRanks)
