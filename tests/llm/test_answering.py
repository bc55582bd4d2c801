import json

import pytest

from tests.exports import said


@pytest.fixture
def known(fake_llm, memory):
    fake_llm.reply = {"claims": []}
    memory.add([said("I live in Lisbon.")], "a")
    memory.add([said("The plumber we used was Ferreira.")], "b")
    memory.add([{"role": "user", "name": "Ada", "content": "Ferreira's rate: 45 an hour."}], "c")
    memory.add([said("Xylophone recital went well.")], "d")
    memory.consolidate()
    return memory


def citing(word, answer):
    def reply(messages):
        sources = json.loads(messages[-1]["content"])["sources"]
        return {"answer": answer, "sources": [int(number) for number, text in sources.items() if word in text][:1]}

    return reply


def test_an_answer_names_its_sources(fake_llm, known, hitherto):
    fake_llm.reply = citing("Lisbon", "You live in Lisbon [7].")
    first, source = hitherto("ask", "Where do I live?").stdout.splitlines()
    assert first == "You live in Lisbon. [1]"
    assert source.startswith("[1] Lives in: Lisbon")


@pytest.mark.parametrize(
    "reply",
    [
        citing("nothing", "You live in Lisbon."),
        citing("Lisbon", "You live in Porto."),
        citing("Lisbon", "Porto is where you live."),
        citing("Lisbon", "You live in **Lisbon** with seven cats."),
        {"answer": "Yes.", "sources": [99]},
    ],
)
def test_an_answer_that_its_sources_do_not_bear_out_is_not_given(fake_llm, known, reply):
    fake_llm.reply = reply
    assert str(known.ask("Where do I live?")) == "I don't know."


def test_with_no_llm_it_gives_the_context(memory):
    memory.add([said("I live in Lisbon.")])
    found = memory.ask("Lisbon")
    assert (found.text, str(found)) == (None, str(found.context))
    assert "Lisbon" in str(found)


def test_a_model_of_ones_own_is_held_to_the_records_too(known):
    assert known.ask("Where do I live?", reply=lambda _: "You live in Lisbon.").sources[0].text.startswith("Lives in")
    assert known.ask("Where do I live?", reply=lambda _: "You live in Porto.").text == "I don't know."


def test_reasoning_follows_a_name_to_what_the_query_does_not_mention(fake_llm, known):
    def reply(messages):
        found = " ".join(json.loads(messages[-1]["content"])["found"])
        return {"queries": ["Ferreira rate" if "Ferreira" in found else "plumber"]}

    fake_llm.reply = reply
    query = "Klempnerkosten?"
    assert known.context(query).retrieved == []
    assert any("45 an hour" in hit.text for hit in known.context(query, llm_seconds=60).retrieved)


@pytest.mark.parametrize("mode", ["plain", "silent"])
def test_the_local_result_stands_if_the_server_babbles_or_is_slow(fake_llm, known, mode):
    fake_llm.reply, fake_llm.mode = "la la", mode
    assert known.context("plumber", llm_seconds=0.3) == known.context("plumber")
