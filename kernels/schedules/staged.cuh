// Staged memory (Sabet et al., Subway): the arcs stay on the host, which sends only those of the
// round's active vertices, packed into pieces that fit.
//
// The kernel marks the vertices that it wants and pauses. The host launches it again for each
// piece, and it pauses after each but the last. An asynchronous configuration repeats a piece
// until none of its rows has anything new to send.
#pragma once
#include "core/arcs.cuh"

struct Staged {
  enum Step { ASK, OPEN, VISIT, REOPEN };

  template <class Message> struct Opened {
    Message message;
    u32 live;
  };

  template <class Op> static DEVICE void sweep(Op& op) {
    if (op.s.step == ASK) ask(op);
    else if (op.s.step == VISIT) visit(op);
    else open(op, op.s.step == REOPEN);
  }

  // `tally.pieces` grows in every step that found a row to work on.
  static DEVICE bool more(const Args& a, State& s, const Tally& tally) {
    bool found = tally.pieces != (s.step == ASK ? 0 : s.pieces);
    s.pieces = tally.pieces;
    if (s.step == VISIT && !a.sync) return s.step = REOPEN, true;
    if (s.step != ASK && found) return s.step = VISIT, true;
    if (s.step == ASK ? !found : a.last_piece) return false;
    s.step = OPEN, s.outcome = PAUSED;
    return true;
  }

  template <class Op> static DEVICE void report_rows(Op& op, bool found) {
    if (__syncthreads_or(found) && threadIdx.x == 0) atomicAdd(&grid_tally(op.a, op.s).pieces, 1);
  }

  template <class Op> static DEVICE void ask(Op& op) {
    const Args& a = op.a;
    bool found = false;
    for (u32 v = thread_index(); v - lane() < a.vertices; v += thread_count()) {
      u32 word = lanes_with(v < a.vertices && op.awake(v) && out_degree(a, v));
      if (lane() == 0) a.wanted[v >> 5] = word;
      found |= word != 0;
    }
    report_rows(op, found);
  }

  template <class Op> static DEVICE void open(Op& op, bool again) {
    const Args& a = op.a;
    auto* rows = static_cast<Opened<typename Op::Message>*>(a.piece_rows);
    bool found = false;
    for_each(a.piece_count, [&](u32 row) {
      u32 v = a.piece_vertex[row];
      Offset degree = a.piece_start[row + 1] - a.piece_start[row];
      bool updated = !a.sync && op.has_update(v);
      typename Op::Message message = 0;
      bool live = (updated || !again) && op.emit(Part{v, v, degree, degree, !again}, message);
      rows[row] = {message, live};
      found |= live;
    });
    report_rows(op, found);
  }

  // A thread takes `a.split` consecutive arcs of the piece.
  template <class Op> static DEVICE void visit(Op& op) {
    const Args& a = op.a;
    auto* rows = static_cast<const Opened<typename Op::Message>*>(a.piece_rows);
    const u32 total = a.piece_start[a.piece_count], parts = divide_up(total, a.split);
    u32 calls = 0;
    for (u32 part = thread_index(); part - lane() < parts; part += thread_count()) {
      u32 index = part < parts ? part * a.split : total, end = smaller(index + a.split, total);
      u32 row = row_holding(a.piece_start, a.piece_count, index);
      while (any_lane(index < end)) {
        Arc<typename Op::Message> arcs[UNROLL];
        EACH_ARC(k) {
          arcs[k] = {};
          if (index >= end) continue;
          if (a.piece_start[row + 1] <= index) ++row;  // no row is empty
          arcs[k] = {rows[row].live != 0, index++, a.piece_vertex[row], rows[row].message};
        }
        op.visit(arcs, Edges{a.piece_targets, a.piece_weights});
      }
      if (overdue(op.s, calls)) return;
    }
  }
};
