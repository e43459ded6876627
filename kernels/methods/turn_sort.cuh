// Sorts the vertices of SORTED_DEGREE arcs or more into colouring's order, by a bucket sort.
//
// Each doubling of the degree has as many buckets, and the scramble spreads one degree's vertices
// evenly over its share of them. At most arcs / d vertices have degree d. So on any graph a bucket
// is small enough for a vertex to find its place by reading all of it.
#pragma once
#include "core/own.cuh"
#include "core/queue.cuh"
#include "core/scan.cuh"
#include "methods/turns.cuh"

constexpr u32 SORTED_DEGREE = 16;

struct OwnArgs : Args {
  u32* bucket_ends;  // first their sizes, and then their starts
  u32* bucket_sums;
  u64* keys;
  u32 buckets;
  u32 bucket_bits;  // of those for one doubling
  u32 palette_words;
};

struct TurnSort {
  const OwnArgs& a;

  DEVICE u32* bucketed() const { return queue_of_round(a, 0); }
  DEVICE u32* sorted() const { return queue_of_round(a, 1); }
  DEVICE Scan<u32> scan() const { return {a.bucket_ends, a.buckets, a.bucket_sums}; }

  // From the place of the degree's leading bit, and the bits that follow it.
  DEVICE u32 bucket_of(u64 key) const {
    const u32 zeros = __clz(~key >> 32), doublings = __clz(SORTED_DEGREE) - zeros;
    const u32 within = ~key << (zeros + 1) >> (64 - a.bucket_bits);
    return a.buckets - 1 - (doublings << a.bucket_bits | within);
  }

  template <class Body> DEVICE void for_each_sorted(Body body) const {
    for_each(a.vertices, [&](u32 v) {
      const u32 degree = out_degree(a, v);
      if (degree >= SORTED_DEGREE) body(v, degree, turn_key<true>(degree, v));
    });
  }

  DEVICE void clear() const {
    for_each(a.buckets, [&](u32 bucket) { a.bucket_ends[bucket] = 0; });
  }

  // Also shows each degree to `note`.
  template <class Note> DEVICE void count(Note note) const {
    for_each_sorted([&](u32, u32 degree, u64 key) {
      atomicAdd(a.bucket_ends + bucket_of(key), 1u);
      note(degree);
    });
  }

  DEVICE void scatter() const {
    for_each_sorted([&](u32 v, u32, u64 key) {
      const u32 place = atomicAdd(a.bucket_ends + bucket_of(key), 1u);
      a.keys[place] = key, bucketed()[place] = v;
    });
  }

  DEVICE void rank(u32 count) const {
    for_each(count, [&](u32 own) {
      const u64 key = a.keys[own];
      const u32 bucket = bucket_of(key), end = a.bucket_ends[bucket];
      u32 place = bucket ? a.bucket_ends[bucket - 1] : 0;
      for (u32 other = place; other < end; ++other) place += a.keys[other] < key;
      sorted()[place] = bucketed()[own];
    });
  }
};
