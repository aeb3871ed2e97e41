"""Records a release: what Chronicle offers now, and an archive that it wrote.

Run it as `python -m tests.compatibility.record` when a release is made. It adds a folder, and changes no earlier one.
"""

import asyncio
import inspect
import json
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import msgspec
import typer
import zstandard

from chronicle import plugin
from chronicle.cli import build_app
from chronicle.mcp.server import create_server
from chronicle.server.openapi import document
from chronicle.store import kept, sessions
from chronicle.store.archive import Archive
from tests.archives import contents, import_all
from tests.builders import SAMPLES

HERE = Path(__file__).parent
RELEASES = sorted((HERE / "releases").glob("[0-9]*"), key=lambda folder: int(folder.name))


def commands():
    def spelled(parameter):
        return "/".join([*parameter.opts, *parameter.secondary_opts]) + " (required)" * parameter.required

    def below(name, command):
        yield name, sorted(map(spelled, command.params))
        for word, subcommand in getattr(command, "commands", {}).items():
            yield from below(f"{name} {word}".strip(), subcommand)

    return dict(below("", typer.main.get_command(build_app())))


def mcp_tools():
    """It has the same form as `commands`."""

    def arguments(schema):
        return sorted(name + " (required)" * (name in schema.get("required", ())) for name in schema["properties"])

    with tempfile.TemporaryDirectory() as folder, closing(Archive(Path(folder))) as archive:
        return {tool.name: arguments(tool.input_schema) for tool in asyncio.run(create_server(archive).list_tools())}


def python_api():
    def parameters(function):
        return [
            name + "=" * (each.default is not each.empty)
            for name, each in inspect.signature(function).parameters.items()
        ]

    def shape(value):
        if inspect.isfunction(value):
            return parameters(value)
        if not inspect.isclass(value):
            return {}
        members = {
            name: parameters(each)
            for name, each in inspect.getmembers(value)
            if inspect.isfunction(each) and name[0] != "_"
        }
        return members | ({"": parameters(value)} if issubclass(value, msgspec.Struct) else {})

    return {name: shape(getattr(plugin, name)) for name in plugin.__all__}


def http_api():
    return document() | {"info": None}


INTERFACES = {"commands": commands, "mcp": mcp_tools, "openapi": http_api, "python": python_api}


def recorded(interface):
    return json.dumps(INTERFACES[interface](), indent=1, sort_keys=True) + "\n"


def record_archive(release):
    """The database and the kept logs, and beside them all that they showed when they were made."""
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, {"HOME": home}, clear=True),
    ):
        for sample in SAMPLES.values():
            sample(Path(home))
        with closing(Archive()) as archive:
            import_all(archive)
            sessions.rename(archive, 1, "A given name")
            for folder in Path(home).iterdir():
                if folder != archive.path.parent:
                    folder.rename(f"{folder}.gone")
            shown = msgspec.json.encode(contents(archive))
        for suffix, data in (("db", archive.path.read_bytes()), ("json", shown)):
            (release / f"archive.{suffix}.zst").write_bytes(zstandard.compress(data, 19))
        shutil.make_archive(str(release / "kept"), "zip", kept.folder_of(archive))


def unpack_archive(release, folder):
    folder.mkdir(exist_ok=True)
    (folder / "chronicle.db").write_bytes(zstandard.decompress((release / "archive.db.zst").read_bytes()))
    if (release / "kept.zip").exists():  # The first release kept no logs.
        shutil.unpack_archive(release / "kept.zip", folder / "kept")


if __name__ == "__main__":
    (release := HERE / "releases" / str(len(RELEASES) + 1)).mkdir()
    for interface in INTERFACES:
        (release / f"{interface}.json").write_text(recorded(interface), encoding="utf-8")
    record_archive(release)
