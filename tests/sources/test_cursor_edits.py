import json

import pytest

from chronicle.model.edits import Delete, Patch, Replace, Seen, Touched, Whole
from chronicle.sources.cursor import Cursor
from tests.builders.cursor import CWD, Chat, inline_bubbles, inline_composer, uri
from tests.sources.reading import read_all

FILE = f"{CWD}/a.txt"
URI = f"file://{FILE}"
REPLACE = {"file_path": "a.txt", "old_string": "c", "new_string": "C"}


def edits(id="chat-1"):
    """Each edit as its kind, and the texts before and after it."""
    session = read_all(Cursor())[id]
    assert all(edit.event_key in session.by_key and edit.path == FILE for edit in session.edits.values())
    return [
        (type(edit.change), *(side and session.text_of(side) for side in (edit.before, edit.after)))
        for edit in session.edits.values()
    ]


def lines(start, end, *modified):
    return {"original": {"startLineNumber": start, "endLineNumberExclusive": end}, "modified": modified}


def chat_of_2025(home, first="a\nb\nc\n", status="accepted", **first_fields):
    proposals = {URI: {"block": {"status": status, "diffId": "diff"}}}
    return Chat(home, originalFileStates={URI: {"content": first, **first_fields}}, codeBlockData=proposals)


def edit_of_2025(chat, before, after, name="search_replace", params=REPLACE):
    chat.database.put("codeBlockDiff:chat-1:diff", {"originalModelDiffWrtV0": before, "newModelDiffWrtV0": after})
    chat.tool(name, params, codeBlocks=[{"uri": uri(FILE), "codeblockId": "block", "content": "// a sketch"}])


def test_an_edit_of_2026_has_both_whole_texts(home):
    Chat(home).write("a.txt", "one\r\n").edit(FILE, "one\r\n", "")
    assert edits() == [(Whole, None, "one\r\n"), (Whole, "one\r\n", "")]


def test_a_content_id_can_not_name_another_kind_of_row(home):
    Chat(home).tool("edit_file_v2", {"relativeWorkspacePath": FILE}, {"afterContentId": "composerData:chat-1"})
    assert edits() == [(Touched, None, None)]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_both_diffs_of_2025_apply_to_the_first_version(home, end):
    by_hand = lines(1, 1, "top", "")
    edit_of_2025(chat_of_2025(home, "a\nb\nc\n".replace("\n", end)), [by_hand], [by_hand, lines(3, 4, "C")])
    assert edits() == [(Replace, "top\n\na\nb\nc\n".replace("\n", end), "top\n\na\nb\nC\n".replace("\n", end))]


def test_a_diff_that_does_not_fit_gives_no_content(home):
    edit_of_2025(chat_of_2025(home), None, [lines(40, 41, "C")])
    assert edits() == [(Replace, None, None)]


def test_a_sketched_edit_that_creates_a_file_takes_its_text_from_the_diff(home):
    chat = chat_of_2025(home, "", isNewlyCreated=True)
    edit_of_2025(chat, [], [lines(1, 2, "new", "")], "edit_file", {"target_file": "a.txt", "code_edit": "..."})
    assert edits() == [(Whole, None, "new\n")]
    assert [edit.created for edit in read_all(Cursor())["chat-1"].edits.values()] == [True]


def test_failed_unfinished_and_rejected_calls_edit_nothing(home):
    chat = chat_of_2025(home, status="rejected")
    edit_of_2025(chat, [], [lines(3, 4, "C")])
    chat.tool("search_replace", REPLACE, status="error").tool("search_replace", REPLACE, status="loading")
    chat.tool("search_replace", REPLACE, extra={"userDecision": "rejected"})
    assert edits() == []


def test_checkpoints_show_the_files_at_each_prompt(home):
    chat = Chat(home).prompt("First.")
    chat.update(originalFileStates={URI: {"content": "a\n", "firstEditBubbleId": chat.last}})
    changed = {"uri": uri(FILE), "originalModelDiffWrtV0": [lines(1, 2, "by hand")]}
    chat.database.put("checkpointId:chat-1:changed", {"files": [changed]})
    chat.database.put("checkpointId:chat-1:gone", {"nonExistentFiles": [{"uri": uri(FILE)}]})
    chat.database.put("checkpointId:chat-1:open", {"files": [changed], "activeInlineDiffs": [{"uri": uri(FILE)}]})
    for checkpoint in ("changed", "gone", "open"):
        chat.prompt("Again.", checkpointId=checkpoint)
    assert edits() == [(Seen, None, "a\n"), (Seen, None, "by hand\n"), (Seen, None, None)]


def test_a_patch_without_diffs_lies_between_its_checkpoint_and_its_code_block(home):
    chat = chat_of_2025(home, "a\n")
    chat.database.put("checkpointId:chat-1:c", {"files": [{"uri": uri(FILE), "originalModelDiffWrtV0": []}]})
    arguments = json.dumps({"patch": f"*** Begin Patch\n*** Update File: {FILE}\n@@\n-a\n+b\n*** End Patch"})
    blocks = [{"uri": uri(FILE), "content": "b\n"}]
    chat.tool("apply_patch", {}, extra={"rawArgs": arguments}, checkpointId="c", codeBlocks=blocks)
    assert edits() == [(Patch, "a\n", "b\n")]


def test_only_a_read_of_every_line_is_evidence(home):
    chat = Chat(home).tool("read_file", {"targetFile": FILE}, {"contents": "a\nb", "totalLinesInFile": 9})
    chat.tool("read_file", {"targetFile": FILE}, {"contents": "a\nb\n", "totalLinesInFile": 3})
    chat.tool("delete_file", {"relativeWorkspacePath": "a.txt"})
    assert edits() == [(Seen, None, "a\nb\n"), (Delete, None, None)]


def test_an_accepted_snippet_of_2024_is_a_change_of_unknown_content(home):
    conversation = inline_bubbles("old", "Fix it.", "Like so.")
    conversation[1]["codeBlocks"] = [{"uri": uri(FILE), "version": version} for version in (0, 1)]
    proposals = [{"version": 0, "status": "rejected"}, {"version": 1, "status": "accepted", "content": "// ..."}]
    inline_composer(home, "old", conversation=conversation, codeBlockData={URI: proposals})
    assert edits("old") == [(Touched, None, None)]
