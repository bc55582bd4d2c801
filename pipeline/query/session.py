"""The short-term tier: a session's latest turns, and a summary of those before."""

import json
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import select

from connectors.contract import Kind, content_hash
from pipeline.index.loading import current_catalogue
from pipeline.index.terms import terms
from pipeline.ingest.rows import thread_name
from pipeline.ingest.turns import SOURCE
from pipeline.query.records import Record, latest_turns
from pipeline.store.broker import running_client
from pipeline.store.tables import users
from pipeline.store.users import User
from pipeline.text import sentence_spans

MAX_TURNS = 100
_SENTENCE_LENGTHS = range(25, 300)


def session_turns(user: User, session_id: str) -> list[Record]:
    """Newest first. Redis keeps a copy for a while, under a key that changes with the session, so it is never stale."""
    if (client := running_client(user.settings)) is None:
        return latest_turns(user, session_id, MAX_TURNS)
    from redis import RedisError

    with user.reader.connect() as connection:
        catalogue = current_catalogue(connection, user)
    in_session = catalogue.records["thread"] == catalogue.threads.get((SOURCE, thread_name(session_id)), -1)
    key = _key_prefix(user) + content_hash(session_id)
    state = content_hash(str(catalogue.generation), catalogue.records["first_chunk"][in_session].tobytes().hex())
    with suppress(RedisError):
        if (copy := json.loads(client.get(key) or "{}")).get("state") == state:
            return [
                Record(**one | {"at": datetime.fromisoformat(one["at"]), "kind": Kind(one["kind"])})
                for one in copy["turns"]
            ]
    turns = latest_turns(user, session_id, MAX_TURNS)
    with suppress(RedisError):
        copy = {"state": state, "turns": list(map(asdict, turns))}
        client.set(key, json.dumps(copy, default=str), ex=user.settings.session_seconds)
        with user.reader.connect() as connection:
            generation = connection.scalar(select(users.c.generation).where(users.c.id == user.id))
        if generation != catalogue.generation:  # a turn may have been forgotten since it was read
            client.delete(key)
    return turns


def drop_copies(user: User) -> bool:
    """False if an outside Redis did not answer. The embedded one keeps nothing when it is down."""
    if (client := running_client(user.settings, timeout=10)) is None:
        return True
    from redis import RedisError

    try:
        for key in client.scan_iter(f"{_key_prefix(user)}*", count=1000):
            client.delete(key)
    except RedisError:
        return not user.settings.redis_url
    return True


def _key_prefix(user: User) -> str:
    return f"hitherto:turns:{content_hash(user.settings.database_url or str(user.settings.home), user.name)}:"


def key_sentences(turns: list[Record], left_out: Collection[str]) -> list[Record]:
    """Each turn cut down to one sentence, those first that add most of the session's recurring words."""
    mentions = Counter(term for turn in turns for term in set(terms(turn.text[:2000])))
    options = [
        (replace(turn, text=turn.text[start:stop].strip()), set(terms(turn.text[start:stop])))
        for turn in turns
        if turn.id not in left_out
        for start, stop in list(sentence_spans(turn.text[:2000]))[:4]
        if stop - start in _SENTENCE_LENGTHS
    ]

    def worth(option: tuple[Record, set[str]]) -> float:
        sentence, own_terms = option
        return (
            sum(mentions[term] ** 0.5 for term in own_terms)
            / (len(own_terms) + 4)
            * (0.6 if sentence.by_assistant else 1)
        )

    chosen: list[Record] = []
    while options and len(chosen) < 8 and worth(best := max(options, key=worth)):
        chosen.append(best[0])
        for term in best[1]:
            mentions[term] = 0
        options = [option for option in options if option[0].id != best[0].id]
    return chosen
