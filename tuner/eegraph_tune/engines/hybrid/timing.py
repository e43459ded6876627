"""Builds a schedule: times every segment on the CPU and under each GPU kernel, and chooses."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from time import perf_counter

import numpy as np

from eegraph_tune.algorithms.base import LONGEST_QUERY_SECONDS
from eegraph_tune.engines.hybrid import scheduler
from eegraph_tune.engines.hybrid.gpu_side import DeviceArcs
from eegraph_tune.engines.hybrid.runner import HybridRunner
from eegraph_tune.engines.hybrid.schedule import KERNELS, HybridSchedule, Segment
from eegraph_tune.engines.hybrid.segments import InArcs, cut, segment_count
from eegraph_tune.measure.timing import TimingEffort, repeat, timed

_SEGMENT_EFFORT = TimingEffort(0, 0.0004, 1)
"""Work of over a millisecond is done once. Shorter work is repeated, as a stall would swamp it."""
_ROUND_EFFORT = TimingEffort(0, 0.1, 1)
_TICK = 1e-8
"""What a time counts as, if the clock is too coarse to show it."""


def build(runner: HybridRunner, arcs: InArcs, held: DeviceArcs) -> HybridSchedule:
    began, timer = perf_counter(), _Timer(runner)
    segments = cut(arcs.offsets, segment_count(runner.method.problem.graph))
    cpu = timer.on_cpu(segments)
    on_gpu: dict[int, Segment] = {}
    together = 0.0
    for batch in _batches(segments, held.room):
        held.load(arcs, batch)
        on_gpu |= {segment.first: segment for segment in timer.on_gpu(batch)}
        together += timer.gpu_round([on_gpu[segment.first] for segment in batch])
    segments = [on_gpu.get(segment.first, segment) for segment in segments]
    alone = np.array([getattr(s, f"{s.kernel}_seconds") if s.kernel else 0.0 for s in segments])
    gpu = scheduler.Times(alone, together / max(alone.sum(), _TICK), timer.launch_seconds)
    sizes = np.array([segment.arcs for segment in segments])
    exchange = timer.exchange(segments)
    costs = scheduler.Costs(cpu, gpu, *exchange, runner.exchange.overlaps, sizes, held.room)

    def dealt(chosen: np.ndarray) -> list[Segment]:
        return [
            replace(segment if taken else _given(segment, None), cpu_seconds=float(seconds))
            for segment, taken, seconds in zip(segments, chosen, cpu.alone, strict=True)
        ]

    def round_seconds(chosen: np.ndarray) -> float:
        held.load(arcs, [one for one in dealt(chosen) if one.kernel])
        return timer.whole_round(dealt(chosen))

    proposed = scheduler.proposals(costs)
    chosen = min(proposed, key=round_seconds) if proposed[1:] else proposed[0]
    row = chosen[None]
    expected = (float(part[0]) for part in (cpu.of(~row), gpu.of(row), costs.exchanging(row)))
    schedule = HybridSchedule(tuple(dealt(chosen)), *expected)
    return replace(schedule, build_seconds=perf_counter() - began)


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


def _seconds(work: Callable[[], object], effort: TimingEffort = _SEGMENT_EFFORT) -> float:
    return max(repeat(lambda: timed(work)[0], effort).seconds, _TICK)


class _Timer:
    """Times first rounds. Every round reads every arc, so the later ones cost much the same."""

    def __init__(self, runner: HybridRunner) -> None:
        self._runner = runner
        self._old, self._new = runner.method.array_after(0), runner.method.array_after(1)
        self._scalar = runner.method.scalar(runner.reset(0, LONGEST_QUERY_SECONDS))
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
        cpu, values = self._runner.cpu, self._runner.exchange.values
        assert cpu
        cpu.assign(segments)
        old, new = values[self._old], values[self._new]
        return _seconds(lambda: cpu.sweep(old, new, self._scalar, math.inf))

    def on_gpu(self, segments: Sequence[Segment]) -> Iterator[Segment]:
        """The segments with their times, each under its fastest kernel."""
        self.gpu_round([_given(segment, "warp") for segment in segments])  # fills the cache
        for segment in segments:
            times = [self.gpu_round([_given(segment, kernel)]) for kernel in KERNELS]
            thread, warp, block = times
            best = _given(segment, KERNELS[times.index(min(times))])
            yield replace(best, thread_seconds=thread, warp_seconds=warp, block_seconds=block)

    def gpu_round(self, segments: Sequence[Segment]) -> float:
        """By the device's clock."""
        gpu = self._runner.gpu

        def sweep() -> None:
            gpu.sweep(self._old, self._new, self._scalar, LONGEST_QUERY_SECONDS)
            self._runner.context.wait()

        def device_seconds() -> float:
            self._launches.append(timed(sweep)[0] - gpu.seconds)
            return gpu.seconds

        gpu.assign(segments)
        return max(repeat(device_seconds, _SEGMENT_EFFORT).seconds, _TICK)

    def whole_round(self, segments: Sequence[Segment]) -> float:
        """Both processors at once, as a query runs them."""
        numbers = count()

        def next_round() -> None:
            self._runner.round(next(numbers), self._scalar, perf_counter() + LONGEST_QUERY_SECONDS)

        self._runner.assign(segments)
        next_round()  # a warm-up
        return _seconds(next_round, _ROUND_EFFORT)

    def exchange(self, segments: Sequence[Segment]) -> tuple[float, float]:
        """The seconds of an exchange of two ranges, and what each further range adds."""
        runner, places = self._runner, np.arange(len(segments))

        def both_ways() -> None:
            runner.exchange.fetch(self._old)
            runner.exchange.publish(self._old)
            runner.context.wait()

        def seconds(on_gpu: np.ndarray) -> float:
            runner.assign([*map(_given, segments, ("warp" if one else None for one in on_gpu))])
            both_ways()  # a kernel's first launch loads it
            return _seconds(both_ways)

        halves, by_turns = seconds(places < len(places) // 2), seconds(places % 2 == 0)
        return halves, max(0.0, by_turns - halves) / max(1, len(places) - 2)
