// For a method with arguments of its own. It declares one OwnArgs that derives from Args, under the
// rules of abi.cuh, and the host reads the fields from there.
#pragma once
#include "core/driver.cuh"

using i64 = long long;

struct OwnArgs;

template <class Own = OwnArgs> DEVICE const Own& own_args(const Args& a) {
  return static_cast<const Own&>(a);
}

// The method's part of the state, under names of its own.
template <class Own> DEVICE Own& own_state(const State& s) {
  static_assert(sizeof(Own) <= OWN_STATE_BYTES, "it must fit the state's own words");
  return *reinterpret_cast<Own*>(const_cast<u64*>(&s.earlier_arcs));
}

// The threads that a multiprocessor holds. ptxas ignores a launch bound that asks for more.
#if __CUDA_ARCH__ == 750
constexpr u32 RESIDENT_THREADS = 1024;
#elif __CUDA_ARCH__ <= 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10
constexpr u32 RESIDENT_THREADS = 2048;
#else
constexpr u32 RESIDENT_THREADS = 1536;
#endif

#define LAUNCH_BOUNDS(threads, blocks) \
  __launch_bounds__(threads,           \
                    (threads) * (blocks) > RESIDENT_THREADS ? RESIDENT_THREADS / (threads) : blocks)

// For blocks of at most `threads`, of which a multiprocessor should hold `blocks` if it can.
#define SIZED_KERNEL(name, threads, blocks, ...)                                    \
  extern "C" __global__ void LAUNCH_BOUNDS(threads, blocks) name(const OwnArgs a) { \
    drive<__VA_ARGS__>(a);                                                          \
  }

#define OWN_KERNEL(name, ...) SIZED_KERNEL(name, 1024, 1, __VA_ARGS__)
