"""A stand-in for your own graph system: shortest paths by delta-stepping, on a DIMACS file.

    python3 delta_stepping.py roads.gr --source 1 --delta 16 --skip-stale

A narrow bucket wastes time on bookkeeping, and a wide one relaxes the same arcs again and again.
The best width depends on the graph. delta_stepping.toml has eegraph-tune find it.
"""

import argparse
import heapq
import math
from pathlib import Path
from time import perf_counter

Rows = list[list[tuple[int, float]]]


def read_dimacs(path: Path) -> Rows:
    rows: Rows = []
    with path.open() as file:
        for line in file:
            if line.startswith("p"):
                rows = [[] for _ in range(int(line.split()[2]) + 1)]
            elif line.startswith("a"):
                _, tail, head, weight = line.split()
                rows[int(tail)].append((int(head), float(weight)))
    return rows


def distances(rows: Rows, source: int, delta: float, skip_stale: bool) -> list[float]:
    best = [math.inf] * len(rows)
    best[source] = 0.0
    buckets, waiting = {0.0: [(source, 0.0)]}, [0.0]
    while waiting:
        for vertex, distance in buckets.pop(heapq.heappop(waiting)):
            if skip_stale and distance > best[vertex]:
                continue
            for head, weight in rows[vertex]:
                if (offer := best[vertex] + weight) < best[head]:
                    best[head], bucket = offer, offer // delta
                    if bucket not in buckets:
                        buckets[bucket] = []
                        heapq.heappush(waiting, bucket)
                    buckets[bucket].append((head, offer))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description="Shortest paths by delta-stepping.")
    parser.add_argument("graph", type=Path)
    parser.add_argument("--source", type=int, required=True)
    parser.add_argument("--delta", type=float, default=16, help="the width of a bucket")
    parser.add_argument("--skip-stale", action="store_true", help="pass over outdated entries")
    given = parser.parse_args()
    rows = read_dimacs(given.graph)
    began = perf_counter()
    best = distances(rows, given.source, given.delta, given.skip_stale)
    milliseconds = 1000 * (perf_counter() - began)
    reached = [distance for distance in best if distance < math.inf]
    print(f"reached {len(reached)} vertices, at distances that sum to {math.fsum(reached)}")
    print(f"search took {milliseconds:.4f} ms")


if __name__ == "__main__":
    main()
