"""The store: an SQLite file of every measurement and every finished run.

Each row is committed as it is written, so a run that is killed loses only the measurement in
progress. Rows are only ever added, so runs that share the file cannot undo each other's work.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from eegraph_tune.errors import TuneError
from eegraph_tune.measure.records import Measurement
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.support import host

STORE_VERSION = 1

_BUSY_SECONDS = 60
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE scopes (id INTEGER PRIMARY KEY, scope TEXT NOT NULL UNIQUE);
    CREATE TABLE measurements (
        id INTEGER PRIMARY KEY,
        scope INTEGER NOT NULL REFERENCES scopes,
        subject TEXT NOT NULL,
        reusable INTEGER NOT NULL,
        measurement TEXT NOT NULL
    );
    CREATE INDEX measurements_by_subject ON measurements (scope, subject);
    CREATE TABLE runs (id INTEGER PRIMARY KEY, profile TEXT NOT NULL);
    PRAGMA user_version = {STORE_VERSION};
    COMMIT;
"""


@dataclass(frozen=True)
class PastChoice:
    """One algorithm's recommendation in a finished run."""

    run: int
    created: str
    graph: str
    fingerprint: str
    device: str
    objective: str
    queries: int
    algorithm: str
    config: str
    basis: str
    scope: str | None
    predicted: str | None
    selection_error: float | None


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def find(self, scope: str, subject: str) -> Measurement | None:
        row = self._connection.execute(
            "SELECT measurement FROM measurements JOIN scopes ON scopes.id = measurements.scope"
            " WHERE scopes.scope = ? AND subject = ? AND reusable"
            " ORDER BY measurements.id DESC LIMIT 1",
            (scope, subject),
        ).fetchone()
        return msgspec.convert(json.loads(row[0]), Measurement) if row else None

    def save(self, scope: str, subject: str, measurement: Measurement, reusable: bool) -> None:
        with self._connection as transaction:
            transaction.execute("INSERT OR IGNORE INTO scopes (scope) VALUES (?)", (scope,))
            transaction.execute(
                "INSERT INTO measurements (scope, subject, reusable, measurement)"
                " SELECT id, ?, ?, ? FROM scopes WHERE scope = ?",
                (subject, reusable, json.dumps(asdict(measurement)), scope),
            )

    def log(self, profile: Profile) -> None:
        with self._connection as transaction:
            kept = _abridged(profile)
            transaction.execute("INSERT INTO runs (profile) VALUES (?)", (kept,))

    def adopt(self, profile: Profile) -> bool:
        """Log a run from a file. False if the store already has it."""
        with self._connection as transaction:
            added = transaction.execute(
                "INSERT INTO runs (profile) SELECT :kept"
                " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE profile = :kept)",
                {"kept": _abridged(profile)},
            )
        return added.rowcount > 0

    def history(self) -> list[PastChoice]:
        """Oldest first."""
        rows = self._connection.execute("SELECT id, profile FROM runs ORDER BY id").fetchall()
        choices = (choice for run, text in rows for choice in _choices(run, json.loads(text)))
        return sorted(choices, key=lambda choice: choice.created)


def store_path() -> Path:
    return host.data_folder() / "store.sqlite"


@contextmanager
def open_store() -> Iterator[Store]:
    """Open the user's store, making it if need be. SQLite's errors become one plain message."""
    path = store_path()
    remedy = "move it aside, or point EEGRAPH_TUNE_HOME at another folder"
    try:
        with closing(_connect(path, remedy)) as connection:
            yield Store(connection)
    except sqlite3.Error as error:
        raise TuneError(f"the store {path} cannot be used: {error}; {remedy}") from error


def _connect(path: Path, remedy: str) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")), closing(sqlite3.connect(path)) as first:
            (version,) = first.execute("PRAGMA user_version").fetchone()
            if version == 0:
                first.executescript(_SCHEMA)
    except OSError as error:
        raise TuneError(f"the store {path} cannot be used: {error.strerror}; {remedy}") from error
    if version > STORE_VERSION:
        raise TuneError(f"the store {path} is from a newer eegraph-tune; upgrade, {remedy}")
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS)
    connection.execute("PRAGMA synchronous = NORMAL")  # safe under WAL, and no wait for the disk
    return connection


def _abridged(profile: Profile) -> str:
    """One spelling of a profile, less its long lists. The measurements hold its trials."""
    emptied: Json = {key: [] for key in ("trials", "predictions", "power_windows", "notes")}
    return json.dumps(profile.to_dict() | emptied, sort_keys=True)


def _choices(run: int, profile: dict[str, Any]) -> Iterator[PastChoice]:
    for entry in profile["recommendations"]:
        validation = entry["validation"] or {}
        yield PastChoice(
            run=run,
            created=profile["created"],
            graph=profile["graph"]["name"],
            fingerprint=profile["graph"]["fingerprint"],
            device=profile["device"]["name"],
            objective=profile["objective"],
            queries=profile["queries"],
            algorithm=entry["algorithm"],
            config=entry["config"]["name"],
            basis=entry["basis"],
            scope=validation.get("scope"),
            predicted=validation.get("predicted"),
            selection_error=validation.get("selection_error"),
        )
