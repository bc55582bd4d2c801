"""Gmail's labels, by the names that Takeout gives them. A message holds only their ids."""

from collections.abc import Callable, Collection

from connectors.live.contract import Json, Unavailable
from connectors.live.google.errors import UNREADABLE

# These come and go as mail is read and sorted, too often to pay for a fetch each time.
FLEETING = frozenset({"INBOX", "UNREAD", "STARRED", "IMPORTANT"})

_CATEGORIES = (f"CATEGORY_{name}" for name in ("PERSONAL", "SOCIAL", "PROMOTIONS", "UPDATES", "FORUMS"))
_BUILT_IN = {
    label: label.replace("_", " ").title()
    for label in (*FLEETING, *_CATEGORIES, "SENT", "CHAT", "DRAFT", "SPAM", "TRASH")
}


class Labels:
    """Asks for the list only on meeting an id that it does not know."""

    def __init__(self, list_labels: Callable[[], Json]) -> None:
        self._list_labels, self._names = list_labels, dict(_BUILT_IN)

    def names(self, ids: Collection[str]) -> tuple[str, ...]:
        if unknown := set(ids) - self._names.keys():
            try:
                listed = {label["id"]: str(label["name"]) for label in self._list_labels()["labels"]}
            except (KeyError, TypeError):  # without its labels, an excluded mail would be stored
                raise Unavailable(UNREADABLE) from None
            self._names |= dict.fromkeys(unknown, "") | listed | _BUILT_IN  # one that is not listed was just deleted
        return tuple(sorted(filter(None, map(self._names.get, ids)))) or ("Archived",)
