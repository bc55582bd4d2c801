"""The owner's own messages, each as the answer to a request to write it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, func, select, tuple_

from connectors.contract import Kind, is_between_people
from pipeline.consolidate.fact import Fact
from pipeline.extract.claims import UNTRUSTED
from pipeline.extract.neighbours import REACH
from pipeline.extract.own_words import is_still_pretending
from pipeline.personal.example import Example
from pipeline.personal.fact_pairs import is_settled
from pipeline.personal.screening import Phrases, is_all_own, may_hold_secret
from pipeline.store.database import among
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import records
from pipeline.store.users import User
from pipeline.text import folded, one_line, printable, words
from pipeline.vocabulary import Status

MIN_CHARACTERS, MAX_CHARACTERS = 15, 1200  # a longer message is often pasted
_PROMPT_CHARACTERS = 160
_EARLIER_TURNS = 60
_NOT_WRITING = ("edit", "memory", "bulk", *UNTRUSTED)


class _Untrue:
    """What states or names a fact that was replaced, called off or is in dispute."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        untrue = [fact for fact in facts if fact.is_outdated or fact.disputed or fact.status == Status.DROPPED]
        still_true = {folded(fact.value) for fact in facts if is_settled(fact)}
        self._record_ids = {one.record_id for fact in untrue for one in fact.evidence}
        names = {name for fact in untrue for name in (fact.value, fact.value.partition(",")[0])}
        self._values = Phrases(name for name in names if folded(name) not in still_true)

    def is_in(self, record_id: str, text: str) -> bool:
        return record_id in self._record_ids or self._values.occur_in(text)


def writing_pairs(user: User, facts: Sequence[Fact], limit: int, only: Collection[str] | None) -> list[Example]:
    """Newest first. A text that was written twice is one example, with both records behind it."""
    query = select(records).where(
        records.c.owner == user.id,
        records.c.by_owner,
        among(records.c.kind, map(str, (Kind.MAIL, Kind.MESSAGE, Kind.NOTE))),
        func.length(records.c.text).between(MIN_CHARACTERS, MAX_CHARACTERS),
    )
    if only is not None:
        query = query.where(among(records.c.id, only))
    query = query.order_by(records.c.at.desc(), records.c.position.desc(), records.c.id)
    untrue = _Untrue(facts)
    by_text: dict[str, Example] = {}
    with user.engine.connect() as connection, connection.execute(query.execution_options(yield_per=500)) as found:
        for record in found:
            if len(by_text) == limit:
                break
            key = " ".join(words(record.text))
            if twin := by_text.get(key):
                by_text[key] = replace(twin, record_ids=(*twin.record_ids, record.id))
            elif key and (example := _pair(connection, record, untrue)):
                by_text[key] = example
    return list(by_text.values())


def _pair(connection: Connection, record: StoredRecord, untrue: _Untrue) -> Example | None:
    whole = f"{record.title}\n{record.text}"
    is_chat = is_between_people(record.kind, record.voice, record.author_name)
    to_assistant = record.kind == Kind.MESSAGE and not is_chat
    if (
        any(map(record.details.get, _NOT_WRITING))
        or untrue.is_in(record.id, whole)
        or may_hold_secret(whole)
        or not is_all_own(record.text, to_assistant=to_assistant)
    ):
        return None
    noun = (
        "an email" if record.kind == Kind.MAIL else "a message to an assistant" if to_assistant else f"a {record.kind}"
    )
    subject = one_line(record.title, _PROMPT_CHARACTERS)
    prompt = f"Write {noun} as me" + (f". Subject: {subject}" if subject else ".")
    example = Example(prompt, printable(record.text).strip(), (record.id,), f"{record.source} {record.thread}")
    if to_assistant:
        turns = [turn.text for turn in _turns_before(connection, record, _EARLIER_TURNS) if turn.by_owner]
        return None if is_still_pretending([record.text, *turns]) else example
    for turn in _turns_before(connection, record, 1) if is_chat else ():
        if may_hold_secret(turn.text):  # the answer to "what's the password?" looks like any other words
            return None
        said = one_line(turn.text)
        if said and not (turn.by_owner or untrue.is_in(turn.id, said)):
            ending = said if len(said) <= _PROMPT_CHARACTERS else "…" + said[-_PROMPT_CHARACTERS:].split(" ", 1)[-1]
            return replace(example, prompt=f"Reply as me to: {ending}", record_ids=(record.id, turn.id))
    return example


def _turns_before(connection: Connection, record: StoredRecord, count: int) -> Sequence[StoredRecord]:
    """Newest first."""
    query = select(records.c.id, records.c.by_owner, records.c.text).where(
        records.c.owner == record.owner,
        records.c.thread == record.thread,
        records.c.source == record.source,
        records.c.at.between(record.at - REACH, record.at),
        tuple_(records.c.at, records.c.position) < (record.at, record.position),
    )
    newest_first = query.order_by(records.c.at.desc(), records.c.position.desc(), records.c.id)
    return connection.execute(newest_first.limit(count)).all()
