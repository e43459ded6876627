// Betweenness centrality for cards on which double is slow. Totals in memory are still doubles,
// which only atomic additions change.
#include "core/float_pair.cuh"
#include "methods/brandes.cuh"

struct InPairs {
  using Real = FloatPair;

  // Counts outgrow a float, but x is at most y, so both fit once y is brought near 1.
  static DEVICE FloatPair ratio(double x, double y) {
    return FloatPair(shifted(x, -exponent_of(y))) / shifted(y, -exponent_of(y));
  }
};

OWN_KERNEL(brandes_degree, Brandes<ByDegree, InPairs>)
OWN_KERNEL(brandes_groups, Brandes<Groups, InPairs>)
