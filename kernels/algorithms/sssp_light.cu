// Near-far shortest paths that pass over most heavy arcs, on a graph where nearly all vertices lie
// within a short band of distances. The light arcs are copied to rows of their own.
//
// Once the search has begun to spread, at distance f, it pushes along light arcs only. That is exact
// up to a ceiling of f plus the heaviest light weight. The few vertices past the ceiling then pull
// along all their arcs, and the search goes on as usual among them.
#include "core/copy.cuh"
#include "core/own.cuh"
#include "methods/relax.cuh"

struct OwnArgs : Args {
  Offset* light_offsets;
  u32* light_targets;
  void* light_weights;
  double heaviest_light;
  u64 spreading_arcs;  // read when the search counts as spreading
};

using Value = VALUE;

struct Distance : Smallest<Value> {
  static DEVICE Value initial(u32 v, u32 source) { return v == source ? 0 : worst(); }
  static DEVICE Value offer(Value distance, Value weight) { return distance + weight; }
};

struct LightFirst {
  using Plain = PushRelax<Distance, ByDegree>;
  enum Phase { RELAX = Plain::RELAX, REFILL = Plain::REFILL, FORGET, PULL };
  enum Stage { EARLY, LIGHT, LATE };  // in `s.pick`; `s.distance` is the ceiling

  // A late vertex need push only if it has a late neighbour, which only an undirected row shows.
  struct Puller : Operator {
    using Message = Value;
    static constexpr bool uses_origin = true;
    using Operator::Operator;

    // Intended race: a late value may be falling, but not under the ceiling, and whoever reads it
    // is among the neighbours that it will push to.
    DEVICE Value known(u32 v) const { return static_cast<const Value*>(a.values)[v]; }
    DEVICE bool awake(u32 v) const { return Distance::key(known(v)) > s.distance; }

    DEVICE bool emit(const Part& part, Value& message) {
      message = known(part.vertex), arcs_read += part.arcs;
      return true;
    }

    DEVICE void visit(const Arc<Value> (&arcs)[UNROLL], const Edges& edges) {
      Value weights[UNROLL], others[UNROLL];
      EACH_ARC(k) weights[k] = arcs[k].live ? edges.weight<Value>(a, arcs[k].index) : 0;
      EACH_ARC(k) others[k] = arcs[k].live ? known(edges.target(arcs[k].index)) : 0;
      EACH_ARC(k) {
        if (!arcs[k].live) continue;
        const u32 v = arcs[k].origin;
        const Value offer = Distance::offer(others[k], weights[k]);
        if (others[k] != Distance::worst() && offer < arcs[k].message)
          Distance::improve(static_cast<Value*>(a.values) + v, offer);
        const bool pushes = a.directed || Distance::key(others[k]) >= s.distance;
        if (pushes && !(a.far[v >> 5] & bit_of(v))) atomicOr(a.far + (v >> 5), bit_of(v));
      }
    }
  };

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& own = own_args(args);
    Args a = args;
    if (s.phase == FORGET) return for_each(bitmap_words(a.vertices), [&](u32 at) { a.far[at] = 0; });
    if (s.phase == PULL) {
      a.offsets = a.in_offsets, a.targets = a.in_targets, a.weights = a.in_weights, a.local = 0;
      Puller puller(a, s);
      ByDegree::sweep(puller);
      return count_into(warp_tally().arcs, puller.arcs_read);
    }
    if (s.pick == LIGHT)
      a.offsets = own.light_offsets, a.targets = own.light_targets, a.weights = own.light_weights;
    Plain::work(a, s);
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    if (s.phase == FORGET) return s.phase = PULL, true;
    if (s.phase == PULL) {
      if (ByDegree::more(a, s, tally)) return false;
      s.pick = LATE, s.phase = REFILL;
      s.last_bound = -1, s.width = larger(s.width, a.heaviest_light), s.bound = s.distance + s.width;
      return true;
    }
    const bool at_ceiling = s.pick == LIGHT && s.bound >= s.distance;
    const bool relaxed = s.phase == RELAX;
    if (!Plain::advance(a, s, tally)) return false;
    if (s.pick == EARLY) {
      if (relaxed && s.phase == REFILL) {  // a wide bucket would blur f
        s.width = smaller(s.width, larger(a.width, a.heaviest_light / 8));
        s.bound = s.last_bound + s.width;
      }
      if (s.outcome != DONE && s.arcs + tally.arcs > a.spreading_arcs)
        s.pick = LIGHT, s.distance = s.last_bound + a.heaviest_light;
    }
    if (s.pick != LIGHT) return true;
    if (s.outcome == DONE || (at_ceiling && s.phase == REFILL)) s.outcome = RUNNING, s.phase = FORGET;
    s.bound = smaller(s.bound, s.distance);
    return true;
  }
};

OWN_KERNEL(push_light, LightFirst)

// Setup. Each warp takes one stretch of the arcs, 32 at a time.

#define SETUP(name) extern "C" __global__ void __launch_bounds__(1024, 1) name(const OwnArgs a)

DEVICE u64 stretch_arcs(const Args& a) { return 32 * (a.arcs / 32 / warp_count() + 1); }

// Shows `body` the first of each 32 arcs, and which of them are light. The last 32 hold no arc or few.
template <class Body> DEVICE void for_stretch(const OwnArgs& a, Body body) {
  if (threadIdx.x == 0) block().cached_weights = {};
  __syncthreads();
  const u64 begin = warp_index() * stretch_arcs(a), end = smaller(begin + stretch_arcs(a), a.arcs + 1);
  for (u64 first = begin; first < end; first += 32 * UNROLL) {
    bool light[UNROLL];
    EACH_ARC(k) {
      const u64 arc = first + 32 * k + lane();
      light[k] = arc < smaller(end, a.arcs) && csr_edges(a).weight<Value>(a, arc) <= a.heaviest_light;
    }
    EACH_ARC(k) if (first + 32 * k < end) body(first + 32 * k, lanes_with(light[k]));
  }
}

SETUP(count_light) {
  Offset count = 0;
  for_stretch(a, [&](u64, u32 lights) { count += __popc(lights); });
  if (lane() == 0) a.stretch_sums[warp_index()] = count;
}

SETUP(copy_light) {
  Offset before = 0;
  for (u32 warp = lane(); warp < warp_index(); warp += 32) before += a.stretch_sums[warp];
  before = warp_sum(before);
  const Offset begin = smaller(warp_index() * stretch_arcs(a), a.arcs);
  u32 row = begin ? row_holding(a.offsets, a.vertices + 1, begin - 1) + 1 : 0;
  for_stretch(a, [&](u64 first, u32 lights) {
    if (lights >> lane() & 1) {
      const Offset place = before + __popc(lights & lanes_below());
      a.light_targets[place] = a.targets[first + lane()];
      copy_bytes(a.weight_bytes, a.light_weights, place, a.weights, first + lane());
    }
    for (u32 starting = 32; starting == 32; row += starting) {
      const u64 at = row + lane() <= a.vertices ? a.offsets[row + lane()] - first : 32;
      if (at < 32) a.light_offsets[row + lane()] = before + __popc(lights & ((1u << at) - 1));
      starting = __popc(lanes_with(at < 32));
    }
    before += __popc(lights);
  });
}
