"""What goes, and what must not, when accounts change or fail."""

from pipeline.store.console import run_query
from pipeline.sync.ledger import Ledger
from tests.exports import mail
from tests.live.fake_calendar_url import calendar_server
from tests.live.fake_gmail import FakeGmail
from tests.live.fake_google import error
from tests.live.fake_graph import failure, serving
from tests.live.fake_graph_mail import FakeMail
from tests.live.test_calendar_url import calendar, event

AHEAD, LONG_AGO = event("ahead", start="20261010T090000Z"), event("past", start="20260310T090000Z")
OTHER = event("other")


def events(memory):
    memory.sync(wait=1)
    query = "SELECT external_id, details ->> 'status' AS status, by_owner FROM records"
    return {tuple(row.values()) for row in run_query(memory.user, query) if row["external_id"] != "other"}


def titles(memory):
    return {record.title for record in memory.records()}


def test_a_deleted_event_that_an_export_holds_is_cancelled_until_it_is_restored(memory, tmp_path):
    (tmp_path / "export.ics").write_bytes(calendar(AHEAD))
    memory.ingest(tmp_path / "export.ics")
    with calendar_server(calendar(AHEAD, LONG_AGO, OTHER)) as server:
        memory.connect("calendar-url", url=server.url, whose="own")
        before = events(memory)
        server.body = calendar(OTHER)
        memory.sync()
        memory.ingest(tmp_path / "export.ics")
        assert events(memory) == {("ahead", "cancelled", True), ("past", "confirmed", True)}
        server.body = calendar(AHEAD, OTHER)
        assert events(memory) == before


def test_a_followed_calendar_leaves_the_owners_copy_alone(memory):
    with (
        calendar_server(calendar(AHEAD, OTHER)) as own,
        calendar_server(calendar(AHEAD, stamp="20260902T000000Z")) as theirs,
    ):
        memory.connect("calendar-url", url=own.url, whose="own")
        memory.connect("calendar-url", url=theirs.url, whose="followed")
        assert events(memory) == {("ahead", "confirmed", True), ("ahead", "confirmed", False)}
        own.body = calendar(OTHER)
        assert events(memory) == {("ahead", "confirmed", False)}


def test_a_broken_folder_holds_up_no_other(memory, tmp_path):
    with serving(FakeMail(), tmp_path) as graph:
        graph.add("old", "INBOX")
        memory.connect("outlook", **graph.answers)
        memory.sync()
        earlier, delta = titles(memory), graph._delta
        graph._delta = lambda prefer, folder, query: failure(500) if folder == "Filed" else delta(prefer, folder, query)
        graph.move("old", None)
        graph.add("deep", "Deep")
        assert memory.sync(wait=0.2)[0].error
        assert len(titles(memory) - earlier) == 1 and not titles(memory) & earlier


def test_mail_that_moves_to_a_new_folder_stays_while_it_cannot_be_fetched(memory, tmp_path):
    with serving(FakeMail(), tmp_path) as graph:
        for number in range(8):
            graph.add(f"m{number}", "INBOX")
        memory.connect("outlook", **graph.answers)
        memory.sync()
        graph.parents["New"], resource = None, graph.resource
        for number in range(8):
            graph.move(f"m{number}", "New")
        graph.resource = lambda prefer, steps, query: (
            failure(500) if steps[-1] == "$value" else resource(prefer, steps, query)
        )
        memory.sync(wait=3)
        assert len(titles(memory)) == 8


def test_a_relisting_that_is_begun_twice_misses_no_deletion(memory, monkeypatch):
    with FakeGmail() as gmail:
        ids = [gmail.add(mail("Hello", subject=str(number)).as_bytes()) for number in range(3)]
        memory.connect("gmail", **gmail.answers)
        memory.sync()
        gmail.expire_history()
        with monkeypatch.context() as patch:
            patch.delattr(Ledger, "turn_page")
            assert "AttributeError" in memory.sync(wait=0)[0].error
        gmail.delete(ids[0])
        memory.sync()
        assert titles(memory) == {"1", "2"}


def test_a_listing_that_can_never_end_backs_off(memory):
    with FakeGmail() as gmail:
        for number in range(3):
            gmail.add(mail(f"Number {number}").as_bytes())
        gmail.page_size, serve = 2, gmail.serve
        memory.connect("gmail", **gmail.answers)
        gmail.serve = lambda steps, query, *rest: (
            error(400, "invalidArgument") if "pageToken" in query else serve(steps, query, *rest)
        )
        assert "refuses to list" in memory.sync(wait=0)[0].error
