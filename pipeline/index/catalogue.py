"""What ranking needs to know about every record of a user, as arrays. It holds no message text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

import numpy as np

from pipeline.index.chunks import Trait
from pipeline.index.meanings import Array, Meanings
from pipeline.text import words

__all__ = ["CHUNK", "MAIN_SPEAKER", "RECORD", "Array", "Catalogue", "Columns", "Speakers"]

MAIN_SPEAKER = 0.05  # of all records; the name of one who speaks this much says nothing about the topic
_MAX_ALIASES = 3  # an address with more names is a list or a service
_NEW_SITTING_SECONDS = 12 * 3600

CHUNK = np.dtype([("record", "i4"), ("traits", "i2"), ("digest", "u8"), ("vector", "i4")])
RECORD = np.dtype(
    [
        ("key", "u8"), ("id_rest", "u8"), ("source", "i2"), ("thread", "i4"), ("speaker", "i4"), ("at", "f8"),
        ("ends", "f8"), ("position", "i4"), ("traits", "i2"), ("length", "i4"), ("first_chunk", "i4"), ("chunks", "i4"),
    ]
)  # fmt: skip


class Columns:
    """A table with one array for each column, since a query reads a few columns of every row."""

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = dict(columns)

    @classmethod
    def of(cls, rows: Array) -> "Columns":
        return cls({name: np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ()})

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def rows(self, which: Array) -> "Columns":
        return Columns({name: values[which] for name, values in self._columns.items()})

    def followed_by(self, rows: Array) -> "Columns":
        return Columns({name: np.concatenate([values, rows[name]]) for name, values in self._columns.items()})

    def replaced(self, **columns: Array) -> "Columns":
        return Columns(self._columns | columns)


@dataclass(frozen=True)
class Speakers:
    numbers: dict[tuple[str, str], int] = field(default_factory=dict)  # by name and identity

    @cached_property
    def by_word(self) -> dict[str, list[int]]:
        """A name stands for its address too, under whatever other names that address has written."""
        by_address = defaultdict(list)
        found: defaultdict[str, list[int]] = defaultdict(list)
        for (_, address), speaker in self.numbers.items():
            by_address[address].append(speaker)
        for (name, address), speaker in self.numbers.items():
            aliases = by_address[address] if len(by_address[address]) <= _MAX_ALIASES else [speaker]
            for word in set(words(name)) - {"user", "assistant"}:
                found[word] += aliases
        return dict(found)


@dataclass(frozen=True)
class Catalogue:
    generation: int = -1
    chunk_count: int = 0
    term_count: int = 0
    model: str | None = None
    last_vector: int = 0
    # By number. The record is -1 where a chunk is gone, and the vector is -1 where it has none.
    chunks: Columns = field(default_factory=lambda: Columns.of(np.zeros(0, CHUNK)))
    records: Columns = field(default_factory=lambda: Columns.of(np.zeros(0, RECORD)))
    in_threads: Array = field(default_factory=lambda: np.zeros(0, np.intp))  # the records, thread by thread, in order
    meanings: Meanings = field(default_factory=Meanings)
    sources: dict[str, int] = field(default_factory=dict)
    threads: dict[tuple[str, str], int] = field(default_factory=dict)
    speakers: Speakers = field(default_factory=Speakers)

    @cached_property
    def embedded(self) -> tuple[Array, Array, Array]:
        """The numbers of the chunks that have a vector, with the row and the record of each."""
        numbers = np.flatnonzero((self.chunks["vector"] >= 0) & (self.chunks["record"] >= 0))
        return numbers, self.chunks["vector"][numbers].astype(np.intp), self.chunks["record"][numbers].astype(np.intp)

    def ids(self, indexes: Array) -> list[str]:
        halves = zip(self.records["key"][indexes].tolist(), self.records["id_rest"][indexes].tolist(), strict=True)
        return [str(UUID(int=key << 64 | rest)) for key, rest in halves]

    def among(self, record_ids: Iterable[str], indexes: Array | slice = slice(None)) -> Array:
        """For each of these records, or of all, whether it has one of the ids. Half of a hash tells them apart."""
        own = self.records["key"][indexes]
        wanted = np.frombuffer(bytes.fromhex("".join(record_ids).replace("-", "")), ">u8")[::2].astype(np.uint64)
        return np.isin(own, wanted) if len(wanted) else np.zeros(len(own), bool)

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """Each record's previous and next one in its thread, or -1. Both have a last entry, so that -1 leads to -1."""
        order = self.in_threads
        linked = np.diff(self.records["thread"][order]) == 0
        before, after = np.full((2, len(order) + 1), -1)
        before[order[1:][linked]], after[order[:-1][linked]] = order[:-1][linked], order[1:][linked]
        return before, after

    @cached_property
    def sittings(self) -> Array:
        """A number for each record's stretch of conversation. A long pause in a chat begins a new one."""
        records, order = self.records, self.in_threads
        is_chat = records["traits"][order[1:]] & Trait.CHAT > 0
        is_pause = is_chat & (np.diff(records["at"][order]) > _NEW_SITTING_SECONDS)
        numbers = np.zeros(len(records), int)
        numbers[order[1:]] = np.cumsum((np.diff(records["thread"][order]) != 0) | is_pause)
        return numbers

    @cached_property
    def sitting_sizes(self) -> Array:
        return np.bincount(self.sittings, minlength=1)

    @cached_property
    def speaker_shares(self) -> Array:
        return np.bincount(self.records["speaker"], minlength=len(self.speakers.numbers)) / max(len(self.records), 1)

    @cached_property
    def main_speakers(self) -> dict[str, list[int]]:
        """By the words of their names."""
        is_main = set(np.flatnonzero(self.speaker_shares >= MAIN_SPEAKER).tolist())
        named = ((word, [one for one in all_of if one in is_main]) for word, all_of in self.speakers.by_word.items())
        return {word: found for word, found in named if found}
