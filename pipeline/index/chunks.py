"""Cut a record into passages. None spans two messages, and none splits a sentence that fits in one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntFlag, auto

from connectors.contract import Kind, Record, Voice, content_hash, is_between_people

MAX_CHARACTERS = 800
ADDRESSED = "@"  # begins the term for a name by which a chat message addresses its reader
PARTS = ("text", "quoted", "signature")

# The embedding model is the slow step, so it reads only this many passages of a record. Keywords find all.
_EMBEDDED_OF_BULK = 1
_EMBEDDED_OF_ASSISTANT = 2
_EMBEDDED_OF_PEOPLE = 16
_MAX_PARTICIPANTS = 20

# Best first. Each takes as much as it can.
_CUTS = [re.compile(rf".*{cut}", re.DOTALL) for cut in (r"(?:[.!?][\"'”’)]?\s|[。！？]|\n\s*\n)", r"\n", r"\s")]


class Trait(IntFlag):
    """What ranking knows of a passage besides its words."""

    REPEATED = auto()  # quoted text or a signature
    ASKS = auto()
    FIRST_PERSON = auto()
    SAYS_WHEN = auto()
    NAMES = auto()
    ASSISTANT = auto()
    BULK = auto()
    CHAT = auto()
    EVENT = auto()


_VOCATIVE = re.compile(r"(?:\b(?i:hi|hey|hello|thanks|morning|night|bye),?|\w,) ([A-Z][a-z]+)(?=[!?.,]|$)")
_IN_TEXT = {
    Trait.ASKS: re.compile(r"\?[^.!]{0,120}$"),
    Trait.FIRST_PERSON: re.compile(r"\b(?:[Ii]|[Mm]y|[Ww]e|[Oo]ur)\b"),
    Trait.SAYS_WHEN: re.compile(
        r"(?i)\b(?=[12almnprstwy])(?:yesterday|today|tonight|tomorrow|ago|recently|since"
        r"|(?:last|next|this|past) (?:\w+day|week|month|year"
        r"|night|summer|winter|spring|fall|autumn|morning)|(?:years?|months?|weeks?) now|(?:19|20)\d\d|weekend)"
    ),
    Trait.NAMES: re.compile(r"[a-z] (?!I\b)[A-Z][a-z]+ ?[^!,.?]|\"[^\"]{3,40}\""),
}


@dataclass(frozen=True, slots=True)
class Chunk:
    part: str
    start: int
    stop: int
    passage: str
    label: str  # found by keyword too
    digest: str | None
    traits: int


def chunk_record(record: Record) -> Iterator[Chunk]:
    """At least one chunk. The first also stands for the title and the people."""
    heading = _heading(record)
    embedded = _embedded_count(record)
    for part in PARTS:
        text: str = getattr(record, part)
        spans = list(passage_spans(text)) or ([(0, 0)] if part == "text" else [])
        for index, (start, stop) in enumerate(spans):
            passage, is_own = text[start:stop], part == "text"
            meaning = embedding_text(record.kind, record.title, passage) if is_own and index < embedded else ""
            label = heading if is_own and index == 0 else record.author.name if is_own else ""
            traits = _traits(record, passage) if is_own and index == 0 else 0 if is_own else int(Trait.REPEATED)
            yield Chunk(part, start, stop, passage, label, content_hash(meaning) if meaning else None, traits)


def addressed_names(record: Record) -> list[str]:
    is_chat = is_between_people(record.kind, record.voice, record.author.name)
    return [ADDRESSED + name.lower() for name in _VOCATIVE.findall(record.text[:200])] if is_chat else []


def passage_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        stop = limit = min(start + MAX_CHARACTERS, len(text))
        if limit < len(text):
            cuts = (cut.match(text, start, limit) for cut in _CUTS)
            stop = next((found.end() for found in cuts if found), limit)
        if not text[start:stop].isspace():
            yield start, stop
        start = stop


def embedding_text(kind: str, title: str, passage: str) -> str:
    """A chat's title says little about any one message, and a photo's file name says nothing."""
    return " ".join((passage if kind in (Kind.MESSAGE, Kind.PHOTO) else f"{title[:200]} {passage}").split())


def _traits(record: Record, opening: str) -> int:
    found = [trait for trait, pattern in _IN_TEXT.items() if pattern.search(opening)]
    kinds = {Kind.MESSAGE: Trait.CHAT, Kind.EVENT: Trait.EVENT}
    found += [Trait.ASSISTANT] * (record.voice == Voice.ASSISTANT) + [Trait.BULK] * bool(record.details.get("bulk"))
    return sum(map(int, found)) + int(kinds.get(record.kind, 0))


def _embedded_count(record: Record) -> int:
    if record.details.get("bulk"):
        return _EMBEDDED_OF_BULK
    return _EMBEDDED_OF_ASSISTANT if record.voice == Voice.ASSISTANT else _EMBEDDED_OF_PEOPLE


def _heading(record: Record) -> str:
    people = (f"{party.name} {party.address}" for party in (record.author, *record.participants[:_MAX_PARTICIPANTS]))
    return "\n".join(
        [record.title, record.details.get("location", ""), *record.details.get("attachments", ()), *people]
    )
