"""The labels and folders that records are filed under, so that the owner can keep some out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from connectors.contract import Item, Record

_PACKING = r"(?:\.(?:zip|tar|tgz|gz|xz|bz2))*$"
_ARCHIVE_SUFFIX = re.compile(_PACKING, re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=.)(?:\.[a-z][a-z\d]{0,7})??" + _PACKING, re.IGNORECASE)


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def also_under(names: tuple[str, ...], items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Record):
            item = replace(item, filed_under=distinct(item.filed_under + names) if item.filed_under else names)
        yield item


def names_of_file(path: str) -> tuple[str, ...]:
    """Without the file's extension. People name an archive both with and without its own."""
    *folders, name = path.split("/")
    stem = _EXTENSION.sub("", name, count=1)
    unpacked = [_ARCHIVE_SUFFIX.sub("", folder) for folder in folders]
    return distinct("/".join(filter(None, [*steps, stem])) for steps in (folders, unpacked))
