import pytest

from connectors.contract import Rejected, Voice
from connectors.live.contract import CursorExpired, NeedsPerson, Unavailable, Wait
from connectors.live.microsoft import mail
from connectors.mail.filing import Filing
from connectors.mail.message import read_mail
from tests.live.direct import OPTIONS
from tests.live.fake_graph import DROP, NOT_FOUND, OWNER, Follower, failure, serving
from tests.live.fake_graph_mail import FakeMail, mime

INBOX = "received:INBOX"


@pytest.fixture
def graph(tmp_path):
    with serving(FakeMail(), tmp_path) as fake:
        yield fake


@pytest.fixture
def account(graph):
    return Follower(mail, graph.answers)


def titles(records):
    return sorted(record.title for record in records)


def test_roles_come_from_well_known_names(graph, account):
    for folder in graph.parents:
        graph.add(folder, folder)
    graph.add("draft", "INBOX", isDraft=True)
    graph.add("mine", "SENTITEMS", mime("mine", OWNER))
    graph.add("filed", "Deep", mime("filed", OWNER))
    graph.add("forged", "Deep", b"X-A: b\r\n c\r\nReceived: from a by b\r\n" + mime("forged", OWNER))
    assert {record.title: record.voice for record in account.sync()} == {
        **dict.fromkeys(("SENTITEMS", "mine"), Voice.OWNER),
        **dict.fromkeys(("INBOX", "Filed", "Deep", "forged"), Voice.OTHER),
        "filed": Voice.UNKNOWN,
    }
    assert list(account.cursors) == ["sent:SENTITEMS", INBOX, "other:Filed", "other:Deep"]


def test_pages_are_followed_and_keys_are_those_of_an_export(graph, account):
    graph.page_size = 23
    for one in ("a/+=", "A/+=", *map(str, range(23))):
        graph.add(one, "INBOX")
    exported = {
        record.key for content in graph.contents.values() for record in read_mail(content, "", Filing(), OPTIONS)
    }
    assert {record.key for record in account.sync()} == exported


def test_replays_and_partial_updates_cost_one_request(graph, account):
    graph.add("a", "INBOX")
    account.sync()
    graph.log += [("INBOX", graph.mails["a"]), ("INBOX", {"id": "a", "isRead": True})]
    graph.requests.clear()
    account.spent.clear()
    with account.session() as session:
        (entry,) = session.changes(INBOX, account.cursors[INBOX]).entries
    assert (entry.stamp, entry.at, len(graph.requests), account.spent) == ("", 1785751201, 1, [1])


def test_mail_is_filed_under_its_folders_and_categories(graph, account):
    graph.names = {"Filed": "Health", "Deep": "Ärzte"}
    graph.add("a", "Deep")
    assert [record.filed_under for record in account.sync()] == [("Health/Ärzte",)]
    graph.categorise("a", "Red", "Private")
    assert [record.filed_under for record in account.sync()] == [("Health/Ärzte", "Private", "Red")]


def test_moves_and_deletions(graph, account):
    for one in ("back", "deleted", "filed", "junk"):
        graph.add(one, "INBOX")
    account.sync()
    graph.report_removed("back", "INBOX")
    graph.report_removed("unknown", "INBOX")
    graph.move("deleted", None)
    graph.move("filed", "Deep")
    graph.move("junk", "JUNKEMAIL")
    assert titles(account.sync()) == ["back", "filed"]
    graph.move("junk", "INBOX")
    assert titles(account.sync()) == ["back", "filed", "junk"]


def test_what_failures_of_a_listing_mean(graph, account):
    account.sync()
    for answer, error in [
        (failure(410), CursorExpired),
        (failure(400, "SyncStateNotFound"), CursorExpired),
        (NOT_FOUND, CursorExpired),
        (failure(403), NeedsPerson),
        (failure(404, "MailboxNotEnabledForRESTAPI"), NeedsPerson),
        (failure(429), Wait),
        (failure(503, Retry_After="5"), Wait),
        (failure(500), Unavailable),
        (DROP, Unavailable),
        ((200, {}, b"<html>"), Unavailable),
        ((200, {}, {"value": []}), Unavailable),
        ((200, {}, {"@odata.deltaLink": f"{graph.url}/v1.0/me"}), Unavailable),
    ]:
        graph.faults = [("delta", answer)]
        with account.session() as session, pytest.raises(error) as raised:
            session.changes(INBOX, account.cursors[INBOX])
        assert "private" not in str(raised.value)
        assert "127.0.0.1" not in str(raised.value)


def test_a_token_goes_only_to_the_endpoint(graph, account):
    elsewhere = f"{graph.url}/v1.0.elsewhere/me"
    graph.faults = [("delta", (200, {}, {"value": [], "@odata.nextLink": elsewhere}))]
    graph.faults.append(("delta", (302, {"Location": elsewhere}, {})))
    with account.session() as session:
        for cursor in (None, None, {"link": elsewhere}):
            with pytest.raises(Unavailable):
                session.changes(INBOX, cursor)
    assert not any("elsewhere" in request for request in graph.requests)


def test_a_failed_check_removes_nothing(graph, account):
    graph.add("a", "INBOX")
    account.sync()
    graph.report_removed("a", "INBOX")
    graph.faults = [("messages/a", failure(429, Retry_After="2.128"))]
    with pytest.raises(Wait) as raised:
        account.sync()
    assert raised.value.seconds == 2.128
    for where, answer in [("messages/a", failure(500)), ("messages/a", (404, {}, "")), ("junkemail", NOT_FOUND)]:
        graph.faults = [(where, answer)]
        with pytest.raises(Unavailable):
            account.sync()
    assert titles(account.sync()) == ["a"]


def test_one_bad_mail_costs_only_itself(graph, account, monkeypatch):
    monkeypatch.setattr(mail, "MAX_MAIL_BYTES", 1000)
    for one in ("part", "value", "denied", "gone", "good", "slow"):
        graph.add(one, "INBOX")
    graph.add("junk", "JUNKEMAIL")
    graph.add("large", "INBOX", mime("large", text="x" * 1000))
    graph.faults = [("/part", failure(500)), ("value/$value", failure(500)), ("denied/$value", failure(403))]
    graph.faults += [("gone/$value", NOT_FOUND), ("slow/$value", failure(504))]
    fetched = {}
    with account.session() as session, pytest.raises(Unavailable):
        for one in session.fetch(INBOX, ["part", "value", "denied", "gone", "junk", "large", "good", "slow"]):
            fetched[one.id] = one
    assert {one for one in fetched if fetched[one].failed} == {"part", "value", "denied", "junk", "slow"}
    assert not fetched["gone"].items
    assert isinstance(fetched["large"].items[0], Rejected)
    assert titles(fetched["good"].items) == ["good"]


def test_a_mailbox_reaches_the_records(graph, memory):
    graph.add("a", "INBOX")
    graph.add("b", "INBOX")
    graph.add("mine", "SENTITEMS", mime("mine", OWNER))
    memory.connect("outlook", **graph.answers)
    graph.faults = [("a/$value", DROP), ("INBOX/messages/delta", failure(503))]
    memory.sync(wait=5)
    assert titles(memory.records()) == ["a", "b", "mine"]
    graph.move("a", "Deep")
    graph.move("b", "DELETEDITEMS")
    graph.faults = [("SENTITEMS/messages/delta", failure(410))]
    (source,) = memory.sync(wait=5)
    assert (source.state, titles(memory.records())) == ("ok", ["a", "mine"])
