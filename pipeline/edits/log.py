"""Edits are records. Making or undoing one brings the facts up to date before it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace
from typing import cast
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, and_, delete, func, literal_column, select

from connectors.contract import EditDetails, Kind, Party, Record, Statement, Voice
from pipeline.consolidate.current import current_facts
from pipeline.consolidate.fact import Fact
from pipeline.consolidate.stage import update_facts
from pipeline.consolidate.wording import LABELS
from pipeline.edits import statements
from pipeline.errors import HithertoError
from pipeline.extract.claims import extract_claims
from pipeline.extract.edits import ASSISTANTS_SOURCE, OWNERS_SOURCE
from pipeline.extract.places import load_places
from pipeline.extract.reading import Reading
from pipeline.ingest.redact import redact
from pipeline.ingest.writer import Batch, remove_records, write_batch
from pipeline.store import pending, tables
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import records
from pipeline.store.users import Lock, User
from pipeline.text import folded, one_line, storable
from pipeline.vocabulary import Attribute, Basis, Stage, Stance, Status

_STANCE_WORDS = {Stance.NOW: "", Stance.PAST: " (in the past)", Stance.DENIED: " (not true)"}


@dataclass(frozen=True)
class Edit:
    id: str
    at: datetime
    action: str  # remember, correct or answer
    text: str
    by_assistant: bool
    author: str
    understood: list[str]
    in_effect: bool  # an assistant's edit gives way to the owner's words until it is approved


class Editor:
    """Writes as the owner, or as the assistant of this name."""

    def __init__(self, user: User, assistant: str | None = None) -> None:
        self._user, self._assistant = user, assistant

    def remember(self, text: str) -> Edit:
        user, text = self._user, redact(storable(statements.checked(text)))
        unstored = SimpleNamespace(id="", external_id="", source="", thread="", at=user.now(), text=text)
        with user.reader.connect() as connection:
            identities = user.identities(connection)
        reading = Reading(cast(StoredRecord, unstored), user, identities, load_places(user.settings.cache))
        return self._write("remember", statements.remembered(reading, current_facts(user).all()), text)

    def correct(self, fact_id: str, value: str | None, *, ended: bool) -> Edit:
        fact = current_facts(self._user).with_id(fact_id)
        said = statements.corrected(
            fact, value, ended=ended, now=self._user.now().astimezone(self._user.settings.timezone)
        )
        return self._write("correct", said, after=[fact])

    def answer(self, question_id: str, choice: str | bool) -> Edit:
        current = current_facts(self._user)
        for question in current.questions():
            if question.id == question_id:
                said = statements.answered(question, choice, current.all(), self._user.now())
                return self._write("answer", said, after=question.facts)
        raise HithertoError("No open question has that id. `questions` lists them.")

    def approve(self, edit_id: str) -> Edit:
        row = _stored(self._user, edit_id)
        if row.by_owner:
            raise HithertoError("That edit is your own already.")
        return self._write(row.details["edit"]["action"], row.details["edit"]["statements"], row.text, replaces=row)

    def _write(
        self,
        action: str,
        said: list[Statement],
        text: str = "",
        *,
        after: Sequence[Fact] = (),
        replaces: StoredRecord | None = None,
    ) -> Edit:
        user, edit_id = self._user, uuid4().hex[:12]
        load_places(user.settings.cache)  # before the lock is taken
        # Evidence can be dated ahead of this clock, and the edit must come after it.
        at = max([user.now(), *(one.at for fact in after for one in fact.evidence if one.basis != Basis.CALENDAR)])
        with user.engine.begin() as connection:
            user.lock(connection, Lock.RECORDS)
            record = Record(
                source=OWNERS_SOURCE if self._assistant is None else ASSISTANTS_SOURCE,
                key=edit_id,
                external_id=edit_id,
                kind=Kind.NOTE,
                thread=replaces.thread if replaces else user.scope.name,
                at=at,
                author=Party("" if self._assistant is None else one_line(self._assistant, 60)),
                voice=Voice.OWNER if self._assistant is None else Voice.ASSISTANT,
                text=text or "\n".join(one["quote"] for one in said),
                position=connection.scalar(select(func.max(records.c.position) + 1).where(_is_edit(user))) or 0,
                details={"edit": EditDetails(action=action, statements=said)},
            )
            if refused := write_batch(connection, user, Batch([(record, "")])).refused:
                raise HithertoError(f"That was not stored: {refused[0][1]}.")
            row = connection.execute(select(records).where(_is_edit(user), records.c.external_id == edit_id)).one()
            _read_claims_now(connection, user, row)
            remove_records(connection, user, [replaces.id] if replaces else [])
        update_facts(user)
        return _edit(row, () if row.by_owner else current_facts(user).all())


def listed(user: User) -> list[Edit]:
    with user.reader.connect() as connection:
        rows = connection.execute(select(records).where(_is_edit(user)).order_by(records.c.position.desc())).all()
    known = () if all(row.by_owner for row in rows) else current_facts(user).all()
    return [_edit(row, known) for row in rows]


def undo(user: User, edit_id: str) -> None:
    record_id = _stored(user, edit_id).id
    with user.engine.begin() as connection:
        user.lock(connection, Lock.RECORDS)
        remove_records(connection, user, [record_id])
    update_facts(user)


def _is_edit(user: User) -> ColumnElement[bool]:
    return and_(records.c.owner == user.id, literal_column("details ? 'edit'"))  # as the index has it


def _stored(user: User, edit_id: str) -> StoredRecord:
    query = select(records).where(_is_edit(user), records.c.external_id == storable(str(edit_id)))
    with user.reader.connect() as connection:
        if row := connection.execute(query).first():
            return row
    raise HithertoError("No edit has that id. `edits` lists them.")


def _read_claims_now(connection: Connection, user: User, row: StoredRecord) -> None:
    extract_claims(connection, user, [row])
    connection.execute(
        delete(tables.pending).where(pending.of_stage(user, Stage.CLAIMS), tables.pending.c.record_id == row.id)
    )


def _edit(row: StoredRecord, known: Sequence[Fact]) -> Edit:
    said = row.details["edit"]["statements"]
    return Edit(
        id=row.external_id,
        at=row.at,
        action=row.details["edit"]["action"],
        text=row.text,
        by_assistant=not row.by_owner,
        author=row.author_name,
        understood=[_understood(one) for one in said],
        in_effect=row.by_owner or all(any(_shows(fact, one, row.id) for fact in known) for one in said),
    )


def _understood(statement: Statement) -> str:
    label, stance = LABELS[Attribute(statement["attribute"])], Stance(statement["stance"])
    if "redates" in statement.get("details", {}):
        return statement["quote"]
    if new_name := statement.get("details", {}).get("becomes"):
        return f"{label}: {new_name}"
    return f"{label}: {statement['value']}{_STANCE_WORDS.get(stance, f' ({stance})')}"


def _shows(fact: Fact, statement: Statement, record_id: str) -> bool:
    """The fact cites the statement, or says the same already."""
    if (fact.attribute, folded(fact.value)) == (statement["attribute"], folded(statement["value"])):
        if statement["stance"] == Stance.NOW and fact.status == Status.CURRENT and not fact.disputed:
            return True
    elif fact.attribute not in (statement["attribute"], Attribute.NOTE):
        return False
    return any(one.record_id == record_id for one in fact.evidence)
