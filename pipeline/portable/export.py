"""The memory in forms that other programs read."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import date
from typing import Any, cast

from connectors.contract import Voice
from pipeline.consolidate.current import current_facts
from pipeline.consolidate.profile import build_profile, inert
from pipeline.errors import HithertoError
from pipeline.ingest.files import AnyPath
from pipeline.portable.backup import saved_entries, snapshot
from pipeline.portable.destination import destination, whole_file
from pipeline.portable.sections import SavedRecord
from pipeline.store.tables import records
from pipeline.store.users import User
from pipeline.text import one_line

_VOICE_FIELDS = {
    Voice.OWNER: {"by_owner": True},
    Voice.OTHER: {"by_owner": False},
    Voice.ASSISTANT: {"by_assistant": True},
    Voice.UNKNOWN: {},  # the handles decide
}
_FILE_IMPORT = re.compile(r"(?<![^\W_])@")  # some agents read the file that follows an @ into their prompt
_UNESCAPED_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def export(user: User, form: str, path: AnyPath | None = None, *, overwrite: bool = False) -> str | None:
    """Returns the text if there is no path."""
    pieces = exported(user, form)
    if path is None:
        return "".join(pieces)
    with whole_file(destination(user, path, overwrite=overwrite), overwrite=overwrite) as draft:
        draft.writelines(piece.encode() for piece in pieces)
    return None


def exported(user: User, form: str) -> Iterator[str]:
    """The text, piece by piece."""
    if form not in _WRITERS:
        raise HithertoError(f"The forms are {', '.join(_WRITERS)}.")
    return _WRITERS[form](user)


def _markdown(user: User) -> Iterator[str]:
    current, today = current_facts(user), user.today()
    facts = [replace(fact, value=_inert(fact.value)) for fact in current.all()]
    yield f"# About the user\n\nAs of {today}, from Hitherto. Each line ends with its source and that source's date.\n"
    yield f"\n## Profile\n\n{build_profile(facts, today, sys.maxsize).text or 'Nothing is known yet.'}\n"
    if questions := current.questions():
        yield "\n## Open questions, to ask the user\n\n"
        yield from (f"- {_inert(question.text)}\n" for question in questions)


def _inert(text: str) -> str:
    return _FILE_IMPORT.sub("＠", inert(one_line(text)))


def _json(user: User) -> Iterator[str]:
    current = current_facts(user)
    with user.reader.connect() as connection:
        identities = user.identities(connection)
    whole = {
        "user_id": user.name,
        "as_of": user.today(),
        "identities": identities,
        "profile": current.profile(user.settings.profile_tokens).text,
        "facts": list(map(asdict, current.all())),
        "questions": [vars(one) | {"facts": [fact.id for fact in one.facts]} for one in current.questions()],
    }
    yield _as_json(whole, indent=2)


def _jsonl(user: User) -> Iterator[str]:
    with snapshot(user) as connection:
        identities = user.identities(connection)
        for saved in saved_entries(connection, user, records):
            yield _as_json(_line(cast(SavedRecord, saved), identities))
            identities = []  # once is enough


def _line(saved: SavedRecord, identities: list[str]) -> dict[str, Any]:
    line = {"stored_id": saved.id, "at": saved.at, "text": saved.text, "position": saved.position}
    optional = saved.model_dump(exclude={*line, "id", "voice", "fingerprint", "origins"})
    optional["id"] = optional.pop("external_id")
    optional["author"] = {"name": optional.pop("author_name"), "address": optional.pop("author_address")}
    optional["identities"] = identities
    return line | _VOICE_FIELDS[saved.voice] | {name: value for name, value in optional.items() if value}


def _as_json(value: object, indent: int | None = None) -> str:
    """Readable in any script, and safe to print."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=_iso)
    return _UNESCAPED_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def _iso(moment: date) -> str:
    return moment.isoformat()


_WRITERS: dict[str, Callable[[User], Iterator[str]]] = {"markdown": _markdown, "json": _json, "jsonl": _jsonl}
