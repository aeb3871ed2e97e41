import os
import shutil
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import apsw
import psutil
import pytest

from chronicle.config import snapshot_dir
from chronicle.errors import LogError
from chronicle.sources.kit import replica
from chronicle.sources.kit import snapshot as snapshots
from chronicle.sources.kit.snapshot import database_log, keep_snapshots, remove_stale_snapshots, snapshot

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


class Tool:
    """A program that keeps its database open."""

    def __init__(self, path, mode="wal"):
        path.parent.mkdir(exist_ok=True)
        self.path = path
        self.connection = apsw.Connection(str(path))
        self.connection.pragma("synchronous", "off")
        self.connection.pragma("journal_mode", mode)
        self.connection.execute("create table notes(text)")

    def write(self, text="note"):
        self.connection.execute("insert into notes values (?)", (text,))

    def checkpoint(self):
        self.connection.wal_checkpoint()


@pytest.fixture
def tool(home):
    tool = Tool(home / "tool" / "state.db")
    yield tool
    tool.connection.close()


@pytest.fixture
def copying(monkeypatch):
    """The name of each database whose main file was read whole."""
    names, start_anew = [], replica.Replica._start_anew

    def spy(self, state):
        names.append(Path(self.original).name)
        start_anew(self, state)

    monkeypatch.setattr(replica.Replica, "_start_anew", spy)
    return names


def notes(path):
    with snapshot(path) as connection:
        return [text for (text,) in connection.execute("select text from notes")]


def leftovers():
    return list(snapshot_dir().glob("*"))


def holder(path):
    """Another process, which holds a copy until its input ends, and never leaves the block."""
    script = (
        "import sys; from chronicle.sources.kit.snapshot import *; kept = keep_snapshots(); kept.__enter__()\n"
        "with snapshot(sys.argv[1]): print(flush=True)\n"
        "sys.stdin.read()"
    )
    process = subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


def test_rows_and_schema_in_the_wal_alone_are_seen_and_the_original_is_untouched(tool):
    tool.write("a")
    before = {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in tool.path.parent.iterdir()}
    assert notes(tool.path) == ["a"]
    assert {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in tool.path.parent.iterdir()} == before
    assert leftovers() == []


def test_nothing_appears_beside_a_closed_database(tool):
    tool.connection.close()
    with snapshot(tool.path) as connection:
        assert connection.table_exists(None, "notes")
        assert list(tool.path.parent.iterdir()) == [tool.path]


def test_an_idle_database_is_copied_once_whatever_happens_to_its_shm(tool, copying):
    with keep_snapshots():
        for second in range(100):
            os.utime(f"{tool.path}-shm", (second, second))
            assert notes(tool.path) == []
    assert copying == ["state.db"]
    assert not any(name.endswith("-shm") for name in database_log(tool.path).beside)


def test_writes_into_a_reused_wal_are_seen_though_its_size_stays(tool):
    for _ in range(20):
        tool.write()
    tool.checkpoint()
    with keep_snapshots():
        for count in range(21, 26):
            tool.write()
            assert len(notes(tool.path)) == count


@posix_only
def test_a_database_that_is_overwritten_with_its_size_and_time_kept_is_copied_again(home):
    first, second = (Tool(home / "tool" / name, "delete") for name in ("first.db", "second.db"))
    for tool in (first, second):
        tool.write(tool.path.stem)
        tool.connection.close()
        os.utime(tool.path, (1, 1))
    with keep_snapshots():
        assert notes(first.path) == ["first"]
        changed = first.path.stat().st_ctime_ns
        while first.path.stat().st_ctime_ns == changed:
            shutil.copy2(second.path, first.path)
        assert notes(first.path) == ["second"]


@pytest.mark.parametrize("tick", [1, 2])
def test_no_write_is_missed_where_times_have_whole_seconds(home, monkeypatch, tick):
    tool, stamp = Tool(home / "tool" / "state.db", "delete"), replica._stamp
    clock = SimpleNamespace(
        now=1000.1, time=lambda: clock.now, sleep=lambda span: setattr(clock, "now", clock.now + span)
    )
    monkeypatch.setattr(replica, "time", clock)
    with keep_snapshots():
        for count in range(1, 4):
            tool.write()
            times = dict.fromkeys(("written_ns", "changed_ns"), int(clock.now // tick * tick) * 10**9)
            monkeypatch.setattr(
                replica, "_stamp", lambda path, times=times: (real := stamp(path)) and real._replace(**times)
            )
            assert len(notes(tool.path)) == count
    tool.connection.close()


@posix_only
@pytest.mark.parametrize("is_written", [True, False])
@pytest.mark.parametrize("deleted", ["", "*/", "*/*"])
def test_a_copy_that_a_cleaner_has_deleted_is_made_again(tool, deleted, is_written):
    tool.write()
    with keep_snapshots():
        notes(tool.path)
        for copy in snapshots._own_copies().by_original.values():
            copy.close_if_idle()
        for path in list(snapshot_dir().glob(deleted)) if deleted else [snapshot_dir()]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if is_written:
            tool.write()
        assert len(notes(tool.path)) == 1 + is_written
        remove_stale_snapshots()
        assert len(list(snapshot_dir().glob("*/"))) == 1
    assert leftovers() == []


def test_a_half_written_transaction_outside_wal_mode_is_rolled_back(home):
    tool = Tool(home / "old.db", "delete")
    tool.write("a")
    with keep_snapshots():
        with tool.connection:
            tool.write("b")
            tool.connection.cache_flush()
            assert notes(tool.path) == ["a"]
        assert notes(tool.path) == ["a", "b"]


@posix_only
def test_a_linked_database_has_its_wal_beside_the_target(tool, home):
    tool.write("a")
    (home / "link.db").symlink_to(tool.path)
    assert notes(home / "link.db") == ["a"]
    assert f"{tool.path}-wal" in database_log(home / "link.db").beside


def test_threads_each_see_at_least_their_own_write(tool):
    writing = threading.Lock()

    def write_and_look(number):
        with writing:
            tool.write(number)
        return number in notes(tool.path)

    with keep_snapshots(), ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_look, range(20)))


def test_blocks_nest_and_may_end_on_another_thread(tool):
    tool.write("a")

    def rows():
        with snapshot(tool.path) as connection:
            yield from connection.execute("select text from notes")

    outer = rows()
    assert next(outer) == ("a",)
    tool.write("b")
    assert notes(tool.path) == ["a"]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(list, outer).result() == []
    assert notes(tool.path) == ["a", "b"]


@posix_only
def test_copies_are_private_and_stay_until_the_last_user_leaves(tool):
    with keep_snapshots():
        with keep_snapshots(), snapshot(tool.path) as connection:
            copy = Path(connection.filename)
        assert copy.exists()
        assert {stat.S_IMODE(folder.stat().st_mode) for folder in copy.parents[:3]} == {0o700}
    assert leftovers() == []


@posix_only
def test_many_kept_copies_hold_few_files_open(tool, home, copying):
    tool.write("a")
    paths = [home / f"{number}.db" for number in range(40)]
    for path in paths:
        for suffix in ("", "-wal"):
            shutil.copy(f"{tool.path}{suffix}", f"{path}{suffix}")
    before = psutil.Process().num_fds()
    with keep_snapshots():
        assert all(notes(path) == ["a"] for path in paths * 2)
        assert psutil.Process().num_fds() - before <= 3 * snapshots.OPEN_LIMIT + 1
    assert copying.count("0.db") == 1


def test_copies_go_at_exit(tool):
    with holder(tool.path):
        assert leftovers()
    assert leftovers() == []


def test_only_a_killed_process_s_copies_are_stale(tool):
    with holder(tool.path) as process:
        foreign = snapshot_dir() / "holiday"
        foreign.mkdir()
        held = leftovers()
        remove_stale_snapshots()
        assert leftovers() == held
        process.kill()
    assert leftovers() == held
    remove_stale_snapshots()
    assert leftovers() == [foreign]


def test_no_room_names_the_setting(tool, monkeypatch):
    monkeypatch.setattr(replica, "_clone", lambda *_: False)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(LogError, match=r"no room.*CHRONICLE_SNAPSHOT_DIR"):
        notes(tool.path)
    assert leftovers() == []


def test_an_unusable_folder_names_the_setting(tool, monkeypatch):
    monkeypatch.setenv("CHRONICLE_SNAPSHOT_DIR", str(tool.path / "copies"))
    with pytest.raises(LogError, match="CHRONICLE_SNAPSHOT_DIR"):
        notes(tool.path)


def test_a_damaged_or_missing_database_is_an_error_that_leaves_nothing(home):
    (home / "bad.db").write_bytes(b"no database" * 500)
    with pytest.raises(LogError, match="not a database"):
        notes(home / "bad.db")
    with pytest.raises(FileNotFoundError):
        notes(home / "gone.db")
    assert leftovers() == []
