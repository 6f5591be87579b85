"""Saves that meet readers, kills and each other. Those about Windows have their full force only there."""

import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from navmesh.errors import FileAccessError
from navmesh.formats import writing
from navmesh.formats.writing import write_atomically

KILLED_SAVE = """
import os, sys
from navmesh.formats.writing import write_atomically
os.fsync = lambda _: os._exit(9)
write_atomically(sys.argv[1], [b"half"])
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "level.navmesh").write_bytes(b"old")
    return tmp_path / "level.navmesh"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_save_outlasts_a_brief_reader(file):
    reader = threading.Timer(0.2, file.open("rb").close)
    reader.start()
    write_atomically(file, [b"new"])
    reader.join()
    assert contents(file.parent) == {file.name: b"new"}


@pytest.mark.parametrize(("refusals", "left"), [(3, b"new"), (10**9, b"old")])
def test_windows_is_asked_again_but_not_for_ever(file, monkeypatch, refusals, left):
    replace, tries = Path.replace, iter(range(refusals))

    def refuse_at_first(draft, target):
        if next(tries, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", refuse_at_first)
    monkeypatch.setattr(writing, "_IS_WINDOWS", True)
    if left == b"new":
        write_atomically(file, [b"new"])
    else:
        monkeypatch.setattr(writing, "_PATIENCE", 0.05)
        with pytest.raises(FileAccessError, match="denied; another program may have it open"):
            write_atomically(file, [b"new"])
    assert contents(file.parent) == {file.name: left}


def test_a_read_only_file_leaves_no_draft(file):
    file.chmod(stat.S_IREAD)
    if sys.platform == "win32":
        with pytest.raises(FileAccessError, match="read-only"):
            write_atomically(file, [b"new"])
    else:
        write_atomically(file, [b"new"])
    assert os.listdir(file.parent) == [file.name] and not file.stat().st_mode & stat.S_IWRITE  # noqa: PTH208


def test_the_drafts_of_killed_saves_do_not_pile_up(file):
    others = {".level.navmesh.part.txt": b"mine", "film.navmesh.part": b"mine", ".film.part": b"mine"}
    for name, content in others.items():
        (file.parent / name).write_bytes(content)
    for name in (file.name, "autosave 1.obj", "autosave 2.obj"):
        assert subprocess.run([sys.executable, "-c", KILLED_SAVE, file.with_name(name)]).returncode == 9
        assert sorted(contents(file.parent).values()) == [b"half", b"mine", b"mine", b"mine", b"old"]
    write_atomically(file, [b"new"])
    assert contents(file.parent) == {file.name: b"new", **others}


def test_a_draft_that_is_being_written_is_left_alone(file, monkeypatch):
    def save_another(_):
        monkeypatch.undo()
        (draft,) = file.parent.glob("*.part")
        write_atomically(file.with_name("other"), [b"other"])
        assert draft.exists()

    monkeypatch.setattr(os, "fsync", save_another)
    write_atomically(file, [b"new"])
    assert contents(file.parent) == {file.name: b"new", "other": b"other"}


def test_a_draft_that_is_taken_at_the_last_moment_is_written_again(file, monkeypatch):
    def save_another_first(draft, target):
        monkeypatch.undo()
        write_atomically(file.with_name("other"), [b"other"])
        draft.replace(target)

    monkeypatch.setattr(Path, "replace", save_another_first)
    write_atomically(file, [b"new"])
    assert contents(file.parent) == {file.name: b"new", "other": b"other"}


def test_saves_of_one_file_at_once_all_succeed(file):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: write_atomically(file, [bytes([number])] * 100), range(60)))
    ((name, content),) = contents(file.parent).items()
    assert name == file.name and content == content[:1] * 100
