"""The entities stage: people from headers, and people, places and organisations from text."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete

from connectors.contract import Kind, is_between_people
from pipeline.extract.places import Places, load_places
from pipeline.extract.reading import TITLES
from pipeline.store import downloads
from pipeline.store.database import among, copy_rows
from pipeline.store.pending import StoredRecord
from pipeline.store.tables import mentions
from pipeline.store.users import User
from pipeline.text import one_line, words

READ_CHARACTERS = 1000  # of each record; the name model reads about 10,000 words a second
_MAX_PARTICIPANTS = 30
_KINDS = {"PERSON": "person", "ORG": "organisation", "GPE": "place", "LOC": "place"}
_NAME = re.compile(r"[^\W\d_a-z][\w&.'’-]+(?: [\w&.'’-]+){0,4}")
_CAPITAL_IN_SENTENCE = re.compile(r"[\w,] +(?!I\b)[^\W\d_a-z]")

_LEGAL_FORMS = {"inc", "ltd", "llc", "plc", "gmbh", "corp", "corporation", "co", "limited", "ag", "sa"}
_one_at_a_time = threading.Lock()  # the end of a memory zone frees words that another thread still uses


class _Mention(NamedTuple):
    kind: str
    key: str
    address: str
    name: str
    within: tuple[str, ...] = ()


@cache
def _name_model(cache_folder: Path) -> Any:
    import spacy

    package = downloads.unpacked(cache_folder / "names-3.8", "spacy-model-en_core_web_sm 3.8.*")
    folder = next(package.glob("site-packages/en_core_web_sm/en_core_web_sm-*"))
    return spacy.load(folder, exclude=["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])


def load_entity_models(user: User) -> tuple[Any, Places]:
    return _name_model(user.settings.cache), load_places(user.settings.cache)


def extract_entities(connection: Connection, user: User, batch: Sequence[StoredRecord]) -> None:
    model, places = load_entity_models(user)
    rows = {}
    with _one_at_a_time, model.memory_zone():  # or its vocabulary grows with every new word
        for record, document in zip(batch, model.pipe(map(text_to_read, batch), batch_size=64), strict=True):
            for mention in (*_named(document, places), *_people(record)):
                identity = user.id, record.id, mention.kind, mention.key[:200], mention.address[:200]
                rows[identity] = (*identity, one_line(mention.name, 200), list(mention.within))
    of_batch = among(mentions.c.record_id, (record.id for record in batch))
    connection.execute(delete(mentions).where(mentions.c.owner == user.id, of_batch))
    copy_rows(connection, mentions, ("owner", "record_id", "kind", "key", "address", "name", "within"), rows.values())


def person_key(name: str) -> str:
    """The same for "Dr Ada M. Byron" and "Byron, Ada". A space in it marks a full name."""
    bare = re.sub(r"\(.*?\)|\S*@\S*", " ", name)
    return " ".join(sorted(word for word in words(bare) if len(word) > 1 and word not in TITLES))


def text_to_read(record: StoredRecord) -> str:
    if record.details.get("bulk") or record.kind == Kind.CONTACT:  # a card's labels would pass for names
        return ""
    heading = [record.title, record.details.get("location", "")] if record.kind == Kind.EVENT else []
    lines = "\n".join([*heading, record.text[:READ_CHARACTERS]])[:READ_CHARACTERS]
    return " ".join(lines.split()) if _CAPITAL_IN_SENTENCE.search(lines) else ""


def _people(record: StoredRecord) -> Iterator[_Mention]:
    if record.details.get("bulk"):
        return
    is_role = record.kind == Kind.MESSAGE and not is_between_people(record.kind, record.voice, record.author_name)
    author = [] if is_role else [{"name": record.author_name, "address": record.author_address}]
    for party in author + record.participants[:_MAX_PARTICIPANTS]:
        if name := party["name"] or party["address"]:
            yield _Mention("person", person_key(name) or ("" if party["address"] else name), party["address"], name)


def _named(document: Any, places: Places) -> Iterator[_Mention]:
    for entity in document.ents:
        name = re.sub(r"^the |['’]s$", "", entity.text)
        if (kind := _KINDS.get(entity.label_)) and _NAME.fullmatch(name):
            if (kind == "person" and (key := person_key(name))) or (
                kind == "organisation" and (key := " ".join(word for word in words(name) if word not in _LEGAL_FORMS))
            ):
                yield _Mention(kind, key, "", name)
            elif kind == "place" and (place := places.likeliest(name)):
                yield _Mention(kind, place.key, "", name, tuple(outer.title() for outer in place.within))
