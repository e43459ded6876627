// PageRank: each vertex passes its damped rank on in equal shares, and jumps land evenly or,
// for ppr, on the source.
#pragma once
#include "core/arcs.cuh"

struct Rank {
  // What a vertex's rank is divided by. It is 0 for a sink.
  static DEVICE Offset outflow(const Args&, u32, Offset degree) { return degree; }
  // How much of an amount belongs to some of a vertex's arcs.
  static DEVICE double portion(const Args&, const Part& part, double amount) {
    return amount * part.arcs / part.degree;
  }
  // What arrives at the end of an arc.
  template <class Real> static DEVICE Real carried(const Args&, const Edges&, Offset, Real share) {
    return share;
  }
  // A vertex's part of the jumps, given the mean part.
  static DEVICE double landing(const Args& a, u32 v, double each) {
    if (!a.personal) return each;
    return v == a.source ? each * a.vertices : 0;
  }
};
