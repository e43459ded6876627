"""Lets NetworkX find the backend in a checkout that is on PYTHONPATH and not installed.

    export PYTHONPATH=tuner:$(python tests/networkx_backend/entry_points.py /tmp/found)

It writes the entry points of pyproject.toml into the folder, as an installer would.
"""

import sys
import tomllib
from pathlib import Path


def write(folder):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    info = Path(folder) / "eegraph_tune-0.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 0\n")
    (info / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in points.items())
            for group, points in project["entry-points"].items()
        )
    )
    return str(folder)


if __name__ == "__main__":
    print(write(sys.argv[1]))
