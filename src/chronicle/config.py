"""Where Chronicle keeps its data, and what `config.toml` says."""

import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

import msgspec

from chronicle import paths
from chronicle.errors import ChronicleError, InvalidError
from chronicle.model.machines import machine_name

DEFAULT_PORT = 4785

_variables_read: ContextVar[set[str]] = ContextVar("variables_read")
_ignores_variables = ContextVar("ignores_variables", default=False)
_HUB_MODEL = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_SSH_HOST = re.compile(r"[\w\[][\w.@:/%+\[\]-]*")  # With a dash in front, ssh would take it for an option.
_UNQUOTED_MODEL = re.compile(r"""^\s*\[prices\.([\w-]+[^\w\s"'\]-][^"'\]\n]*)\]""", re.MULTILINE)


def log_folder(text: str) -> str:
    """The path that an entry of `folders` stands for."""
    return str(data_dir() / _expanded(text))


def excluded_folder(text: str) -> str:
    """The path that an entry of `exclude` stands for. It may be of another system, as the paths in logs may."""
    if not paths.is_absolute(folder := _expanded(text)):
        raise ValueError(f"{text!r} is not a full path")
    if {"*", "?"}.intersection(folder.removeprefix("\\\\?\\")) and not os.path.exists(folder):
        raise ValueError(f"{text!r} is a pattern, but only folders can be excluded")
    return paths.normalize(folder)


def model_name(text: str) -> str:
    """Checks an embedding model's name, which is part of a path when it is downloaded."""
    if not (_HUB_MODEL.fullmatch(text) or os.path.isabs(_expanded(text))):
        raise ValueError(f"{text!r} is neither a folder's full path, nor a name like owner/model")
    return text


def _expanded(folder: str) -> str:
    if not folder or min(folder) < " ":
        raise ValueError(f"{folder!r} is not a folder")
    return os.path.expanduser(folder)


class SourceSettings(msgspec.Struct, forbid_unknown_fields=True):
    folders: tuple[str, ...] = ()  # searched as well as the tool's usual places

    def __post_init__(self) -> None:
        self.folders = tuple(map(log_folder, self.folders))


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write_5m: float | None = None
    cache_write_1h: float | None = None


class RedactionSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    patterns: dict[str, str] = {}  # name to regular expression
    allow: tuple[str, ...] = ()  # regular expressions for findings that are no secret


class ArchiveSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    keep_logs: bool = True
    exclude: tuple[str, ...] = ()  # folders whose sessions stay out of the archive

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "exclude", tuple(dict.fromkeys(map(excluded_folder, self.exclude))))


class MeaningSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    model: str | None = None  # a name on Hugging Face, or a folder

    def __post_init__(self) -> None:
        if self.model is not None:
            model_name(self.model)


class TeamSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str | None = None  # of the team's PostgreSQL

    def __repr__(self) -> str:
        return "TeamSettings(…)"  # The URL may hold a password.


class MachineSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    home: str | None = None  # where its home folder is mounted
    ssh: str | None = None  # user@host, or a host of the user's ssh config
    command: str | None = None  # how that host's shell starts Chronicle

    def __post_init__(self) -> None:
        if (self.home is None) == (self.ssh is None):
            raise ValueError("a machine needs either `home` or `ssh`, and not both")
        if self.command is not None and not (self.ssh and self.command.strip()):
            raise ValueError("`command` goes with `ssh`, and can't be empty")
        if self.ssh is not None and not _SSH_HOST.fullmatch(self.ssh):
            raise ValueError(f"{self.ssh!r} is not like user@host. Ports and other options go in ~/.ssh/config")
        if self.home is not None:
            if not os.path.isabs(home := _expanded(self.home)):
                raise ValueError(f"{self.home!r} is not a full path")
            msgspec.structs.force_setattr(self, "home", os.path.normpath(home))


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The content of `config.toml`."""

    archive: ArchiveSettings = ArchiveSettings()
    sources: dict[str, SourceSettings] = {}
    prices: dict[str, Price] = {}
    redaction: RedactionSettings = RedactionSettings()
    meaning: MeaningSettings = MeaningSettings()
    team: TeamSettings = TeamSettings()
    machines: dict[str, MachineSettings] = {}

    def __post_init__(self) -> None:
        try:
            for name in self.machines:
                machine_name(name)
        except InvalidError as error:
            raise ValueError(str(error)) from None


@contextmanager
def noting_variables() -> Iterator[set[str]]:
    """Collects the names that `env_path` is asked for in this block, so that the service can be given them too."""
    token = _variables_read.set(names := set[str]())
    try:
        yield names
    finally:
        _variables_read.reset(token)


@contextmanager
def ignoring_variables() -> Iterator[None]:
    """In this block, the tools' variables seem unset, since they say nothing about another machine."""
    token = _ignores_variables.set(True)
    try:
        yield
    finally:
        _ignores_variables.reset(token)


def env_text(variable: str) -> str | None:
    return None if _ignores_variables.get() else os.environ.get(variable)


def env_path(variable: str) -> Path | None:
    """The absolute path in an environment variable, if it is set. The service is given each one that is asked for.

    It is always None while another machine's home folder is read.
    """
    return None if _ignores_variables.get() else _own_env_path(variable)


def _own_env_path(variable: str) -> Path | None:
    _variables_read.get(set()).add(variable)
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)).absolute() if value else None


def data_dir() -> Path:
    return _own_env_path("CHRONICLE_DATA_DIR") or Path.home() / ".chronicle"


def snapshot_dir() -> Path:
    """Where copies of the tools' databases are kept while they are read."""
    return _own_env_path("CHRONICLE_SNAPSHOT_DIR") or data_dir() / "snapshots"


def settings_path() -> Path:
    return data_dir() / "config.toml"


def settings_error(cause: str) -> InvalidError:
    path = settings_path()
    return InvalidError(f"Can't use {path}: {cause}", code="invalid_settings", path=path, cause=cause)


def load_settings() -> Settings:
    return _parse(_read())


def save_setting(keys: Sequence[str], value: object) -> None:
    """Sets one key or table, such as `("prices", "acme-1.5")`, and keeps the file's comments and layout."""
    _edit(lambda document: _assign(document, _nested(keys, msgspec.to_builtins(value))))


def add_entry(keys: Sequence[str], entry: str, meaning: Callable[[str], str]) -> None:
    """Adds to a list, unless it has an entry with that `meaning`. Comments among the entries stay."""

    def add(document: Any) -> None:
        if (entries := _list_at(document, keys)) is None:
            _assign(document, _nested(keys, [entry]))
        elif meaning(entry) not in map(meaning, entries):
            entries.append(entry)

    _edit(add)


def remove_entry(keys: Sequence[str], entry: str, meaning: Callable[[str], str]) -> None:
    """Takes every entry with that `meaning` from a list."""

    def remove(document: Any) -> None:
        entries = _list_at(document, keys) or []
        for index in reversed(range(len(entries))):
            if meaning(entries[index]) == meaning(entry):
                del entries[index]

    _edit(remove)


def _list_at(document: Any, keys: Sequence[str]) -> Any:
    return reduce(lambda table, key: table.get(key, {}), keys[:-1], document).get(keys[-1])


def _edit(change: Callable[[Any], None]) -> None:
    """A file that has a fault, or that would have one after the change, is left as it is."""
    import tomlkit  # Both are slow to import, and most runs only read.
    from filelock import FileLock

    path = settings_path().resolve()  # It may be a link into a repository of dotfiles.
    draft = path.with_name(f".{path.name}.new")
    try:
        with FileLock(data_dir() / "config.lock", mode=0o600):
            _parse(text := _read())
            document = tomlkit.parse(text.replace("\r\n", "\n"))
            change(document)
            _parse(changed := document.as_string())
            draft.write_text(changed, encoding="utf-8", newline="\r\n" if "\r\n" in text else "\n")
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise ChronicleError(f"Can't save {path}: {error.strerror}.") from error


def _nested(keys: Sequence[str], value: object) -> dict[str, Any]:
    return {keys[0]: _nested(keys[1:], value) if keys[1:] else value}


def _assign(table: Any, values: dict[str, Any]) -> None:
    """Goes key by key, since replacing a whole table would drop the comments in it. None takes a key away."""
    from tomlkit import inline_table
    from tomlkit.container import OutOfOrderTableProxy

    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif not isinstance(value, dict):
            table[key] = value
        elif key in table:
            _assign(table[key], value)
        else:
            # Among dotted keys, a new header would capture the lines after it.
            fresh = inline_table() if isinstance(table, OutOfOrderTableProxy) else dict[str, Any]()
            _assign(fresh, value)
            table[key] = fresh


def _read() -> str:
    path = settings_path()
    try:
        return path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError as error:
        raise settings_error("save it as UTF-8, which TOML requires.") from error
    except OSError as error:
        raise settings_error(str(error)) from error


_parse_toml = lru_cache(maxsize=1)(tomllib.loads)  # A sync asks for the settings twice for each source.


def _parse(text: str) -> Settings:
    try:
        return msgspec.convert(data := _parse_toml(text), Settings)
    except tomllib.TOMLDecodeError as error:
        fault = str(error)
    except msgspec.ValidationError as error:
        fault = _with_key(str(error), data)
    raise settings_error(f"{fault}.{_advice(text)}")


def _with_key(message: str, data: dict[str, Any]) -> str:
    """msgspec writes `[...]` for a key that the user chose. It is the first key of that table that fails alone."""
    fault, _, place = message.partition(" - at `$.")
    place = place.removesuffix("`")
    table, hidden, rest = place.partition("[...]")
    if hidden:
        keys = table.split(".")
        for name, value in reduce(dict.__getitem__, keys, data).items():
            try:
                msgspec.convert(_nested([*keys, name], value), Settings)
            except msgspec.ValidationError:
                place = f"{table}.{name}{rest}" if re.fullmatch(r"[\w-]+", name) else f'{table}."{name}"{rest}'
                break
    return f"{fault}, at {place}" if place else fault


def _advice(text: str) -> str:
    if model := _UNQUOTED_MODEL.search(text):
        return f' A name with a dot or a slash needs quotes: [prices."{model[1]}"].'
    if "\\" in text:
        return " Text with backslashes, such as a Windows path, goes in 'single quotes'."
    return ""
