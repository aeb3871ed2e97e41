import json
from contextlib import closing

import msgspec
import pytest
import zstandard

from chronicle.store import events, health, schema
from chronicle.store.archive import Archive
from chronicle.store.search import SearchFilter, search
from tests.archives import contents
from tests.compatibility.record import HERE, INTERFACES, recorded


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


@pytest.mark.parametrize("interface", INTERFACES)
def test_an_interface_changes_only_on_purpose(interface):
    kept = json.loads((HERE / f"{interface}.json").read_bytes())
    assert json.loads(recorded(interface)) == kept, "If it only adds: python -m tests.compatibility.record"


@pytest.mark.parametrize("version", range(1, len(schema.MIGRATIONS) + 1))
def test_an_archive_of_each_version_opens_whole(home, version):
    database, shown = (
        zstandard.decompress((HERE / "archives" / f"v{version}.{kind}.zst").read_bytes()) for kind in ("db", "json")
    )
    (home / "chronicle.db").write_bytes(database)
    then = json.loads(shown)

    with closing(Archive(home)) as archive:
        now = contents(archive)
        assert without_new_fields(json.loads(msgspec.json.encode(now)), then) == then
        assert health.faults(archive) == []
        assert search(archive, "税率", SearchFilter()).items
        kept = [
            content
            for _, _, edits in now.values()
            for edit in edits
            for content in (edit.before, edit.after)
            if content
        ]
        assert kept
        assert all(events.blob(archive, content.hash) is not None for content in kept)
