"""The library's front door."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, partial
from typing import Any, Self, Unpack

from connectors.contract import DateOrder
from connectors.live.contract import Dialogue
from pipeline import stages, text
from pipeline.assistant import AssistantMemory
from pipeline.consolidate.current import current_facts
from pipeline.consolidate.fact import Change, Fact, Question
from pipeline.consolidate.profile import Profile
from pipeline.consolidate.stored import ProfileVersion, profile_versions
from pipeline.edits import log
from pipeline.edits.log import Edit, Editor
from pipeline.errors import HithertoError
from pipeline.extract.claim import Claim
from pipeline.extract.claims import stored_claims
from pipeline.forget import keeping_out
from pipeline.forget.forgetting import Forgetting, Forgotten, allow_again
from pipeline.ingest import backfills, exclusions, files, owner, rejections
from pipeline.ingest.backfills import Backfill
from pipeline.ingest.exclusions import Excluded, Exclusion
from pipeline.ingest.files import AnyPath
from pipeline.ingest.importer import Report, import_items
from pipeline.ingest.rejections import Rejection
from pipeline.ingest.source_names import known_source
from pipeline.ingest.turns import DEFAULT_SESSION, read_turns
from pipeline.portable.backup import Backup, write_backup
from pipeline.portable.export import export
from pipeline.portable.restore import restore_backup
from pipeline.query import answering, entities, overview, topics
from pipeline.query.answering import Answer
from pipeline.query.context import Context, build_context
from pipeline.query.entities import Entity
from pipeline.query.filters import Filters, Limits
from pipeline.query.hits import Hit
from pipeline.query.overview import Overview
from pipeline.query.records import Record, all_records, one_record
from pipeline.query.search import Search, search
from pipeline.query.topics import Thread
from pipeline.settings import load_settings
from pipeline.store import tables
from pipeline.store.scope import Scope
from pipeline.store.users import DEFAULT_USER, User, open_user
from pipeline.sync import sources
from pipeline.sync.schedule import sync_now
from pipeline.sync.sources import Source
from pipeline.vocabulary import Basis, Stage, Style


class Memory:
    """One user's memory. Writes commit on return, so `with` is optional. Threads may share one.

    `now` pins the clock, for tests and replays.
    """

    def __init__(self, user_id: str | None = None, *, now: datetime | None = None) -> None:
        if now is not None and now.tzinfo is None:
            raise HithertoError("`now` needs a time zone.")
        self._open = partial(open_user, load_settings(), DEFAULT_USER if user_id is None else str(user_id), now)
        self.user = self._open()

    @cached_property
    def user(self) -> User:
        """After the whole user has been forgotten, the next call begins afresh."""
        return self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Connections belong to a pool that the whole process shares."""

    def identify(self, *names: str, replace: bool = False) -> list[str]:
        """Add to the owner's names, addresses and handles, or replace them. Returns them all."""
        if not all(isinstance(name, str) for name in names):
            raise HithertoError('Give each name as an argument of its own: identify("Ada Byron", "ada@example.org").')
        return owner.identify(self.user, names, replace=replace)

    def ingest(
        self,
        path: AnyPath,
        *more: AnyPath,
        since: date | None = None,
        until: date | None = None,
        date_order: DateOrder | None = None,
        dry_run: bool = False,
        on_progress: files.OnProgress | None = None,
    ) -> Report:
        """Import files, folders and archives. They are searchable by keyword on return. Progress is in bytes."""
        request = files.Request.of(self.user, (path, *more), since, until, date_order)
        return files.FileImport(self.user, request).run(on_progress, dry_run=dry_run)

    def backfill(
        self,
        path: AnyPath,
        *more: AnyPath,
        since: date | None = None,
        until: date | None = None,
        date_order: DateOrder | None = None,
    ) -> Backfill:
        """Leave an import to the workers, or to `consolidate`. Asking for an unfinished one again resumes it."""
        return backfills.queue(self.user, files.Request.of(self.user, (path, *more), since, until, date_order))

    def backfills(self) -> list[Backfill]:
        return backfills.listed(self.user)

    def rebuild(self, stage: Stage | str) -> None:
        """Have the workers, or `consolidate`, make a stage's results again. Search goes on answering meanwhile."""
        if stage not in list(Stage):
            raise HithertoError(f"The stages are {', '.join(Stage)}.")
        stages.rebuild(self.user, Stage(stage))

    def rejected(self) -> list[Rejection]:
        """What imports could not read. Importing a file again replaces its entries."""
        return rejections.listed(self.user) + sources.rejected(self.user)

    def retry_rejected(self, *, date_order: DateOrder | None = None) -> Report:
        """Files are imported again now, and what came from live accounts with their next sync."""
        sources.want_again(self.user)
        return files.retry_rejected(self.user, date_order)

    def connect(self, kind: str, dialogue: Dialogue | None = None, **answers: object) -> Source:
        """Sign in to a live account with these answers, or through a dialogue. It ends with a test read."""
        return sources.connect(self.user, kind, dialogue or sources.Answers(answers))

    def sources(self) -> list[Source]:
        return sources.listed(self.user)

    def sync(self, wait: float = 120, *, on_turn: Callable[[], None] | None = None) -> list[Source]:
        """Sync every live account here, as workers do. It waits for services `wait` seconds in all."""
        sync_now(self.user, wait, on_turn)
        return self.sources()

    def pause_source(self, name: str, *, paused: bool = True) -> None:
        sources.pause(self.user, name, paused=paused)

    def remove_source(self, name: str, *, delete_records: bool = False) -> None:
        """Its sign-in is deleted. With `delete_records`, so are the records that came from nowhere else."""
        sources.remove(self.user, name, delete_records=delete_records)

    def settle_missing(self, name: str, *, delete_records: bool) -> None:
        """Decide on the many records that an account no longer lists."""
        sources.settle_missing(self.user, name, delete_records=delete_records)

    def add(self, messages: Iterable[Mapping[str, Any]], session_id: str | None = None) -> Report:
        """Store OpenAI-style messages. Each may also have `name`, `at` and `id`."""
        if isinstance(messages, str | Mapping):
            raise HithertoError('`add` takes a list of messages, such as [{"role": "user", "content": "Hello"}].')
        session = DEFAULT_SESSION if session_id is None else str(session_id)
        return import_items(self.user, read_turns(self.user, messages, session))

    def consolidate(self, on_progress: stages.OnProgress | None = None) -> None:
        """Run every pending backfill and stage here. Workers do the same on a schedule."""
        stages.run_all(self.user, on_progress)

    def search(self, query: str, top_k: int = 10, *, explain: bool = False, **limits: Unpack[Limits]) -> list[Hit]:
        """The best records first. With `explain`, each hit's `reasons` has the parts of its score."""
        return search(self.user, Search(query, top_k, Filters.of(self.user, **limits), explain)).hits

    def context(
        self,
        query: str,
        session_id: str | None = None,
        max_tokens: int = 2000,
        *,
        count_tokens: Callable[[str], int] = text.count_tokens,
        llm_seconds: float = 0,
        **limits: Unpack[Limits],
    ) -> Context:
        """The limits apply to the retrieved history. Give `count_tokens` to use your model's own tokenizer.

        With `llm_seconds`, the owner's LLM has that long to reword the query and follow up on what is found.
        """
        wanted = Search(query, filters=Filters.of(self.user, **limits))
        return build_context(
            self.user, wanted, None if session_id is None else str(session_id), max_tokens, count_tokens, llm_seconds
        )

    def ask(self, question: str, *, llm_seconds: float = 0, reply: answering.Reply | None = None) -> Answer:
        """From the owner's LLM, or from `reply`, a function from messages to text. With neither, only the context."""
        context = self.context(question, max_tokens=answering.CONTEXT_TOKENS, llm_seconds=llm_seconds)
        return answering.answer(self.user, question, context, reply)

    def records(self) -> Iterator[Record]:
        return all_records(self.user)

    def record(self, record_id: str) -> Record:
        return one_record(self.user, record_id)

    def claims(self) -> list[Claim]:
        with self.user.engine.connect() as connection:
            return stored_claims(connection, self.user, tables.claims.c.basis != Basis.CONFIRMATION)

    def facts(self, as_of: date | None = None) -> list[Fact]:
        """Facts in every status. With `as_of`, what was true on that day, given all the evidence there is now."""
        facts = current_facts(self.user).all()
        if as_of is None:
            return facts
        day = self.user.day_of(self.user.instant(as_of))
        return [then for fact in facts if (then := fact.as_of(day))]

    def history(self, fact_id: str) -> list[Change]:
        return current_facts(self.user).with_id(fact_id).history

    def questions(self) -> list[Question]:
        return current_facts(self.user).questions()

    def profile(self, max_tokens: int | None = None, style: Style | str = Style.DENSE) -> Profile:
        """The default budget is the setting `profile_tokens`."""
        if style not in list(Style):
            raise HithertoError(f"The styles are {' and '.join(Style)}.")
        return current_facts(self.user).profile(max_tokens, Style(style))

    def profile_versions(self, count: int | None = None) -> list[ProfileVersion]:
        """Newest first. One is stored whenever the profile changes."""
        with self.user.engine.connect() as connection:
            return profile_versions(connection, self.user, count)

    def entities(self, name: str | None = None) -> list[Entity]:
        """The most mentioned first. With `name`, those that have it as a name, an alias or a part of one."""
        return entities.find(self.user, name)

    def threads(self, count: int = 20, about: Entity | None = None) -> list[Thread]:
        """The latest conversations, each with its topics."""
        return topics.latest_threads(self.user, count, about)

    def status(self) -> Overview:
        return overview.overview(self.user)

    def remember(self, text: str) -> Edit:
        """What fits no attribute is kept as a note in the profile."""
        return Editor(self.user).remember(text)

    def correct(self, fact_id: str, value: str | None = None, *, ended: bool = False) -> Edit:
        """With no value, the fact was never true, or with `ended` it no longer is."""
        return Editor(self.user).correct(fact_id, value, ended=ended)

    def answer(self, question_id: str, choice: str | bool) -> Edit:
        """One of the question's `options` or, where none of several values is right, the right one."""
        return Editor(self.user).answer(question_id, choice)

    def edits(self) -> list[Edit]:
        """Newest first, with those of assistants."""
        return log.listed(self.user)

    def undo(self, edit_id: str) -> None:
        log.undo(self.user, edit_id)

    def approve(self, edit_id: str) -> Edit:
        """Make an assistant's edit the owner's own."""
        return Editor(self.user).approve(edit_id)

    def for_assistant(
        self, name: str = "assistant", *, sources: Iterable[str] | None = None, without_health: bool = False
    ) -> AssistantMemory:
        """With `sources`, facts and profile too are made from those alone."""
        names = [sources] if isinstance(sources, str) else sources
        chosen = None if names is None else frozenset(known_source(self.user, one) for one in names)
        return AssistantMemory(replace(self.user, scope=Scope(chosen, without_health)), name)

    def forget(
        self,
        matching: str | None = None,
        *,
        record_id: str | None = None,
        fact_id: str | None = None,
        source: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> Forgotten:
        """Remove records and all that was derived from them, for good."""
        forgetting = Forgetting(self.user, dry_run=dry_run)
        way, given = _only_one(
            matching=matching,
            record_id=record_id,
            fact_id=fact_id,
            source=source,
            everything="" if everything else None,
        )
        if way != "everything":
            ways = {"matching": forgetting.matching, "record_id": forgetting.record, "fact_id": forgetting.fact}
            return ways.get(way, forgetting.source)(given)
        forgotten = forgetting.everything()
        if not dry_run:
            del self.user
        return forgotten

    def allow_forgotten(self) -> None:
        """Let later imports and syncs store all that was forgotten."""
        allow_again(self.user)

    def exclude(
        self,
        *,
        sender: str | None = None,
        label: str | None = None,
        folder: str | None = None,
        chat: str | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """Keep these out from now on. A sender's or a chat's stored records go too."""
        kind, value = _only_one(sender=sender, label=label, folder=folder, chat=chat)
        return keeping_out.exclude(self.user, Exclusion.of(Excluded(kind), value), dry_run=dry_run)

    def exclusions(self) -> list[Exclusion]:
        return exclusions.listed(self.user)

    def include(self, exclusion_id: str) -> None:
        keeping_out.include(self.user, exclusion_id)

    def retain(self, source: str, days: int | None, *, dry_run: bool = False) -> Forgotten:
        """Keep a source's records for only so many days, or with None for ever."""
        return keeping_out.retain(self.user, source, days, dry_run=dry_run)

    def retention(self) -> dict[str, int]:
        return keeping_out.periods(self.user)

    def backup(self, path: AnyPath, *, overwrite: bool = False) -> Backup:
        return write_backup(self.user, path, overwrite=overwrite)

    def restore(self, path: AnyPath, *, replace: bool = False) -> Backup:
        """A user who holds anything is refused, unless that is to be replaced."""
        return restore_backup(self.user, path, replace=replace)

    def export(self, form: str, path: AnyPath | None = None, *, overwrite: bool = False) -> str | None:
        """The facts as markdown or json, or the records as jsonl. With no path it returns the text."""
        return export(self.user, form, path, overwrite=overwrite)


def _only_one(**arguments: str | None) -> tuple[str, str]:
    given = [(name, str(value)) for name, value in arguments.items() if value is not None]
    if len(given) != 1:
        raise HithertoError(f"Give exactly one of {', '.join(arguments)}.")
    return given[0]
