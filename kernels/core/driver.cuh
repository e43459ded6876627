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

struct Control {
  u64 mail[32];
  Tally tallies[2];  // by turns, so that clearing one needs no fence before the next phase
  u32 arrivals;
};

struct BlockShared {
  union { State state; u32 state_words[32]; };
  union { Tally tally; u32 tally_words[TALLY_WORDS]; };
  u64 scratch[128];
};

static_assert(sizeof(State) <= STATE_BYTES && STATE_BYTES == 32 * 4, "a warp passes the state on, a word a lane");
static_assert(sizeof(Control) <= CONTROL_BYTES, "the host allocates CONTROL_BYTES");
static_assert(sizeof(BlockShared) <= BLOCK_SHARED_BYTES, "the warps' queues follow it");

DEVICE BlockShared& block() { return *reinterpret_cast<BlockShared*>(shared_bytes()); }
DEVICE Control& control(const Args& a) { return *static_cast<Control*>(a.control); }
DEVICE Tally& grid_tally(const Args& a, const State& s) { return control(a).tallies[s.epoch & 1]; }

// Adds every lane's value to a field of `block().tally`.
template <class Total, class T> DEVICE void count_into(Total& total, T value) {
  if (!any_lane(value != 0)) return;
  Total sum = warp_sum(Total(value));
  if (lane() == 0) atomicAdd(&total, sum);
}

// True, for the whole warp, once the deadline has passed. Looks at the clock now and then.
DEVICE bool overdue(const State& s, u32& calls) {
  return (++calls & 31) == 0 && any_lane(now() > s.deadline);
}

DEVICE u64 read_mail(const Args& a) {
  return static_cast<volatile u64*>(control(a).mail)[lane()];
}

DEVICE void open_state(const Args& a) {
  BlockShared& own = block();
  u32 word = u32(read_mail(a));
  own.state_words[lane()] = a.fresh && lane() >= 2 ? 0 : word;  // generation and epoch carry on
  if (lane() < TALLY_WORDS) own.tally_words[lane()] = 0;
  __syncwarp();
  if (lane() == 0) {
    if (a.fresh) own.state.deadline = now() + a.nanoseconds;
    if (own.state.outcome == PAUSED) own.state.outcome = RUNNING;
  }
}

// Hands in the block's tally, and says whether this block was the last.
DEVICE bool arrive(const Args& a) {
  Tally &own = block().tally, &total = grid_tally(a, block().state);
  u32 before = 0;
  if (lane() == 0) {
    if (own.arcs) atomicAdd(&total.arcs, own.arcs);
    if (own.active) atomicAdd(&total.active, own.active);
    if (own.found) atomicAdd(&total.found, own.found);
    if (own.best) atomicMax(&total.best, own.best);
    for (u32 i = 0; i < SUMS; ++i)
      if (own.sums[i] != 0) atomicAdd(total.sums + i, own.sums[i]);
    __threadfence();
    before = atomicInc(&control(a).arrivals, gridDim.x - 1);
  }
  __syncwarp();
  return from_lane(before, 0) == gridDim.x - 1;
}

template <class Method> DEVICE void lead(const Args& a) {
  BlockShared& own = block();
  State& s = own.state;
  volatile u32* total = reinterpret_cast<volatile u32*>(&grid_tally(a, s));
  __threadfence();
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
  static_cast<volatile u64*>(control(a).mail)[lane()] = u64(s.generation) << 32 | word;
  if (s.outcome != RUNNING || !a.persistent) static_cast<u32*>(a.report)[lane()] = word;
}

DEVICE void follow(const Args& a) {
  BlockShared& own = block();
  u32 awaited = own.state.generation + 1;
  u64 give_up = own.state.deadline + GRACE_NANOSECONDS, mail;
  for (u32 polls = 1; any_lane(u32((mail = read_mail(a)) >> 32) != awaited); ++polls) {
    if (polls % 1024 == 0 && any_lane(now() > give_up)) {
      if (lane() == 0) own.state.outcome = static_cast<State*>(a.report)->outcome = STALLED;
      return;
    }
  }
  __syncwarp();
  own.state_words[lane()] = u32(mail);
  __threadfence();
}

template <class Method> DEVICE void drive(const Args& a) {
  if (threadIdx.x < 32) open_state(a);
  __syncthreads();
  while (block().state.outcome == RUNNING) {
    Method::work(a, block().state);
    __syncthreads();
    if (threadIdx.x < 32) {
      if (arrive(a)) lead<Method>(a);
      else if (a.persistent) follow(a);
      if (lane() < TALLY_WORDS) block().tally_words[lane()] = 0;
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

#define KERNEL(name, ...) \
  extern "C" __global__ void __launch_bounds__(1024, 1) name(const Args a) { drive<__VA_ARGS__>(a); }
