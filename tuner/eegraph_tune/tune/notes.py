"""What the reader of a profile should be warned of. It words what was decided elsewhere."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eegraph_tune.algorithms import caveats
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import title
from eegraph_tune.choose.prior import Prior
from eegraph_tune.engines.planning import Plan
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.measure.records import Trial
from eegraph_tune.support.text import joined
from eegraph_tune.tune import samples
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.engines.program.program import Program
    from eegraph_tune.measure.device_session import DeviceSession


def on_problems(graph: Graph, problems: Sequence[Problem], request: Request) -> Iterator[str]:
    if program := request.program:
        answers = "checked only against the baseline's"
        if not program.answer:
            answers = "not verified; `answer.pattern` in the program file would check them"
        yield f"no learned model applies to your own program, and its answers are {answers}"
    yield from request.engine.notes
    if request.is_program_alone:
        return
    yield from caveats.on_problems(graph, problems, request.parameters)
    for problem in problems:
        yield from problem.algorithm.tuning_remarks(problem, request.parameters)
    listed = request.together or request.source_file or request.targets
    if listed and not any(problem.ends for problem in problems):
        yield "none of these algorithms has a source, so none is tuned for sources or targets"


def on_samples(
    graph: Graph, plans: Sequence[Plan], drawn: Samples, request: Request
) -> Iterator[str]:
    if request.configs:
        return
    whole = [plan.problem for plan in plans if plan.unsampled]
    if titles := [problem.algorithm.title for problem in whole if problem.ends]:
        yield f"a sample lacks most sources, so the whole graph is profiled for {joined(titles)}"
    if titles := [problem.algorithm.title for problem in whole if not problem.ends]:
        yield f"a sample misleads about {joined(titles)}, so that is profiled whole"
    if not any(plan.is_sampled for plan in plans):
        if not all(plan.unsampled for plan in plans):
            yield "CPU+GPU schedules cannot be judged on a sample, so the whole graph is profiled"
    elif samples.is_small(graph, request):
        yield "the graph is too small to sample usefully, so it is profiled whole"
    elif not request.validates and any(c.builds_schedule for one in plans for c in one.candidates):
        yield "CPU+GPU schedules cannot be judged on a sample; --validate races them"
    remedy = "" if request.validates else "; --validate measures on the full graph"
    if any(not algorithm.takes_source for algorithm in drawn.idle):
        yield f"the sample is uninformative, as it has almost no arcs{remedy}"
    elif titles := [algorithm.title for algorithm in drawn.idle]:
        whose = f" for {joined(titles)}" if len(titles) < len(plans) else ""
        yield f"the sample is uninformative{whose}, as its sources reach almost none of it{remedy}"


def on_instant(request: Request, findings: Sequence[Findings]) -> Iterator[str]:
    if found := doubts(findings):
        yield f"{'; '.join(found)}. So the intervals are wider"
    if titles := [title(one.algorithm) for one in findings if not one.forecast]:
        yield (
            f"the model has no data for this query of {joined(titles)}, so the choice is only the "
            "likeliest that fits; without --instant it is measured"
        )
    if request.demand and titles:
        yield f"--instant predicts no service for {joined(titles)}"
    modelled = [one.outcome.ranking.goal for one in findings if one.forecast]
    if any(goal.objective != request.goal.objective for goal in modelled):
        yield "the model has learnt no power for this backend, so time stands in for energy"


def on_models(used: Prior | None, unusable: Sequence[InputError]) -> list[str]:
    instead = "the shipped model is used until `train` replaces it"
    return [f"{why}; {instead if used else 'the sample ranks the candidates'}" for why in unusable]


def on_findings(
    session: "DeviceSession", request: Request, findings: Sequence[Findings]
) -> Iterator[str]:
    yield from () if request.configs or request.is_program_alone else _on_predicting(findings)
    yield from _on_program(request.program, findings[0]) if request.program else ()
    yield from _on_energy(session, request, findings)
    yield from _on_measuring(session, findings)


def doubts(findings: Sequence[Findings]) -> list[str]:
    """The ways in which the run lay outside what the model has seen."""
    forecasts = [one.forecast for one in findings if one.forecast]
    found = [doubt.text for made in forecasts for doubt in made.doubts]
    for made in forecasts:
        winner = made.outcome.ranking.winner.config
        if not made.knows(winner):
            found.append(f"the model has not seen {winner.name}, so the sample ranks it")
    return list(dict.fromkeys(found))


def _on_predicting(findings: Sequence[Findings]) -> Iterator[str]:
    if (found := doubts(findings)) and any(one.basis == "model" for one in findings):
        yield f"{'; '.join(found)}. So the intervals are wider, and --validate is advisable"
    if unmodelled := [one for one in findings if one.sample_trials and not one.forecast]:
        titles = joined(title(one.algorithm) for one in unmodelled)
        outcome = "the sample's ranking is the prediction"
        outcome += "; --validate measures on the full graph" * (unmodelled[0].basis == "sample")
        yield f"the model has no data for these candidates of {titles}, so {outcome}"


def _on_program(program: "Program", findings: Findings) -> Iterator[str]:
    trials = [trial for trial in findings.every_trial() if not trial.config.has_setup]
    if late := [trial for trial in trials if trial.status == "cut-off" and not trial.query]:
        yield f"{_first_of(late)} reached the time limit of {program.time_limit:g} s"
    if program.time and any(trial.metered for trial in trials):
        yield (
            "the time is what the program reports, but the energy is that of its whole process, "
            "with starting and reading the graph"
        )


def _on_energy(
    session: "DeviceSession", request: Request, findings: Sequence[Findings]
) -> Iterator[str]:
    if request.goal.objective == "time":
        return
    for one in findings:
        if any(trial.shares_work for trial in one.full_trials):
            alone = one.outcome.ranking.winner.shares_work
            yield (
                f"{one.algorithm}: a schedule that gives the CPU work cannot win on energy, "
                "since that part is moved out of the GPU's figure, not saved"
                + ("; no other candidate works, so time ranks them" if alone else "")
            )
    if fault := session.meter.counter_fault:
        yield f"{fault}, so this card's power reading is sampled from now on"
    if session.meter.obstacle:
        yield f"energy could not be measured, so time stands in for it: {session.meter.obstacle}"
    elif session.device.on_gpu:
        for one in findings:
            if (winner := one.outcome.ranking.winner.config).digest:
                yield f"{one.algorithm}: any work that {winner.name} does on the CPU is not metered"
            elif winner.memory == "staged" and not session.meter.host_sensor:
                yield (
                    f"{one.algorithm}: staged memory has the CPU pack the edges. "
                    "Its energy is not in the GPU's figure, so that part is moved, not saved"
                )


def _on_measuring(session: "DeviceSession", findings: Sequence[Findings]) -> Iterator[str]:
    if busy := session.interference():
        yield (
            f"another process kept the {' and the '.join(busy)} busy, so {session.spoilt} of "
            f"{session.made + session.reused} measurements are unreliable and will not be reused"
        )
    for one in findings:
        for status, verb in (("wrong", "gave a wrong answer"), ("failed", "failed")):
            if faulty := [trial for trial in one.every_trial() if trial.status == status]:
                yield f"{one.algorithm}: {_first_of(faulty)} {verb}: {faulty[0].reason}"
    if hurried := [one.algorithm for one in findings if not one.outcome.complete]:
        yield (
            f"the budget ended before {', '.join(hurried)} had been searched in full; "
            "another run carries on from what this one stored"
        )
    if session.reused:
        total = session.reused + session.made
        reused = f"{session.reused} of {total} measurements came from the store"
        yield f"{reused}; --fresh measures again"


def _first_of(trials: Sequence[Trial]) -> str:
    others = len({trial.config.name for trial in trials}) - 1
    return trials[0].config.name + f" (and {others} more)" * bool(others)
