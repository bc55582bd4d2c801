"""The manual says what the code does."""

import io
import re
import shlex
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from docs import generate
from pipeline import Memory
from pipeline.cli.demo import TODAY, demo
from pipeline.settings import Settings
from pipeline.store.console import VIEWS, run_query

ROOT = Path(__file__).parent.parent
README, RECIPES = ROOT / "README.md", ROOT / "docs/sql.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
COMMANDS = generate.command_group().commands
DEMO_USER = "demo-of-the-manual"


def tokens(page):
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def command_lines(page):
    """The words after each `hitherto` in code, and whether they stand in running text."""
    for token in tokens(page):
        if token.type == "code_inline" or (token.type == "fence" and token.info in ("sh", "bash", "console")):
            uncommented = re.sub(r"(?m)(^| )# .*", "", token.content).replace("\\\n", " ")
            for rest in re.findall(r"(?<![\w.-])hitherto (?=(\w.*))", uncommented):
                words = shlex.shlex(rest, posix=True, punctuation_chars=True)
                words.whitespace_split = True
                yield list(takewhile(lambda word: word[:1] not in "|&;<>)", words)), token.type == "code_inline"


def fault_in(words, *, in_text=False):
    name, *arguments = words
    if name not in COMMANDS:
        return "no such command"
    if "--help" in arguments or (in_text and not arguments):  # running text may only name a command
        return None
    try:
        COMMANDS[name].make_context(name, arguments)
    except typer.TyperException as error:
        return error.format_message()
    return None


def anchors(page):
    """As GitHub makes them."""
    found = list(tokens(page))
    titles = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def relative_links(page):
    """Each as its file and anchor."""
    for token in tokens(page):
        if (address := token.attrGet("href") or token.attrGet("src")) and not (link := urlsplit(address)).scheme:
            yield (page.parent / unquote(link.path)).resolve() if link.path else page, link.fragment


@pytest.fixture(scope="module")
def demo_output():
    with redirect_stdout(io.StringIO()) as output:
        demo(DEMO_USER)
    return output.getvalue()


@pytest.fixture(scope="module")
def demo_user(demo_output):
    return Memory(DEMO_USER, now=TODAY).user


def test_the_references_are_up_to_date():
    for page, text in generate.pages().items():
        assert page.read_text(encoding="utf-8") == text, "Run `python -m docs.generate`."


def test_every_setting_is_described():
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []


def test_every_command_line_parses():
    written = [page for page in PAGES if page not in generate.pages()]
    lines = [(page.name, words, in_text) for page in written for words, in_text in command_lines(page)]
    assert ("README.md", ["demo"], False) in lines
    faults = [(page, words, fault) for page, words, in_text in lines if (fault := fault_in(words, in_text=in_text))]
    assert faults == []


@pytest.mark.parametrize("line", ["serch x", "search x --top", "profile --style poem", "undo", "stop now"])
def test_a_wrong_command_line_would_be_noticed(line):
    assert fault_in(line.split())


def test_every_link_resolves():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/*.md")) - {target for target, _ in relative_links(README)} == set()


def test_the_demo_prints_the_readmes_excerpt(demo_output):
    [excerpt] = blocks(README, "text")
    rest = " ".join(demo_output.split())
    for piece in filter(None, (" ".join(piece.split()) for piece in excerpt.split("…"))):
        assert piece in rest
        rest = rest.partition(piece)[2]


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "Diet: vegetarian"),
        ("docs/context.md", "I was given"),
        ("docs/tagger.md", "Lyon lives_in past\nWinterthur lives_in now\n"),
    ],
)
def test_the_python_example_runs(page, printed, capsys):
    [example] = blocks(ROOT / page, "python")
    exec(example, {})
    assert printed in capsys.readouterr().out


def test_every_sql_recipe_finds_rows_in_the_demo(demo_user):
    recipes = blocks(RECIPES, "sql") + [words[-1] for words, _ in command_lines(RECIPES) if "SELECT" in words[-1]]
    assert recipes
    assert [recipe for recipe in recipes if not run_query(demo_user, recipe)] == []


def test_the_views_have_the_documented_columns(demo_user):
    documented = dict(re.findall(r"^\| `(\w+)` \| (.+) \|$", RECIPES.read_text(encoding="utf-8"), re.MULTILINE))
    assert set(documented) == set(VIEWS)
    for view, columns in documented.items():
        [row] = run_query(demo_user, f"SELECT * FROM {view} LIMIT 1")
        assert set(re.findall(r"`(\w+)`", columns)) <= set(row), view
