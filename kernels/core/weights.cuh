// Reads a weight of any stored type, negative ones too, as any type that can hold it.
#pragma once
#include "core/arcs.cuh"
#include "core/own.cuh"

template <class T> DEVICE T any_weight(const Args& a, const Edges& edges, Offset arc) {
  if (!edges.weights) return 1;
  if (a.weight_type == UINT8) return edges.load<u8>(arc);
  if (a.weight_type == UINT32) return edges.load<u32>(arc);
  if (a.weight_type == INT64) return edges.load<i64>(arc);
  return a.weight_type == FLOAT32 ? edges.load<float>(arc) : edges.load<double>(arc);
}
