"""Builds a schedule: times every segment on the CPU and under each GPU kernel, and chooses."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median
from time import perf_counter

import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS
from eegraph_tune.engines.hybrid import scheduler
from eegraph_tune.engines.hybrid.gpu_side import DeviceArcs
from eegraph_tune.engines.hybrid.runner import Sides
from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule, Segment
from eegraph_tune.engines.hybrid.segments import InArcs, cut, segment_count

_TRIES, _REPEAT_SECONDS = 3, 0.001
_TICK = 1e-8
"""What a time counts as, if the clock is too coarse to show it."""


def build(sides: Sides, arcs: InArcs, held: DeviceArcs) -> HybridSchedule:
    began, timer = perf_counter(), _Timer(sides)
    segments = cut(arcs.offsets, segment_count(sides.method.problem.graph))
    cpu = timer.on_cpu(segments)
    on_gpu: dict[int, Segment] = {}
    together = 0.0
    for batch in _batches(segments, held.room):
        held.load(arcs, batch)
        timed = timer.on_gpu(batch)
        together += timer.gpu_round(timed)
        on_gpu |= {segment.first: segment for segment in timed}
    segments = [on_gpu.get(segment.first, segment) for segment in segments]
    alone = np.array([getattr(s, f"{s.kernel}_seconds") if s.kernel else 0.0 for s in segments])
    gpu = scheduler.Times(alone, together / max(alone.sum(), _TICK), timer.launch_seconds)
    sizes = np.array([segment.arcs for segment in segments])
    exchange = timer.exchange(segments)
    costs = scheduler.Costs(cpu, gpu, *exchange, sides.exchange.overlaps, sizes, held.room)

    def dealt(chosen: np.ndarray) -> list[Segment]:
        return [
            replace(segment if taken else _given(segment, None), cpu_seconds=float(seconds))
            for segment, taken, seconds in zip(segments, chosen, cpu.alone, strict=True)
        ]

    def rehearsed(chosen: np.ndarray) -> float:
        held.load(arcs, [one for one in dealt(chosen) if one.kernel])
        return timer.whole_round(dealt(chosen))

    proposed = scheduler.proposals(costs)
    chosen = min(proposed, key=rehearsed) if proposed[1:] else proposed[0]
    row = chosen[None]
    expected = (float(part[0]) for part in (cpu.of(~row), gpu.of(row), costs.exchanging(row)))
    return replace(
        HybridSchedule(tuple(dealt(chosen)), *expected), build_seconds=perf_counter() - began
    )


def _batches(segments: Sequence[Segment], room: int) -> Iterator[list[Segment]]:
    """As many at a time as the device holds. One that it cannot hold at all is left out."""
    batch: list[Segment] = []
    for segment in segments:
        if segment.arcs > room:
            continue
        if segment.arcs + sum(one.arcs for one in batch) > room:
            yield batch
            batch = []
        batch.append(segment)
    if batch:
        yield batch


def _given(segment: Segment, kernel: str | None) -> Segment:
    return replace(segment, processor="gpu" if kernel else "cpu", kernel=kernel)


def _least(timed: Callable[[], float]) -> float:
    """Short work is tried a few times, since a stall would swamp it."""
    times = [timed()]
    while len(times) < _TRIES and sum(times) < _REPEAT_SECONDS:
        times.append(timed())
    return max(min(times), _TICK)


class _Timer:
    """Times first rounds. Every round reads every arc, so the later ones cost much the same."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._old, self._new = sides.method.array_after(0), sides.method.array_after(1)
        self._scalar = sides.method.scalar(sides.reset(0, LONGEST_QUERY_SECONDS))
        self._launches: list[float] = []

    @property
    def launch_seconds(self) -> float:
        """What a launch and a wait add to the device's own time."""
        return max(0.0, min(self._launches, default=0.0))

    def on_cpu(self, segments: Sequence[Segment]) -> scheduler.Times:
        self._cpu_round(segments)  # starts the threads, and faults a mapped graph in
        alone = np.array([self._cpu_round([segment]) for segment in segments])
        return scheduler.Times(alone, self._cpu_round(segments) / alone.sum())

    def _cpu_round(self, segments: Sequence[Segment]) -> float:
        cpu, values = self._sides.cpu, self._sides.exchange.values
        assert cpu
        cpu.assign(segments)

        def timed() -> float:
            began = perf_counter()
            cpu.sweep(values[self._old], values[self._new], self._scalar, math.inf)
            return perf_counter() - began

        return _least(timed)

    def on_gpu(self, segments: Sequence[Segment]) -> list[Segment]:
        """The segments with their times, each under its fastest kernel."""
        self.gpu_round([_given(segment, "warp") for segment in segments])  # fills the cache
        timed = []
        for segment in segments:
            times = [self.gpu_round([_given(segment, kernel)]) for kernel in KERNELS]
            thread, warp, block = times
            best = _given(segment, KERNELS[times.index(min(times))])
            timed.append(
                replace(best, thread_seconds=thread, warp_seconds=warp, block_seconds=block)
            )
        return timed

    def gpu_round(self, segments: Sequence[Segment]) -> float:
        gpu = self._sides.gpu
        gpu.assign(segments)

        def timed() -> float:
            began = perf_counter()
            gpu.sweep(self._old, self._new, self._scalar, LONGEST_QUERY_SECONDS)
            self._sides.context.wait()
            self._launches.append(perf_counter() - began - gpu.seconds)
            return gpu.seconds

        return _least(timed)

    def whole_round(self, segments: Sequence[Segment]) -> float:
        """Both processors at once, as a query runs them. The first round only warms them up."""
        self._sides.assign(segments)
        times = []
        for number in range(1 + _TRIES):
            began = perf_counter()
            self._sides.round(number, self._scalar, began + LONGEST_QUERY_SECONDS)
            times.append(perf_counter() - began)
        return median(times[1:])

    def exchange(self, segments: Sequence[Segment]) -> tuple[float, float]:
        """The seconds of an exchange of two ranges, and what each further range adds."""
        count = len(segments)
        halves = self._exchange(segments, lambda place: place < count // 2)
        by_turns = self._exchange(segments, lambda place: place % 2 == 0)
        return halves, max(0.0, by_turns - halves) / max(1, count - 2)

    def _exchange(self, segments: Sequence[Segment], on_gpu: Callable[[int], bool]) -> float:
        sides = self._sides
        sides.assign([_given(s, "warp" if on_gpu(at) else None) for at, s in enumerate(segments)])

        def timed() -> float:
            began = perf_counter()
            sides.exchange.fetch(self._old)
            sides.exchange.publish(self._old)
            sides.context.wait()
            return perf_counter() - began

        timed()  # a kernel's first launch loads it
        return _least(timed)
