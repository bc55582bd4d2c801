"""Write the command and settings references from the code: `python -m docs.generate`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import typer
from pydantic.fields import FieldInfo
from typer.core import TyperGroup

from pipeline.cli import app
from pipeline.settings import Settings

DOCS = Path(__file__).parent
_NOTICE = "<!-- Generated from {}. Change that, then run `python -m docs.generate`. -->"
_SHARED_OPTIONS = ("user", "json")
_PYTHON_TYPE = re.compile(r"<(?:list\[)?(\w+)(?: range)?\]?>")

_COMMANDS = """\
Every command takes `--help`. `--user ID` says whose memory, if several share a database, and `--json` prints JSON.
Arguments in braces are required, and those in brackets are optional."""

_SETTINGS = """\
Set a variable, or put its lower-case name without the prefix in `~/.config/hitherto/config.toml`, as in
`timezone = "Europe/Oslo"`. Variables win. `HITHERTO_CONFIG` names another file. The paths here are those of Linux."""


def command_group() -> TyperGroup:
    group = typer.main.get_command(app)
    assert isinstance(group, TyperGroup)
    return group


def pages() -> dict[Path, str]:
    contents = {"cli.md": _commands_page(), "settings.md": _settings_page()}
    return {DOCS / name: "\n\n".join(blocks) + "\n" for name, blocks in contents.items()}


def _commands_page() -> Iterator[str]:
    commands = command_group().commands
    yield from ("# Commands", _NOTICE.format("pipeline/cli/"), _COMMANDS)
    yield " · ".join(f"[{name}](#{name})" for name in commands)
    for name, command in commands.items():
        context = typer.Context(command)
        records = {one.name: record for one in command.params if (record := one.get_help_record(context))}
        shared = [f"[{records.pop(option)[0]}]" for option in _SHARED_OPTIONS if option in records]
        arguments = command.collect_usage_pieces(context)[1:]
        options = ["[OPTIONS]"] if len(records) > len(arguments) else []
        yield f"## {name}"
        yield " ".join((command.help or "").split())
        yield f"`{' '.join(['hitherto', name, *arguments, *options, *shared])}`"
        if records:
            rows = [(f"`{_without_python_type(form)}`", meaning) for form, meaning in records.values()]
            yield _table(("Argument or option", "Meaning"), rows)


def _without_python_type(form: str) -> str:
    """An argument's name says enough, and an option needs only a word for its value."""
    if not form.startswith("-"):
        return _PYTHON_TYPE.sub("", form).strip()
    return _PYTHON_TYPE.sub(lambda found: "N" if found[1] in ("int", "float") else "TEXT", form)


def _settings_page() -> Iterator[str]:
    yield from ("# Settings", _NOTICE.format("pipeline/settings.py"), _SETTINGS)
    prefix = Settings.model_config["env_prefix"]
    rows = [
        (f"`{prefix}{name.upper()}`", _default(field), field.description or "")
        for name, field in Settings.model_fields.items()
    ]
    yield _table(("Variable", "Default", "Meaning"), rows)


def _default(field: FieldInfo) -> str:
    if field.default_factory:
        return "from the system"
    if isinstance(field.default, bool):
        return f"`{str(field.default).lower()}`"
    return "none" if field.default is None else f"`{field.default}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
