// A maximal independent set: a vertex whose turn comes is in, and its neighbours lose theirs.
#include "methods/luby.cuh"
#include "schedules/push.cuh"

struct Member {
  static constexpr bool largest_first = false;
  static constexpr u32 alone = 1;
  static DEVICE void reset(const Args&) {}
  static DEVICE u32 choose(const Args&, u32) { return 1; }
  // Intended race: all who tell v store 0, and neither that nor its old turn is this round's.
  static DEVICE void tell(const Args& a, u32 v, u32) { own_args(a).turns[v] = 0; }
};

OWN_KERNEL(luby_degree, Luby<Member, ByDegree>)
OWN_KERNEL(luby_groups, Luby<Member, Groups>)
OWN_KERNEL(luby_split, Luby<Member, Split>)
OWN_KERNEL(luby_tables, Luby<Member, Tables>)
