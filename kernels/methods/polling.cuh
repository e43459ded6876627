// Greedy choice with no rounds (after Burtscher et al., ECL-MIS). Each warp owns some vertices, and
// goes through those that still wait until none does. What one decides, the others see at once.
//
// The earliest undecided vertex never waits, so the grid always gets on. That needs every block to
// be resident, as the persistent driver's are. A wait ends at the deadline, as a barrier's does.
#pragma once
#include "core/arcs.cuh"

// Intended race: a vertex's state is one word or byte, and changes once. A reader that is too early
// only waits longer. These accesses pass the multiprocessor's cache, which others cannot update.
template <class T> DEVICE volatile T& shared_with_grid(T* place) { return *place; }

// `attempt(waits, v, note)` tries to decide each lane's vertex, and returns whether it still waits.
// The whole warp calls it together. The note starts at 0, and is kept for v's next attempt.
template <class Attempt> DEVICE void poll(const Args& a, const State& s, Attempt attempt) {
  // A warp's list takes the places of its own vertices: 32 in each stretch of the grid's width.
  u64* entries = reinterpret_cast<u64*>(a.queues);
  const u32 first = 32 * turn_across_blocks();
  const auto place = [&](u32 index) { return first + index / 32 * thread_count() + index % 32; };
  u32 count = first < a.vertices ? 32 * divide_up(a.vertices - first, thread_count()) : 0;
  u32 calls = 0;
  for (bool listed = false; count; listed = true) {
    u32 kept = 0;
    for (u32 index = lane(); index - lane() < count; index += 32) {
      bool waits = index < count && place(index) < a.vertices;
      const u64 entry = waits && listed ? entries[place(index)] : place(index);
      u32 note = entry >> 32, waiting;
      do {
        waits = attempt(waits, u32(entry), note);
        waiting = lanes_with(waits);
        if (overdue(s, calls)) return;
      } while (waiting && count <= 32);
      const u32 slot = kept + __popc(waiting & lanes_below());
      if (waits) entries[place(slot)] = u64(note) << 32 | u32(entry);
      kept += __popc(waiting);
    }
    __syncwarp();
    count = kept;
  }
}
