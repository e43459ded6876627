// How a vertex finds the colours that its earlier neighbours take, while they are still choosing.
// As in ECL-GC (Alabandi et al.), it keeps a bitmap of colours, and forgets each neighbour that can
// no longer matter. A lane does that for a short row, and a warp for a long one.
//
// A vertex's value is UNCOLOURED with its degree, until it is its colour. A coloured neighbour must
// be an earlier one, so a single read tells all about an arc.
#pragma once
#include "core/queue.cuh"
#include "methods/polling.cuh"
#include "methods/turns.cuh"

constexpr u32 UNCOLOURED = 1u << 31;

DEVICE volatile u32& colour_of(const Args& a, u32 v) {
  return shared_with_grid(static_cast<u32*>(a.values) + v);
}

// Whether the neighbour, which has this value, is yet to choose before the vertex of this key.
DEVICE bool is_awaited(u32 neighbour, u32 value, u64 key) {
  return (value >= UNCOLOURED) & (turn_key<true>(value - UNCOLOURED, neighbour) < key);
}

DEVICE u32 lowest_bit(u32 bits) { return __ffs(bits) - 1; }
DEVICE u32 lowest_bit(u64 bits) {
  return u32(bits) ? lowest_bit(u32(bits)) : 32 + lowest_bit(u32(bits >> 32));
}

// For a row with fewer arcs than `Bits` has bits.
template <class Bits> struct LanePalette {
  const u32* neighbours;
  u64 key;
  Bits awaited, barred = 0;  // by arc, and by colour

  DEVICE LanePalette(const Args& a, u32 v, Offset begin, u32 degree)
      : neighbours(a.targets + begin),
        key(turn_key<true>(degree, v)),
        awaited((Bits(1) << degree) - 1) {}

  // Looks along the first UNROLL of these arcs, and returns the others.
  DEVICE Bits look(const Args& a, Bits arcs) {
    Bits taken[UNROLL];
    u32 ends[UNROLL], values[UNROLL];
    EACH_ARC(k) taken[k] = arcs & (0 - arcs), arcs ^= taken[k];
    EACH_ARC(k) ends[k] = taken[k] ? __ldg(neighbours + lowest_bit(taken[k])) : 0;
    EACH_ARC(k) values[k] = taken[k] ? colour_of(a, ends[k]) : UNCOLOURED;
    EACH_ARC(k) {
      if (values[k] < 8 * sizeof(Bits)) barred |= Bits(1) << values[k];
      if (!is_awaited(ends[k], values[k], key)) awaited &= ~taken[k];
    }
    return arcs;
  }

  DEVICE u32 least_free() const { return lowest_bit(Bits(~barred)); }
};

// The row is read once, and the neighbours that it must wait for stay in the warp's queue. So when
// the last of them chooses, little is left to do.
struct WarpPalette {
  // With more than these, it watches one. Many warps wait for the same few vertices, and their
  // reads would hold up the one that matters.
  static constexpr u32 MOST_WATCHED = 8;

  const Args& a;
  const State& s;
  u32* barred;  // in shared memory, with room for any colour that the graph can need
  u32 words;
  u64 key;
  WarpQueue awaited;
  u32 calls = 0;

  DEVICE void look(const u32 (&ends)[UNROLL], const bool (&live)[UNROLL]) {
    u32 values[UNROLL];
    EACH_ARC(k) values[k] = live[k] ? colour_of(a, ends[k]) : UNCOLOURED;
    EACH_ARC(k) {
      if (values[k] / 32 < words) atomicOr(barred + values[k] / 32, bit_of(values[k]));
      awaited.push(live[k] & is_awaited(ends[k], values[k], key), ends[k]);
    }
    __syncwarp();
  }

  DEVICE void look_again() {
    const u32 held = awaited.size;
    awaited.size = 0;
    for (u32 first = 0; first < held; first += 32 * UNROLL) {
      u32 ends[UNROLL];
      bool live[UNROLL];
      EACH_ARC(k) {
        live[k] = first + 32 * k + lane() < held;
        ends[k] = live[k] ? awaited.slots()[first + 32 * k + lane()] : 0;
      }
      __syncwarp();
      look(ends, live);
    }
  }

  // Waits until at most this many neighbours are awaited; false if the deadline comes first. One
  // that is picked at random chooses, on average, after half of the others.
  DEVICE bool wait_for_all_but(u32 most) {
    while (awaited.size > most) {
      const u32 watched = awaited.slots()[scrambled(u32(key) + awaited.size) % awaited.size];
      do {
        if (overdue(s, calls)) return false;
      } while (awaited.size > MOST_WATCHED && any_lane(colour_of(a, watched) >= UNCOLOURED));
      look_again();
    }
    return true;
  }

  DEVICE u32 least_free() const {
    for (u32 first = 0; first < words; first += 32) {
      const u32 free = first + lane() < words ? ~barred[first + lane()] : 0;
      if (const u32 having = lanes_with(free))
        return from_lane(32 * (first + lane()) + lowest_bit(free), lowest_bit(having));
    }
    return 32 * words;
  }

  // False if the deadline comes first.
  DEVICE bool read_row(Offset begin, Offset end) {
    for (u32 word = lane(); word < words; word += 32) barred[word] = 0;
    __syncwarp();
    const auto neighbour = [&](Offset arc) { return arc < end ? csr_edges(a).target(arc) : 0; };
    u32 ahead[UNROLL];
    EACH_ARC(k) ahead[k] = neighbour(begin + 32 * k + lane());
    for (Offset arc = begin + lane(); arc - lane() < end; arc += 32 * UNROLL) {
      u32 ends[UNROLL];
      bool live[UNROLL];
      EACH_ARC(k) ends[k] = ahead[k], live[k] = arc + 32 * k < end;
      EACH_ARC(k) ahead[k] = neighbour(arc + 32 * (UNROLL + k));
      if (!wait_for_all_but(WARP_QUEUE_SLOTS - 32 * UNROLL)) return false;
      look(ends, live);
    }
    return wait_for_all_but(0);
  }
};
