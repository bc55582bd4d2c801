"""The owner's edits. Each leads to a page that says what was understood, and offers to undo it."""

from starlette.responses import Response

from pipeline.edits.log import Edit
from pipeline.errors import HithertoError
from pipeline.web.paging import page_of
from pipeline.web.visit import Notice, Visit

_RETURNS = {"profile": "", "facts": "facts", "fact": "facts", "timeline": "timeline", "questions": "questions"}


def listed(visit: Visit, error: str = "") -> Response:
    page, draft = page_of(visit, visit.memory.edits()), visit.text("text") if error else ""
    return visit.show("edits", 400 if error else 200, page=page, error=error, draft=draft)


def remember(visit: Visit) -> Response:
    try:
        return _done(visit, "Remembered.", visit.memory.remember(visit.text("text")))
    except HithertoError as error:
        return listed(visit, str(error))


def correct(visit: Visit) -> Response:
    fact_id = visit.text("fact_id")
    match visit.text("how"):
        case "ended":
            edit = visit.memory.correct(fact_id, ended=True)
        case "never":
            edit = visit.memory.correct(fact_id)
        case _ if visit.text("value"):
            edit = visit.memory.correct(fact_id, visit.text("value"))
        case _:
            raise HithertoError("Write what it should say instead.")
    return _done(visit, "Corrected.", edit)


def answer(visit: Visit) -> Response:
    return _done(visit, "Answered.", visit.memory.answer(visit.text("question_id"), visit.text("choice")))


def approve(visit: Visit) -> Response:
    edit = visit.memory.approve(visit.text("edit_id"))
    return _back(visit, Notice("Approved. It now counts as your own word.", tuple(edit.understood)))


def undo(visit: Visit) -> Response:
    visit.memory.undo(visit.text("edit_id"))
    return _back(visit, Notice("Undone."))


def _done(visit: Visit, text: str, edit: Edit) -> Response:
    return _back(visit, Notice(text, tuple(edit.understood), edit.id))


def _back(visit: Visit, notice: Notice) -> Response:
    return visit.go(_RETURNS.get(visit.text("view"), "edits"), notice)
