"""The profile, the facts and the questions about them."""

from collections import Counter

from starlette.responses import Response

from pipeline.consolidate.wording import LABELS
from pipeline.vocabulary import Attribute, Status
from pipeline.web.paging import page_of
from pipeline.web.visit import NotFound, Visit


def profile(visit: Visit) -> Response:
    memory = visit.memory
    sections = memory.profile().sections()
    has_records = bool(sections or memory.status().sources)
    questions, unapproved = len(memory.questions()), sum(not edit.in_effect for edit in memory.edits())
    return visit.show("profile", sections=sections, questions=questions, unapproved=unapproved, has_records=has_records)


def listed(visit: Visit) -> Response:
    facts, status, attribute = visit.memory.facts(), visit.text("status"), visit.text("attribute")
    present = {fact.attribute for fact in facts}
    about = [fact for fact in facts if attribute in ("", fact.attribute)]
    counts = Counter(fact.status for fact in about)
    return visit.show(
        "facts",
        page=page_of(visit, [fact for fact in about if status in ("", fact.status)]),
        counts={"": len(about)} | {str(one): counts[one] for one in Status},
        attributes={one: LABELS[one] for one in Attribute if one in present},
        status=status,
        attribute=attribute,
    )


def one(visit: Visit) -> Response:
    for fact in visit.memory.facts():
        if fact.id == visit.text("id"):
            return visit.show("fact", fact=fact, page=page_of(visit, fact.evidence[::-1]))
    raise NotFound("There is no such fact. It may have been corrected or forgotten.")


def questions(visit: Visit) -> Response:
    return visit.show("questions", questions=visit.memory.questions())
