"""Search, and the records that it finds."""

from dataclasses import dataclass, replace

from starlette.responses import Response

from pipeline.errors import HithertoError
from pipeline.query.hits import Hit
from pipeline.web.visit import NotFound, Visit

_HITS = 30
_FILTERS = ("since", "until", "source", "person", "topic")


@dataclass(frozen=True)
class Asked:
    fields: dict[str, str]


def ask(visit: Visit) -> Response:
    return visit.go(f"search/{visit.stash.put(Asked(dict(visit.fields)))}")


def results(visit: Visit) -> Response:
    asked = visit.stash.get(visit.text("key"), Asked)
    form = replace(visit, fields=asked.fields if asked else {})
    try:
        hits, error = _search(form), ""
    except HithertoError as mistake:
        hits, error = [], str(mistake)
    return visit.show(
        "search",
        400 if error else 200,
        query=form.text("query"),
        filters={name: form.text(name) for name in _FILTERS},
        sources=visit.memory.status().sources,
        hits=hits,
        error=error,
    )


def record(visit: Visit) -> Response:
    try:
        found = visit.memory.record(visit.text("id"))
    except HithertoError:
        raise NotFound("There is no such record. It may have been forgotten.") from None
    facts = [fact for fact in visit.memory.facts() if any(one.record_id == found.id for one in fact.evidence)]
    return visit.show("record", record=found, facts=facts)


def _search(form: Visit) -> list[Hit]:
    return form.memory.search(
        form.text("query"),
        _HITS,
        since=form.day("since"),
        until=form.day("until"),
        sources=form.text("source") or None,
        person=form.text("person") or None,
        topic=form.text("topic") or None,
    )
