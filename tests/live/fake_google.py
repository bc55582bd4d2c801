"""What Google's APIs share: tokens, the shape of errors, and faults to order."""

import hashlib
import json
import sys
import threading
from base64 import urlsafe_b64encode
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

CLIENT = {"client_id": "client.apps.example", "client_secret": "client-secret-for-tests"}
FAULTS = {
    "400": (400, "badRequest"),
    "401": (401, "authError"),
    "403": (403, "userRateLimitExceeded"),
    "429": (429, "rateLimitExceeded"),
    "500": (500, "backendError"),
    "503": (503, "backendError"),
}


def error(status, reason, message="Something about private@example.com", headers=None):
    body = {"error": {"code": status, "message": message, "errors": [{"reason": reason, "message": message}]}}
    return status, body, headers or {}


def ok(body):
    return 200, body, {}


def route_of(target):
    parts = urlsplit(target)
    return [unquote(step) for step in parts.path.strip("/").split("/")], dict(parse_qsl(parts.query))


class FakeGoogle:
    """Serves on 127.0.0.1 inside a `with`. Every public method is thread-safe."""

    path = ""  # of the API's endpoint

    def __init__(self, address="me@example.com"):
        self.address = address
        self.lock = threading.RLock()
        self.requests = []  # (steps of the path, query) of each call to the API
        self.refreshes = 0
        self.page_size = 2500  # at most, whatever is asked for
        self.empty_pages = False  # puts one before every page
        self.token_status = 200
        self._faults = deque()
        self._grants = 0
        self._access_tokens = set()
        self._codes = {}

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def refresh_token(self):
        return f"refresh-token-{self._grants}"

    @property
    def answers(self):
        """Signs in with no person, also after `revoke`, and with a quota that is never reached."""
        return CLIENT | {
            "refresh_token": self.refresh_token,
            "endpoint": self.url + self.path,
            "auth_uri": self.url + "auth",
            "token_uri": self.url + "token",
            "quota_units": "1000000000",
        }

    def revoke(self):
        with self.lock:
            self._grants += 1
            self._access_tokens.clear()

    def expire_access_tokens(self):
        with self.lock:
            self._access_tokens.clear()

    def fail_next(self, fault, *, retry_after=None):
        """Queues a fault for one request to the API: a key of FAULTS, the result of `error`, or one of these.

        "drop" breaks off within the body. "hang up" sends nothing.
        "portal" answers 200 with a web page.
        """
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        if not isinstance(fault, tuple) and fault not in ("drop", "hang up", "portal"):
            fault = error(*FAULTS[str(fault)], headers=headers)
        with self.lock:
            self._faults.append(fault)

    def consent(self, address, scope=None):
        """Where Google sends the browser of a person who opens this address and agrees."""
        _, asked = route_of(address)
        with self.lock:
            code = f"code-{len(self._codes)}-for-tests"
            self._codes[code] = asked["code_challenge"], scope or asked["scope"]
        return f"{asked['redirect_uri']}?{urlencode({'state': asked['state'], 'code': code})}"

    def respond(self, target, headers, body):
        with self.lock:
            if target == "/token":
                return self._token(dict(parse_qsl(body.decode())))
            if self._faults:
                return self._faults.popleft()
            if headers.get("Authorization", "").removeprefix("Bearer ") not in self._access_tokens:
                return error(*FAULTS["401"])
            self.requests.append(route_of(target))
            return self.serve(*route_of(target), headers, body)

    def serve(self, steps, query, headers, body):
        raise NotImplementedError

    def empty_page(self, query):
        """The next token, where this page is to be an empty one."""
        token = query.get("pageToken", "")
        return f"{token}~" if self.empty_pages and not token.endswith("~") else None

    def _token(self, form):
        if self.token_status != 200:
            return self.token_status, {"error": "server_error"}, {}
        answer = {"expires_in": 3599, "token_type": "Bearer"}
        if form["grant_type"] == "authorization_code":
            challenge, scope = self._codes.get(form["code"], (None, None))
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            is_valid = challenge == urlsafe_b64encode(digest).decode().rstrip("=")
            answer |= {"refresh_token": self.refresh_token, "scope": scope}
        elif not CLIENT.items() <= form.items():
            return 401, {"error": "invalid_client"}, {}
        else:
            is_valid = form["refresh_token"] == self.refresh_token
        if not is_valid:
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}, {}
        self.refreshes += 1
        self._access_tokens.add(token := f"access-token-{self.refreshes}")
        return ok(answer | {"access_token": token})


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # as from a worker that was killed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        answer = self.server.fake.respond(self.path, self.headers, body) if len(body) == length else "hang up"
        if answer == "hang up":
            self.close_connection = True
        elif answer == "drop":
            self.close_connection = True
            self._send(200, b'{"messages": [', {"Content-Length": "1000"})
        elif answer == "portal":
            self._send(200, b"<html>Log in to the hotel's network</html>", {"Content-Type": "text/html"})
        else:
            self._send(*answer)

    do_POST = do_GET

    def _send(self, status, body, headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
