"""What a query asks for: its keywords, its meaning, the speaker and the period that it names."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from sqlalchemy import Connection

from pipeline.extract.dates import Tense, find_periods
from pipeline.index.catalogue import MAIN_SPEAKER, Catalogue
from pipeline.index.terms import terms
from pipeline.query.speakers import NAME, named_speakers
from pipeline.store.users import User
from pipeline.text import folded, storable

MAX_CHARACTERS = 4000  # the rest is not read

_AHEAD = re.compile(
    r"\b(?:will|going to|upcoming|coming up|planned|what(?:'s| is) (?:on|happening)|do i have|am i)\b", re.I
)
_ASKS_WHEN = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:date|day|month|year|time)|how many (?:day|week|month|year)s)\b", re.I
)
_ASKS_THE_ASSISTANT = re.compile(
    r"\b(?:you (?:\w+ed|said|told|gave|wrote|made)|did you"
    r"|(?:our|the) (?:previous|last|earlier) (?:chat|conversation))",
    re.I,
)
_RELATIVE = re.compile(r"last|next|this|ago|day\b|tomorrow|tonight|week", re.I)
_EXACT = re.compile(r"[\w.+-]+@[\w.-]+\w|\b(?=[\w-]*\d)(?=[\w-]*[^\W\d_]|\d{5})\w[\w-]{3,}\w")
# Words that frame a question about the past. They are not its topic.
_FRAME = frozenset(
    terms(
        """
        discuss talk chat say said start end beginning tell mention happen remind remember recall
        kind type many much often long ago any some
        like likely please anything something everything on up coming upcoming planned schedule calendar
        meeting appointment event around during
        """
    )
)


@dataclass(frozen=True)
class Request:
    terms: list[str]
    meaning: str  # the text to embed
    speakers: list[list[int]]  # for each name in it
    period: tuple[float, float] | None  # Unix seconds
    only_period: bool  # then `terms` are those of a date that a record may have written out
    exact: list[str]  # the terms of addresses and codes
    asks_when: bool
    asks_the_assistant: bool
    looks_ahead: bool


def read_request(
    connection: Connection, user: User, catalogue: Catalogue, query: str, follows: str, names: list[str]
) -> Request:
    """`follows` is an earlier turn that the query leans on, and `names` are those behind words such as "my sister"."""
    query = storable(query[:MAX_CHARACTERS]).replace("’", "'")
    looks_ahead = bool(_AHEAD.search(query))
    periods = [
        one
        for one in find_periods(query[:500], user.today(), Tense.FUTURE if looks_ahead else Tense.PAST)
        if one.role != "for"
    ]
    period, undated = None, query
    if periods:
        first, last = min(one.first for one in periods), max(one.last for one in periods)
        last = user.today() if periods[0].role == "since" else last
        period = tuple(user.instant(datetime.combine(day, time())).timestamp() for day in (first, last + timedelta(1)))
        for one in reversed(periods):
            undated = undated[: one.span[0]] + undated[one.span[1] :]
    named = named_speakers(connection, user, catalogue, " ".join([undated[:400], *names]))
    main_names = {name for name, found in named.items() if catalogue.speaker_shares[found].max() >= MAIN_SPEAKER}
    impersonal = NAME.sub(lambda word: "" if folded(word[1]) in main_names else word[0], undated)
    first_person = NAME.sub(
        lambda word: ("my" if word[2] else "I") if folded(word[1]) in main_names else word[0], undated
    )
    found = list(dict.fromkeys(terms(" ".join([impersonal, follows, *names]))))
    topical = [term for term in found if term not in _FRAME]
    dates = " ".join(query[slice(*one.span)] for one in periods)
    written_out = [] if _RELATIVE.search(dates) else list(dict.fromkeys(terms(dates)))
    return Request(
        terms=topical or (written_out if period else found or terms(query)),
        only_period=bool(period) and not topical,
        meaning=f"{follows} {first_person}".strip() or query,
        speakers=list(named.values()),
        period=period,  # type: ignore[arg-type]
        exact=[term for code in _EXACT.findall(undated[:500]) for term in terms(code)],
        asks_when=bool(_ASKS_WHEN.search(query)),
        asks_the_assistant=bool(_ASKS_THE_ASSISTANT.search(query)),
        looks_ahead=looks_ahead,
    )
