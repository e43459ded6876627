"""A model as a NumPy archive of plain arrays and one JSON text. Loading runs no code."""

import json
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path

import msgspec
import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.model import version_1
from eegraph_tune.model.features import Forest
from eegraph_tune.model.model import Model
from eegraph_tune.model.records import parsed
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing

VERSION = 2

_ARRAYS = ("roots", "features", "thresholds", "children", "values")


def shipped_path(backend: str) -> Path:
    return host.shipped_folder("models") / f"{backend}.npz"


def trained_path(backend: str) -> Path:
    """Where `train` puts the user's own model."""
    return host.data_folder() / "models" / f"{backend}.npz"


def save(model: Model, path: Path) -> None:
    header = asdict(replace(model, forests={}, rates={}))
    header["forests"] = {name: forest.columns for name, forest in model.forests.items()}
    for algorithm, rates in model.rates.items():
        header["rates"][algorithm] = {config.name: row for config, row in rates.items()}
    text = json.dumps({"version": VERSION} | header, allow_nan=False)
    arrays = {
        f"{name}.{array}": getattr(forest, array)
        for name, forest in model.forests.items()
        for array in _ARRAYS
    }
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def load(path: Path) -> Model:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["version"] == 1:
                header = version_1.with_names(header)
            elif header["version"] != VERSION:
                raise InputError(f"{path} is a model of version {header['version']}, not {VERSION}")
            forests = {
                name: Forest(columns, *(archive[f"{name}.{array}"] for array in _ARRAYS))
                for name, columns in header["forests"].items()
            }
        named = msgspec.convert(header["rates"], dict[str, dict[str, list[float]]])
        rates = {key: {parsed(name): row for name, row in named[key].items()} for key in named}
        model = msgspec.convert(header | {"forests": {}, "rates": {}}, Model)
        return replace(model, forests=forests, rates=rates)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a model, or is damaged") from error


def find(backend: str) -> tuple[Model | None, list[InputError]]:
    """The user's own model, else the shipped one; and why any before it could not be used."""
    own = trained_path(backend)
    errors: list[InputError] = []
    for path in [own] * own.exists() + [shipped_path(backend)]:
        try:
            return load(path), errors
        except InputError as error:
            errors.append(error)
    return None, errors
