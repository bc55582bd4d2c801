"""An OpenAI-compatible server on 127.0.0.1, with the quirks and failures of the real ones."""

import gzip
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

MODEL = "fake-model"
USAGE = {"prompt_tokens": 30, "completion_tokens": 12, "total_tokens": 42}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict | None


class FakeLLM(ThreadingHTTPServer):
    """Set `reply` to a text, to data that is sent as JSON, or to a function from the messages to either.

    `mode` names a method of `_Handler`, less its `as_`. `script` holds, for each of the coming completions,
    a mode or a `(status, body, headers)`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply, self.mode, self.script = "Hello.", "plain", []
        self.model, self.models, self.key, self.usage = MODEL, [MODEL], None, USAGE
        self.requests = []
        self.closing = threading.Event()

    @property
    def completions(self):
        """The body of each request for one."""
        return [request.body for request in self.requests if request.body]

    def stop(self):
        """Nothing listens afterwards."""
        self.closing.set()
        self.shutdown()
        self.server_close()


@contextmanager
def fake_server():
    server = FakeLLM()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self._admit("/v1/models", None):
            self._send(200, {"object": "list", "data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.format = self.body.get("response_format", {})
        if not self._admit("/v1/chat/completions", self.body):
            return
        step = self.server.script.pop(0) if self.server.script else self.server.mode
        with suppress(ConnectionError):  # the client gave up
            if self.body["model"] not in self.server.models:
                self._reject("model not found", status=404)
            elif isinstance(step, str):
                getattr(self, f"as_{step}")()
            else:
                self._send(*step)

    def as_plain(self):
        self._complete(self._text())

    def as_openai(self):
        """One of its reasoning models."""
        if "max_tokens" in self.body:
            self._reject("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "max_tokens")
        elif "temperature" in self.body:
            self._reject("Unsupported value: only the default (1) value is supported.", "temperature")
        elif "json_schema" in self.format and not _is_strict(self.format["json_schema"]["schema"]):
            self._reject("Invalid schema for response_format 'answer'.", "response_format")
        else:
            self.as_plain()

    def as_ollama(self):
        """It knows only `max_tokens`, and a thinking model's thoughts come first."""
        if "max_tokens" in self.body:
            self._complete(f'<think>\nPerhaps {{"a": 1}}?\n</think>\n\n{self._text()}')
        else:
            self.as_flood()

    def as_llama_cpp(self):
        if "$ref" in json.dumps(self.format):
            self._reject("JSON schema conversion failed: Error resolving ref", status=500)
        else:
            self._complete(self._text(), reasoning_content="Let me see.")

    def as_vllm(self):
        """With no reasoning parser, and a chat template that opens the block."""
        if any(name.startswith("guided_") for name in self.body):
            self._send(400, {"object": "error", "message": "guided_* was removed", "code": 400})
        else:
            self._complete(f"Let me see.\n</think>\n{self._text()}")

    def as_anthropic(self):
        """It demands a strict schema, and then ignores it."""
        if self.format and not self.format.get("json_schema", {}).get("strict"):
            self._reject("response_format.type: Input should be 'json_schema'")
        elif self.format:
            self._complete(f"Here it is:\n\n```json\n{self._text()}\n```\nAnything else?")
        else:
            self.as_plain()

    def as_json_object_only(self):
        if self.format.get("type") == "json_schema":
            self._reject("This response_format type is unavailable now")
        elif self.format and "JSON" not in json.dumps(self.body["messages"]):
            self._reject("'messages' must contain the word 'json' in some form")
        else:
            self.as_plain()

    def as_no_formats(self):
        if self.format:
            self._send(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "response_format"]}]})
        else:
            self._complete(f"```\n{self._text()}\n```")

    def as_parts(self):
        self._complete([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": self._text()}])

    def as_gzip(self):
        self._send(200, gzip.compress(_encoded(self._completion(self._text()))), {"Content-Encoding": "gzip"})

    def as_babble(self):
        self._complete("the the the {{{ of of")

    def as_empty(self):
        self._complete(None)

    def as_only_thoughts(self):
        self._complete(f"<think>It could be {self._text()}")

    def as_cut_off(self):
        self._complete(self._text(), "length")

    def as_refusal(self):
        self._complete(self._text(), refusal="I cannot help with that.")

    def as_filtered(self):
        self._complete(self._text(), "content_filter")

    def as_aborted(self):
        self._complete(self._text(), "abort")

    def as_overflow(self):
        self._reject("'max_tokens' is too large. This model's maximum context length is 512 tokens.")

    def as_flood(self):
        self._complete("la " * 500_000)

    def as_gzip_flood(self):
        self._send(200, gzip.compress(b" " * (8 << 20)), {"Content-Encoding": "gzip"})

    def as_web_page(self):
        self._send(200, b"<html>Sign in to the network</html>")

    def as_busy(self):
        self._send(429, {"error": {"message": "Rate limit reached"}}, {"Retry-After": "7"})

    def as_loading(self):
        self._reject("Loading model", status=503)

    def as_echo(self):
        self._reject(f"Bad request: {self.path} {self.headers['Authorization']} {self.body['messages']}")

    def as_hang_up(self):
        pass

    def as_half_sent(self):
        self._send(200, b'{"choices": [', {"Content-Length": "500"})

    def as_silent(self):
        self.server.closing.wait()

    def as_drip(self):
        self._drip(b"HTTP/1.0 200 OK\r\n\r\n")

    def as_drip_headers(self):
        self._drip(b"HTTP/1.0 200 OK\r\nX-Wait:")

    def _admit(self, path, body):
        self.server.requests.append(Request(self.path, dict(self.headers), body))
        if urlsplit(self.path).path != path:
            self._send(404, b"404 page not found")
        elif self.server.key and self.headers["Authorization"] != f"Bearer {self.server.key}":
            self._reject(f"Incorrect API key provided: {self.headers['Authorization']}", status=401)
        else:
            return True
        return False

    def _text(self):
        reply = self.server.reply(self.body["messages"]) if callable(self.server.reply) else self.server.reply
        return reply if isinstance(reply, str) else json.dumps(reply)

    def _completion(self, content, finish="stop", **more):
        choice = {"index": 0, "message": {"role": "assistant", "content": content, **more}, "finish_reason": finish}
        return {"object": "chat.completion", "choices": [choice], "usage": self.server.usage}

    def _complete(self, *arguments, **more):
        self._send(200, self._completion(*arguments, **more))

    def _reject(self, message, parameter=None, status=400):
        self._send(status, {"error": {"message": message, "type": "invalid_request_error", "param": parameter}})

    def _send(self, status, body, headers=None):
        content = _encoded(body)
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _drip(self, opening):
        self.wfile.write(opening)
        while not self.server.closing.wait(0.02):
            self.wfile.write(b" ")

    def log_message(self, *_):
        pass


def _encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


def _is_strict(node):
    if isinstance(node, list):
        return all(map(_is_strict, node))
    if not isinstance(node, dict):
        return True
    if node.get("type") == "object":
        fields = node["properties"]
        is_closed = node.get("additionalProperties") is False and set(node.get("required", ())) == set(fields)
        return is_closed and _is_strict(list(fields.values()))
    return not node.keys() & {"default", "oneOf", "allOf"} and _is_strict(list(node.values()))
