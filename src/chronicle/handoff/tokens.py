"""Counts tokens, and cuts text to a number of them.

Each model has its own tokenizer, and the makers' libraries download theirs. So this estimates, and errs on the high
side. docs/handoff.md compares it with real tokenizers.
"""

import math
import re

DEFAULT_TOKENS, FEWEST_TOKENS = 4000, 100
"""These are the usual and the smallest budget of a brief."""
CUT = "[…]"
MOST_BYTES_PER_TOKEN = 4

_HASH = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*[0-9])[A-Za-z0-9]{7,}")
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,5}| ?[A-Z]{1,2}|[0-9]{1,2}| {1,8}(?![!-/:-~])| ?(?:[-#*`=\n]{2}|[\0-\x7f])")
# English has few of these. Other languages and random text, whose words take more tokens, have many.
_UNUSUAL = re.compile("[jkqxz]|[bcdfghlmnprstvw]{4}")
_KANA = re.compile("[\u3000-\u30ff]")
_CJK = re.compile("[\u4e00-\u9fff\uac00-\ud7a3\uff00-\uff5e]")
_ASCII = re.compile(r"[\0-\x7f]+")


def count_tokens(text: str) -> int:
    words = _HASH.sub("", text)
    other_scripts, kana = _KANA.subn("", _ASCII.sub("", words))
    other_scripts, cjk = _CJK.subn("", other_scripts)
    estimate = (
        len(_PIECE.findall(words))
        + len(_UNUSUAL.findall(words))
        + 0.85 * (len(text) - len(words))
        + 1.2 * kana
        + 1.7 * cjk
        + 0.8 * len(other_scripts.encode())
    )
    return math.ceil(max(estimate, len(text.encode()) / MOST_BYTES_PER_TOKEN))


def fits(text: str, tokens: float) -> bool:
    return len(text) <= tokens * MOST_BYTES_PER_TOKEN and count_tokens(text) <= tokens


def shorten(text: str, tokens: float, *, tail: float = 0) -> str:
    """Keeps about `tokens` of a text. `tail` is the share of them that goes to its end, and the rest to its start."""
    if fits(text, tokens):
        return text
    tokens = max(tokens - count_tokens(CUT), 0)
    start = _start(text, tokens * (1 - tail))
    end = _start(text[: -int(tokens * MOST_BYTES_PER_TOKEN) - 1 : -1], tokens * tail, backwards=True)[::-1]
    return ("\n" if "\n" in start + end else " ").join(filter(None, (start, CUT, end)))


def _start(text: str, tokens: float, *, backwards: bool = False) -> str:
    """A start that fits. It ends at a line's end or a space, if one is near."""
    start = text[: int(tokens * MOST_BYTES_PER_TOKEN)]
    while (count := count_tokens(start[::-1] if backwards else start)) > tokens:
        start = start[: int(len(start) * tokens / count)]
    near = len(start) * 3 // 4
    return start[: next((at for mark in "\n " if (at := start.rfind(mark, near)) > 0), None)].rstrip()
