// Greedy colouring: a vertex takes the least colour that no neighbour has barred.
//
// That is at most its degree, so a vertex needs a bit for each colour up to there. Every vertex's
// first word comes first, since most need no more; the other words follow in the order of the arcs.
#include "methods/countdown.cuh"
#include "methods/luby.cuh"
#include "schedules/push.cuh"

struct Colour {
  static constexpr bool largest_first = true;
  static constexpr u32 alone = 0;

  static DEVICE u32* barred(const Args& a, u32 v, u32 word) {
    return own_args(a).barred + (word ? u64(a.vertices) + (a.offsets[v] >> 5) + word - 1 : v);
  }

  static DEVICE void reset(const Args& a) {
    for_each(a.vertices + (a.arcs >> 5), [&](u64 word) { own_args(a).barred[word] = 0; });
  }

  static DEVICE u32 choose(const Args& a, u32 v) {
    u32 word = 0, free = ~*barred(a, v, 0);
    for (const u32 last = free ? 0 : out_degree(a, v) >> 5; !free && word < last;)
      free = ~*barred(a, v, ++word);
    return 32 * word + __ffs(free) - 1;
  }

  static DEVICE void tell(const Args& a, u32 v, u32 colour) {
    if (colour < 32 || colour <= out_degree(a, v))
      atomicOr(barred(a, v, colour >> 5), bit_of(colour));
  }
};

OWN_KERNEL(countdown_degree, Countdown<Colour, ByDegree>)
OWN_KERNEL(countdown_groups, Countdown<Colour, Groups>)
OWN_KERNEL(countdown_split, Countdown<Colour, Split>)
OWN_KERNEL(luby_degree, Luby<Colour, ByDegree>)
OWN_KERNEL(luby_groups, Luby<Colour, Groups>)
OWN_KERNEL(luby_split, Luby<Colour, Split>)
