"""What a page of Gmail's history comes to."""

from connectors.live.contract import Entry, Json
from connectors.live.google.labels import FLEETING
from connectors.live.google.messages import LEFT_OUT

_DECISIVE = LEFT_OUT | {"SENT"}


def net_changes(history: list[Json]) -> tuple[list[Entry], list[str]]:
    """The messages to fetch, newest change first, and those that are gone. A message's last change decides."""
    outcomes: dict[str, Entry | None] = {}
    for record in history:
        for change in record.get("messagesAdded", ()):
            message = change["message"]
            is_kept = LEFT_OUT.isdisjoint(message.get("labelIds", ()))
            outcomes[message["id"]] = Entry(message["id"]) if is_kept else None
        for change in record.get("labelsRemoved", ()):
            if not _DECISIVE.isdisjoint(change.get("labelIds", ())):
                outcomes[change["message"]["id"]] = Entry(change["message"]["id"], stamp=None)
        for change in record.get("labelsAdded", ()):
            if not LEFT_OUT.isdisjoint(change.get("labelIds", ())):
                outcomes[change["message"]["id"]] = None
            elif not FLEETING.issuperset(change.get("labelIds", ())):  # any other label may be an excluded one
                outcomes[change["message"]["id"]] = Entry(change["message"]["id"], stamp=None)
        for change in record.get("messagesDeleted", ()):
            outcomes[change["message"]["id"]] = None
    gone = [message_id for message_id, entry in outcomes.items() if entry is None]
    return [entry for entry in reversed(outcomes.values()) if entry], gone
