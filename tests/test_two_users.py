"""Every call, view, tool and page as one user, beside another whose every text is marked."""

import inspect
import json
import re

import pytest
from sqlalchemy import select

from pipeline import HithertoError, Memory
from pipeline.store import tables
from pipeline.store.console import VIEWS, run_query
from pipeline.web.app import ROUTES
from tests.exports import OWNER, mail, said, write_jsonl, write_mbox
from tests.page import client_for, submit
from tests.test_mcp import connected

THEIRS = re.compile("ushuaia|nuuk|vexworth", re.IGNORECASE)
QUERY = "Where do I live, and who wrote about the kettle?"


def live(memory, folder, homes, name):
    """Both lives have the same session, thread and message ids, and one mail in common."""
    folder.mkdir()
    memory.identify(*OWNER, f"{name}@example.com")
    for number, home in enumerate(homes):
        memory.add([said(f"I live in {home}.", f"2026-08-0{number + 1}", id="1")], session_id=f"s{number}")
    own = mail(f"The kettle of {name}.", sender=f"Ada {name} <ada@example.org>", Message_ID="<1@example.org>")
    write_mbox(folder / "a.mbox", [own, mail("A shared kettle.")])
    write_jsonl(folder / f"{name}.jsonl", {"at": "2026-01-01", "text": name}, "{damaged")
    memory.backfill(folder)
    (watched := folder / name).mkdir()
    memory.connect("folder", path=watched)
    memory.exclude(sender=f"{name}@spam.example")
    memory.retain("slack", 9)
    memory.remember(f"The spare key is with {name}.")
    memory.for_assistant().remember(f"The kayak is with {name}.")
    memory.consolidate()
    memory.context(QUERY, "s0")


def rows_of(memory):
    with memory.user.reader.connect() as connection:
        owned = (table for table in tables.metadata.sorted_tables if "owner" in table.c and table is not tables.uses)
        return [sorted(map(repr, connection.execute(select(t).where(t.c.owner == memory.user.id)))) for t in owned]


def refused(call, *arguments, **options):
    with pytest.raises(HithertoError) as error:
        call(*arguments, **options)
    return error.value


def library_calls(me, they, folder):
    fact, record, [question] = they.facts()[0].id, they.search("Nuuk")[0].id, they.questions()
    edit, [account], [exclusion] = they.edits()[0].id, they.sources(), they.exclusions()
    reads = "backfills rejected sources claims facts questions profile profile_versions entities threads status edits"
    reads += " exclusions retention identify consolidate sync retry_rejected allow_forgotten"
    return {name: getattr(me, name) for name in reads.split()} | {
        "records": lambda: list(me.records()),
        "search": lambda: [me.search(QUERY, 100), me.search("Nuuk Vexworth", person="Ada")],
        "context": lambda: me.context(QUERY, "s0"),
        "ask": lambda: me.ask(QUERY),
        "for_assistant": lambda: me.for_assistant(sources=["chat", "mail"]).during(None, None),
        "export": lambda: [me.export(form) for form in ("markdown", "json", "jsonl")],
        "record": lambda: refused(me.record, they.search("kettle of Vexworth")[0].id),
        "history": lambda: refused(me.history, fact),
        "correct": lambda: refused(me.correct, fact, "Rome"),
        "answer": lambda: refused(me.answer, question.id, "neither"),
        "undo": lambda: refused(me.undo, edit),
        "approve": lambda: refused(me.approve, edit),
        "include": lambda: refused(me.include, exclusion.id),
        "pause_source": lambda: type(refused(me.pause_source, account.name)),
        "settle_missing": lambda: type(refused(me.settle_missing, account.name, delete_records=True)),
        "remove_source": lambda: me.remove_source("folder", delete_records=True),
        "connect": lambda: me.connect("folder", path=folder / "Hartley"),
        "ingest": lambda: me.ingest(folder),
        "backfill": lambda: me.backfill(folder),
        "add": lambda: me.add([said("I live in Rome.", id="1")], session_id="s1"),
        "remember": lambda: me.remember("I'm vegetarian."),
        "rebuild": lambda: [me.rebuild("index"), me.consolidate()],
        "backup": lambda: me.backup(folder / "saved"),
        "restore": lambda: [me.restore(folder / "saved", replace=True), list(me.records())],
        "exclude": lambda: me.exclude(sender="ada@example.org"),
        "retain": lambda: me.retain("chat", 1, dry_run=True),
        "forget": lambda: [me.forget(record_id=record), me.forget("Vexworth"), me.forget(everything=True)],
    }


def pages(me, they):
    client, ids = client_for(me), [they.facts()[0].id, they.edits()[0].id, they.search("kettle of Vexworth")[0].id]
    for method, path, _ in ROUTES:
        for one in ids:
            if method == "GET":
                yield client.get(re.sub(r"\{\w+\}", one, path[1:])).text
            else:
                fields = dict.fromkeys(("id", "fact", "edit", "question", "record", "key", "fact_id", "record_id"), one)
                yield client.post(path[1:], data=fields | {"choice": "neither"}).text
    found = client.post("search", data={"query": "kettle"})
    assert "Hartley" in found.text
    yield found.text
    yield submit(client, client.post("forget", data={"matching": "shared kettle"}), "confirm").text


def tools(me, they):
    with connected(me) as assistant:
        assert len(assistant.tools) == 7
        yield assistant.reads(QUERY)
        yield assistant("remember", text="The user owns a canoe.")
        yield assistant("answer", fails=True, question_id=they.questions()[0].id, choice="neither")


def test_nothing_crosses(new_memory, tmp_path):
    me, they = new_memory(None), new_memory(None)
    live(they, tmp_path / "theirs", ["Ushuaia", "Nuuk"], "Vexworth")
    they.add([said("I live in Nuuk.", "2026-08-03")], session_id="only theirs")
    live(me, tmp_path / "mine", ["Lisbon", "Porto"], "Hartley")
    they.consolidate()
    before, calls = rows_of(they), library_calls(me, they, tmp_path / "mine")
    assert calls.keys() == {name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if name[0] != "_"}

    seen = [json.dumps(run_query(me.user, f"SELECT * FROM {view}")) for view in VIEWS]
    seen += [*tools(me, they), *pages(me, they), *(repr(call()) for call in calls.values())]

    assert "Porto" in " ".join(seen)
    assert not THEIRS.findall(" ".join(seen))
    assert rows_of(they) == before


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM public.records",
        "SELECT * FROM store.records",
        "SELECT set_config('role', 'hitherto', false)",
        "SELECT pg_read_file('PG_VERSION')",
        "DELETE FROM records RETURNING *",
        "WITH gone AS (DELETE FROM store.records RETURNING 1) SELECT * FROM gone",
    ],
)
def test_sql_neither_writes_nor_reads_beyond_its_user(memory, query):
    memory.add([said("Hello")])
    refused(run_query, memory.user, query)
    assert len(list(memory.records())) == 1
