"""A package imports only from those before it, and the tests mirror the packages."""

import ast
from pathlib import Path

import eegraph_tune

ORDER = (
    "errors support graph formats algorithms engines measure choose profiles running serving "
    "tune characterize sweep report api networkx cli __main__"
)
LAYERS = ORDER.split()
PACKAGE, TESTS = Path(eegraph_tune.__file__).parent, Path(__file__).parent


def layers_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for top, *rest in ((prefix + alias.name).split(".") for alias in node.names):
                is_timer = rest[:2] == ["measure", "timing"]  # it also builds CPU+GPU schedules
                if top == "eegraph_tune" and rest != ["__version__"] and not is_timer:
                    yield rest[0]


def test_imports_point_one_way():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        wrong += [(path, name) for name in layers_imported_by(path) if LAYERS.index(name) > own]
    assert not wrong


def test_the_tests_mirror_the_packages():
    folders = {path.relative_to(TESTS).parts[0] for path in TESTS.glob("*/**/test_*.py")}
    assert folders <= {*LAYERS, "contract", "released", "networkx_backend"}
