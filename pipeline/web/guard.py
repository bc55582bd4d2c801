"""Who may come in, and what a browser may do with the answer.

The token is the first part of every path, and there is no cookie: a browser would send one to every other server on
this machine too, whatever its port.
"""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with no-referrer, a browser posts `Origin: null`
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "X-Frame-Options": "DENY",
}
_WRONG_ADDRESS = "Open the whole address that `hitherto ui` printed. It is a new one each time."
_WRONG_ORIGIN = "Only the page itself can send this form."


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, self._host = app, token.encode(), f"{HOST}:{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        token = scope["path"][1:].partition("/")[0].encode(errors="replace")
        if headers.getlist("host") != [self._host] or not compare_digest(token, self._token):
            return _WRONG_ADDRESS
        if scope.get("method") not in ("GET", "HEAD") and headers.getlist("origin") != [f"http://{self._host}"]:
            return _WRONG_ORIGIN
        return None
