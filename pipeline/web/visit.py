"""One request, as a view sees it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from jinja2 import Environment
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pipeline.errors import HithertoError
from pipeline.memory import Memory
from pipeline.web.stash import Stash


class NotFound(HithertoError):
    pass


@dataclass(frozen=True)
class Notice:
    """What a write did, for the page that follows it."""

    text: str
    lines: tuple[str, ...] = ()
    edit_id: str = ""  # to undo


@dataclass(frozen=True)
class Visit:
    memory: Memory
    root: str  # every path begins with it
    templates: Environment
    stash: Stash
    fields: Mapping[str, str]  # of the path, and of the form or the query

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(self.text(name)) if self.text(name) else None
        except ValueError:
            raise HithertoError("Write a date as YYYY-MM-DD.") from None

    def number(self, name: str) -> int | None:
        if not (text := self.text(name)):
            return None
        if not (text.isdecimal() and len(text) <= 5 and int(text)):
            raise HithertoError(f"Give the {name} as a whole number from 1 to 99999.")
        return int(text)

    def show(self, view: str, status_code: int = 200, /, **values: object) -> Response:
        notice = self.stash.get(self.text("done"), Notice)
        page = self.templates.get_template(f"{view}.html").render(view=view, notice=notice, **values)
        return HTMLResponse(page.encode(errors="replace"), status_code)

    def go(self, path: str, notice: Notice | None = None) -> Response:
        return RedirectResponse(f"{self.root}/{path}" + (f"?done={self.stash.put(notice)}" if notice else ""), 303)
