"""The page's routes, and what happens around every view."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import parse_qsl

from psycopg import OperationalError
from sqlalchemy.exc import DBAPIError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from pipeline.errors import HithertoError
from pipeline.memory import Memory
from pipeline.text import storable
from pipeline.web.guard import Guard
from pipeline.web.rendering import templates_for
from pipeline.web.stash import Stash
from pipeline.web.views import edits, facts, forgetting, search, sources, timeline
from pipeline.web.visit import NotFound, Visit

MAX_BODY_BYTES = 64 * 1024

View = Callable[[Visit], Response]
ROUTES: list[tuple[str, str, View]] = [
    ("GET", "/", facts.profile),
    ("GET", "/facts", facts.listed),
    ("GET", "/facts/{id}", facts.one),
    ("GET", "/timeline", timeline.timeline),
    ("GET", "/questions", facts.questions),
    ("GET", "/search", search.results),
    ("GET", "/search/{key}", search.results),
    ("GET", "/records/{id}", search.record),
    ("GET", "/edits", edits.listed),
    ("GET", "/forget", forgetting.choose),
    ("GET", "/forget/{key}", forgetting.preview),
    ("GET", "/forgotten/{key}", forgetting.outcome),
    ("GET", "/sources", sources.overview),
    ("POST", "/search", search.ask),
    ("POST", "/remember", edits.remember),
    ("POST", "/correct", edits.correct),
    ("POST", "/answer", edits.answer),
    ("POST", "/undo", edits.undo),
    ("POST", "/approve", edits.approve),
    ("POST", "/forget", forgetting.forget),
    ("POST", "/exclude", forgetting.exclude),
    ("POST", "/retain", forgetting.retain),
    ("POST", "/confirm", forgetting.confirm),
    ("POST", "/include", sources.include),
    ("POST", "/keep", sources.keep),
    ("POST", "/pause", sources.pause),
]
_REFUSALS = {
    404: "There is no such page.",
    405: "That address only works from a form on this page.",
    413: f"That is too much text. A form takes {MAX_BODY_BYTES // 1024} KB at most.",
}
_log = logging.getLogger(__name__)


def create_app(memory: Memory, token: str, port: int) -> Starlette:
    """It answers under http://127.0.0.1:PORT/TOKEN/ only, and takes writes only from that origin."""
    root = f"/{token}"
    blank = Visit(memory, root, templates_for(memory, root), Stash(), {})

    def endpoint(view: View) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            return await run_in_threadpool(_run, view, replace(blank, fields=await _fields(request)))

        return respond

    def refuse(_: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return _error(blank, error.status_code, _REFUSALS.get(error.status_code, error.detail))

    return Starlette(
        routes=[
            *(Route(root + path, endpoint(view), methods=[method]) for method, path, view in ROUTES),
            Mount(f"{root}/static", StaticFiles(packages=[("pipeline.web", "static")])),
        ],
        middleware=[Middleware(Guard, token, port)],
        exception_handlers={HTTPException: refuse},
    )


async def _fields(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413)
    sent = dict(parse_qsl(body.decode(errors="replace")) if request.method == "POST" else request.query_params)
    return {name: storable(value).replace("\r\n", "\n") for name, value in (sent | request.path_params).items()}


def _run(view: View, visit: Visit) -> Response:
    try:
        return view(visit)
    except HithertoError as error:
        return _error(visit, 404 if isinstance(error, NotFound) else 400, str(error))
    except Exception as error:
        _log.exception("The view %s failed", view.__name__)  # the log's format keeps only the error's type
        if isinstance(error, DBAPIError | OperationalError):
            return _error(visit, 503, "The database did not answer. Run `hitherto status`, and then try again.")
        return _error(visit, 500, "Hitherto ran into a fault of its own. The terminal names it.")


def _error(visit: Visit, status_code: int, message: str) -> Response:
    return visit.show("error", status_code, message=message, is_missing=status_code == 404)
