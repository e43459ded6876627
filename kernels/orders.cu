// Renumbers a graph's vertices on the device, and puts a result back in the given order.
//
// An order is found by giving each vertex a key, and sorting stably a byte at a time. The `old_`
// arrays are the graph as given; `rank[v]` is the new number of v, and `order` is its inverse.
#include "core/arcs.cuh"
#include "core/copy.cuh"
#include "core/own.cuh"

constexpr u32 DIGITS = 256;

struct OwnArgs : Args {
  const Offset* old_offsets;
  const u32* old_targets;
  const void* old_weights;
  u32* keys;
  u32* order;
  u32* sorted;
  u32* rank;
  Offset* cursors;
  const void* result;
  void* restored;
  u32* firsts;
  u32 shift;
  u32 turn;
  u32 value_bytes;
};

#define PASS(name) extern "C" __global__ void __launch_bounds__(256) name(const OwnArgs a)

DEVICE Offset old_degree(const OwnArgs& a, u32 v) { return a.old_offsets[v + 1] - a.old_offsets[v]; }

// Eight keys to a doubling, largest first. Vertices of one key keep their given order.
PASS(key_by_degree) {
  for_each(a.vertices, [&](u32 v) {
    const u32 degree = smaller<Offset>(old_degree(a, v), 1u << 28), top = 31 - __clz(degree | 8);
    a.keys[v] = DIGITS - 1 - (8 * (top - 3) + (degree >> (top - 3)));
    a.order[v] = v;
  });
}

PASS(label_apart) {
  for_each(a.vertices, [&](u32 v) { a.keys[v] = old_degree(a, v) ? v : a.vertices; });
}

DEVICE u32 scrambled(u32 x) {
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}

// One round of label propagation: a vertex takes the commonest label among up to 32 neighbours.
// Intended race: labels are read while they change, and either will do.
PASS(spread_labels) {
  for (u32 v = warp_index(); v < a.vertices; v += warp_count()) {
    const Offset degree = old_degree(a, v);
    const u32 voters = smaller<Offset>(degree, 32), salt = scrambled(v + a.turn * a.vertices);
    if (!voters) continue;
    const Offset gap = degree / voters;
    const Offset arc = a.old_offsets[v] + salt % (degree - gap * (voters - 1)) + lane() * gap;
    const u32 label = lane() < voters ? a.keys[a.old_targets[arc]] : 0;
    u32 votes = 0;
    for (u32 other = 0; other < voters; ++other) votes += from_lane(label, other) == label;
    const u32 merit = lane() < voters ? votes << 26 | scrambled(label ^ salt) >> 11 << 5 | lane() : 0;
    const u32 best = fold_lanes(merit, 32, [](u32 x, u32 y) { return larger(x, y); });
    if (lane() == (best & 31) && label < a.vertices) a.keys[v] = label;
  }
}

// Each warp sorts one stretch of `order`. `counts` has a row for each digit, and a column a warp.

DEVICE u32* warp_digits() {
  return reinterpret_cast<u32*>(shared_bytes()) + (threadIdx.x >> 5) * DIGITS;
}

template <class Body> DEVICE void for_digits(const OwnArgs& a, Body body) {
  const u32 length = divide_up(a.vertices, warp_count() * 32) * 32;
  const u32 begin = warp_index() * length, end = smaller(begin + length, a.vertices);
  const u32 most = larger(a.vertices, DIGITS - 1);
  __syncwarp();
  for (u32 i = begin + lane(); i - lane() < end; i += 32) {
    const u32 v = i < end ? a.order[i] : 0;
    body(i < end, v, smaller(a.keys[v], most) >> a.shift & (DIGITS - 1));
  }
  __syncwarp();
}

PASS(count_digits) {
  for (u32 digit = lane(); digit < DIGITS; digit += 32) warp_digits()[digit] = 0;
  for_digits(a, [&](bool valid, u32, u32 digit) {
    if (valid) atomicAdd(warp_digits() + digit, 1u);
  });
  for (u32 digit = lane(); digit < DIGITS; digit += 32)
    a.counts[digit * warp_count() + warp_index()] = warp_digits()[digit];
}

PASS(deal_digits) {
  for (u32 digit = lane(); digit < DIGITS; digit += 32)
    warp_digits()[digit] = a.counts[digit * warp_count() + warp_index()];
  for_digits(a, [&](bool valid, u32 v, u32 digit) {
    u32 alike = lanes_with(valid);
    for (u32 bit = 1; bit < DIGITS; bit <<= 1) {
      const u32 set = lanes_with(digit & bit);
      alike &= digit & bit ? set : ~set;
    }
    const u32 ahead = __popc(alike & lanes_below()), start = warp_digits()[digit];
    __syncwarp();
    if (valid) a.sorted[start + ahead] = v;
    if (valid && !ahead) warp_digits()[digit] = start + __popc(alike);
    __syncwarp();
  });
}

// The host then sums the counts into the new offsets.
PASS(rank_and_count) {
  for_each(a.vertices + 1, [&](u32 place) {
    a.counts[place] = place < a.vertices ? old_degree(a, a.order[place]) : 0;
    if (place < a.vertices) a.rank[a.order[place]] = place;
  });
}

// An undirected graph is its own transpose. Writing it so, from the new rows in turn, leaves every
// row nearly sorted. The cursors must be cleared first.
PASS(renumber_arcs) {
  for_each(Offset(a.arcs), [&](Offset arc) {
    const u32 row = row_holding(a.offsets, a.vertices, arc);
    const Offset old = a.old_offsets[a.order[row]] + (arc - a.offsets[row]);
    const u32 end = a.rank[a.old_targets[old]];
    const Offset place = a.directed ? arc : a.offsets[end] + atomicAdd(a.cursors + end, Offset(1));
    const_cast<u32*>(a.targets)[place] = a.directed ? end : row;
    copy_bytes(a.weight_bytes, a.weights, place, a.old_weights, old);
  });
}

template <class T> DEVICE void restore_as(const OwnArgs& a) {
#pragma unroll 4
  for (u32 v = thread_index(); v < a.vertices; v += thread_count())
    static_cast<T*>(a.restored)[v] = __ldg(static_cast<const T*>(a.result) + __ldg(a.rank + v));
}

PASS(restore_values) {
  if (a.value_bytes == 4) restore_as<u32>(a);
  else restore_as<u64>(a);
}

// A component's label is its first vertex in the given order. `firsts` holds the complement of
// that for each new label, and must be cleared first. A query that was cut off may leave any label.
PASS(find_firsts) {
  for (u32 v = thread_index(); v - lane() < a.vertices; v += thread_count()) {
    const u32* labels = static_cast<const u32*>(a.result);
    const bool valid = v < a.vertices;
    const u32 label = valid ? smaller(__ldg(labels + __ldg(a.rank + v)), a.vertices - 1) : 0;
    const u32 left = __shfl_up_sync(ALL_LANES, label, 1);
    if (valid) static_cast<u32*>(a.restored)[v] = label;
    // Intended race: a stale first only lets a needless atomic through.
    if (valid && (!lane() || label != left) && a.firsts[label] < ~v) atomicMax(a.firsts + label, ~v);
  }
}

PASS(restore_labels) {
  u32* labels = static_cast<u32*>(a.restored);
  for_each(a.vertices, [&](u32 v) { labels[v] = ~__ldg(a.firsts + labels[v]); });
}
