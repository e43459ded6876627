// Turns a table of results on the device into what the host is sent: a summary of each slot, or
// each slot's values in as few bits as hold them. The columns are the goals, or else all vertices.
#include "core/lists.cuh"
#include "many/batch.cuh"

// How the table holds a value: as itself, as a key of either rule, or in bit planes.
enum Encoding { LENGTHS, WIDTHS, LENGTH_KEYS, WIDTH_KEYS, PLANES };

DEVICE u32 columns(const OwnArgs& a) { return a.goal_count ? a.goal_count : a.vertices; }

DEVICE Value value_at(const OwnArgs& a, u32 slot, u32 column) {
  const u64 row = (a.goal_count ? a.goals[column] : column) * a.vertex_stride;
  if (a.encoding == PLANES) {
    const u32* word = static_cast<const u32*>(a.table) + row + slot / 32;
    u32 code = 0;
#pragma unroll 4
    for (u32 p = 0; p < a.plane_count; ++p) code |= (word[p * a.plane_stride] >> slot % 32 & 1) << p;
    return code - 1;
  }
  const Key bits = static_cast<const Key*>(a.table)[row + slot * a.slot_stride];
  if (a.encoding == LENGTH_KEYS) return Length::value(bits);
  return a.encoding == WIDTH_KEYS ? Width::value(bits) : from_bits(bits);
}

DEVICE Value unreached_value(const OwnArgs& a) {
  return a.encoding == WIDTHS || a.encoding == WIDTH_KEYS ? 0 : endless();
}

// For one slot, or for slots that lie side by side in rows. Their count divides the grid's threads.
PLAIN_KERNEL(sum_up) {
  const Value unreached = unreached_value(a);
  const u32 slot = thread_index() % a.slots, step = thread_count() / a.slots;
  Sums sums;
#pragma unroll 4
  for (u32 column = thread_index() / a.slots; column < columns(a); column += step) {
    const Value value = value_at(a, slot, column);
    if (value != unreached) sums.add(value);
  }
  if (a.slots == 1) sums.commit_warp(a.records[0]);
  else sums.commit(a.records[slot]);
}

// An integer is sent as itself plus 1, so that infinity is 0 in any width. A slot's values fill
// whole words of 64 bits, `stage_rows` of them.
PLAIN_KERNEL(pack) {
  const u32 each = 64 / a.bits, count = columns(a);
  // Lanes read side by side. Where that is across slots, each writes a whole sector.
  const bool across = a.slot_stride < a.vertex_stride;
  const u32 run = across ? 4 : 1, runs = divide_up<u64>(a.stage_rows, run);
  for_each(u64(runs) * a.slots_used, [&](u64 index) {
    const u32 slot = across ? index % a.slots_used : index / runs;
    const u32 first = run * u32(across ? index / a.slots_used : index % runs);
    for (u32 word = first; word < smaller<u64>(first + run, a.stage_rows); ++word) {
      u64 packed = 0;
#pragma unroll 4
      for (u32 i = 0; i < smaller(each, count - word * each); ++i) {
        const Key code = bits_of(value_at(a, a.first_slot + slot, word * each + i)) + !REAL;
        packed |= u64(code) << i * a.bits;
      }
      static_cast<u64*>(a.stage)[slot * a.stage_rows + word] = packed;
    }
  });
}

// Writes a bitmap to the stage, of the vertices that any slot has reached.
PLAIN_KERNEL(mark_reached) {
  for (u32 v = thread_index(); v - lane() < a.vertices; v += thread_count()) {
    bool reached = false;
    if (a.encoding == PLANES) {
      const uint4* seen = static_cast<const uint4*>(a.values) + u64(v) * a.lanes;
      for (u32 i = 0; v < a.vertices && i < a.lanes && !reached; ++i)
        reached = seen[i].x | seen[i].y | seen[i].z | seen[i].w;
    } else {
      for (u32 slot = 0; v < a.vertices && slot < a.slots_used && !reached; ++slot)
        reached = value_at(a, slot, v) != unreached_value(a);
    }
    const u32 word = lanes_with(reached);
    if (lane() == 0) static_cast<u32*>(a.stage)[v >> 5] = word;
  }
}

// Lists the vertices whose values have bits of `bound` or more. It counts them all, but the stage
// gets only `stage_rows` of them: each as its value's bits, and then itself, in 64 bits apiece.
PLAIN_KERNEL(list_above) {
  for_each_unrolled(a.vertices, [&](const u32(&vertices)[UNROLL], const bool(&live)[UNROLL]) {
    Key bits[UNROLL];
    bool above[UNROLL];
    EACH_ARC(k) bits[k] = bits_of(static_cast<const Value*>(a.table)[vertices[k]]);
    EACH_ARC(k) above[k] = live[k] && bits[k] >= a.bound;
    reserve(a.records[0].listed, above, [&](int k, u32 place) {
      if (place >= a.stage_rows) return;
      static_cast<u64*>(a.stage)[2ull * place] = bits[k];
      static_cast<u64*>(a.stage)[2ull * place + 1] = vertices[k];
    });
  });
}
