"""The pipeline for a user's program: sample, write, profile, validate, and hand over a profile."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import changed
from eegraph_tune.algorithms.registry import algorithm_named
from eegraph_tune.engines.base import MemoryPlan
from eegraph_tune.engines.planning import Plan
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.measure.worker_session import Job
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.profiles.store import open_store
from eegraph_tune.programs.contest import in_order, select_best
from eegraph_tune.programs.device import environment, open_device
from eegraph_tune.programs.inputs import write_input
from eegraph_tune.programs.launcher import Launcher
from eegraph_tune.programs.program import Program, Setting
from eegraph_tune.programs.trial_runner import ProgramTrialRunner
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.race import judge
from eegraph_tune.tune import samples
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.notes import on_samples
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.scope import Problems
from eegraph_tune.tune.workload import workload_of
from eegraph_tune.tune.write_up import FinishedRun, write_up

ALGORITHM = "program"
"""What stands for the algorithm in a profile."""
SHORTLIST = 4

_SAMPLE_SHARE = 0.4


@dataclass(frozen=True)
class ProgramTuner:
    program: Program

    def check(self, request: Request) -> None:
        """Refuse the options that only the built-in algorithms could follow."""
        for flag, given in (
            ("--algorithm", request.algorithms),
            *((f"--{name}", True) for name in changed(request.parameters) | {**request.by_vertex}),
            ("--sources", request.source_file),
            ("--targets", request.targets),
            ("--config", request.configs),
            ("--instant", request.instant),
            ("--together", request.together),
            ("--queries ALGORITHM=N", request.own_queries),
            ("--memory", request.memory_modes),
            ("--device-memory", request.engine.memory_limit),
            ("--managed", request.engine.managed),
            ("--search optuna", request.search == "optuna"),
        ):
            if given:
                raise InputError(f"{flag} is for the built-in algorithms, not for --program")
        if request.sources and not self.program.takes_source:
            raise InputError(f"--source is given, but {self.program.path} never uses {{source}}")

    def recommend(self, graph: Graph, name: str, request: Request) -> Profile:
        """Find the program's best setting, and log the run under the graph's `name`."""
        self.check(request)
        program, engine = self.program, request.engine
        notes = [f"no learned model applies to your own program, and its {program.on_answers}"]
        notes += engine.notes
        workload = workload_of(graph, request)
        sources = workload.sources
        # A program's memory cannot be planned, so the graph is sampled as one that fits.
        plan = Plan(Problem(graph, algorithm_named("bfs")), (), {}, list(program.settings))
        drawn = samples.draw(graph, [plan], sources, request)
        notes += on_samples(graph, [plan], drawn, request)

        with (
            tempfile.TemporaryDirectory(prefix="eegraph-tune-") as folder,
            open_store() as store,
            open_device(engine, store, request.fresh, program.digest()) as session,
            Launcher(program, environment(engine), folder) as launcher,
        ):

            def runner(stem: str, parts: Sequence[tuple[Graph, list[int]]]) -> ProgramTrialRunner:
                parts = [(part, starts * program.takes_source) for part, starts in parts]
                inputs = [
                    write_input(*part, program.format, Path(folder, f"{stem}{at or ''}"), notes)
                    for at, part in enumerate(parts)
                ]
                graphs = "+".join(session.fingerprint(part) for part, _ in parts)
                every_start = tuple(start for _, starts in parts for start in starts)
                job = Job(
                    graphs, ALGORITHM, every_start, (("tolerance", 0),)
                )  # as the store has it
                return ProgramTrialRunner(session, launcher, job, inputs)

            on_full = request.validates or not drawn.drawn
            findings = _tune(
                runner("sample", drawn.drawn) if drawn.drawn else None,
                runner("graph", [(graph, sources)]) if on_full else None,
                program.settings,
                request,
            )
            notes = [*dict.fromkeys(notes), *_on_running(program, findings)]
            run = FinishedRun(graph, name, workload, request, Problems([], {}), drawn, [findings])
            profile = _as_program(write_up(session, run, notes), program)
            store.log(profile)
        return profile


def _tune(
    sample: ProgramTrialRunner | None,
    full: ProgramTrialRunner | None,
    settings: list[Setting],
    request: Request,
) -> Findings:
    baseline, everyone = settings[0], request.validate_all or not sample
    rules = Rules(request.goal, request.seed, (baseline,), (), request.search == "exhaustive")
    budget = Budget(request.budget_seconds)
    first, where = sample or full, "the sample" if sample else "the full graph"
    assert first
    allowed = budget.part(_SAMPLE_SHARE if sample and full else 1)
    outcome = _with_winner(select_best(first, settings, rules, allowed, f"On {where}"), where)
    favourite = outcome.ranking.winner.config
    if sample and full:
        ranked = in_order(outcome.ranking)
        field = list(dict.fromkeys([*ranked[:SHORTLIST], baseline]))
        barred = {*field, *(trial.config for trial in outcome.trials if trial.status == "wrong")}
        reserves = [one for one in dict.fromkeys([*ranked, *settings]) if one not in barred]
        title = "On the full graph"
        outcome = select_best(full, field + reserves if everyone else field, rules, budget, title)
        if not outcome.ranking.order and not everyone:
            outcome = select_best(full, reserves, rules, budget, title)
        _with_winner(outcome, "the full graph")
    return Findings(
        ALGORITHM,
        dict.fromkeys(settings, MemoryPlan(0, 0, 1.0, None)),
        rules,
        "measured" if full else "sample",
        outcome,
        [sample.trials()] if sample else [],
        None,
        judge(favourite, outcome, everyone) if request.validates else None,
    )


def _with_winner(outcome: Outcome, where: str) -> Outcome:
    if outcome.ranking.order:
        return outcome
    ((reason, count),) = Counter(trial.reason for trial in outcome.trials).most_common(1)
    raise TuneError(
        f"no setting of the program worked on {where}; {count} of {len(outcome.trials)}: {reason}"
    )


def _on_running(program: Program, findings: Findings) -> Iterator[str]:
    trials = list(findings.every_trial())
    if late := list(dict.fromkeys(t.config.name for t in trials if t.status == "cut-off")):
        others = f" (and {len(late) - 1} more)" if len(late) > 1 else ""
        yield f"{late[0]}{others} reached the time limit of {program.time_limit:g} s"
    if program.pattern and any(trial.metered for trial in trials):
        yield (
            "the time is what the program reports, but the energy is that of its whole process, "
            "with starting and reading the graph"
        )


def _as_program(profile: Profile, program: Program) -> Profile:
    entry = {
        "file": str(program.path),
        "command": program.command,
        "parameters": program.parameters,
        "format": program.format,
        "time_limit_seconds": program.time_limit,
        "time_pattern": program.pattern.pattern if program.pattern else None,
        "time_unit": program.unit,
        "answer_pattern": program.answer.pattern.pattern if program.answer else None,
        "answer_tolerance": program.answer.tolerance if program.answer else None,
        "exclude": program.exclusions,
    }
    unplanned = {"device_bytes": None, "host_bytes": None}
    chosen = [one | unplanned for one in profile["recommendations"]]
    return Profile(
        profile.to_dict() | {"recommendations": chosen, "program": entry, "modelled_hash": None}
    )
