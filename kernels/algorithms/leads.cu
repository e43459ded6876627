// BFS and CC with one neighbour of each vertex, its lead, in an array of its own. Reading a row's
// first arc otherwise costs a sector of memory for each vertex, and is often all that is needed.
#include "methods/order.cuh"
#include "methods/switching.cuh"
#include "methods/union_find.cuh"

constexpr u32 NO_LEAD = 0xffffffffu;
constexpr u32 PIECE_ARCS = 32;
constexpr u32 LEAD_CANDIDATES = 64;

#define SETUP(name) extern "C" __global__ void __launch_bounds__(1024, 1) name(const Args a)

struct Hops : Smallest<VALUE> {
  static DEVICE Value initial(u32 v, u32 source) { return v == source ? 0 : worst(); }
  static DEVICE Value offer(Value hops, Value) { return hops + 1; }
};

// The in-neighbour that a search is likely to reach first, among the first few.
SETUP(lead_by_degree) {
  for_each(a.vertices, [&](u32 v) {
    const Offset begin = a.in_offsets[v];
    const Offset end = smaller<Offset>(a.in_offsets[v + 1], begin + LEAD_CANDIDATES);
    u32 lead = NO_LEAD;
    Offset most = 0;
    for (Offset arc = begin; arc < end; ++arc) {
      const u32 other = a.in_targets[arc];
      const Offset degree = a.in_offsets[other + 1] - a.in_offsets[other] + 1;
      if (other != v && degree > most) most = degree, lead = other;
    }
    a.leads[v] = lead;
  });
}

// A push reads a queue of pieces of rows, so that a level takes one step whatever the degrees. A
// pull queues nothing. It tries the leads of 128 vertices, and those that miss wait to fill the warp.
struct LeadSwitching {
  enum Phase { RESET, PUSH, PULL, LIST };

  struct Search : Switching<Hops>::Search {
    u32 missed = 0, hits = 0;
    using Switching<Hops>::Search::Search;

    DEVICE u32* hops() const { return static_cast<u32*>(a.values); }
    DEVICE u32* next_seen() const { return bitmap_of_turn(a, s.pick + 1); }

    // A piece is its first arc, and under that one less than its length.
    DEVICE u64* pieces(u32 round) const {
      return static_cast<u64*>(a.hub_pieces) + u64(round & 1) * a.piece_count;
    }

    // Queues the rows of up to 32 vertices. If there is no room, the next round pulls.
    DEVICE void queue_rows(bool valid, u32 v, u32 round) {
      const Offset begin = valid ? a.offsets[v] : 0, degree = valid ? a.offsets[v + 1] - begin : 0;
      const u32 own = divide_up<Offset>(degree, PIECE_ARCS), until = running_sum(own);
      u32 start = lane() == 31 && until ? atomicAdd(&grid_tally(a, s).queued, until) : 0;
      start = from_lane(start, 31), found_arcs += degree;
      if (start + from_lane(until, 31) > a.piece_count) return;
      const auto write = [&](u32 place, Offset first, Offset arcs, u32 index) {
        const Offset at = Offset(index) * PIECE_ARCS;
        pieces(round)[place + index] =
            u64(first + at) * PIECE_ARCS + smaller<Offset>(arcs - at, PIECE_ARCS) - 1;
      };
      start += until - own;
      for (u32 i = 0; own <= 8 && i < own; ++i) write(start, begin, degree, i);
      for (u32 hubs = lanes_with(own > 8); hubs; hubs &= hubs - 1) {
        const u32 hub = __ffs(hubs) - 1, place = from_lane(start, hub), count = from_lane(own, hub);
        const Offset first = from_lane(begin, hub), arcs = from_lane(degree, hub);
        for (u32 i = lane(); i < count; i += 32) write(place, first, arcs, i);
      }
    }

    DEVICE void queue_found(u32 round) {
      __syncwarp();
      for (u32 i = lane(); i - lane() < found.size; i += 32)
        queue_rows(i < found.size, i < found.size ? found.slots()[i] : 0, round);
      found.size = 0;
      __syncwarp();
    }

    DEVICE void push() {
      const bool few = s.count <= warp_count();
      u32 calls = 0;
      for (u32 first = 4 * turn_across_blocks(); first < s.count && !overdue(s, calls);
           first += 4 * warp_count()) {
        const u32 index = first + lane() / 8;
        const u64 piece = index < s.count ? pieces(s.round)[index] : 0;
        u32 ends[UNROLL];
        bool won[UNROLL];
        EACH_ARC(k) {
          const u32 at = lane() % 8 + 8 * k;
          won[k] = index < s.count && at <= piece % PIECE_ARCS, arcs_read += won[k];
          ends[k] = won[k] ? csr_edges(a).target(piece / PIECE_ARCS + at) : 0;
        }
        // Intended race: a bit that is read too early costs only the atomic, which decides.
        EACH_ARC(k) won[k] = won[k] && (few || !is_seen(ends[k]));
        EACH_ARC(k) won[k] = won[k] && claim_bit(seen(), ends[k]);
        if (found.crowded()) queue_found(s.round + 1);
        EACH_ARC(k) {
          if (won[k]) hops()[ends[k]] = s.round + 1, ++hits;
          found.push(won[k], ends[k]);
        }
      }
      queue_found(s.round + 1);
    }

    // Queues what the last pull found. A lane takes a byte of the bitmap.
    DEVICE void list() {
      const u32 bytes = 4 * bitmap_words(a.vertices);
      for (u32 at = thread_index(); at - lane() < bytes; at += thread_count()) {
        const auto byte = [&](const u32* bitmap) { return reinterpret_cast<const u8*>(bitmap)[at]; };
        for (u32 left = at < bytes ? byte(seen()) ^ byte(next_seen()) : 0; any_lane(left);
             left &= left - 1) {
          if (found.size > WARP_QUEUE_SLOTS - 32) queue_found(s.round);
          found.push(left, 8 * at + __ffs(left) - 1);
        }
      }
      queue_found(s.round);
    }

    DEVICE void search_missed() {
      const u32 taken = smaller(missed, 32u);
      missed -= taken;
      __syncwarp();
      const u32 v = lane() < taken ? found.slots()[missed + lane()] : 0;
      __syncwarp();
      const Offset begin = a.in_offsets[v], end = lane() < taken ? a.in_offsets[v + 1] : begin;
      if (!has_seen_parent(begin, end)) return;
      atomicOr(next_seen() + (v >> 5), bit_of(v));
      hops()[v] = s.round + 1, ++hits;
    }

    DEVICE void pull() {
      const u32 words = bitmap_words(a.vertices);
      u32 calls = 0;
      // A warp's words lie far apart, since neighbouring vertices are often alike in degree.
      for (u32 first = turn_across_blocks(); first < words; first += UNROLL * warp_count()) {
        u32 before[UNROLL], leads[UNROLL];
        bool led[UNROLL];
        const auto word = [&](int k) { return first + k * warp_count(); };
        EACH_ARC(k) before[k] = word(k) < words ? seen()[word(k)] : ALL_LANES;
        EACH_ARC(k) {
          const u32 v = word(k) * 32 + lane();
          leads[k] = before[k] >> lane() & 1 || v >= a.vertices ? NO_LEAD : __ldg(a.leads + v);
        }
        EACH_ARC(k) led[k] = leads[k] != NO_LEAD && is_seen(leads[k]);
        EACH_ARC(k) {
          const u32 v = word(k) * 32 + lane(), after = before[k] | lanes_with(led[k]);
          if (lane() == 0 && word(k) < words) next_seen()[word(k)] = after;
          if (led[k]) hops()[v] = s.round + 1, ++hits;
          const bool misses = leads[k] != NO_LEAD && !led[k];
          const u32 missing = lanes_with(misses);
          if (misses) found.slots()[missed + __popc(missing & lanes_below())] = v;
          missed += __popc(missing);
        }
        while (missed >= 32) search_missed();
        if (overdue(s, calls)) return;
      }
      if (missed) search_missed();
    }
  };

  static DEVICE void work(const Args& a, const State& s) {
    Search search(a, s);
    if (s.phase == RESET) {
      if (warp_index() == 0) search.queue_rows(lane() == 0, a.source, 0);
      for_each(a.vertices, [&](u32 v) {
        search.hops()[v] = Hops::initial(v, a.source);
        if (lane() == 0) a.bitmaps[v >> 5] = v >> 5 == a.source >> 5 ? bit_of(a.source) : 0;
      });
    }
    if (s.phase == PUSH) search.push();
    if (s.phase == PULL) search.pull();
    if (s.phase == LIST) search.list();
    count_into(warp_tally().arcs, search.arcs_read);
    count_into(warp_tally().found, search.found_arcs);
    count_into(warp_tally().active, search.hits);
  }

  // `s.everyone` is the number of vertices that the last round found.
  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    const bool growing = tally.active > s.everyone;
    if (s.phase == PUSH || s.phase == PULL) {
      close_round(s, larger(1u, s.everyone));
      s.everyone = tally.active;
      if (!tally.active) s.outcome = DONE;
    }
    if (s.phase == PULL) {
      ++s.pick;
      s.phase = growing || tally.active * a.beta > a.vertices ? PULL : LIST;
    } else {
      s.count = tally.queued;
      s.phase = s.count > a.piece_count || tally.found * a.alpha > a.arcs ? PULL : PUSH;
    }
    return true;
  }
};

SETUP(lead_by_number) {
  for_each(a.vertices, [&](u32 v) {
    const Offset end = smaller<Offset>(a.offsets[v + 1], a.offsets[v] + LEAD_CANDIDATES);
    u32 lead = NO_LEAD;
    for (Offset arc = a.offsets[v]; arc < end; ++arc) lead = smaller(lead, a.targets[arc]);
    a.leads[v] = lead;
  });
}

// Hooking to the leads leaves few trees, so only `a.sample` vertices in 8 need link another arc
// to gather most of them.
template <class Schedule> struct LeadUnionFind : UnionFind<Schedule> {
  using Plain = UnionFind<Schedule>;

  static DEVICE void work(const Args& a, const State& s) {
    const Forest forest{static_cast<u32*>(a.values)};
    if (s.phase == Plain::HOOK) {
      for_each(a.vertices, [&](u32 v) { forest.parent[v] = smaller(v, __ldg(a.leads + v)); });
    } else if (s.phase == Plain::SAMPLE) {
      const u32 stride = 8 / a.sample;
      for_each(divide_up(a.vertices, stride), [&](u32 index) {
        const u32 v = index * stride;
        const Offset begin = a.offsets[v], end = a.offsets[v + 1];
        if (end - begin > 1) forest.link(v, a.targets[begin + (end - begin) / 2]);
      });
    } else {
      Plain::work(a, s);
    }
  }
};

KERNEL(switch_degree, LeadSwitching)
KERNEL(unite_degree, LeadUnionFind<ByDegree>)
KERNEL(unite_groups, LeadUnionFind<Groups>)
