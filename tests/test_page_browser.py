"""The page in a real Chromium."""

import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from pipeline.web.app import create_app
from tests.exports import mail, said, statuses, write_ics, write_mbox
from tests.page import TOKEN

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
VIEWS = "Profile", "Timeline", "Facts", "Questions", "Search", "Edits", "Forget", "Sources"
FROM_MARKUP = "main :is(img, script, iframe, style, i, [onerror])"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no chromium on the PATH.")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser, memory):
    """Whatever a test does, no request may leave the page's own address, and the console stays silent."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    server = uvicorn.Server(uvicorn.Config(create_app(memory, TOKEN, port), log_config=None, ws="none"))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    address, requested, complaints = f"http://127.0.0.1:{port}/{TOKEN}/", [], []
    context = browser.new_context(base_url=address)
    page = context.new_page()
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    cookies = context.cookies()
    context.close()
    server.should_exit = True
    thread.join()
    assert requested
    assert [url for url in requested if not url.startswith(address)] == []
    assert complaints == cookies == []


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def press_enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_markup_is_shown_as_text_in_a_narrow_window(page, memory, tmp_path):
    markup = "'><i>Zebra</i><img src=/pixel.png onerror=console.log(1)><script>console.log(2)</script>"
    body = f"{markup} ![pixel](/pixel.png) <a href=/link>link</a> {'w' * 300}"
    letter = mail(body, subject=f"Subject {markup}", sender=f'"Name {markup}" <ada@example.org>')
    event = f"UID:1\nDTSTART:20260910T100000Z\nDTSTAMP:20260801T100000Z\nSUMMARY:Party {markup}"
    memory.ingest(write_mbox(tmp_path / "mail.mbox", [letter]), write_ics(tmp_path / "calendar.ics", event))
    memory.consolidate()
    memory.for_assistant(markup[:14]).remember(f"Note {markup}")
    page.set_viewport_size({"width": 340, "height": 700})

    def checked():
        assert page.locator(FROM_MARKUP).count() == 0
        assert page.locator(f'a:not([href^="/{TOKEN}/"], [href^="?"], [href="#main"])').count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert (
            page.locator(
                "input:not([type=hidden], [aria-label], label *), form:has(input[required]):not([autocomplete=off])"
            ).count()
            == 0
        )
        assert "Zebra" not in page.url + page.title()
        return page.inner_text("main")

    page.goto("")
    seen = {}
    for view in VIEWS:
        click(page, view, "link")
        seen[view] = checked()
    assert all("<i>Zebra</i>" in seen[view] for view in ("Profile", "Facts", "Edits"))

    page.goto("search")
    page.get_by_role("searchbox").fill(f'"{markup}')
    page.get_by_text("Filters").click()
    page.get_by_label("Source").select_option("mail")
    click(page, "Search")
    assert f"Name {markup}" in checked()
    assert page.locator("main li").count() == 1
    assert "Zebra" in page.locator("mark").all_inner_texts()
    assert page.get_by_role("searchbox").input_value() == f'"{markup}'

    click(page, f"Subject {markup}", "link")
    assert body in checked()
    click(page, "Forget this record…")
    assert f"Subject {markup}" in checked()
    click(page, "Forget for good")
    assert "1 record and 0 facts went" in checked()
    assert "mail" not in {record.source for record in memory.records()}


def test_a_fact_is_checked_corrected_and_restored_by_keyboard(page, memory):
    memory.add([said("I live in Leeds.")])
    memory.consolidate()
    page.goto("")
    assert not page.locator("blockquote").is_visible()
    for key in ("Tab", "Enter", "Tab", "Enter"):  # the skip link, and then the first line
        page.keyboard.press(key)
    assert page.locator("summary:focus").evaluate("line => getComputedStyle(line).outlineStyle") == "solid"
    assert page.locator("blockquote:visible").inner_text() == "I live in Leeds."

    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("York")
    press_enter(page)
    assert statuses(memory, "lives_in")["York"] == "current"
    assert "York" in page.inner_text("summary")

    page.get_by_role("button", name="Undo").focus()
    press_enter(page)
    assert statuses(memory, "lives_in") == {"Leeds": "current"}


def test_one_click_answers_ends_or_denies(page, memory):
    memory.add([said("I'm going to Lisbon in June.", at="2026-04-01"), said("I'm vegetarian. I work at Siemens.")])
    memory.consolidate()
    page.goto("")
    click(page, "Answer it", "link")
    assert page.inner_text("article h2") == "Did the trip to Lisbon happen?"
    click(page, "Yes")
    assert "No open questions" in page.inner_text("main")

    for value, button in (("Siemens", "No longer true"), ("vegetarian", "Never true")):
        page.goto("")
        page.locator("summary", has_text=value).click()
        click(page, button)
    found = {fact.value: fact.status for fact in memory.facts()}
    assert found == {"Lisbon": "past", "Siemens": "past", "vegetarian": "dropped"}

    click(page, "Timeline", "link")
    assert page.locator("summary bdi").all_inner_texts() == ["Siemens", "Lisbon"]
    assert page.locator("rect.past").count() == 2

    papers = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        papers.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(papers) == 2
