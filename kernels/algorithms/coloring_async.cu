// Greedy colouring with no rounds: a vertex waits for its earlier neighbours, not for a barrier.
//
// Vertices of many arcs form chains of thousands. They are sorted, and dealt to the warps in their
// order. So a warp can wait where it is: the earliest uncoloured vertex is always in some warp's
// hands. The others come later and form short chains, so they are polled where they lie.
#include "methods/palettes.cuh"
#include "methods/turn_sort.cuh"

constexpr u32 HUB_DEGREE = 64;  // from which a vertex takes a whole warp

// `s.count` vertices are sorted, and the first `s.pick` of them are hubs.
struct AwaitedColours {
  enum Phase { RESET, COUNT, SUM, SCAN, SCATTER, RANK, IN_TURN, POLL };

  // This and the next return false if the deadline comes first.
  static DEVICE bool colour_hub(const OwnArgs& a, const State& s, u32 v) {
    const Offset begin = a.offsets[v], end = a.offsets[v + 1];
    const u32 degree = end - begin, words = smaller(degree / 32 + 1, a.palette_words);
    u32* barred = WarpQueue::slots(blockDim.x >> 5) + (threadIdx.x >> 5) * a.palette_words;
    WarpPalette palette{a, s, barred, words, turn_key<true>(degree, v)};
    if (!palette.read_row(begin, end)) return false;
    const u32 colour = palette.least_free();
    if (lane() == 0) colour_of(a, v) = colour;
    __syncwarp();
    return true;
  }

  // Each lane goes round its awaited arcs at its own pace, so a long list holds up no short one.
  static DEVICE bool colour_batch(const Args& a, const State& s, bool live, u32 v) {
    LanePalette<u64> palette(a, v, a.offsets[v], live ? out_degree(a, v) : 0);
    u64 unread = 0;
    for (u32 calls = 0; any_lane(palette.awaited);) {
      if (overdue(s, calls)) return false;
      if (!palette.awaited) continue;
      unread = palette.look(a, unread ? unread : palette.awaited);
      if (!palette.awaited) colour_of(a, v) = palette.least_free();
    }
    return true;
  }

  static DEVICE void colour_in_turn(const OwnArgs& a, const State& s) {
    const u32* sorted = TurnSort{a}.sorted();
    const u32 tasks = s.pick + divide_up(s.count - s.pick, 32u);
    u32 task = turn_across_blocks(), calls = 0;
    for (; task < s.pick; task += warp_count())
      if (overdue(s, calls) || !colour_hub(a, s, sorted[task])) return;
    for (; task < tasks; task += warp_count()) {
      const u32 place = s.pick + 32 * (task - s.pick) + lane();
      const bool live = place < s.count;
      if (overdue(s, calls) || !colour_batch(a, s, live, live ? sorted[place] : 0)) return;
    }
  }

  // The note has a bit for each arc that is done with, and above those the barred colours.
  static DEVICE bool attempt(const Args& a, u32 v, u32& note) {
    static_assert(SORTED_DEGREE <= 16, "arcs and colours have half of the note each");
    const Offset begin = __ldg(a.offsets + v), degree = __ldg(a.offsets + v + 1) - begin;
    if (degree >= SORTED_DEGREE) return false;
    LanePalette<u32> palette(a, v, begin, degree);
    palette.awaited &= ~note, palette.barred = note >> 16;
    for (u32 unread = palette.awaited; unread;) unread = palette.look(a, unread);
    if (!palette.awaited) colour_of(a, v) = palette.least_free();
    note = palette.barred << 16 | u16(~palette.awaited);
    return palette.awaited;
  }

  static DEVICE void reset(const Args& a) {
    for_each_unrolled(a.vertices, [&](const u32 (&vertices)[UNROLL], const bool (&live)[UNROLL]) {
      u32 degrees[UNROLL];
      EACH_ARC(k) degrees[k] = out_degree(a, vertices[k]);
      EACH_ARC(k) if (live[k]) static_cast<u32*>(a.values)[vertices[k]] = UNCOLOURED | degrees[k];
    });
  }

  static DEVICE void work(const Args& a, const State& s) {
    const TurnSort sort{own_args(a)};
    if (s.phase == RESET) reset(a), sort.clear();
    if (s.phase == COUNT) {
      u32 sorted = 0, hubs = 0;
      sort.count([&](u32 degree) { ++sorted, hubs += degree >= HUB_DEGREE; });
      count_into(warp_tally().active, sorted);
      count_into(warp_tally().found, hubs);
    }
    if (s.phase == SUM) sort.scan().sum_stretches();
    if (s.phase == SCAN) sort.scan().scan_stretches();
    if (s.phase == SCATTER) sort.scatter();
    if (s.phase == RANK) sort.rank(s.count);
    if (s.phase == IN_TURN) colour_in_turn(own_args(a), s);
    if (s.phase == POLL)
      poll(a, s, [&](bool waits, u32 v, u32& note) { return waits && attempt(a, v, note); });
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    if (s.phase == COUNT) s.count = tally.active, s.pick = tally.found;
    if (s.phase == POLL) close_round(s, a.vertices), s.outcome = DONE;
    s.phase = own_args(a).buckets ? s.phase + 1 : POLL;
    return true;
  }
};

OWN_KERNEL(choose, AwaitedColours)
SIZED_KERNEL(choose_crowded, 512, 3, AwaitedColours)
