"""The cache holds code, so it matters who can write it."""

import os
import stat
import tempfile
from pathlib import Path

import pytest

from skybasket import InputError
from skybasket.common import cache

STRANGER = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
OPENINGS = [
    pytest.param(lambda path: path.chmod(path.stat().st_mode | stat.S_IWGRP), id="the group may write"),
    pytest.param(lambda path: path.chmod(path.stat().st_mode | stat.S_IWOTH), id="anyone may write"),
    pytest.param(lambda path: os.chown(path, STRANGER, -1), id="another user owns it", marks=as_root),
]


@pytest.fixture(autouse=True)
def new_cache(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("SKYBASKET_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    as_in_a_new_process()
    yield
    as_in_a_new_process()


def as_in_a_new_process():
    cache._chosen_folder.cache_clear()


@pytest.mark.parametrize("open_up", OPENINGS)
def test_a_folder_that_others_can_write_is_neither_read_nor_written(open_up, caplog):
    cache.write("kernel", b"planted")
    open_up(Path("cache"))
    as_in_a_new_process()
    assert cache.read("kernel") is None
    cache.write("other", b"code")
    assert cache.read("other") == b"code"
    assert os.listdir("cache") == ["kernel"]
    assert caplog.text.count("can be written by other users") == 1
    with pytest.raises(InputError, match="can be written by other users"):
        cache.own_folder()


@pytest.mark.parametrize("open_up", OPENINGS)
def test_a_file_that_others_can_write_is_made_again(open_up):
    cache.write("kernel", b"planted")
    open_up(Path("cache/kernel"))
    assert cache.read("kernel") is None
    cache.write("kernel", b"code")
    assert cache.read("kernel") == b"code"


@pytest.mark.parametrize("open_up", OPENINGS)
def test_nor_is_such_a_temporary_folder_used(open_up):
    Path("cache").write_text("A file is in the way.")
    cache.write("kernel", b"planted")
    open_up(cache.folder())
    as_in_a_new_process()
    assert cache.read("kernel") is None
    assert stat.S_IMODE(cache.folder().stat().st_mode) == 0o700


def test_a_loose_umask_does_not_spoil_it():
    before = os.umask(0)
    try:
        cache.write("kernel", b"code")
    finally:
        os.umask(before)
    assert cache.folder() == Path("cache").absolute()
    assert cache.read("kernel") == b"code"


def test_what_the_installer_compiled_serves_every_user(monkeypatch):
    cache.write("kernel", b"code")
    monkeypatch.setattr(os, "geteuid", lambda: STRANGER)
    assert cache.read("kernel") == b"code"


def test_line_ends_do_not_change_a_digest():
    Path("lf.py").write_bytes(b"a = 1\nb = 2\n")
    Path("crlf.py").write_bytes(b"a = 1\r\nb = 2\r\n")
    Path("other.py").write_bytes(b"a = 1\nb = 3\n")
    assert cache.digest(Path(), "lf.py") == cache.digest(Path(), "crlf.py") != cache.digest(Path(), "other.py")
