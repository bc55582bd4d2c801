"""Requests to a Google API, held to timeouts, one token refresh and no waiting of their own."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import requests
from google.auth.transport.requests import AuthorizedSession, Request
from google.oauth2.credentials import Credentials

from connectors.live import retry_after
from connectors.live.contract import TIMEOUT_SECONDS, Json, Link, ServiceError, Unavailable, Wait
from connectors.live.google import batch
from connectors.live.google.errors import Reply, of_reply, outcome, translated

# Below this level they log tokens, sign-in codes and whole responses.
for _library in ("google.auth", "google_auth_oauthlib", "oauthlib", "requests_oauthlib"):
    logging.getLogger(_library).setLevel(logging.WARNING)

_LIMITS: dict[str, Any] = {"timeout": TIMEOUT_SECONDS, "allow_redirects": False}


@dataclass(frozen=True, slots=True)
class Api:
    scope: str
    endpoint: str
    limits: dict[str, float]  # the quota and the costs, each of which an answer can override


def target(*steps: str, **query: str | int | None) -> str:
    """An address below the API's endpoint."""
    given = {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in query.items()
        if value is not None
    }
    return "/".join(quote(step, safe="") for step in steps) + (f"?{urlencode(given)}" if given else "")


@contextmanager
def connect(link: Link) -> Iterator["Client"]:
    with (
        requests.Session() as sign_in,
        AuthorizedSession(_SavedCredentials(link, sign_in), max_refresh_attempts=1) as session,
    ):
        session.headers["User-Agent"] = "hitherto (gzip)"  # Google compresses only for an agent that names gzip
        session.auth = sign_in.auth = lambda request: request  # or a login in ~/.netrc would replace the token
        yield Client(session, link)


class Client:
    """Not safe to share between threads."""

    def __init__(self, session: AuthorizedSession, link: Link) -> None:
        self._session, self._link = session, link
        self._endpoint: str = link.settings["endpoint"]

    def get(self, target: str, units: int = 1) -> Json:
        if units:
            self._link.spend(units)
        answer = self.try_get(target)
        if isinstance(answer, ServiceError):
            raise answer
        return answer

    def try_get(self, target: str) -> Json | ServiceError:
        """Returns a refusal of this request, and raises a failure of the connection. Spends no quota."""
        with translated():
            return outcome(self._send("GET", target))

    def try_get_all(self, targets: Sequence[str]) -> list[Json | ServiceError]:
        """As `try_get`, in one batch."""
        with translated():
            replies = dict(zip(targets, self._send_batch(targets), strict=True))
            if refused := [target for target, reply in replies.items() if reply.status == 401]:
                self._session.credentials.refresh(None)
                replies.update(zip(refused, self._send_batch(refused), strict=True))
            return [outcome(replies[target]) for target in targets]

    def _send_batch(self, targets: Sequence[str]) -> list[Reply]:
        body = batch.pack([urlsplit(self._endpoint).path + target for target in targets])
        reply = self._send("POST", "batch", data=body, headers={"Content-Type": batch.CONTENT_TYPE})
        if reply.status >= 300:
            raise of_reply(reply)
        return batch.unpack(reply, len(targets))

    def _send(self, method: str, target: str, **arguments: Any) -> Reply:
        response = self._session.request(method, self._endpoint + target, **arguments, **_LIMITS)
        return Reply(response.status_code, response.headers, response.content)


class _SavedCredentials(Credentials):
    def __init__(self, link: Link, session: requests.Session) -> None:
        settings = link.settings
        super().__init__(
            settings.get("access_token"),
            expiry=datetime.fromisoformat(settings["expiry"]) if settings.get("expiry") else None,
            **{name: settings[name] for name in ("refresh_token", "token_uri", "client_id", "client_secret")},
        )
        self._link, self._send = link, Request(session)

    def refresh(self, request: object) -> None:
        """Ignores `request`, which would retry and follow redirects."""
        super().refresh(self._send_once)
        expiry = self.expiry.isoformat() if self.expiry else None
        self._link.settings.update(access_token=self.token, expiry=expiry, refresh_token=self.refresh_token)
        self._link.save(self._link.settings)

    def _send_once(self, **arguments: Any) -> Any:
        """The library would sleep and try again, and then report an outage as it does a refusal."""
        response = self._send(**arguments | _LIMITS)
        if response.status == 429:
            raise Wait(retry_after.seconds_in(response.headers.get("retry-after", "")))
        if response.status == 408 or response.status >= 500:
            raise Unavailable(f"Google's sign-in service answered {response.status}")
        return response
