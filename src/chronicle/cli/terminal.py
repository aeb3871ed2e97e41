"""Prints to a terminal. Text from a log is never run there as control sequences or as markup."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from chronicle.ansi import strip_ansi
from chronicle.model.naming import counted as counted

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
WIDTH_OF_A_PIPE = 10_000
READABLE_WIDTH = 30
COLUMN_GAP = 2


def printable(text: str) -> str:
    """Removes ANSI codes, and replaces other control characters with U+FFFD."""
    return _CONTROLS.sub("\ufffd", strip_ansi(text).replace("\r\n", "\n"))


@cache
def console(*, stderr: bool = False) -> "Console":
    """Returns the console for a stream. Piped output is neither wrapped nor cut."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else WIDTH_OF_A_PIPE
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def styled(text: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(printable(str(text)), style)


def say(text: str = "", style: str = "") -> None:
    if style and sys.stdout.isatty():
        console().print(styled(text, style), soft_wrap=True)
    else:
        print(printable(text), flush=True)


def remark(text: str) -> None:
    """Prints a status line on standard error, where it stays out of piped output."""
    console(stderr=True).print(styled(text, "dim"))


def warn(text: str) -> None:
    print(f"chronicle: {printable(text)}", file=sys.stderr)


def print_bytes(data: bytes) -> None:
    """Prints the data unchanged, except that a terminal gets no control sequences."""
    sys.stdout.buffer.write(printable(data.decode(errors="replace")).encode() if sys.stdout.isatty() else data)
    sys.stdout.buffer.flush()


def print_json(value: object) -> None:
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    sys.stdout.flush()
    sys.stdout.buffer.write(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text).encode() + b"\n")
    sys.stdout.buffer.flush()


class Percent:
    """A part from 0 to 1. It is rounded down, so that a lower bound stays one."""

    def __init__(self, part: float) -> None:
        self._tenths = int(round(part * 1000, 6))

    def __str__(self) -> str:
        return f"{self._tenths / 10:.1f}%"


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, flexible: str = "", optional: Sequence[str] = ()
) -> None:
    """Prints a table with numbers aligned right. In a narrow terminal, only the `flexible` column shrinks.

    While that would be too narrow to read, the `optional` columns are left out, in their order.
    """
    from rich.table import Table

    rows = list(rows)
    columns = {header: [_cell(row[place]) for row in rows] for place, header in enumerate(headers)}
    for header in optional:
        if _least_width(columns, flexible) > console().width:
            columns.pop(header, None)
    table = Table(box=None, pad_edge=False, header_style="bold", expand=bool(flexible) and sys.stdout.isatty())
    for header in columns:
        numeric = any(isinstance(row[headers.index(header)], int | Percent) for row in rows)
        ratio = 1 if header == flexible else None
        table.add_column(header, justify="right" if numeric else "left", no_wrap=True, ratio=ratio)
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*cells)
    if sys.stdout.isatty():
        console().print(table)
        return
    with console().capture() as padded:
        console().print(table)
    print("\n".join(line.rstrip() for line in padded.get().splitlines()), flush=True)


def _cell(value: object) -> "Text":
    return styled(f"{value:,}" if isinstance(value, int) else " ".join(str(value or "").split()))


def _least_width(columns: dict[str, list["Text"]], flexible: str) -> int:
    widths = {header: max([len(header), *(cell.cell_len for cell in cells)]) for header, cells in columns.items()}
    widths[flexible] = min(widths[flexible], READABLE_WIDTH)
    return sum(widths.values()) + COLUMN_GAP * (len(widths) - 1)


def local_time(ts: str | None) -> str:
    try:
        return datetime.fromisoformat(ts or "").astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError, OSError):
        return ""
