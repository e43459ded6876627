// Where a search starts: at its source, or at each of an ascending list of them.
#pragma once
#include "core/queue.cuh"

DEVICE u32 count_starts(const Args& a) { return larger(1u, a.start_count); }

// A source to compare v with: v itself if it is one.
DEVICE u32 source_for(const Args& a, u32 v) {
  return a.start_count ? a.starts[row_holding(a.starts, a.start_count, v)] : a.source;
}

DEVICE void queue_starts(const Args& a) {
  for_each(count_starts(a), [&](u32 index) {
    queue_of_round(a, 0)[index] = a.start_count ? a.starts[index] : a.source;
  });
}
