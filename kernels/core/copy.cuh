// Copies one entry of an array whose entries have 0, 1, 4 or 8 bytes. Only setup writes to arcs.
#pragma once
#include "core/warp.cuh"

template <class T> DEVICE void copy_as(const void* into, u64 place, const void* from, u64 index) {
  const_cast<T*>(static_cast<const T*>(into))[place] = static_cast<const T*>(from)[index];
}

DEVICE void copy_bytes(u32 bytes, const void* into, u64 place, const void* from, u64 index) {
  if (bytes == 1) copy_as<u8>(into, place, from, index);
  else if (bytes == 4) copy_as<u32>(into, place, from, index);
  else if (bytes == 8) copy_as<u64>(into, place, from, index);
}
