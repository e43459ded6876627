"""What the reader of a profile should be warned of. It words what was decided elsewhere."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eegraph_tune.algorithms import caveats
from eegraph_tune.algorithms.registry import ALGORITHMS, title
from eegraph_tune.choose.prior import Prior
from eegraph_tune.engines.planning import Plan
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.text import joined
from eegraph_tune.tune import samples
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples
from eegraph_tune.tune.scope import Problems, Scope

if TYPE_CHECKING:  # what only predicts never imports the sensors
    from eegraph_tune.engines.program.program import Program
    from eegraph_tune.measure.device_session import DeviceSession


def on_scope(graph: Graph, problems: Problems, scope: Scope, request: Request) -> Iterator[str]:
    if program := request.program:
        yield f"no learned model applies to your own program, and its {program.on_answers}"
    yield from request.engine.notes
    if request.is_program_alone:
        return
    for algorithm, reason in problems.undefined.items():
        yield f"{algorithm.title} is left out: {reason}"
    yield from caveats.on_problems(graph, problems.posed, request.parameters)
    for problem in problems.posed:
        yield from problem.algorithm.tuning_remarks(problem, request.parameters)
    yield from (f"{mode} memory is left out: {why}" for mode, why in scope.missing_modes.items())
    if titles := [algorithm.title for algorithm in scope.other_modes]:
        yield f"{' or '.join(scope.modes)} memory leaves out {joined(titles)}"
    if titles := [algorithm.title for algorithm in scope.unnamed]:
        yield f"no --config applies to {joined(titles)}, which is left out"
    listed = request.together or request.source_file or request.targets
    if listed and not any(problem.ends for problem in problems.posed):
        yield "none of these algorithms has a source, so none is tuned for sources or targets"
    yield from (str(plan.shortfall(request.engine.backend)) for plan in scope.unfit)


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
    if titles := [plan.problem.algorithm.title for plan in plans if plan.too_large]:
        yield f"the graph does not fit in device memory for {joined(titles)}"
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


def on_instant(
    plans: Sequence[Plan], request: Request, findings: Sequence[Findings]
) -> Iterator[str]:
    if titles := [plan.problem.algorithm.title for plan in plans if plan.too_large]:
        yield f"the graph does not fit in device memory for {joined(titles)}"
    if found := doubts(findings):
        yield f"{'; '.join(found)}. So the intervals are wider"
    if titles := [ALGORITHMS[one.algorithm].title for one in findings if not one.forecast]:
        yield (
            f"the model has no data for this query of {joined(titles)}, so the choice is only the "
            "likeliest that fits; without --instant it is measured"
        )
    if request.demand and titles:
        yield f"--instant predicts no service for {joined(titles)}"
    modelled = [one.outcome.ranking.goal for one in findings if one.forecast]
    if any(goal.objective != request.goal.objective for goal in modelled):
        yield "the model has learnt no power for this backend, so time stands in for energy"


def on_models(used: Prior | None, unusable: Sequence[InputError]) -> Iterator[str]:
    instead = "the shipped model is used until `train` replaces it"
    return (
        f"{error}; {instead if used else 'the sample ranks the candidates'}" for error in unusable
    )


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
    unmodelled = [one for one in findings if one.sample_trials and not one.forecast]
    if not unmodelled:
        return
    outcome = "the prediction that was validated is the sample's ranking"
    if unmodelled[0].basis == "sample":
        outcome = (
            "the candidates are ranked as on the sample; --validate measures on the full graph"
        )
    titles = joined(title(one.algorithm) for one in unmodelled)
    yield f"the model has no data for these candidates of {titles}, so {outcome}"


def _on_program(program: "Program", findings: Findings) -> Iterator[str]:
    trials = [trial for trial in findings.every_trial() if not trial.config.has_setup]
    if late := list(
        dict.fromkeys(t.config.name for t in trials if t.status == "cut-off" and not t.query)
    ):
        others = f" (and {len(late) - 1} more)" if len(late) > 1 else ""
        yield f"{late[0]}{others} reached the time limit of {program.time_limit:g} s"
    if program.pattern and any(trial.metered for trial in trials):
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
        faulty = {t.config: t for t in one.every_trial() if t.status in ("wrong", "failed")}
        for status, count in Counter(trial.status for trial in faulty.values()).items():
            first = next(trial for trial in faulty.values() if trial.status == status)
            others = f" (and {count - 1} more)" if count > 1 else ""
            verb = "gave a wrong answer" if status == "wrong" else "failed"
            yield f"{one.algorithm}: {first.config.name}{others} {verb}: {first.reason}"
    if hurried := [one.algorithm for one in findings if not one.outcome.complete]:
        yield (
            f"the budget ended before {', '.join(hurried)} had been searched in full; "
            "another run carries on from what this one stored"
        )
    if session.reused:
        total = session.reused + session.made
        reused = f"{session.reused} of {total} measurements came from the store"
        yield f"{reused}; --fresh measures again"
