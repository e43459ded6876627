// The GPU's side of SSSP by Bellman-Ford in place. Its first sum counts the vertices that improve.
#include "hybrid/sweep.cuh"
#include "methods/order.cuh"

struct Distances {
  using Total = VALUE;
  using Own = VALUE;
  const OwnArgs& a;
  u32 improved = 0;

  static DEVICE Total nothing() { return Smallest<Total>::worst(); }
  static DEVICE Total combine(Total x, Total y) { return smaller(x, y); }
  DEVICE Total* distances() const { return static_cast<Total*>(a.new_values); }
  DEVICE Own own(u32 v) const { return distances()[v]; }
  DEVICE void begin(u32 v) { distances()[v] = v == a.source ? 0 : nothing(); }
  DEVICE void hand_in() const { count_into(warp_tally().sums[0], improved); }

  // Only the integer that stands for infinity can wrap around.
  DEVICE Total term(const Edges& edges, Offset arc) const {
    // Intended race: either distance will do, since a change brings another round.
    const Total distance = distances()[edges.target(arc)];
    return larger<Total>(distance, distance + edges.weight<Total>(a, arc));
  }

  DEVICE void settle(u32 v, Own own, Total total) {
    if (total < own) distances()[v] = total, ++improved;
  }
};

HYBRID_KERNELS(Distances)
