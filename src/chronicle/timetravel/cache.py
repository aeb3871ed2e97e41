"""A cache that is bounded in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class SizedCache(Generic[Key, Value]):
    """Drops what was used longest ago. The newest value stays whatever its size, as it is about to be used."""

    def __init__(self, most_bytes: int) -> None:
        self.size = 0
        self._most_bytes = most_bytes
        self._items: OrderedDict[Key, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key) -> Value | None:
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def put(self, key: Key, value: Value, size: int) -> None:
        with self._lock:
            _, replaced = self._items.pop(key, (None, 0))
            self._items[key] = value, size
            self.size += size - replaced
            while self.size > self._most_bytes and len(self._items) > 1:
                _, (_, dropped) = self._items.popitem(last=False)
                self.size -= dropped

    def drop(self, key: Key) -> None:
        with self._lock:
            self.size -= self._items.pop(key, (None, 0))[1]

    def items(self) -> list[tuple[Key, Value]]:
        """What was used longest ago comes first."""
        with self._lock:
            return [(key, value) for key, (value, _) in self._items.items()]
