"""What a backup holds. These models are the file format: a change that older files do not fit needs a new `FORMAT`."""

from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field
from sqlalchemy import Table

from connectors.contract import Kind, Party, Voice
from connectors.jsonl import canonical_uuid
from pipeline.store import tables

FORMAT = 1

_Id = Annotated[str, AfterValidator(canonical_uuid)]


class Entry(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Account(Entry):
    name: str
    kind: str


class Header(Entry):
    hitherto_backup: int = FORMAT
    user: str
    at: AwareDatetime
    identities: list[str]
    offered_identities: list[str]
    embedding_model: str | None
    accounts: list[Account]
    counts: dict[str, Annotated[int, Field(ge=0)]]  # of the lines in each section


class SavedRecord(Entry):
    id: _Id
    source: str
    external_id: str
    kind: Kind
    thread: str
    at: AwareDatetime
    position: int
    author_name: str
    author_address: str
    handles: list[str]
    voice: Voice
    title: str
    text: str
    quoted: str
    signature: str
    participants: list[Party]
    details: dict[str, Any]
    version: str
    fingerprint: str
    origins: list[str]
    filings: list[str] = []


class Vector(Entry):
    digest: _Id
    embedding: bytes  # big-endian 16-bit floats


class Listing(Entry):
    source: str
    thread: str
    version: str
    record_ids: list[_Id]
    mailed_by: str


class Import(Entry):
    source: str
    at: AwareDatetime


class ProfileVersion(Entry):
    version: int
    at: AwareDatetime
    text: str


class LlmAnswer(Entry):
    digest: _Id
    answer: str
    record_ids: list[_Id]


class Findings(Entry):
    record_id: _Id
    model: str
    found: dict[str, list[dict[str, str]]]


class Summary(Entry):
    source: str
    thread: str
    text: str
    thread_size: int
    record_ids: list[_Id]


class TrainedModel(Entry):
    folder: str
    base_model: str
    at: AwareDatetime
    record_ids: list[_Id]
    report: dict[str, Any]


class Tombstone(Entry):
    digest: _Id
    exclusion: str | None


class ForgottenPhrase(Entry):
    digest: str
    salt: str
    length: int
    checksum: int
    at: AwareDatetime


class Exclusion(Entry):
    id: str
    kind: str
    value: str


class Retention(Entry):
    source: str
    days: int


# In the order of the file. Records are first, since what else is restored depends on which of them are.
SAVED: dict[Table, type[Entry]] = {
    tables.records: SavedRecord,
    tables.vectors: Vector,
    tables.listings: Listing,
    tables.imports: Import,
    tables.profiles: ProfileVersion,
    tables.llm_answers: LlmAnswer,
    tables.findings: Findings,
    tables.summaries: Summary,
    tables.trained_models: TrainedModel,
    tables.tombstones: Tombstone,
    tables.forgotten_phrases: ForgottenPhrase,
    tables.exclusions: Exclusion,
    tables.retention: Retention,
}
IN_HEADER = (tables.users,)
REBUILT = (
    tables.pending, tables.chunks, tables.postings, tables.mentions, tables.claims, tables.facts, tables.questions,
)  # fmt: skip
# Sign-ins, and the state of work on one machine.
LEFT_OUT = (
    tables.accounts, tables.scopes, tables.entries, tables.holdings, tables.spending, tables.heartbeats,
    tables.backfills, tables.rejections, tables.uses, tables.llm_usage, tables.llm_state,
)  # fmt: skip
