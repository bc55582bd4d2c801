"""What a search returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from connectors.contract import Kind
from pipeline.query.records import Header
from pipeline.store.database import driver
from pipeline.store.users import User

_PASSAGES = """
SELECT c.number, r.id::text, r.external_id, r.kind, r.source, r.thread,
       coalesce(nullif(r.author_name, ''), r.author_address), r.by_owner, r.voice = 'assistant', r.at, r.title,
       substr(CASE c.part WHEN 'text' THEN r.text WHEN 'quoted' THEN r.quoted ELSE r.signature END,
              c.start + 1, c.stop - c.start)
           || coalesce(CASE r.kind WHEN 'photo' THEN ' (taken in ' || (r.details ->> 'location') || ')' END, ''),
       c.part
FROM unnest(%(numbers)b::int[]) AS wanted (number),
LATERAL (SELECT * FROM store.chunks WHERE owner = %(owner)s AND number = wanted.number LIMIT 1) c,
LATERAL (SELECT * FROM store.records WHERE owner = %(owner)s AND id = c.record_id LIMIT 1) r
"""


@dataclass(frozen=True)
class Hit(Header):
    text: str  # the matching passage
    part: str  # where it stands: text, quoted or signature
    score: float
    outdated: str = ""  # what has since replaced or cancelled something that the record says
    reasons: dict[str, float] = field(default_factory=dict)  # the parts of the score, if they were asked for


def load_hits(
    connection: Connection, user: User, numbers: Sequence[int], extras: Sequence[dict[str, Any]]
) -> list[Hit]:
    """In the order of the chunk numbers. A record that has gone in the meantime is left out."""
    found = driver(connection).execute(_PASSAGES, {"owner": user.id, "numbers": numbers}, binary=True)
    rows = {row[0]: row[1:] for row in found.fetchall()}
    hits = []
    for number, extra in zip(numbers, extras, strict=True):
        if row := rows.get(number):
            record_id, external_id, kind, *rest, at, title, passage, part = row
            local = at.astimezone(user.settings.timezone)
            values: list[Any] = [
                record_id,
                external_id,
                Kind(kind),
                *rest,
                local,
                title,
                passage.strip() or title,
                part,
            ]
            hits.append(Hit(*values, **extra))
    return hits
