import json
from contextlib import closing

import msgspec
import pytest
import zstandard

from chronicle.store import integrity, kept
from chronicle.store.archive import Archive
from chronicle.store.blobs import blob
from chronicle.store.search import SearchFilter, search
from tests.archives import contents
from tests.compatibility.promises import broken
from tests.compatibility.record import RELEASES, recorded, unpack_archive


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def offered(release, interface):
    return json.loads((release / f"{interface}.json").read_bytes())


@pytest.mark.parametrize(
    "snapshot",
    [file for release in RELEASES for file in sorted(release.glob("*.json"))],
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_all_that_a_release_offered_is_still_there(snapshot):
    release, interface = snapshot.parent, snapshot.stem
    assert broken(interface, offered(release, interface), json.loads(recorded(interface))) == []


@pytest.mark.parametrize(
    ("interface", "old", "new", "found"),
    [
        ("commands", '"--rebuild-index"', '"--reindex"', "gone: doctor --rebuild-index"),
        ("commands", '"--rebuild-index"', '"--rebuild-index", "--to (required)"', "required: doctor --to"),
        ("python", '"hash", "precision="', '"precision=", "hash"', "gone: Content. hash at 0"),
        ("python", '"hash", "precision="', '"hash", "precision"', "required: Content. precision at 1"),
        ("openapi", '"/api/search"', '"/api/find"', "gone: GET /api/search "),
        ("openapi", '"name": "q"', '"name": "query"', "gone: GET /api/search q"),
        ("openapi", '"has_repository"', '"has_git"', "application/json .has_repository"),
        ("openapi", '"has_repository": {"type": "boolean"}', '"has_repository": {"type": "string"}', "is boolean"),
    ],
)
def test_a_broken_promise_is_noticed(interface, old, new, found):
    released = offered(RELEASES[0], interface)
    changed = json.loads(json.dumps(released).replace(old, new))
    assert any(line.endswith(found) for line in broken(interface, released, changed))


@each_release
def test_the_archive_of_a_release_opens_whole(home, release):
    unpack_archive(release, home)
    then = json.loads(zstandard.decompress((release / "archive.json.zst").read_bytes()))

    with closing(Archive(home)) as archive:
        now = contents(archive)
        assert without_new_fields(json.loads(msgspec.json.encode(now)), then) == then
        assert integrity.faults(archive) == []
        assert search(archive, "税率", SearchFilter()).items
        assert (kept.totals(archive).files > 0, kept.damage(archive)) == (release != RELEASES[0], [])
        versions = [
            content
            for _, _, edits in now.values()
            for edit in edits
            for content in (edit.before, edit.after)
            if content
        ]
        assert versions
        assert all(blob(archive, content.hash) is not None for content in versions)
