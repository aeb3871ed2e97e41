"""No read of a log, whatever became of the log or of the reader, costs the archive what it had stored."""

import json
import shutil
from contextlib import closing, suppress

import apsw
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from chronicle.ingest.doctor import check_up
from chronicle.ingest.sync import sync_all
from chronicle.model.events import Event
from chronicle.sources.claude_code import ClaudeCode
from chronicle.sources.codex import Codex
from chronicle.sources.registry import source_named
from chronicle.store import edits, integrity
from chronicle.store.merge.content import Cause, merge_content
from chronicle.store.packing import unpack
from chronicle.store.search import SearchFilter, search
from chronicle.store.sessions import pk_of
from tests.archives import all_sessions, contents, import_all, messages, texts
from tests.builders import SAMPLES, claude_code, cursor, opencode
from tests.builders.claude_code import ClaudeLog
from tests.builders.codex import Rollout


@pytest.fixture(params=["full", "new reader"])
def read_again(request, archive, monkeypatch):
    def read():
        if request.param == "new reader":
            monkeypatch.setattr(ClaudeCode, "version", ClaudeCode.version + 1)
        import_all(archive, full=request.param == "full")

    return read


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def marked(archive, id):
    return [(message.text, message.missing) for message in messages(archive, id)]


def test_an_output_outlives_its_side_file(home, archive, read_again):
    log, output = ClaudeLog(home, "one"), "line\n" * 20_000 + "needle"
    saved = log.path.with_suffix("") / "tool-results" / "b1.txt"
    saved.parent.mkdir(parents=True)
    saved.write_text(output)
    preview = f"<persisted-output>\nOutput too large. Full output saved to: {saved}\n\nline\n</persisted-output>"
    log.result(log.call("Bash", {"command": "make"}), preview)
    import_all(archive)

    saved.unlink()
    for _ in range(2):
        read_again()
        assert marked(archive, "one") == [(None, False), (output, True)]
        assert len(search(archive, "needle", SearchFilter()).items) == 1

    saved.write_text(output)
    read_again()
    assert marked(archive, "one") == [(None, False), (output, False)]


def test_a_files_content_outlives_the_tools_backup_of_it(home, archive, read_again):
    log = ClaudeLog(home, "one")
    prompt = log.prompt("Go on")
    log.snapshot(prompt, {"a.py": log.backup(b"x = 1\n", 2)})
    log.reply("Done")
    import_all(archive)
    before = contents(archive)
    assert before["one"][2]

    shutil.rmtree(home / ".claude" / "file-history")
    read_again()
    assert contents(archive) == before


def test_an_exact_content_and_a_side_call_outlive_their_side_files(home, archive, read_again):
    log = ClaudeLog(home, "one")
    prompt = log.prompt("Go on")
    snapshot = {"messageId": prompt, "timestamp": log.timestamp}
    call = log.call("Edit", {"file_path": log.absolute("a.py"), "old_string": "1", "new_string": "2"})
    snapshot["trackedFileBackups"] = {"a.py": log.backup(b"x = 1\r\n", 1)}
    log.append({"type": "file-history-snapshot", "messageId": log.last, "snapshot": snapshot, "isSnapshotUpdate": True})
    log.result(
        call, "Done", {"filePath": log.absolute("a.py"), "oldString": "1", "newString": "2", "originalFile": "x = 1\n"}
    )
    log.compact("So far", input=500)
    import_all(archive)
    facts, _, (edit,) = before = contents(archive)["one"]
    assert (edit.before.precision, facts.usage[log.model].input) == ("bytes", 510)

    shutil.rmtree(home / ".claude" / "file-history")
    shutil.rmtree(log.path.with_suffix(""))
    read_again()
    assert contents(archive)["one"] == before


def test_model_calls_outlive_the_records_with_their_counts(home, archive, read_again):
    log = ClaudeLog(home, "one")
    log.prompt("Go on")
    log.reply("Looking", output=2)
    short, draft = log.path.read_bytes(), log.records()[-1]
    final = {"content": [claude_code.text("Found it")], "usage": claude_code.usage(output=119)}
    log.append(draft | {"uuid": "last", "parentUuid": draft["uuid"], "message": draft["message"] | final})
    log.append(draft | {"uuid": "empty", "message": draft["message"] | final | {"id": "other", "content": []}})
    import_all(archive)
    before = stored_figures(archive)

    log.path.write_bytes(short)
    for _ in range(2):
        read_again()
        assert stored_figures(archive) == before


@pytest.mark.parametrize("synced_between", [True, False])
def test_a_model_call_outlives_a_cut_that_loses_no_event(home, archive, monkeypatch, synced_between):
    log = Rollout(home).prompt("Go on").reply("One").usage().reply("Two")
    short = log.path.read_bytes()
    log.usage()
    import_all(archive)
    before = stored_figures(archive)
    assert len(before) == 2

    log.path.write_bytes(short)
    if synced_between:
        sync_all(archive)
    monkeypatch.setattr(Codex, "version", Codex.version + 1)
    sync_all(archive)
    assert stored_figures(archive) == before


def test_a_new_reader_takes_back_a_call_that_the_old_one_counted_twice(home, archive, monkeypatch):
    Rollout(home).prompt("Go on").reply("One").usage()
    read = Codex.read

    def read_twice(*arguments):
        for batch in read(*arguments):
            batch.changes.calls += [replace(call, key="again") for call in batch.changes.calls]
            yield batch

    with monkeypatch.context() as old:
        old.setattr(Codex, "read", read_twice)
        old.setattr(Codex, "version", Codex.version - 1)
        import_all(archive)
    assert len(stored_figures(archive)) == 2
    sync_all(archive)
    assert len(stored_figures(archive)) == 1


def test_a_cut_text_input_or_image_stays_whole(home, archive, read_again):
    log = ClaudeLog(home, "one")
    log.prompt([claude_code.text("Look at this state"), claude_code.image()])
    log.write("a.py", "first = 1; second = 2")
    import_all(archive)
    _, said, changes = contents(archive)["one"]

    rewrite(log.path, json.dumps(claude_code.image()["source"]["data"]), '""')
    rewrite(log.path, " this state", "…")
    rewrite(log.path, "; second = 2", "")
    read_again()

    now = messages(archive, "one")
    assert [(each.text, each.tool_input, each.images) for each in now] == [
        (each.text, each.tool_input, each.images) for each in said
    ]
    assert [each.missing for each in now] == [True, True, False]
    assert edits.edits_at(archive, pk_of(archive, "one"), [each.key for each in now]) == changes


def test_a_prompt_that_is_rewritten_keeps_its_earlier_words_beside_it(home, archive):
    chat = cursor.Chat(home, "chat")
    chat.prompt("The first")
    for text, expected in [
        ("The first", [("The first", False)]),
        ("The first, I think", [("The first, I think", False)]),
        ("Neither of the two will do", [("Neither of the two will do", False), ("The first, I think", True)]),
        ("The first, I think", [("The first, I think", False), ("Neither of the two will do", True)]),
    ]:
        chat.revise(text=text)
        sync_all(archive)
        assert marked(archive, "chat") == expected
    assert integrity.faults(archive) == []


def test_a_database_may_finish_a_draft_but_not_blank_a_reply(home, archive):
    session = opencode.Session(opencode.Database(home)).prompt("Which?").reply("Thinking")
    for text in ("Thinking", "The second of the two", "[cleared]"):
        session.revise(text=text)
        sync_all(archive)
    assert marked(archive, session.id)[1:] == [("[cleared]", False), ("The second of the two", True)]


def test_a_database_that_replaces_a_short_output_does_not_cost_it(home, archive):
    chat = cursor.Chat(home, "chat")
    chat.prompt("Test it")
    chat.shell("pytest", "1 passed")
    sync_all(archive)
    replace_text(list(home.rglob("state.vscdb")), "1 passed", "[taken out]")
    sync_all(archive)
    assert marked(archive, "chat")[-2:] == [("[taken out]", False), ("1 passed", True)]


def test_a_log_that_is_rewritten_with_longer_words_keeps_the_earlier_ones(home, archive, read_again):
    log = ClaudeLog(home, "one")
    log.shell("cat key", "abc")
    import_all(archive)
    rewrite(log.path, '"abc"', '"[taken out]"')
    read_again()
    assert [(each.kind, each.text) for each in messages(archive, "one")][1:] == [
        ("tool_result", "[taken out]"),
        ("notice", "abc"),
    ]


@pytest.mark.parametrize("cause", [Cause.NEW_READER, Cause.NEW_READER_AND_LOG])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("user", "<task>Built it</task> and more"), ("notice", "Built")),
        (("user", "<context>a.py is open</context>\nFix it"), ("user", "Fix it")),
        (("user", "Fix it\n<reminder>Be brief</reminder>"), ("user", "Fix it")),
        (
            ("user", "Tell me why these fail:\n<paste id=1>\na\nb\n</paste id=1>"),
            ("user", "Tell me why these fail:\na\nb"),
        ),
        (("tool_result", "Exit code: 0\nOutput:\nall passed"), ("tool_result", "all passed")),
        (("tool_result", '{"output": "one\\ntwo"}'), ("tool_result", "one\ntwo")),
    ],
)
def test_a_new_readers_correction_gets_through(old, new, cause):
    old, new = (Event("key", kind, text) for kind, text in (old, new))
    assert merge_content(old, new, cause, missing=False) == (new, False, False)


def test_a_new_reader_may_take_the_end_off_a_prompt_in_an_unchanged_log(home, archive, monkeypatch):
    ClaudeLog(home, "one").prompt("Fix it. Added by the tool")
    import_all(archive)
    read = ClaudeCode.read

    def read_better(*arguments):
        for batch in read(*arguments):
            batch.changes.events[0].text = "Fix it."
            yield batch

    monkeypatch.setattr(ClaudeCode, "read", read_better)
    monkeypatch.setattr(ClaudeCode, "version", ClaudeCode.version + 1)
    sync_all(archive)
    assert marked(archive, "one") == [("Fix it.", False)]


@pytest.mark.parametrize("last_reply", ["Two", None])
def test_a_richer_copy_under_the_same_keys_keeps_a_turn_whose_prompt_repeats(home, archive, last_reply):
    poor = opencode.Session(opencode.Tree(home))
    poor.prompt("fix it").reply("One").usage().prompt("continue").reply("Two").usage()
    poor.prompt("continue").reply("Three").usage()
    import_all(archive)
    rich = opencode.Session(opencode.Database(home)).prompt("fix it").reply("One").usage().prompt("continue")
    if last_reply:
        rich.reply(last_reply).usage()
    sync_all(archive)
    assert texts(archive, poor.id) == ["fix it", "One", "continue", "Two", "continue", "Three"]


def test_a_richer_copy_under_other_keys_stands_for_the_turn_that_it_tells(home, archive):
    transcript = cursor.Transcript(home, "chat")
    for reply in ("One", "Two"):
        transcript.prompt("continue")
        transcript.reply(reply)
    import_all(archive)
    chat = cursor.Chat(home, "chat")
    chat.prompt("continue")
    chat.reply("Two")
    sync_all(archive)
    assert marked(archive, "chat") == [("continue", True), ("One", True), ("continue", False), ("Two", False)]


def raw_records(archive):
    return sorted(unpack(raw) for raw in archive.column("SELECT raw FROM problems WHERE raw IS NOT NULL"))


def test_raw_records_outlive_their_lines(home, archive, read_again):
    log = ClaudeLog(home, "one")
    log.prompt("Hello")
    short = log.path.read_bytes()
    log.append({"type": "novelty", "note": "Kept"})
    whole = log.path.read_bytes() + b"{broken\n"
    log.path.write_bytes(whole)
    import_all(archive)
    stored = raw_records(archive)
    assert len(stored) == 2

    for data in (short, short, whole):
        log.path.write_bytes(data)
        read_again()
        assert raw_records(archive) == stored


def test_doctor_counts_an_unknown_record_that_left_the_log_but_not_a_mended_line(home, archive):
    log = ClaudeLog(home, "one")
    log.prompt("Hello")
    short = log.path.read_bytes()
    log.path.write_bytes(short + b'{"type": "novelty"}\n{broken\n')
    import_all(archive)
    log.path.write_bytes(short)
    sync_all(archive)
    source = next(each for each in check_up(archive).sources if each.key == "claude-code")
    assert (source.unknown_records, source.problems) == ({"novelty": 1}, [])


def stored_texts(archive):
    said = (message for id in all_sessions(archive) for message in messages(archive, id))
    return {text for message in said for text in (message.text, message.tool_input, *message.images) if text}


def stored_figures(archive):
    """The output tokens of each model call, and a 1 for each edit."""
    sql = "SELECT 'call', session, key, output FROM calls UNION ALL SELECT 'edit', session, key, 1 FROM edits"
    return {tuple(name): count for *name, count in archive.rows(sql)}


def is_database(path):
    return path.read_bytes().startswith(b"SQLite format")


def change_rows(path, statement, *values):
    """Runs the statement on every column of every table that takes it."""
    with closing(apsw.Connection(str(path))) as database:
        sql = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        for table, column in list(database.execute(sql)):
            with suppress(apsw.ConstraintError):
                database.execute(statement.format(table=table, column=f'"{column}"'), values)


def replace_text(files, text, other):
    whole, start = json.dumps(text)[1:-1], json.dumps(other)[1:-1]
    for path in files:
        if is_database(path):
            change_rows(
                path, "UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)", whole, start
            )
        elif whole.encode() in (data := path.read_bytes()):
            path.write_bytes(data.replace(whole.encode(), start.encode()))


def cut_file(path, number):
    if is_database(path):
        change_rows(path, "DELETE FROM {table} WHERE rowid % 7 = ?", number % 7)
    else:
        path.write_bytes(path.read_bytes()[: path.stat().st_size * (number % 10) // 10])


MISHAPS = ["read in full", "new reader", "cut text", "blank text", "cut file", "cut logs", "remove", "copy", "restore"]


@pytest.mark.parametrize("key", SAMPLES)
def test_every_stored_text_outlives_any_mix_of_mishaps(key, home, tmp_path, fresh_archive, monkeypatch):
    SAMPLES[key](home)
    for path in home.rglob("*.jsonl"):
        path.write_bytes(path.read_bytes() + b"{broken\n")
    source, pristine, copy = source_named(key), shutil.copytree(home, tmp_path / "pristine"), tmp_path / "copy"

    def restore(origin, target):
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(origin, target)

    @settings(max_examples=5, phases=[Phase.explicit, Phase.generate])
    @example([("blank text", 0), ("restore", 0), ("cut text", 1), ("cut logs", 5), ("new reader", 0)])
    @given(st.lists(st.tuples(st.sampled_from(MISHAPS), st.integers(0, 999)), min_size=4, max_size=6))
    def holds(mishaps):
        restore(pristine, home)
        shutil.rmtree(copy, ignore_errors=True)
        archive = fresh_archive()
        import_all(archive, key)
        had, raw, figures = stored_texts(archive), raw_records(archive), stored_figures(archive)
        prose = sorted(text for text in had if " " in text and not text.startswith("{"))
        for mishap, number in mishaps:
            files = [
                path for path in sorted(home.rglob("*")) if path.is_file() and path.name[-4:] not in ("-wal", "-shm")
            ]
            text = prose[number % len(prose)]
            if mishap == "new reader":
                monkeypatch.setattr(type(source), "version", source.version + 1)
            elif mishap == "cut text":
                replace_text(files, text, text[: len(text) // 2])
            elif mishap == "blank text":  # It is shorter, since a longer reply in a database is a finished draft.
                replace_text(files, text, "?")
            elif mishap == "cut logs":
                for path in home.rglob("*.jsonl"):
                    cut_file(path, number)
            elif mishap == "cut file" and files:
                cut_file(files[number % len(files)], number)
            elif mishap == "remove" and files:
                files[number % len(files)].unlink()
            elif mishap == "copy":
                restore(home, copy)
                import_all(archive, key, folder=copy)
            elif mishap == "restore":
                restore(pristine, home)
            import_all(archive, key, full=mishap == "read in full")
            has = stored_texts(archive)
            assert [text for text in had - has if not any(text in each for each in has)] == []
            counts = stored_figures(archive)
            assert [name for name, count in figures.items() if counts.get(name, -1) < count] == []
            assert set(raw) <= set(raw_records(archive))
        assert integrity.faults(archive) == []

    holds()


@pytest.mark.parametrize(
    ("ending", "is_shown"), [("the cache.", True), ("", False), ("the… ", False), ("[truncated]", False)]
)
def test_a_shorter_prompt_with_another_ending_is_not_taken_for_a_cut(home, archive, ending, is_shown):
    log, start = ClaudeLog(home, "one"), "Before the release, please delete "
    log.prompt(first := f"{start}the production database.")
    sync_all(archive)
    rewrite(log.path, "the production database.", ending)
    sync_all(archive)
    assert texts(archive, "one") == ([start + ending, first] if is_shown else [first])
