// BFS that tries each vertex's lead before its row, and spends little on a small level.
#include "core/leads.cuh"
#include "methods/order.cuh"
#include "methods/switching.cuh"

constexpr u32 PIECE_ARCS = 32;
constexpr u32 PIECE_LANES = PIECE_ARCS / UNROLL, WARP_PIECES = 32 / PIECE_LANES;
constexpr u32 HISTORY_SLOTS = 2048;
constexpr u64 NO_PIECE = ~0ull;
constexpr u32 MOST_LEVELS_ALONE = 256;  // in one phase, so that the driver's limits apply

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

// A push reads a queue of pieces of rows, so that a level takes one step whatever the degrees. While
// one block can take all the pieces at once, it goes from level to level with no grid barrier.
//
// A pull queues nothing. It tries the leads of 128 vertices, and those that miss wait to fill the
// warp.
struct LeadSwitching {
  enum Phase { RESET, PUSH, PULL, LIST };

  struct Search : Switching<Hops>::Search {
    u32 missed = 0, hits = 0, widest = 0;
    using Switching<Hops>::Search::Search;

    DEVICE u32* hops() const { return static_cast<u32*>(a.values); }
    DEVICE u32* next_seen() const { return bitmap_of_turn(a, s.pick + 1); }

    // A piece is its first arc, and under that one less than its length.
    DEVICE u64* pieces(u32 round) const {
      return static_cast<u64*>(a.hub_pieces) + u64(round & 1) * a.piece_count;
    }

    // UNROLL rows a lane.
    struct Rows {
      Offset begin[UNROLL], degree[UNROLL];
      u32 before, total;  // pieces of the lanes below, and of the warp
    };

    static DEVICE u32 pieces_of(Offset degree) { return divide_up<Offset>(degree, PIECE_ARCS); }

    DEVICE Rows rows_of(const u32 (&vertices)[UNROLL], const bool (&live)[UNROLL]) {
      Rows rows;
      u32 own = 0;
      Offset end[UNROLL];
      EACH_ARC(k) rows.begin[k] = a.offsets[vertices[k]], end[k] = a.offsets[vertices[k] + 1];
      EACH_ARC(k) rows.degree[k] = live[k] ? end[k] - rows.begin[k] : 0;
      EACH_ARC(k) own += pieces_of(rows.degree[k]), found_arcs += rows.degree[k];
      const u32 until = running_sum(own);
      rows.before = until - own, rows.total = from_lane(until, 31);
      return rows;
    }

    // If there is no room for the pieces, the next round pulls.
    DEVICE void write_pieces(const Rows& rows, u32 start, u32 round) const {
      if (!rows.total || start + rows.total > a.piece_count) return;
      const auto write = [&](u32 place, Offset first, Offset arcs, u32 index) {
        const Offset at = Offset(index) * PIECE_ARCS;
        pieces(round)[place + index] =
            u64(first + at) * PIECE_ARCS + smaller<Offset>(arcs - at, PIECE_ARCS) - 1;
      };
      start += rows.before;
      EACH_ARC(k) {
        const u32 own = pieces_of(rows.degree[k]);
        for (u32 i = 0; own <= 8 && i < own; ++i) write(start, rows.begin[k], rows.degree[k], i);
        for (u32 hubs = lanes_with(own > 8); hubs; hubs &= hubs - 1) {
          const u32 hub = __ffs(hubs) - 1, place = from_lane(start, hub);
          const Offset first = from_lane(rows.begin[k], hub), arcs = from_lane(rows.degree[k], hub);
          for (u32 i = lane(); i < pieces_of(arcs); i += 32) write(place, first, arcs, i);
        }
        start += own;
      }
    }

    // Queues the rows of the last vertices that the warp found, to make room for more.
    DEVICE void queue_by_warp(u32 round) {
      const u32 taken = smaller(found.size, 32u * UNROLL);
      found.size -= taken;
      u32 vertices[UNROLL];
      bool live[UNROLL];
      __syncwarp();
      EACH_ARC(k) {
        live[k] = 32 * k + lane() < taken;
        vertices[k] = live[k] ? found.slots()[found.size + 32 * k + lane()] : 0;
      }
      __syncwarp();
      const Rows rows = rows_of(vertices, live);
      const u32 start = lane() == 0 ? atomicAdd(&grid_tally(a, s).queued, rows.total) : 0;
      write_pieces(rows, from_lane(start, 0), round);
    }

    struct Counts {
      u32 found[32];   // by warp
      u32 pieces[2];   // of the block, by the round's parity
      u32 start;
    };

    static DEVICE Counts& counts() { return *reinterpret_cast<Counts*>(block().scratch); }

    // Queues the rows of all that the block found, and returns how many pieces that made. Hubs are
    // often found together, so each warp takes some vertices from every warp's queue.
    DEVICE u32 queue_by_block(u32 round, bool alone) {
      if (found.crowded()) queue_by_warp(round);
      const u32 warps = blockDim.x >> 5, owner = threadIdx.x & (warps - 1);
      u32& made = counts().pieces[round & 1];
      if (lane() == 0) counts().found[threadIdx.x >> 5] = found.size;
      if (threadIdx.x == 0) made = 0;
      if (!__syncthreads_or(found.size)) return 0;
      found.size = 0;
      u32 vertices[UNROLL], start = 0;
      bool live[UNROLL];
      EACH_ARC(k) {
        const u32 slot = (threadIdx.x >> (__ffs(warps) - 1)) + 32 * k;
        live[k] = slot < counts().found[owner];
        vertices[k] = live[k] ? WarpQueue::slots(owner)[slot] : 0;
      }
      if (alone && threadIdx.x < 32) widest = warp_sum(lane() < warps ? counts().found[lane()] : 0);
      Rows rows = {};
      if (any_lane(live[0])) {
        rows = rows_of(vertices, live);
        start = from_lane(lane() == 0 ? atomicAdd(&made, rows.total) : 0, 0);
      }
      if (!alone) {
        __syncthreads();
        if (threadIdx.x == 0) counts().start = atomicAdd(&grid_tally(a, s).queued, made);
        __syncthreads();
        start += counts().start;
      }
      write_pieces(rows, start, round);
      if (alone) __syncthreads();
      return made;
    }

    // The warp takes the pieces from `first` on, as many as it has lanes for.
    DEVICE u64 own_piece(u32 first, u32 count, u32 round) const {
      const u32 index = first + lane() / PIECE_LANES;
      return index < count ? pieces(round)[index] : NO_PIECE;
    }

    // Vertices that this block has tried to claim. Many arcs of a level may lead to one vertex, and
    // their atomics on the bitmap would all queue (Merrill et al., history culling).
    static DEVICE u32* history() { return WarpQueue::slots(blockDim.x >> 5); }

    DEVICE void push_piece(u64 piece, u32 round, bool look_first) {
      u32 ends[UNROLL], tried[UNROLL];
      bool won[UNROLL];
      EACH_ARC(k) {
        const u32 at = lane() % PIECE_LANES + PIECE_LANES * k;
        won[k] = piece != NO_PIECE && at <= piece % PIECE_ARCS, arcs_read += won[k];
        ends[k] = won[k] ? csr_edges(a).target(piece / PIECE_ARCS + at) : 0;
      }
      if (look_first) {
        drop_seen(ends, won);
        EACH_ARC(k) tried[k] = won[k] ? atomicExch(history() + ends[k] % HISTORY_SLOTS, ends[k]) : 0;
        EACH_ARC(k) won[k] &= tried[k] != ends[k];
      }
      claim_bits(seen(), ends, won);
      if (!any_lane(won[0] | won[1] | won[2] | won[3])) return;
      if (found.crowded()) queue_by_warp(round + 1);
      EACH_ARC(k) {
        if (won[k]) hops()[ends[k]] = round + 1, ++hits;
        found.push(won[k], ends[k]);
      }
    }

    DEVICE void push() {
      const u32 most_alone = WARP_PIECES * (blockDim.x >> 5), stride = WARP_PIECES * warp_count();
      if (a.persistent && s.count <= most_alone) {
        if (blockIdx.x == 0) push_alone(most_alone);
        return;
      }
      u32 first = WARP_PIECES * turn_across_blocks(), calls = 0;
      u64 piece = own_piece(first, s.count, s.round);
      const bool look_first = 16 * u64(s.count) > stride;
      if (look_first) {
        for (u32 i = threadIdx.x; i < HISTORY_SLOTS; i += blockDim.x) history()[i] = ~0u;
        __syncthreads();
      }
      for (; first < s.count && !overdue(s, calls); first += stride) {
        const u64 ahead = own_piece(first + stride, s.count, s.round);
        push_piece(piece, s.round, look_first);
        piece = ahead;
      }
      queue_by_block(s.round + 1, false);
    }

    // Tallies the last level as `push` would. `best` counts the earlier levels, and its high
    // 32 bits hold the most vertices that one of those found.
    DEVICE void push_alone(u32 most) {
      const u32 first = WARP_PIECES * (threadIdx.x >> 5);
      u32 count = s.count, levels = 0, peak = 0;
      for (;; ++levels, peak = larger(peak, widest)) {
        const u32 round = s.round + levels;
        hits = found_arcs = 0;
        if (first < count) push_piece(own_piece(first, count, round), round, false);
        count = queue_by_block(round + 1, true);
        if (!count || count > smaller(most, a.piece_count) || levels == MOST_LEVELS_ALONE) break;
      }
      if (threadIdx.x) return;
      grid_tally(a, s).queued = count;
      warp_tally().best = u64(peak) << 32 | levels;
    }

    // Queues what the last pull found. A lane takes a byte of the bitmap.
    DEVICE void list() {
      const u32 bytes = 4 * bitmap_words(a.vertices);
      for (u32 at = 32 * turn_across_blocks() + lane(); at - lane() < bytes; at += thread_count()) {
        const auto byte = [&](const u32* bitmap) { return reinterpret_cast<const u8*>(bitmap)[at]; };
        for (u32 left = at < bytes ? byte(seen()) ^ byte(next_seen()) : 0; any_lane(left);
             left &= left - 1) {
          if (found.size > WARP_QUEUE_SLOTS - 32) queue_by_warp(s.round);
          found.push(left, 8 * at + __ffs(left) - 1);
        }
      }
      queue_by_block(s.round, false);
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
      if (warp_index() == 0) search.found.push(lane() == 0, a.source), search.queue_by_warp(0);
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
      close_round(s, larger<u64>(larger(1u, s.everyone), tally.best >> 32));
      s.round += u32(tally.best);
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

KERNEL(switch_degree, LeadSwitching)
