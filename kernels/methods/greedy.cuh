// What the greedy methods in rounds share. Vertices choose in a fixed order, so one may choose as
// soon as all its earlier neighbours have. A rule has:
//   largest_first          whether the order starts from the largest degree
//   alone                  the value of a vertex with no neighbours; the others start at 0
//   reset(a)               clears the rule's own arrays
//   choose(a, v)           v's value. It may be asked for more than once.
//   tell(a, v, value)      lets a waiting vertex know what a neighbour chose
#pragma once
#include "core/lists.cuh"
#include "core/own.cuh"
#include "methods/turns.cuh"

struct OwnArgs : Args {
  u32* turns;    // a vertex may choose in round `turn - 1`; 0 means never
  u32* waiting;  // for how many neighbours
  u32* barred;
};

template <class Rule> DEVICE u64 turn_key(const Args& a, u32 v) {
  return turn_key<Rule::largest_first>(out_degree(a, v), v);
}

template <class Rule> DEVICE void reset_choices(const Args& a) {
  Rule::reset(a);
  for_each(a.vertices, [&](u32 v) {
    const bool alone = !out_degree(a, v);
    static_cast<u32*>(a.values)[v] = alone ? Rule::alone : 0;
    own_args(a).turns[v] = !alone;
    if (own_args(a).waiting) own_args(a).waiting[v] = 0;
  });
}

// Each vertex whose turn it is chooses, and sends its value along its arcs.
template <class Rule> struct Choosing : Listed {
  using Message = u32;
  const u32 turn;

  DEVICE Choosing(const Args& a, const State& s, u32 turn) : Listed(a, s), turn(turn) {}
  DEVICE bool awake(u32 v) const { return own_args(a).turns[v] == turn; }

  DEVICE bool emit(const Part& part, u32& value) {
    // Intended race: every part of a vertex stores the same choice.
    static_cast<u32*>(a.values)[part.vertex] = value = Rule::choose(a, part.vertex);
    arcs_read += part.arcs;
    return true;
  }
};
