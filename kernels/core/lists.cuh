// Lists that the whole grid appends to, and an operator whose round is such a list.
#pragma once
#include "core/queue.cuh"

// Gives each wanted item of the warp a place at the end of a list, with one atomic addition.
template <int N, class Write> DEVICE void reserve(u32& length, const bool (&wanted)[N], Write write) {
  u32 votes[N], total = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) total += __popc(votes[k] = lanes_with(wanted[k]));
  if (!total) return;
  u32 place = from_lane(lane() == 0 ? atomicAdd(&length, total) : 0, 0);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (wanted[k]) write(k, place + __popc(votes[k] & lanes_below()));
    place += __popc(votes[k]);
  }
}

template <int N>
DEVICE void append(u32* list, u32& length, const bool (&wanted)[N], const u32 (&items)[N]) {
  reserve(length, wanted, [&](int k, u32 place) { list[place] = items[k]; });
}

struct Listed : Operator {
  using Operator::Operator;
  DEVICE bool listed() const { return a.activation == QUEUE && !s.everyone; }
  DEVICE u32 count() const { return listed() ? s.count : a.vertices; }
  DEVICE u32 vertex(u32 index) const {
    return listed() ? queue_of_round(a, s.round)[index] : index;
  }

  // Appends the round's vertices that pass the test to the queue of `round`.
  template <class Test> DEVICE void keep(u32 round, Test test) const {
    const u32 all = count();
    for (u32 first = warp_index() * 32 * UNROLL; first < all; first += thread_count() * UNROLL) {
      bool wanted[UNROLL];
      u32 items[UNROLL];
      EACH_ARC(k) {
        const u32 index = first + 32 * k + lane();
        items[k] = index < all ? vertex(index) : 0;
        wanted[k] = index < all && test(items[k]);
      }
      append(queue_of_round(a, round), grid_tally(a, s).queued, wanted, items);
    }
  }
};
