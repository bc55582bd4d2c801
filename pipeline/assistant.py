"""All that an assistant may do with a memory. It cannot forget, and its writes are marked as its own."""

from datetime import date

from pipeline import text
from pipeline.consolidate.current import current_facts
from pipeline.consolidate.fact import Question
from pipeline.consolidate.profile import Profile
from pipeline.edits.log import Edit, Editor
from pipeline.query.context import Context, build_context
from pipeline.query.filters import Filters
from pipeline.query.hits import Hit
from pipeline.query.period import hits_of_period
from pipeline.query.search import Search, search
from pipeline.store.users import User


class AssistantMemory:
    """Every call keeps to the user's `scope`."""

    def __init__(self, user: User, name: str) -> None:
        self._user, self._editor = user, Editor(user, name)

    def context(self, query: str, max_tokens: int = 2000) -> Context:
        return build_context(self._user, Search(query), None, max_tokens, text.count_tokens)

    def search(self, query: str, top_k: int = 10, since: date | None = None, until: date | None = None) -> list[Hit]:
        return search(self._user, Search(query, top_k, Filters.of(self._user, since=since, until=until))).hits

    def during(self, since: date | None, until: date | None, top_k: int = 30) -> list[Hit]:
        """Oldest first. Of too many, the calendar and the owner's own words are kept first, and bulk mail last."""
        return hits_of_period(self._user, Filters.of(self._user, since=since, until=until), top_k)

    def profile(self, max_tokens: int | None = None) -> Profile:
        return current_facts(self._user).profile(max_tokens)

    def questions(self) -> list[Question]:
        return current_facts(self._user).questions()

    def remember(self, text: str) -> Edit:
        return self._editor.remember(text)

    def answer(self, question_id: str, choice: str | bool) -> Edit:
        return self._editor.answer(question_id, choice)
