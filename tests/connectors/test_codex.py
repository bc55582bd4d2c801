import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.assistants import codex
from connectors.contract import Voice
from tests.connectors.assistant_exports import ODD_VALUES, REPORTS, as_lines, counts, spoil, texts
from tests.connectors.reading import SAMPLES, as_file, public, quick, read_content, read_path, records, unfiled

[SAMPLE] = (SAMPLES / "codex").iterdir()


def item(text):
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}


def event(text):
    return {"type": "user_message", "message": text}


def completed(text):
    return {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"type": "text", "text": text}]}}


def read(*payloads, **header):
    lines = [
        {"type": "response_item" if each["type"] == "message" else "event_msg", "payload": each} for each in payloads
    ]
    meta = {"timestamp": "2026-03-02T09:00:00Z", "type": "session_meta", "payload": {"id": "s", **header}}
    return read_content(codex, as_lines(meta, *lines))


def test_a_log_without_message_events():
    found = records(read_path(REPORTS / "21-codex-response-items.jsonl"))
    assert [(each.voice, each.text) for each in found] == [
        (Voice.OWNER, "Rename the module."),
        (Voice.ASSISTANT, "Done."),
    ]


@pytest.mark.parametrize(
    "forms", [[item], [event], [completed], [item, event], [event, item], [item, completed, event]]
)
def test_each_turn_once_in_whatever_forms(forms):
    found = records(read(*(form(text) for text in ("Yes", "No", "Yes") for form in forms)))
    assert texts(found) == ["Yes", "No", "Yes"] and len({each.key for each in found}) == 3


@pytest.mark.parametrize(
    "injected",
    [
        "# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\n## My request\nI row.</INSTRUCTIONS>",
        "<user_instructions>I row.</user_instructions>",
        "<skill>\nI row.</skill>",
        "<turn_aborted>I row.</turn_aborted>",
        "Another language model started to solve this problem. I row.",
    ],
)
def test_injected_text_is_not_the_owners(injected):
    assert not records(read(item(injected)))


def test_the_request_follows_the_attachments():
    text = "# Files mentioned by the user:\n\n## cv.md: I row.\n\n## My request for Codex:\nShorten it."
    assert texts(read(item(text), event("Shorten it."))) == ["Shorten it."]


def test_prompts_from_agents_and_scripts():
    assert not records(read(item("I row."), source={"subagent": "review"}))
    assert records(read(item("I row."), source="exec"))[0].details == {"do_not_remember": True}


def test_the_earliest_logs():
    log = as_lines(
        {"id": "s", "timestamp": "2025-05-01T09:00:00Z", "instructions": None}, {"record_type": "state"}, item("Go.")
    )
    assert codex.recognises(as_file(log)) and texts(read_content(codex, log)) == ["Go."]


def test_a_header_longer_than_the_head():
    assert codex.recognises(
        as_file(as_lines({"timestamp": "", "type": "session_meta", "payload": {"a": "x" * 70_000}}))
    )


def test_keys_stay_when_the_log_grows():
    lines = SAMPLE.read_bytes().splitlines(keepends=True)
    assert records(read_content(codex, b"".join(lines[:5]))) == unfiled(read_path(SAMPLE))[:2]


@quick
@given(st.integers(0, 1000), ODD_VALUES)
def test_every_line_is_accounted_for(index, odd):
    lines = list(map(json.loads, SAMPLE.read_bytes().splitlines()))
    spoil(lines, index, odd)
    items = read_content(codex, as_lines(*lines))
    assert len(items) == len(lines) and len(records(items)) >= 4


@pytest.mark.parametrize(("folder", "expected"), {"agentsview": (6, 2, 0), "polylogue": (4, 4, 0)}.items())
def test_public_samples(folder, expected):
    assert counts(public(f"codex/{folder}")) == expected


@pytest.mark.parametrize("indent", [None, 2])
def test_a_session_saved_as_one_document(indent):
    session = {"timestamp": "2025-04-20T10:00:00Z", "id": "b", "instructions": ""}
    content = json.dumps({"session": session, "items": [item("Hi"), 1, item("More")]}, indent=indent)
    assert codex.recognises(as_file(content)) and not codex.recognises(as_file('{"session": {}, "items": []}'))
    assert [(each.thread, each.text) for each in records(read_content(codex, content))] == [("b", "Hi"), ("b", "More")]
    assert "cut short" in read_content(codex, content[:-20])[-1].reason
