"""What ranking needs to know about every record of a user, as arrays in this process. It holds no message text.

New records and vectors are appended. Anything else that changes raises the user's `generation`, and all is read again.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from pipeline.errors import HithertoError
from pipeline.index.chunks import Trait
from pipeline.store.database import driver
from pipeline.store.users import FORGOTTEN_USER, User
from pipeline.text import words

MAX_CACHED_VECTORS = 400_000  # over all users; about 600 MB
_MAX_ALIASES = 3  # an address with more names is a list or a service

_STATE = """
SELECT generation, next_chunk, chunk_count, term_count, embedding_model, edition,
       (SELECT coalesce(max(serial), 0) FROM store.vectors WHERE (owner, edition) = (users.id, users.edition))
FROM store.users WHERE id = %s
"""
_CHUNKS = """
SELECT c.number, c.traits, c.length, uuid_send(c.digest), uuid_send(r.id), r.source, r.thread, r.author_name, r.speaker,
       extract(epoch FROM r.at)::float8,
       extract(epoch FROM greatest(r.at, (r.details ->> 'end')::timestamptz - interval '1 second'))::float8,
       r.position
FROM store.chunks c JOIN store.records r ON (r.owner, r.id) = (c.owner, c.record_id)
WHERE c.owner = %s AND c.number >= %s AND c.number < %s ORDER BY c.number
"""
_VECTORS = """
SELECT uuid_send(digest), halfvec_send(embedding) FROM store.vectors
WHERE owner = %s AND edition = %s AND serial > %s AND serial <= %s
"""
_CHUNK = np.dtype([("record", "i4"), ("traits", "i2"), ("digest", "S16")])
_RECORD = np.dtype(
    [
        ("id", "V16"), ("source", "i2"), ("thread", "i4"), ("speaker", "i4"), ("at", "f8"), ("ends", "f8"),
        ("position", "i4"), ("traits", "i2"), ("length", "i4"), ("first_chunk", "i4"), ("chunks", "i4"),
    ]
)  # fmt: skip
Array = NDArray[Any]


@dataclass(frozen=True)
class Catalogue:
    generation: int = -1
    chunk_count: int = 0
    term_count: int = 0
    model: str | None = None
    last_vector: int = 0
    chunks: Array = field(default_factory=lambda: np.zeros(0, _CHUNK))  # by number; record -1 where one is gone
    records: Array = field(default_factory=lambda: np.zeros(0, _RECORD))
    digests: Array = field(default_factory=lambda: np.zeros(0, "S16"))
    vectors: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    sources: dict[str, int] = field(default_factory=dict)
    threads: dict[tuple[str, str], int] = field(default_factory=dict)
    speakers: dict[tuple[str, str], int] = field(default_factory=dict)  # by name and identity

    @cached_property
    def embedded(self) -> tuple[Array, Array]:
        """The numbers of the chunks that have a vector, and the row of each."""
        if not len(self.digests):
            return np.zeros(0, int), np.zeros(0, int)
        order = np.argsort(self.digests)
        rows = order[np.searchsorted(self.digests, self.chunks["digest"], sorter=order).clip(max=len(order) - 1)]
        numbers = np.flatnonzero((self.digests[rows] == self.chunks["digest"]) & (self.chunks["record"] >= 0))
        return numbers, rows[numbers]

    def ids(self, indexes: Array) -> list[str]:
        return [str(UUID(bytes=raw)) for raw in self.records["id"][indexes].tolist()]

    def among(self, record_ids: Iterable[str], indexes: Array | slice = slice(None)) -> Array:
        """For each of these records, or of all, whether it has one of the ids."""
        own = self.records["id"][indexes].view("S16")
        wanted = np.frombuffer(bytes.fromhex("".join(record_ids).replace("-", "")), "S16")
        return np.isin(own, wanted) if len(wanted) else np.zeros(len(own), bool)

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """Each record's previous and next one in its thread, or -1. Both have a last entry, so that -1 leads to -1."""
        records = self.records
        order = np.lexsort((records["id"].view("S16"), records["position"], records["at"], records["thread"]))
        linked = records["thread"][order[1:]] == records["thread"][order[:-1]]
        before, after = np.full((2, len(records) + 1), -1)
        before[order[1:][linked]], after[order[:-1][linked]] = order[:-1][linked], order[1:][linked]
        return before, after

    @cached_property
    def sittings(self) -> Array:
        """A number for each record's stretch of conversation. A long pause in a thread begins a new one."""
        records = self.records
        order = np.lexsort((records["position"], records["at"], records["thread"]))
        is_chat = records["traits"][order[1:]] & Trait.CHAT > 0
        breaks = (np.diff(records["thread"][order]) != 0) | (is_chat & (np.diff(records["at"][order]) > 12 * 3600))
        numbers = np.zeros(len(records), int)
        numbers[order[1:]] = np.cumsum(breaks)
        return numbers

    @cached_property
    def speakers_by_word(self) -> dict[str, list[int]]:
        """A name stands for its address too, under whatever other names that address has written."""
        by_address = defaultdict(list)
        found: defaultdict[str, list[int]] = defaultdict(list)
        for (_, address), speaker in self.speakers.items():
            by_address[address].append(speaker)
        for (name, address), speaker in self.speakers.items():
            aliases = by_address[address] if len(by_address[address]) <= _MAX_ALIASES else [speaker]
            for word in set(words(name)) - {"user", "assistant"}:
                found[word] += aliases
        return dict(found)

    @cached_property
    def speaker_shares(self) -> Array:
        return np.bincount(self.records["speaker"], minlength=len(self.speakers)) / max(len(self.records), 1)


_cached: OrderedDict[tuple[object, int], Catalogue] = OrderedDict()
_lock = threading.Lock()


def current_catalogue(connection: Connection, user: User) -> Catalogue:
    cursor = driver(connection).cursor(binary=True)
    if not (state := cursor.execute(_STATE, (user.id,)).fetchone()):
        raise HithertoError(FORGOTTEN_USER)
    generation, next_chunk, chunk_count, term_count, model, edition, last_vector = state
    key = user.engine, user.id
    with _lock:
        known = _cached.get(key)
    if known is None or known.generation != generation or len(known.chunks) > next_chunk:
        known = Catalogue(generation)
    if len(known.chunks) < next_chunk:
        rows = cursor.execute(_CHUNKS, (user.id, len(known.chunks), next_chunk)).fetchall()
        known = replace(_with_chunks(known, rows, next_chunk), chunk_count=chunk_count, term_count=term_count)
    if known.last_vector < last_vector:
        rows = cursor.execute(_VECTORS, (user.id, edition, known.last_vector, last_vector)).fetchall()
        known = replace(_with_vectors(known, rows), last_vector=last_vector, model=model)
    with _lock:
        _cached[key] = known
        _cached.move_to_end(key)
        while (
            len(_cached) > 1
            and sum(len(one.vectors) + len(one.chunks) // 20 + 100 for one in _cached.values()) > MAX_CACHED_VECTORS
        ):
            _cached.popitem(last=False)
    return known


def _with_chunks(known: Catalogue, rows: list[Any], next_chunk: int) -> Catalogue:
    """A record's chunks have consecutive numbers."""
    sources, threads, speakers = dict(known.sources), dict(known.threads), dict(known.speakers)
    chunks = np.concatenate([known.chunks, np.full(next_chunk - len(known.chunks), np.array((-1, 0, b""), _CHUNK))])
    records: list[list[Any]] = []
    found = []
    for number, traits, length, digest, record_id, source, thread, name, speaker, at, ends, position in rows:
        if not records or records[-1][0] != record_id:
            codes = ((sources, source), (threads, (source, thread)), (speakers, (name, speaker)))
            coded = [known_values.setdefault(value, len(known_values)) for known_values, value in codes]  # type: ignore[arg-type]
            records.append([record_id, *coded, at, ends, position, traits, length, number, 0])
        records[-1][-1] += 1
        found.append((len(known.records) + len(records) - 1, traits, digest or b""))
    chunks[[row[0] for row in rows]] = np.array(found, _CHUNK)
    added = np.array(list(map(tuple, records)), _RECORD)
    return replace(
        known,
        chunks=chunks,
        records=np.concatenate([known.records, added]),
        sources=sources,
        threads=threads,
        speakers=speakers,
    )


def _with_vectors(known: Catalogue, rows: list[Any]) -> Catalogue:
    if not rows:
        return known
    digests, packed = zip(*rows, strict=True)
    added = np.frombuffer(b"".join(packed), ">f2").reshape(len(rows), -1)[:, 2:].astype(np.float32)  # after a header
    vectors = np.concatenate([known.vectors, added]) if len(known.vectors) else added
    return replace(known, digests=np.concatenate([known.digests, np.array(digests, "S16")]), vectors=vectors)
