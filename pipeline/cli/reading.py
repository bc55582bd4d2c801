"""Commands that get something out."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.cli.options import Json, LLMSeconds, MaxTokens, User, day_option, open_memory
from pipeline.cli.output import print_json, print_table, say
from pipeline.errors import HithertoError
from pipeline.text import folded, one_line
from pipeline.vocabulary import Attribute, Status, Style

if TYPE_CHECKING:
    from pipeline.consolidate.fact import Fact, Question
    from pipeline.memory import Memory

Query = Annotated[list[str], typer.Argument(help="Words, or a question.")]
_NO_FACTS = "No facts yet. `hitherto status` shows what is imported and what is waiting."


Since = Annotated[date | None, day_option("The first day.")]
Until = Annotated[date | None, day_option("The last day.")]
Sources = Annotated[list[str] | None, typer.Option(help="Such as mail or calendar. `status` lists yours.")]
Person = Annotated[str | None, typer.Option(help="Only records from, to or about this person.")]
Topic = Annotated[str | None, typer.Option(help="Only threads in which these words occur.")]


def search(
    query: Query,
    top_k: Annotated[int, typer.Option(min=1, help="How many records.")] = 10,
    since: Since = None,
    until: Until = None,
    source: Sources = None,
    person: Person = None,
    topic: Topic = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each hit ranks where it does.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Find records by keyword and by meaning."""
    memory = open_memory(user)
    hits = memory.search(
        " ".join(query),
        top_k,
        explain=explain,
        since=since,
        until=until,
        sources=_known(memory, source),
        person=person,
        topic=topic,
    )
    if json:
        print_json(hits)
        return
    rows = [
        [memory.user.day_of(hit.at), hit.source, hit.author, one_line(hit.title, 60)]
        + [f"(outdated: {hit.outdated}) " * bool(hit.outdated) + one_line(hit.text, 300)]
        + [", ".join(f"{name} {share:+}" for name, share in hit.reasons.items())] * explain
        for hit in hits
    ]
    print_table(["Date", "Source", "Author", "Title", "Passage", *["Why"] * explain], rows, "Nothing found.")


def context(
    query: Query,
    session: Annotated[str | None, typer.Option(help="Whose recent turns to include.")] = None,
    max_tokens: MaxTokens = 2000,
    llm_seconds: LLMSeconds = 0,
    since: Since = None,
    until: Until = None,
    source: Sources = None,
    person: Person = None,
    topic: Topic = None,
    user: User = None,
    json: Json = False,
) -> None:
    """Print the prompt text for an assistant: profile, retrieved history and recent turns."""
    memory = open_memory(user)
    found = memory.context(
        " ".join(query),
        session,
        max_tokens,
        llm_seconds=llm_seconds,
        since=since,
        until=until,
        sources=_known(memory, source),
        person=person,
        topic=topic,
    )
    print_json(found) if json else say(found)


def profile(
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The budget. The default is a setting.")] = None,
    style: Annotated[Style, typer.Option(help="A list, or sentences.")] = Style.DENSE,
    diff: Annotated[bool, typer.Option("--diff", help="Show what the last change was.")] = False,
    user: User = None,
    json: Json = False,
) -> None:
    """Print the profile as Markdown."""
    memory = open_memory(user)
    if not diff:
        found = memory.profile(max_tokens, style)
        print_json(found) if json else say(
            found.text or ("Nothing fits this profile. See `hitherto facts`." if memory.facts() else _NO_FACTS)
        )
        return
    versions = memory.profile_versions(2)
    texts = [*(version.text for version in versions), "", ""]
    new, old = ([line for line in text.splitlines() if line.startswith("- ")] for text in texts[:2])
    removed, added = [line[2:] for line in old if line not in new], [line[2:] for line in new if line not in old]
    if json:
        print_json({"at": versions[0].at if versions else None, "removed": removed, "added": added})
    elif versions:
        heading = f"Version {versions[0].version}, {memory.user.day_of(versions[0].at)}"
        say("\n".join([heading, *(f"- {line}" for line in removed), *(f"+ {line}" for line in added)]))
    else:
        say(_NO_FACTS)


def why(
    fact: Annotated[list[str], typer.Argument(help="A fact's id, or words of its value.")],
    user: User = None,
    json: Json = False,
) -> None:
    """Show the quotations behind a fact, and the rule that decided it."""
    from pipeline.consolidate.wording import period

    wanted = folded(" ".join(fact))
    known = open_memory(user).facts()
    found = [one for one in known if one.id == wanted] or [one for one in known if wanted in folded(one.value)]
    if not found:
        raise HithertoError("No fact has that id or value. `hitherto facts` lists them.")
    if json:
        print_json(found)
        return
    for one in found:
        say(f"{one.id}  {one.attribute}: {one.value}, {one.status}{' but disputed' * one.disputed}  {period(one)}\n")
        print_table(
            ("Date", "Source", "Basis", "Quotation"), [(e.at.date(), e.source, e.basis, e.quote) for e in one.evidence]
        )
        say()
        print_table(
            ("Date", "Became", "Because"), [(change.on, change.status, change.reason) for change in one.history]
        )
        say()


def facts(
    as_of: Annotated[date | None, day_option("What was true on that day.")] = None,
    attribute: Annotated[Attribute | None, typer.Option(metavar="NAME", help="Such as lives_in or trip.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only facts in this status.")] = None,
    user: User = None,
    json: Json = False,
) -> None:
    """List facts in every status, with their evidence."""
    found = [
        f for f in open_memory(user).facts(as_of) if attribute in (None, f.attribute) and status in (None, f.status)
    ]
    print_json(found) if json else print_facts(found)


def sql(query: Annotated[str, typer.Argument(help="One SELECT.")], user: User = None, json: Json = False) -> None:
    """Query the views, read-only: records, claims, facts, questions, entities, profiles, sync_status."""
    from pipeline.store.console import run_query

    rows = run_query(open_memory(user).user, query)
    print_json(rows) if json else print_table(
        list(rows[0]) if rows else (), (list(r.values()) for r in rows), "No rows."
    )


def _known(memory: "Memory", sources: list[str] | None) -> list[str] | None:
    from pipeline.ingest.source_names import known_source

    return [known_source(memory.user, name) for name in sources] if sources else None


def print_facts(found: list["Fact"]) -> None:
    from pipeline.consolidate.wording import cited, period

    rows = [
        (f.id, f.attribute, f.value, f.status + " (disputed)" * f.disputed, period(f), cited(f.best_evidence))
        for f in found
    ]
    print_table(("Id", "Attribute", "Value", "Status", "When", "Evidence"), rows, _NO_FACTS)


def print_questions(found: list["Question"]) -> None:
    rows = [(one.id, one.text, " / ".join(one.options)) for one in found]
    print_table(("Id", "Question", "Answers"), rows, "No open questions.")
