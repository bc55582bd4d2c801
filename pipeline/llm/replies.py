"""What a server's response means."""

import re
from typing import Any

from pipeline.llm.errors import BadAnswer, LLMError, TooLong, Unavailable
from pipeline.llm.transport import Response
from pipeline.text import count_tokens, storable

_MAX_CREDIBLE_TOKENS = 1_000_000
_FINISHED = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_REFUSED = "The LLM refused the request."
_OVERFLOW = re.compile(r"context[ _](length|size|window)|maximum model length|prompt is too long")
_FILTERED = re.compile(r"content[ _](filter|policy|management)|invalid_prompt")
# Some chat templates open the block themselves, so that the reply only closes it.
_REASONING = re.compile(r"\s*+<(think|thinking|reasoning)>.*?(</\1>|\Z)|.*?^</think>", re.DOTALL | re.MULTILINE)
_WHOLLY_FENCED = re.compile(r"```\w*+\n((?:(?!```).)*+)```", re.DOTALL)


def complaint(response: Response) -> str:
    """For matching only: a server may quote the key or the prompt in it."""
    return str(_at(response.data, "error") or response.data).lower()


def failure(response: Response) -> LLMError:
    status = response.status
    if status == 413 or (status in (400, 422) and _OVERFLOW.search(complaint(response))):
        return TooLong("The prompt does not fit the LLM's context. Give the model at least 4,096 tokens.")
    if status == 400 and _FILTERED.search(complaint(response)):
        return BadAnswer(_REFUSED)
    if status in (401, 403):
        advice = "Check HITHERTO_LLM_API_KEY."
    elif status in (408, 429) or status >= 500:
        advice = "It is busy, out of quota or failing. Try again later."
    elif 300 <= status < 400:
        advice = "Redirects are not followed. Set HITHERTO_LLM_URL to the final address."
    else:  # servers also answer 400 for an unknown model, a bad key or no credit, which no request can help
        advice = "Check HITHERTO_LLM_URL, HITHERTO_LLM_MODEL and the server's log."
    return Unavailable(f"The LLM server answered with HTTP {status}. {advice}", response.retry_after)


def model_names(data: Any) -> list[str]:
    listed = _at(data, "data")
    return [name for entry in listed if isinstance(name := _at(entry, "id"), str)] if isinstance(listed, list) else []


def tokens_spent(data: Any, prompt_tokens: int) -> int:
    """As the server counts them, or else an estimate."""
    for names in (["total_tokens"], ["prompt_tokens", "completion_tokens"]):
        counts = [_at(data, "usage", name) for name in names]
        if all(isinstance(count, int) and 0 < count < _MAX_CREDIBLE_TOKENS for count in counts):
            return int(sum(counts))
    message = _at(data, "choices", 0, "message")
    thoughts = _at(message, "reasoning_content") or _at(message, "reasoning") or ""
    return prompt_tokens + count_tokens(f"{thoughts}{_content(message)}")


def answer_text(data: Any) -> str:
    message, finish = (_at(data, "choices", 0, name) for name in ("message", "finish_reason"))
    if not isinstance(message, dict):
        raise Unavailable("The server's reply is not a chat completion. Check HITHERTO_LLM_URL.")
    if finish in ("abort", "error"):
        raise Unavailable("The LLM server broke off its answer. Try again later.")
    if message.get("refusal") or finish in ("content_filter", "refusal"):
        raise BadAnswer(_REFUSED)
    if finish not in _FINISHED:
        raise BadAnswer("The LLM's answer was cut off.")
    text = storable(_content(message))
    if reasoning := _REASONING.match(text):
        text = text[reasoning.end() :]
    if fenced := _WHOLLY_FENCED.fullmatch(text.strip()):
        text = fenced[1]
    if not text.strip():
        raise BadAnswer("The LLM's answer is empty.")
    return text.strip()


def _content(message: Any) -> str:
    content = _at(message, "content")
    if isinstance(content, list):
        return "".join(text for part in content if isinstance(text := _at(part, "text"), str))
    return content if isinstance(content, str) else ""


def _at(data: Any, *path: str | int) -> Any:
    try:
        for step in path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data
