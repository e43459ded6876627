// SpMV for cards on which double is slow. If it meets a number that is out of a float's reach, a
// second phase does the product again in double.
#include "core/float_pair.cuh"
#include "methods/product.cuh"

struct InPairs {
  using Real = FloatPair;
  // Then a term keeps its digits, and no sum of terms overflows.
  static constexpr int MOST_EXPONENT = 45;
  bool out_of_reach = false;

  DEVICE FloatPair factor(u8 x) { return int(x); }
  DEVICE FloatPair factor(u32 x) { return x; }
  DEVICE FloatPair factor(i64 x) { return factor(double(x)); }

  DEVICE FloatPair factor(float x) {
    note(int(__float_as_uint(x) << 1 >> 24) - int(FLOAT_BIAS), x == 0);
    return x;
  }

  DEVICE FloatPair factor(double x) {
    note(exponent_of(x), !(u64(__double_as_longlong(x)) << 1));
    return x;
  }

  DEVICE void note(int exponent, bool zero) {
    out_of_reach |= !zero && (exponent < -MOST_EXPONENT || exponent > MOST_EXPONENT);
  }

  template <class Weight> DEVICE FloatPair times(const Edges& edges, Offset arc, double entry) {
    if constexpr (__is_empty(Weight)) return factor(entry);
    else return factor(edges.load<Weight>(arc)) * factor(entry);
  }

  DEVICE void hand_in() const { count_into(warp_tally().found, out_of_reach); }
};

template <template <class, class> class Way> struct PairsFirst {
  enum Phase { IN_PAIRS, IN_DOUBLE };

  static DEVICE void work(const Args& a, const State& s) {
    if (s.phase == IN_PAIRS) OnePhase<Way, InPairs>::work(a, s);
    else OnePhase<Way>::work(a, s);
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (!tally.found) return OnePhase<Way>::advance(a, s, tally);
    s.phase = IN_DOUBLE;
    return true;
  }
};

SIZED_KERNEL(product_groups, 256, 4, PairsFirst<ByRows>)
OWN_KERNEL(product_tiles, PairsFirst<ByTiles>)
