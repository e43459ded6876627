// Floyd-Warshall: round k lets paths pass through vertex k, or through the kth group of vertices.
#pragma once
#include "methods/matrix.cuh"

// A way has `rounds(a)`, `STEPS` phases a round, and `step(matrix, round, number)`.
template <class Way> struct FloydWarshall {
  enum Phase { RESET, SEED, FINISH, FIRST_STEP };

  static DEVICE void work(const Args& a, const State& s) {
    const Matrix matrix(a);
    if (s.phase >= FIRST_STEP) return Way::step(matrix, s.round, s.phase - FIRST_STEP);
    if (s.phase == RESET) return matrix.reset();
    if (s.phase == FINISH) return matrix.finish();
    for_each(Offset(a.arcs), [&](Offset arc) {
      const u32 row = row_holding(a.offsets, a.vertices, arc);
      matrix.at(row, a.targets[arc]) = any_weight<Value>(a, csr_edges(a), arc);
    });
  }

  static DEVICE bool advance(const Args& a, State& s, const Tally&) {
    if (s.phase == FINISH) return s.outcome = DONE, true;
    if (s.phase == SEED) return s.arcs = a.arcs, s.phase = FIRST_STEP, true;
    if (++s.phase < FIRST_STEP + Way::STEPS) return true;
    close_round(s, a.vertices);
    s.phase = s.round < Way::rounds(a) ? FIRST_STEP : FINISH;
    return true;
  }
};

// A thread an entry. Row and column k do not change in round k, so it can work in place.
struct ByEntries {
  static constexpr u32 STEPS = 1;
  static DEVICE u32 rounds(const Args& a) { return a.vertices; }

  static DEVICE void step(const Matrix& matrix, u32 k, u32) {
    for_each(matrix.size * matrix.size, [&](u32 place) {
      const u32 row = place / matrix.size, column = place - row * matrix.size;
      const Value first = matrix.at(row, k);
      if (first != Matrix::far()) matrix.improve(row, column, first + matrix.at(k, column));
    });
  }
};

// A block of 16 by 16 threads for each tile (Venkataraman et al.). A round closes the tile on the
// diagonal, then improves the others in its row and column through it, then all the rest.
template <u32 TILE> struct ByTiles {
  static constexpr u32 STEPS = 3, SIDE = 16, THREADS = SIDE * SIDE;
  static constexpr u32 OWN = TILE / SIDE;  // a thread holds this many rows, and as many columns
  static constexpr u32 DEPTH = 32;         // vertices to pass through that are staged at once

  template <u32 N> struct alignas(N * sizeof(Value) < 16 ? 8 : 16) Run {
    Value at[N];
  };

  struct Staging {
    Run<4> to[TILE][DEPTH / 4];
    Run<OWN> from[DEPTH][SIDE];
  };

  template <class T> static DEVICE T& shared() {
    return *reinterpret_cast<T*>(shared_bytes() + BLOCK_SHARED_BYTES);
  }

  static DEVICE u32 rounds(const Args& a) { return divide_up(a.vertices, TILE); }

  static DEVICE void step(const Matrix& matrix, u32 round, u32 number) {
    if (number == 0) return blockIdx.x ? void() : close(matrix, round * TILE);
    const u32 others = divide_up(matrix.size, TILE) - 1;
    for (u32 tile = blockIdx.x; tile < others * (number == 1 ? 2 : others); tile += gridDim.x) {
      u32 row = tile / others, column = tile % others;
      column += column >= round;
      if (number == 2) row += row >= round;
      else if (row) row = column, column = round;
      else row = round;
      pass_through(matrix, row * TILE, column * TILE, round * TILE);
    }
  }

  static DEVICE void close(const Matrix& matrix, u32 corner) {
    auto& tile = shared<Value[TILE][TILE]>();
    const u32 column = threadIdx.x % TILE, first = threadIdx.x / TILE;
    constexpr u32 STRIDE = THREADS / TILE, ROWS = TILE / STRIDE;
    Value own[ROWS];
#pragma unroll
    for (u32 i = 0; i < ROWS; ++i)
      tile[first + i * STRIDE][column] = own[i] =
          matrix.read(corner + first + i * STRIDE, corner + column);
    for (u32 k = 0; k < TILE; ++k) {
      __syncthreads();
      const Value onwards = tile[k][column];
      Value through[ROWS];
#pragma unroll
      for (u32 i = 0; i < ROWS; ++i) through[i] = tile[first + i * STRIDE][k] + onwards;
#pragma unroll
      for (u32 i = 0; i < ROWS; ++i)
        if (through[i] < own[i]) tile[first + i * STRIDE][column] = own[i] = through[i];
    }
#pragma unroll
    for (u32 i = 0; i < ROWS; ++i)
      matrix.improve(corner + first + i * STRIDE, corner + column, own[i]);
  }

  static DEVICE void stage(const Matrix& matrix, u32 top, u32 left, u32 via) {
    Staging& staged = shared<Staging>();
    __syncthreads();
#pragma unroll
    for (u32 turn = 0; turn < TILE * DEPTH / THREADS; ++turn) {
      const u32 place = turn * THREADS + threadIdx.x;
      const u32 row = place / DEPTH, k = place % DEPTH, j = place / TILE, column = place % TILE;
      staged.to[row][k / 4].at[k % 4] = matrix.read(top + row, via + k);
      staged.from[j][column % SIDE].at[column / SIDE] = matrix.read(via + j, left + column);
    }
    __syncthreads();
  }

  static DEVICE void pass_through(const Matrix& matrix, u32 top, u32 left, u32 via) {
    const Staging& staged = shared<Staging>();
    const u32 x = threadIdx.x % SIDE, y = threadIdx.x / SIDE * OWN;
    Value best[OWN][OWN];
#pragma unroll
    for (u32 i = 0; i < OWN * OWN; ++i) best[i / OWN][i % OWN] = Matrix::far();
    for (u32 done = 0; done < TILE; done += DEPTH) {
      stage(matrix, top, left, via + done);
#pragma unroll 2
      for (u32 four = 0; four < DEPTH / 4; ++four) {
        Run<4> to[OWN];
#pragma unroll
        for (u32 i = 0; i < OWN; ++i) to[i] = staged.to[y + i][four];
#pragma unroll
        for (u32 k = 0; k < 4; ++k) {
          const Run<OWN> from = staged.from[4 * four + k][x];
#pragma unroll
          for (u32 i = 0; i < OWN * OWN; ++i) {
            Value& entry = best[i / OWN][i % OWN];
            entry = smaller<Value>(entry, to[i / OWN].at[k] + from.at[i % OWN]);
          }
        }
      }
    }
    Value old[OWN][OWN];
#pragma unroll
    for (u32 i = 0; i < OWN * OWN; ++i)
      old[i / OWN][i % OWN] = matrix.read(top + y + i / OWN, left + x + i % OWN * SIDE);
#pragma unroll
    for (u32 i = 0; i < OWN * OWN; ++i)  // outside the matrix, nothing is nearer than far
      if (best[i / OWN][i % OWN] < old[i / OWN][i % OWN])
        matrix.at(top + y + i / OWN, left + x + i % OWN * SIDE) = best[i / OWN][i % OWN];
  }
};
