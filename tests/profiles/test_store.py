import errno
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from eegraph_tune.errors import TuneError
from eegraph_tune.measure.records import Measurement, Phase, Power, Shape
from eegraph_tune.profiles import store as store_module
from eegraph_tune.profiles.store import STORE_VERSION, open_store, store_path

METERED = Measurement("ok", None, Phase(0.1, 0.01, 9, Power(300, 2, 1, 50)), Shape(7, 0.5, None))
WRONG = Measurement("wrong", "vertex 3 has the wrong value")


def test_a_measurement_comes_back_whole_under_its_own_scope_only():
    with open_store() as store:
        store.save("scope", "subject", METERED, reusable=True)
    with open_store() as store:
        assert store.find("scope", "subject") == METERED
        assert store.find("other", "subject") is None
        assert store.find("scope", "other") is None


def test_the_latest_reusable_measurement_is_found():
    with open_store() as store:
        store.save("scope", "subject", METERED, reusable=True)
        store.save("scope", "subject", WRONG, reusable=True)
        store.save("scope", "subject", METERED, reusable=False)
        assert store.find("scope", "subject") == WRONG


def test_runs_that_make_and_fill_the_store_at_once_lose_nothing():
    def fill(writer):
        with open_store() as store:
            for row in range(25):
                store.save("scope", f"{writer} {row}", METERED, reusable=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(4)))
    with open_store() as store:
        assert all(store.find("scope", f"{w} {row}") for w in range(4) for row in range(25))


def test_a_newer_store_is_refused_and_left_alone():
    store_path().parent.mkdir()
    with closing(sqlite3.connect(store_path())) as connection:
        connection.execute(f"PRAGMA user_version = {STORE_VERSION + 1}")
    before = store_path().read_bytes()
    with pytest.raises(TuneError, match="newer eegraph-tune"), open_store():
        pass
    assert store_path().read_bytes() == before


def test_a_damaged_store_is_named_and_left_alone():
    store_path().parent.mkdir()
    store_path().write_text("not a database" * 100)
    with (
        pytest.raises(TuneError, match=r"store\.sqlite cannot be used.* move it aside"),
        open_store(),
    ):
        pass
    assert store_path().read_text() == "not a database" * 100


def test_a_withdrawn_measurement_gives_way_to_the_one_before():
    with open_store() as store:
        store.save("scope", "subject", METERED, reusable=True)
    with open_store() as store:
        assert store.find("scope", "subject") == METERED
        store.save("scope", "subject", WRONG, reusable=True)
        assert store.find("scope", "subject") == WRONG
        store.withdraw("scope", "subject")
        assert store.find("scope", "subject") == METERED


def journal_mode(wanted=""):
    with closing(sqlite3.connect(store_path())) as connection:
        return connection.execute(f"PRAGMA journal_mode {wanted}").fetchone()[0]


def test_a_store_in_wal_mode_leaves_it_once_no_earlier_release_has_it_open():
    with open_store() as store:
        store.save("scope", "subject", METERED, reusable=True)
    assert (journal_mode(), journal_mode("= WAL")) == ("delete", "wal")
    with closing(sqlite3.connect(store_path())) as earlier:
        with earlier:  # this change is in the WAL file alone
            earlier.execute("UPDATE measurements SET subject = 'renamed'")
        with open_store() as store:
            assert store.find("scope", "renamed") == METERED
    with open_store() as store:
        assert store.find("scope", "renamed") == METERED
    assert journal_mode() == "delete"


def test_a_full_disk_is_not_blamed_on_the_store():
    with open_store() as store:
        store.save("scope", "subject", METERED, reusable=True)
    with pytest.raises(TuneError, match="is full; free some space") as raised:  # noqa: SIM117
        with open_store() as store:
            store._connection.execute("PRAGMA max_page_count = 1")  # SQLite's own "disk is full"
            store.save("scope", "large", Measurement("wrong", "x" * 10**5), reusable=True)
    assert "aside" not in str(raised.value)
    with open_store() as store:
        assert store.find("scope", "subject") == METERED


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_nor_is_a_disk_with_no_room_for_the_lock(monkeypatch, code):
    def refuse(path):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(store_module, "FileLock", refuse)
    with pytest.raises(TuneError, match="; free some space"), open_store():
        pass
