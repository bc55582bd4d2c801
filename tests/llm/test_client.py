import json
import logging
import traceback
from enum import StrEnum

import pytest
from pydantic import BaseModel, Field

from pipeline.llm.client import BadAnswer, Call, Destination, TooLong, Unavailable, destination, prompt_tokens
from pipeline.llm.shapes import parse, strict_schema
from pipeline.settings import load_settings
from tests.llm.fake import MODEL, fake_server

QUESTION = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "I moved to Lisbon."}]


class Stance(StrEnum):
    NOW = "now"
    PAST = "past"


class Place(BaseModel):
    title: str = Field(pattern="[A-Z]")
    stance: Stance = Stance.NOW
    year: int | None


class Places(BaseModel):
    places: list[Place] = Field(max_length=2)


LISBON = {"places": [{"title": "Lisbon", "stance": "now", "year": None}]}


def settings(**changes):
    return load_settings().model_copy(update={f"llm_{name}": value for name, value in changes.items()})


def send(messages=QUESTION, shape=None, seconds=None, **changes):
    return Call(settings(**changes), messages, shape=shape, max_tokens=100, seconds=seconds).send()


@pytest.mark.parametrize(
    ("mode", "requests_to_learn"),
    [(mode, 0) for mode in ("plain", "ollama", "llama_cpp", "vllm", "anthropic", "parts", "gzip")]
    + [("openai", 2), ("json_object_only", 1), ("no_formats", 2)],
)
def test_each_server_gives_the_same_answers_and_its_quirks_are_learned_once(fake_llm, mode, requests_to_learn):
    fake_llm.mode, fake_llm.reply = mode, LISBON
    assert [send(shape=Places).value for _ in range(2)] == [Places(**LISBON)] * 2
    fake_llm.reply = "In Lisbon."
    assert send().value == "In Lisbon."
    assert len(fake_llm.completions) == 3 + requests_to_learn
    assert all(body.get("max_tokens", body.get("max_completion_tokens")) == 100 for body in fake_llm.completions)


def test_the_schema_is_strict_and_repeated_in_the_only_system_message(fake_llm):
    fake_llm.reply = LISBON
    send(shape=Places)
    [body] = fake_llm.completions
    schema = body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["places"]["items"] == {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "stance": {"anyOf": [{"type": "string", "enum": ["now", "past"]}, {"type": "null"}]},
            "year": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        },
        "required": ["title", "stance", "year"],
        "additionalProperties": False,
    }
    system, user = body["messages"]
    assert system["content"].startswith("Be brief.") and user == QUESTION[1]
    assert json.loads(system["content"].partition("schema: ")[2]) == schema


def test_shapes_that_no_strict_schema_describes_are_refused():
    class Tree(BaseModel):
        children: list["Tree"]

    class Counts(BaseModel):
        counts: dict[str, int]

    for shape in (Tree, Counts):
        with pytest.raises(TypeError):
            strict_schema(shape)


def test_null_means_the_default_and_text_is_made_storable():
    text = json.dumps({"places": [{"title": "A\x00\ud800 ```json {}``` </think>", "stance": None, "year": None}]})
    assert parse(text, Places).places == [Place(title="A\ufffd\ufffd ```json {}``` </think>", year=None)]


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        "null",
        '{"places": null}',
        '{"places": [{"title": "lower", "year": 1}]}',
        pytest.param("[" * 9999, id="deep"),
    ],
)
def test_what_the_server_let_through_is_validated(text):
    with pytest.raises(BadAnswer):
        parse(text, Places)


@pytest.mark.parametrize("mode", ["babble", "empty", "only_thoughts", "cut_off", "refusal", "filtered"])
def test_a_bad_answer_says_what_it_cost(fake_llm, mode):
    fake_llm.mode, fake_llm.reply = mode, LISBON
    with pytest.raises(BadAnswer) as caught:
        send(shape=Places)
    assert caught.value.tokens == 42


@pytest.mark.parametrize("mode", ["flood", "gzip_flood"])
def test_a_huge_reply_is_refused(fake_llm, mode):
    fake_llm.mode = mode
    with pytest.raises(BadAnswer, match="larger than"):
        send()


@pytest.mark.parametrize("mode", ["busy", "loading", "web_page", "hang_up", "half_sent", "aborted", "echo"])
def test_a_failing_server_is_no_fault_of_the_request(fake_llm, mode):
    fake_llm.mode = mode
    with pytest.raises(Unavailable) as caught:
        send()
    assert (caught.value.tokens, caught.value.retry_after) == (0, 7 if mode == "busy" else None)
    assert len(fake_llm.completions) == 1


@pytest.mark.parametrize("mode", ["silent", "drip", "drip_headers"])
def test_the_deadline_holds_against_a_server_that_never_finishes(fake_llm, mode):
    fake_llm.mode = mode
    with pytest.raises(Unavailable, match="in time"):
        send(seconds=0.2)


@pytest.mark.parametrize(("model", "cost"), [("local", 0), ("large:cloud", prompt_tokens(QUESTION) + 100)])
def test_a_call_that_timed_out_counts_only_where_it_may_be_billed(fake_llm, model, cost):
    fake_llm.mode, fake_llm.models = "silent", [model]
    with pytest.raises(Unavailable) as caught:
        send(model=model, seconds=0.5)
    assert caught.value.tokens == cost


def test_long_prompts_are_refused_here_or_by_the_server(fake_llm):
    with pytest.raises(TooLong, match="3,000"):
        send([{"role": "user", "content": "word " * 3000}])
    assert not fake_llm.requests
    fake_llm.mode = "overflow"
    with pytest.raises(TooLong, match="context"):
        send()
    assert len(fake_llm.requests) == 1


def test_an_option_is_given_up_for_good_only_if_it_was_the_trouble(fake_llm):
    fake_llm.reply = LISBON
    fake_llm.script = [(400, {"error": "temperature"}), "loading"]
    with pytest.raises(Unavailable):
        send()
    fake_llm.script = [(400, {"error": "Invalid schema for response_format"})]
    send(shape=Places)
    send(shape=Places)
    assert fake_llm.completions[-1]["temperature"] == 0
    assert fake_llm.completions[-1]["response_format"]["type"] == "json_schema"


def test_a_server_that_rejects_everything_is_not_asked_for_ever(fake_llm):
    fake_llm.script = [(400, {"error": "temperature max_tokens response_format"})] * 9
    with pytest.raises(Unavailable):
        send(shape=Places)
    assert len(fake_llm.completions) == 5


@pytest.mark.parametrize("usage", [None, {"total_tokens": 0}, {"total_tokens": -5}, {"total_tokens": 10**30}, "many"])
def test_usage_is_estimated_if_the_server_gives_none_to_believe(fake_llm, usage):
    fake_llm.usage = usage
    assert send().tokens == prompt_tokens(QUESTION) + 2


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions", "/v1?version=1"])
def test_the_url_is_taken_as_people_write_it(fake_llm, ending):
    assert send(url=fake_llm.url.removesuffix("/v1") + ending).value == "Hello."
    assert fake_llm.requests[0].path.endswith("?version=1") == ("?" in ending)


@pytest.mark.parametrize("url", ["localhost:1", "ftp://127.0.0.1", "http://", "http://127.0.0.1:x", "http://[::1"])
def test_a_wrong_url_is_explained(url):
    with pytest.raises(Unavailable, match="should look like"):
        send(url=url)
    assert "fix HITHERTO_LLM_URL" in destination(settings(url=url)).host


def test_with_no_model_set_the_only_one_is_used(fake_llm):
    send(model=None)
    assert fake_llm.completions[0]["model"] == MODEL
    fake_llm.models = ["small", "large"]
    with pytest.raises(Unavailable, match=r"Set HITHERTO_LLM_MODEL.*small, large"):
        send(model=None)
    with pytest.raises(Unavailable, match=r"404.*HITHERTO_LLM_MODEL"):
        send(model="medium")


def test_the_key_is_sent(fake_llm):
    fake_llm.key = "right"
    assert send(api_key="right\n").value == "Hello."
    for key in (None, "wrong", "ri\nght"):
        with pytest.raises(Unavailable, match="HITHERTO_LLM_API_KEY"):
            send(api_key=key)


def test_text_goes_to_no_proxy_and_follows_no_redirect(fake_llm, monkeypatch):
    with fake_server() as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert send().value == "Hello."
        fake_llm.script = [(307, b"", {"Location": f"{other.url}/chat/completions"})]
        with pytest.raises(Unavailable, match="Redirects"):
            send()
        assert not other.requests


@pytest.mark.parametrize("mode", ["echo", "hang_up", "plain", "absent"])
def test_errors_and_logs_hold_no_secret_and_no_text(fake_llm, caplog, mode):
    caplog.set_level(logging.DEBUG)
    fake_llm.mode, fake_llm.reply = mode, {"places": "Lisbon"}
    if mode == "absent":
        fake_llm.stop()
    secrets = {"url": fake_llm.url.replace("//", "//me:5ecre7@") + "?key=5ecre7", "api_key": "5ecre7"}
    with pytest.raises((Unavailable, BadAnswer)) as caught:
        send(shape=Places, **secrets)
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert "5ecre7" not in shown and "Lisbon" not in shown


def test_the_destination_says_whether_text_leaves_the_machine():
    assert destination(settings()) is None
    assert destination(settings(url="http://localhost:11434")) == Destination("localhost:11434", None, False)
    assert not destination(settings(url="http://[::1]:8080/v1")).leaves_machine
    assert destination(settings(url="http://localhost:11434", model="gpt-oss:120b-cloud")).leaves_machine
    hosted = settings(url="https://me:5ecre7@llm.example/5ecre7/v1?key=5ecre7", model="large")
    assert destination(hosted) == Destination("llm.example", "large", True)


def test_a_real_server_answers_in_text_and_in_shape(real_llm):
    class Country(BaseModel):
        name: str = Field(max_length=20)
        stance: Stance = Stance.NOW

    class Answer(BaseModel):
        countries: list[Country] = Field(min_length=1, max_length=1)

    question = [{"role": "user", "content": "What is the capital of France?"}]
    reply = send(question, model=None)
    assert "Paris" in reply.value and 0 < reply.tokens < 150
    assert len(send(question, shape=Answer).value.countries) == 1
    with pytest.raises(BadAnswer, match="cut off"):
        Call(settings(), question, max_tokens=2).send()
