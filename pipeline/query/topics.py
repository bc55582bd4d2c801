"""A thread's topics: the words that it uses often and the rest of the memory seldom."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from pipeline.index.keywords import rarities
from pipeline.index.terms import terms
from pipeline.query.entities import Entity
from pipeline.store.database import first_rows, sql_file
from pipeline.store.users import User

MAX_TOPICS = 5
_NEWEST_RECORDS = 5000
_WORD = re.compile(r"(?<![\w/@.'’-])[^\W\d_]{3,30}(?![\w/@'’]|\.\w)")
_SMALL_TALK = frozenset(
    terms(
        """
        thanks thank please hello dear regards best just really very also like want need know think get got going good
        great well some any all not now here out one more much many make sure let see yes yeah okay lol haha should try
        use new today day week time thing way back still only other help redacted
        """
    )
)


@dataclass(frozen=True)
class Thread:
    source: str
    thread: str
    title: str
    records: int
    first: datetime
    last: datetime
    topics: list[str]
    summary: str  # by the owner's LLM, if there is one


def latest_threads(user: User, count: int, about: Entity | None) -> list[Thread]:
    parameters = {"owner": user.id, "count": max(count, 0), "kind": about and about.kind, "entity": about and about.key}
    with user.engine.connect() as connection:
        for newest in _NEWEST_RECORDS, None:  # as a rule, the newest records are of enough threads
            rows = first_rows(connection, sql_file(__file__, "threads.sql"), parameters | {"newest": newest})
            if about or len(rows) >= count:
                break
        return [
            Thread(
                row.source,
                row.thread,
                row.title,
                row.records,
                row.first,
                row.last,
                _topics(connection, user, row.sample),
                row.summary or "",
            )
            for row in rows
        ]


def _topics(connection: Connection, user: User, sample: str) -> list[str]:
    counts: Counter[str] = Counter()
    shown: dict[str, str] = {}
    for word in _WORD.findall(sample):
        for term in set(terms(word)[:1]) - _SMALL_TALK:
            counts[term] += 1
            shown.setdefault(term, word)
    rarity = rarities(connection, user, [term for term, _ in counts.most_common(200)])
    best = sorted(rarity, key=lambda term: (-(1 + math.log(counts[term])) * min(rarity[term], 6), -len(term), term))
    return [shown[term] for term in best[:MAX_TOPICS]]
