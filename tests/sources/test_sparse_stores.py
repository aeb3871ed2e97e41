"""Documents and databases that hold little more than they must, under plain ids and names."""

import pytest

from chronicle.sources.copilot_chat import CopilotChat
from chronicle.sources.cursor import Cursor
from chronicle.sources.gemini_cli import GeminiCli
from chronicle.sources.opencode import OpenCode
from tests.builders import cursor, opencode
from tests.sources.reading import listings, read_all
from tests.sources.test_sparse_logs import said, write


def composer(home, id, *texts, **fields):
    database, names = cursor.global_database(home), [f"b{number}" for number in range(len(texts))]
    headers = [{"bubbleId": name} for name in names]
    database.put(f"composerData:{id}", {"fullConversationHeadersOnly": headers, **fields})
    for name, text in zip(names, texts, strict=True):
        database.put(f"bubbleId:{id}:{name}", {"type": 1, "text": text, "tokenCount": {"inputTokens": 5}})
    return database


def test_cursor_chats_that_share_only_bubble_ids_are_no_forks(home):
    for word in ("apple", "melon"):
        composer(home, word, word)
    rows = [row for session in read_all(Cursor()).values() for row in (*session.events, *session.calls.values())]
    assert len({row.fingerprint for row in rows}) == 4


@pytest.mark.parametrize("workspace", [{"uri": "file:///code/shop"}, {"id": "shop-1"}])
def test_a_composer_may_spell_its_times_and_its_workspace_as_text(home, workspace):
    write(cursor.user_dir(home) / "workspaceStorage/shop-1/workspace.json", {"folder": "file:///code/shop"})
    composer(home, "one", "Go", createdAt="2026-01-01T00:00:00Z", workspaceIdentifier=workspace)
    facts = read_all(Cursor())["one"].facts
    assert (facts.cwds, facts.opened_at) == (["/code/shop"], "2026-01-01T00:00:00.000Z")


def test_a_chunk_of_headers_beyond_the_count_lists_nothing(home):
    database = composer(home, "one", "Kept", "Cut", fullConversationHeadersOnly=[], headerLog={"chunkCount": 1})
    for number in range(2):
        database.put(f"composerConvHeaders:one:{number:06}", [{"bubbleId": f"b{number}"}])
    assert read_all(Cursor())["one"].texts("user") == ["Kept"]


def gemini(home, name, *messages, **fields):
    write(home / "logs/shop/chats" / name, {"messages": messages, **fields})
    return read_all(GeminiCli(), folders=[home / "logs"])


def test_a_gemini_chat_needs_no_ids_and_no_particular_name(home):
    turn = [{"type": "user", "content": "Go"}, {"type": "gemini", "content": "Ok"}]
    canned = {"type": "gemini", "content": "Got it. Thanks for the additional context!"}
    write(home / "logs/shop/chats/notes.json", {"messages": ["Buy milk"]})
    sessions = gemini(home, "monday.json", *turn, canned, *turn)
    assert {id: said(each) for id, each in sessions.items()} == {"monday": [("user", "Go"), ("assistant", "Ok")] * 2}


def test_a_gemini_subagent_is_found_where_the_folder_is_unknown(home):
    sessions = gemini(home, "one/two.json", {"type": "gemini", "content": "Found"}, sessionId="two")
    assert sessions["two"].facts.parent_id == "one"


def test_a_gemini_exit_code_is_found_without_the_rest_of_the_report(home):
    answer = {"functionResponse": {"response": {"output": "boom\nExit Code: 2"}}}
    call = {"name": "run_shell_command", "status": "success", "result": [answer]}
    result = gemini(home, "one.json", {"type": "gemini", "toolCalls": [call]})["one"].events[-1]
    assert (result.is_error, result.exit_code) == (True, 2)


def test_a_copilot_session_is_known_by_its_own_id_whatever_the_file_is_called(home):
    requests = [{"message": "Go", "result": {"metadata": {"sessionId": "other"}}}]
    folder = home / "User/workspaceStorage/shop/chatSessions"
    write(folder / "a.json", {"sessionId": "first", "requests": requests})
    write(folder / "b.json", {"requests": requests, "sessionId": "last", "creationDate": 1})
    write(folder / "c.json", {"requests": requests})
    assert [listing.id for listing in listings(CopilotChat(), [home / "User"])] == ["first", "last", "c"]


def test_a_copilot_export_may_have_any_name_and_a_reply_of_bare_text(home):
    write(home / "saved/tax.json", {"responderUsername": "Copilot", "requests": [{"message": "Go", "response": "Ok"}]})
    write(home / "saved/package.json", {"name": "shop"})
    [session] = read_all(CopilotChat(), folders=[home / "saved"]).values()
    assert said(session) == [("user", "Go"), ("assistant", "Ok")]


def test_an_opencode_database_may_lack_columns_of_times(home):
    store = opencode.Database(home, journal=False)
    store.execute("INSERT INTO session (id, time_created) VALUES ('one', 1000)")
    store.execute("INSERT INTO message VALUES ('m', 'one', 2000, 0, json_object('role', 'user'))")
    store.execute("INSERT INTO part VALUES ('p', 'm', 'one', 0, 0, json_object('type', 'text', 'text', 'Go'))")
    store.execute("ALTER TABLE message DROP time_updated; ALTER TABLE part DROP time_updated")
    [event] = read_all(OpenCode())["one"].events
    assert (event.text, event.ts) == ("Go", "1970-01-01T00:00:02.000Z")


def test_an_opencode_message_without_a_time_is_no_copy(home):
    storage = opencode.data_folder(home) / "storage"
    write(storage / "session/shop/one.json", {"id": "one", "time": {"created": 1000}})
    write(storage / "message/one/m.json", {"role": "user"})
    write(storage / "part/m/p.json", {"type": "text", "text": "Go"})
    assert [event.original for event in read_all(OpenCode())["one"].events] == [True]
