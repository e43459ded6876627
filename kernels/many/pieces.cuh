// The schedule of batches that share each arc. A vertex has a row with an entry for every slot, and
// a group of `a.lanes` lanes reads a row at once, 16 bytes a lane.
//
// Lists of arcs are cut at every multiple of PIECE_ARCS, so that hubs are spread over the grid. A
// group walks a piece of up to `a.hub_degree` arcs by itself, and a whole warp walks a longer one.
// An operator has:
//   wanted(v)               whether to walk v's arcs
//   expect(v), open(v, live)  prefetches v's own row, and reads it
//   hungry()                whether this lane has a use for more arcs
//   cost(edges, arc), admits(other)
//   needs(cost), fetch(other)  whether to read the far end's row, and that; else `idle()` stands in
//   take(...)               UNROLL arcs, with their rows
//   merge(gap)              combines with the lane `gap` away, which walks the same piece
//   close(v, live)
#pragma once
#include "many/batch.cuh"

template <class T> struct alignas(16) Chunk {
  static constexpr int SIZE = 16 / sizeof(T);
  T at[SIZE];
};
#define EACH_ENTRY(i, T) _Pragma("unroll") for (int i = 0; i < Chunk<T>::SIZE; ++i)

template <class T> DEVICE Chunk<T> filled(T value) {
  Chunk<T> chunk;
  EACH_ENTRY(i, T) chunk.at[i] = value;
  return chunk;
}

// Starts bringing a line to the L2 cache. Pieces are walked in turn, and would each wait for theirs.
DEVICE void prefetch(const void* place) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(place));
#endif
}

struct RowOperator {
  static constexpr bool prunes = false;  // `hungry` gains from what the other groups have found
  const OwnArgs& a;
  const State& s;
  const u32 place;  // of this lane in its group
  u64 arcs_read = 0;
  bool whole_row = false;  // the piece being walked is its vertex's only one

  DEVICE RowOperator(const Args& args, const State& s)
      : a(own_args(args)), s(s), place(lane() & (args.lanes - 1)) {}

  template <class T> DEVICE Chunk<T>& chunk(const void* table, u32 v) const {
    return static_cast<Chunk<T>*>(const_cast<void*>(table))[u64(v) * a.lanes + place];
  }

  DEVICE u32 of_group(u32 votes) const {
    return votes >> (lane() - place) & ALL_LANES >> (32 - a.lanes);
  }

  DEVICE bool wanted(u32) const { return true; }
  DEVICE void expect(u32) const {}
  DEVICE bool hungry() const { return true; }
  DEVICE bool admits(u32) const { return true; }
  DEVICE void merge(u32) {}
  DEVICE void close(u32, bool) {}
};

template <class Op> DEVICE void merge_groups(Op& op) {
  for (u32 gap = op.a.lanes; gap < 32; gap <<= 1) op.merge(gap);
}

// Each group walks the arcs from its own `begin` to its own `end`, or the warp walks them together.
template <class Op>
DEVICE void walk_piece(Op& op, const Edges& edges, u32 v, Offset begin, Offset end, bool together) {
  const u32 lanes = op.a.lanes, stride = together ? 32 : lanes, first = lane() - op.place;
  const bool live = begin < end;
  Offset arc = begin + (together ? lane() : op.place);
  u32 ahead = arc < end ? edges.target(arc) : NO_VERTEX;
  auto cost_ahead = arc < end ? op.cost(edges, arc) : 0;
  op.whole_row = begin % PIECE_ARCS && end % PIECE_ARCS;
  op.open(v, live);
  while (true) {
    const bool fed = op.of_group(lanes_with(op.hungry())) && ahead != NO_VERTEX;
    if (!any_lane(fed)) break;
    const u32 other = ahead;
    const auto cost = cost_ahead;
    arc += stride, op.arcs_read += fed;
    ahead = fed && arc < end ? edges.target(arc) : NO_VERTEX;
    if (ahead != NO_VERTEX) cost_ahead = op.cost(edges, arc);
    u32 left = op.of_group(lanes_with(fed && op.admits(other)));
    if (!any_lane(left)) continue;
    do {
      bool taken[UNROLL];
      u32 others[UNROLL];
      decltype(cost_ahead) costs[UNROLL];
      decltype(op.idle()) rows[UNROLL];
      EACH_ARC(k) {
        const u32 from = first + __ffs(left) - 1;
        taken[k] = left, left &= left - 1;
        others[k] = from_lane(other, from);
        costs[k] = Op::weighted ? from_lane(cost, from) : 0;
      }
      EACH_ARC(k) rows[k] = taken[k] && op.needs(costs[k]) ? op.fetch(others[k]) : op.idle();
      op.take(taken, others, costs, rows);
    } while (any_lane(left));
    if (Op::prunes && together) merge_groups(op);
  }
  if (!Op::prunes && together) merge_groups(op);
  op.close(v, live && (!together || first == 0));
}

// Walks the piece that each lane brings.
template <class Op>
DEVICE void walk_pieces(Op& op, const Edges& edges, u32 v, Offset begin, Offset end) {
  const bool is_long = end - begin > op.a.hub_degree;
  u32 shorts = op.of_group(lanes_with(begin < end && !is_long)), longs = lanes_with(is_long);
  while (longs || any_lane(shorts)) {
    const bool together = longs, live = together || shorts;
    const u32 owner = together ? __ffs(longs) - 1 : lane() - op.place + __ffs(shorts) - 1;
    if (together) longs &= longs - 1;
    else shorts &= shorts - 1;
    const Offset from = from_lane(begin, owner), to = from_lane(end, owner);
    walk_piece(op, edges, from_lane(v, owner), from, live ? to : from, together);
  }
}

// The first piece of a list is its vertex's. Each later one is found from the cut at which it starts.
template <class Op> DEVICE void sweep_pieces(Op& op, bool inward) {
  const OwnArgs& a = op.a;
  const Offset* offsets = inward ? a.in_offsets : a.offsets;
  const u32* owners = inward ? a.in_piece_owners : a.piece_owners;
  const Edges edges = inward ? Edges{a.in_targets, a.in_weights} : csr_edges(a);
  const u32 cuts = divide_up<u64>(a.arcs, PIECE_ARCS), all = thread_count();
  const u32 cut_turns = divide_up(cuts, all), turns = cut_turns + divide_up(a.vertices, all);
  // A block's warps draw its turns one by one, the heavy cuts first, and so end together.
  u32& drawn = reinterpret_cast<u32&>(block().scratch[0]);
  if (threadIdx.x == 0) drawn = 0;
  __syncthreads();
  for (u32 calls = 0; !overdue(op.s, calls);) {
    const u32 warps = blockDim.x >> 5, draw = from_lane(lane() ? 0 : atomicAdd(&drawn, 1u), 0);
    const u32 turn = draw / warps, warp = draw % warps * gridDim.x + blockIdx.x;
    if (turn >= turns) break;
    // Neighbouring vertices are often alike in degree, so a warp takes only a few of them in a row.
    const u32 own_cut = lane() * warp_count() + warp;
    const u32 own_vertex = ((lane() >> 2) * warp_count() + warp) * 4 + (lane() & 3);
    const bool later = turn < cut_turns;
    const u32 index = later ? turn * all + own_cut : (turn - cut_turns) * all + own_vertex;
    const u32 v = index >= (later ? cuts : a.vertices) ? NO_VERTEX : later ? owners[index] : index;
    Offset begin = 0, end = 0;
    if (v != NO_VERTEX && op.wanted(v)) {
      begin = later ? Offset(index) * PIECE_ARCS : offsets[v];
      end = smaller<Offset>(offsets[v + 1], (begin / PIECE_ARCS + 1) * PIECE_ARCS);
      if (begin < end) op.expect(v);
      if (begin < end && a.arcs_on_device) prefetch(edges.targets + begin);
    }
    walk_pieces(op, edges, v, begin, end);
  }
  count_into(warp_tally().arcs, op.arcs_read);
}

DEVICE u32 owner_of_cut(const Args& a, const Offset* offsets, u32 cut) {
  const u32 v = row_holding(offsets, a.vertices, Offset(cut) * PIECE_ARCS);
  return offsets[v] == Offset(cut) * PIECE_ARCS ? NO_VERTEX : v;
}

PLAIN_KERNEL(cut_pieces) {
  for_each(u32(divide_up<u64>(a.arcs, PIECE_ARCS)), [&](u32 cut) {
    a.piece_owners[cut] = owner_of_cut(a, a.offsets, cut);
    a.in_piece_owners[cut] = owner_of_cut(a, a.in_offsets, cut);
  });
}

template <class T> DEVICE void fill_rows(const Args& a, void* table, T value) {
  for_each(u64(a.vertices) * a.lanes,
           [&](u64 index) { static_cast<Chunk<T>*>(table)[index] = filled(value); });
}

// Sets a bit, and says whether this call was the one that did.
// Intended race: the first look may be out of date, and then the atomic decides.
DEVICE bool mark(u32* bitmap, u32 v) { return !has_bit(bitmap, v) && claim_bit(bitmap, v); }

// Whether to pull, when the frontier has this many arcs. An alpha of 0 never does.
DEVICE bool pulls(const Args& a, u64 frontier_arcs) { return frontier_arcs * a.alpha > a.arcs; }
