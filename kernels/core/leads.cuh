// A vertex's lead is one of its neighbours, kept in an array of its own. Reading a row's first arc
// otherwise costs a sector of memory for each vertex, and is often all that is needed.
#pragma once
#include "core/abi.cuh"

constexpr u32 NO_LEAD = 0xffffffffu;
constexpr u32 LEAD_CANDIDATES = 64;

#define SETUP(name) extern "C" __global__ void __launch_bounds__(1024, 1) name(const Args a)
