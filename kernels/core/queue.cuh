// The frontier queue. Each warp gathers its discoveries in shared memory and appends them to the
// next round's queue with one atomic addition.
#pragma once
#include "core/arcs.cuh"

DEVICE u32* queue_of_round(const Args& a, u32 round) {
  return a.queues + u64(round & 1) * a.vertices;
}

DEVICE u32* bitmap_of_turn(const Args& a, u32 turn) {
  return a.bitmaps + (turn & 1) * bitmap_words(a.vertices);
}

struct WarpQueue {
  u32 size = 0;

  static DEVICE u32* slots(u32 warp = threadIdx.x >> 5) {
    u32* all = reinterpret_cast<u32*>(shared_bytes() + BLOCK_SHARED_BYTES);
    return all + warp * WARP_QUEUE_SLOTS;
  }

  // Whether another UNROLL pushes might overflow.
  DEVICE bool crowded() const { return size > WARP_QUEUE_SLOTS - 32 * UNROLL; }

  DEVICE void push(bool wanted, u32 v) {
    u32 pushers = lanes_with(wanted);
    if (wanted) slots()[size + __popc(pushers & lanes_below())] = v;
    size += __popc(pushers);
  }

  // Removes the oldest entries, one a lane, and returns how many.
  DEVICE u32 pop(u32& v) {
    u32 taken = smaller(size, 32u);
    __syncwarp();
    if (lane() < taken) v = slots()[lane()];
    size -= taken;
    for (u32 i = lane(); i < size; i += 32) slots()[i] = slots()[i + 32];
    __syncwarp();
    return taken;
  }

  // Keeps the entries that `admit` accepts.
  template <class Admit> DEVICE void filter(Admit admit) {
    u32 held = size;
    size = 0;
    __syncwarp();
    for (u32 first = 0; first < held; first += 32) {
      bool valid = first + lane() < held;
      u32 v = valid ? slots()[first + lane()] : 0;
      __syncwarp();
      push(valid && admit(v), v);
    }
  }

  // Appends every entry to the queue of `round`, and shows each to `note`.
  template <class Note> DEVICE void flush(const Args& a, const State& s, u32 round, Note note) {
    if (!size) return;
    u32 start = lane() == 0 ? atomicAdd(&grid_tally(a, s).queued, size) : 0;
    __syncwarp();
    for (u32 i = lane(); i < size; i += 32) note(slots()[i]);
    u32* out = queue_of_round(a, round) + from_lane(start, 0);
    for (u32 i = lane(); i < size; i += 32) out[i] = slots()[i];
    size = 0;
    __syncwarp();
  }
};
