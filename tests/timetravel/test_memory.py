"""What is held in memory is bounded in bytes, and comes back unchanged."""

import weakref

from hypothesis import given
from hypothesis import strategies as st

from chronicle.live import FIRST_LIVE_SEQ
from chronicle.timetravel import project_history as histories
from chronicle.timetravel.cache import SizedCache
from chronicle.timetravel.evidence import contents
from chronicle.timetravel.project_history import project_history
from chronicle.timetravel.rebuild.version_list import VersionList
from chronicle.timetravel.version import UNKNOWN, Version

LONG = "".join(f"rate_{number} = compute({number})\n" for number in range(4000))


def test_a_cache_drops_what_was_used_longest_ago_but_never_the_newest():
    cache = SizedCache(10)
    for key in "ab":
        cache.put(key, key, 4)
    cache.get("a")
    cache.put("c", "c", 4)
    assert [cache.get(key) for key in "abc"] == ["a", None, "c"]
    cache.put("d", "d", 99)
    assert ([cache.get(key) for key in "acd"], cache.size) == ([None, None, "d"], 99)


@given(st.lists(st.tuples(st.integers(0, len(LONG)), st.integers(0, 9000), st.text(max_size=5)), max_size=8))
def test_versions_come_back_as_they_were_stored(splices):
    plain, text = [UNKNOWN, Version("", "logged")], LONG
    for at, length, new in splices:
        text = text[:at] + new + text[at + length :]
        plain.append(Version(text, "replayed"))
    versions = VersionList(*plain)
    assert (list(versions), list(versions[::-1])) == (plain, plain[::-1])


def test_an_edit_costs_a_small_part_of_a_long_file():
    versions, text = VersionList(), LONG
    for number in range(0, 4000, 20):
        text = text.replace(f"rate_{number * 7 % 4000} =", "tax =")
        versions.append(Version(text, "replayed"))
    assert versions.size < len(versions) * len(LONG) / 10


def test_texts_that_left_the_cache_are_read_again(project, monkeypatch):
    monkeypatch.setattr(SizedCache, "get", lambda *_: None)
    project.commit({"a.txt": "one\n", "b.txt": "same\n"})
    log = project.claude()
    log.edit("a.txt", "one", "two", before="one\n")
    assert [project.state(log, path)[0] for path in ("a.txt", "b.txt")] == ["two\n", "same\n"]


def test_the_sessions_of_a_project_share_its_texts(project, monkeypatch):
    project.commit({"a.txt": "one\n", "b.txt": "same\n"})
    first = project.claude("first")
    first.edit("a.txt", "two", "three", before="two\n")
    second = project.claude("second")
    read = []
    monkeypatch.setattr(contents, "decoded", lambda data: read.append(data) or data.decode())

    files = [project.file(log, path) for log in (first, second) for path in ("a.txt", "b.txt")]

    assert [(each.content, each.size) for each in files] == [("three\n", 6), ("same\n", 5)] * 2
    assert sorted(read) == [b"one\n", b"same\n", b"two\n"]


def test_histories_that_a_sync_has_outdated_are_not_kept(project, tmp_path):
    project.commit({"a.txt": "one\n"})
    logs = [project.claude("first"), project.claude("second"), project.claude("elsewhere", cwd=tmp_path / "other")]
    pks = [project.pk(log) for log in logs]
    built = [weakref.ref(project_history(project.archive, pk)) for pk in pks]
    assert all(history() for history in built)

    logs[0].reply("Done.")
    project_history(project.archive, project.pk(logs[0]))

    assert [bool(history()) for history in built] == [False, False, True]


def test_the_files_that_a_history_has_rebuilt_count_against_the_cache(project, monkeypatch):
    monkeypatch.setattr(histories, "CACHED_BYTES", len(LONG) * 3)
    monkeypatch.setattr(histories, "_cache", SizedCache(histories.CACHED_BYTES))
    logs = [project.claude(name) for name in ("first", "second", "third")]
    logs[0].edit("a.txt", "rate_7 =", "tax =", before=LONG)
    pks, built = [project.pk(log) for log in logs], []

    for log, pk in zip(logs, pks, strict=True):
        built.append(weakref.ref(project_history(project.archive, pk)))
        assert "rate_3999" in project.file(log, "a.txt").content

    assert [bool(history()) for history in built] == [False, True, True]


def test_a_sessions_stored_and_live_histories_stay_together_at_any_size(project, monkeypatch):
    monkeypatch.setattr(histories, "CACHED_BYTES", 1)
    monkeypatch.setattr(histories, "_cache", SizedCache(1))
    pk = project.pk(log := project.claude())
    log.reply("Still running.")

    stored, live = project_history(project.archive, pk), project_history(project.archive, pk, FIRST_LIVE_SEQ)

    assert stored is not live
    assert project_history(project.archive, pk) is stored
    assert project_history(project.archive, pk, FIRST_LIVE_SEQ) is live
