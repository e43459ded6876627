// Pulls a level of BFS, and queues nothing. A warp tries the leads of 128 vertices, and those that
// miss wait to fill the warp before their rows are searched.
#pragma once
#include "core/leads.cuh"
#include "methods/piece_push.cuh"

struct LeadPull : PiecePush {
  u32 missed = 0;
  using PiecePush::PiecePush;

  DEVICE u32* next_seen() const { return bitmap_of_turn(a, s.pick + 1); }

  // Queues what the last pull found. A lane takes a byte of the bitmap.
  DEVICE void list() {
    const u32 bytes = 4 * bitmap_words(a.vertices);
    for (u32 at = 32 * turn_across_blocks() + lane(); at - lane() < bytes; at += thread_count()) {
      const auto byte = [&](const u32* bitmap) { return reinterpret_cast<const u8*>(bitmap)[at]; };
      for (u32 left = at < bytes ? byte(seen()) ^ byte(next_seen()) : 0; any_lane(left);
           left &= left - 1) {
        if (found.size > WARP_QUEUE_SLOTS - 32) queue_by_warp(s.round);
        found.push(left, 8 * at + __ffs(left) - 1);
      }
    }
    queue_by_block(s.round, false);
  }

  DEVICE void search_missed() {
    const u32 taken = smaller(missed, 32u);
    missed -= taken;
    __syncwarp();
    const u32 v = lane() < taken ? found.slots()[missed + lane()] : 0;
    __syncwarp();
    const Offset begin = a.in_offsets[v], end = lane() < taken ? a.in_offsets[v + 1] : begin;
    if (!has_seen_parent(begin, end)) return;
    atomicOr(next_seen() + (v >> 5), bit_of(v));
    hops()[v] = s.round + 1, ++hits;
  }

  DEVICE void pull() {
    const u32 words = bitmap_words(a.vertices);
    u32 calls = 0;
    // A warp's words lie far apart, since neighbouring vertices are often alike in degree.
    for (u32 first = turn_across_blocks(); first < words; first += UNROLL * warp_count()) {
      u32 before[UNROLL], leads[UNROLL];
      bool led[UNROLL];
      const auto word = [&](int k) { return first + k * warp_count(); };
      EACH_ARC(k) before[k] = word(k) < words ? seen()[word(k)] : ALL_LANES;
      EACH_ARC(k) {
        const u32 v = word(k) * 32 + lane();
        leads[k] = before[k] >> lane() & 1 || v >= a.vertices ? NO_LEAD : __ldg(a.leads + v);
      }
      EACH_ARC(k) led[k] = leads[k] != NO_LEAD && is_seen(leads[k]);
      EACH_ARC(k) {
        const u32 v = word(k) * 32 + lane(), after = before[k] | lanes_with(led[k]);
        if (lane() == 0 && word(k) < words) next_seen()[word(k)] = after;
        if (led[k]) hops()[v] = s.round + 1, ++hits;
        const bool misses = leads[k] != NO_LEAD && !led[k];
        const u32 missing = lanes_with(misses);
        if (misses) found.slots()[missed + __popc(missing & lanes_below())] = v;
        missed += __popc(missing);
      }
      while (missed >= 32) search_missed();
      if (overdue(s, calls)) return;
    }
    if (missed) search_missed();
  }
};
