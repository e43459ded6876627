"""Times and meters a program's settings on one graph, or on several samples as one."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from eegraph_tune.errors import CutOff, TuneError
from eegraph_tune.measure import timing
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.measure.records import Measurement, Phase, Trial
from eegraph_tune.measure.worker_session import Job
from eegraph_tune.programs.answers import Answers, NoReference, Start, WrongAnswer
from eegraph_tune.programs.inputs import Input
from eegraph_tune.programs.launcher import Abandoned, Launcher, ProgramRun
from eegraph_tune.programs.program import Setting

FIRST = timing.TimingEffort(0.05, 0.25, 0.02)
FINAL = timing.TimingEffort(0.3, 1.0, 0.01)
FINAL_PASSES = 3
WINDOW_SECONDS = 1.0

Abandon = Callable[[], bool]


@dataclass(frozen=True)
class _Query(Phase):
    """Its time may be a part of a run, while its energy is always that of the whole process."""

    process: Phase | None = None

    @property
    def joules(self) -> float | None:
        return self.process.joules if self.process else None

    @property
    def joules_spread(self) -> float | None:
        return self.process.joules_spread if self.process else None

    @property
    def host_joules(self) -> float | None:
        return self.process.host_joules if self.process else None


class _OnePhase(Trial):
    """A program's setup and download cannot be told from its query."""

    @property
    def metered(self) -> bool:
        return bool(self.query and self.query.power)


class ProgramTrialRunner:
    """A pass runs a setting from each source of each input, and its figure is the mean of those.

    A request that `abandon` ends raises Abandoned, and nothing of it is kept. If the program
    file asks for it, every run's answer is checked against the baseline's.
    """

    def __init__(
        self, session: DeviceSession, launcher: Launcher, job: Job, inputs: Sequence[Input]
    ) -> None:
        self._session, self._launcher, self._job = session, launcher, job
        self._starts = [(str(one.path), start) for one in inputs for start in one.sources or [""]]
        self._verdicts: dict[Setting, Measurement] = {}
        self._processes: dict[Setting, Phase] = {}
        self._pass_seconds: dict[Setting, float] = {}
        self._warm = False
        self._baseline = launcher.program.settings[0]
        self._answers = launcher.program.answer and Answers(launcher.program.answer)

    @property
    def has_sensor(self) -> bool:
        return self._session.meter.obstacle is None

    def trials(self) -> list[Trial]:
        trials: list[Trial] = []
        for setting, verdict in self._verdicts.items():
            query, process = verdict.phase, self._processes.get(setting)
            if query and process and verdict.status == "ok":
                query = _Query(query.seconds, query.spread, query.repeats, process.power, process)
            trials.append(_OnePhase(setting, verdict.status, verdict.reason, query=query))
        return trials

    def time(self, setting: Setting, final: bool, abandon: Abandon) -> None:
        def measure() -> Phase:
            def work() -> float:
                return self._pass(setting, abandon).seconds

            self._learn_answers(setting, abandon)
            if not self._warm:  # the first run of all reads the executable from the disk
                self._run(setting, self._starts[0], abandon)
                self._warm = True
            earlier = [work() for _ in range(FINAL_PASSES * final)]
            return timing.repeat(work, FINAL if final else FIRST, earlier)

        self._verdicts[setting] = self._obtain(setting, "final" if final else "first", measure)

    def meter(self, setting: Setting, abandon: Abandon) -> None:
        sensor = self._session.meter.sensor
        if not (sensor and self.has_sensor):
            return
        found = self._obtain(setting, sensor.name, lambda: self._window(setting, abandon), True)
        if found.status != "ok":
            self._verdicts[setting] = found
        elif found.phase and found.phase.power:
            self._processes[setting] = found.phase

    def _obtain(
        self, setting: Setting, stage: str, measure: Callable[[], Phase], powered: bool = False
    ) -> Measurement:
        def measured() -> Measurement:
            try:
                return Measurement("ok", phase=measure())
            except WrongAnswer as error:
                return Measurement("wrong", str(error))
            except CutOff as error:
                program = self._launcher.program
                # Of the time that a program would have reported, its running time says nothing.
                bound = Phase(program.time_limit / len(self._starts), None, 0)
                return Measurement("cut-off", str(error), None if program.pattern else bound)

        def suffices(found: Measurement) -> bool:
            return not powered or found.status != "ok" or bool(found.phase and found.phase.power)

        try:
            return self._session.obtain(self._job, f"{setting.name}: {stage}", measured, suffices)
        except NoReference as error:
            baseline = f"the baseline, {self._baseline.name}"
            raise TuneError(f"answers cannot be checked against {baseline}: {error}") from error

    def _learn_answers(self, setting: Setting, abandon: Abandon) -> None:
        """Run the baseline where its answer is not known. Call it outside any clock or window."""
        if not self._answers or setting == self._baseline:
            return
        verdict = self._verdicts.get(self._baseline)
        for start in (start for start in self._starts if not self._answers.knows(start)):
            if verdict and verdict.status != "ok":
                raise NoReference(verdict.reason)
            try:
                self._run(self._baseline, start, abandon)
            except TuneError as error:
                raise NoReference(str(error)) from error

    def _run(self, setting: Setting, start: Start, abandon: Abandon) -> ProgramRun:
        run = self._launcher.run(self._launcher.program.arguments(setting, *start), abandon)
        if self._answers and setting == self._baseline:
            self._answers.of_baseline(start, run.answer)
        elif self._answers:
            self._answers.check(start, run.answer)
        return run

    def _pass(self, setting: Setting, abandon: Abandon) -> ProgramRun:
        runs = [self._run(setting, start, abandon) for start in self._starts]
        seconds = self._pass_seconds[setting] = sum(run.process_seconds for run in runs)
        return ProgramRun(fmean(run.seconds for run in runs), seconds / len(runs))

    def _window(self, setting: Setting, abandon: Abandon) -> Phase:
        """The process's time and power, while it is run again and again.

        The window is as long as some whole passes, so it may begin anywhere in the first.
        """
        if abandon():
            raise Abandoned
        self._learn_answers(setting, abandon)
        if setting not in self._pass_seconds:
            self._pass(setting, abandon)
        cycle = self._pass_seconds[setting]
        seconds = max(1, round(WINDOW_SECONDS / cycle)) * cycle
        times: list[float] = []
        over = threading.Event()

        def repeat() -> None:
            with suppress(Abandoned):
                while True:
                    done = self._pass(setting, lambda: over.is_set() or abandon())
                    times.append(done.process_seconds)

        with ThreadPoolExecutor(1) as pool:
            try:
                repeating = pool.submit(repeat)
                power = self._session.meter.window(seconds)
                ended_early = repeating.done()
            finally:
                over.set()
        repeating.result()
        if ended_early:
            raise Abandoned
        timed = timing.summarise(times or [cycle / len(self._starts)])
        return Phase(timed.seconds, timed.spread, timed.repeats, power)
