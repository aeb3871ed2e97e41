"""Prepares text for the search index, and queries to match it.

SQLite's tokenizer splits on punctuation. Two things are added: each Chinese, Japanese or Korean character becomes a
word, so that words of any length can be found as phrases; and the parts of camelCase names follow the text.
"""

import io
import re
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from chronicle.ansi import strip_ansi
from chronicle.store.packing import Body

CJK = "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3131-\u318e\u3400-\u9fff\uac00-\ud7a3"
CJK += "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
LONGEST_NAME = 80  # Anything longer is encoded data, not a name.
SLICE_LENGTH = 1 << 20

_CJK_RUN = f"[{CJK}]+"  # It is slow to compile, so that waits for its first use.
EMOJI = re.compile("[\U0001f000-\U0001faff]")
_NO_CJK_LEAD = bytes(set(range(256)) - {*range(0xE3, 0xEE), 0xEF, 0xF0})
_HUMP = re.compile(HUMP.encode())
# Looking for humps in a text's shape, where `getID_2` reads `aaaAA a`, is much quicker than in the text itself.
_SHAPE = bytes(ord("A" if bytes([byte]).isupper() else "a" if bytes([byte]).isalnum() else " ") for byte in range(256))
_FROM_FIRST_HUMP = re.compile(rb"A(?:(?<=aA)|(?<=AA)aa)[^ ]*")


def searchable_text(body: Body) -> str:
    """Returns what a person would read in an event: no JSON syntax, and no colour codes."""
    return strip_ansi(_plain_text(body))


def _plain_text(body: Body) -> str:
    text, tool_input, target = body
    if tool_input:
        values = "\n".join(_input_values(tool_input))
        text = "\n".join(filter(None, (text, target if target and target not in values else None, values)))
    return text or target or ""


def index_terms(body: Body) -> bytes:
    text = _plain_text(body)
    return with_name_parts(_for_tokenizer(text)) if len(text) <= SLICE_LENGTH else _terms_by_slices(text)


def _terms_by_slices(text: str) -> bytes:
    """Each step copies its text, so a huge one is taken some lines at a time. The terms are the same."""
    terms, names, start = io.BytesIO(), {}, 0
    while start < len(text):
        end = text.find("\n", start + SLICE_LENGTH) + 1 or len(text)
        terms.write(data := _for_tokenizer(text[start:end]))
        names.update(_camel_case_names(data))
        start = end
    terms.writelines(b" " + _split_humps(name) for name in names if len(name) <= LONGEST_NAME)
    return terms.getvalue()


def _for_tokenizer(text: str) -> bytes:
    text = strip_ansi(text)
    data = text.encode()
    if len(data) > len(text) and data.translate(None, _NO_CJK_LEAD):
        # The tokenizer takes an emoji that is newer than its tables for a letter, and joins it to the next word.
        data = split_cjk(EMOJI.sub(" ", text) if b"\xf0\x9f" in data else text).encode()
    return data


def with_name_parts(data: bytes) -> bytes:
    """Adds the parts of each camelCase name, once."""
    names = _camel_case_names(data)
    return b" ".join([data, *[_split_humps(name) for name in names if len(name) <= LONGEST_NAME]]) if names else data


def split_cjk(text: str) -> str:
    return re.sub(_CJK_RUN, lambda run: f" {' '.join(run[0])} ", text)


def _camel_case_names(data: bytes) -> dict[bytes, int]:
    shape = data.translate(_SHAPE)
    return {data[shape.rfind(b" ", 0, hump.start()) + 1 : hump.end()]: 0 for hump in _FROM_FIRST_HUMP.finditer(shape)}


@lru_cache(maxsize=1 << 15)
def _split_humps(name: bytes) -> bytes:
    return _HUMP.sub(b" ", name)


def _input_values(tool_input: str) -> list[str]:
    try:
        return list(_leaves(msgspec.json.decode(tool_input)))
    except (msgspec.MsgspecError, RecursionError):
        return [tool_input]


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
