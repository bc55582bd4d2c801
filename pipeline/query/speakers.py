"""Which speakers a query names: by the name they write under, a near spelling of it, or what others call them."""

import re
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
from sqlalchemy import Connection

from pipeline.index.catalogue import Catalogue
from pipeline.index.chunks import ADDRESSED
from pipeline.index.keywords import term_scores
from pipeline.store.users import User
from pipeline.text import folded

NAME = re.compile(r"\b([^\W\d_]{2,})('s\b)?")
_NEAR_SPELLING = 0.7


def named_speakers(connection: Connection, user: User, catalogue: Catalogue, query: str) -> dict[str, list[int]]:
    """By the word that names them, in the query's order."""
    main = catalogue.main_speakers
    written = [match for match in NAME.finditer(query[:500]) if match[1][0].isupper() or folded(match[1]) in main]
    unknown = [
        folded(match[1]) for match in written if match.start() and folded(match[1]) not in catalogue.speakers.by_word
    ]
    called = _addressed_as(connection, user, catalogue, unknown) if main and unknown else {}
    named = {}
    for name in (folded(match[1]) for match in written):
        alike = (found for word, found in main.items() if name in unknown and _is_near_spelling(name, word))
        if speakers := main.get(name) or catalogue.speakers.by_word.get(name) or called.get(name) or next(alike, None):
            named[name] = speakers
    return named


def _is_near_spelling(one: str, other: str) -> bool:
    return len(one) > 4 and one[0] == other[0] and SequenceMatcher(None, one, other).ratio() >= _NEAR_SPELLING


def _addressed_as(connection: Connection, user: User, catalogue: Catalogue, names: list[str]) -> dict[str, list[int]]:
    """ "Thanks, Kit!" is said to the other speaker of the turn before or after."""
    speakers, (before, after) = np.append(catalogue.records["speaker"], -1), catalogue.neighbours
    called = {}
    for term, found in term_scores(connection, user, [ADDRESSED + name for name in names], catalogue).items():
        records = catalogue.chunks["record"][found.chunks]
        pairs = (zip(speakers[near[records]], speakers[records], strict=True) for near in (before, after))
        votes = Counter(int(other) for of_side in pairs for other, own in of_side if other not in (own, -1))
        for speaker, count in votes.most_common(1):
            if count >= 2 and count >= 0.7 * votes.total():
                called[term.removeprefix(ADDRESSED)] = [speaker]
    return called
