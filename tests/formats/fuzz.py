"""Coverage-guided fuzzing of the readers. It needs atheris, and pytest does not collect it.

    PYTHONPATH=tests python -m formats.fuzz CORPUS_FOLDER -max_total_time=300 -max_len=600

Any input has to give a sound graph or an InputError, the same through Python, PyArrow and the
compiled scanner. The first byte chooses the options. Put each finding in test_fuzz_findings.py.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris

# Numba cannot compile instrumented code.
_COMPILED = ["eegraph_tune.formats.text.scanner", "eegraph_tune.formats.tables.name_table"]
with atheris.instrument_imports(include=["eegraph_tune"], exclude=_COMPILED):
    from eegraph_tune.formats.registry import FORMATS
    from eegraph_tune.formats.tables import columnar  # noqa: F401
    from eegraph_tune.formats.text import arrow_csv  # noqa: F401

from formats.samples import FILES  # noqa: E402
from formats.soundness import fast_outcomes, outcome  # noqa: E402

OPTIONS = [
    *[{}] * 12,
    *({"columns": columns} for columns in ("2,1", "3,1,2", "u,v")),
    {"format": "metis:zero-based"},
    *({"format": f"edges:{variant}"} for variant in ("names", "counted", "plain", "header")),
    *({"format": format.name} for format in FORMATS),
    {"needs_weights": False},
    *({"duplicates": rule} for rule in ("keep", "sum", "min", "count")),
    {"bipartite": True},
    {"skip_missing": True},
    {"skip_lines": 1},
    {"encoding": "cp1252"},
    {"directed": False, "drop_loops": True, "weight_seed": 1},
]


def check(path, data):
    options = OPTIONS[data[0] % len(OPTIONS)] if data else {}
    path.unlink(missing_ok=True)
    path.write_bytes(data[1:])
    plain = outcome(path, **options)
    block_bytes = 1 << 20 if b'"' in data else 40  # a stray quote may close in another block
    for fast in fast_outcomes(path, block_bytes, **options):
        assert plain == fast or (isinstance(plain, str) and isinstance(fast, str)), (plain, fast)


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
