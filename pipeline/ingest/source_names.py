"""The names of sources. A mistyped one would limit or retain nothing, and nobody would notice."""

from sqlalchemy import select

from pipeline.errors import HithertoError
from pipeline.store.tables import imports
from pipeline.store.users import User

BUILT_IN = frozenset(
    """
    mail calendar contacts notes photos chat edits assistant jsonl chatgpt claude claude-code codex gemini whatsapp
    telegram discord messenger instagram slack teams google-chat gmail-chat
    """.split()  # noqa: SIM905
)


def known_source(user: User, name: str) -> str:
    with user.reader.connect() as connection:
        known = BUILT_IN.union(connection.scalars(select(imports.c.source).where(imports.c.owner == user.id)))
    for spelling in name, name.lower():
        if spelling in known:
            return spelling
    raise HithertoError(f"No source has that name. They are {', '.join(sorted(known))}.")
