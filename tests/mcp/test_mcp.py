import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from chronicle.mcp.limits import LARGEST_ANSWER
from chronicle.mcp.server import create_server
from tests.archives import import_all
from tests.builders.claude_code import ClaudeLog
from tests.processes import CHRONICLE
from tests.redaction.planted import Mint, survives


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path.resolve() / "shop").mkdir()
    return folder


@pytest.fixture
def log(home, shop):
    return ClaudeLog(home, "s1-long-id", cwd=shop)


@pytest.fixture
def ask(archive):
    """Calls a tool through the SDK's client. Gives the answer, or the text of a refusal that was expected."""
    server = create_server(archive)

    async def call(tool, arguments):
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    def ask(tool, refused=False, **arguments):
        import_all(archive)
        result = asyncio.run(call(tool, arguments))
        [content] = result.content
        assert result.is_error == refused, content.text
        assert len(content.text.encode()) <= LARGEST_ANSWER
        return content.text if refused else json.loads(content.text)

    return ask


def pages(ask, tool, parameter, onward, **arguments):
    yield (page := ask(tool, **arguments))
    while page[onward] is not None:
        yield (page := ask(tool, **arguments | {parameter: page[onward]}))


def tax_session(log, shop):
    log.prompt("Start a cart.")
    log.write("cart.py", "TAX = 0.2\nFEE = 5\n")
    log.prompt("Raise the tax.")
    log.edit("cart.py", "0.2", "0.21", before="TAX = 0.2\nFEE = 5\n")
    log.reply("It is 21% now.")
    (shop / "cart.py").write_bytes(b"TAX = 0.21\nFEE = 5\nby_hand = True\n")


def test_a_session_is_read_as_its_log_is_now(log, shop, archive):
    log.prompt("Begin.")
    import_all(archive)

    async def converse():
        async with Client(create_server(archive)) as client:
            for reply in ("First news.", "Second news."):
                log.reply(reply)
                assert reply in (await client.call_tool("read_messages", {"session_id": log.id})).content[0].text

    asyncio.run(converse())


def test_an_agent_finds_and_reads_a_session_over_stdio(log, shop, archive):
    tax_session(log, shop)
    import_all(archive)
    version = archive.value("PRAGMA data_version")

    async def converse():
        command = StdioServerParameters(command=CHRONICLE[0], args=[*CHRONICLE[1:], "mcp"], env=dict(os.environ))
        async with Client(command) as client:

            async def call(tool, **arguments):
                return json.loads((await client.call_tool(tool, arguments)).content[0].text)

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools if tool.annotations.read_only_hint and tool.description] == [
                *(
                    "search",
                    "recall",
                    "list_sessions",
                    "get_links",
                    "read_messages",
                    "handoff",
                    "get_file",
                    "blame_line",
                )
            ]
            [session] = (await call("list_sessions", project=str(shop / "src")))["items"]
            [hit] = (await call("search", query="raise tax", project="shop"))["items"]
            assert (hit["session_id"], hit["snippet"]) == (session["id"], "Raise the tax.")
            [turn] = (await call("recall", query="why did we raise taxes?", project="shop"))["items"]
            assert [turn[name] for name in ("session_id", "seq", "snippet")] == [log.id, hit["seq"], "Raise the tax."]
            read = await call("read_messages", session_id="s1", start=hit["seq"], detail="conversation")
            assert [said["text"] for said in read["items"]] == ["Raise the tax.", "It is 21% now."]
            assert (await call("get_file", session_id="s1", path="cart.py"))["content"] == "TAX = 0.21\nFEE = 5\n"
            assert (await call("blame_line", path=str(shop / "cart.py"), line=1))["items"][0]["written_by"]["seq"] == 4

    asyncio.run(converse())
    assert archive.value("PRAGMA data_version") == version


def test_a_file_is_given_as_it_was(log, shop, ask):
    tax_session(log, shop)
    earlier = ask("get_file", session_id="s1", path=str(shop / "cart.py"), seq=3)
    assert (earlier["content"], earlier["fidelity"]) == ("TAX = 0.2\nFEE = 5\n", "exact")
    assert ask("get_file", session_id="s1", path="cart.py", line=2)["content"] == "FEE = 5\n"
    before = ask("get_file", session_id="s1", path="cart.py", seq=-1)
    assert before["content"] is None
    assert "did not exist" in before["note"]


def test_blame_names_the_prompt_and_shows_no_line_that_is_only_on_disk(log, shop, ask):
    def prompts(**arguments):
        runs = ask("blame_line", line=1, last_line=9, **arguments)["items"]
        return [(run["text"], run["written_by"] and run["written_by"]["prompt"]) for run in runs]

    tax_session(log, shop)
    today = [("TAX = 0.21", "Raise the tax."), ("FEE = 5", "Start a cart."), (None, None)]
    assert prompts(path=str(shop / "cart.py")) == today
    assert prompts(path="cart.py", session_id="s1", seq=3) == [("TAX = 0.2\nFEE = 5", "Start a cart.")]


def test_blame_explains_a_reply_and_redacts_what_it_answered(log, shop, ask):
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2"
    log.prompt("Sign in to the bank.")
    log.reply(f"Shall I use {token}?")
    log.prompt("yes")
    log.shell("cat > bank.py <<'EOF'\nBANK = connect()\nEOF")
    (shop / "bank.py").write_text("BANK = connect()\n")
    author = ask("blame_line", path="bank.py", line=1, session_id="s1")["items"][0]["written_by"]
    assert (author["by"], author["prompt"], author["request"]) == ("command", "yes", "Sign in to the bank.")
    assert author["answered"].startswith("Shall I use [REDACTED")


def test_lists_are_paged(home, ask):
    for number in range(40):
        ClaudeLog(home, f"s{number:02}").prompt("needle " + "税" * 500)
    ids = {f"s{number:02}" for number in range(40)}
    found = list(pages(ask, "search", "cursor", "next", query="needle", limit=1000))
    assert len(found) > 1
    assert sorted(hit["session_id"] for page in found for hit in page["items"]) == sorted(ids)
    assert {each["id"] for page in pages(ask, "list_sessions", "cursor", "next") for each in page["items"]} == ids


def test_long_sessions_messages_and_files_come_whole_in_pages(log, ask):
    content = "".join(f'{number} "税"\n' for number in range(4000)) + "x" * 30_000
    log.prompt(content)
    log.write("big.txt", content)
    for number in range(250):
        log.reply(f"{number} " * 40)

    read = pages(ask, "read_messages", "start", "next_start", session_id="s1", end=240)
    assert [said["seq"] for page in read for said in page["items"]] == list(range(241))
    said, text = {"next_offset": 0}, ""
    while "next_offset" in said:
        [said] = ask("read_messages", session_id="s1", start=0, end=0, offset=said["next_offset"])["items"]
        text += said["text"]
    assert text == content
    parts = pages(ask, "get_file", "offset", "next_offset", session_id="s1", path="big.txt")
    assert "".join(part["content"] for part in parts) == content
    blamed = pages(ask, "blame_line", "line", "next_line", session_id="s1", path="big.txt", line=1, last_line=300)
    assert [(run["first_line"], run["last_line"]) for page in blamed for run in page["items"]] == [(1, 200), (201, 300)]


def test_no_cut_leaves_half_a_secret(log, shop, ask):
    mint = Mint(4)
    key, token, password = mint.private_key(), mint.github(), mint.run(30) + "1"
    url = f"postgres://app:{password}@db/shop"
    log.prompt(f"{'a' * 90} {url} needle {'b' * 175} {url} {'c' * 590} {url}".ljust(1970) + url)
    log.write("id.pem", key)
    log.shell(f"deploy {token}", f"{'d' * 960} {url}")
    log.reply(f"{password} needle")
    (shop / "id.pem").write_bytes(key.encode())
    answers = [
        ask("list_sessions"),
        ask("search", query="needle"),
        ask("recall", query="where was the needle?"),
        ask("search", query=token[:10]),
        ask("read_messages", session_id="s1"),
        ask("read_messages", session_id="s1", start=5),
        ask("read_messages", session_id="s1", start=0, end=0, offset=110),
        ask("get_file", session_id="s1", path="id.pem", line=13),
        ask("blame_line", path=str(shop / "id.pem"), line=13),
    ]
    for answer in map(json.dumps, answers):
        assert "[REDACTED:" in answer
        assert [secret for secret in (key, token, password) if survives(secret, answer)] == []


def test_a_refusal_says_why(log, shop, ask, home):
    tax_session(log, shop)
    (home / "notes.txt").write_text("private\n")
    for tool, arguments, reason in [
        ("read_messages", {"session_id": "x" * 100_000}, "no session"),
        ("read_messages", {"session_id": "s1", "start": 99}, "last is 6"),
        ("read_messages", {"session_id": "s1", "start": -1}, "start"),
        ("search", {"query": "a", "cursor": "?"}, "cursor"),
        ("list_sessions", {"since": "soon"}, "not a date"),
        ("list_sessions", {"source": "vim"}, "vim"),
        ("list_sessions", {"project": "nowhere"}, "no project"),
        ("get_file", {"session_id": "s1", "path": "../home/notes.txt"}, "project"),
        ("get_file", {"session_id": "s1", "path": "cart.py", "line": 9}, "past the end"),
        ("blame_line", {"path": str(shop / "cart.py"), "line": 9}, "has 3"),
        ("blame_line", {"path": str(home / "notes.txt"), "line": 1}, "No session"),
    ]:
        assert reason in ask(tool, refused=True, **arguments)


def test_sessions_are_found_by_their_links_and_a_subject_is_redacted(ask, log):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"
    log.prompt("Commit, and open a pull request.")
    log.shell("git commit -am x", f"[tax 1a2b3c4] Use {secret}")
    log.shell("gh pr create --fill", "https://github.com/acme/shop/pull/7")
    for wanted, basis in [
        ({"commit": "1a2b3c4"}, "printed"),
        ({"branch": "tax"}, "committed"),
        ({"pr": "7"}, "created"),
    ]:
        [found] = ask("list_sessions", **wanted)["items"]
        assert (found["id"], found["link"]["basis"]) == (log.id, basis)
    links = ask("get_links", session_id="s1")
    assert [each["url"] for each in links["pull_requests"]] == ["https://github.com/acme/shop/pull/7"]
    assert links["commits"][0]["subject"].startswith("Use [REDACTED")


def test_the_server_starts_without_the_code_that_few_questions_need():
    script = "import sys, chronicle.mcp.server; print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())
    assert "chronicle.mcp.sessions" in loaded
    assert not loaded & {"chronicle.mcp.files", "chronicle.handoff.history", "kingfisher_sdk", "genai_prices"}
