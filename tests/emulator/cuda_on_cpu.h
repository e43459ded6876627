// Enough of CUDA to compile the project's kernels with a host compiler. Each GPU thread is a
// fibre; fibres take turns at every warp or block operation, in an order that keeps changing.
// This checks the kernels' logic. It cannot show races between plain loads and stores.
#define EEGRAPH_HARDWARE
#include <math.h>
#include <stddef.h>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct Index {
  unsigned x;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
extern Index threadIdx, blockIdx, blockDim, gridDim;

unsigned long long now();
char* shared_bytes();
// Waits for the warp, and returns the 32 values that its lanes brought.
const unsigned long long* exchange(unsigned long long value);
int __syncthreads_or(int vote);

template <class To, class From> To same_bits(From from) {
  To to = 0;
  __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

inline void __syncthreads() { __syncthreads_or(0); }
inline void __syncwarp() { exchange(0); }
inline void fence() {}
inline unsigned long long load_acquire(const volatile unsigned long long* place) { return *place; }

inline unsigned __ballot_sync(unsigned, bool vote) {
  const unsigned long long* votes = exchange(vote);
  return votes[32];
}

template <class T> T __shfl_sync(unsigned, T value, unsigned lane) {
  return same_bits<T>(exchange(same_bits<unsigned long long>(value))[lane & 31]);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned gap) {
  return __shfl_sync(mask, value, threadIdx.x ^ gap);
}

template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned gap) {
  return __shfl_sync(mask, value, (threadIdx.x & 31) < gap ? threadIdx.x : threadIdx.x - gap);
}

template <class T, class Change> T update(T* place, Change change) {
  T old = *place;
  *place = change(old);
  return old;
}

template <class T, class U> T atomicAdd(T* p, U x) {
  return update(p, [&](T o) { return o + x; });
}
template <class T> T atomicExch(T* p, T x) {
  return update(p, [&](T) { return x; });
}
template <class T> T atomicOr(T* p, T x) {
  return update(p, [&](T o) { return o | x; });
}
template <class T> T atomicMin(T* p, T x) {
  return update(p, [&](T o) { return x < o ? x : o; });
}
template <class T> T atomicMax(T* p, T x) {
  return update(p, [&](T o) { return x > o ? x : o; });
}
template <class T> T atomicInc(T* p, T top) {
  return update(p, [&](T o) { return o < top ? o + 1 : 0; });
}
template <class T> T atomicCAS(T* p, T was, T x) {
  return update(p, [&](T o) { return o == was ? x : o; });
}

template <class T> T __ldg(const T* place) { return *place; }
template <class T> T __ldcg(const T* place) { return *place; }
template <class T> T __ldcs(const T* place) { return *place; }

inline float __fmul_rn(float x, float y) { return x * y; }
inline float __uint_as_float(unsigned x) { return same_bits<float>(x); }
inline unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline long long __double_as_longlong(double x) { return same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return same_bits<double>(x); }
