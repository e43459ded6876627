// Betweenness centrality where weights are lengths. For a batch of sources at once:
//
// RELAX finds the distances. Only items within `a.width` of the nearest waiting one offer theirs,
// and the others wait in the queue, so few are relaxed twice.
// COUNT gives each item the number of arcs by which shortest paths enter it.
// OUTWARDS counts the paths. An item joins the next level when the last of those arcs has come.
// INWARDS goes back through those levels, as it does without weights.
#include "core/weights.cuh"
#include "methods/brandes.cuh"

// All of an item lies in one sector of memory.
struct alignas(32) Item {
  Paths paths;
  u64 distance;  // the bits of a double, which order as the numbers do
  u32 awaited;
  u32 queued_for;  // a round
};

constexpr u64 ENDLESS = 0x7ff0000000000000ull;

DEVICE Item& item_at(const OwnArgs& a, u32 item) { return static_cast<Item*>(a.paths)[item]; }

// While the distances are sought, `order` holds two queues.
DEVICE u32* items_of_round(const OwnArgs& a, u32 round) {
  return a.order + u64(round & 1) * a.batch * a.vertices;
}

struct WeightedLevel : Level {
  using Level::Level;
  DEVICE Paths& paths(u32 item) const { return item_at(own, item).paths; }
  // Intended race: in RELAX a distance may be falling. Whoever lowers it queues the item again.
  DEVICE u64 distance(u32 item) const { return __ldcg(&item_at(own, item).distance); }

  DEVICE void offer(const Arc<u32> (&arcs)[UNROLL], const Edges& edges, u32 (&ends)[UNROLL],
                    u64 (&offers)[UNROLL], u64 (&known)[UNROLL]) const {
    double lengths[UNROLL];
    EACH_ARC(k) {
      ends[k] = arcs[k].live ? arcs[k].message + edges.target(arcs[k].index) : 0;
      offers[k] = arcs[k].live ? distance(arcs[k].message + arcs[k].origin) : ENDLESS;
    }
    EACH_ARC(k) lengths[k] = arcs[k].live ? any_weight<double>(a, edges, arcs[k].index) : 0;
    EACH_ARC(k) known[k] = arcs[k].live ? distance(ends[k]) : 0;
    EACH_ARC(k) offers[k] = __double_as_longlong(__longlong_as_double(offers[k]) + lengths[k]);
  }

  DEVICE void trace(const Arc<u32> (&arcs)[UNROLL], const Edges& edges, u32 (&ends)[UNROLL],
                    bool (&shortest)[UNROLL]) const {
    u64 offers[UNROLL], known[UNROLL];
    offer(arcs, edges, ends, offers, known);
    EACH_ARC(k) shortest[k] = offers[k] == known[k];
  }
};

struct Relaxing : WeightedLevel {
  u64 nearest = ~0ull;

  using WeightedLevel::WeightedLevel;
  DEVICE u32 vertex(u32 index) { return vertex_of(items_of_round(own, s.round)[index]); }
  DEVICE bool is_near(u64 bits) const { return bits <= u64(__double_as_longlong(at.bound)); }
  DEVICE bool awake(u32 v) const { return is_near(distance(base + v)); }

  // Puts the wanted items, which are at most this far, into the next round's queue once.
  DEVICE void queue(bool (&wanted)[UNROLL], const u32 (&items)[UNROLL],
                    const u64 (&distances)[UNROLL]) {
    const u32 next = s.round + 1;
    u32 before[UNROLL];
    EACH_ARC(k)
      before[k] = wanted[k] ? atomicExch(&item_at(own, items[k]).queued_for, next) : next;
    EACH_ARC(k) {
      if (wanted[k]) nearest = smaller(nearest, distances[k]);
      wanted[k] = before[k] != next;
    }
    append(items_of_round(own, next), grid_tally(a, s).queued, wanted, items);
  }

  DEVICE void keep_far_items() {
    for_each_unrolled(s.count, [&](const u32(&indices)[UNROLL], bool(&far)[UNROLL]) {
      u32 items[UNROLL];
      u64 distances[UNROLL];
      EACH_ARC(k) items[k] = items_of_round(own, s.round)[indices[k]];
      EACH_ARC(k) distances[k] = far[k] ? distance(items[k]) : 0;
      EACH_ARC(k) far[k] = !is_near(distances[k]);
      queue(far, items, distances);
    });
  }

  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
    u32 ends[UNROLL];
    u64 offers[UNROLL], known[UNROLL];
    bool won[UNROLL];
    offer(arcs, edges, ends, offers, known);
    EACH_ARC(k)
      if (offers[k] < known[k]) known[k] = atomicMin(&item_at(own, ends[k]).distance, offers[k]);
    EACH_ARC(k) won[k] = offers[k] < known[k];
    queue(won, ends, offers);
  }
};

struct Counting : WeightedLevel {
  using WeightedLevel::WeightedLevel;
  DEVICE u32 vertex(u32 item) { return vertex_of(item); }
  DEVICE bool awake(u32 v) const { return distance(base + v) != ENDLESS; }

  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
    u32 ends[UNROLL];
    bool shortest[UNROLL];
    trace(arcs, edges, ends, shortest);
    EACH_ARC(k)
      if (shortest[k]) atomicAdd(&item_at(own, ends[k]).awaited, 1u);
  }
};

struct Spreading : WeightedLevel {
  bool overflows = false;

  using WeightedLevel::WeightedLevel;
  DEVICE void visit(const Arc<u32> (&arcs)[UNROLL], const Edges& edges) {
    u32 ends[UNROLL], awaited[UNROLL];
    double counts[UNROLL];
    bool shortest[UNROLL], ready[UNROLL];
    trace(arcs, edges, ends, shortest);
    EACH_ARC(k) counts[k] = shortest[k] ? paths(arcs[k].message + arcs[k].origin).count : 0;
    EACH_ARC(k) awaited[k] = shortest[k] ? atomicAdd(&item_at(own, ends[k]).awaited, ~0u) : 0;
    EACH_ARC(k)
      if (shortest[k]) overflows |= add_paths(at, &paths(ends[k]).count, counts[k]);
    EACH_ARC(k) ready[k] = awaited[k] == 1;
    append(own.order + at.start + s.count, grid_tally(a, s).queued, ready, ends);
  }
};

template <class Schedule> struct WeightedBrandes {
  template <class Op> static DEVICE void sweep(Op& op) {
    Schedule::sweep(op);
    count_into(warp_tally().arcs, op.arcs_read);
  }

  static DEVICE void work(const Args& args, const State& s) {
    const OwnArgs& a = own_args(args);
    const Progress& at = own_state<Progress>(s);
    if (s.phase == SEED) {
      seed(a, at);
      list_sources(a, at, items_of_round(a, s.round));
    } else if (s.phase == RELAX) {
      Relaxing op(a, s);
      if (!s.step) op.keep_far_items();
      sweep(op);
      tally_best(~op.nearest);
    } else if (s.phase == COUNT) {
      Counting op(a, s);
      sweep(op);
      list_sources(a, at, a.order);
    } else if (s.phase == OUTWARDS) {
      Spreading op(a, s);
      sweep(op);
      tally_best(op.overflows);
    } else {
      Inwards<InDouble, WeightedLevel> op(a, s);
      sweep(op);
    }
  }

  static DEVICE void seed(const OwnArgs& a, const Progress& at) {
    if (!at.pivots_done) clear_result(a);
    for_each(batch_sources(a, at) * a.vertices, [&](u32 item) {
      const bool is_source = item % a.vertices == a.pivots[at.pivots_done + item / a.vertices];
      item_at(a, item) = {{first_count(at, is_source), 0}, is_source ? 0 : ENDLESS, 0, 0};
    });
  }

  static DEVICE void list_sources(const OwnArgs& a, const Progress& at, u32* list) {
    for_each(batch_sources(a, at),
             [&](u32 slot) { list[slot] = slot * a.vertices + a.pivots[at.pivots_done + slot]; });
  }

  static DEVICE bool advance(const Args& args, State& s, const Tally& tally) {
    const OwnArgs& a = own_args(args);
    Progress& at = own_state<Progress>(s);
    const u32 sources = batch_sources(a, at);
    if (s.phase == SEED) {
      at.bound = 0, s.count = sources, s.phase = RELAX;
      return true;
    }
    if (Schedule::more(a, s, tally)) return false;
    close_round(s, divide_up(s.count, sources));
    if (s.phase == RELAX && tally.queued) {
      at.bound = __longlong_as_double(~tally.best) + a.width, s.count = tally.queued;
    } else if (s.phase == RELAX) {
      s.count = sources * a.vertices, s.phase = COUNT;
    } else if (s.phase == COUNT) {
      at.level = at.start = 0, s.count = sources, s.phase = OUTWARDS;
    } else {
      after_level(a, s, tally);
    }
    return true;
  }
};

OWN_KERNEL(brandes_degree, WeightedBrandes<ByDegree>)
OWN_KERNEL(brandes_groups, WeightedBrandes<Groups>)
