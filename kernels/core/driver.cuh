// Runs a method as a sequence of phases, under either driver.
//
// A method has two static functions. `work(args, state)` is one phase, run by the whole grid.
// `advance(args, state, tally)` is run by one thread once every block has finished the phase: it
// reads what the grid counted and chooses the next phase. It returns false to keep the tally open,
// when a schedule needs another step in the same phase. Phase 0 resets the method's state.
//
// Under the host driver each launch runs one phase. Under the persistent driver the blocks wait
// for the new state and go on. The last block to arrive advances the state and publishes it in
// words that each carry the generation, so one read both passes the barrier and fetches the state.
//
// The state is published with no fence after `advance`. So `advance` must not write global memory
// that the next phase reads: whatever that phase needs goes into the state. Only a later `advance`
// may read what it stores there, since its block passes a fence when it next arrives.
//
// Within a phase, threads race on global memory only where a comment says "Intended race". Nothing
// races on shared memory.
//
// No kernel can run for ever: advancing checks the round cap and the deadline, long sweeps check
// the deadline, and a block that waits far past the deadline gives up.
#pragma once
#include "core/warp.cuh"

constexpr u32 SUMS = 5;
constexpr u64 GRACE_NANOSECONDS = 10000000000ull;

// What the grid counted in one phase.
struct Tally {
  u64 arcs;    // read
  u64 active;  // vertices that did something
  u64 found;   // the method's own count
  u64 best;    // a maximum; the other fields are sums
  double sums[SUMS];
  u32 queued;  // these two hand out slots, so they are added to directly
  u32 pieces;
};

constexpr u32 TALLY_WORDS = sizeof(Tally) / 4;
constexpr u32 BEST_FIELD = 3, TALLY_FIELDS = BEST_FIELD + 1 + SUMS;

struct Control {
  u64 published_state[32];
  Tally tallies[2];  // by turns, so that clearing one needs no fence before the next phase
  u32 arrivals;
};

struct CachedRange {
  u64 from, bytes, copy;
};

struct BlockShared {
  union {
    State state;
    u32 state_words[32];
  };
  union {
    Tally tally;
    u32 tally_words[TALLY_WORDS];
  };
  union {
    Tally of_warps[32];
    u64 warp_fields[32][TALLY_WORDS / 2];
  };
  u64 scratch[128];
  CachedRange cached_targets, cached_weights;
};

static_assert(sizeof(State) <= STATE_BYTES && STATE_BYTES == 32 * 4,
              "a warp passes the state on, a word a lane");
static_assert(sizeof(Control) <= CONTROL_BYTES, "the host allocates CONTROL_BYTES");
static_assert(sizeof(BlockShared) <= BLOCK_SHARED_BYTES, "the warps' queues follow it");

DEVICE BlockShared& block() { return *reinterpret_cast<BlockShared*>(shared_bytes()); }
DEVICE Control& control(const Args& a) { return *static_cast<Control*>(a.control); }
DEVICE Tally& grid_tally(const Args& a, const State& s) { return control(a).tallies[s.epoch & 1]; }

// Where to read something that lies in host memory: in its copy on the device, if it has one. Only
// a module compiled with CACHED looks, so that the others pay nothing.
template <class T> DEVICE const T* nearest(const T* place, const CachedRange& range) {
#ifdef CACHED
  const u64 at = u64(place) - range.from;
  if (at < range.bytes) return reinterpret_cast<const T*>(range.copy + at);
#endif
  return place;
}

// Each warp counts apart, because 64-bit atomics on shared memory are slow retry loops.
DEVICE Tally& warp_tally() { return block().of_warps[threadIdx.x >> 5]; }

// Adds every lane's value to a field of `warp_tally()`.
template <class Total, class T> DEVICE void count_into(Total& total, T value) {
  if (!any_lane(value != 0)) return;
  Total sum = warp_sum(Total(value));
  if (lane() == 0) total += sum;
}

DEVICE void tally_best(u64 value) {
  if (!any_lane(value)) return;
  value = fold_lanes(value, 32, [](u64 x, u64 y) { return larger(x, y); });
  if (lane() == 0) warp_tally().best = value;
}

// True, for the whole warp, once the deadline has passed. Looks at the clock now and then.
DEVICE bool overdue(const State& s, u32& calls) {
  return (++calls & 31) == 0 && any_lane(now() > s.deadline);
}

DEVICE u64 read_published(const Args& a) { return load_acquire(control(a).published_state + lane()); }

DEVICE void open_state(const Args& a) {
  BlockShared& own = block();
  u32 word = u32(read_published(a));
  own.state_words[lane()] = a.fresh && lane() >= 2 ? 0 : word;  // generation and epoch carry on
  __syncwarp();
  if (lane() == 0) {
    if (a.fresh) own.state.deadline = now() + a.nanoseconds;
    if (own.state.outcome == PAUSED) own.state.outcome = RUNNING;
#ifdef CACHED
    own.cached_targets = {u64(a.cached_targets_from), a.cached_target_bytes, u64(a.cached_targets)};
    own.cached_weights = {u64(a.cached_weights_from), a.cached_weight_bytes, u64(a.cached_weights)};
#endif
  }
}

// Hands in the warps' tallies, a field a lane, and says whether this block was the last.
DEVICE bool arrive(const Args& a) {
  if (lane() < TALLY_FIELDS) {
    u64 count = 0, best = 0;
    double sum = 0;
#pragma unroll 8
    for (u32 warp = 0; warp < blockDim.x >> 5; ++warp) {
      u64 field = block().warp_fields[warp][lane()];
      count += field, best = larger(best, field), sum += __longlong_as_double(field);
    }
    u64* total = reinterpret_cast<u64*>(&grid_tally(a, block().state)) + lane();
    if (best && lane() < BEST_FIELD) atomicAdd(total, count);
    if (best && lane() == BEST_FIELD) atomicMax(total, best);
    if (best && lane() > BEST_FIELD) atomicAdd(reinterpret_cast<double*>(total), sum);
  }
  __syncwarp();
  u32 before = 0;
  if (lane() == 0) {
    fence();
    before = atomicInc(&control(a).arrivals, gridDim.x - 1);
  }
  __syncwarp();
  return from_lane(before, 0) == gridDim.x - 1;
}

template <class Method> DEVICE void lead(const Args& a) {
  BlockShared& own = block();
  State& s = own.state;
  volatile u32* total = reinterpret_cast<volatile u32*>(&grid_tally(a, s));
  fence();
  __syncwarp();  // only lane 0 read the arrivals, so only its fence acquires, and for all lanes
  if (lane() < TALLY_WORDS) own.tally_words[lane()] = total[lane()];
  __syncwarp();
  u32 closed = 0;
  if (lane() == 0) {
    closed = Method::advance(a, s, own.tally);
    if (closed) s.arcs += own.tally.arcs, s.step = 0, ++s.epoch;
    ++s.generation;
    if (s.outcome != DONE && s.round > a.round_cap) s.outcome = CAPPED;
    if (now() > s.deadline) s.outcome = LATE;  // even if done: a sweep may have stopped short
  }
  __syncwarp();
  if (from_lane(closed, 0) && lane() < TALLY_WORDS) total[lane()] = 0;
  u32 word = own.state_words[lane()];
  // Intended race: other blocks are polling. A word is stored whole with its generation, and
  // `follow` waits until all 32 are new.
  static_cast<volatile u64*>(control(a).published_state)[lane()] = u64(s.generation) << 32 | word;
  if (s.outcome != RUNNING || !a.persistent) static_cast<u32*>(a.report)[lane()] = word;
}

DEVICE void follow(const Args& a) {
  BlockShared& own = block();
  u32 awaited = own.state.generation + 1;
  u64 give_up = own.state.deadline + GRACE_NANOSECONDS, published_state;
  for (u32 polls = 1; any_lane(u32((published_state = read_published(a)) >> 32) != awaited); ++polls) {
    if (polls % 1024 == 0 && any_lane(now() > give_up)) {
      // Intended race: every block that gives up stores the same outcome.
      if (lane() == 0) own.state.outcome = static_cast<State*>(a.report)->outcome = STALLED;
      return;
    }
  }
  __syncwarp();
  own.state_words[lane()] = u32(published_state);
}

template <class Method> DEVICE void drive(const Args& a) {
  if (threadIdx.x < 32) open_state(a);
  __syncthreads();
  while (block().state.outcome == RUNNING) {
    if (lane() < TALLY_FIELDS) block().warp_fields[threadIdx.x >> 5][lane()] = 0;
    __syncwarp();
    Method::work(a, block().state);
    __syncthreads();
    if (threadIdx.x < 32) {
      if (arrive(a)) lead<Method>(a);
      else if (a.persistent) follow(a);
    }
    if (!a.persistent) return;
    __syncthreads();
  }
}

// Counts a finished round in which `active` vertices took part.
DEVICE void close_round(State& s, u64 active) {
  ++s.round;
  s.peak = larger(s.peak, u32(active));
}

#define KERNEL(name, ...)                                                    \
  extern "C" __global__ void __launch_bounds__(1024, 1) name(const Args a) { \
    drive<__VA_ARGS__>(a);                                                   \
  }
