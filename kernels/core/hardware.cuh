// The few things that only a real GPU has. The tests' emulator supplies its own version.
#ifndef EEGRAPH_HARDWARE
#define EEGRAPH_HARDWARE

// Nanoseconds on a clock that every multiprocessor shares.
__device__ __forceinline__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

// Orders this thread's earlier accesses before its later ones, for the whole device. It is lighter
// than __threadfence, which also orders all fences among themselves.
__device__ __forceinline__ void fence() {
#if __CUDA_ARCH__ >= 700
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
  __threadfence();
#endif
}

// A load after which this block sees all that was visible to the thread that stored the value.
__device__ __forceinline__ unsigned long long load_acquire(const unsigned long long* place) {
  unsigned long long value;
#if __CUDA_ARCH__ >= 700
  asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(value) : "l"(place) : "memory");
#else
  value = *static_cast<const volatile unsigned long long*>(place);
  __threadfence();
#endif
  return value;
}

// The block's shared memory, whose size the launch sets.
__device__ __forceinline__ char* shared_bytes() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

#endif
