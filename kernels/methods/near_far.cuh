// Near-far buckets (after Davidson et al.): a vertex whose new value lies past a bound waits in a
// bitmap until all nearer work is done, so that few vertices are relaxed more than once.
//
// The bucket's width adapts. It doubles while rounds leave most of the GPU idle and the work is not
// growing by itself, and shrinks back towards its first value while rounds are long.
#pragma once
#include "core/queue.cuh"

template <class Rule> struct NearFar {
  using Value = typename Rule::Value;

  static DEVICE void begin(const Args& a, State& s) {
    s.width = a.width;
    s.bound = a.first_key + a.width;
  }

  // Moves the bound on, once a bucket is empty. `arcs` have been read in all.
  static DEVICE void next_bucket(const Args& a, State& s, u64 arcs) {
    u64 work = arcs - s.earlier_arcs, a_round = work / (s.round - s.bucket_round);
    if (a_round < thread_count() && work <= 2 * s.bucket_arcs) s.width *= 2;
    else if (a_round > 16ull * thread_count()) s.width = larger(a.width, s.width / 2);
    s.earlier_arcs = arcs, s.bucket_arcs = work, s.bucket_round = s.round;
    s.last_bound = s.bound;
    s.bound += s.width;
  }

  // Moves the bound past the nearest waiting vertex, when the new bucket came up empty.
  static DEVICE void skip_to(State& s, u64 merit) {
    s.bound = Rule::key(Rule::with_merit(merit)) + s.width;
  }

  // Queues the waiting vertices that are now near, and tallies the best of the others.
  static DEVICE void refill(const Args& a, const State& s) {
    const Value* values = static_cast<const Value*>(a.values);
    const u32 words = bitmap_words(a.vertices);
    WarpQueue near;
    u64 best = 0;
    // A lane takes a byte of the bitmap, to keep its chain of loads short.
    for (u32 byte = thread_index(); byte - lane() < words * 4; byte += thread_count()) {
      u8* waiting = reinterpret_cast<u8*>(a.far) + byte;
      u32 left = byte < words * 4 ? *waiting : 0, stay = 0;
      const bool had = left;
      while (any_lane(left)) {
        u32 bits[UNROLL];
        Value seen[UNROLL];
        EACH_ARC(k) {
          bits[k] = __ffs(left), left &= left - 1;
          seen[k] = bits[k] ? values[byte * 8 + bits[k] - 1] : 0;
        }
        if (near.crowded()) near.flush(a, s, s.round, [](u32) {});
        EACH_ARC(k) {
          double key = Rule::key(seen[k]);
          bool far = bits[k] && key > s.bound;
          if (far) stay |= 1u << (bits[k] - 1), best = larger(best, Rule::merit(seen[k]));
          // A vertex within the last bound improved while it waited, and was queued then.
          near.push(bits[k] && !far && key > s.last_bound, byte * 8 + bits[k] - 1);
        }
      }
      if (had) *waiting = stay;
    }
    near.flush(a, s, s.round, [](u32) {});
    tally_best(best);
  }
};
