"""The store: an SQLite file of every measurement and every finished run.

It has a rollback journal, because WAL needs all its users on one host and home folders are often
shared. A commit therefore waits for the disk, so a thread commits each measurement while the next
is made. A run changes only rows of its own, so runs that share the file cannot undo each other.
"""

import errno
import json
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import msgspec
from filelock import FileLock

from eegraph_tune.errors import TuneError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.measure.records import Measurement
from eegraph_tune.profiles.profile import Json, Profile
from eegraph_tune.support import host

STORE_VERSION = 1

_BUSY_SECONDS = 60
_RECENT_RUNS = 256
_ELSEWHERE = "point EEGRAPH_TUNE_HOME at another folder"
_MOVE_ASIDE = f"move it aside, or {_ELSEWHERE}"
_MAKE_ROOM = f"free some space on its disk, or {_ELSEWHERE}"
_REMEDIES = {
    sqlite3.SQLITE_CORRUPT: _MOVE_ASIDE,
    sqlite3.SQLITE_NOTADB: _MOVE_ASIDE,
    sqlite3.SQLITE_ERROR: _MOVE_ASIDE,  # a table is missing
    sqlite3.SQLITE_FULL: _MAKE_ROOM,
    sqlite3.SQLITE_IOERR: f"check its disk and your quota, or {_ELSEWHERE}",
}
_HISTORY_KEYS = (
    *("run", "created", "graph", "fingerprint", "device", "objective", "queries"),
    *("algorithm", "config", "basis"),
    *("scope", "predicted", "selection_error", "selection_error_spread", "cut_off"),
)
_SCHEMA = f"""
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


class Store:
    def __init__(self, connection: sqlite3.Connection, obstacle: str | None = None) -> None:
        self._connection, self.obstacle = connection, obstacle
        """Why nothing is kept, if this is only a copy in memory."""
        self._writer = ThreadPoolExecutor(1, "eegraph-tune-store")
        self._changes: deque[Callable[[], object]] = deque()
        self._commits: deque[Future[None]] = deque()
        self._reusable: dict[str, dict[str, str]] = {}
        """The latest JSON of each subject, in the scopes that have been read."""
        self._rows: dict[tuple[str, str], int | None] = {}
        """The row that this run last added for each scope and subject."""

    def find(self, scope: str, subject: str) -> Measurement | None:
        if scope not in self._reusable:
            self.flush()
            rows = self._connection.execute(
                "SELECT subject, measurement, max(measurements.id) FROM measurements"
                " JOIN scopes ON scopes.id = measurements.scope"
                " WHERE scopes.scope = ? AND reusable GROUP BY subject",
                (scope,),
            )
            self._reusable[scope] = {subject: text for subject, text, _ in rows}
        text = self._reusable[scope].get(subject)
        return msgspec.convert(json.loads(text), Measurement) if text else None

    def save(self, scope: str, subject: str, measurement: Measurement, reusable: bool) -> None:
        text = json.dumps(asdict(measurement))
        if reusable and scope in self._reusable:
            self._reusable[scope][subject] = text

        def insert() -> None:
            self._connection.execute("INSERT OR IGNORE INTO scopes (scope) VALUES (?)", (scope,))
            self._rows[scope, subject] = self._connection.execute(
                "INSERT INTO measurements (scope, subject, reusable, measurement)"
                " SELECT id, ?, ?, ? FROM scopes WHERE scope = ?",
                (subject, reusable, text, scope),
            ).lastrowid

        self._change(insert)

    def withdraw(self, scope: str, subject: str) -> None:
        self._reusable.pop(scope, None)
        update = "UPDATE measurements SET reusable = 0 WHERE id = ?"
        self._change(lambda: self._connection.execute(update, (self._rows.get((scope, subject)),)))

    def flush(self) -> None:
        """Wait until every change is committed. The connection is then free for this thread."""
        while self._commits:
            self._commits.popleft().result()

    def close(self) -> None:
        self._writer.shutdown()
        self._connection.close()

    def _change(self, change: Callable[[], object]) -> None:
        while self._commits and self._commits[0].done():
            self._commits.popleft().result()  # raises what an earlier commit met
        self._changes.append(change)
        self._commits.append(self._writer.submit(self._commit))

    def _commit(self) -> None:
        """All the changes that are waiting, so that a slow disk gets fewer transactions."""
        with self._connection:
            for _ in range(len(self._changes)):
                self._changes.popleft()()

    def log(self, profile: Profile) -> bool:
        """Add a finished run. False if the store already has it."""
        self.flush()
        with self._connection as transaction:
            added = transaction.execute(
                "INSERT INTO runs (profile) SELECT :kept"
                " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE profile = :kept)",
                {"kept": _abridged(profile)},
            )
        return added.rowcount > 0

    def runs(self) -> list[tuple[int, str]]:
        """The number and the abridged JSON of each finished run."""
        self.flush()
        return self._connection.execute("SELECT id, profile FROM runs ORDER BY id").fetchall()

    def history(self) -> list[Json]:
        """Each algorithm's recommendation in each finished run, oldest first."""
        choices = (one for run, text in self.runs() for one in _choices(run, json.loads(text)))
        return sorted(choices, key=lambda choice: choice["created"])


def store_path() -> Path:
    return host.data_folder() / "store.sqlite"


def runs_on(graph: Graph, device: str) -> Iterator[Json]:
    """Recent runs on this device and graph, latest first. A store that is busy or damaged has none.

    The graph is known by its size, kind and largest degree, since a fingerprint would take longer
    than most queries. To mistake it for a twin costs nothing but speed.
    """
    if not store_path().is_file():
        return
    size = graph.vertices, graph.edges, graph.directed, graph.weighted
    with suppress(sqlite3.Error, ValueError, KeyError, TypeError):
        with _read_only(store_path(), 0) as connection:
            rows = connection.execute(
                "SELECT profile FROM runs WHERE id > (SELECT max(id) FROM runs) - ?"
                " AND instr(profile, ?) ORDER BY id DESC",
                (_RECENT_RUNS, f'"edges": {graph.edges},'),
            ).fetchall()
        for run in (json.loads(text) for (text,) in rows):
            tuned, structure = run["graph"], run["graph"]["structure"]
            kind = tuple(tuned[key] for key in ("vertices", "edges", "directed", "weighted"))
            alike = (kind, run["device"]["name"]) == (size, device)
            if alike and structure and structure["traits"]["max_degree"] == graph.max_degree:
                yield run


@contextmanager
def open_store(needed: bool = True) -> Iterator[Store]:
    """Open the user's store, making it if need be. SQLite's errors become one plain message.

    If it cannot be written and is not `needed`, a copy in memory stands in for it.
    """
    path, obstacle = store_path(), None
    try:
        try:
            _prepare(path)
        except OSError as error:
            remedy = _MAKE_ROOM if error.errno in (errno.ENOSPC, errno.EDQUOT) else _ELSEWHERE
            obstacle = f"the store {path} cannot be used: {error.strerror}; {remedy}"
            if needed:
                raise TuneError(obstacle) from error
        address = ":memory:" if obstacle else path
        connection = sqlite3.connect(address, timeout=_BUSY_SECONDS, check_same_thread=False)
        with closing(Store(connection, obstacle)) as store:
            if obstacle:
                with suppress(sqlite3.OperationalError), _read_only(path, _BUSY_SECONDS) as stored:
                    stored.backup(connection)
                _make_tables(connection, path)
            yield store
            store.flush()
    except sqlite3.Error as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        remedy = _REMEDIES.get(primary_code, _ELSEWHERE)
        raise TuneError(f"the store {path} cannot be used: {error}; {remedy}") from error


def _prepare(path: Path) -> None:
    """Make the store, or take one that an earlier release made out of WAL mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not all(os.access(one, os.W_OK) for one in (path.parent, path) if one.exists()):
        raise PermissionError(errno.EACCES, "it is read-only")
    with (
        FileLock(path.with_suffix(".lock")),
        closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as first,
    ):
        _make_tables(first, path)
        first.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.OperationalError):  # that release has it open; a later run will
            first.execute("PRAGMA journal_mode = DELETE")


def _read_only(path: Path, seconds: float) -> AbstractContextManager[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=ro"
    return closing(sqlite3.connect(address, timeout=seconds, uri=True))


def _make_tables(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > STORE_VERSION:
        raise TuneError(f"the store {path} is from a newer eegraph-tune; upgrade, {_MOVE_ASIDE}")
    if version == 0:
        connection.executescript(_SCHEMA)


def _abridged(profile: Profile) -> str:
    """One spelling of a profile, less its long lists. The measurements hold its trials."""
    emptied: Json = {key: [] for key in ("trials", "predictions", "power_windows", "notes")}
    return json.dumps(profile.to_dict() | emptied, sort_keys=True)


def _choices(run: int, profile: Json) -> Iterator[Json]:
    for entry in profile["recommendations"]:
        known = profile | entry | {"run": run, "cut_off": False} | (entry["validation"] or {})
        known |= {key: known[key]["name"] for key in ("graph", "device", "config")}
        known |= {"fingerprint": profile["graph"]["fingerprint"], "queries": profile["queries"]}
        yield {key: known.get(key) for key in _HISTORY_KEYS}
