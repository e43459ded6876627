// The table of a CPU+GPU schedule, and the streaming of values through pinned host memory.
#pragma once
#include "core/warp.cuh"

// Who folds a vertex's in-arcs: a thread, a warp or a block of the GPU, or the CPU.
enum Worker { THREAD, WARP, BLOCK, HOST };

// Adjacent segments that have one worker.
struct Run {
  u64 first;  // vertices
  u64 end;
  u64 worker;
  u64 shift;  // an arc's place in the graph, less its place on the device
};

struct OwnArgs : Args {
  const Run* runs;
  const void* old_values;  // what a round reads
  void* new_values;        // what it writes; the same array if it works in place
  void* host_values;       // pinned
  double scalar;           // the rule's own
  u32 run_count;
};

// Copies the CPU's runs, or else the GPU's, in whole lines. Each value is one access, so the CPU
// may read or write it meanwhile.
DEVICE void stream(const OwnArgs& a, bool of_host, const volatile VALUE* from,
                   volatile VALUE* into) {
  for (u32 i = 0; i < a.run_count; ++i) {
    const Run run = a.runs[i];
    if ((run.worker == HOST) != of_host) continue;
    for (u64 v = (run.first & ~31ull) + thread_index(); v < run.end; v += thread_count())
      if (v >= run.first) into[v] = from[v];
  }
}

extern "C" __global__ void fetch(const OwnArgs a) {
  stream(a, true, static_cast<VALUE*>(a.host_values), static_cast<VALUE*>(a.new_values));
}

extern "C" __global__ void publish(const OwnArgs a) {
  stream(a, false, static_cast<VALUE*>(a.new_values), static_cast<VALUE*>(a.host_values));
}
