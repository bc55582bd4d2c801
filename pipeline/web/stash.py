"""What people type stays here, and only a random key goes into the address and the browser's history."""

import secrets
import threading
from typing import TypeVar

_KEPT = 50
T = TypeVar("T")


class Stash:
    def __init__(self) -> None:
        self._items: dict[str, object] = {}
        self._lock = threading.Lock()

    def put(self, item: object, key: str = "") -> str:
        key = key or secrets.token_hex(8)
        with self._lock:
            self._items[key] = item
            if len(self._items) > _KEPT:
                del self._items[next(iter(self._items))]
        return key

    def get(self, key: str, kind: type[T]) -> T | None:
        item = self._items.get(key)
        return item if isinstance(item, kind) else None

    def clear(self) -> None:
        with self._lock:
            self._items.clear()
