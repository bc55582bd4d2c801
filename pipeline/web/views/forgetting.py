"""Whatever deletes records goes through a preview: a confirmation must name what the preview showed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from starlette.responses import Response

from connectors.contract import content_hash
from pipeline.errors import HithertoError
from pipeline.forget.forgetting import Forgotten
from pipeline.ingest.exclusions import Excluded
from pipeline.web.rendering import counted, source_name
from pipeline.web.visit import NotFound, Notice, Visit

_confirming = threading.Lock()


@dataclass(frozen=True)
class Plan:
    what: str
    run: Callable[..., Forgotten]  # takes `dry_run`
    rule: str  # the button's words, if it sets a rule rather than forgets once


@dataclass(frozen=True)
class Outcome:
    """Holds none of the records that went."""

    records: int
    facts: int
    remains: list[str]
    models: list[str]
    is_rule: bool


def choose(visit: Visit, error: str = "") -> Response:
    return visit.show("forget", 400 if error else 200, sources=visit.memory.status().sources, error=error)


def forget(visit: Visit) -> Response:
    descriptions = {
        "matching": f"Every record that holds “{visit.text('matching')}”, now and in later imports.",
        "record_id": "One record.",
        "fact_id": "One fact, with the records that it comes from.",
        "source": f"Every record from {source_name(visit.text('source'))}.",
        "everything": "Everything in this memory, with its sign-ins and its rules on what to keep out.",
    }
    named = [name for name in descriptions if visit.text(name)]
    if len(named) != 1:
        return choose(visit, "Say one thing to forget.")
    [name] = named
    target: dict[str, Any] = {name: name == "everything" or visit.text(name)}
    return _propose(visit, descriptions[name], partial(visit.memory.forget, **target))


def exclude(visit: Visit) -> Response:
    kind, value = visit.text("kind"), visit.text("value")
    if kind not in list(Excluded) or not value:
        raise HithertoError("Name a sender, a label, a folder or a chat to keep out.")
    target: dict[str, Any] = {kind: value}
    what = f"The {kind} “{value}” is to be kept out from now on."
    return _propose(visit, what, partial(visit.memory.exclude, **target), "Keep it out")


def retain(visit: Visit) -> Response:
    source, days = visit.text("source"), visit.number("days")
    if not source or days is None:
        raise HithertoError("Give a source and a number of days.")
    what = f"Records from {source_name(source)} that are over {counted(days, 'day')} old, now and in future."
    return _propose(visit, what, partial(visit.memory.retain, source, days), "Set the limit")


def preview(visit: Visit) -> Response:
    plan = _plan(visit)
    found = plan.run(dry_run=True)
    return visit.show(
        "preview", plan=plan, found=found, confirmation={"key": visit.text("key"), "seen": _digest(found)}
    )


def confirm(visit: Visit) -> Response:
    key = visit.text("key")
    with _confirming:  # the second half of a double click waits, and is shown the same outcome
        if not visit.stash.get(key, Outcome):
            plan = _plan(visit)
            if _digest(plan.run(dry_run=True)) != visit.text("seen"):
                return visit.go(f"forget/{key}", Notice("Not done yet: the records changed since that preview."))
            visit.stash.clear()  # earlier searches, previews and notices may hold the text
            gone = plan.run(dry_run=False)
            visit.stash.put(Outcome(gone.count, len(gone.facts), gone.remains, gone.models, bool(plan.rule)), key)
    return visit.go(f"forgotten/{key}")


def outcome(visit: Visit) -> Response:
    done = visit.stash.get(visit.text("key"), Outcome)
    return visit.show("forgotten", done=done) if done else visit.go("forget")


def _propose(visit: Visit, what: str, run: Callable[..., Forgotten], rule: str = "") -> Response:
    return visit.go(f"forget/{visit.stash.put(Plan(what, run, rule))}")


def _plan(visit: Visit) -> Plan:
    if plan := visit.stash.get(visit.text("key"), Plan):
        return plan
    raise NotFound("That preview is used up or too old. Ask for a new one under Forget.")


def _digest(found: Forgotten) -> str:
    return content_hash(str(found.count), *sorted(record.id for record in found.records))
