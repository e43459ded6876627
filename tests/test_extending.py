"""Follows docs/contributing/extending.md in a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/contributing/extending.md").read_text()

TUNING = """
import eegraph_tune
edges = [(0, 1), (0, 2), (0, 3), (3, 4)]
profile = eegraph_tune.recommend(edges, algorithms="leaves", backend="cpu", budget=0.2)
assert eegraph_tune.run(edges, "leaves", profile=profile).values.tolist() == [2, 0, 0, 1, 0]
"""


def located(checkout, name):
    at_top = name.startswith(("kernels/", "tests/"))
    return checkout / name if at_top else checkout / "tuner/eegraph_tune" / name


def test_the_new_algorithm_meets_the_contract_and_is_tuned(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__", "released")
    for folder in ("tuner", "kernels", "models", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=unwanted)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, code in re.findall(r"(?s)```\w+\n(?:#|//) (\S+)\n(.*?)```", PAGE):
        located(tmp_path, name).write_text(code)
    for name, before, added in re.findall(r"(?m)^--- (\S+)\n (.*\n)((?:\+.*\n)+)", PAGE):
        text = located(tmp_path, name).read_text()
        assert text.count(before) == 1, f"{name} has no one place for {added}"
        added = re.sub(r"(?m)^\+", "", added)
        located(tmp_path, name).write_text(text.replace(before, before + added))

    def python(*words):
        found = os.environ | {"PYTHONPATH": str(tmp_path / "tuner")}
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=found, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    files = "tests/contract/test_answers.py", "tests/cli/test_listings.py"
    chosen = "(leaves and skewed and shapes) or meaning"
    assert "5 passed" in python("-m", "pytest", "-q", *files, "-m", "not gpu", "-k", chosen)
    python("-c", TUNING)


def test_every_file_that_the_tables_name_exists():
    names = re.findall(r"`([\w/]+/[a-z_]+\.(?:py|cuh))`", PAGE)
    folders = (ROOT, ROOT / "kernels", located(ROOT, ""), located(ROOT, "engines/cpu"))
    assert len(names) > 15
    assert not [name for name in names if not any((one / name).exists() for one in folders)]
