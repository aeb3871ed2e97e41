"""A backup holds the database and the kept files, and restoring one never costs the present archive."""

import errno
import itertools
import os
import shutil
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
import zstandard

from chronicle.config import data_dir
from chronicle.errors import ChronicleError, ConflictError
from chronicle.ingest.removal import remove_sessions
from chronicle.ingest.sync import sync_all
from chronicle.store import backup as backup_module
from chronicle.store import integrity, kept, schema, swap
from chronicle.store.archive import Archive
from chronicle.store.backup import back_up, last_backup
from chronicle.store.backup_restore import restore
from chronicle.store.sessions import pk_of
from tests.archives import all_sessions, contents
from tests.builders.claude_code import ClaudeLog
from tests.processes import chronicle

RELEASED = Path(__file__).parents[1] / "compatibility/releases/1/archive.db.zst"


def logged(home, id):
    log = ClaudeLog(home, id)
    log.prompt(f"Work of {id} {os.urandom(4000).hex()}")
    return log


def kept_bytes(archive, id):
    (file,) = kept.latest(kept.of_sessions(archive, [pk_of(archive, id)]))
    return b"".join(kept.content(kept.folder_of(archive), file))


def stored_files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.zst")}


def sound_sessions(folder=None):
    with closing(Archive(folder)) as archive:
        assert integrity.faults(archive) == kept.damage(archive) == []
        return set(all_sessions(archive))


@pytest.fixture
def log(home):
    return logged(home, "old")


@pytest.fixture
def file(log, archive, tmp_path):
    """A backup of the session "old". The archive has gained "new" since, and is closed."""
    sync_all(archive)
    back_up(archive, file := tmp_path / "backups" / "first.db")
    logged(Path.home(), "new")
    sync_all(archive)
    archive.close()
    return file


def test_a_restore_brings_back_the_rows_and_the_logs_and_can_be_undone(log, file):
    original = log.path.read_bytes()
    log.path.unlink()
    assert "1 session and 1 kept file" in chronicle("backup", "--restore", file).stdout
    with closing(Archive()) as archive:
        assert (set(all_sessions(archive)), kept_bytes(archive, "old")) == ({"old"}, original)
    (aside,) = swap.archives_set_aside(data_dir())
    restore(aside / "chronicle.db", data_dir())
    assert sound_sessions() == {"old", "new"}


def test_a_restore_needs_no_present_archive_and_leaves_the_backup_as_it_is(file, tmp_path):
    before = file.read_bytes(), sorted(file.parent.rglob("*"))
    assert restore(file, tmp_path / "elsewhere").set_aside is None
    assert sound_sessions(tmp_path / "elsewhere") == {"old"}
    assert (file.read_bytes(), sorted(file.parent.rglob("*"))) == before


def test_a_ruined_archive_is_set_aside_as_it_is(file):
    (data_dir() / "chronicle.db").write_bytes(ruin := b"no database" * 1000)
    assert (restore(file, data_dir()).set_aside / "chronicle.db").read_bytes() == ruin
    assert sound_sessions() == {"old"}


def test_a_later_backup_copies_only_new_bytes_and_the_earlier_stays_whole(log, file, archive, tmp_path):
    first = log.path.read_bytes()
    assert back_up(archive, file.with_name("second.db")).copied_size > 0
    assert back_up(archive, file.with_name("third.db")).copied_size == 0
    before = kept.totals(archive).stored_size
    log.prompt("One more line")
    sync_all(archive)
    made = back_up(archive, file.with_name("fourth.db"))
    assert (made.copied_size, last_backup(archive)) == (kept.totals(archive).stored_size - before, made)
    restore(file, tmp_path / "elsewhere")
    with closing(Archive(tmp_path / "elsewhere")) as restored:
        assert kept_bytes(restored, "old") == first


def test_a_file_that_grows_differently_after_a_restore_spoils_no_backup(log, file, archive, tmp_path):
    start, versions = log.path.read_bytes(), {}
    for name in ("second", "third"):
        log.path.write_bytes(start)
        log.prompt(f"Only in the {name}")
        sync_all(archive)
        back_up(archive, file.with_name(name))
        assert back_up(archive, file.with_name(name), replace=True).copied_size == 0
        versions[name] = log.path.read_bytes()
        archive.close()
        restore(file, data_dir())
    for name, content in versions.items():
        restore(file.with_name(name), tmp_path / name)
        with closing(Archive(tmp_path / name)) as restored:
            assert kept_bytes(restored, "old") == content


def test_replacing_deletes_the_kept_files_that_no_backup_needs(file, archive):
    back_up(archive, second := file.with_name("second.db"))
    remove_sessions(archive, [pk_of(archive, "old"), pk_of(archive, "new")])
    back_up(archive, second, replace=True)
    assert [path.parent.name[:3] for path in stored_files(file.parent)] == ["old"]
    back_up(archive, file, replace=True)
    assert stored_files(file.parent) == {}


def test_only_a_backup_is_replaced_and_only_when_asked(file, archive, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine")
    for target, replace in [(file, False), (notes, True), (archive.path, True), (tmp_path, True)]:
        with pytest.raises(ConflictError, match="exists already"):
            back_up(archive, target, replace=replace)
    assert notes.read_text() == "Mine"


def test_a_backup_in_the_data_folder_has_its_own_kept_files(file, archive):
    back_up(archive, inside := data_dir() / "mine.db")
    remove_sessions(archive, [pk_of(archive, "old")])
    archive.close()
    restore(inside, data_dir())
    assert sound_sessions() == {"old", "new"}


def test_replacing_a_backup_in_the_data_folder_deletes_its_needless_kept_files(file, archive):
    back_up(archive, inside := data_dir() / "mine.db")
    remove_sessions(archive, [pk_of(archive, "old")])
    back_up(archive, inside, replace=True)
    assert [path.parent.name[:3] for path in stored_files(data_dir() / "backup-kept")] == ["new"]


def test_a_backup_in_another_data_folder_is_restored_with_its_own_kept_files(file, archive, tmp_path):
    back_up(archive, inside := data_dir() / "mine.db")
    remove_sessions(archive, [pk_of(archive, "old")])
    assert restore(inside, tmp_path / "new-machine").kept_files == 2
    assert sound_sessions(tmp_path / "new-machine") == {"old", "new"}


def test_a_backup_can_go_to_a_file_system_that_does_not_flush_folders(file, archive, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert back_up(archive, file.with_name("second.db")).kept_files == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Elsewhere, //folder/file is an ordinary path.")
def test_a_backup_on_a_windows_share_can_be_opened(file):
    with closing(schema.glance_at(PureWindowsPath(f"/{file}"))) as glance:
        assert glance.pragma("application_id") == schema.APPLICATION_ID


def test_damage_on_one_side_never_replaces_a_whole_copy(file, archive, tmp_path):
    (old,), (new,) = (kept.of_sessions(archive, [pk_of(archive, id)]) for id in ("old", "new"))
    for each in (old, new):
        (kept.folder_of(archive) / each.file).write_bytes(b"rot" * 5000)
    assert back_up(archive, file.with_name("second.db")).damaged == [str(kept.folder_of(archive) / new.file)]
    assert restore(file, tmp_path / "elsewhere").faults == []


def test_a_backup_that_fails_leaves_the_earlier_one(file, archive, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = file.read_bytes()
    monkeypatch.setattr(backup_module, "writing", full)
    with pytest.raises(ChronicleError, match="No space left"):
        back_up(archive, file, replace=True)
    assert (file.read_bytes(), {path.name for path in file.parent.iterdir()}) == (before, {"first.db", "kept"})


def newer(data):
    return data[:60] + (999).to_bytes(4) + data[64:]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not a backup"),
        (lambda data: b"Some text" * 500, "not a backup"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[: 3 << 14] + b"\xff" * (3 << 14) + data[6 << 14 :], "damaged"),
        (newer, "newer Chronicle"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(file, spoil, cause):
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(ChronicleError, match=cause):
        restore(file, data_dir())
    assert (swap.is_pending(data_dir()), swap.archives_set_aside(data_dir())) == (False, [])
    assert sound_sessions() == {"old", "new"}


def test_missing_kept_files_come_from_the_present_archive_or_need_force(log, file, tmp_path):
    shutil.rmtree(file.with_name("kept"))
    assert restore(file, data_dir()).kept_files == 1
    with pytest.raises(ConflictError, match=r"(?s)it is missing.*--force"):
        restore(file, tmp_path / "elsewhere")
    assert len(restore(file, tmp_path / "elsewhere", force=True).faults) == 1
    assert sound_sessions(tmp_path / "elsewhere") == {"old"}
    with closing(Archive(tmp_path / "elsewhere")) as restored:
        sync_all(restored)
        assert kept_bytes(restored, "old") == log.path.read_bytes()


def test_a_backup_of_the_released_format_is_migrated(file, tmp_path):
    (released := tmp_path / "released" / "chronicle.db").parent.mkdir()
    with zstandard.open(RELEASED) as packed:
        released.write_bytes(packed.read())
    assert restore(released, data_dir()).sessions > 0
    with closing(Archive()) as restored, closing(Archive(released.parent)) as opened:
        assert contents(restored) == contents(opened)


def test_a_running_server_is_never_pulled_from_its_archive(file, server):
    assert "has the archive open" in chronicle("backup", "--restore", file, status=4).stderr
    assert sound_sessions() == {"old", "new"}


def test_a_process_that_starts_during_a_restore_waits_for_it(file, monkeypatch):
    commit, waiting, wait = swap.commit, threading.Event(), swap.wait_for_restore
    monkeypatch.setattr(swap, "wait_for_restore", lambda folder: (waiting.set(), wait(folder)))
    with ThreadPoolExecutor() as pool:
        opened = []

        def commit_late(folder):
            opened.append(pool.submit(sound_sessions))
            assert waiting.wait(30)
            return commit(folder)

        monkeypatch.setattr(swap, "commit", commit_late)
        restore(file, data_dir())
        assert opened[0].result() == {"old"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It needs a process that dies without cleaning up.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_restore_that_is_killed_at_any_move_leaves_both_archives_whole(file, tmp_path):
    outcomes = set()
    for fatal in itertools.count():
        folder = shutil.copytree(data_dir(), tmp_path / f"data-{fatal}")
        if not (child := os.fork()):
            try:
                moves, move = itertools.count(), os.replace
                os.replace = lambda *paths: os._exit(9) if next(moves) == fatal else move(*paths)  # noqa: B023
                restore(file, folder)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        present, aside = sound_sessions(folder), list(map(sound_sessions, swap.archives_set_aside(folder)))
        assert (present, aside) in [({"old", "new"}, []), ({"old"}, [{"old", "new"}])]
        outcomes.add((status, len(present)))
        if status != 9:
            break
    assert outcomes == {(9, 2), (9, 1), (0, 1)}
