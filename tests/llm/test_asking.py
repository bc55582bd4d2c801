from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from pydantic import BaseModel, field_validator
from sqlalchemy import delete, select

from pipeline.llm.asking import ask, tokens_used
from pipeline.llm.client import BadAnswer, OverBudget, Unavailable, prompt_tokens
from pipeline.store.tables import llm_answers, records

QUESTION = [{"role": "user", "content": "Where do I live?"}]
RESERVED = prompt_tokens(QUESTION) + 100


class City(BaseModel):
    name: str


@pytest.fixture
def user(fake_llm, memory):
    return memory.user


@pytest.fixture
def ids(memory):
    memory.add([{"role": "user", "content": text} for text in ("One.", "Two.")], session_id="s")
    return sorted(record.id for record in memory.records())


def changed(user, **changes):
    return replace(user, settings=user.settings.model_copy(update={f"llm_{k}": v for k, v in changes.items()}))


def cached_ids(user):
    with user.reader.connect() as connection:
        found = connection.scalars(select(llm_answers.c.record_ids).where(llm_answers.c.owner == user.id))
        return [sorted(ids) for ids in found]


def deleting(user, record_id):
    return delete(records).where(records.c.owner == user.id, records.c.id == record_id)


def test_an_answer_is_paid_for_once_for_each_user_model_and_content(fake_llm, user, new_memory):
    fake_llm.reply = {"name": "Lisbon"}
    fake_llm.models.append("other")
    for asker in (user, changed(user, daily_tokens=0)):
        assert ask(asker, QUESTION, shape=City, max_tokens=100) == City(name="Lisbon")
    assert (len(fake_llm.completions), tokens_used(user)) == (1, 42)
    assert ask(user, QUESTION, max_tokens=100) == '{"name": "Lisbon"}'
    ask(changed(user, model="other"), QUESTION, shape=City, max_tokens=100)
    ask(new_memory().user, QUESTION, shape=City, max_tokens=100)
    assert (len(fake_llm.completions), tokens_used(user)) == (4, 3 * 42)


def test_without_the_cache_nothing_is_read_or_kept(fake_llm, user):
    ask(user, QUESTION, max_tokens=100, cache=False)
    assert cached_ids(user) == []
    ask(user, QUESTION, max_tokens=100)
    ask(user, QUESTION, max_tokens=100, cache=False)
    assert len(fake_llm.completions) == 3


def test_a_cached_answer_that_no_longer_validates_is_replaced(fake_llm, user, ids):
    class Capitalised(City):
        @field_validator("name")
        @classmethod
        def check(cls, name):
            assert name.istitle()
            return name

    fake_llm.reply = {"name": "lisbon"}
    ask(user, QUESTION, shape=City, max_tokens=100, record_ids=ids[:1])
    fake_llm.reply = {"name": "Lisbon"}
    for _ in range(2):
        assert ask(user, QUESTION, shape=Capitalised, max_tokens=100, record_ids=ids[1:]).name == "Lisbon"
    assert (len(fake_llm.completions), cached_ids(user)) == (2, [ids])


def test_a_hit_adds_its_records(fake_llm, user, ids):
    for quoted in (ids[:1], ids[1:], ids * 2):
        ask(user, QUESTION, max_tokens=100, record_ids=quoted)
    assert (len(fake_llm.completions), cached_ids(user)) == (1, [ids])


def test_a_record_forgotten_during_the_call_leaves_nothing(fake_llm, user, ids):
    def forget_meanwhile(_):
        connections_held = user.engine.pool.checkedout()
        with user.engine.begin() as connection:
            connection.execute(deleting(user, ids[0]))
        return f"{connections_held} held"

    fake_llm.reply = forget_meanwhile
    assert ask(user, QUESTION, max_tokens=100, record_ids=ids) == "0 held"
    assert (cached_ids(user), tokens_used(user)) == ([], 42)


def test_a_record_that_is_being_forgotten_leaves_nothing(user, ids):
    ask(user, QUESTION, max_tokens=100)
    with user.engine.begin() as connection:
        connection.execute(deleting(user, ids[0]))
        for _ in ("hit", "miss"):
            assert ask(user, QUESTION, max_tokens=100, record_ids=ids) == "Hello."
            assert cached_ids(user) == []


def test_the_budget_refuses_until_tomorrow_but_not_an_unbudgeted_question(fake_llm, user):
    with pytest.raises(OverBudget):
        ask(changed(user, daily_tokens=RESERVED - 1), QUESTION, max_tokens=100)
    user = changed(user, daily_tokens=RESERVED)
    ask(user, QUESTION, max_tokens=100, cache=False)
    with pytest.raises(OverBudget, match="HITHERTO_LLM_DAILY_TOKENS"):
        ask(user, QUESTION, max_tokens=100)
    ask(user, QUESTION, max_tokens=100, cache=False, budgeted=False)
    tomorrow = replace(user, pinned_now=user.now() + timedelta(days=1))
    ask(tomorrow, QUESTION, max_tokens=100)
    assert (len(fake_llm.completions), tokens_used(user), tokens_used(tomorrow)) == (3, 84, 42)


def test_workers_cannot_overspend_together(fake_llm, user):
    fake_llm.usage = {"total_tokens": RESERVED}
    user = changed(user, daily_tokens=3 * RESERVED)
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(ask, user, QUESTION, max_tokens=100, cache=False) for _ in range(8)]
    assert sum(isinstance(call.exception(), OverBudget) for call in calls) == 5
    assert (len(fake_llm.completions), tokens_used(user)) == (3, 3 * RESERVED)


@pytest.mark.parametrize(
    ("mode", "error", "cost"), [("babble", BadAnswer, 42), ("overflow", BadAnswer, 0), ("busy", Unavailable, 0)]
)
def test_a_failure_costs_what_was_spent_and_is_not_cached(fake_llm, user, mode, error, cost):
    fake_llm.mode = mode
    with pytest.raises(error):
        ask(user, QUESTION, shape=City, max_tokens=100)
    assert (tokens_used(user), cached_ids(user)) == (cost, [])
