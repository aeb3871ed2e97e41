"""Prepares text for the search index, and queries to match it.

SQLite's tokenizer splits on punctuation. Two things are added: each Chinese, Japanese or Korean character becomes a
word, so that words of any length can be found as phrases; and the parts of camelCase names follow the text.
"""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse

import msgspec

from chronicle.store.packing import Body

CJK = "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3131-\u318e\u3400-\u9fff\uac00-\ud7a3"
CJK += "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
LONGEST_NAME = 80  # anything longer is encoded data
CHUNK = 1 << 20

_CJK_RUN = re.compile(f"[{CJK}]+")
_NO_CJK_LEAD = bytes(set(range(256)) - {*range(0xE3, 0xEE), 0xEF, 0xF0})
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_HUMP = re.compile(HUMP.encode())
_ONLY_NAMES = bytes(byte if chr(byte) in string.ascii_letters + string.digits else 32 for byte in range(256))


def searchable_text(body: Body) -> str:
    """What a person would read in an event: no JSON syntax, and no colour codes."""
    text, tool_input, target = body
    if tool_input:
        values = "\n".join(_input_values(tool_input))
        text = "\n".join(filter(None, (text, target if target and target not in values else None, values)))
    text = text or target or ""
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def index_terms(body: Body) -> bytes:
    text = searchable_text(body)
    data = text.encode()
    if len(data) > len(text) and data.translate(None, _NO_CJK_LEAD):
        data = split_cjk(text).encode()
    parts = [_name_parts(data[start : start + CHUNK]) for start in range(0, len(data), CHUNK)]
    return b" ".join([data, *parts]) if any(parts) else data


def split_cjk(text: str) -> str:
    return _CJK_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def _name_parts(data: bytes) -> bytes:
    words = filterfalse(bytes.isdigit, filterfalse(bytes.islower, data.translate(_ONLY_NAMES).split()))
    return b"".join([_split_humps(word) for word in dict.fromkeys(words) if len(word) <= LONGEST_NAME])


@lru_cache(maxsize=1 << 15)
def _split_humps(word: bytes) -> bytes:
    parts, humps = _HUMP.subn(b" ", word)
    return parts + b" " if humps and not word.isupper() else b""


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
