"""Where text goes, what it has cost today, and what the rest will cost."""

from dataclasses import dataclass

from sqlalchemy import func, select

from pipeline.enrich import summaries
from pipeline.extract.findings import MAX_TOKENS_READ, estimated_tokens
from pipeline.llm.budget import tokens_used
from pipeline.llm.client import destination
from pipeline.store import pending, tables
from pipeline.store.tables import llm_state, records
from pipeline.store.users import User
from pipeline.vocabulary import Stage


@dataclass(frozen=True)
class LLMStatus:
    host: str
    model: str | None
    leaves_machine: bool
    tokens_today: int
    daily_tokens: int
    estimated_tokens: int  # for what is queued
    error: str | None  # why the last request failed


def llm_status(user: User) -> LLMStatus | None:
    if (where := destination(user.settings)) is None:
        return None
    ticket = tables.pending.c
    is_reading, length = ticket.attribute.is_(None), func.least(func.octet_length(records.c.text), 4 * MAX_TOKENS_READ)
    queued = select(func.count().filter(is_reading), func.sum(length).filter(is_reading), func.count(ticket.attribute))
    queued = queued.join_from(
        tables.pending, records, (records.c.owner == ticket.owner) & (records.c.id == ticket.record_id)
    )
    with user.reader.connect() as connection:
        count, characters, threads = connection.execute(queued.where(pending.of_stage(user, Stage.LLM))).one()
        error = connection.scalar(select(llm_state.c.error).where(llm_state.c.owner == user.id))
    estimate = estimated_tokens(count, characters or 0) + threads * summaries.ESTIMATED_TOKENS
    budget = user.settings.llm_daily_tokens
    return LLMStatus(where.host, where.model, where.leaves_machine, tokens_used(user), budget, estimate, error)
