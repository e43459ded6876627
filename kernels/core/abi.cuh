// What the host and the kernels exchange. engines/cuda/abi.py reads this file to mirror it, so
// keep to one field a line, and to pointers, u32, u64 and double.
//
// The host defines OFFSET (u32 or u64, the type of an arc's index) and VALUE for each module.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using Offset = OFFSET;

enum Activation { TOPOLOGY, FLAGS, QUEUE };
enum WeightType { UINT8, UINT32, INT64, FLOAT32, FLOAT64 };
enum Outcome { RUNNING, PAUSED, DONE, LATE, CAPPED, STALLED };

constexpr u32 STATE_BYTES = 128;
constexpr u32 OWN_STATE_BYTES = 64;  // the method's own words at the end of State
constexpr u32 CONTROL_BYTES = 512;
constexpr u32 BLOCK_SHARED_BYTES = 3840;
constexpr u32 WARP_QUEUE_SLOTS = 256;
constexpr u32 TILE_ARCS = 128;

struct Args {
  // The graph. For an undirected graph the in_ arrays are the same as the others.
  const Offset* offsets;
  const u32* targets;
  const void* weights;  // null when every weight is 1
  const Offset* in_offsets;
  const u32* in_targets;
  const void* in_weights;
  u64 arcs;
  u32 vertices;
  u32 directed;
  u32 weight_type;
  u32 weight_bytes;

  // Other layouts; see layouts.cu.
  const Offset* part_start;
  const u32* part_vertex;
  const u32* ell_targets;
  const void* ell_weights;
  const u32* coo_sources;
  const u32* coo_targets;
  const void* coo_weights;
  const Offset* coo_start;
  const Offset* row_rank;
  const u32* row_heads;
  const u32* tile_row;
  u64 coo_arcs;
  u32 ell_width;
  u32 split;

  // The staged piece that is loaded: its rows' vertices, where each starts, and its arcs.
  const u32* piece_vertex;
  const u32* piece_start;
  const u32* piece_targets;
  const void* piece_weights;
  void* piece_rows;  // scratch, 16 bytes a row
  u32* wanted;       // the bitmap of vertices whose arcs the host must send
  u32 piece_count;
  u32 last_piece;

  // Working state. Those marked "two" have a half for this round and a half for the next.
  void* values;
  void* previous;
  u16* marks;    // two
  u32* queues;   // two
  u32* bitmaps;  // two
  u32* far;
  void* hub_pieces;
  double* received;
  double* sent;
  void* control;
  void* report;  // in pinned host memory

  // The configuration.
  u32 sync;
  u32 activation;
  u32 persistent;
  u32 lanes;
  u32 hub_degree;
  u32 local;
  u32 sample;
  u32 alpha;
  u32 beta;
  u32 momentum;
  u32 warm;
  u32 fixed_steps;  // run exactly round_cap rounds
  double width;
  double first_key;
  double damping;
  double tolerance;

  // The query.
  u64 nanoseconds;
  u32 round_cap;
  u32 source;
  u32 fresh;  // this launch starts a query; otherwise it continues one
  u32 start_count;  // of several sources that count as one, or 0; see starts.cuh
  const u32* starts;
  u32 goal;      // 1 more than the only vertex whose value is wanted, or 0
  u32 personal;  // PageRank jumps to the source

  // Setup kernels only.
  Offset* counts;
  Offset* stretch_sums;

  // One neighbour of each vertex, side by side; see core/leads.cuh.
  u32* leads;

  // In-arcs cut into strips of sources; see `in_row`.
  u32 later_strips;
  u32 strip_width;
  u32 core;

  // In-arcs as gaps, and a header for each tile of them; see schedules/packed.cuh.
  const u32* packed;
  const u32* packed_tiles;

  // The leading bytes of two arrays in host memory have a copy on the device; see `nearest`.
  const void* cached_targets_from;
  const void* cached_targets;
  u64 cached_target_bytes;
  const void* cached_weights_from;
  const void* cached_weights;
  u64 cached_weight_bytes;
};

// Where a query stands. Every block holds a copy, and the host reads the last one.
struct State {
  u32 generation;  // barriers passed since the control block was cleared
  u32 epoch;       // phases finished, likewise
  u32 outcome;
  u32 phase;
  u32 step;    // within a phase, for schedules that need several
  u32 pieces;  // the schedule's own
  u32 round;
  u32 count;  // the length of this round's queue
  u32 peak;
  u32 everyone;  // this round visits every vertex, whatever the activation
  u32 pick;
  u32 bucket_round;
  u64 deadline;
  u64 arcs;  // read so far

  // The method's own, which the host does not read. Each union is a word that two methods name
  // differently: NVRTC before 12.8 refuses anonymous structs in one union.
  union {
    u64 earlier_arcs;
    double base;
  };
  union {
    u64 bucket_arcs;
    double mass;
  };
  union {
    double bound, in_sinks;
  };
  union {
    double last_bound, published;
  };
  union {
    double width, threshold;
  };
  double distance, rate, stretch;
};
