import errno
import os

import pytest

from shapestudio.errors import Cancelled, InputError
from shapestudio.io.atomic import new_folder, write_atomically


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "a.json", b"old")
    monkeypatch.setattr(os, "fsync", full)
    for name in ("a.json", "new/deeper/a.json"):
        with pytest.raises(InputError, match=r"a\.json: cannot be written: No space"):
            write_atomically(tmp_path / name, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_the_content_is_on_the_disk_before_its_name_and_then_the_name_is(tmp_path, monkeypatch):
    flushed, file, folder = [], tmp_path / "new" / "a.json", tmp_path / "out"
    monkeypatch.setattr(os, "fsync", lambda one: flushed.append((os.fstat(one).st_ino, file.exists(), folder.exists())))
    write_atomically(file, b"new")
    with new_folder(folder) as draft:
        (draft / "b.txt").write_text("new")
    assert flushed == [
        (file.stat().st_ino, False, False),
        *((path.stat().st_ino, True, False) for path in (file.parent, tmp_path, folder / "b.txt", folder)),
        (tmp_path.stat().st_ino, True, True),
    ]


def test_links_and_permissions_survive(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to(real)
    write_atomically(tmp_path / "link", b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_folder_with_only_the_systems_files_is_empty_and_nothing_is_made_beside_it(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / ".DS_Store").touch()
    with new_folder(out) as draft:
        (draft / "a").touch()
        assert list(tmp_path.iterdir()) == [out]
    assert sorted(path.name for path in out.iterdir()) == [".DS_Store", "a"]


def test_a_folder_is_not_replaced_by_a_file(tmp_path):
    with pytest.raises(InputError, match="it is a folder"):
        write_atomically(tmp_path, b"")


@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_appears_whole_or_not_at_all(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    with pytest.raises(Cancelled), new_folder(out) as draft:
        (draft / "a").touch()
        raise Cancelled
    assert list(tmp_path.rglob("*")) == [out] * exists
    with new_folder(out) as draft:
        (draft / "b").touch()
    assert sorted(tmp_path.rglob("*")) == [out, out / "b"]
    with pytest.raises(InputError, match="new or empty folder"), new_folder(out):
        pass
