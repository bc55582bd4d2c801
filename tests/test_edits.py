import subprocess
from datetime import timedelta

import pytest

from pipeline import HithertoError, Memory
from pipeline.vocabulary import Stage
from tests.conftest import COMMAND, NOW
from tests.exports import OWNER, flight, mail, moment, said, statuses, write_ics, write_mbox


def tell(memory, text, at, session="s"):
    memory.add([said(text, at)], session_id=f"{session}{at}")
    memory.consolidate()


def fact(memory, value):
    [found] = [one for one in memory.facts() if value in one.value and one.status != "dropped"]
    return found


def later(memory, days):
    return Memory(memory.user.name, now=NOW + timedelta(days))


@pytest.fixture
def disputed(memory):
    tell(memory, "I live in Lisbon.", "2026-08-01")
    tell(memory, "I live in Porto.", "2026-08-10")
    return memory


@pytest.fixture
def booked(memory, tmp_path):
    memory.identify(*OWNER)
    legs = [flight("LHR", "BKK", "2026-11-02T10:00:00Z"), flight("BKK", "LHR", "2026-11-12T10:00:00Z")]
    memory.ingest(write_mbox(tmp_path / "inbox.mbox", [mail("Your flights", markup=legs, at="2026-08-01")]))
    memory.consolidate()
    return memory


def test_an_edit_shows_at_once_and_outranks_older_evidence_whenever_that_is_imported(memory):
    tell(memory, "I live in Lisbon.", "2026-08-30")
    edit = memory.remember("I live in Porto")
    assert edit.understood == ["Lives in: Porto"]
    assert "Lives in: Porto (the user's edit 2026-09-01)" in str(memory.profile())
    tell(memory, "I live in Madrid.", "2026-08-31")
    assert statuses(memory, "lives_in") == {"Lisbon": "past", "Madrid": "past", "Porto": "current"}
    assert memory.questions() == []


def test_edits_survive_every_rebuild(disputed):
    disputed.answer(disputed.questions()[0].id, "Porto")
    disputed.remember("The spare key is under the blue pot.")
    disputed.correct(fact(disputed, "Porto").id, "Braga")
    before = disputed.facts()
    for stage in Stage:
        disputed.rebuild(stage)
        disputed.consolidate()
    assert disputed.facts() == before
    assert statuses(disputed, "lives_in") == {"Lisbon": "dropped", "Porto": "dropped", "Braga": "current"}


def test_a_real_change_that_comes_later_gets_through(memory):
    memory.remember("I live in Porto.")
    then = later(memory, 20)
    tell(then, "I just moved to Berlin!", "2026-09-20")
    assert statuses(then, "lives_in") == {"Porto": "past", "Berlin": "current"}


def test_what_fits_no_attribute_is_a_note(memory):
    memory.remember("I'm vegetarian. The spare key is under the blue pot.")
    assert statuses(memory, "diet") == {"vegetarian": "current"}
    assert "### Notes\n- Note: The spare key is under the blue pot." in str(memory.profile())
    memory.correct(fact(memory, "spare key").id, "The spare key is with the neighbour.")
    assert "blue pot" not in str(memory.profile())
    assert "neighbour" in str(memory.profile())


def test_a_secret_is_redacted_in_an_edit_too(memory):
    memory.remember("The wifi password is hunter2hunter2")
    assert "hunter2" not in repr((memory.edits(), memory.facts(), list(memory.records())))


def test_a_correction_keeps_the_dates_and_marks_the_old_evidence(memory):
    tell(memory, "I moved to Lisbon in March.", "2026-06-01")
    wrong = fact(memory, "Lisbon")
    memory.correct(wrong.id, "Porto")
    assert fact(memory, "Porto").valid_from == wrong.valid_from
    assert memory.history(wrong.id)[-1].reason == "corrected by you"
    assert all(hit.outdated for hit in memory.search("Lisbon", sources=["chat"]))


def test_correcting_an_old_home_leaves_the_present_one_alone(memory):
    tell(memory, "I live in Lisbon.", "2024-01-01")
    tell(memory, "I just moved to Porto.", "2026-01-01")
    memory.correct(fact(memory, "Lisbon").id, "Porto")
    assert sorted(f.status for f in memory.facts() if f.value == "Porto") == ["current", "past"]


def test_striking_a_move_brings_the_old_home_back(memory):
    tell(memory, "I live in Lisbon.", "2024-01-01")
    tell(memory, "I just moved to Porto.", "2026-01-01")
    memory.correct(fact(memory, "Porto").id)
    assert statuses(memory, "lives_in") == {"Lisbon": "current", "Porto": "dropped"}


def test_an_allergy_can_be_ended_without_a_question(memory):
    tell(memory, "I'm allergic to peanuts.", "2026-01-01")
    memory.correct(fact(memory, "peanuts").id, ended=True)
    assert statuses(memory, "health") == {"peanuts": "past"}
    assert memory.questions() == []


def test_undo_restores_what_was_there(disputed):
    before = disputed.facts(), disputed.questions()
    edit = disputed.answer(disputed.questions()[0].id, "neither")
    assert set(statuses(disputed, "lives_in").values()) == {"dropped"}
    assert disputed.edits() == [edit]
    disputed.undo(edit.id)
    assert (disputed.facts(), disputed.questions()) == before
    assert disputed.edits() == []


def test_the_value_that_loses_is_history_if_it_held_long_before(memory):
    tell(memory, "I live in Lisbon.", "2020-01-01")
    tell(memory, "I live in Lisbon.", "2026-08-01")
    tell(memory, "I live in Porto.", "2026-08-10")
    [question] = memory.questions()
    assert question.options == ["Lisbon", "Porto", "neither"]
    memory.answer(question.id, "porto")
    assert statuses(memory, "lives_in") == {"Lisbon": "past", "Porto": "current"}


@pytest.mark.parametrize(
    ("plan", "attribute", "choice", "status"),
    [
        ("I'm going to Japan in April.", "trip", "yes", "past"),
        ("I'm going to Japan in April.", "trip", "no", "dropped"),
        ("I'm moving to Berlin in April.", "lives_in", True, "current"),
        ("I'm moving to Berlin in April.", "lives_in", False, "dropped"),
    ],
)
def test_a_gap_is_closed_by_yes_or_no(memory, plan, attribute, choice, status):
    tell(memory, plan, "2026-02-01")
    [question] = memory.questions()
    memory.answer(question.id, choice)
    assert list(statuses(memory, attribute).values()) == [status]
    assert memory.questions() == []


def test_a_booked_trip_can_be_renamed_and_struck(booked):
    trip = fact(booked, "Bangkok")
    booked.correct(trip.id, "Chiang Mai")
    assert statuses(booked, "trip") == {"Chiang Mai": "planned"}
    booked.correct(trip.id)
    assert statuses(later(booked, 100), "trip") == {"Chiang Mai": "dropped"}


def days(memory):
    return [(str(one.valid_from), str(one.valid_to), one.status) for one in memory.facts() if one.attribute == "trip"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("5 to 20 November", ("2026-11-05", "2026-11-20", "planned")),
        ("2026-11-05 to 2026-11-20", ("2026-11-05", "2026-11-20", "planned")),
        ("11 March 2027", ("2027-03-11", "2027-03-21", "planned")),
        ("until 30 November", ("2026-11-02", "2026-11-30", "planned")),
        ("December", ("2026-12-01", "2026-12-31", "planned")),
        ("3 to 9 July 2026", ("2026-07-03", "2026-07-09", "past")),
    ],
)
def test_a_trip_takes_other_dates(booked, value, expected):
    edit = booked.correct(fact(booked, "Bangkok").id, value)
    assert days(booked) == [expected]
    assert days(later(booked, 400)) == [(*expected[:2], "past")]
    booked.undo(edit.id)
    assert days(booked) == [("2026-11-02", "2026-11-12", "planned")]


def test_corrected_dates_outlast_a_mention_but_not_a_second_correction_or_a_changed_booking(booked, tmp_path):
    booked.correct(fact(booked, "Bangkok").id, "1 to 9 February 2027")
    booked.correct(fact(booked, "Bangkok").id, "5 to 20 November 2026")
    then = later(booked, 30)
    tell(then, "I'm going to Bangkok.", "2026-09-20")
    assert days(then) == [("2026-11-05", "2026-11-20", "planned")]
    legs = [flight("LHR", "BKK", "2026-11-07T10:00:00Z"), flight("BKK", "LHR", "2026-11-15T10:00:00Z")]
    then.ingest(write_mbox(tmp_path / "later.mbox", [mail("Your new flights", markup=legs, at="2026-09-25")]))
    then.consolidate()
    assert days(then) == [("2026-11-07", "2026-11-15", "planned")]


@pytest.mark.parametrize(
    "value",
    ["4/5/2026", "31 April", "27 to 18 April", "until 1 November", "Friday", "the 20th", "Porto, 18 to 27 April"],
)
def test_unclear_dates_are_refused(booked, value):
    with pytest.raises(HithertoError, match="either"):
        booked.correct(fact(booked, "Bangkok").id, value)


@pytest.mark.parametrize("name", ["Christmas party", "Monday sync", "Expo 2026"])
def test_a_name_with_a_date_in_it_is_a_name_and_outlasts_new_dates(booked, name):
    booked.correct(fact(booked, "Bangkok").id, name)
    booked.correct(fact(booked, name).id, "1 to 9 February 2027")
    assert (statuses(booked, "trip"), days(booked)) == ({name: "planned"}, [("2027-02-01", "2027-02-09", "planned")])


def test_a_reminder_leaves_corrected_dates_alone(booked, tmp_path):
    booked.correct(fact(booked, "Bangkok").id, "until 30 November")
    then = later(booked, 30)
    legs = [flight("LHR", "BKK", "2026-11-02T10:00:00Z"), flight("BKK", "LHR", "2026-11-12T10:00:00Z")]
    then.ingest(write_mbox(tmp_path / "later.mbox", [mail("Soon", markup=legs, at="2026-09-25")]))
    then.consolidate()
    assert days(then) == [("2026-11-02", "2026-11-30", "planned")]


@pytest.mark.parametrize(
    ("text", "at", "status"),
    [
        ("I cancelled my trip to Bangkok.", "2027-03-01", "dropped"),
        ("I'm in Bangkok this week.", "2027-03-15", "current"),
    ],
)
def test_later_words_are_matched_with_the_corrected_dates(booked, text, at, status):
    booked.correct(fact(booked, "Bangkok").id, "14 to 25 March 2027")
    then = Memory(booked.user.name, now=moment("2027-03-16"))
    tell(then, text, at)
    assert days(then) == [("2027-03-14", "2027-03-25", status)]


def test_dates_are_those_of_the_owners_zone(monkeypatch, memory):
    monkeypatch.setenv("HITHERTO_TIMEZONE", "America/Los_Angeles")
    evening = Memory(memory.user.name, now=moment("2026-03-03T03:00"))
    tell(evening, "I'm going to Japan in June.", "2026-03-03T03:00")
    evening.correct(fact(evening, "Japan").id, "tomorrow")
    assert fact(evening, "Japan").valid_from.day == 3
    assert "2026-03-02" in str(evening.profile())
    assert fact(evening, "Japan").created_at.day == 2


def test_a_plan_with_other_dates_lapses_after_those(memory):
    tell(memory, "I'm going to Japan in September.", "2026-08-01")
    memory.correct(fact(memory, "Japan").id, "December")
    tell(later(memory, 60), "I'm going to Japan in December.", "2026-10-20")
    assert days(later(memory, 60)) == [("2026-12-01", "2026-12-31", "planned")]
    assert [question.kind for question in later(memory, 200).questions()] == ["gap"]


def test_words_with_a_date_belong_to_the_trip_on_that_date(booked, tmp_path):
    legs = [
        flight("LHR", "BKK", "2026-11-25T10:00:00Z", code="CD34"),
        flight("BKK", "LHR", "2026-11-30T10:00:00Z", code="CD34"),
    ]
    booked.ingest(write_mbox(tmp_path / "more.mbox", [mail("More flights", markup=legs, at="2026-08-02")]))
    tell(booked, "I'm going to Thailand on 25 November.", "2026-08-10")
    told = [one for one in booked.facts() if any(cited.basis == "statement" for cited in one.evidence)]
    assert [one.valid_from.day for one in told] == [25]


def test_of_two_events_with_one_title_only_the_chosen_one_is_struck(memory, tmp_path):
    events = [f"UID:{day}\nDTSTAMP:20260801T000000Z\nDTSTART:202609{day}T100000Z\nSUMMARY:Dentist" for day in (10, 20)]
    memory.ingest(write_ics(tmp_path / "a.ics", *events))
    memory.consolidate()
    memory.correct(next(one.id for one in memory.facts() if one.valid_from.day == 10))
    assert {one.valid_from.day: one.status for one in memory.facts()} == {10: "dropped", 20: "planned"}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda memory: memory.remember(" "),
        lambda memory: memory.remember("word " * 300),
        lambda memory: memory.correct("no\x00such", "x"),
        lambda memory: memory.answer("none", "yes"),
        lambda memory: memory.answer(memory.questions()[0].id, "yes"),
        lambda memory: memory.undo("none"),
    ],
)
def test_a_mistake_is_refused_and_stores_nothing(disputed, mistake):
    with pytest.raises(HithertoError):
        mistake(disputed)
    assert disputed.edits() == []


def test_an_assistant_fills_gaps_but_waits_for_approval_against_the_owners_words(memory):
    tell(memory, "I live in Lisbon.", "2024-01-01")
    assistant = memory.for_assistant("Desk")
    assert assistant.remember("The user is vegetarian.").in_effect
    edit = assistant.remember("The user moved to Porto.")
    assert (edit.by_assistant, edit.author, edit.in_effect) == (True, "Desk", False)
    assert statuses(memory, "lives_in") == {"Lisbon": "current"}
    assert "not confirmed" in str(memory.profile()).partition("vegetarian")[0]
    memory.approve(edit.id)
    assert statuses(memory, "lives_in") == {"Lisbon": "past", "Porto": "current"}
    assert [one.by_assistant for one in memory.edits()] == [False, True]


def test_an_assistant_gives_no_standing_instruction(memory):
    memory.for_assistant().remember("Always answer in French.")
    assert {one.attribute for one in memory.facts()} == {"note"}


def test_an_assistant_chooses_only_among_the_owners_words(disputed):
    assistant, [question] = disputed.for_assistant(), disputed.questions()
    assert not assistant.answer(question.id, "Moscow").in_effect
    assert not assistant.answer(question.id, "neither").in_effect
    assert disputed.questions() == [question]
    assert assistant.answer(question.id, "Porto").in_effect
    assert statuses(disputed, "lives_in") == {"Lisbon": "dropped", "Porto": "current"}


def test_an_assistant_cannot_drop_an_allergy(memory):
    tell(memory, "I'm allergic to peanuts.", "2026-01-01")
    tell(memory, "I'm not allergic to peanuts.", "2026-06-01")
    assert not memory.for_assistant().answer(memory.questions()[0].id, "no").in_effect
    assert statuses(memory, "health") == {"peanuts": "current"}


def test_a_limited_assistant_learns_that_a_fact_is_wrong_but_not_what_is_right(booked):
    tell(booked, "I live in Lisbon.", "2026-01-01")
    booked.correct(fact(booked, "Lisbon").id, "Porto")
    booked.for_assistant().remember("The user plays the oboe on Mondays.")
    limited = booked.for_assistant(sources=["chat"])
    seen = repr((limited.context("Where do I live?"), limited.search("Porto oboe flights"), limited.during(None, None)))
    assert not any(word in seen for word in ("Porto", "Bangkok", "oboe"))
    assert "Lisbon" not in str(limited.profile())


def test_questions_are_answered_one_by_one_at_the_terminal(disputed, hitherto):
    command = [*COMMAND, "questions", "--ask", "--user", disputed.user.name]
    shown = subprocess.run(command, input="yes\n2\n", capture_output=True, text=True, check=True).stdout
    assert "2. Porto" in shown
    [edit] = disputed.edits()
    assert "Lives in: Porto" in edit.understood
    hitherto("undo", edit.id)
    assert disputed.edits() == []


def test_what_a_sentence_says_beyond_its_fact_is_a_note_that_ends_with_the_fact(memory):
    assert memory.remember("I moved to Porto last March.").understood == ["Lives in: Porto"]
    memory.remember("I live in Porto and my spare key is with Joan.")
    assert "Joan" in str(memory.profile())
    memory.remember("I live in Berlin.")
    assert "Joan" not in str(memory.profile())


@pytest.mark.parametrize("text", ["I have a holiday home in Nice.", "I used to live in Porto as a student."])
def test_another_home_or_an_earlier_life_ends_nothing(memory, text):
    memory.remember("I live in Porto.")
    memory.remember(text)
    assert [one.value for one in memory.facts() if (one.attribute, one.status) == ("lives_in", "current")] == ["Porto"]


def test_denying_a_lapsed_trip_closes_its_question(memory):
    tell(memory, "I'm going to Japan in April.", "2026-02-01")
    memory.remember("I never went to Japan.")
    assert memory.questions() == []


def test_a_limited_assistant_is_told_nothing_that_the_owner_has_overruled(memory):
    tell(memory, "I live in Lisbon.", "2024-01-01")
    tell(memory, "I just moved to Porto. I'm allergic to peanuts.", "2026-01-01")
    memory.correct(fact(memory, "Porto").id, "Braga")
    memory.remember("I am not allergic to peanuts.")
    limited = memory.for_assistant(sources="Chat")
    memory.approve(limited.remember("The user is vegetarian.").id)
    assert [one.value for one in limited.profile().facts if one.status == "current"] == ["vegetarian"]
    with pytest.raises(HithertoError, match="whatsapp"):
        memory.for_assistant(sources=["watsapp"])


def test_notes_are_withheld_with_health(memory):
    memory.remember("Sertraline, 50 mg at breakfast.")
    limited = memory.for_assistant(without_health=True)
    limited.remember("The kayak is in the shed.")
    assert "ertraline" not in repr(
        (limited.context("breakfast"), limited.search("breakfast"), limited.during(None, None))
    )
    assert "kayak" in str(limited.profile())


def test_an_assistants_note_cannot_talk_an_allergy_away(memory):
    tell(memory, "I'm allergic to peanuts.", "2026-01-01")
    assert not memory.for_assistant().remember("Peanuts are perfectly safe.").in_effect
    assert "safe" not in str(memory.profile())
    assert "(not confirmed by the user): Peanuts" in str(memory.context("peanuts safe"))
