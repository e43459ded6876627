"""The models and corpora that come with the package."""

import subprocess
import sys

import numpy as np
import pytest

from eegraph_tune.engines import BACKENDS
from eegraph_tune.graph.sampling import SAMPLERS
from eegraph_tune.model import records, storage
from eegraph_tune.model.cases import input_of


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_model_is_small_and_still_fits_its_corpus(backend):
    """Fails if the amounts of work or the trees' rows change, and the model is not retrained."""
    paths = storage.shipped_path(backend), records.shipped_path(backend)
    assert max(path.stat().st_size for path in paths) < 2_000_000
    model, corpus = storage.load(paths[0]), records.read(paths[1])
    assert (model.origin, model.calibration) == (corpus.origin, None)
    misses = []
    for case, sampler in zip(list(corpus.cases.values())[::7], [*SAMPLERS, None] * 4, strict=False):
        inputs, runs = input_of(case, corpus.origin, sampler), case.full.runs
        configs = [config for config in inputs.needs if config.name in runs]
        for config, seconds in zip(configs, model.query_seconds(inputs, configs), strict=True):
            if runs[config.name].status == "ok":
                misses.append(np.log(seconds / runs[config.name].seconds))
    assert np.median(np.abs(misses)) < 0.3


def test_recommending_imports_no_training_library():
    code = (
        "import sys, eegraph_tune.tune.pipeline; from eegraph_tune.model import storage;"
        "assert storage.find('cuda', []);"
        "assert not {'sklearn', 'joblib', 'optuna'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
