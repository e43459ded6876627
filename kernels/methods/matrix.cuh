// The matrix of distances that the all-pairs methods improve in place.
//
// While they work, half of an integer type's range stands for infinity, so that any two entries can
// be added. The host picks a VALUE in which no path is that long.
#pragma once
#include "core/weights.cuh"

struct OwnArgs : Args {
  u32* changed;
  u32 has_hubs;
};

using Value = VALUE;
constexpr bool REAL_VALUES = Value(0.5) != 0;

struct Matrix {
  Value* entries;
  u32 size;

  DEVICE Matrix(const Args& a) : entries(static_cast<Value*>(a.values)), size(a.vertices) {}
  DEVICE Value& at(u32 row, u32 column) const { return entries[row * size + column]; }

  static DEVICE Value far() {
    return REAL_VALUES ? Value(__longlong_as_double(0x7ffll << 52))
                       : Value(~0ull >> (65 - 8 * sizeof(Value)));
  }

  DEVICE Value read(u32 row, u32 column) const {
    return row < size && column < size ? at(row, column) : far();
  }

  DEVICE void improve(u32 row, u32 column, Value distance) const {
    if (row < size && column < size && distance < at(row, column)) at(row, column) = distance;
  }

  DEVICE void reset() const {
    for_each(size * size, [&](u32 place) { entries[place] = place % (size + 1) ? far() : 0; });
  }

  DEVICE void finish() const {
    if (REAL_VALUES) return;
    for_each(size * size, [&](u32 place) {
      if (entries[place] == far()) entries[place] = 2 * far() + 1;
    });
  }
};
