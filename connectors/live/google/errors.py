"""Google's failures as the contract's errors. The originals quote addresses and responses, so none is chained."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from http.client import HTTPException

from google.auth.exceptions import GoogleAuthError, RefreshError

from connectors.live import retry_after
from connectors.live.contract import Json, NeedsPerson, ServiceError, Unavailable, Wait

SIGN_IN_AGAIN = "Google no longer accepts this sign-in; sign in again"
NOT_GRANTED = "read access was not granted; sign in again, and tick the box that allows it"
UNKNOWN_CLIENT = "Google does not accept this OAuth client; create a Desktop client and sign in again"
UNREADABLE = "Google's answer was cut short or cannot be read"

_THROTTLED = {"rateLimitExceeded", "userRateLimitExceeded", "quotaExceeded"}
_ADVICE = {
    "accessNotConfigured": "the API is switched off in your Google Cloud project; enable it there",
    "dailyLimitExceeded": "your Google Cloud project has used up its daily quota; raise it there, or resume tomorrow",
    "domainPolicy": "your organisation does not allow this app; ask its administrator",
    "failedPrecondition": "Google says that this account cannot use the service; check that it is switched on",
    "insufficientPermissions": NOT_GRANTED,
}
_CLIENT_ERRORS = ("invalid_client", "unauthorized_client", "deleted_client", "disabled_client")
_RETRY_TIME = re.compile(r"Retry after (\d{4}-[\d-]+T[\d:.]+Z)")  # how Gmail words a limit that lasts for hours


class Missing(Unavailable):
    """404 or 410. What it means depends on what was asked for."""


class BadRequest(NeedsPerson):
    """400, which is also the answer to a page token that has gone stale."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # by names in lower case
    content: bytes = field(repr=False)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except RefreshError as error:
        raise _of_refresh(error) from None
    except (GoogleAuthError, HTTPException, OSError) as error:
        raise Unavailable(f"the connection to Google failed ({type(error).__name__})") from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Unavailable(UNREADABLE) from None


def outcome(reply: Reply) -> Json | ServiceError:
    if reply.status >= 300:
        return of_reply(reply)
    with suppress(ValueError):  # such as a captive portal's page
        if isinstance(answer := json.loads(reply.content), dict):
            return answer
    return Unavailable(UNREADABLE)


def of_reply(reply: Reply) -> ServiceError:
    status, header = reply.status, reply.headers.get("retry-after", "")
    reason, message = _explanation(reply.content)
    if status == 429 or (status == 403 and reason in _THROTTLED):
        return Wait(_seconds_to_wait(header, message))
    if status >= 500 and (seconds := retry_after.seconds_in(header)):
        return Wait(seconds)
    if status == 401:
        return NeedsPerson(SIGN_IN_AGAIN)
    if status in (404, 410):
        return Missing(f"Google answered {status}")
    if status in (400, 403):
        advice = _ADVICE.get(reason, f"Google refused a request ({status}); check the account, then sign in again")
        return BadRequest(advice) if status == 400 else NeedsPerson(advice)
    return Unavailable(f"Google answered {status}")


def _seconds_to_wait(header: str, message: str) -> float | None:
    """Gmail names the time in its message."""
    with suppress(ValueError):
        if not header and (stated := _RETRY_TIME.search(message)):
            return retry_after.seconds_until(datetime.fromisoformat(stated[1]).timestamp())
    return retry_after.seconds_in(header)


def _explanation(content: bytes) -> tuple[str, str]:
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        error = json.loads(content)["error"]
        return str((error.get("errors") or [{}])[0].get("reason", "")), str(error.get("message", ""))
    return "", ""


def _of_refresh(error: RefreshError) -> ServiceError:
    said = str(error.args[0])
    if said.startswith(_CLIENT_ERRORS):
        return NeedsPerson(UNKNOWN_CLIENT)
    is_refusal = said.startswith("Reauthentication") or any(
        isinstance(answer, dict) and "error" in answer for answer in error.args
    )
    return NeedsPerson(SIGN_IN_AGAIN) if is_refusal and not error.retryable else Unavailable(UNREADABLE)
