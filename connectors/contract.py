"""What every connector reads and yields."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import IO, Any, Literal, Protocol, Required, TypedDict, TypeVar, cast

DateOrder = Literal["dmy", "mdy", "ymd"]
STORED_ID = "\x00id:"  # begins the key of a record that was exported from a store; its id there follows


class Kind(StrEnum):
    MAIL = "mail"
    MESSAGE = "message"
    EVENT = "event"
    NOTE = "note"
    CONTACT = "contact"
    PHOTO = "photo"


class Voice(StrEnum):
    """What the export itself says about who wrote a record."""

    OWNER = "owner"  # sent mail, a prompt typed to an assistant
    UNKNOWN = "unknown"  # the owner's only if the author is one of the owner's names or addresses
    OTHER = "other"  # never the owner's, whatever the author is called: received mail, a subscribed calendar
    ASSISTANT = "assistant"


@dataclass(frozen=True, slots=True)
class Party:
    name: str = ""
    address: str = ""  # lower case
    reply: str = ""  # to an invitation: accepted, declined, tentative or needs-action

    def __reduce__(self) -> tuple[object, ...]:
        """Several times faster than the default, and a mail can have hundreds."""
        return Party, (self.name, self.address, self.reply)


class Card(TypedDict, total=False):
    """What a contact card says. Its subject is the record's author."""

    birthday: str  # 1990-04-14, or --04-14 where the year is unknown
    organisation: str
    role: str
    home: str  # the town of the home address, then its country if given


class Statement(TypedDict, total=False):
    """One thing that an edit says. It names a value and dates, never a derived row."""

    attribute: Required[str]
    value: Required[str]
    stance: Required[str]
    quote: Required[str]
    starts: str  # ISO dates
    ends: str
    details: dict[str, Any]


class EditDetails(TypedDict):
    action: str  # remember, correct or answer
    statements: list[Statement]


class Details(TypedDict, total=False):
    """What later stages read besides the text. Plain JSON; a key that does not apply is left out."""

    bulk: bool  # list or automatic mail
    dmarc_failed: bool
    in_reply_to: str
    attachments: list[str]  # file names
    markup: list[dict[str, Any]]  # schema.org objects in JSON-LD shape, whether the mail had JSON-LD or microdata

    end: str  # ISO instant; for an all-day event, the ISO date after its last day
    start_day: str  # ISO date, on all-day events only
    location: str
    status: str  # confirmed, tentative or cancelled
    rrule: str
    created: str  # ISO instant at which the event was entered or last changed
    calendar: str  # the calendar's name
    mailed_by: str  # the organiser, as an invitation names them, of an event that came by mail

    latitude: float  # where a photo was taken
    longitude: float
    card: "Card"
    memory: bool  # what an assistant noted about the owner: the weakest source of claims

    assumed_timezone: str  # where the export gives no zone
    do_not_remember: bool  # searchable, but no source of claims
    edit: "EditDetails"


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One mail, message, event occurrence, note, contact card or photo."""

    source: str  # mail, calendar, whatsapp and so on
    key: str  # unique within the source, and the same in every export that holds this record
    external_id: str  # the source's own id, else a hash of the content
    kind: Kind
    thread: str
    at: datetime  # aware
    author: Party
    voice: Voice
    # With an unknown voice, the record is the owner's if they identify as one of these. List only what no other author
    # in the export could go by. By default it is the author's address or, failing that, their name.
    handles: tuple[str, ...] = ()
    title: str = ""
    text: str = ""  # only what the author wrote
    quoted: str = ""  # quoted, forwarded and attached text
    signature: str = ""
    participants: tuple[Party, ...] = ()  # recipients or guests
    # Its labels and folders, as the owner knows them, with / between nested ones. For exclusions; not stored.
    filed_under: tuple[str, ...] = ()
    position: int = 0  # orders records of one thread that share a time
    # Compared as text: a changed record replaces the stored one unless its version is lower. Empty: never replaces.
    version: str = ""
    details: Details = field(default_factory=lambda: Details())


@dataclass(frozen=True, slots=True)
class Listing:
    """At this version a thread holds exactly these keys. Yielded before the thread's records.

    Other records of the thread that are no newer go, whichever export comes first: an abandoned branch of a
    conversation, the old dates of a series that was moved.
    """

    source: str
    thread: str
    version: str
    keys: frozenset[str]
    mailed_by: str = ""  # as in `Details`


@dataclass(frozen=True, slots=True)
class Account:
    """The export says whose it is: their addresses, full name and handles."""

    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Skipped:
    """Understood, and left out on purpose. Neither field holds message text."""

    place: str  # the file, and where in it
    reason: str


@dataclass(frozen=True, slots=True)
class Rejected:
    """Could not be read. Neither field holds message text."""

    place: str
    reason: str


Item = Record | Listing | Account | Skipped | Rejected
_Found = TypeVar("_Found")


class Export:
    """All the files of one import, across its folders and archives."""

    def __init__(self, files: Callable[[], Iterator["ExportFile"]] = lambda: iter(())) -> None:
        self._files = files
        self._surveys: dict[object, Any] = {}

    def survey(self, collect: Callable[[Iterator["ExportFile"]], _Found]) -> _Found:
        """What a module-level function makes of every file, worked out once for each import.

        For side files, which can come later or in another part. A file can be opened only until the next is taken.
        """
        if collect not in self._surveys:
            self._surveys[collect] = collect(self._files())
        return cast(_Found, self._surveys[collect])


@dataclass(frozen=True, slots=True)
class ExportFile:
    """A file on disk or inside an archive, already decompressed."""

    place: str  # its path, continued with / through any archives
    open: Callable[[], AbstractContextManager[IO[bytes]]]  # may be called again for a second pass
    head: bytes = b""  # its first 64 KiB
    modified: datetime | None = None  # as the disk or the archive has it; copying can change it
    export: Export = field(default_factory=Export)

    @property
    def steps(self) -> list[str]:
        """The folders and archives around it, then its name."""
        return self.place.split("/")


@dataclass(frozen=True, slots=True)
class Options:
    timezone: tzinfo  # for times that carry none
    now: datetime  # bounds endless recurrence
    date_order: DateOrder | None = None  # for dates that can be read either way


class Connector(Protocol):
    """A module that reads one format."""

    def recognises(self, file: ExportFile) -> bool:
        """Decide quickly, from `file.head`. Only where content cannot tell may the name."""

    def read(self, file: ExportFile, options: Options) -> Iterator[Item]: ...


def is_between_people(kind: str, voice: str, author_name: str) -> bool:
    """Whether a record is a chat message, and not a turn with an assistant, where the owner has only a role."""
    return (
        kind == Kind.MESSAGE and voice != Voice.ASSISTANT and (voice != Voice.OWNER or author_name not in ("", "user"))
    )


def content_hash(*parts: str) -> str:
    return hashlib.blake2b("\x1f".join(parts).encode(errors="surrogatepass"), digest_size=16).hexdigest()
