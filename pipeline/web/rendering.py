"""Templates, and the filters with which they word things. None returns markup, so all that they give is escaped."""

import re
from datetime import date, datetime
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.consolidate import wording
from pipeline.consolidate.fact import Fact, Question
from pipeline.index.terms import terms
from pipeline.memory import Memory
from pipeline.text import one_line
from pipeline.vocabulary import QuestionKind, Status

_ISO_DATE = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?")
_SOURCES = {"chatgpt": "ChatGPT", "whatsapp": "WhatsApp", "jsonl": "JSONL", "edits": "Your edits"}


def templates_for(memory: Memory, root: str) -> Environment:
    templates = Environment(
        loader=PackageLoader("pipeline.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"root": root, "user": memory.user.name}
    templates.filters |= {
        "day": partial(_day, memory),
        "moment": partial(_moment, memory),
        "label": wording.label,
        "period": _period,
        "asked": _asked,
        "source": source_name,
        "counted": counted,
        "thousands": "{:,}".format,
        "one_line": one_line,
        "marked": _marked,
    }
    return templates


def source_name(source: str) -> str:
    return _SOURCES.get(source) or source.capitalize()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _day(memory: Memory, when: date) -> str:
    day = memory.user.day_of(when) if isinstance(when, datetime) else when
    return f"{day.day} {day:%b %Y}"


def _moment(memory: Memory, when: datetime) -> str:
    return f"{_day(memory, when)}, {when.astimezone(memory.user.settings.timezone):%H:%M}"


def _period(fact: Fact) -> str:
    def spelled(found: re.Match[str]) -> str:
        year, month, day = found.groups("")
        return f"{day.lstrip('0')} {date(int(year), int(month), 1):%b} {year}".strip()

    period = _ISO_DATE.sub(spelled, wording.period(fact))
    is_first_mention = fact.status == Status.CURRENT and fact.valid_from == fact.created_at.date()
    return f"known {period}" if is_first_mention and period.startswith("since") else period


def _asked(question: Question) -> str:
    """Without its citations, which the page shows below it."""
    if question.kind == QuestionKind.CONFLICT:
        about = "which is right?" if len(question.facts) > 1 else f"{question.facts[0].value}. Is that right?"
        return f"{wording.LABELS[question.attribute]}: {about}"
    return "".join(question.text.partition("? (")[:2]).removesuffix(" (")


def _marked(text: str, query: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a word of the query."""
    wanted = set(terms(query))
    return [(piece, not wanted.isdisjoint(terms(piece))) for piece in re.split(r"(\w+)", text)]
