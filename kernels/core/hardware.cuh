// The few things that only a real GPU has. The tests' emulator supplies its own version.
#ifndef EEGRAPH_HARDWARE
#define EEGRAPH_HARDWARE

// Nanoseconds on a clock that every multiprocessor shares.
__device__ __forceinline__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

// The block's shared memory, whose size the launch sets.
__device__ __forceinline__ char* shared_bytes() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

#endif
