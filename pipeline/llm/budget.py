"""Each user's tokens for the day."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import select, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.llm.errors import OverBudget
from pipeline.store.tables import llm_usage
from pipeline.store.users import User


@dataclass(frozen=True)
class Reservation:
    """If its process dies, it stays booked."""

    user: User
    day: date
    tokens: int

    def settle(self, spent: int) -> None:
        row = update(llm_usage).where(llm_usage.c.owner == self.user.id, llm_usage.c.day == self.day)
        with self.user.engine.begin() as connection:
            connection.execute(row.values(tokens=llm_usage.c.tokens + (spent - self.tokens)))


def reserve(user: User, tokens: int, *, budgeted: bool) -> Reservation:
    """In one statement, so that workers cannot overspend together."""
    day, limit, total = user.today(), user.settings.llm_daily_tokens, llm_usage.c.tokens + tokens
    booking = (
        insert(llm_usage)
        .values(owner=user.id, day=day, tokens=tokens)
        .on_conflict_do_update(
            index_elements=["owner", "day"], set_={"tokens": total}, where=total <= limit if budgeted else None
        )
        .returning(llm_usage.c.tokens)
    )
    with user.engine.begin() as connection:
        if (budgeted and tokens > limit) or connection.scalar(booking) is None:
            raise OverBudget(
                f"Today's {limit:,} LLM tokens do not cover more. Wait a day, or raise HITHERTO_LLM_DAILY_TOKENS."
            )
    return Reservation(user, day, tokens)


def tokens_used(user: User) -> int:
    """Today, with what calls in flight have reserved."""
    today = select(llm_usage.c.tokens).where(llm_usage.c.owner == user.id, llm_usage.c.day == user.today())
    with user.reader.connect() as connection:
        return connection.scalar(today) or 0
