"""The opaque `cursor` of a paged list."""

import base64
from typing import TypeVar

import msgspec

from chronicle.errors import InvalidError

Place = TypeVar("Place", bound=tuple[object, ...])

LARGEST = 1 << 53


def encode(place: tuple[object, ...]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(place)).decode()


def decode(cursor: str, shape: type[Place]) -> Place:
    try:
        place = msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=shape)
        if any(isinstance(part, int) and abs(part) > LARGEST for part in place):
            raise ValueError(place)
    except (ValueError, msgspec.MsgspecError):
        raise InvalidError("That cursor is not one that this list gave out. Start again without it.") from None
    return place
