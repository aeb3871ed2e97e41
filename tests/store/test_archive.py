import stat
from contextlib import closing

import apsw
import pytest

from chronicle.errors import ChronicleError
from chronicle.store import schema
from chronicle.store.archive import Archive
from tests.archives import import_all, texts
from tests.builders.claude_code import ClaudeLog


def foreign_database(path):
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("PRAGMA journal_mode = wal; CREATE TABLE recipes (name)").fetchall()


def newer_archive(path):
    with closing(Archive(path.parent)) as archive:
        archive.connection.pragma("user_version", len(schema.MIGRATIONS) + 1)


def text_file(path):
    path.write_text("Dear diary, " * 100)


@pytest.mark.parametrize("make", [foreign_database, newer_archive, text_file])
def test_a_file_that_is_not_ours_to_read_is_refused_untouched(home, make):
    make(home / "chronicle.db")
    before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(ChronicleError, match="CHRONICLE_DATA_DIR"):
        Archive(home)
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_only_its_owner_can_read_the_archive(archive):
    assert [stat.S_IMODE(path.stat().st_mode) for path in (archive.path.parent, archive.path)] == [0o700, 0o600]


def test_a_migration_is_all_or_nothing_and_leaves_a_backup(home, archive, monkeypatch):
    ClaudeLog(home, "one").prompt("Hello")
    import_all(archive)
    version, step = len(schema.MIGRATIONS), home / "next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])

    step.write_text("DELETE FROM events; SELECT nonsense;")
    with pytest.raises(ChronicleError, match="nonsense"):
        Archive()
    assert (archive.connection.pragma("user_version"), texts(archive, "one")) == (version, ["Hello"])

    step.write_text("CREATE TABLE later (x);")
    with closing(Archive()) as migrated:
        assert (migrated.connection.pragma("user_version"), texts(migrated, "one")) == (version + 1, ["Hello"])
    with closing(apsw.Connection(str(archive.path.with_name(f"chronicle.v{version}.backup.db")))) as backup:
        assert (backup.pragma("user_version"), backup.execute("SELECT count(*) FROM events").get) == (version, 1)
