"""Asking the owner's LLM, within the day's budget and never twice for the same thing."""

from collections.abc import Iterable
from contextlib import suppress
from typing import overload

from pydantic import BaseModel

from pipeline.llm import answers
from pipeline.llm.budget import reserve, tokens_used
from pipeline.llm.client import MAX_ANSWER_TOKENS, Call, Messages, Reply
from pipeline.llm.errors import BadAnswer, LLMError
from pipeline.llm.shapes import Shape
from pipeline.store.users import User

__all__ = ["ask", "tokens_used"]


@overload
def ask(
    user: User,
    messages: Messages,
    *,
    shape: None = None,
    max_tokens: int = MAX_ANSWER_TOKENS,
    record_ids: Iterable[str] = (),
    seconds: float | None = None,
    cache: bool = True,
    budgeted: bool = True,
) -> str: ...


@overload
def ask(
    user: User,
    messages: Messages,
    *,
    shape: type[Shape],
    max_tokens: int = MAX_ANSWER_TOKENS,
    record_ids: Iterable[str] = (),
    seconds: float | None = None,
    cache: bool = True,
    budgeted: bool = True,
) -> Shape: ...


def ask(
    user: User,
    messages: Messages,
    *,
    shape: type[BaseModel] | None = None,
    max_tokens: int = MAX_ANSWER_TOKENS,
    record_ids: Iterable[str] = (),
    seconds: float | None = None,
    cache: bool = True,
    budgeted: bool = True,
) -> str | BaseModel:
    """Call it outside any transaction. `record_ids` are those that the messages quote.

    With `budgeted=False` tokens are counted but never refused.
    """
    call = Call(user.settings, messages, shape=shape, max_tokens=max_tokens, seconds=seconds)
    digest, quoted = answers.digest_of(call.content), set(record_ids)
    if cache and (known := answers.find(user, digest, quoted)) is not None:
        with suppress(BadAnswer):  # the shape's validators may have become stricter
            return call.read(known)
    reply = _pay_for(user, call, budgeted)
    if cache:
        answers.keep(user, digest, reply.text, quoted)
    return reply.value


def _pay_for(user: User, call: Call, budgeted: bool) -> Reply:
    reservation = reserve(user, call.most_tokens, budgeted=budgeted)
    try:
        reply = call.send()
    except LLMError as error:
        reservation.settle(error.tokens)
        raise
    reservation.settle(reply.tokens)
    return reply
