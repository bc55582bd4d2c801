"""Run the stages. The library, the command line and the workers all come through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from pipeline.consolidate.stage import update_facts
from pipeline.enrich import stage as llm_stage
from pipeline.enrich import tickets
from pipeline.extract.claims import extract_claims, load_claim_models
from pipeline.extract.entities import extract_entities, load_entity_models
from pipeline.forget import keeping_out
from pipeline.index.vectors import adopt_configured_model, embed_records, note_model, publish_complete_edition
from pipeline.ingest import backfills
from pipeline.ingest.rebuild import queue_rebuild, reindex_records
from pipeline.settings import Settings
from pipeline.store import pending
from pipeline.store.database import open_database
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import users
from pipeline.store.users import User
from pipeline.vocabulary import Stage

OnProgress = Callable[[Stage, int, int], None]  # tickets done, and in all


@dataclass(frozen=True)
class _RecordStage:
    # Models load before any attempt is counted, so that a failed download is no record's fault.
    prepare: Callable[[User], object]
    work: Callable[[Connection, User, Sequence[StoredRecord]], None]
    batch_size: int


_RECORD_STAGES = {
    Stage.INDEX: _RecordStage(lambda user: None, reindex_records, 1000),
    Stage.CLAIMS: _RecordStage(load_claim_models, extract_claims, 200),
    Stage.EMBED: _RecordStage(note_model, embed_records, 200),
    Stage.ENTITIES: _RecordStage(load_entity_models, extract_entities, 200),
}


def run_batch(user: User, stage: Stage, *, wait: bool) -> int:
    """Returns how many tickets it tried."""
    if stage == Stage.FACTS:
        keeping_out.remove_expired(user)
        return update_facts(user)
    if stage == Stage.LLM:
        return llm_stage.run_batch(user)
    if stage == Stage.EMBED:
        adopt_configured_model(user)
        publish_complete_edition(user)
    if not pending.has_work(user, stage):
        return 0
    steps = _RECORD_STAGES[stage]
    steps.prepare(user)
    return pending.work_off_batch(user, stage, steps.batch_size, steps.work, wait=wait)


def run_all(user: User, on_progress: OnProgress | None = None) -> None:
    backfills.work_off(user)
    # What the LLM finds goes through the claims and the facts once more.
    for stage in (*Stage, *((Stage.CLAIMS, Stage.FACTS) if user.settings.llm_url else ())):
        if stage == Stage.LLM and user.settings.llm_url:
            tickets.queue_new_records(user)
        done, total = 0, pending.backlog(user)[stage].waiting if on_progress else 0
        if on_progress and total:
            on_progress(stage, 0, total)
        while tried := run_batch(user, stage, wait=True):
            done += tried
            if on_progress:
                on_progress(stage, done, max(done, total))


def rebuild(user: User, stage: Stage) -> None:
    if stage != Stage.LLM:
        queue_rebuild(user, stage)
        return
    tickets.read_everything_again(user)
    if user.settings.llm_url:
        tickets.queue_new_records(user)


def users_with_work(settings: Settings, stage: Stage) -> list[User]:
    """Facts are also due once a day, which retires the stale ones."""
    due: ColumnElement[bool] = users.c.id.in_(pending.owners_waiting(stage))
    if stage == Stage.LLM:
        due = llm_stage.is_due()
    if stage == Stage.EMBED:
        due |= users.c.next_model.is_not(None)
    if stage == Stage.FACTS:
        now = datetime.now(settings.timezone)
        rested = users.c.resolved_at.is_(None) | (
            users.c.resolved_at <= now - timedelta(minutes=settings.profile_minutes)
        )
        due = (due & rested) | (users.c.resolved_for != now.date()) | users.c.id.in_(keeping_out.owners_due(now.date()))
    return _users(settings, due)


def users_with_backfills(settings: Settings) -> list[User]:
    return _users(settings, users.c.id.in_(backfills.owners_waiting()))


def _users(settings: Settings, condition: ColumnElement[bool]) -> list[User]:
    """Shuffled, so that nobody is always last."""
    engine = open_database(settings)
    with engine.connect() as connection:
        found = connection.execute(select(users.c.id, users.c.name).where(condition).order_by(func.random()))
        return [User(number, name, engine, settings) for number, name in found]
