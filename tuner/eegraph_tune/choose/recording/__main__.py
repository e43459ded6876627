"""`python -m eegraph_tune.choose.recording`: records a corpus, or adds what one still lacks."""

import argparse
import sys
from pathlib import Path

from eegraph_tune.choose.recording.catalogue import CATALOGUES
from eegraph_tune.choose.recording.record import record
from eegraph_tune.engines import choose_backend
from eegraph_tune.errors import InputError, TuneError


def main() -> None:
    parser = argparse.ArgumentParser(description="Record a corpus, or add what one still lacks.")
    parser.add_argument("--backend", choices=CATALOGUES, required=True)
    parser.add_argument("--graphs", type=Path, required=True, help="the folder of public graphs")
    parser.add_argument("--seconds", type=float, required=True, help="the limit on the whole run")
    parser.add_argument("--output", type=Path, required=True, help="a .jsonl.gz file")
    parser.add_argument(
        "--again", action="append", default=[], metavar="ALGORITHM", help="record its cases anew"
    )
    given = parser.parse_args()
    try:
        if not given.graphs.is_dir():
            raise InputError(f"{given.graphs} is not a folder")
        backend = choose_backend(given.backend)
        limits = given.graphs, given.seconds, given.output
        cases = record(CATALOGUES[backend], backend, *limits, again=given.again).cases.values()
    except TuneError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    print(f"{len(cases)} cases, {sum(case.full.metered for case in cases)} metered")


if __name__ == "__main__":
    main()
