"""Hitherto's own format: one record a line, for anything that has no connector."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, cast
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from connectors.contract import (
    STORED_ID,
    Account,
    Details,
    ExportFile,
    Item,
    Kind,
    Options,
    Party,
    Record,
    Rejected,
    Voice,
    content_hash,
)
from connectors.documents import Object, parse_line, read_lines
from connectors.jsonl_details import checked_details, storable_time

_LINES_TRIED = 5  # so that a damaged first line fails alone
_VOICES = {True: Voice.OWNER, False: Voice.OTHER, None: Voice.UNKNOWN}


class _Model(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Person(_Model):
    name: str = ""
    address: str = ""
    reply: str = ""

    def party(self) -> Party:
        return Party(self.name, self.address.lower(), self.reply)


def _spelled_out(person: object) -> object:
    return {"address" if "@" in person else "name": person} if isinstance(person, str) else person


def canonical_uuid(text: str) -> str:
    """Postgres reads other spellings too, under which one record would pass for two."""
    if str(UUID(text)) != text:
        raise ValueError("not a UUID in canonical form")
    return text


_Named = Annotated[_Person, BeforeValidator(_spelled_out)]


class _Line(_Model):
    at: datetime
    text: str
    id: str = ""
    source: Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")] = "jsonl"
    kind: Kind = Kind.MESSAGE
    thread: str = ""
    title: str = ""
    author: _Named = Field(default_factory=_Person)
    by_owner: bool | None = None
    by_assistant: bool = False
    participants: list[_Named] = Field(default_factory=list)
    quoted: str = ""
    end: Annotated[datetime, AfterValidator(storable_time)] | None = None
    location: str = ""
    signature: str = ""
    handles: list[str] = Field(default_factory=list)
    position: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None
    version: Annotated[str, Field(pattern=r"^[^\x00]*$")] | None = None
    details: Annotated[dict[str, Any], AfterValidator(checked_details)] = Field(default_factory=dict)
    stored_id: Annotated[str, AfterValidator(canonical_uuid)] = ""
    identities: list[Annotated[str, Field(max_length=500)]] = Field(default_factory=list)


def recognises(file: ExportFile) -> bool:
    if not file.head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
        return False
    *lines, rest = file.head.split(b"\n", _LINES_TRIED)
    if not lines and parse_line(rest) is None:  # one line may be longer than the head
        is_named = file.place.lower().endswith(".jsonl") or rest.startswith(b'{"stored_id"')
        return b'"at"' in rest and b'"text"' in rest and is_named
    return any({"at", "text"} <= (parse_line(line) or {}).keys() for line in (*lines, rest))


def read(file: ExportFile, options: Options) -> Iterator[Item]:
    at_once: Counter[str] = Counter()  # contents at the latest time, which is where repeats can be
    latest = None
    for found in read_lines(file):
        line = found if isinstance(found, Rejected) else _validated(*found)
        if isinstance(line, Rejected):
            yield line
            continue
        if line.identities:
            yield Account(tuple(line.identities))
        if line.at != latest:
            latest = line.at
            at_once.clear()
        content = content_hash(line.at.isoformat(), line.author.address or line.author.name, line.title, line.text)
        yield _record(line, line.id or f"{content}-{at_once[content]}", at_once.total(), options)
        at_once[content] += 1


def _validated(place: str, fields: Object) -> _Line | Rejected:
    try:
        return _Line.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        is_time = name in ("at", "end", "details.end", "details.created")
        hint = "; write it as 2026-03-02T09:15:00+01:00" if is_time else ""
        return Rejected(place, f"`{name}` is {'missing' if problem['type'] == 'missing' else 'not valid'}{hint}")


def _record(line: _Line, external_id: str, position: int, options: Options) -> Record:
    def aware(time: datetime) -> datetime:
        return time if time.tzinfo else time.replace(tzinfo=options.timezone)

    details = Details()
    if line.at.tzinfo is None:
        details["assumed_timezone"] = str(options.timezone)
    if line.kind == Kind.EVENT and not line.stored_id:
        details |= Details(end=aware(line.end or line.at).isoformat(), status="confirmed")
    if line.location:
        details["location"] = line.location
    key = f"{line.thread}/{external_id}".replace(STORED_ID, "\ufffd")  # no thread's name may pass for a stored id
    usual_version = "1" if line.id and not line.stored_id else ""  # under the same id, the later import wins
    return Record(
        source=line.source,
        key=STORED_ID + line.stored_id if line.stored_id else key,
        external_id=external_id,
        kind=line.kind,
        thread=line.thread or external_id,
        at=aware(line.at),
        author=line.author.party(),
        voice=Voice.ASSISTANT if line.by_assistant else _VOICES[line.by_owner],
        title=line.title,
        text=line.text,
        quoted=line.quoted,
        signature=line.signature,
        handles=tuple(line.handles),
        participants=tuple(person.party() for person in line.participants),
        position=position if line.position is None else line.position,
        version=usual_version if line.version is None else line.version,
        details=details | cast(Details, line.details),
    )
