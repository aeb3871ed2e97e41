"""Search by meaning, with a real model."""

import json
import os
import shutil
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from chronicle import config
from chronicle.cli import build_app
from chronicle.errors import ConflictError, InvalidError
from chronicle.ingest.removal import remove_sessions
from chronicle.recall.meaning import background, switch
from chronicle.recall.meaning import model as models
from chronicle.recall.meaning.build import build
from chronicle.recall.meaning.excerpts import EXCERPT_BYTES, excerpts_of
from chronicle.recall.meaning.fusion import fuse
from chronicle.recall.meaning.model import Model
from chronicle.recall.meaning.switch import meaning_status
from chronicle.recall.ranking import Match
from chronicle.store import vectors
from chronicle.store.sessions import pk_of, rename
from tests.archives import import_all
from tests.builders.claude_code import START, ClaudeLog
from tests.models import needs_extra, small_model_folder
from tests.processes import chronicle, eventually

pytestmark = needs_extra

TOPICS = {
    "login": ["Tidy up my imports, please", "Users cannot sign in after their password was reset"],
    "speed": ["Loading a dashboard takes forty seconds, make SQL queries faster"],
    "theme": ["Add a dark mode with black backgrounds"],
}
QUESTION = "authentication failure"  # No session has either word.


@pytest.fixture(scope="module")
def folder(pytestconfig):
    return small_model_folder(pytestconfig.cache)


@pytest.fixture
def logs(home, archive):
    logs = {id: ClaudeLog(home, id, start=START + timedelta(days=day)) for day, id in enumerate(TOPICS)}
    for id, prompts in TOPICS.items():
        for prompt in prompts:
            logs[id].prompt(prompt)
            logs[id].reply("Done.")
    import_all(archive)
    return logs


@pytest.fixture
def model(folder, logs):
    switch.enable(model := Model(str(folder)))
    return model


@pytest.fixture
def embedded(model, monkeypatch):
    """The texts that builds give to the model. A test may set `then`, which is called after each."""
    from chronicle.recall.meaning.embedder import Embedder

    class Texts(list):
        def then(self):
            pass

    def noting(self, text):
        texts.append(text)
        texts.then()
        return embed(self, text)

    texts, embed = Texts(), Embedder.embed_excerpt
    monkeypatch.setattr(Embedder, "embed_excerpt", noting)
    return texts


@pytest.fixture
def run_build(archive, model):
    return lambda stop=None: build(archive, model, stop or threading.Event())


def cache_file():
    return config.data_dir() / vectors.FILE_NAME


def stored_vector(archive, model, id):
    return vectors.VectorCache(archive, model.basis()).all_vectors()[pk_of(archive, id)][-100:]


def test_a_paraphrase_finds_its_session_and_turn(run_build, recalled, found):
    assert found(QUESTION) == []
    run_build()
    best = recalled(QUESTION)[0]
    assert (best.session_id, best.prompt) == ("login", TOPICS["login"][1])
    assert found("sluggish database")[0] == "speed"
    assert found(QUESTION, since="2026-01-07T00:00:00.000Z") == ["theme"]
    assert found(QUESTION, source="codex") == found("?!") == found("") == []


def test_only_new_text_is_embedded(archive, logs, run_build, embedded, found):
    run_build()
    embedded.clear()
    logs["theme"].prompt("Bake sourdough bread with rye flour")
    import_all(archive)
    rename(archive, pk_of(archive, "speed"), "Walrus census")
    status = meaning_status(archive)
    assert (status.state, status.done, status.total) == ("waiting", 1, 3)
    assert found("night colours")[0] == "theme"
    assert "behind by 2 sessions" in CliRunner().invoke(build_app(), ["recall", "night"]).stderr
    run_build()
    assert sorted(embedded) == ["Bake sourdough bread with rye flour", "Walrus census"]
    assert (found("cooking")[0], found("counting sea mammals")[0]) == ("theme", "speed")
    assert meaning_status(archive).state == "ready"


def test_a_build_starts_with_the_latest_and_goes_on_where_it_stopped(archive, run_build, embedded, found):
    stop, states = threading.Event(), []
    embedded.then = lambda: len(embedded) == 3 and (stop.set(), states.append(meaning_status(archive).state))
    run_build(stop)
    assert embedded[0].startswith("Add a dark mode")
    assert (states, meaning_status(archive).done) == (["building"], 2)
    assert found("password")[0] == "login"
    run_build()
    assert len(embedded) == len(set(embedded)) == 4


def test_sessions_that_a_build_has_not_reached_are_not_pushed_down():
    by_words = [Match(1, 0, 9), Match(2, 0, 5), Match(3, 0, 1)]
    fused = fuse(by_words, [Match(4, 0, 0.9), Match(3, 7, 0.8)], embedded={3, 4}, share=0.1)
    assert [(match.pk, match.seq) for match in fused] == [(1, 0), (2, 0), (3, 0), (4, 0)]


def test_a_session_that_both_rankings_like_comes_first_at_the_turn_of_its_better_place():
    fused = fuse([Match(1, 0, 9), Match(2, 3, 5)], [Match(2, 7, 0.9), Match(3, 0, 0.8)], {1, 2, 3}, 1)
    assert [(match.pk, match.seq) for match in fused] == [(2, 7), (1, 0), (3, 0)]


def test_an_excerpt_has_room_for_the_last_reply_in_any_script(home, archive):
    log = ClaudeLog(home, "long")
    log.prompt("登录" * 5000)
    log.reply("Looking. " * 500)
    log.reply("The token had expired.")
    log.prompt("yes")
    import_all(archive)
    (excerpt,) = excerpts_of(archive, pk_of(archive, "long"))
    assert "登录 The token had expired. Looking." in excerpt.text
    assert len(excerpt.text.encode()) <= EXCERPT_BYTES


def test_a_removed_session_s_vectors_leave_the_disk_and_the_others_stay(archive, model, run_build, found):
    run_build()
    vector = stored_vector(archive, model, "login")
    assert vector in cache_file().read_bytes()
    remove_sessions(archive, [pk_of(archive, "login")])
    left = b"".join(path.read_bytes() for path in config.data_dir().glob("vector-cache*"))
    assert vector not in left
    assert b"login" not in left
    assert meaning_status(archive).state == "ready"
    assert sorted(found(QUESTION)) == ["speed", "theme"]


def test_a_session_that_is_removed_during_a_build_is_not_saved(archive, run_build, embedded):
    removed = [pk_of(archive, id) for id in ("theme", "speed")]
    embedded.then = lambda: len(embedded) == 1 and remove_sessions(archive, removed)
    run_build()
    assert b"theme" not in cache_file().read_bytes()
    assert meaning_status(archive).state == "ready"


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"not a database" * 100)])
def test_the_cache_can_be_deleted_or_damaged(archive, run_build, found, harm):
    run_build()
    harm(cache_file())
    assert (found("password"), meaning_status(archive).done) == (["login"], 0)
    run_build()
    assert found(QUESTION)[0] == "login"


def test_another_model_s_vectors_are_never_used(archive, folder, run_build, found, tmp_path):
    run_build()
    switch.enable(other := Model(str(shutil.copytree(folder, tmp_path / "other"))))
    assert meaning_status(archive).state == "ready"
    before = stored_vector(archive, other, "login")
    (other.folder / "1_Pooling").mkdir()
    (other.folder / models.POOLING).write_text('{"pooling_mode_cls_token": true}')
    assert (found(QUESTION), meaning_status(archive).done) == ([], 0)
    build(archive, other, threading.Event())
    assert stored_vector(archive, other, "login") != before
    assert before not in cache_file().read_bytes()

    shutil.rmtree(other.folder)
    assert found("password") == ["login"]
    assert "holds no ONNX model" in meaning_status(archive).failure


def test_turning_it_off_ends_a_build_and_leaves_the_user_s_folder(archive, model, run_build, embedded):
    embedded.then = lambda: switch.disable(archive)
    with pytest.raises(ConflictError, match="deleted meanwhile"):
        run_build()
    assert not cache_file().exists()
    assert meaning_status(archive).state == "off"
    assert model.weights().exists()


def test_a_model_that_does_not_work_is_refused_or_reported(archive, logs, folder, tmp_path):
    broken = Model(str(shutil.copytree(folder, tmp_path / "broken")))
    broken.weights().write_bytes(b"cut short")
    with pytest.raises(InvalidError, match="Can't use the model in"):
        switch.enable(broken)
    assert meaning_status(archive).state == "off"
    config.save_setting(switch.SETTING, broken.name)
    with pytest.raises(InvalidError):
        build(archive, broken, threading.Event())
    assert meaning_status(archive).state == "failed"


@pytest.mark.parametrize("name", ["../nowhere", "a/../../b", "model", "no/such/folder"])
def test_a_name_that_is_no_model_s_is_refused(name):
    refusal = CliRunner().invoke(build_app(), ["meaning", "enable", "--model", name])
    assert "neither a folder's full path" in str(refusal.exception)


def test_without_the_extra_words_still_work_and_asking_says_how_to_get_it(run_build, api, found, monkeypatch):
    run_build()
    monkeypatch.setattr(models, "LIBRARIES", ("a_library_that_is_missing",))
    assert found("password") == ["login"]
    assert api.get("/api/meaning").json()["state"] == "not_installed"
    refusal = api.post("/api/meaning")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "meaning_not_installed")
    for command in ("enable", "build"):
        assert ".[meaning]" in str(CliRunner().invoke(build_app(), ["meaning", command]).exception)


def test_while_it_is_off_none_of_its_libraries_is_loaded(logs):
    program = """import sys, chronicle.server.run, chronicle.server.routes.meaning
from chronicle.recall.results import Archive, SessionFilter, recall
assert recall(Archive(), "password", SessionFilter()).items
print({"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}.intersection(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_name_in_the_settings_downloads_nothing(archive, logs, api, found, monkeypatch):
    monkeypatch.setattr(Model, "download", lambda self: pytest.fail("It downloaded."))
    config.save_setting(switch.SETTING, "owner/model")
    assert found("password") == ["login"]
    assert api.get("/api/meaning").json()["state"] == "off"
    assert "is not downloaded" in str(CliRunner().invoke(build_app(), ["meaning", "build"]).exception)


def test_a_download_that_fails_says_why_and_changes_no_setting(archive, api, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    api.post("/api/meaning").raise_for_status()
    failure = eventually(lambda: api.get("/api/meaning").json()["failure"])
    assert failure.startswith(f"Can't download {models.DEFAULT_MODEL}")
    assert config.load_settings().meaning.model is None


def test_a_folder_needs_no_network_and_leaves_nothing_in_the_home(home, logs, folder, tmp_path, monkeypatch):
    (attempts := tmp_path / "network-attempts").touch()
    monkeypatch.setenv("NETWORK_ATTEMPTS", str(attempts))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "faults" / "offline"))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    assert "3 of 3" in chronicle("meaning", "enable", "--model", folder.name, cwd=folder.parent).stdout
    assert attempts.read_text() == ""
    assert sorted(os.listdir(home)) == [".chronicle", ".claude"]
    assert json.loads(CliRunner().invoke(build_app(), ["recall", QUESTION, "--json"]).stdout)["items"][0]["seq"] == 2


def test_the_background_follows_the_archive(archive, model, found, monkeypatch):
    monkeypatch.setattr(background, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(background, "NICENESS", 0)  # It must not yield to the other tests.
    with background.keeping_vectors_current(archive):
        eventually(lambda: meaning_status(archive).state == "ready")
    assert found(QUESTION)[0] == "login"
