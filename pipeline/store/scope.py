"""The part of a memory that one assistant may see."""

from dataclasses import dataclass

from connectors.contract import content_hash


@dataclass(frozen=True)
class Scope:
    sources: frozenset[str] | None = None  # None: all
    without_health: bool = False

    @property
    def is_whole(self) -> bool:
        return self.sources is None and not self.without_health

    @property
    def name(self) -> str:
        """The thread of what assistants write within this scope. One that sees more may have noted more."""
        return (
            "all" if self.is_whole else content_hash(repr((self.sources and sorted(self.sources), self.without_health)))
        )
