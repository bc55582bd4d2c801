"""The BM25 index: for each term and block of chunks, one row of packed 32-bit entries.

An entry holds the chunk's place in its block (11 bits), how often it has the term (8) and its length (12).
Writers hold the user's `Lock.RECORDS`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, func, select, update

from connectors.contract import Record
from pipeline.index.catalogue import Catalogue
from pipeline.index.chunks import addressed_names, chunk_record
from pipeline.index.terms import terms
from pipeline.store.database import among, copy_rows, driver
from pipeline.store.tables import chunks, postings, users
from pipeline.store.users import User

BLOCK = 2048
K1, B = 1.2, 0.6
MAX_QUERY_TERMS = 32  # the rarest are kept

_ENTRY = np.dtype("<u4")
_PLACE_SHIFT, _COUNT_SHIFT, _MAX_COUNT, _MAX_LENGTH = 20, 12, 0xFF, 0xFFF

_APPEND = """
INSERT INTO store.postings (owner, block, term, entries) SELECT %s, %s, * FROM unnest(%b::text[], %b::bytea[])
ON CONFLICT (owner, term, block) DO UPDATE SET entries = postings.entries || excluded.entries
"""
_READ = "SELECT term, block, entries FROM store.postings WHERE owner = %s AND term = ANY(%s)"


def add(connection: Connection, user: User, records: Mapping[str, Record]) -> None:
    first = connection.scalars(select(users.c.next_chunk).where(users.c.id == user.id)).one()
    rows: list[tuple[int, str, int, str, int, int, str | None, int, int]] = []
    blocks: defaultdict[int, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for record_id, record in records.items():
        addressed = addressed_names(record)
        for chunk in chunk_record(record):
            number, found = first + len(rows), terms(chunk.passage)
            rows.append(
                (
                    user.id,
                    record_id,
                    number,
                    chunk.part,
                    chunk.start,
                    chunk.stop,
                    chunk.digest,
                    chunk.traits,
                    len(found),
                )
            )
            entries = blocks[number // BLOCK]
            entry = (number % BLOCK) << _PLACE_SHIFT | min(len(found), _MAX_LENGTH)
            for term, count in Counter(found + terms(chunk.label) + addressed).items():
                entries[term].append(entry | (count if count < _MAX_COUNT else _MAX_COUNT) << _COUNT_SHIFT)
    copy_rows(
        connection,
        chunks,
        ("owner", "record_id", "number", "part", "start", "stop", "digest", "traits", "length"),
        rows,
    )
    for block, entries in blocks.items():
        packed = [np.array(values, _ENTRY).tobytes() for values in entries.values()]
        driver(connection).execute(_APPEND, (user.id, block, list(entries), packed))
    _count(connection, user, [row[-1] for row in rows], sign=1)


def remove(connection: Connection, user: User, record_ids: Sequence[str]) -> None:
    """Take the records' chunks out of the postings. The chunks themselves go with their records."""
    query = select(chunks.c.number, chunks.c.length).where(
        chunks.c.owner == user.id, among(chunks.c.record_id, record_ids)
    )
    gone = connection.execute(query).all()
    places = defaultdict(set)
    for number, _ in gone:
        places[number // BLOCK].add(number % BLOCK)
    for block, removed in places.items():
        _remove_from_block(connection, user, block, removed)
    _count(connection, user, [length for _, length in gone], sign=-1)


@dataclass(frozen=True)
class TermScores:
    rarity: float
    chunks: NDArray[np.int64]
    scores: NDArray[np.float64]


def term_scores(
    connection: Connection, user: User, query_terms: Iterable[str], catalogue: Catalogue
) -> dict[str, TermScores]:
    """BM25 for each term that is in the index, over the chunks that the catalogue knows."""
    by_term = defaultdict(list)
    for term, block, entries in driver(connection).execute(_READ, (user.id, list(query_terms)), binary=True):
        by_term[term].append((block, entries))
    mean_length = max(catalogue.term_count, 1) / max(catalogue.chunk_count, 1)
    rarest = sorted(by_term, key=lambda term: (sum(len(entries) for _, entries in by_term[term]), term))
    result = {}
    for term in rarest[:MAX_QUERY_TERMS]:
        blocks, packed = zip(*by_term[term], strict=True)
        found = np.frombuffer(b"".join(packed), _ENTRY)
        numbers = np.repeat(blocks, [len(one) // _ENTRY.itemsize for one in packed]) * BLOCK + (found >> _PLACE_SHIFT)
        is_known = numbers < len(catalogue.chunks)
        count, length = (found[is_known] >> _COUNT_SHIFT) & _MAX_COUNT, found[is_known] & _MAX_LENGTH
        rarity = _rarity(len(found), catalogue.chunk_count)
        scores = rarity * count * (K1 + 1) / (count + K1 * (1 - B + B * length / mean_length))
        result[term] = TermScores(rarity, numbers[is_known], scores)
    return result


def rarities(connection: Connection, user: User, wanted: Iterable[str]) -> dict[str, float]:
    """The inverse document frequency of those terms that are in the index."""
    total = connection.scalars(select(users.c.chunk_count).where(users.c.id == user.id)).one()
    sizes = select(postings.c.term, func.sum(func.length(postings.c.entries))).group_by(postings.c.term)
    found = connection.execute(sizes.where(postings.c.owner == user.id, among(postings.c.term, wanted)))
    return {term: _rarity(size // _ENTRY.itemsize, total) for term, size in found}


def _rarity(having: int, total: int) -> float:
    return math.log1p((max(total - having, 0) + 0.5) / (having + 0.5))


def _remove_from_block(connection: Connection, user: User, block: int, places: set[int]) -> None:
    in_block = (postings.c.owner == user.id) & (postings.c.block == block)
    is_removed = np.isin(np.arange(BLOCK), list(places))
    emptied, shortened = [], []
    for term, packed in connection.execute(select(postings.c.term, postings.c.entries).where(in_block)):
        entries = np.frombuffer(packed, _ENTRY)
        kept = entries[~is_removed[entries >> _PLACE_SHIFT]]
        if not len(kept):
            emptied.append(term)
        elif len(kept) < len(entries):
            shortened.append({"word": term, "entries": kept.tobytes()})
    connection.execute(delete(postings).where(in_block, among(postings.c.term, emptied)))
    if shortened:
        connection.execute(update(postings).where(in_block, postings.c.term == bindparam("word")), shortened)


def _count(connection: Connection, user: User, lengths: Sequence[int], sign: int) -> None:
    totals = update(users).where(users.c.id == user.id)
    connection.execute(
        totals.values(
            next_chunk=users.c.next_chunk + max(sign, 0) * len(lengths),
            chunk_count=users.c.chunk_count + sign * len(lengths),
            term_count=users.c.term_count + sign * sum(lengths),
        )
    )
