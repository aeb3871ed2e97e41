"""Guards an import's speed, size and memory by counting the work that it does."""

import random
import tracemalloc

import apsw
import msgspec
import pytest
from filelock import FileLock

from chronicle.config import data_dir, save_setting
from chronicle.ingest.pipeline import batches, pool, worker
from chronicle.model.changes import Changes
from chronicle.sources.base import Listing, Log
from chronicle.sources.codex import tools
from chronicle.sources.kit import jsonl
from chronicle.sources.registry import all_sources, source_named
from chronicle.store import search_index, search_terms
from chronicle.store.checkpoints import checkpoint_of
from chronicle.store.encoding import encode_changes
from chronicle.store.identities import Identity, get_or_create_session
from chronicle.store.links import writing
from chronicle.store.merge import Merge
from chronicle.store.search import SearchFilter, search
from chronicle.store.writer import SessionWriter
from tests.archives import import_all, texts
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout, data_url


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: (calls.append(arguments), original(*arguments))[1])
    return calls


def test_ordinary_output_is_not_searched_for_marks_of_a_cut(home, archive, monkeypatch):
    log = Rollout(home)
    log.prompt("Look")
    log.shell("cat a.py", "print(1)\n")
    log.shell("cat b.py", "x … 12 tokens truncated … y\n")
    searched = []
    monkeypatch.setattr(tools, "_CUT", type("Pattern", (), {"search": staticmethod(searched.append)}))

    import_all(archive)

    assert searched
    assert all("truncated" in output for output in searched)


def test_links_compile_no_query_for_each_command(home, archive):
    def compiled(id, commands):
        log, count = ClaudeLog(home, id), []
        log.prompt(f"Work on {id}")
        for _ in range(commands):
            log.shell("git status", "On branch main")
        archive.connection.authorizer = lambda action, *_: count.append(action) or apsw.SQLITE_OK
        import_all(archive)
        return count.count(apsw.SQLITE_SELECT)

    assert compiled("few", 2) + 10 > compiled("many", 30)


def test_a_late_result_is_unpacked_only_if_its_call_may_link(home, archive, monkeypatch):
    log = ClaudeLog(home, "one")
    log.prompt("Work")
    calls = [log.call("Bash", {"command": command}) for command in ("make", "git status")]
    import_all(archive)
    log.result(calls[0], "Built")
    log.result(calls[1], "On branch late")
    unpacked = calls_of(monkeypatch, writing, "event_of")

    import_all(archive)

    assert sum(row.kind == "tool_result" for (row,) in unpacked) == 1
    assert "late" in archive.column("SELECT value FROM links WHERE kind = 'branch'")


def test_sessions_that_are_read_side_by_side_are_stored_one_after_the_other(home, archive, monkeypatch):
    """Rows that are put between others split pages, which then stay partly empty."""
    for id in "ab":
        ClaudeLog(home, id).prompt(f"Work on {id}")

    def overtaking(self):
        first, second = ([(tag, frame) for frame in worker.encoded_batches(job)] for tag, job in jobs)
        yield [first[0], *second, *first[1:]]

    jobs, create = [], pool.Pool.__init__
    monkeypatch.setattr(pool.Pool, "__init__", lambda self, given, _: (jobs.extend(given), create(self, [], 0))[1])
    monkeypatch.setattr(pool.Pool, "__iter__", overtaking)
    indexed = calls_of(monkeypatch, search_index.IndexWriter, "add")

    import_all(archive)

    first, second = (event_id for _, _, event_id, _, _ in indexed)
    assert first < second


def test_a_checkpoint_is_stored_compressed_and_an_older_bare_one_still_reads(home, archive):
    log = ClaudeLog(home, "one")
    for number in range(30):
        log.prompt(f"Step {number}")
    import_all(archive)
    pk, size = archive.row("SELECT session, length(checkpoint) FROM checkpoints")
    revision, checkpoint = checkpoint_of(archive, pk)
    bare = msgspec.msgpack.encode(checkpoint)
    assert size < 0.8 * len(bare)

    archive.execute("UPDATE checkpoints SET checkpoint = ?", (bare,))

    assert checkpoint_of(archive, pk) == (revision, checkpoint)


@pytest.mark.parametrize("workers", [0, 1])
def test_nothing_is_read_while_a_large_frame_waits_to_be_stored(home, archive, monkeypatch, workers):
    log = ClaudeLog(home, "one")
    log.prompt("Print it")
    log.shell("make", output := "word" + " " * jsonl.LARGE_RECORD + "last")
    log.prompt("Go on")
    monkeypatch.setattr(batches, "worker_count", lambda *_: workers)
    locked, commit = [], batches._commit

    def watched(archive, index, files, frames, summary):
        is_large = any(len(frame) >= worker.LARGE_FRAME for _, frame in frames)
        taken = commit(archive, index, files, frames, summary)
        if is_large:
            locked.append(FileLock(archive.path.with_name("large-record.lock"), blocking=False))
            with pytest.raises(TimeoutError):
                locked[0].acquire()
        return taken

    monkeypatch.setattr(batches, "_commit", watched)

    import_all(archive)

    assert len(locked) == 1
    assert texts(archive, "one")[-2:] == [output, "Go on"]
    assert len(search(archive, '"word last"', SearchFilter()).items) == 1


def test_a_process_that_was_suspended_at_a_large_record_holds_up_no_other_for_ever(home, archive, monkeypatch):
    ClaudeLog(home, "one").prompt(prompt := "word" + " " * jsonl.MB + "last")
    monkeypatch.setattr(jsonl, "LARGE_RECORD", jsonl.MB)
    monkeypatch.setattr(jsonl, "LONGEST_WAIT_SECONDS", 0.05)
    with FileLock(archive.path.with_name("large-record.lock")):
        import_all(archive)
    assert texts(archive, "one") == [prompt]


@pytest.mark.parametrize("kind", [Rollout, ClaudeLog])
def test_a_large_output_is_held_only_a_few_times(home, archive, monkeypatch, kind):
    output = ("\x1b[31mFAIL\x1b[0m in getUser" + " " * 1000 + "\n") * 8000
    log = kind(home)
    log.prompt("Test it")
    if kind is Rollout:
        log.call("exec_command", {"cmd": "make"})
        log.output(f"Exit code: 0\nOutput:\n{output}")
    else:
        log.shell("make", output)  # Its line has the output twice.
    save_setting(["archive", "keep_logs"], False)
    all_sources()  # Loading them is not part of the peak.
    monkeypatch.setattr(batches, "worker_count", lambda *_: 0)

    tracemalloc.start()
    import_all(archive)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 4.5 * len(output)
    assert len(search(archive, '"fail in getUser"', SearchFilter()).items) == 1


@pytest.mark.parametrize("exit_code", [0, 1])
def test_the_second_copy_of_a_large_output_is_dropped_before_the_first_is_decoded(home, monkeypatch, exit_code):
    output = ("word" + " " * 1000 + "\n") * 4000
    log = ClaudeLog(home)
    log.shell("make", output, exit_code)
    source = source_named("claude-code")
    parts = list(source.scan(Log(str(log.path))))
    whole = [event for batch in source.read(parts, None) for event in batch.changes.events]
    data_dir().mkdir(exist_ok=True)
    monkeypatch.setattr(jsonl, "LARGE_RECORD", len(output))

    tracemalloc.start()
    read = list(source.read(parts, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 4 * len(output)
    assert [event for batch in read for event in batch.changes.events] == whole
    assert jsonl.can_resume(parts, read[-1].checkpoint.positions)


def test_a_large_image_is_decoded_without_a_copy_of_its_text():
    image = random.Random(1).randbytes(8_000_000)
    url, changes = data_url(image), Changes()

    tracemalloc.start()
    (digest,) = changes.keep_image(url)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 1.5 * len(image)
    assert changes.blobs[digest] == image


def test_sqlite_lets_go_of_a_large_image_once_it_is_stored(archive):
    (changes := Changes()).keep(image := random.Random(1).randbytes(4 << 20))
    log = Listing("one", Log("one.jsonl"))
    archive.connection.release_memory()
    before = apsw.memory_used()

    with archive.writing():
        pk = get_or_create_session(archive, Identity("claude-code", "", log.id))
        SessionWriter(archive, search_index.IndexWriter(archive), pk, "2026", Merge(log)).apply(encode_changes(changes))

    archive.connection.release_memory()
    assert apsw.memory_used() - before < len(image) / 2


def test_a_long_text_gives_the_same_terms_slice_by_slice(monkeypatch):
    pieces = ["getUser", "HTTPServer2", "\x1b[31m", "日本語", "🫠x", "é", " ", "\n", "\n", "word", "aB" * 50]
    choose = random.Random(1).choices
    bodies = [("".join(choose(pieces, k=40)), None, None) for _ in range(200)]
    whole = list(map(search_terms.index_terms, bodies))

    monkeypatch.setattr(search_terms, "SLICE_LENGTH", 5)

    assert list(map(search_terms.index_terms, bodies)) == whole
