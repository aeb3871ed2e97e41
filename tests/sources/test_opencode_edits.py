import pytest

from chronicle.sources.opencode import OpenCode
from tests.builders.opencode import Database, Session, Tree
from tests.sources.reading import listings, read_all


@pytest.fixture
def session(home):
    return Session(Database(home)).prompt("Go")


def read():
    return read_all(OpenCode())["ses_main"]


def history():
    """Each edit in the order of its event: where it holds from, the file, the kind, and the content after."""
    got = read()
    keys = list(got.by_key)
    return [
        (
            got.by_key[edit.event_key].tool_name or got.by_key[edit.event_key].kind,
            edit.path.removeprefix("/code/app/"),
            type(edit.change).__name__,
            edit.after and got.text_of(edit.after),
        )
        for edit in sorted(got.edits.values(), key=lambda edit: keys.index(edit.event_key))
    ]


def test_older_releases_give_an_edit_s_whole_contents(home):
    Session(Tree(home)).prompt("Go").edit("a", "1", "2", before="x\r\n1")
    got = read()
    (edit,) = got.edits.values()
    assert (got.text_of(edit.before), got.text_of(edit.after), edit.after.precision) == ("x\r\n1", "x\r\n2", "bytes")


def test_newer_releases_give_the_diff_that_was_shown(session):
    session.edit("a", "1", "2", before="x\n1\n")
    (edit,) = read().edits.values()
    assert (edit.before, edit.after, edit.change.old, edit.change.new) == (None, None, "1", "2")
    assert [(hunk.start, hunk.lines) for hunk in edit.change.shown] == [(1, [" x\n", "-1\n", "+2\n"])]


def test_writes_and_an_empty_old_string_give_the_whole_file(session):
    session.write("new", "1").write("old", "2", exists=True).edit("made", "", "3")
    assert [row[1:] for row in history()] == [("new", "Whole", "1"), ("old", "Whole", "2"), ("made", "Whole", "3")]
    assert [edit.created for edit in read().edits.values()] == [True, False, False]


def test_a_patch_adds_changes_moves_and_deletes(session):
    body = "*** Add File: a\n+1\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n*** Delete File: d\n"
    session.tool("apply_patch", {"patchText": f"*** Begin Patch\n{body}*** End Patch"})
    assert [row[1:3] for row in history()] == [("a", "Whole"), ("b", "Move"), ("c", "Patch"), ("d", "Delete")]
    assert read().of("tool_use")[0].tool_target == "a"


def test_a_multiedit_is_its_replacements_in_order(session):
    edits = [{"oldString": "1", "newString": "2"}, {"oldString": "2", "newString": "3", "replaceAll": True}]
    session.tool("multiedit", {"filePath": "a", "edits": edits})
    assert [(edit.change.new, edit.change.every) for edit in read().edits.values()] == [("2", False), ("3", True)]


@pytest.mark.parametrize(
    ("output", "content"),
    [
        ("<file>\n00001| a\r\n00002| \n\n(End of file - total 2 lines)\n</file>", "a\n"),
        ("<file>\n00001| a\n\n(End of file - total 1 lines)\n</file>", "a"),
        ("<content>1: a\n2: \n\n(End of file - total 2 lines)\n</content>", "a\n\n"),
        ("<content>\n2: b\n\n(End of file - total 2 lines)\n</content>", None),
        ("<content>\n1: a\n\n(Showing lines 1-1 of 2.)\n</content>", None),
        (f"<content>\n1: {'a' * 2000}...\n\n(End of file - total 1 lines)\n</content>", None),
    ],
    ids=["old", "no final newline", "new", "from the middle", "first lines", "cut line"],
)
def test_only_a_full_read_is_a_sighting(session, output, content):
    session.tool("read", {"filePath": "a"}, output)
    assert history() == ([("read", "a", "Seen", content)] if content else [])
    assert all(edit.after.precision == "lines" for edit in read().edits.values())


def test_a_mentioned_file_is_a_sighting(session):
    text = "<path>/code/app/a</path>\n<content>\n1: x\n\n(End of file - total 1 lines)\n</content>"
    session.part("text", text=text, synthetic=True)
    assert history() == [("user", "a", "Seen", "x\n")]


@pytest.mark.parametrize("store", [Database, Tree])
def test_the_summary_pins_a_turn_s_first_and_last_content(home, store):
    session = Session(store(home)).prompt("Go").edit("a", "1", "2").usage().edit("a", "2", "3").usage()
    session.summarize({"a": ("x\r\n1", "x\r\n3")}).reply("Done.").usage()
    assert history() == [
        ("user", "a", "Seen", "x\r\n1"),
        ("edit", "a", "Replace", None),
        ("edit", "a", "Replace", "x\r\n3"),
    ]


def test_a_command_s_changes_are_pinned_to_it(session):
    session.edit("a", "1", "2").usage().shell("sed -i s/2/3/ a; rm b").changed("a", "b").usage()
    session.summarize({"a": ("1\n", "3\n"), "b": ("b\n", None)})
    assert history()[2:] == [
        ("edit", "a", "Replace", None),
        ("bash", "a", "Touched", None),
        ("bash", "b", "Touched", None),
        ("bash", "a", "Seen", "3\n"),
        ("bash", "b", "Seen", None),
    ]


def test_an_edit_is_not_credited_with_what_a_command_of_its_step_may_have_done(session):
    session.edit("a", "1", "2").shell("format a").usage().summarize({"a": ("1\n", " 2\n")})
    assert history()[1:] == [("edit", "a", "Replace", None), ("bash", "a", "Seen", " 2\n")]


def test_the_summary_shows_what_a_formatter_left_but_keeps_a_byte_order_mark(session):
    session.write("a", "x=1").write("b", "\ufeffy").usage().summarize({"a": (None, "x = 1\n"), "b": (None, "y")})
    assert [row[3] for row in history()] == [None, None, "x = 1\n", "\ufeffy"]


def test_a_summary_from_before_the_last_change_does_not_tell_its_result(session):
    session.shell("echo 2 >a").changed("a").usage().summarize({"a": ("1\n", "2\n")})
    session.shell("echo 3 >a").changed("a").usage()
    assert [row[3] for row in history()] == ["1\n", None, None]


def test_a_summary_that_lacks_the_last_edit_does_not_tell_its_result(session):
    session.edit("a", "1", "2", "1\n").usage().edit("a", "2", "3", "2\n").usage().summarize({"a": ("1\n", "2\n")})
    assert [row[3] for row in history()] == ["1\n", None, None]


def test_an_interrupted_step_is_outside_the_summary(session):
    session.write("a", "2").usage().shell("echo 3 >a").changed("a").end().summarize({"a": ("1", "2")})
    assert [row[2:] for row in history()] == [("Seen", "1"), ("Whole", "2"), ("Touched", None)]


def test_binary_and_undecodable_files_have_no_content(session):
    session.shell("make").changed("a", "b").usage().summarize({"a": ("", ""), "b": ("caf\ufffd", "th\ufffd")})
    assert [row[2] for row in history()] == ["Touched", "Touched"]


def test_an_undo_restores_the_files_even_after_its_rows_are_deleted(session):
    session.edit("a", "1", "2").write("b", "new").usage().summarize({"a": ("1", "2"), "b": (None, "new")}).undo()
    pending = history()
    assert pending[-2:] == [("notice", "a", "Whole", "1"), ("notice", "b", "Delete", None)]
    session.prompt("Something else")
    assert history() == pending
    assert [event.text for event in read().events[-2:]] == ["Undo restored a, b", "Something else"]


def test_a_redo_withdraws_the_restoring(session):
    session.write("a", "new").usage().undo()
    pending = read()
    session.redo()
    (batch,) = OpenCode().read(listings(OpenCode()), pending.checkpoint)
    assert batch.changes.withdrawn == [pending.events[-1].key]
    assert not any(event.undone for event in batch.changes.events)
