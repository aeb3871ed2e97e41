"""Where Chronicle keeps its data, and what `config.toml` says."""

import os
from pathlib import Path

import msgspec

from chronicle.errors import InvalidError


class SourceSettings(msgspec.Struct, forbid_unknown_fields=True):
    folders: tuple[str, ...] = ()  # searched as well as the tool's usual places

    def __post_init__(self) -> None:
        for folder in self.folders:
            if not folder or min(folder) < " ":
                raise ValueError(f"{folder!r} is not a folder")
        self.folders = tuple(str(data_dir() / os.path.expanduser(folder)) for folder in self.folders)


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


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The content of `config.toml`."""

    sources: dict[str, SourceSettings] = {}
    prices: dict[str, Price] = {}
    redaction: RedactionSettings = RedactionSettings()


def env_path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)).absolute() if value else None


def data_dir() -> Path:
    return env_path("CHRONICLE_DATA_DIR") or Path.home() / ".chronicle"


def snapshot_dir() -> Path:
    """Where copies of the tools' databases are kept while they are read."""
    return env_path("CHRONICLE_SNAPSHOT_DIR") or data_dir() / "snapshots"


def settings_path() -> Path:
    return data_dir() / "config.toml"


def load_settings() -> Settings:
    path = settings_path()
    if not path.exists():
        return Settings()
    text = ""
    try:
        return msgspec.toml.decode(text := path.read_text(encoding="utf-8-sig"), type=Settings)
    except UnicodeDecodeError as error:
        raise InvalidError(f"Can't use {path}: save it as UTF-8, which TOML requires.") from error
    except (OSError, msgspec.MsgspecError) as error:
        advice = ". Text with backslashes, such as a Windows path, goes in 'single quotes'." * ("\\" in text)
        raise InvalidError(f"Can't use {path}: {error}{advice}") from error
