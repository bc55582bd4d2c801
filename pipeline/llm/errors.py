"""How asking can fail. No message holds a key, a secret part of the URL, or text that was sent or received."""

from pipeline.errors import HithertoError


class LLMError(HithertoError):
    tokens = 0  # spent in spite of it


class Unavailable(LLMError):
    """No fault of the request, which should be sent again later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds


class TooSlow(Unavailable):
    """The server may have worked on the request."""


class BadAnswer(LLMError):
    """This request got babble, a cut-off or a refusal. Others may do better."""


class TooLong(BadAnswer):
    """The prompt does not fit."""


class OverBudget(LLMError):
    """Today's tokens do not cover the request."""
