from datetime import UTC, timedelta
from pathlib import Path

import pytest

from connectors.contract import Options, Record
from connectors.exports import read_export
from pipeline import HithertoError, Memory
from pipeline.ingest.source_names import BUILT_IN
from tests.conftest import NOW
from tests.exports import ME, OWNER, mail, said, statuses, write_mbox


def subjects(memory):
    return sorted(record.title for record in memory.records())


@pytest.fixture
def inbox(tmp_path):
    mails = [
        mail("Results", subject="clinic", sender="Dr Oyelaran <desk@mail.clinic.example>"),
        mail("Lunch?", subject="friend", sender="Ada <ada@notclinic.example>"),
    ]
    return write_mbox(tmp_path / "Inbox.mbox", mails)


@pytest.mark.parametrize(
    "sender", ["DESK@mail.clinic.example", "@clinic.example", "dr oyelaran", "X <desk@mail.clinic.example>"]
)
def test_an_excluded_sender_is_never_stored(memory, inbox, sender):
    memory.exclude(sender=sender)
    report = memory.ingest(inbox)
    assert (report.stored, report.skipped, report.omissions[0].reason) == (1, 1, "excluded")
    assert subjects(memory) == ["friend"]


def test_an_exclusion_removes_what_is_stored_and_can_be_ended(memory, inbox, hitherto):
    memory.ingest(inbox)
    assert hitherto("exclude", "--sender", "clinic.example", "--yes").stdout.startswith("1 record(s)")
    assert subjects(memory) == ["friend"]
    memory.include(memory.exclusions()[0].id)
    memory.ingest(inbox)
    assert subjects(memory) == ["clinic", "friend"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (2,)])
def test_a_mail_in_an_excluded_folder_stays_out_of_the_other_folders_too(memory, tmp_path, order):
    private = mail("Results", subject="private", Message_ID="<1@example.org>")
    paths = write_mbox(tmp_path / "Private.mbox", [private]), write_mbox(tmp_path / "All.mbox", [private, mail("Hi")])
    memory.exclude(folder="private")
    for index in order:
        memory.ingest((*paths, tmp_path)[index])
    assert subjects(memory) == ["Hello"]


def test_an_excluded_chat_is_never_stored(memory, tmp_path):
    for name in "Ada", "Support Group":
        (tmp_path / f"WhatsApp Chat with {name}.txt").write_text(f"13/03/2026, 10:00 - Ada: hi from {name}\n")
    memory.exclude(chat="support group")
    memory.exclude(chat="private-session")
    memory.ingest(tmp_path)
    memory.add([said("Hello")], session_id="private-session")
    assert [record.text for record in memory.records()] == ["hi from Ada"]


def test_an_exclusion_goes_on_working_when_its_name_is_forgotten(memory, inbox):
    memory.exclude(sender="Dr Oyelaran")
    memory.forget("Oyelaran")
    memory.allow_forgotten()
    memory.ingest(inbox)
    assert (memory.exclusions()[0].value, subjects(memory)) == ("[forgotten]", ["friend"])


def test_a_whole_path_is_refused_since_it_would_match_nothing(memory):
    with pytest.raises(HithertoError, match="name"):
        memory.exclude(folder="~/Notes/Private")


def test_records_go_when_their_retention_period_ends(memory, inbox):
    turns = [said("I have a cat.", "2026-01-01"), said("I live in Lisbon.", "2026-08-20")]
    memory.add(turns)
    memory.ingest(inbox)
    assert memory.retain("chat", 30).count == 1
    assert memory.add(turns).skipped == 1
    memory.consolidate()
    assert statuses(memory, "lives_in") == {"Lisbon": "current"}
    then = Memory(memory.user.name, now=NOW + timedelta(30))
    then.consolidate()
    assert (then.facts(), then.profile_versions(), subjects(then)) == ([], [], ["clinic", "friend"])
    then.retain("chat", None)
    assert (then.retention(), then.add(turns).stored) == ({}, 2)


def test_a_reply_keeps_no_quotation_of_an_excluded_sender(memory, tmp_path):
    memory.exclude(sender="clinic.example")
    memory.ingest(write_mbox(tmp_path / "a.mbox", [mail("Thanks.\n\n> Your results", To="desk@clinic.example")]))
    assert [(record.text.strip(), record.quoted) for record in memory.records()] == [("Thanks.", "")]


def test_a_retried_file_is_still_in_its_excluded_folder(memory, tmp_path):
    (tmp_path / "Private").mkdir()
    (tmp_path / "Private" / "WhatsApp Chat with Ada.txt").write_text("01/02/2026, 10:00 - Ada: hi\n")
    memory.exclude(folder="Private")
    assert memory.ingest(tmp_path).rejected == 1
    assert memory.retry_rejected(date_order="dmy").skipped == 1


def test_every_source_of_the_samples_can_be_named_before_it_is_imported():
    items = read_export(Path(__file__).parents[1] / "samples", Options(UTC, NOW))
    assert {item.source for item in items if isinstance(item, Record)} <= BUILT_IN


def test_an_exclusion_reaches_stored_labels_quotations_and_backups(memory, tmp_path):
    reply = mail("Thanks.\n\n> Levothyroxine", subject="reply", To="desk@clinic.example")
    labelled = mail("Results", subject="labelled", X_Gmail_Labels="Inbox,Health/Private")
    memory.ingest(write_mbox(tmp_path / "a.mbox", [reply, labelled]))
    memory.backup(tmp_path / "saved")
    assert memory.exclude(label="private").count == 1
    memory.exclude(sender="clinic.example")
    for _ in range(2):
        assert [(record.title, record.quoted) for record in memory.records()] == [("reply", "")]
        assert memory.search("Levothyroxine") == []
        memory.restore(tmp_path / "saved", replace=True)
    assert "restore" in memory.ingest(tmp_path / "saved").omissions[0].reason


def test_ending_an_exclusion_lets_nothing_forgotten_in(memory, tmp_path):
    (tmp_path / "a.md").write_text("The biopsy was benign.")
    (tmp_path / "Private").mkdir()
    (tmp_path / "Private" / "b.md").write_text("The biopsy was benign.")
    memory.ingest(tmp_path)
    memory.forget(record_id=next(record.id for record in memory.records() if record.title == "a"))
    (tmp_path / "a.md").rename(tmp_path / "renamed.md")
    assert memory.exclude(folder="Private").count == 1
    memory.include(memory.exclusions()[0].id)
    memory.ingest(tmp_path / "renamed.md")
    assert subjects(memory) == []


def test_a_reply_that_loses_its_quotation_keeps_its_facts(memory, tmp_path):
    memory.identify(*OWNER)
    reply = mail("I am allergic to peanuts.\n\n> Your results", sender=ME, To="desk@clinic.example")
    memory.ingest(write_mbox(tmp_path / "Sent.mbox", [reply]))
    memory.consolidate()
    memory.remember("I live in Lisbon.")
    assert memory.exclude(sender="clinic.example", dry_run=True).quotations == 1
    assert any(record.quoted for record in memory.records())
    memory.exclude(sender="clinic.example")
    assert not any(record.quoted for record in memory.records())
    assert (statuses(memory, "health"), len(memory.profile_versions())) == ({"peanuts": "current"}, 2)


def test_an_excluded_sender_is_not_quoted_from_a_group_thread(memory, tmp_path):
    memory.exclude(sender="clinic.example")
    text = "Thanks.\n\nOn 1 March 2026, Dr O <dr@clinic.example> wrote:\n> Your results"
    memory.ingest(write_mbox(tmp_path / "a.mbox", [mail(text, Cc="dr@clinic.example")]))
    assert [(record.text.strip(), record.quoted) for record in memory.records()] == [("Thanks.", "")]


def test_a_mail_that_gets_an_excluded_label_leaves_the_earlier_profiles(memory, tmp_path):
    memory.identify(*OWNER)
    memory.exclude(folder="Private")
    own = mail("I am allergic to peanuts.", sender=ME, To="ada@example.org", Message_ID="<1@example.com>")
    for folder, is_known in ("Sent", True), ("Private", False):
        memory.ingest(write_mbox(tmp_path / f"{folder}.mbox", [own]))
        memory.consolidate()
        assert any("peanuts" in version.text for version in memory.profile_versions()) == is_known
