"""Coverage-guided fuzzing of the readers. It needs atheris, and pytest does not collect it.

    PYTHONPATH=tests python -m formats.fuzz CORPUS_FOLDER -max_total_time=300 -max_len=600

Any input has to give a sound graph or an InputError, the same with and without the compiled
scanner. The first byte chooses the options. Put each finding in test_fuzz_findings.py.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

# Numba cannot compile instrumented code.
_COMPILED = [f"eegraph_tune.formats.text.{name}" for name in ("scanner", "digits", "names")]
with atheris.instrument_imports(include=["eegraph_tune"], exclude=_COMPILED):
    from eegraph_tune.formats.registry import FORMATS

from formats.samples import FILES  # noqa: E402
from formats.soundness import outcome, scanned_outcome  # noqa: E402

OPTIONS = [
    *[{}] * 12,
    *({"columns": columns} for columns in ("2,1", "3,1,2", "u,v")),
    {"format": "metis:zero-based"},
    *({"format": f"edges:{variant}"} for variant in ("names", "counted", "plain")),
    *({"format": format.name} for format in FORMATS),
    {"needs_weights": False},
    *({"duplicates": rule} for rule in ("keep", "sum", "min", "count")),
    {"bipartite": True},
    {"directed": False, "drop_loops": True, "weight_seed": 1},
]


def check(path, data):
    options = OPTIONS[data[0] % len(OPTIONS)] if data else {}
    path.unlink(missing_ok=True)
    path.write_bytes(data[1:])
    plain = outcome(path, **options)
    if b'"' not in data:  # a stray quote may be closed in another block, or not
        scanned = scanned_outcome(path, **options)
        assert plain == scanned or (isinstance(plain, str) and isinstance(scanned, str))


def main():
    warnings.simplefilter("error", RuntimeWarning)
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for case, (_, content, _, _) in FILES.items():
        (corpus / case).write_bytes(b"\0" + content)
    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, lambda data: check(Path(folder) / "graph", data))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
