"""Writes a finished tuning run up as a profile, with what its reader should be warned of."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from eegraph_tune import __version__
from eegraph_tune.algorithms.base import Parameters
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.structure import structure
from eegraph_tune.graph.traits import examine
from eegraph_tune.measure.device_session import DeviceSession
from eegraph_tune.profiles import profile as entries
from eegraph_tune.support.text import joined
from eegraph_tune.tune.findings import Findings
from eegraph_tune.tune.request import Request
from eegraph_tune.tune.samples import Samples


def write_up(
    session: DeviceSession,
    graph: Graph,
    name: str,
    sources: Sequence[int],
    request: Request,
    samples: Samples,
    findings: Sequence[Findings],
    notes: Sequence[str],
    parameters: Parameters = (),
) -> entries.Profile:
    """`parameters` are those that were tuned with, whether asked for or assumed."""
    goal, key, meter = request.goal, session.key, session.meter
    metered = any(t.query and t.query.power for one in findings for t in one.every_trial())
    sensor = meter.sensor if metered or not meter.obstacle else None
    parts = [part for part, _ in samples.drawn] or [graph]
    model = _model_entry(findings)
    traits = samples.traits[0] if samples.traits else examine(graph, sources)
    return entries.Profile(
        schema_version=entries.SCHEMA_VERSION,
        tool_version=__version__,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        objective=goal.objective,
        queries=goal.queries,
        max_slowdown=goal.max_slowdown,
        graph=entries.GraphEntry(
            name,
            graph.vertices,
            graph.edges,
            graph.directed,
            graph.weights is not None,
            session.fingerprint(graph),
            structure(graph, traits),
        ),
        workload=entries.Workload(
            [graph.ids.label(source) for source in sources],
            request.accuracy.tolerance,
            request.accuracy.iterations,
            request.weight_seed,
            dict(parameters),
            [key for key, _ in parameters if key not in dict(request.parameters)],
        ),
        kernel_hash=key.kernel_hash,
        modelled_hash=session.modelled_hash,
        device=entries.DeviceEntry(
            key.backend,
            key.name,
            key.driver,
            sensor.name if sensor else None,
            meter.host_sensor.name if meter.host_sensor else None,
            key.power_limit_watts,
            key.memory_limit,
            session.disturbed,
        ),
        sample=entries.SampleEntry(
            request.sampler if samples.drawn else "whole",
            samples.fraction,
            parts[0].vertices,
            parts[0].edges,
            len(parts),
            request.seed,
            samples.seconds if samples.drawn else None,
            samples.informative,
            structure(parts[0], samples.traits[1]) if samples.traits else None,
        ),
        model=model,
        startup_seconds=session.startup_seconds,
        recommendations=[one.recommendation() for one in findings],
        trials=[entry for one in findings for entry in one.trial_entries(goal)],
        predictions=[entry for one in findings for entry in one.prediction_entries(goal)],
        notes=[
            *notes,
            *_on_predicting(model, findings),
            *_on_energy(session, request, findings),
            *_on_measuring(session, findings),
        ],
        power_windows=[window for one in findings for window in one.windows],
        schedules=[entry for one in findings for entry in one.schedule_entries()],
    )


def _model_entry(findings: Sequence[Findings]) -> entries.ModelEntry | None:
    forecasts = [one.forecast for one in findings if one.forecast]
    if not forecasts:
        return None
    origin, own = forecasts[0].model.origin, forecasts[0].model.calibration
    doubts = [doubt.text for made in forecasts for doubt in made.doubts]
    doubts += (
        f"the model has not seen {made.outcome.ranking.winner.config.name}, so the sample ranks it"
        for made in forecasts
        if not made.model.knows(made.inputs.algorithm, made.outcome.ranking.winner.config)
    )
    return entries.ModelEntry(
        origin.device, origin.kernel_hash, own.cases if own else 0, list(dict.fromkeys(doubts))
    )


def _on_predicting(model: entries.ModelEntry | None, findings: Sequence[Findings]) -> Iterator[str]:
    if model and model.doubts and any(one.basis == "model" for one in findings):
        yield f"{'; '.join(model.doubts)}. So the intervals are wider, and --validate is advisable"
    unmodelled = [one for one in findings if not one.forecast]
    unmodelled = [one for one in unmodelled if one.sample_trials] or unmodelled
    if not unmodelled:
        return
    if unmodelled[0].basis == "sample":
        outcome = (
            "so the candidates are ranked as on the sample, which is a poor guide; "
            "--validate measures on the full graph"
        )
    elif unmodelled[0].sample_trials:
        outcome = "so the prediction that was validated is the sample's ranking"
    else:
        outcome = "but needs none here, since the whole graph was measured"
    names = [one.algorithm for one in unmodelled]
    if unseen := [name for name in names if name in ALGORITHMS and name not in CORE]:
        yield f"the model has no data for {joined(ALGORITHMS[n].title for n in unseen)}, {outcome}"
    if (others := [name for name in names if name not in unseen]) and unmodelled[0].sample_trials:
        yield f"no model covers the candidates for {', '.join(others)}, {outcome}"


def _on_energy(
    session: DeviceSession, request: Request, findings: Sequence[Findings]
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
    if session.meter.obstacle:
        yield f"energy could not be measured, so time stands in for it: {session.meter.obstacle}"
    elif session.device.backend == "cuda":
        for one in findings:
            if one.outcome.ranking.winner.config.memory == "staged":
                yield (
                    f"{one.algorithm}: staged memory has the CPU pack the edges. "
                    "Its energy is not in the GPU's figure, so that part is moved, not saved"
                )


def _on_measuring(session: DeviceSession, findings: Sequence[Findings]) -> Iterator[str]:
    if session.disturbed:
        yield "another process was using the GPU: these figures include its work and are not reused"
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
        yield f"{session.reused} of {total} measurements came from the store; --fresh measures again"
