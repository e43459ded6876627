"""The commands that pass a profile on: `report`, `export` and `compare`."""

import sys
from pathlib import Path

from eegraph_tune.cli.display import note
from eegraph_tune.profiles.profile import load_whole, name_of
from eegraph_tune.report import exports
from eegraph_tune.report.document import as_html
from eegraph_tune.support.options import check_choice
from eegraph_tune.support.stored import write_file

_COMPARE_FORMATS = {".txt": "text", ".csv": "csv", ".md": "markdown", ".html": "html"}


def report(profile: Path, output: Path, others: bool) -> None:
    from eegraph_tune.report.contents import of_profile

    _deliver(as_html(of_profile(load_whole(profile), others, note)).encode(), output, profile)


def export(profile: Path, format: str, output: Path) -> None:
    _deliver(exports.export(load_whole(profile), format), output, profile)


def compare(inputs: list[Path], format: str | None, price: list[str] | None, output: Path) -> None:
    from eegraph_tune.report.compare import tables
    from eegraph_tune.report.compare.sides import sides_of

    format = format or _COMPARE_FORMATS.get(output.suffix.lower(), "text")
    check_choice("format", format, list(_COMPARE_FORMATS.values()))
    sides = sides_of(inputs, note)
    read = {Path(name_of(profile)) for side in sides for profile, _ in side.choices.values()}
    _deliver(exports.encoded(tables.compare(sides, price or (), format, note)), output, *read)


def _deliver(content: bytes, output: Path, *inputs: Path) -> None:
    if str(output) == "-":
        sys.stdout.buffer.write(content)
    else:
        write_file(output, content, inputs)
        print(f"Wrote {output}")
