import sys
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chronicle.cli import main
from chronicle.config import data_dir
from chronicle.recall import ranking
from chronicle.recall.question import LONGEST_QUESTION
from chronicle.store.search_query import SNIPPET_BEFORE
from chronicle.store.turn_index import TurnIndex
from tests.archives import import_all, messages, session
from tests.builders.claude_code import START, ClaudeLog
from tests.builders.codex import Rollout

TURNS = {
    "retries": ("The uploader gives up too soon", "It now retries three times, with a growing delay."),
    "names": ("Tidy the helpers", "I renamed getUserName, and moved parse_http_header."),
    "accents": ("Le café est fermé", "Corrigé."),
    "zh-login": ("用户登录的时候总是超时", "我把令牌的有效期延长了。"),
    "zh-database": ("数据库迁移失败了", "我们修复了缺少的索引。"),
    "zh-cat": ("给首页加一只猫", "好的。"),
    "ja-database": ("データベースの接続が切れる", "タイムアウトを長くしました。"),
    "ja-screen": ("画面のボタンがずれている", "りんごの画像を直しました。"),
    "ko": ("로그인이 실패합니다", "고쳤습니다"),
}


@pytest.fixture
def filled(home, archive):
    for id, (prompt, reply) in TURNS.items():
        log = ClaudeLog(home, id)
        log.prompt(prompt)
        log.reply(reply)
    import_all(archive)


def marked(item):
    return [item.snippet[start:end] for start, end in item.highlights]


def test_keywords_and_questions_in_each_language_find_their_session_and_mark_their_words(filled, recalled):
    expected = {
        "where did I make it retry with longer delays?": ("retries", ["retries", "delay"]),
        "uploa": ("retries", ["uploader"]),
        "the user's name": ("names", ["UserName"]),
        "GETUSERNAME": ("names", ["getUserName"]),
        "parseHttpHeader": ("names", ["parse", "http", "header"]),
        "CAFE": ("accents", ["café"]),
        "ｕｐｌｏａｄｅｒ": ("retries", ["uploader"]),
        "我们之前是怎么解决登录超时的问题的": ("zh-login", ["登录", "超时"]),
        "迁移数据库": ("zh-database", ["数据库迁移"]),
        "猫": ("zh-cat", ["猫"]),
        "データベース接続のエラーはどこで直しましたか": ("ja-database", ["データベース", "接続"]),
        "ﾎﾞﾀﾝ": ("ja-screen", ["ボタン"]),
        "りんご": ("ja-screen", ["りんご"]),
        "로그인 오류": ("ko", ["로그인"]),
    }
    best = {text: recalled(text)[0] for text in expected}
    assert {text: (item.session_id, marked(item)) for text, item in best.items()} == expected
    assert recalled("where is the zebra?") == recalled("") == recalled("()*") == []


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.text() | st.sampled_from(['"', "*", "NEAR(", " OR ", "title:", "-", "^", "\0", "\u0301", "\udcff", "ー"])
    )
)
def test_any_text_is_a_question(filled, found, pieces):
    assert "retries" in found("".join(pieces) + " uploader")


def test_a_session_is_listed_once_at_its_best_turn(home, archive, recalled):
    log = ClaudeLog(home, "long")
    for number in range(20):
        log.prompt("The invoice total is off by a cent" if number == 12 else f"Add invoice field {number}")
        log.reply("Rounding now happens once, on the total." if number == 12 else "Added.")
    import_all(archive)
    (item,) = recalled("rounding happens on the invoice total")
    prompt = messages(archive, "long")[24]
    assert (item.key, item.seq, item.ts, item.prompt) == (prompt.key, 24, prompt.ts, prompt.text)
    assert (item.snippet, item.snippet_seq) == ("Rounding now happens once, on the total.", 25)


def test_neighbouring_words_beat_scattered_ones_and_a_prompt_beats_a_reply(filled, home, archive, found):
    ClaudeLog(home, "together").prompt("rate limit one two")
    ClaudeLog(home, "scattered", start=START + timedelta(days=1)).prompt("limit one two rate")
    (log := ClaudeLog(home, "reply", start=START + timedelta(days=2))).prompt("two")
    log.reply("limit one rate")
    import_all(archive)
    assert found("rate limit") == ["together", "scattered", "reply"]


def test_edited_paths_and_errors_count_but_other_output_does_not(home, archive, recalled, found):
    log = ClaudeLog(home, "work", "/code/shop")
    log.prompt("Go on")
    log.write("billing/vat_rates.py", "x = 1\n")
    log.read("elsewhere.py", "y = 2\n")
    log.shell("ls", "walrus")
    log.shell("pytest", "noise " * 500 + "ZeroDivisionError: division by zero", exit_code=1)
    import_all(archive)
    assert [item.snippet for item in recalled("vat rate")] == ["billing/vat_rates.py"]
    frames = "".join(f'  File "lib{number}.py", line {number}, in step{number}\n' for number in range(200))
    (item,) = recalled(f"Traceback (most recent call last):\n{frames}ZeroDivisionError: division by zero")
    assert item.snippet.endswith("ZeroDivisionError: division by zero")
    assert item.highlights[0][0] <= SNIPPET_BEFORE + 1
    assert found("walrus elsewhere shop") == []


def test_a_reply_in_a_very_long_turn_beats_a_passing_mention(filled, home, archive, found):
    log = ClaudeLog(home, "long")
    log.prompt("Work through the list")
    for number in range(100):
        log.reply(f"Step {number}. " + "Going on as planned. " * 30)
    log.reply("The deadlock is fixed.")
    (other := ClaudeLog(home, "mention")).prompt("Write notes")
    other.reply("Many other things. " * 600 + "deadlock")
    import_all(archive)
    assert found("deadlock") == ["long", "mention"]


def test_a_subagent_is_listed_only_if_it_beats_its_parent_and_siblings(filled, home, archive, recalled):
    log = ClaudeLog(home, "parent")
    log.prompt("Audit the payment code")
    for finding in ("Refunds leak a socket.", "Refunds are fine.", "Refunds are slow."):
        (child := log.subagent("Look at one part of payment, and report on it")).reply(finding)
        log.collect(child)
    import_all(archive)
    assert [item.session_id for item in recalled("audit payment")] == ["parent"]
    (item,) = recalled("refund socket")
    assert (item.parent_id, item.snippet, item.seq) == ("parent", "Refunds leak a socket.", 0)


def test_common_words_cost_a_bounded_number_of_turns_and_hide_no_rare_word(home, archive, found, monkeypatch):
    for day in range(12):
        log = ClaudeLog(home, f"day-{day}", f"/code/{'old' if day < 6 else 'new'}", start=START + timedelta(days=day))
        log.prompt("Fix the test" + " of the walrus" * (day == 0))
    import_all(archive)
    scored, scores = set(), TurnIndex.scores
    monkeypatch.setattr(ranking, "CANDIDATES", 8)  # Each session has a turn and a title.
    monkeypatch.setattr(
        TurnIndex, "scores", lambda self, terms, among: scored.update(among) or scores(self, terms, among)
    )
    assert found("fix the walrus test") == ["day-0", "day-11", "day-10", "day-9"]
    assert len(scored) == 8
    assert found("test", project=session(archive, "day-0").project_id) == ["day-5", "day-4", "day-3", "day-2"]


def test_the_route_filters_pages_and_states_its_limit(home, archive, api):
    ClaudeLog(home, "early", "/code/shop").prompt("Fix the cache")
    ClaudeLog(home, "late", "/code/blog", start=START + timedelta(days=30)).prompt("Fix the cache")
    (rollout := Rollout(home)).prompt("A cache of many other things")
    import_all(archive)

    def ids(**parameters):
        page = api.get("/api/recall", params={"q": "caches"} | parameters).raise_for_status().json()
        return [item["session_id"] for item in page["items"]], page["next"]

    first, cursor = ids(limit=2)
    assert (first, ids(limit=2, cursor=cursor)) == (["late", "early"], ([rollout.id], None))
    assert ids(source="codex")[0] == [rollout.id]
    assert ids(project=session(archive, "late").project_id)[0] == ["late"]
    middle = (START + timedelta(days=15)).date().isoformat()
    assert [ids(source="claude-code", **{edge: middle})[0] for edge in ("since", "until")] == [["late"], ["early"]]
    refusal = api.get("/api/recall", params={"q": "a" * (LONGEST_QUESTION + 1)})
    assert (refusal.status_code, "10,000 characters" in refusal.text) == (400, True)


def test_search_suggests_the_closest_sessions_but_not_in_its_json(filled, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["chronicle", *arguments])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out

    assert "retries #0" in run("recall", "--force", "uploader", "zebra")
    suggested = run("search", "uploader", "zebra")
    assert suggested.startswith("Nothing found.")
    assert "retries #0" in suggested
    assert '"items": []' in run("search", "uploader", "zebra", "--json")
    assert "closest" not in run("search", "uploader") + run("search", "zebra")
    (data_dir() / "recall-cache.db").unlink()
    (data_dir() / "recall-cache.db").mkdir()  # The index can't be made, as on a full disk.
    assert run("search", "uploader", "zebra") == "Nothing found.\n"


def test_a_session_without_a_title_is_known_by_its_first_prompt(home, archive, found):
    for id, prompts in {"about": ["Count the walruses", "Thanks"], "aside": ["Thanks", "Count the walruses"]}.items():
        log = ClaudeLog(home, id, start=START + timedelta(days=id == "aside"))
        for prompt in prompts:
            log.prompt(prompt)
    import_all(archive)
    assert found("walrus") == ["about", "aside"]


def test_a_common_word_is_not_counted_to_the_end_once_enough_rare_ones_are_known(home, archive, found, monkeypatch):
    ClaudeLog(home, "rare").prompt("Feed the walrus and the narwhal and the gnu")
    for _ in range(6):
        ClaudeLog(home).prompt("Fix the test")
    import_all(archive)
    counted, count = {}, TurnIndex.count
    monkeypatch.setattr(ranking, "WORDS", ranking.Budget(terms=2, common=1))
    monkeypatch.setattr(TurnIndex, "count", lambda self, term, most: counted.setdefault(term, count(self, term, most)))
    assert found("fix test gnu walrus narwhal") == ["rare"]
    assert counted == {"narwhal": 2, "walrus": 2, "test": 3, "fix": 3, "gnu": 2}  # A title counts as a turn does.
