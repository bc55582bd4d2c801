"""What is known of a user's LLM server: whether its model is fit, and how long to leave it alone."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select, update

from pipeline.enrich import exam
from pipeline.llm.client import model_name
from pipeline.llm.errors import BadAnswer, LLMError, OverBudget, TooSlow, Unavailable
from pipeline.store.tables import llm_state
from pipeline.store.users import User

_BAD_ANSWERS_IN_A_ROW = 3  # then the server is left alone for a while
_LONGEST_PAUSE, _WHEN_OVER_BUDGET = 3600, 600  # times the setting `retry_seconds`
_UNFIT = "it made false claims from the test messages, so it reads no records. Choose a stronger model."


class ServerState:
    """As it was when a batch began. What is noted here is for the next batch."""

    def __init__(self, user: User) -> None:
        self._user = user
        with user.reader.connect() as connection:
            self._row = connection.execute(select(llm_state).where(llm_state.c.owner == user.id)).one()

    @property
    def is_failing(self) -> bool:
        return bool(self._row.failures)

    @property
    def would_hang(self) -> bool:
        return bool(self._row.timed_out and self._row.not_before > datetime.now(UTC))

    @property
    def tickets_to_skip(self) -> int:
        """Some after every other failure, in case it is one request that the server cannot stand."""
        failures: int = self._row.failures
        return 0 if failures % 2 or self._row.was_bad_answer else failures // 2

    def fit_model(self) -> str:
        """The model's name. A new model is examined first, and an unfit one raises."""
        model, is_fit = model_name(self._user.settings), self._row.is_fit
        if model != self._row.model:
            is_fit = exam.passes(self._user)
            self._set(model=model, is_fit=is_fit)
        if not is_fit:
            raise Unavailable(_UNFIT, _WHEN_OVER_BUDGET * self._user.settings.retry_seconds)
        return model

    def note_success(self) -> None:
        self._set(failures=0, error=None, not_before=func.now())

    def note_failure(self, error: LLMError, *, had_tickets: bool) -> bool:
        """Returns whether to go straight on with other tickets."""
        failures: int = self._row.failures + (not isinstance(error, OverBudget))
        goes_on = isinstance(error, BadAnswer) and had_tickets and failures < _BAD_ANSWERS_IN_A_ROW
        self._set(
            timed_out=isinstance(error, TooSlow),
            was_bad_answer=isinstance(error, BadAnswer),
            failures=failures,
            error=str(error),
            not_before=func.now() + timedelta(seconds=0 if goes_on else self._pause(error, failures)),
        )
        return goes_on

    def _pause(self, error: LLMError, failures: int) -> float:
        settings = self._user.settings
        steps = _WHEN_OVER_BUDGET if isinstance(error, OverBudget) else min(2 ** min(failures, 20), _LONGEST_PAUSE)
        pause: float = getattr(error, "retry_after", None) or steps * settings.retry_seconds
        return max(pause, 2 * settings.llm_timeout_seconds) if isinstance(error, TooSlow) else pause

    def _set(self, **values: object) -> None:
        with self._user.engine.begin() as connection:
            connection.execute(update(llm_state).where(llm_state.c.owner == self._user.id).values(values))
