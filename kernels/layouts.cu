// Builds the other layouts from CSR, on the device. These kernels have no rounds: each makes one
// pass. Most come in pairs: one counts into `a.counts`, the host has the counts summed, one fills.
#include "core/arcs.cuh"
#include "core/copy.cuh"
#include "core/scan.cuh"

#define PASS(name) extern "C" __global__ void __launch_bounds__(256) name(const Args a)

// The arrays that the other kernels only read are written here.
template <class T> DEVICE T* writable(const T* array) { return const_cast<T*>(array); }

DEVICE void copy_weight(const Args& a, const void* into, u64 place, u64 arc) {
  if (!a.weights) return;
  if (a.weight_bytes == 1) copy_as<u8>(into, place, a.weights, arc);
  else if (a.weight_bytes == 4) copy_as<u32>(into, place, a.weights, arc);
  else copy_as<u64>(into, place, a.weights, arc);
}

template <class Count> DEVICE void count_rows(const Args& a, Count count) {
  for_each(in_rows(a) + 1, [&](u32 v) { a.counts[v] = v < in_rows(a) ? count(v) : 0; });
}

// Over the rows' counts and one more.
DEVICE Scan<Offset> row_scan(const Args& a) { return {a.counts, in_rows(a) + 1, a.stretch_sums}; }

PASS(sum_stretches) { row_scan(a).sum_stretches(); }
PASS(scan_stretches) { row_scan(a).scan_stretches(); }

// The transpose. Row v is counted one place late, so that its sum is its start; filling the row
// moves that to its end, which is the next row's start. The counts must be cleared first.

PASS(count_transpose) {
  for_each(Offset(a.arcs), [&](Offset arc) {
    const u32 to = a.targets[arc];
    const u32 row = to < a.core ? in_row(a, row_holding(a.offsets, a.vertices, arc), to) : to;
    atomicAdd(a.counts + row + 1, Offset(1));
  });
}

PASS(fill_transpose) {
  for_each(Offset(a.arcs), [&](Offset arc) {
    const u32 from = row_holding(a.offsets, a.vertices, arc);
    Offset place = atomicAdd(a.counts + in_row(a, from, a.targets[arc]) + 1, Offset(1));
    writable(a.in_targets)[place] = from;
    copy_weight(a, a.in_weights, place, arc);
  });
}

// Virtual vertices.

PASS(count_parts) {
  count_rows(a, [&](u32 v) { return divide_up<Offset>(out_degree(a, v), a.split); });
}

PASS(fill_parts) {
  for_each(a.part_start[a.vertices], [&](Offset slot) {
    writable(a.part_vertex)[slot] = row_holding(a.part_start, a.vertices, slot);
  });
}

// COO shares its targets and weights with CSR.

PASS(fill_sources) {
  for_each(Offset(a.arcs), [&](Offset arc) {
    writable(a.coo_sources)[arc] = row_holding(a.offsets, a.vertices, arc);
  });
}

// ELL, and HYB's overflow. Padding is never read, so it is not written.

PASS(fill_ell) {
  for_each(a.vertices, [&](u32 v) {
    const Offset begin = a.offsets[v], held = smaller<Offset>(out_degree(a, v), a.ell_width);
    for (Offset column = 0; column < held; ++column) {
      writable(a.ell_targets)[column * a.vertices + v] = a.targets[begin + column];
      copy_weight(a, a.ell_weights, column * a.vertices + v, begin + column);
    }
  });
}

PASS(count_overflow) {
  count_rows(a, [&](u32 v) { return larger<Offset>(out_degree(a, v), a.ell_width) - a.ell_width; });
}

PASS(fill_overflow) {
  for_each(Offset(a.coo_arcs), [&](Offset place) {
    const u32 v = row_holding(a.coo_start, a.vertices, place);
    const Offset arc = a.offsets[v] + a.ell_width + (place - a.coo_start[v]);
    writable(a.coo_sources)[place] = v;
    writable(a.coo_targets)[place] = a.targets[arc];
    copy_weight(a, a.coo_weights, place, arc);
  });
}

// Tiles of in-arcs. The heads must be cleared first.

PASS(count_tiles) {
  count_rows(a, [&](u32 v) { return Offset(a.in_offsets[v + 1] > a.in_offsets[v]); });
}

PASS(fill_tiles) {
  for_each(in_rows(a), [&](u32 v) {
    const Offset begin = a.in_offsets[v];
    if (begin < a.in_offsets[v + 1]) atomicOr(writable(a.row_heads) + (begin >> 5), bit_of(begin));
  });
  for_each(Offset(divide_up<u64>(a.arcs, TILE_ARCS)), [&](Offset tile) {
    const u32 v = row_holding(a.in_offsets, in_rows(a), Offset(tile * TILE_ARCS));
    writable(a.tile_row)[tile] = a.row_rank[v];
  });
}
