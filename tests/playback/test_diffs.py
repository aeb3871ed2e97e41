from hypothesis import given
from hypothesis import strategies as st

from chronicle.model.edits import Content, Delete, Edit, Hunk, Move, Patch, Range, Ranges, Replace, Seen, Touched, Whole
from chronicle.playback.diffs import MAX_LINES, file_diffs


def edit(change, path="a.py", before=None, after=None, **fields):
    """A content's hash is its text here, so that no store is needed."""
    before, after = (None if text is None else Content(text) for text in (before, after))
    return Edit("k", "e", path, change, before, after, **fields)


def diffs(*edits):
    return file_diffs(edits, lambda content: content.hash)


def drawn(diff):
    return [(line.sign + line.text, line.old, line.new) for line in diff.lines]


def test_a_replacement_in_an_unknown_file_has_no_line_numbers():
    [diff] = diffs(edit(Replace("a\r\nb", "a\r\nc")))
    assert drawn(diff) == [(" a", None, None), ("-b", None, None), ("+c", None, None)]
    assert (diff.action, diff.added, diff.removed) == ("changed", 1, 1)


def test_new_line_numbers_follow_the_growth_of_earlier_hunks():
    [diff] = diffs(edit(Patch([Hunk([" a\n", "+b\n"], 3), Hunk(["-x\n", "+y"], 20)])))
    assert drawn(diff) == [(" a", 3, 3), ("+b", None, 4), ("@", None, None), ("-x", 20, None), ("+y", None, 21)]


def test_a_write_says_whether_the_old_content_is_known():
    created, written, changed = diffs(
        edit(Whole(), "new", after="x\n", created=True),
        edit(Whole(), "unknown", after="x\n"),
        edit(Whole(), "known", before="w\n", after="x\n"),
    )
    assert [diff.action for diff in (created, written, changed)] == ["created", "written", "changed"]
    assert drawn(changed) == [("-w", 1, None), ("+x", None, 1)]


def test_a_move_with_its_patch_is_one_file_in_either_order():
    patch = Patch([Hunk(["+x\n"])])
    for edits in ([edit(Move("b.py")), edit(patch, "b.py")], [edit(patch), edit(Move("b.py"))]):
        [diff] = diffs(*edits)
        assert (diff.path, diff.action, diff.moved_to, diff.added) == ("a.py", "moved", "b.py", 1)


def test_deletions_ranges_and_unexplained_changes_are_shown_but_sightings_are_not():
    found = diffs(
        edit(Seen(), "read", after="x"),
        edit(Delete(), "gone", before="x\ny\n"),
        edit(Ranges([[Range(1, 1, 1, 1, "new\n")]]), "ranged"),
        edit(Touched(), "touched"),
    )
    assert [(diff.path, diff.action, diff.added, diff.removed) for diff in found] == [
        ("gone", "deleted", 0, 2),
        ("ranged", "changed", 1, 0),
        ("touched", "changed", 0, 0),
    ]


def test_ranges_in_a_known_file_show_what_they_replaced():
    batch = [Range(1, 4, 1, 5, "b"), Range(2, 1, 3, 1, ""), Range(4, 1, 4, 1, "x"), Range(4, 1, 4, 1, "y\r\n")]
    [diff] = diffs(edit(Ranges([batch]), before="\ufeff😀 a\r\ngone\r\nkept\r\n"))
    assert drawn(diff) == [
        ("-😀 a", 1, None),
        ("-gone", 2, None),
        ("+😀 b", None, 1),
        (" kept", 3, 2),
        ("+xy", None, 3),
    ]


def test_a_file_that_was_streamed_line_by_line_is_one_hunk():
    streamed = Ranges([[Range(1, 1, 1, 1, "one")], [Range(1, 4, 1, 4, "\n")], [Range(2, 1, 2, 1, "\nthree")]])
    [diff] = diffs(edit(streamed, created=True))
    assert drawn(diff) == [("+one", None, 1), ("+", None, 2), ("+three", None, 3)]


def test_ranges_in_an_unknown_file_show_each_run_of_new_lines():
    batches = [[Range(5, 1, 6, 9, "one")], [Range(5, 4, 5, 4, "\ntwo")], [Range(40, 1, 40, 1, "far\n")]]
    [diff] = diffs(edit(Ranges(batches)))
    assert [line.sign + line.text for line in diff.lines] == ["+one", "+two", "@", "+far"]


def test_a_huge_diff_is_cut_but_counted_in_full():
    [diff] = diffs(edit(Whole(), after="x" * 50_000 + "\n" * 9000, created=True))
    assert (len(diff.lines), diff.omitted, diff.added) == (MAX_LINES, 9000 - MAX_LINES, 9000)
    assert len(diff.lines[0].text) < 2000


def test_changes_far_apart_in_a_long_file_stay_small():
    lines = [f"line {n}" for n in range(5000)]
    [diff] = diffs(edit(Whole(), before="\n".join(lines), after="\n".join(["first", *lines[1:-1], "last"])))
    assert (diff.added, diff.removed) == (2, 2)


@given(*[st.lists(st.sampled_from("abcdef"), max_size=40)] * 2)
def test_a_diff_turns_the_old_file_into_the_new(old, new):
    before, after = ("".join(f"{line}\n" for line in lines) for lines in (old, new))
    [diff] = diffs(edit(Whole(), before=before, after=after))
    removed = {line.old for line in diff.lines if line.sign == "-"}
    patched = [text for number, text in enumerate(old, 1) if number not in removed]
    for line in diff.lines:
        if line.sign == "+":
            patched.insert(line.new - 1, line.text)
    assert patched == new
