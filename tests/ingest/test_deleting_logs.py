"""Deleting a source log destroys nothing that the archive doesn't hold."""

import base64
import shutil
from contextlib import closing

import apsw
import pytest

from chronicle.config import save_setting
from chronicle.errors import ChronicleError, ConflictError
from chronicle.ingest.actions import actions_for
from chronicle.ingest.log_deletion import delete_source_log, refusal_to_delete
from chronicle.ingest.removal import remove_sessions
from chronicle.store import kept
from chronicle.store.archive import Archive
from chronicle.store.sessions import pk_of
from tests.archives import age, all_sessions, import_all
from tests.builders import SAMPLES
from tests.builders.claude_code import ClaudeLog, text
from tests.builders.codex import Rollout
from tests.processes import chronicle


def files_in(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and ".chronicle" not in path.parts}


@pytest.fixture
def log(home, archive):
    log = ClaudeLog(home, "one")
    pdf = {"type": "base64", "media_type": "application/pdf", "data": base64.b64encode(b"%PDF-1.7 terms").decode()}
    log.prompt([text("Read this"), {"type": "document", "source": pdf}])
    age(log.path)
    import_all(archive)
    return log


@pytest.mark.parametrize("source", SAMPLES)
def test_every_byte_that_is_deleted_is_in_the_archive(home, archive, source):
    save_setting(["archive", "keep_logs"], False)
    SAMPLES[source](home)
    age(*(before := files_in(home)))
    import_all(archive)
    pks = [pk_of(archive, id) for id in all_sessions(archive)]
    for pk in pks:
        if not refusal_to_delete(archive, pk):
            delete_source_log(archive, pk)
    copies = {
        file.path: b"".join(kept.content(kept.folder_of(archive), file)) for file in kept.of_sessions(archive, pks)
    }
    deleted = {str(path): data for path, data in before.items() if not path.exists()}
    assert deleted.items() <= copies.items()
    assert bool(deleted) == (source != "opencode")  # none of its sessions is a file of its own


def test_a_deleted_log_comes_back_with_its_attachment(log, home, archive, tmp_path):
    original = log.path.read_bytes()
    delete_source_log(archive, pk_of(archive, "one"))
    chronicle("originals", "one", "--to", tmp_path / "out")
    copy = tmp_path / "out" / log.path.relative_to(home)
    assert copy.read_bytes() == original
    copy.write_text("Mine")
    assert "exists already" in chronicle("originals", "one", "--to", tmp_path / "out", status=4).stderr
    assert copy.read_text() == "Mine"


@pytest.mark.parametrize("subagent", ["imported", "new", "removed"])
def test_a_log_is_not_deleted_while_a_subagent_is_live(log, archive, subagent):
    (child := log.subagent("Look")).reply("Looking")
    age(log.path)
    if subagent != "new":
        import_all(archive)
        assert actions_for(archive, pk_of(archive, "one")).delete_refusal == "live"
    if subagent == "removed":
        remove_sessions(archive, [pk_of(archive, child.id)])
    with pytest.raises(ConflictError, match="live"):
        delete_source_log(archive, pk_of(archive, "one"))
    assert log.path.exists()


def test_a_log_that_a_session_shares_with_its_diverged_copy_is_not_deleted(home, archive):
    log = Rollout(home).prompt("Shared")
    log.rewind(log.ordinal).prompt("This way")
    (home / ".codex" / "archived_sessions").mkdir()
    (home / ".codex" / "archived_sessions" / log.path.name).write_text(log.path.read_text().replace("This", "That"))
    age(*(before := files_in(home)))
    import_all(archive)
    assert len(all_sessions(archive)) == 2
    for id in all_sessions(archive):
        with pytest.raises(ConflictError, match="depends on"):
            delete_source_log(archive, pk_of(archive, id))
    assert files_in(home) == before


def test_a_log_that_is_written_at_the_last_moment_is_not_deleted(log, archive, monkeypatch):
    monkeypatch.setattr(archive, "flush_to_disk", lambda: log.prompt("Back again"))
    with pytest.raises(ConflictError, match="live"):
        delete_source_log(archive, pk_of(archive, "one"))
    assert log.path.exists()


class FailingDisk(apsw.VFS):
    """It takes writes into the system's cache, and fails when it is told to store them."""

    class File(apsw.VFSFile):
        def xSync(self, flags):
            raise apsw.IOError("disk I/O error")

    def xOpen(self, name, flags):
        return self.File(self.base, name, flags)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_log_is_not_deleted_unless_the_disk_confirms_the_flush_even_while_another_reads(log, archive):
    with archive.reading():
        all_sessions(archive)
        FailingDisk.base = apsw.vfs_names()[0]
        disk = FailingDisk("failing", FailingDisk.base, makedefault=True)
        try:
            with closing(Archive()) as failing, pytest.raises(ChronicleError, match="I/O"):
                delete_source_log(failing, pk_of(failing, "one"))
        finally:
            disk.unregister()
    assert log.path.exists()


def copied(log, folder):
    """The copy is the later one, so a sync reads the session from it."""
    folder.mkdir()
    age(copy := shutil.copy(log.path, folder / log.path.name), to=log.path.stat().st_mtime + 60)
    return copy


def test_neither_of_two_identical_logs_is_deleted_until_one_is_moved_away(log, home, archive):
    copy = copied(log, home / "backup")
    chronicle("import", "--dir", copy.parent, "--all")
    with pytest.raises(ConflictError, match="identical") as refusal:
        delete_source_log(archive, pk_of(archive, "one"))
    assert all(path.exists() and str(path) in str(refusal.value) for path in (log.path, copy))
    copy.parent.rename(home / "elsewhere")
    import_all(archive)
    delete_source_log(archive, pk_of(archive, "one"))
    assert not log.path.exists()


def test_no_other_file_is_deleted_than_the_one_that_the_user_was_shown(log, archive):
    copy = copied(log, log.path.parent.with_name("-code-other"))
    with copy.open("a") as file:
        file.write('{"type":"summary","summary":"Only here"}\n')
    age(copy)
    with pytest.raises(ConflictError, match="is now"):
        delete_source_log(archive, pk_of(archive, "one"))
    assert (log.path.exists(), copy.exists()) == (True, True)
    delete_source_log(archive, pk_of(archive, "one"))
    assert (log.path.exists(), copy.exists()) == (True, False)
