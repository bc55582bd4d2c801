"""Keep each user's catalogue in this process, and read only what has changed since.

Everything is read again when the user's `generation` rises: after forgetting, a restore or a change of model.
"""

import threading
from collections import OrderedDict, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from psycopg import Cursor
from sqlalchemy import Connection

from pipeline.errors import HithertoError
from pipeline.index.catalogue import CHUNK, RECORD, Array, Catalogue, Speakers
from pipeline.index.meanings import quantised
from pipeline.store.database import driver
from pipeline.store.users import FORGOTTEN_USER, User

MAX_CACHED_BYTES = 600_000_000  # over all users, though one alone may take more
_PAGE = 10_000

_STATE = """
SELECT generation, next_chunk, chunk_count, term_count, embedding_model, edition,
       (SELECT coalesce(max(serial), 0) FROM store.vectors WHERE (owner, edition) = (users.id, users.edition))
FROM store.users WHERE id = %s
"""
# Rows are slow to fetch one by one, so Postgres packs those of a page into one value.
_CHUNKS = """
SELECT string_agg(int4send(number) || int4send(traits) || int4send(length) || uuid_send(record_id)
                  || coalesce(uuid_send(digest), '\\x00000000000000000000000000000000'), '')
FROM store.chunks WHERE owner = %s AND number >= %s AND number < %s
"""
_PACKED_CHUNK = np.dtype(
    [(name, ">i4") for name in ("number", "traits", "length")] + [("id", ">u8", 2), ("digest", ">u8", 2)]
)
_RECORDS = """
SELECT source, thread, author_name, speaker,
       string_agg(uuid_send(id) || float8send(date_part('epoch', at)) || int4send(position) || float8send(CASE
           WHEN kind = 'event' THEN date_part('epoch', greatest(at, (details ->> 'end')::timestamptz - interval '1 s'))
           ELSE date_part('epoch', at) END), '')
FROM store.records WHERE owner = %(owner)s {} GROUP BY 1, 2, 3, 4
"""
_OF_CHUNKS = "AND id IN (SELECT record_id FROM store.chunks WHERE owner = %(owner)s AND number >= %(first)s)"
_PACKED_RECORD = np.dtype([("id", ">u8", 2), ("at", ">f8"), ("position", ">i4"), ("ends", ">f8")])
_NUMBERS = "SELECT string_agg(int4send(number), '') FROM store.chunks WHERE owner = %s"
_NEW_VECTORS = "FROM store.vectors WHERE owner = %s AND edition = %s AND serial > %s AND serial <= %s"
_PAGE_ENDS = f"SELECT max(serial) {_NEW_VECTORS} GROUP BY serial / {_PAGE} ORDER BY 1"
_VECTORS = f"SELECT count(*), string_agg(uuid_send(digest), ''), string_agg(halfvec_send(embedding), '') {_NEW_VECTORS}"

_cached: OrderedDict[tuple[object, int], Catalogue] = OrderedDict()
_loading: defaultdict[tuple[object, int], threading.Lock] = defaultdict(threading.Lock)
_lock = threading.Lock()


def current_catalogue(connection: Connection, user: User) -> Catalogue:
    cursor, key = driver(connection).cursor(binary=True), (user.engine, user.id)
    with _lock:
        loading = _loading[key]
    with loading:  # or readers who come together would each load it
        known = _brought_up_to_date(cursor, user, _cached.get(key))
        with _lock:
            _cached[key] = known
            _cached.move_to_end(key)
            while len(_cached) > 1 and sum(map(_size, _cached.values())) > MAX_CACHED_BYTES:
                _cached.popitem(last=False)
    return known


def _size(catalogue: Catalogue) -> int:
    return sum(block.nbytes for block in catalogue.meanings.blocks) + 200 * len(catalogue.chunks) + 100_000


def _brought_up_to_date(cursor: Cursor[Any], user: User, known: Catalogue | None) -> Catalogue:
    if not (state := cursor.execute(_STATE, (user.id,)).fetchone()):
        raise HithertoError(FORGOTTEN_USER)
    generation, next_chunk, chunk_count, term_count, model, edition, last_vector = state
    if known is None or known.generation != generation:
        known = Catalogue(generation)
    if (len(known.chunks), known.chunk_count) == (next_chunk, chunk_count) and known.last_vector >= last_vector:
        return known
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(_read_vectors, user, edition, known.last_vector, last_vector)
        if len(known.chunks) < next_chunk:
            known = _with_new_chunks(cursor, user, known, next_chunk)
        if known.records["chunks"].sum() != chunk_count:
            known = _without_removed(known, _unpacked(cursor.execute(_NUMBERS, (user.id,)), np.dtype(">i4")))
        meanings = known.meanings.with_added(parts) if (parts := loading.result()) else known.meanings
    vector = known.chunks["vector"].copy()
    waiting = np.flatnonzero((vector < 0) & (known.chunks["digest"] != 0))
    vector[waiting] = meanings.rows_of(known.chunks["digest"][waiting])
    return replace(
        known,
        chunks=known.chunks.replaced(vector=vector),
        meanings=meanings,
        model=model if len(meanings) else None,
        last_vector=max(last_vector, known.last_vector),
        chunk_count=chunk_count,
        term_count=term_count,
    )


def _read_vectors(user: User, edition: int, after: int, last: int) -> list[tuple[Array, Array]]:
    if after >= last:
        return []
    parts = []
    with user.reader.connect() as connection:
        cursor = driver(connection).cursor(binary=True)
        ends = [end for (end,) in cursor.execute(_PAGE_ENDS, (user.id, edition, after, last))]
        for page in pairwise([after, *ends]):
            [(count, digests, packed)] = cursor.execute(_VECTORS, (user.id, edition, *page)).fetchall()
            if count:
                parts.append((np.frombuffer(digests, ">u8")[::2].astype(np.uint64), quantised(packed, count)))
    return parts


def _with_new_chunks(cursor: Cursor[Any], user: User, known: Catalogue, next_chunk: int) -> Catalogue:
    """A record's chunks have consecutive numbers. One that is replaced meanwhile is put right by the next call."""
    first = len(known.chunks)
    found = _unpacked(cursor.execute(_CHUNKS, (user.id, first, next_chunk)), _PACKED_CHUNK)
    found = found[np.argsort(found["number"])]
    keys, headers, known = _read_headers(cursor, user, known)
    wanted = found["id"][:, 0].astype(np.uint64)
    rows = np.searchsorted(keys, wanted)
    is_stored = np.append(keys, np.uint64(0))[rows] == wanted
    found, rows = found[is_stored], rows[is_stored]
    opens = np.diff(found["id"][:, 0], prepend=~found["id"][:1, 0]) != 0
    records = headers[rows[opens]]
    for name, column in ("traits", "traits"), ("length", "length"), ("first_chunk", "number"):
        records[name] = found[column][opens]
    records["chunks"] = np.diff(np.flatnonzero(opens), append=len(found))
    chunks = np.full(next_chunk - first, np.array((-1, 0, 0, -1), CHUNK))
    places = found["number"] - first
    chunks["record"][places] = len(known.records) + np.cumsum(opens) - 1
    chunks["traits"][places], chunks["digest"][places] = found["traits"], found["digest"][:, 0]
    known = replace(known, chunks=known.chunks.followed_by(chunks), records=known.records.followed_by(records))
    return replace(known, in_threads=_reordered(known, records["thread"]))


def _read_headers(cursor: Cursor[Any], user: User, known: Catalogue) -> tuple[Array, Array, Catalogue]:
    """Of the records that have new chunks, sorted by key, and the catalogue with their threads and speakers."""
    first = len(known.chunks)
    groups = cursor.execute(_RECORDS.format(_OF_CHUNKS * bool(first)), {"owner": user.id, "first": first}).fetchall()
    found = np.frombuffer(b"".join(group[4] for group in groups), _PACKED_RECORD)
    sizes = np.array([len(group[4]) // _PACKED_RECORD.itemsize for group in groups], int)
    headers = np.zeros(len(found), RECORD)
    headers["key"], headers["id_rest"] = found["id"].T
    for name in "at", "ends", "position":
        headers[name] = found[name]
    sources, of_source = _numbered(known.sources, [group[0] for group in groups])
    threads, of_thread = _numbered(known.threads, [group[:2] for group in groups])
    numbers, of_speaker = _numbered(known.speakers.numbers, [group[2:4] for group in groups])
    for name, values in ("source", of_source), ("thread", of_thread), ("speaker", of_speaker):
        headers[name] = np.repeat(values, sizes)
    speakers = known.speakers if numbers is known.speakers.numbers else Speakers(numbers)
    headers = headers[np.argsort(headers["key"])]
    return headers["key"].copy(), headers, replace(known, sources=sources, threads=threads, speakers=speakers)


def _numbered(known: dict[Any, int], values: list[Any]) -> tuple[dict[Any, int], list[int]]:
    """Other threads may be reading the known ones, so those are copied if there is a new one."""
    numbers = known if all(value in known for value in values) else dict(known)
    return numbers, [numbers.setdefault(value, len(numbers)) for value in values]


def _reordered(catalogue: Catalogue, changed_threads: Array) -> Array:
    is_changed = np.isin(catalogue.records["thread"], changed_threads, kind="table")
    changed, earlier = np.flatnonzero(is_changed), catalogue.in_threads
    order = np.lexsort([catalogue.records[name][changed] for name in ("key", "position", "at", "thread")])
    return np.concatenate([earlier[~is_changed[earlier]], changed[order]])


def _without_removed(known: Catalogue, numbers: Array) -> Catalogue:
    stays = np.isin(known.records["first_chunk"], numbers, kind="table")
    renumbered = np.append(np.where(stays, np.cumsum(stays) - 1, -1), -1)
    return replace(
        known,
        records=known.records.rows(stays),
        chunks=known.chunks.replaced(record=renumbered[known.chunks["record"]].astype(np.int32)),
        in_threads=renumbered[known.in_threads[stays[known.in_threads]]],
    )


def _unpacked(cursor: Cursor[Any], form: np.dtype[Any]) -> Array:
    [(packed,)] = cursor.fetchall()
    return np.frombuffer(packed or b"", form)
