"""Give an OpenAI-style chat call a memory: context before it, and the new turns stored after it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, TypeVar

from pipeline.errors import HithertoError
from pipeline.ingest.gate import is_buried, text_digest
from pipeline.ingest.redact import redact
from pipeline.ingest.turns import SOURCE, content_text
from pipeline.memory import Memory
from pipeline.query.records import latest_turns
from pipeline.query.session import MAX_TURNS
from pipeline.text import storable

Message = Any  # a dict, or a client library's object
Reply = TypeVar("Reply")


class Advisor:
    """`messages` may be the new turn alone or the whole conversation. Either way each turn is stored once."""

    def __init__(self, memory: Memory, session_id: str, max_tokens: int = 2000) -> None:
        self._memory, self._session_id, self._max_tokens = memory, session_id, max_tokens

    def chat(self, create: Callable[..., Reply], messages: Sequence[Message], **options: Any) -> Reply:
        reply = create(messages=self._with_context(messages, options), **options)
        self._store(messages, reply)
        return reply

    async def achat(
        self, create: Callable[..., Awaitable[Reply]], messages: Sequence[Message], **options: Any
    ) -> Reply:
        reply = await create(messages=await asyncio.to_thread(self._with_context, messages, options), **options)
        await asyncio.to_thread(self._store, messages, reply)
        return reply

    def _with_context(self, messages: Sequence[Message], options: Mapping[str, Any]) -> list[Message]:
        if options.get("stream"):
            raise HithertoError("The advisor cannot store a streamed reply. Call `context` and `add` yourself.")
        asked = next((text for role, text in map(_said, reversed(messages)) if role == "user"), "")
        injected = self._memory.context(asked, self._session_id, self._max_tokens).to_messages()
        if _is_whole_conversation(messages):  # the caller keeps the recent turns itself
            injected = [one for one in injected if one["role"] == "system"]
        instructions = len(list(takewhile(lambda one: _said(one)[0] in ("system", "developer"), messages)))
        return [*messages[:instructions], *injected, *messages[instructions:]]

    def _store(self, messages: Sequence[Message], reply: Any) -> None:
        known: Counter[tuple[str, str]] = Counter()
        if _is_whole_conversation(messages):
            turns = latest_turns(self._memory.user, self._session_id, 3 * len(messages) + MAX_TURNS)
            known.update(("assistant" if turn.by_assistant else "user", turn.text) for turn in turns)
        new = []
        answered = max((n for n, message in enumerate(messages) if _field(message, "role") == "assistant"), default=-1)
        for number, message in enumerate(messages):
            role, text = _said(message)
            as_stored = role, redact(storable(text))
            known[as_stored] -= 1
            if known[as_stored] < 0 and not (number <= answered and self._was_forgotten(as_stored[1])):
                new.append({"role": role, "content": text, "name": _field(message, "name")})
        answer = _field(_field(reply, "choices")[0], "message")
        self._memory.add([*new, {"role": "assistant", "content": _field(answer, "content")}], self._session_id)

    def _was_forgotten(self, text: str) -> bool:
        return is_buried(self._memory.user, text_digest(SOURCE, self._session_id, text))


def _is_whole_conversation(messages: Sequence[Message]) -> bool:
    return any(_field(message, "role") == "assistant" for message in messages)


def _said(message: Message) -> tuple[str, str]:
    return _field(message, "role"), content_text(_field(message, "content"))


def _field(item: Any, name: str) -> Any:
    """A client library's replies are objects, and people append them to their messages as they are."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
