// Walking a vertex's wedges (its paths of two arcs), and keeping the ends that most of them reach.
#pragma once
#include "core/arcs.cuh"
#include "core/own.cuh"

struct OwnArgs : Args {
  u32* common;    // for each of `batch` blocks, a count for every vertex
  u32* deferred;  // two lists: the vertices for warps, and those for blocks
  u32 top;
  u32 batch;
  u32 thread_wedges;  // the most that a thread takes, and a warp
  u32 warp_wedges;
};

struct alignas(8) Suggestion {
  u32 vertex, common;
};

DEVICE Suggestion* suggestions_of(const OwnArgs& a, u32 v) {
  return static_cast<Suggestion*>(a.values) + u64(v) * a.top;
}

// The first of v's neighbours from `least` on, or the number of vertices.
DEVICE u32 neighbour_from(const Args& a, u32 v, u32 least) {
  Offset low = a.offsets[v], high = a.offsets[v + 1];
  u32 found = a.vertices;
  while (low < high) {
    const Offset middle = low + (high - low) / 2;
    const u32 target = a.targets[middle];
    if (target < least) low = middle + 1;
    else high = middle, found = target;
  }
  return found;
}

DEVICE bool are_strangers(const Args& a, u32 v, u32 other) {
  return other != v && neighbour_from(a, v, other) != other;
}

// Shows `visit(live, ends)` the ends of v's wedges. The lists of 32 neighbours are laid end to end
// and dealt out to `warps` warps, of which this is number `turn`.
template <class Visit>
DEVICE void for_each_wedge(const Args& a, const State& s, u32 v, u32 turn, u32 warps, Visit visit) {
  u32 calls = 0;
  for (Offset arc = a.offsets[v], end = a.offsets[v + 1]; arc < end; arc += 32) {
    const bool valid = arc + lane() < end;
    const u32 middle = valid ? a.targets[arc + lane()] : 0;
    const u32 until = running_sum(valid ? u32(out_degree(a, middle)) : 0);
    const u32 total = from_lane(until, 31);
    const Offset shift = a.offsets[middle + 1] - until;
    for (u32 first = turn * 32; first < total; first += warps * 32 * UNROLL) {
      bool live[UNROLL];
      u32 ends[UNROLL];
      EACH_ARC(k) {
        u32 place = first + warps * 32 * k + lane(), owner = 0;
        live[k] = place < total, ends[k] = 0;
        if (place - lane() >= total) continue;
#pragma unroll
        for (u32 gap = 16; gap; gap >>= 1)
          if (from_lane(until, owner + gap - 1) <= place) owner += gap;
        const Offset index = from_lane(shift, owner) + place;
        if (live[k]) ends[k] = a.targets[index];
      }
      visit(live, ends);
      if (overdue(s, calls)) return;
    }
  }
}

// A warp's best suggestions for one vertex, in order, in shared memory. Larger keys are better.
struct Shortlist {
  const OwnArgs& a;
  u64* keys;
  const u32 v;
  u64 least = 0;

  DEVICE Shortlist(const OwnArgs& a, u64* keys, u32 v) : a(a), keys(keys), v(v) {
    __syncwarp();
    for (u32 i = lane(); i < a.top; i += 32) keys[i] = 0;
    __syncwarp();
  }

  DEVICE void consider(u32 other, u32 common) {
    const u64 key = u64(common) << 32 | ~other;
    add(common && key > least && are_strangers(a, v, other) ? key : 0);
  }

  DEVICE void add(u64 offered) {
    for (u32 waiting = lanes_with(offered > least); waiting; waiting &= waiting - 1) {
      const u64 key = from_lane(offered, __ffs(waiting) - 1);
      if (key <= least) continue;
      for (int i = (a.top - 1 & ~31u) + lane(); i >= 0; i -= 32) {
        const bool moves = i < a.top && keys[i] < key;
        const u64 above = moves && i ? keys[i - 1] : key;
        __syncwarp();
        if (moves) keys[i] = smaller(key, above);
        __syncwarp();
      }
      least = keys[a.top - 1];
    }
  }

  DEVICE void write() const {
    for (u32 i = lane(); i < a.top; i += 32)
      suggestions_of(a, v)[i] = {keys[i] ? ~u32(keys[i]) : 0, u32(keys[i] >> 32)};
  }
};
