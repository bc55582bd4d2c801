"""One HTTP exchange with the owner's server: bounded in time and size, and with no other host."""

import json
import logging
import re
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import SplitResult, urlsplit

import requests
from urllib3.exceptions import HTTPError, ReadTimeoutError

from connectors.live import retry_after
from connectors.live.loopback import is_loopback
from pipeline.llm.errors import BadAnswer, TooSlow, Unavailable
from pipeline.settings import Settings

MAX_REPLY_BYTES = 1 << 20  # after decompression
_CONNECT_SECONDS = 10
_THREAD = "llm-exchange"
_TOO_SLOW = "The LLM server did not answer in time. Use a smaller model, or raise HITHERTO_LLM_TIMEOUT_SECONDS."

for _name in ("urllib3.connection", "urllib3.connectionpool"):  # these log the path and query
    logging.getLogger(_name).addFilter(lambda record: record.threadName != _THREAD)


@dataclass(frozen=True)
class Response:
    status: int
    data: Any = field(repr=False)  # the text, if it is not JSON
    retry_after: float | None


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """No redirect is followed: the owner agreed to one destination."""


@dataclass(frozen=True, repr=False)
class Server:
    base: SplitResult
    key: str

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if not settings.llm_url:
            raise Unavailable("No LLM is set up. Set HITHERTO_LLM_URL to an OpenAI-compatible server.")
        key = (settings.llm_api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Unavailable("HITHERTO_LLM_API_KEY holds a character that no key has. Copy it again.")
        return cls(_base(settings.llm_url), key)

    @property
    def host(self) -> str:
        return self.base.netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        return is_loopback(self.base.hostname or "")

    def exchange(self, path: str, body: dict[str, Any] | None, deadline: float) -> Response:
        """In a thread, since socket timeouts bound neither a name lookup nor a server that drips bytes."""
        if (seconds := deadline - time.monotonic()) <= 0:
            raise Unavailable(_TOO_SLOW)
        outcome: Future[Response] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._exchange(path, body, seconds))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, name=_THREAD, daemon=True).start()
        try:
            return outcome.result(seconds)
        except (TimeoutError, requests.ReadTimeout, ReadTimeoutError):
            raise TooSlow(_TOO_SLOW) from None
        except requests.exceptions.SSLError:
            raise Unavailable(f"No trusted TLS connection to the LLM server at {self.host} could be made.") from None
        except (OSError, ValueError, HTTPError):
            raise Unavailable(f"Cannot reach the LLM server at {self.host}, or it hung up. Is it running?") from None

    def _exchange(self, path: str, body: dict[str, Any] | None, seconds: float) -> Response:
        deadline = time.monotonic() + seconds
        with _Session() as session:
            session.trust_env = not self.is_local  # a proxy would take the text off the machine
            with session.request(
                "GET" if body is None else "POST",
                self.base._replace(path=f"{self.base.path}/{path}").geturl(),
                json=body,
                auth=self._sign if self.key else None,  # a plain header would lose to ~/.netrc
                stream=True,
                timeout=(min(seconds, _CONNECT_SECONDS), seconds),
            ) as answer:
                pause = retry_after.seconds_in(answer.headers.get("Retry-After", ""))
                return Response(answer.status_code, _read(answer, deadline), pause)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.key}"
        return request


def _base(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        # The client ends the host at a backslash, and so would go elsewhere than `status` says.
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "\\" not in parts.netloc:
            path = parts.path.rstrip("/").removesuffix("/chat/completions")
            return parts._replace(path=path if re.search(r"/v\d", path) else f"{path}/v1", fragment="")
    except ValueError:
        pass
    raise Unavailable("HITHERTO_LLM_URL should look like http://localhost:11434/v1.")


def _read(answer: requests.Response, deadline: float) -> Any:
    content = bytearray()
    while chunk := answer.raw.read1(1 << 16, decode_content=True):
        content += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(content) > MAX_REPLY_BYTES:
            if answer.status_code == 200:
                raise BadAnswer(f"The LLM server's reply is larger than {MAX_REPLY_BYTES >> 20} MiB.")
            return ""
    text = content.decode(errors="replace")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
