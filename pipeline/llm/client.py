"""One client for any OpenAI-compatible server. It knows no database."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import BaseModel

from pipeline.llm import replies
from pipeline.llm.errors import BadAnswer, OverBudget, TooLong, TooSlow, Unavailable
from pipeline.llm.shapes import parse, strict_schema
from pipeline.llm.transport import Response, Server
from pipeline.settings import Settings
from pipeline.text import count_tokens, one_line, storable

__all__ = [
    "MAX_ANSWER_TOKENS",
    "MAX_PROMPT_TOKENS",
    "BadAnswer",
    "Call",
    "Destination",
    "Messages",
    "OverBudget",
    "Reply",
    "TooLong",
    "Unavailable",
    "destination",
    "model_name",
    "prompt_tokens",
]

MAX_PROMPT_TOKENS = 3000  # Ollama's context is 4,096 by default, and it cuts longer prompts in silence
MAX_ANSWER_TOKENS = 1000  # the rest of that context; a model that thinks aloud needs it even for a short answer
_TOKENS_AROUND_A_MESSAGE = 5
_NAMES_SHOWN = 5

Messages = Sequence[Mapping[str, str]]


@dataclass(frozen=True)
class Destination:
    host: str
    model: str | None  # None: the server's only one
    leaves_machine: bool


@dataclass(frozen=True)
class Reply:
    text: str = field(repr=False)
    value: str | BaseModel = field(repr=False)
    tokens: int


def destination(settings: Settings) -> Destination | None:
    """Where text goes. It sends no request and never fails."""
    if not settings.llm_url:
        return None
    try:
        server = Server.of(settings)
    except Unavailable:
        return Destination("nowhere: fix HITHERTO_LLM_URL or HITHERTO_LLM_API_KEY", settings.llm_model, False)
    return Destination(server.host, settings.llm_model, _leaves_machine(server, settings.llm_model or ""))


def prompt_tokens(messages: Messages, shape: type[BaseModel] | None = None) -> int:
    """The estimate that is held against `MAX_PROMPT_TOKENS` and the budget, schema included."""
    return sum(count_tokens(message["content"]) + _TOKENS_AROUND_A_MESSAGE for message in _prompt(messages, shape))


class Call:
    """One question. Its time runs from here, and covers finding the model and every retry."""

    def __init__(
        self,
        settings: Settings,
        messages: Messages,
        *,
        shape: type[BaseModel] | None = None,
        max_tokens: int,
        seconds: float | None = None,
    ) -> None:
        self._deadline = time.monotonic() + (settings.llm_timeout_seconds if seconds is None else seconds)
        self._server = Server.of(settings)
        self._shape, self._max_tokens = shape, max_tokens
        self._messages, self._prompt_tokens = _prompt(messages, shape), prompt_tokens(messages, shape)
        if self._prompt_tokens > MAX_PROMPT_TOKENS:
            raise TooLong(f"The prompt has about {self._prompt_tokens:,} tokens. The limit is {MAX_PROMPT_TOKENS:,}.")
        self.model = settings.llm_model or _only_model(self._server, self._deadline)

    @property
    def most_tokens(self) -> int:
        return self._prompt_tokens + self._max_tokens

    @property
    def content(self) -> str:
        """All that decides the answer."""
        return json.dumps([self.model, self._messages, self._max_tokens])

    def read(self, text: str) -> str | BaseModel:
        return parse(text, self._shape) if self._shape else text

    def send(self) -> Reply:
        """An error's `tokens` says what it cost."""
        tokens = self.most_tokens  # for a reply that is too large to read
        try:
            data = self._post()
            tokens = replies.tokens_spent(data, self._prompt_tokens)
            text = replies.answer_text(data)
            return Reply(text, self.read(text), tokens)
        except TooLong:
            raise
        except BadAnswer as error:
            error.tokens = tokens
            raise
        except TooSlow as error:  # a host bills for what we did not wait for
            error.tokens = tokens if _leaves_machine(self._server, self.model) else 0
            raise

    def _post(self) -> Any:
        known = rejected_by(self._server, self.model)
        rejected, lasting = set(known), set[str]()
        while True:
            body = self._body(rejected)
            response = self._server.exchange("chat/completions", body, self._deadline)
            if response.status == 200:
                known |= lasting  # only now is it clear that they were the trouble
                return response.data
            error = replies.failure(response)
            if isinstance(error, BadAnswer) or not (option := _option_named(response, body)):
                raise error
            rejected.add(option)
            if "invalid schema" not in replies.complaint(response):  # which says nothing of other shapes
                lasting.add(option)

    def _body(self, rejected: set[str]) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in rejected else "max_tokens"  # Ollama knows only the old name
        body: dict[str, Any] = {"model": self.model, "messages": self._messages, limit: self._max_tokens}
        if "temperature" not in rejected:
            body["temperature"] = 0
        if self._shape and "json_schema" not in rejected:
            schema = {"name": "answer", "schema": strict_schema(self._shape), "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self._shape and "json_object" not in rejected:
            body["response_format"] = {"type": "json_object"}
        return body


def model_name(settings: Settings) -> str:
    return settings.llm_model or _only_model(Server.of(settings), time.monotonic() + settings.llm_timeout_seconds)


def _only_model(server: Server, deadline: float) -> str:
    """Asked each time, since a server can restart with another model."""
    response = server.exchange("models", None, deadline)
    if response.status not in (200, 404):
        raise replies.failure(response)
    names = replies.model_names(response.data)
    if len(names) == 1:
        return names[0]
    offer = one_line(", ".join(names[:_NAMES_SHOWN]), 200) + (", …" if len(names) > _NAMES_SHOWN else "")
    raise Unavailable(f"Set HITHERTO_LLM_MODEL. The server lists {offer or 'no models'}.")


@cache
def rejected_by(server: Server, model: str) -> set[str]:
    """The options that this process has learned not to send."""
    return set()


def _option_named(response: Response, body: dict[str, Any]) -> str | None:
    if response.status not in (400, 422):
        return None
    complaint = replies.complaint(response)
    for option in ("temperature", "max_tokens"):
        if option in body and option in complaint:
            return option
    if "response_format" in body and any(word in complaint for word in ("response_format", "schema", "json_object")):
        return str(body["response_format"]["type"])
    return None


def _prompt(messages: Messages, shape: type[BaseModel] | None) -> list[dict[str, str]]:
    prompt = [{"role": message["role"], "content": storable(message["content"])} for message in messages]
    if shape:  # some servers enforce the schema without showing it to the model, and some ignore it
        schema = json.dumps(strict_schema(shape), ensure_ascii=False, separators=(",", ":"))
        rule = f"Answer with one JSON object and nothing else. It follows this schema: {schema}"
        if prompt and prompt[0]["role"] == "system":  # many chat templates take only one
            rule = f"{prompt.pop(0)['content']}\n\n{rule}"
        prompt.insert(0, {"role": "system", "content": rule})
    return prompt


def _leaves_machine(server: Server, model: str) -> bool:
    """A local Ollama passes requests for its cloud models on."""
    return not server.is_local or model.endswith((":cloud", "-cloud"))
