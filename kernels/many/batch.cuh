// What the kernels for many sources share. A launch answers one batch, and each source of the
// batch has a slot. Values are held as keys: unsigned integers of which the smallest is best.
#pragma once
#include "core/arcs.cuh"
#include "core/own.cuh"

using Value = VALUE;
template <u32 bytes> struct Unsigned { using Type = u32; };
template <> struct Unsigned<8> { using Type = u64; };
using Key = Unsigned<sizeof(Value)>::Type;

constexpr bool REAL = Value(0.5) != 0;
constexpr Key UNREACHED = ~Key(0);
constexpr u32 NO_VERTEX = 0xffffffffu;
constexpr u32 PIECE_ARCS = 256;

// What a launch found for one slot. The host clears these first.
struct Record {
  u64 reached;
  u64 total;    // of reals, as a double's bits; or of the integers' lower 32 bits
  u64 upper;    // the total of the integers' upper 32 bits
  u64 largest;  // a value's bits
  u32 listed;   // the length of the slot's list of vertices
  u32 rounds;
};

struct OwnArgs : Args {
  const u32* sources;
  const u32* goals;  // the only vertices whose values are wanted, if goal_count is not 0
  const u32* goal_bits;
  Record* records;
  u64 bound;  // no key from this one up is kept
  u32 source_count;
  u32 goal_count;
  u32 slots;       // that there is room for
  u32 slots_used;  // by this batch

  // Batches that share each arc; see pieces.cuh.
  u32* piece_owners;
  u32* in_piece_owners;
  u32* frontier;
  u32* arriving;
  u32* planes;
  void* of_slots;
  const double* out_weights;
  u32* best_vertices;
  double* best_ranks;
  u32 top;
  u32 top_room;
  u32 arcs_on_device;

  // Searches that run apart; see search.cuh.
  u32* touched;
  u32* pending;
  void* pending_keys;
  u64* parents;
  u32* tree_order;
  u32* dirty;
  double epsilon;  // see pushes.cuh

  // Exports; see export.cu.
  void* stage;
  const void* table;
  u64 slot_stride;
  u64 vertex_stride;
  u64 plane_stride;
  u64 stage_rows;
  u32 first_slot;
  u32 plane_count;
  u32 bits;
  u32 encoding;
};

DEVICE Key bits_of(Value value) {
  return REAL ? Key(__double_as_longlong(double(value) + 0.0)) : Key(value);  // no negative zero
}

DEVICE Value from_bits(Key bits) { return REAL ? Value(__longlong_as_double(bits)) : Value(bits); }
DEVICE Value endless() { return from_bits(REAL ? Key(0x7ffull << 52) : UNREACHED); }
DEVICE bool has_bit(const u32* bitmap, u32 index) { return bitmap[index >> 5] & bit_of(index); }

// A rule turns a weight into a cost, and a key and a cost into the key at the arc's far end.
//   slack(floor, best)    only a cost under this can improve on `best`, from a key of `floor` or more
//   window(floor, width)  the worst key that is within `width` of `floor`
struct Length {
  static constexpr bool weighted = true;
  static DEVICE Key cost(Value weight) { return bits_of(weight); }
  static DEVICE Value value(Key key) { return key == UNREACHED ? endless() : from_bits(key); }

  // UNREACHED stays out of bounds: integers saturate, and as a double it is NaN.
  static DEVICE Key extend(Key key, Key cost) {
    return REAL ? bits_of(from_bits(key) + from_bits(cost)) : smaller<Key>(key, ~cost) + cost;
  }

  static DEVICE Key slack(Key floor, Key best) {
    if (floor >= best) return 0;
    return REAL ? bits_of(from_bits(best) - from_bits(floor)) + 1 : best - floor;
  }

  static DEVICE Key window(Key floor, double width) { return extend(floor, cost(Value(width))); }
};

struct Hops : Length {
  static constexpr bool weighted = false;
};

struct Width {
  static constexpr bool weighted = true;
  static DEVICE Key cost(Value weight) { return ~bits_of(weight); }
  static DEVICE Value value(Key key) { return key ? from_bits(~key) : endless(); }
  static DEVICE Key extend(Key key, Key cost) { return larger(key, cost); }
  static DEVICE Key slack(Key floor, Key best) { return floor < best ? best : 0; }

  static DEVICE Key window(Key floor, double width) {
    return value(floor) > Value(width) ? cost(value(floor) - Value(width)) : UNREACHED;
  }
};

template <class Rule> DEVICE Key cost_of(const Args& a, const Edges& edges, Offset arc) {
  return Rule::cost(Rule::weighted ? edges.template weight<Value>(a, arc) : Value(1));
}

// One thread's part of a slot's summary. A source's endless width adds nothing to it.
struct Sums {
  u32 reached = 0;
  u64 whole = 0, upper = 0;
  double real = 0;
  Key largest = 0;

  DEVICE void add(Value value) {
    ++reached;
    if (value == endless()) return;
    if (REAL) real += double(value);
    else whole += u32(value), upper += u64(value) >> 32;
    largest = larger(largest, bits_of(value));
  }

  DEVICE void commit(Record& record) const {
    if (!reached) return;
    atomicAdd(&record.reached, u64(reached));
    if (REAL) atomicAdd(reinterpret_cast<double*>(&record.total), real);
    else atomicAdd(&record.total, whole);
    if (upper) atomicAdd(&record.upper, upper);
    atomicMax(&record.largest, u64(largest));
  }

  // For a warp whose lanes all work on one slot.
  DEVICE void commit_warp(Record& record) {
    reached = warp_sum(reached), whole = warp_sum(whole), real = warp_sum(real);
    if (!REAL && sizeof(Value) == 8) upper = warp_sum(upper);
    largest = fold_lanes(largest, 32, [](Key x, Key y) { return larger(x, y); });
    if (lane() == 0) commit(record);
  }
};

#define PLAIN_KERNEL(name) extern "C" __global__ void __launch_bounds__(1024, 1) name(const OwnArgs a)
