"""The command line. Commands import heavy packages only when they run, so that `--help` is quick."""

import gc
import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from chronicle.cli import commands
from chronicle.cli.panels import PanelOrderedGroup
from chronicle.cli.terminal import warn
from chronicle.errors import ChronicleError, ConflictError, InvalidError, NotFoundError

EXIT_CODES: dict[type[Exception], int] = {InvalidError: 2, NotFoundError: 3, ConflictError: 4}


def start(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    if version:
        from importlib import metadata

        print(f"chronicle {metadata.version('chronicle-sessions')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from chronicle.cli.commands.serve import serve

        serve()


def build_app(command: str = "") -> typer.Typer:
    """The whole command line. Loading it all is slow, so given a command's name, this has only that one's module."""
    whole = typer.Typer(
        help="A local time machine for AI coding sessions. With no command, it serves the app and opens it.",
        cls=PanelOrderedGroup,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    whole.callback(invoke_without_command=True)(start)
    groups = []
    for module in pkgutil.iter_modules(commands.__path__):
        groups.append(group := importlib.import_module(f"{commands.__name__}.{module.name}").app)
        if any(
            command == (each.name or getattr(each.callback, "__name__", None)) for each in group.registered_commands
        ):
            groups = [group]
            break
    for group in groups:
        whole.add_typer(group)
    return whole


def main() -> None:
    # Rows and records form no reference cycles, and looking for cycles takes a tenth of an import's time.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        # Files and pipes get UTF-8, where Windows would choose a code page. A terminal shows what its locale can spell.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    try:
        build_app(sys.argv[1] if sys.argv[1:] else "")(prog_name="chronicle")
    except UnicodeEncodeError as error:  # SQLite refuses an argument that the locale could not decode.
        warn(f"{error.object[:200]!r} is not valid text.")
        sys.exit(EXIT_CODES[InvalidError])
    except (ChronicleError, OSError) as error:
        warn(str(error))
        sys.exit(EXIT_CODES.get(type(error), 1))
    finally:
        gc.freeze()  # This skips the garbage collection at exit.
