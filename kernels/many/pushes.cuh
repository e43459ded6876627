// Personalised PageRank by local pushing, whose cost follows what it touches. A team has a slot's
// arrays to itself, as in search.cuh, and leaves its cells as zeros.
//
// A vertex's rank is 1 - damping times all that it has received. It joins the next round when what
// it has not passed on grows past epsilon times its arcs. A sink passes it back to the source.
#pragma once
#include "core/weights.cuh"
#include "many/teams.cuh"

constexpr u32 MAXIMA = 256;

template <class Team> struct Pushes {
  enum Phase { START, PUBLISH, PUSH, GATHER, CUT, COLLECT };

  struct alignas(16) Cell {
    double received, sent;
  };

  struct Progress {
    u64 least;  // the bits of a rank that at least `top` vertices have
    u32 touched;
  };

  const OwnArgs& a;
  const State& s;
  const Progress p;
  const u64 base;  // of the slot's part of each array
  const u32 source;
  Cell* const cells;
  u32* const touched;
  double* const amounts;  // what each of the round's vertices sends; later, each touched one's rank
  u64* const maxima;

  DEVICE Pushes(const Args& args, const State& s)
      : a(own_args(args)), s(s), p(own_state<Progress>(s)), base(u64(s.pick) * a.vertices),
        source(a.sources[s.pick]), cells(static_cast<Cell*>(a.values) + base),
        touched(a.touched + base), amounts(static_cast<double*>(a.pending_keys) + base),
        maxima(static_cast<u64*>(a.of_slots) + s.pick * MAXIMA) {}

  DEVICE u32* list(u32 round) const { return a.pending + 2 * base + u64(round & 1) * a.vertices; }

  DEVICE void start() const {
    if (Team::thread() == 0) cells[source].received = 1, touched[0] = list(0)[0] = source;
    for (u32 i = Team::thread(); i < MAXIMA; i += Team::threads()) maxima[i] = 0;
  }

  // A sink's amount is negative.
  DEVICE void publish() const {
    for (u32 i = Team::thread(); i < s.count; i += Team::threads()) {
      const u32 v = list(s.round)[i];
      const double received = __ldcg(&cells[v].received);
      const double outflow = a.out_weights ? a.out_weights[v] : double(out_degree(a, v));
      amounts[i] = a.damping * (received - __ldcg(&cells[v].sent)) / (outflow ? outflow : -1);
      cells[v].sent = received;
    }
  }

  // `sent` stands still in this phase, so exactly one addition takes a vertex past its limit.
  template <int N> DEVICE void deliver(const u32 (&ends)[N], const double (&shares)[N]) const {
    double before[N], sent[N], most[N];
    bool first[N], crossed[N];
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const bool live = shares[k] > 0;
      before[k] = live ? atomicAdd(&cells[ends[k]].received, shares[k]) : 0;
      sent[k] = live ? __ldcg(&cells[ends[k]].sent) : 0;
      most[k] = a.epsilon * larger<Offset>(1, out_degree(a, ends[k]));
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      first[k] = shares[k] > 0 && before[k] == 0;
      crossed[k] = before[k] - sent[k] <= most[k] && before[k] + shares[k] - sent[k] > most[k];
    }
    append(touched + p.touched, Team::tally(a, s).pieces, first, ends);
    append(list(s.round + 1), Team::tally(a, s).queued, crossed, ends);
  }

  DEVICE void push() const {
    const auto open = [&](bool valid, u32 index, bool leads, u32& v, Key& message) {
      const double amount = valid ? amounts[index] : 0;
      v = valid ? list(s.round)[index] : 0, message = bits_of(amount);
      if (any_lane(leads && amount < 0)) deliver({source}, {amount < 0 ? -amount : 0});
      return amount > 0;
    };
    expand_list<Team>(a, s, open, [&](const Arc<Key>(&arcs)[UNROLL]) {
      u32 ends[UNROLL];
      double shares[UNROLL];
      EACH_ARC(k) {
        ends[k] = arcs[k].live ? __ldg(a.targets + arcs[k].index) : 0;
        const double weight = arcs[k].live ? any_weight<double>(a, csr_edges(a), arcs[k].index) : 0;
        shares[k] = arcs[k].live ? from_bits(arcs[k].message) * weight : 0;
      }
      deliver(ends, shares);
    });
  }

  DEVICE void gather() const {
    u64 largest = 0;
#pragma unroll 4
    for (u32 i = Team::thread(); i < p.touched; i += Team::threads()) {
      const u32 v = touched[i];
      const bool wanted = !a.goal_count || has_bit(a.goal_bits, v);
      const double rank = wanted ? (1 - a.damping) * __ldcg(&cells[v].received) : 0;
      amounts[i] = rank, cells[v] = {0, 0};
      largest = larger<u64>(largest, bits_of(rank));
    }
    if (largest) atomicMax(maxima + Team::thread() % MAXIMA, largest);
  }

  // The maxima are ranks of different vertices, so few ranks beyond the top exceed the top-th of them.
  DEVICE void cut() const {
    u64 least = 0;
    for (u32 i = Team::thread(); a.top && i < MAXIMA; i += Team::threads()) {
      const u64 own = __ldcg(maxima + i);
      u32 no_smaller = 0;
#pragma unroll 16
      for (u32 other = 0; other < MAXIMA; ++other) no_smaller += __ldcg(maxima + other) >= own;
      if (no_smaller >= a.top) least = larger(least, own);
    }
    tally_best(least);
  }

  // Lists the places, among the touched vertices, of those that the host is sent.
  DEVICE void collect() const {
    for (u32 i = Team::thread(); i - lane() < p.touched; i += Team::threads()) {
      const bool wanted = i < p.touched && bits_of(amounts[i]) >= larger(p.least, 1ull);
      append(list(0), Team::tally(a, s).queued, {wanted}, {i});
    }
  }

  static DEVICE void work(const Args& a, const State& s) {
    const Pushes own(a, s);
    if (s.phase == START) own.start();
    else if (s.phase == PUBLISH) own.publish();
    else if (s.phase == PUSH) own.push();
    else if (s.phase == GATHER) own.gather();
    else if (s.phase == CUT) own.cut();
    else own.collect();
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally& tally) {
    Progress& p = own_state<Progress>(s);
    if (s.phase == START) p.touched = s.count = 1;
    if (s.phase == CUT) p.least = tally.best;
    if (s.phase == PUSH) {
      close_round(s, s.count);
      p.touched += tally.pieces, s.count = tally.queued;
    }
    if (s.phase == COLLECT) {
      Record& record = own_args(a).records[s.pick];
      record.listed = tally.queued, record.rounds = s.round, s.outcome = DONE;
    }
    s.phase = s.phase == PUSH && s.count ? PUBLISH : s.phase + 1;
    return true;
  }
};

DEVICE Listing collected_row(const OwnArgs& a, u64 base, u32 index) {
  const u64 place = base + a.pending[2 * base + index];
  return {static_cast<const double*>(a.pending_keys)[place], a.touched[place]};
}
