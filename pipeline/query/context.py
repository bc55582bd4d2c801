"""The three tiers of context (profile, retrieved history, recent turns) within one budget of tokens."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from pipeline.consolidate.fact import Fact, Question
from pipeline.consolidate.profile import SHORTEST_LINE, Profile
from pipeline.enrich import summaries
from pipeline.index.terms import terms
from pipeline.query import prompt, uses
from pipeline.query.hits import Hit
from pipeline.query.knowledge import attributes_asked
from pipeline.query.prompt import Item
from pipeline.query.reasoning import with_reasoning
from pipeline.query.records import Record
from pipeline.query.search import Search, search
from pipeline.query.session import key_sentences, session_turns
from pipeline.store.users import User

# Retrieved history gets all that these leave.
_SHARES = {prompt.FACTS: 0.15, prompt.PROFILE: 0.2, prompt.QUESTIONS: 0.15, prompt.RECENT: 0.3, prompt.SUMMARY: 0.1}
_RECENT_TURNS, _MAX_HITS = 12, 60
_FOLLOW_UP = re.compile(
    r"^\W*(?:and|but|also|what about|how about|what else)\b|\b(?:it|that|there|they|them|he|she|him|her)\W*$", re.I
)

CountTokens = Callable[[str], int]


@dataclass(frozen=True)
class Context:
    facts: list[Fact]  # that the query asks about
    profile: Profile
    questions: list[Question]  # that bear on the query
    retrieved: list[Hit]  # best first
    summary: list[Record]  # one sentence from each of the session's earlier turns that matter most
    recent: list[Record]  # oldest first
    written_summary: str = ""  # of the session, by the owner's LLM

    def __str__(self) -> str:
        return prompt.sections([self.memory_text(), prompt.section(prompt.RECENT, map(prompt.turn_line, self.recent))])

    def to_messages(self) -> list[dict[str, str]]:
        """A system message with the memory, then the recent turns, as OpenAI-style dicts."""
        memory = [{"role": "system", "content": text}] if (text := self.memory_text()) else []
        return memory + [prompt.message(turn) for turn in self.recent]

    def memory_text(self) -> str:
        """All but the recent turns."""
        history = map(prompt.hit_line, prompt.best_at_the_edges(self.retrieved))
        written = [prompt.summary_line(self.written_summary)] * bool(self.written_summary)
        return prompt.sections(
            [
                prompt.section(prompt.FACTS, map(prompt.answer_line, self.facts)),
                prompt.section(prompt.PROFILE, [self.profile.text]),
                prompt.section(prompt.QUESTIONS, map(prompt.question_line, self.questions)),
                prompt.section(prompt.RETRIEVED, history, fenced=True),
                prompt.section(prompt.SUMMARY, [*written, *map(prompt.turn_line, self.summary)], fenced=True),
            ]
        )


def build_context(
    user: User, wanted: Search, session_id: str | None, max_tokens: int, count: CountTokens, llm_seconds: float = 0
) -> Context:
    budget = _Budget(max_tokens, count)
    turns = session_turns(user, session_id) if session_id is not None else []
    recent = _recent(turns[:_RECENT_TURNS], budget)
    if session_id is not None:
        wanted = replace(wanted, follows=_leaned_on(wanted.query, turns), primed=uses.primed_records(user, session_id))
    found = search(user, wanted := replace(wanted, top_k=_MAX_HITS))
    if llm_seconds > 0 and user.settings.llm_url:
        found = with_reasoning(user, wanted, found, recent, llm_seconds)

    facts = budget.fit(found.facts, prompt.answer_line, prompt.FACTS)
    current = found.known
    profile = current.profile(
        min(budget.share(prompt.PROFILE), user.settings.profile_tokens), left_out=facts, count=count
    )
    questions = budget.fit(_bearing_on(wanted.query, current.questions()), prompt.question_line, prompt.QUESTIONS)
    context = Context(facts, profile, questions, [], [], recent)

    shown = {turn.id for turn in recent}
    has_earlier_turns = len(turns) > len(recent)
    left = (
        max_tokens
        - budget.cost(str(context))
        - sum(budget.turn_cost(t) - budget.cost(prompt.turn_line(t)) for t in recent)
    )
    left -= has_earlier_turns * int(max_tokens * _SHARES[prompt.SUMMARY])
    unseen = (hit for hit in found.hits if found.is_relevant and hit.id not in shown)
    hits = budget.fit(unseen, prompt.hit_line, prompt.RETRIEVED, left)
    written = summaries.of_thread(user, turns[0].source, turns[0].thread) if has_earlier_turns else ""
    written = "".join(budget.fit([written] * bool(written), prompt.summary_line, prompt.SUMMARY))
    sentences = key_sentences(turns, shown | {hit.id for hit in hits}) if has_earlier_turns and not written else []
    order = {turn.id: -index for index, turn in enumerate(turns)}
    summary = sorted(budget.fit(sentences, prompt.turn_line, prompt.SUMMARY), key=lambda turn: order[turn.id])
    if session_id is not None and hits:
        uses.count_uses(user, session_id, [hit.id for hit in hits])
    return replace(context, retrieved=hits, summary=summary, written_summary=written)


@dataclass(frozen=True)
class _Budget:
    total: int
    count: CountTokens

    def cost(self, line: str) -> int:
        return self.count(f"{line}\n") + 1

    def turn_cost(self, turn: Record) -> int:
        """As a line or as a message, which keeps its spacing."""
        return max(self.cost(prompt.turn_line(turn)), self.cost(prompt.message(turn)["content"]))

    def share(self, heading: str, tokens: int | None = None) -> int:
        whole = int(self.total * _SHARES[heading]) if tokens is None else tokens
        fence = 2 * self.cost(prompt.FENCE) if heading in (prompt.RETRIEVED, prompt.SUMMARY) else 0
        return whole - self.cost(f"{heading}\n") - fence

    def fit(
        self, items: Iterable[Item], line: Callable[[Item], str], heading: str, tokens: int | None = None
    ) -> list[Item]:
        kept, left = [], self.share(heading, tokens)
        for item in items:
            if left < SHORTEST_LINE:
                break
            if (cost := self.cost(line(item))) <= left:
                kept.append(item)
                left -= cost
        return kept


def _recent(turns: list[Record], budget: _Budget) -> list[Record]:
    """An unbroken run up to the last turn. Only the last turn is ever cut short."""
    recent: list[Record] = []
    left = budget.share(prompt.RECENT)
    for turn in turns:
        text = turn.text[: 8 * max(left, 0)]
        while text and budget.turn_cost(replace(turn, text=text)) > left:
            text = text[: int(len(text) * 0.8)]
        if text and (text == turn.text or not recent):
            recent.append(replace(turn, text=text))
            left -= budget.turn_cost(recent[-1])
        if text != turn.text:
            break
    return recent[::-1]


def _leaned_on(query: str, turns: list[Record]) -> str:
    if len(query) > 80 or not (_FOLLOW_UP.search(query) or not terms(query)):
        return ""
    return next((turn.text[:300] for turn in turns[:4] if not turn.by_assistant and turn.text != query), "")


def _bearing_on(query: str, questions: list[Question]) -> list[Question]:
    asked, words = attributes_asked(query[:500]), set(terms(query[:500]))
    return [q for q in questions if q.attribute in asked or any(words & set(terms(fact.value)) for fact in q.facts)]
