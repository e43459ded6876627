// What passes between a schedule and the operator that it runs.
//
// A schedule decides which lane handles which arc. An operator decides what happens there:
//   Message                      what a vertex sends along its arcs
//   uses_origin                  whether `visit` reads Arc::origin
//   count(), vertex(i)           the vertices to look at in this round
//   awake(v)                     whether v may have anything to send
//   emit(part, message)          makes the message; false if there is none after all
//   visit(arcs, edges)           delivers UNROLL arcs a lane; the whole warp calls it together
// `Operator` has the defaults, and the rest.
#pragma once
#include "core/driver.cuh"

// Independent loads that each lane keeps in flight.
constexpr int UNROLL = 4;

#define EACH_ARC(k) _Pragma("unroll") for (int k = 0; k < UNROLL; ++k)

// `won[k]` stays true where this call sets the bit. The answers are looked at in a loop of their
// own, or the compiler would wait for each before it asked for the next.
DEVICE void claim_bits(u32* bitmap, const u32 (&indices)[UNROLL], bool (&won)[UNROLL]) {
  u32 before[UNROLL];
  EACH_ARC(k) before[k] = won[k] ? atomicOr(bitmap + (indices[k] >> 5), bit_of(indices[k])) : 0;
  EACH_ARC(k) won[k] &= !(before[k] & bit_of(indices[k]));
}

// Runs `body(indices, live)` over the indices under `count`, UNROLL to a lane. The whole warp calls
// it together, and an index that is not live is 0.
template <class Body> DEVICE void for_each_unrolled(u32 count, Body body) {
  for (u64 first = thread_index(); first - lane() < count; first += UNROLL * thread_count()) {
    u32 indices[UNROLL];
    bool live[UNROLL];
    EACH_ARC(k) {
      live[k] = first + k * thread_count() < count;
      indices[k] = live[k] ? first + k * thread_count() : 0;
    }
    body(indices, live);
  }
}

template <class Message> struct Arc {
  bool live;
  Offset index;
  u32 origin;
  Message message;
};

struct Edges {
  const u32* targets;
  const void* weights;

  // Arcs are read once a round, so they should not push vertex values out of the cache.
  DEVICE u32 target(Offset arc) const {
    return __ldcs(nearest(targets + arc, block().cached_targets));
  }

  template <class Value> DEVICE Value weight(const Args& a, Offset arc) const {
    if (!weights) return 1;
    if constexpr (Value(0.5) != 0) {
      return a.weight_type == FLOAT32 ? load<float>(arc) : load<double>(arc);
    } else {
      if constexpr (sizeof(Value) == 8)
        if (a.weight_type == INT64) return load<u64>(arc);
      return a.weight_type == UINT8 ? load<u8>(arc) : load<u32>(arc);
    }
  }

  template <class T> DEVICE T load(Offset arc) const {
    return __ldcs(nearest(static_cast<const T*>(weights) + arc, block().cached_weights));
  }
};

// Some or all of a vertex's arcs.
struct Part {
  u32 vertex;
  Offset slot;  // the vertex, or the virtual vertex under a split
  Offset arcs;
  Offset degree;
  bool first;  // true for one part of each vertex
};

DEVICE Offset out_degree(const Args& a, u32 v) { return a.offsets[v + 1] - a.offsets[v]; }

// Each vertex has a row of in-arcs. The first `a.core` have another for each strip of sources after
// the first, and those rows follow strip by strip.
DEVICE u32 in_rows(const Args& a) { return a.vertices + a.later_strips * a.core; }
DEVICE u32 strip_start(const Args& a, u32 strip) { return a.vertices + (strip - 1) * a.core; }

DEVICE u32 in_row(const Args& a, u32 from, u32 to) {
  const u32 strip = from < a.core && to < a.core ? from / a.strip_width : 0;
  return strip ? strip_start(a, strip) + to : to;
}

struct Operator {
  static constexpr bool uses_origin = false;
  const Args& a;
  const State& s;
  u64 arcs_read = 0;

  DEVICE Operator(const Args& a, const State& s) : a(a), s(s) {}
  DEVICE u32 count() const { return a.vertices; }
  DEVICE u32 vertex(u32 index) const { return index; }
  DEVICE bool awake(u32) const { return true; }
  // Takes back up to 32 of the warp's own discoveries to go on with; returns how many.
  DEVICE u32 recall(u32&) { return 0; }
  DEVICE void put_back(bool, u32) {}
  // Whether v has something new to send within this round. Reading the flag clears it.
  DEVICE bool has_update(u32) { return false; }
};

// A vertex's whole list of arcs, with its message. The list is empty if it has none.
template <class Message> struct Row {
  Offset begin = 0, end = 0;
  u32 vertex = 0;
  Message message = 0;

  DEVICE Row of_lane(u32 other) const {
    return {from_lane(begin, other), from_lane(end, other), from_lane(vertex, other),
            from_lane(message, other)};
  }
};

template <class Op> DEVICE Row<typename Op::Message> open_row(Op& op, bool wanted, u32 v) {
  Row<typename Op::Message> row;
  if (!wanted) return row;
  Offset begin = op.a.offsets[v], end = op.a.offsets[v + 1];
  if (op.emit(Part{v, v, end - begin, end - begin, true}, row.message))
    row.begin = begin, row.end = end, row.vertex = v;
  return row;
}

template <class Op> DEVICE Row<typename Op::Message> open_entry(Op& op, bool valid, u32 index) {
  u32 v = valid ? op.vertex(index) : 0;
  return open_row(op, valid && op.awake(v), v);
}

// Deals the round's vertices out to the warps, at most 32 at a time. A short list is dealt one by
// one and across blocks, so that every multiprocessor gets some, and a run of heavy vertices is
// spread over many warps.
template <class Op, class Expand> DEVICE void for_each_batch(Op& op, Expand expand) {
  const u32 count = op.count();
  const bool thin = count <= thread_count();
  u32 first = thin ? turn_across_blocks() : warp_index() * 32, calls = 0;
  for (; first < count && !overdue(op.s, calls); first += thread_count()) {
    const u32 index = first + lane() * (thin ? warp_count() : 1);
    expand(open_entry(op, index < count, index));
  }
}

// Each lane visits arcs `index`, `index + stride`, ... of its row, skipping any before its start.
template <class Op> DEVICE void walk(Op& op, const Edges& edges,
                                     const Row<typename Op::Message>& row, Offset index,
                                     u32 stride) {
  for (u32 calls = 0; any_lane(index < row.end) && !overdue(op.s, calls);) {
    Arc<typename Op::Message> arcs[UNROLL];
    EACH_ARC(k) {
      arcs[k] = {index >= row.begin && index < row.end, index, row.vertex, row.message};
      index += smaller<Offset>(stride, index < row.end ? row.end - index : 0);
    }
    op.visit(arcs, edges);
  }
}

DEVICE Edges csr_edges(const Args& a) { return {a.targets, a.weights}; }

// A schedule has `sweep(op)`, and `more(args, state, tally)`: whether the phase needs another step.
struct OneStep {
  static DEVICE bool more(const Args&, State&, const Tally&) { return false; }
};
