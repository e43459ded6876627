"""How well the sample chooses on a card that the prior does not know.

    python benchmarks/small_card.py GRAPHS small.jsonl.gz

The GPU is held to 24 multiprocessors; its caches and memory stay the same. The default five are
recorded on the families that are set aside, and scored by a prior that learnt from the others on
the whole H100. `GRAPHS` is the folder of public graphs. Scoring a recording needs no GPU.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.choose import corpus
from eegraph_tune.choose.recording.catalogue import CATALOGUES, SET_ASIDE
from eegraph_tune.choose.recording.record import record
from eegraph_tune.choose.scoring import GOALS, mark
from eegraph_tune.choose.train import fit
from eegraph_tune.engines.base import Engine, EngineOptions

MULTIPROCESSORS = 24
WAYS = {"fire winner": "the sample alone", "predicted": "recommend", "no-sample": "the prior alone"}


def open_held(options: EngineOptions) -> Engine:
    from eegraph_tune.engines.cuda.cupy_device import CupyDevice
    from eegraph_tune.engines.cuda.opening import engines_on

    device = CupyDevice(options.device)
    name = f"{device.hardware.name}, {MULTIPROCESSORS} multiprocessors"
    device.hardware = replace(device.hardware, name=name, multiprocessors=MULTIPROCESSORS)
    return engines_on(options, device)


def record_held(graphs: Path, output: Path, seconds: float) -> None:
    from small_card import open_held  # by a name that the worker can import

    recipes = [
        replace(recipe, timed=" ".join(CORE), capped="", metered="", samplers=("fire",))
        for recipe in CATALOGUES["cuda"]
        if recipe.family in SET_ASIDE and recipe.timed.startswith(" ".join(CORE))
    ]
    record(recipes, "cuda", graphs, seconds, output, open_held)


def score(held: corpus.Corpus) -> None:
    whole = corpus.read(corpus.shipped_paths("cuda")[0])
    prior = fit(whole.origin, [(c, 1) for c in whole.cases.values() if c.family not in SET_ASIDE])
    sampled = [case for case in held.cases.values() if case.samples]
    marks = [
        m for case in sampled for m in mark(prior, held.origin.device, case) if m.goal == GOALS[0]
    ]
    print(f"{held.origin.device}: {len(marks)} cases, 1,000 queries; the choice over the best")
    for way, title in WAYS.items():
        ratios = [one.choices[way].ratio for one in marks]
        print(f"{title:20}{geometric_mean(ratios):.3f} (worst {max(ratios):.1f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--seconds", type=float, default=300, help="for recording")
    options = parser.parse_args()
    if not options.recording.exists():
        record_held(options.graphs, options.recording, options.seconds)
    score(corpus.read(options.recording))


if __name__ == "__main__":
    main()
