// The tree of best paths from a plain search's values, and one pair searched from both ends.
#include "core/own.cuh"

using Value = VALUE;

// A vertex of a path, as the host reads it.
struct Step {
  Value value;
  u32 vertex;
};

struct OwnArgs : Args {
  // The tree; see tree.cuh.
  u64* claims;
  u64* jumps;
  void* stage;
  const u32* rank;  // each given vertex's number here, or null if the order is the given one
  u32* given;       // its inverse
  u32 widest;
  u32 levelled;
  u32 sweeps;  // the most sweeps to try, before going by levels

  // One pair; see meeting.cuh.
  u64* shortest;
  double longest;
  double lightest;
  double slack;
};

#include "many/meeting.cuh"
#include "many/tree.cuh"

OWN_KERNEL(grow_tree, Tree)
OWN_KERNEL(bidirectional, Meeting)
