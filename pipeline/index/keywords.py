"""The BM25 index: for each term and block of chunks, one row of packed 32-bit entries.

An entry holds the chunk's place in its block (11 bits), how often it has the term (8) and its length (12).
Writers hold the user's `Lock.RECORDS`.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, func, select, update

from connectors.contract import Record
from pipeline.index.catalogue import Catalogue
from pipeline.index.chunks import addressed_names, chunk_record
from pipeline.index.terms import TermNumbers
from pipeline.store.database import among, copy_rows, driver
from pipeline.store.tables import chunks, postings, users
from pipeline.store.users import User

BLOCK = 2048
_SAMPLED_BLOCKS = 16
K1, B = 1.2, 0.6
MAX_QUERY_TERMS = 32  # the rarest are kept

_ENTRY = np.dtype("<u4")
_PLACE_SHIFT, _COUNT_SHIFT, _MAX_COUNT, _MAX_LENGTH = 20, 12, 0xFF, 0xFFF

_APPEND = """
INSERT INTO store.postings (owner, block, term, entries)
SELECT %s, %s, * FROM unnest(%b::text[], %b::bytea[]) AS new (term)
ORDER BY term COLLATE "C"
ON CONFLICT (owner, term, block) DO UPDATE SET entries = postings.entries || excluded.entries
"""
_NEW_BLOCK = "COPY store.postings (owner, block, term, entries) FROM STDIN (FORMAT BINARY)"
_READ = """
SELECT term, string_agg(int4send(block) || int4send(length(entries)), ''), string_agg(entries, '')
FROM store.postings WHERE owner = %s AND term = ANY(%s) GROUP BY term
"""


def add(connection: Connection, user: User, records: Mapping[str, Record]) -> None:
    first = connection.scalars(select(users.c.next_chunk).where(users.c.id == user.id)).one()
    numbers, indexed, counts, lengths = TermNumbers(), [], [], []
    rows: list[tuple[object, ...]] = []
    for record_id, record in records.items():
        addressed = list(map(numbers.for_term, addressed_names(record)))
        for chunk in chunk_record(record):
            found = numbers.in_text(chunk.passage)
            lengths.append(len(found))
            place = first + len(rows), chunk.part, chunk.start, chunk.stop
            rows.append((user.id, record_id, *place, chunk.digest, chunk.traits, len(found)))
            found += numbers.in_text(chunk.label) + addressed
            indexed += found
            counts.append(len(found))
    columns = "owner", "record_id", "number", "part", "start", "stop", "digest", "traits", "length"
    copy_rows(connection, chunks, columns, rows)
    terms = list(numbers.of_term)
    for block, term_numbers, packed in _entries(np.array(indexed, np.int64), counts, lengths, first):
        _write_block(
            connection, user, block, [terms[number] for number in term_numbers], packed, block * BLOCK >= first
        )
    _count(connection, user, lengths, sign=1)


def _write_block(
    connection: Connection, user: User, block: int, terms: list[str], packed: list[bytes], is_new: bool
) -> None:
    if not is_new:
        driver(connection).execute(_APPEND, (user.id, block, terms, packed))
        return
    with driver(connection).cursor().copy(_NEW_BLOCK) as copy:
        copy.set_types(["int4", "int4", "text", "bytea"])
        for at in sorted(range(len(terms)), key=terms.__getitem__):  # the order of the index
            copy.write_row((user.id, block, terms[at], packed[at]))


def _entries(
    indexed: NDArray[np.int64], counts: list[int], lengths: list[int], first: int
) -> Iterator[tuple[int, list[int], list[bytes]]]:
    """For each block, its terms with the entries of each. `indexed` has the terms of each chunk, `counts` how many."""
    blocks, places = np.divmod(first + np.repeat(np.arange(len(counts)), counts), BLOCK)
    for block in np.unique(blocks).tolist():
        pairs, times = np.unique((indexed * BLOCK + places)[blocks == block], return_counts=True)
        term_numbers, place = np.divmod(pairs, BLOCK)
        length = np.array(lengths)[block * BLOCK + place - first]
        entries = place << _PLACE_SHIFT | times.clip(max=_MAX_COUNT) << _COUNT_SHIFT | length.clip(max=_MAX_LENGTH)
        packed = entries.astype(_ENTRY).tobytes()
        starts = np.flatnonzero(np.diff(term_numbers, prepend=-1))
        bounds = [*(starts * _ENTRY.itemsize).tolist(), len(packed)]
        yield block, term_numbers[starts].tolist(), [packed[start:stop] for start, stop in pairwise(bounds)]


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
    rows = driver(connection).execute(_READ, (user.id, list(query_terms)), binary=True).fetchall()
    mean_length = max(catalogue.term_count, 1) / max(catalogue.chunk_count, 1)
    result = {}
    for term, blocks, packed in sorted(rows, key=lambda row: (len(row[2]), row[0]))[:MAX_QUERY_TERMS]:
        found, (block, size) = np.frombuffer(packed, _ENTRY), np.frombuffer(blocks, ">i4").reshape(-1, 2).T
        numbers = np.repeat(block.astype(np.int64) * BLOCK, size // _ENTRY.itemsize) + (found >> _PLACE_SHIFT)
        is_known = numbers < len(catalogue.chunks)
        count, length = (found[is_known] >> _COUNT_SHIFT) & _MAX_COUNT, found[is_known] & _MAX_LENGTH
        rarity = _rarity(len(found), catalogue.chunk_count)
        scores = rarity * count * (K1 + 1) / (count + K1 * (1 - B + B * length / mean_length))
        result[term] = TermScores(rarity, numbers[is_known], scores)
    return result


def rarities(connection: Connection, user: User, wanted: Collection[str]) -> dict[str, float]:
    """The inverse document frequency of terms that are in the index. In a large one, among its latest chunks."""
    total, end = connection.execute(select(users.c.chunk_count, users.c.next_chunk).where(users.c.id == user.id)).one()
    first = max(end // BLOCK - _SAMPLED_BLOCKS, 0)
    sizes = select(postings.c.term, func.sum(func.length(postings.c.entries))).group_by(postings.c.term)
    sampled = sizes.where(postings.c.owner == user.id, among(postings.c.term, wanted), postings.c.block >= first)
    found = dict.fromkeys(wanted if first else (), 0) | dict(connection.execute(sampled).all())
    return {term: _rarity(size // _ENTRY.itemsize, min(total, end - first * BLOCK)) for term, size in found.items()}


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
