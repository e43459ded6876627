// Runs a grid of fibres on one thread. See cuda_on_cpu.h.

#include <time.h>
#include <ucontext.h>

#include <cstring>

#include "core/abi.cuh"
#include "cuda_on_cpu.h"

Index threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr u32 MAX_WARPS = 64, STACK_BYTES = 1 << 16, SHARED_BYTES = 48 << 10;

// Room for any module's arguments, which are passed on the stack whatever their size.
struct Arguments {
  u64 words[128];
};

struct Fibre {
  void* resume[5];
  bool created;
  alignas(64) char stack[STACK_BYTES];
};

// A warp's lanes run in turn up to their next operation, so the last lane completes it.
struct Warp {
  u64 values[2][33];  // by turns; the last entry is the ballot
  u32 turn, brought, at_barrier, finished;
};

struct Block {
  u32 arrived, votes, result;
  alignas(16) char shared[SHARED_BYTES];
};

Fibre fibres[MAX_WARPS * 32];
Warp warps[MAX_WARPS];
Block blocks[MAX_WARPS];
void* scheduler[5];
u32 current;
u64* ticks;  // if set, the clock: a microsecond passes whenever a block's first thread reads it
void (*kernel)(Arguments);
Arguments arguments;

__attribute__((noinline)) void jump(void** to) { __builtin_longjmp(to, 1); }

__attribute__((noinline)) void pass(void** from, void** to) {
  if (!__builtin_setjmp(from)) jump(to);
}

void yield() {
  Fibre& own = fibres[current];
  if (current % 32 == 31) return pass(own.resume, scheduler);
  ++current, ++threadIdx.x;
  pass(own.resume, fibres[current].resume);
}

void serve() {
  pass(fibres[current].resume, scheduler);
  while (true) {
    kernel(arguments);
    ++warps[current / 32].finished;
    yield();
  }
}

__attribute__((noinline)) void enter(u32 index) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fibres[index].stack, 0, STACK_BYTES};
  makecontext(&context, serve, 0);
  setcontext(&context);
}

__attribute__((noinline)) void create(u32 index) {
  current = index, fibres[index].created = true;
  if (!__builtin_setjmp(scheduler)) enter(index);
}

}  // namespace

u64 now() {
  if (ticks) return 1000 * (*ticks += threadIdx.x == 0);
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

char* shared_bytes() { return blocks[blockIdx.x].shared; }

const u64* exchange(u64 value) {
  Warp& warp = warps[current / 32];
  u64* values = warp.values[warp.turn & 1];
  const u32 lane = current % 32;
  values[lane] = value;
  values[32] = (lane ? values[32] : 0) | u64(value != 0) << lane;
  ++warp.brought;
  yield();
  return values;
}

int __syncthreads_or(int vote) {
  Block& block = blocks[blockIdx.x];
  block.votes |= vote != 0, ++block.arrived, ++warps[current / 32].at_barrier;
  yield();
  return block.result;
}

// Returns 0, or 1 if the lanes of a warp did not all reach the same kind of operation, or 2 if
// part of a block waits at a barrier that the rest has left behind, or 3 if the grid is too large.
extern "C" int launch(void (*function)(Arguments), u32 grid, u32 threads, const void* args,
                      u32 size, u64* clock) {
  static u32 random = 1;
  const u32 each = threads / 32, count = grid * each;
  if (count > MAX_WARPS) return 3;
  memcpy(&arguments, args, size);
  ticks = clock, kernel = function, gridDim.x = grid, blockDim.x = threads;
  for (u32 i = 0; i < count * 32; ++i)
    if (!fibres[i].created) create(i);
  memset(warps, 0, count * sizeof(Warp));
  for (u32 i = 0; i < grid; ++i) {
    blocks[i].arrived = blocks[i].votes = 0;
    memset(blocks[i].shared, 0xa5, BLOCK_SHARED_BYTES);
  }
  int fault = 0;
  for (u32 running = count, idle = 0; running && !fault;) {
    random = random * 1664525 + 1013904223;
    const u32 index = (random >> 16) % count;
    Warp& warp = warps[index];
    if (warp.finished || warp.at_barrier) {
      if (++idle > 1000000) fault = 2;
      continue;
    }
    for (u32 steps = 1 + (random >> 8 & 3);
         steps-- && !warp.finished && !warp.at_barrier && !fault;) {
      idle = warp.brought = 0, ++warp.turn;
      current = index * 32, blockIdx.x = index / each, threadIdx.x = index % each * 32;
      pass(scheduler, fibres[current].resume);
      if (warp.brought != 32 && warp.at_barrier != 32 && warp.finished != 32) fault = 1;
    }
    running -= warp.finished != 0;
    Block& block = blocks[index / each];
    if (block.arrived < threads) continue;
    block.result = block.votes, block.arrived = block.votes = 0;
    for (u32 i = 0; i < each; ++i) warps[index / each * each + i].at_barrier = 0;
  }
  if (fault)
    for (Fibre& fibre : fibres) fibre.created = false;
  return fault;
}
