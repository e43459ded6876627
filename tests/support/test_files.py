import os
import signal
import stat

import pytest

from eegraph_tune.support import files
from eegraph_tune.support.files import replacing


def write(path, text="new"):
    with replacing(path) as partial:
        partial.write_text(text)
        return stat.S_IMODE(partial.stat().st_mode)


def names(folder):
    return {path.name for path in folder.iterdir()}


def killed_while_writing(path):
    if not (child := os.fork()):
        try:
            with replacing(path) as partial:
                partial.write_text("half")
                os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, mode):
    path = tmp_path / ("\U0001f600" * 60)
    path.write_text("old")
    path.chmod(mode)
    assert write(path) == 0o600
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "plain").touch()
    write(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.filterwarnings("ignore:.*fork")
def test_what_a_killed_writer_left_goes_with_the_next_write_but_a_live_one_s_stays(tmp_path):
    (tmp_path / ".mine.partial").touch()
    killed_while_writing(tmp_path / "a")
    assert len(list(tmp_path.glob(".a.*.partial"))) == 1
    with replacing(tmp_path / "b") as partial:
        partial.write_text("live")
        write(tmp_path / "c")
    assert names(tmp_path) == {".mine.partial", "b", "c"}
    assert (tmp_path / "b").read_text() == "live"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_another_host_s_partial_file_and_the_release_s_go_only_when_old(tmp_path, monkeypatch):
    killed_while_writing(tmp_path / "a")
    (tmp_path / ".a.0123abcd.partial").touch()
    monkeypatch.setattr(files.platform, "node", lambda: "another node")
    write(tmp_path / "b")
    assert len(list(tmp_path.glob(".a.*.partial"))) == 2
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    write(tmp_path / "b")
    assert names(tmp_path) == {"b"}
