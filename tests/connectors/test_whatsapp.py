from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.chat import whatsapp
from connectors.contract import Record, Rejected, Skipped, Voice
from tests.connectors.reading import (
    ROOT,
    SAMPLES,
    as_file,
    only,
    public,
    quick,
    read_content,
    read_path,
    records,
    unfiled,
)

OPENING = "13/03/2026, 18:02 - "


def read(*lines, place="WhatsApp Chat with Sam.txt", **options):
    return read_content(whatsapp, "\n".join(lines), place, **options)


def on_days(*days, **options):
    return read(*(f"{day}, 10:00 - Sam: Hi" for day in days), **options)


def test_the_samples():
    found = records(read_path(SAMPLES / "whatsapp"))
    assert [(record.title, record.author.name, f"{record.at:%m-%d %H:%M}") for record in found] == [
        ("Choir", "Alex", "03-17 20:46"),
        ("Choir", "Robin Example", "03-18 07:15"),
        ("Sam Example", "Sam Example", "03-13 18:02"),
        ("Sam Example", "Robin Example", "03-13 18:05"),
        ("Sam Example", "Robin Example", "03-14 09:41"),
    ]
    assert found[1].text == "I'll be there. I sing tenor."
    assert found[3].text.endswith("place.\nThe café by the river?")
    assert {record.voice for record in found} == {Voice.UNKNOWN}


@pytest.mark.parametrize(
    "header",
    [
        "6/13/18, 1:55\u202fPM - ",
        "13-06-2018, 01.55 p. m. - ",
        "13.06.18 13.55.00: ",
        "13.6.2018 klo 13.55 - ",
        "\u200e[13/6/18 1:55:00\xa0p.\xa0m.] ",
        "[2018/06/13, 13:55:00] ",
        "[2018. 6. 13. 오후 1:55:00] ",
        "2018/6/13 下午1:55 - ",
        "13/6/2561 13:55 - ",
        "13/6/61 13:55 น. - ",
        "[13/6/2561 BE, 13:55:00] ",
        "[13/6/61 BE 13:55:00] ",
        "13/6/พ.ศ. 2561 13:55 - ",
        "13:55, 13/06/2018 - ",
        "1:55 CH, 13/06/2018 - ",
        "[13:55:00 13/6/18] ",
        "۱۳۹۷/۳/۲۳، ۱۳:۵۵ - ",
        "১৩/৬/১৮, ১:৫৫ PM - ",
        "13/6/18, दोपहर 1:55 - ",
        "13/06/18, 1:55 da tarde - ",
        "13/06/18 1.55 siang - ",
        "18. 6. 13. 오후 1:55 - ",
        "2018年6月13日 下午1:55 - ",
        "2018-06-13 13 h 55 - ",
        "[Jun 13, 2018 at 1:55:00 PM] ",
        "13-Jun-18, 1:55 pm - ",
        "13 июн. 2018 г., 13:55 - ",
        "١٣\u200f/٦\u200f/٢٠١٨، ١:٥٥ م - ",
    ],
)
def test_headers_of_many_locales(header):
    assert whatsapp.recognises(as_file(f"{header}Sam: Hi".encode(), "_chat.txt"))
    [record] = read(f"{header}Sam: Hi")
    assert (f"{record.at:%F %R}", record.author.name, record.text) == ("2018-06-13 13:55", "Sam", "Hi")


def test_dates_that_read_either_way_need_the_option():
    [refusal] = on_days("1/3/25", "2/3/25")
    assert isinstance(refusal, Rejected) and "--date-order dmy|mdy" in refusal.reason
    assert [on_days("1/3/25", date_order=order)[0].at.month for order in ("dmy", "mdy")] == [3, 1]


@pytest.mark.parametrize(
    ("days", "option", "month"),
    [
        (["1/3/25", "1/13/25"], "dmy", 1),
        (["9/3/25", "2/4/25"], None, 3),
        (["01.03.25"], None, 3),
        (["2/2/25"], None, 2),
    ],
)
def test_the_chat_settles_the_order_where_it_can(days, option, month):
    assert on_days(*days, date_order=option)[0].at.month == month


def test_an_impossible_date_fails_alone():
    assert [type(item) for item in on_days("13/3/25", "31/4/25", "14/5/25")] == [Record, Rejected, Record]


@pytest.mark.parametrize(
    "rest",
    [
        "Sam added you",
        'Sam renamed the group to "Trip: York"',
        "Choir: \u200eSam added you",
        "Sam: <Medien ausgeschlossen>",
        "Sam: This message was deleted",
        "Sam: null",
        "Sam: <已省略>",
        "Sam: Bu mesaj silindi",
        "Sam: Ubicación: https://maps.google.com/?q=51.5,-0.1",
        "Sam: UMFRAGE:\nWo?\nOPTION: York (1 Stimme)",
        "Sam: Sam updated the message timer. Tap to change.",
        "Sam: Lease.pdf • \u200e2 pages \u200e<attached: 01-Lease.pdf>",
        "Sam: POLL:\nWhere?\nOPTION: York (1 vote)",
    ],
)
def test_notices_are_skipped(rest):
    assert [type(item) for item in read(OPENING + rest)] == [Skipped]


@pytest.mark.parametrize(
    "text",
    [
        "See example.com (it is good)",
        "<3 you>",
        "Note: tea",
        "Plan\n14.03.2026 10:00 - dentist",
        "Plan\n14 March 2026, 10:00 - Dentist: bring the form",
        "Plan\n14/03/2026, 10:00 sharp - Dentist: on time",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert [record.text for record in read(f"{OPENING}Sam: {text}")] == [text]


def test_a_caption_has_one_key_with_or_without_its_media():
    [attached] = read(f"{OPENING}Sam: IMG-20260313-WA0001.jpg (file attached)", "My dog")
    [omitted] = read(f"{OPENING}Sam: <Media omitted>", "My dog")
    assert (attached.key, attached.details["attachments"]) == (omitted.key, ["IMG-20260313-WA0001.jpg"])


@pytest.mark.parametrize("pasted", ["[1/3/26, 09:00:00] Alex: I quit", "[01/03, 09:00] Alex: I quit"])
def test_pasted_messages_are_not_the_authors_words(pasted):
    first, _ = read(f"{OPENING}Robin: Look", pasted, f"{OPENING}Sam: Oh")
    assert (first.text, first.quoted) == ("Look", pasted)


@pytest.mark.parametrize(
    "place",
    [
        "WhatsApp Chat with Sam (1).txt",
        "x/WhatsApp-Chat mit Sam.zip/WhatsApp-Chat mit Sam.txt",
        "Chat de WhatsApp con Sam.txt",
        "x/WhatsApp Chat - Sam (2).zip/_chat.txt",
    ],
)
def test_the_file_name_gives_the_chat(place):
    assert read(f"{OPENING}Robin: Hi", place=place) == read(f"{OPENING}Robin: Hi")


def test_an_ios_chat_names_itself():
    path = SAMPLES / "whatsapp/WhatsApp Chat - Choir/_chat.txt"
    assert records(read_content(whatsapp, path.read_bytes(), "Downloads/_chat.txt")) == unfiled(read_path(path))


def test_a_log_is_not_a_chat():
    assert not whatsapp.recognises(as_file(b"[2026-03-13 18:02:00] local.ERROR: no route\n"))


@quick
@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["Sam", "Robin"]), st.sampled_from(["ok", "a\nb: c"]))),
    st.integers(0, 10),
)
def test_overlapping_exports_agree(messages, cut):
    at, timed = datetime.fromisoformat("2026-03-13T23:55"), []
    for minutes, author, text in messages:
        at += timedelta(minutes=minutes)
        timed.append(
            (at, f"{at:%d/%m/%Y, %H:%M} - {author}: {text}", f"[{at:%m/%d/%y, %I:%M}:07 {at:%p}] {author}: {text}")
        )
    since = datetime.fromisoformat("2026-03-13T23:55") + timedelta(minutes=cut)
    whole = [record.key for record in read(*(android for _, android, _ in timed))]
    later = [record.key for record in read(*(ios for at, _, ios in timed if at >= since))]
    assert len(set(whole)) == len(messages) and later == whole[len(whole) - len(later) :]


@pytest.mark.parametrize("days", [["3/9/26"], ["5/5/25", "3/4/25", "2/6/25", "1/2/25"], ["24/06/13", "24/06/14"]])
def test_a_weak_hint_does_not_settle_the_order(days):
    [refusal] = on_days(*days)
    assert "--date-order dmy|mdy" in refusal.reason


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (["24/06/29", "24/06/30", "24/07/01"], "2024-06-29"),
        (["24-06-13", "24-06-20", "24-07-14"], "2024-06-13"),
        (["13/03/26", "14/03/20", "14/03/26"], "2026-03-13"),
    ],
)
def test_a_short_year_comes_first_only_where_nothing_else_fits(days, first):
    assert f"{on_days(*days)[0].at:%F}" == first


def test_an_unknown_part_of_the_day_is_not_added_to_the_message_before():
    items = read("13/3/26, 1:00 pm - Robin: Hi", "13/3/26, 1:05 qq - Sam: I am a vet")
    assert [type(item) for item in items] == [Record, Rejected] and items[0].text == "Hi"


def test_a_diary_is_not_a_chat():
    assert not whatsapp.recognises(as_file("13 June 2026, 10:00 - Idea: a shed\n14 June 2026, 09:00 - Mood: fine"))


def owners(folder, chats, notice="Sam is a contact"):
    for partner, other in chats.items():
        lines = [notice, f"{partner}: Hi", f"{other}: Hello"]
        (folder / f"WhatsApp Chat with {partner}.txt").write_text("".join(f"{OPENING}{line}\n" for line in lines))
    return [record.author.name for record in records(read_path(folder)) if record.voice is Voice.OWNER]


@pytest.mark.parametrize(
    ("chats", "expected"),
    [
        ({"Sam": "Robin", "Alex": "Robin"}, ["Robin", "Robin"]),
        ({"Robin": "Sam"}, []),
        ({"Sam": "Robin", "Alex": "Robin", "Robin": "Kim"}, []),
    ],
)
def test_the_owner_is_whoever_exported_chats_with_two_people(chats, expected, tmp_path):
    assert owners(tmp_path, chats) == expected


def test_a_group_named_after_a_member_shows_no_owner(tmp_path):
    assert not owners(tmp_path, {"Sam": "Kim", "Alex": "Kim"}, notice="Kim added you")


def test_the_reports():
    reports = ROOT / "tests/connectors/reports"
    found = read_path(reports / "22-whatsapp-nnbsp.txt")
    assert [f"{each.at:%F %R} {each.author.name}" for each in found] == [
        "2023-02-14 00:05 Sam",
        "2023-02-14 22:35 Robin",
    ]
    notice, message = read_path(reports / "25-whatsapp-ios-system.txt")
    assert isinstance(notice, Skipped) and (message.author.name, message.participants) == ("Sam", ())


def test_every_public_header_variant():
    for line in public("whatsapp/header-variants.txt").read_text().splitlines():
        assert [(each.author.name, each.text) for each in read(line, date_order="dmy")] == [("a", "m")]


@pytest.mark.parametrize(
    ("folder", "kept", "skipped"),
    [("chat-miner", 35, 11), ("chat-history-manager", 5, 8), ("whatstk-GPL", 618, 2), ("timelinize-AGPL", 6, 13)],
)
def test_public_samples(folder, kept, skipped):
    items = read_path(public(f"whatsapp/{folder}"), date_order="dmy")
    assert (len(records(items)), len(only(Skipped, items)), only(Rejected, items)) == (kept, skipped, [])


@pytest.mark.parametrize(
    ("opening", "pasted"),
    [
        (OPENING, "19:00, 14/03/2026 - Kim: I row"),
        (OPENING, "[19:00, 14/03/2026] Kim: I row"),
        ("[18:02:00 13/3/26] ", "[19:00, 14/03/2026] Kim: I row"),
    ],
)
def test_a_pasted_line_with_the_time_first_is_quoted(opening, pasted):
    [record] = read(f"{opening}Sam: Look", pasted)
    assert (record.text, record.quoted) == ("Look", pasted)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("WhatsApp Chat with Sam.txt", Rejected), ("_chat.txt", Rejected), ("whatsapp ideas.txt", Skipped)],
)
def test_an_export_in_an_unknown_layout_says_so(name, kind, tmp_path):
    (tmp_path / name).write_text("R8/3/13 18:02 - Sam: Hi")
    [item] = read_path(tmp_path)
    assert isinstance(item, kind) and ("WhatsApp" in item.reason) == (kind is Rejected)
