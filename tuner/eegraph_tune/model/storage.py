"""A model as a NumPy archive of plain arrays and one JSON text. Loading runs no code."""

import json
import zipfile
import zlib
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.model.forest import Forest
from eegraph_tune.model.model import Calibration, Model
from eegraph_tune.model.records import Origin, parsed
from eegraph_tune.support import host, shipped
from eegraph_tune.support.files import replacing

VERSION = 1
"""Raise this when the amounts of work or the trees' rows change."""

_ARRAYS = [field.name for field in fields(Forest)]


def shipped_path(backend: str) -> Path:
    return shipped.folder("models") / f"{backend}.npz"


def trained_path(backend: str) -> Path:
    """Where `train` puts the user's own model."""
    return host.data_folder() / "models" / f"{backend}.npz"


def save(model: Model, path: Path) -> None:
    header = asdict(replace(model, forests={}, rates={}))
    header["forests"] = list(model.forests)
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
            if (version := header.pop("version")) != VERSION:
                raise InputError(f"{path} is a model of version {version}, not {VERSION}")
            header["forests"] = {
                name: Forest(*(archive[f"{name}.{array}"] for array in _ARRAYS))
                for name in header["forests"]
            }
        for algorithm, rates in header["rates"].items():
            header["rates"][algorithm] = {parsed(name): row for name, row in rates.items()}
        header["origin"] = Origin(**header["origin"])
        header["calibration"] = header["calibration"] and Calibration(**header["calibration"])
        return Model(**header)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a model, or is damaged") from error


def find(backend: str, notes: list[str]) -> Model | None:
    """The user's own model, else the shipped one. One that cannot be used leaves a note."""
    own = trained_path(backend)
    if own.exists():
        try:
            return load(own)
        except InputError as error:
            notes.append(f"{error}; the shipped model is used until `train` replaces it")
    try:
        return load(shipped_path(backend))
    except InputError as error:
        notes.append(f"{error}; the sample's own ranking is used")
        return None
