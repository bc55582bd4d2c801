"""Ask where the evidence does not settle something. A question closes when its facts are no longer in doubt."""

from datetime import date, timedelta
from itertools import groupby

from connectors.contract import content_hash
from pipeline.consolidate.fact import NEITHER, NO, YES, Fact, Question
from pipeline.consolidate.retire import LAPSED
from pipeline.consolidate.values import ONE_VALUE
from pipeline.consolidate.wording import LABELS, cited
from pipeline.vocabulary import Attribute, QuestionKind

MAX_GAPS = 5
_WORTH_ASKING = timedelta(365)
_GAPS = {  # the most important first
    Attribute.LIVES_IN: "Did you move to {}?",
    Attribute.WORKS_AT: "Did you start at {}?",
    Attribute.STUDIES_AT: "Did you start at {}?",
    Attribute.WORKS_AS: "Did you start work as {}?",
    Attribute.TRIP: "Did the trip to {} happen?",
}


def is_in_question(fact: Fact, today: date) -> bool:
    last = fact.history[-1]
    return fact.disputed or (last.reason == LAPSED and fact.attribute in _GAPS and today - last.on <= _WORTH_ASKING)


def open_questions(facts: list[Fact], today: date) -> list[Question]:
    """Conflicts, those about health first, and then the few gaps that matter most. Facts come in listing order."""
    doubtful = [fact for fact in facts if is_in_question(fact, today)]
    disputes = groupby((fact for fact in doubtful if fact.disputed), _subject)
    conflicts = sorted(
        (_conflict(list(group)) for _, group in disputes), key=lambda one: one.attribute != Attribute.HEALTH
    )
    lapsed = [fact for fact in doubtful if not fact.disputed]
    lapsed.sort(key=lambda fact: (list(_GAPS).index(fact.attribute), today - fact.history[-1].on, fact.id))
    return [*conflicts, *map(_gap, lapsed[:MAX_GAPS])]


def _subject(fact: Fact) -> str:
    return fact.id if fact.attribute not in ONE_VALUE else fact.attribute


def _conflict(facts: list[Fact]) -> Question:
    first = facts[0]
    if len(facts) == 1:  # stated, and then denied
        options = f"{first.value} ({cited(first.evidence[-2])}) or not ({cited(first.evidence[-1])})"
    else:
        options = " or ".join(f"{fact.value} ({cited(fact.evidence[-1])})" for fact in facts)
    return _question(QuestionKind.CONFLICT, f"{LABELS[first.attribute]}: which is right, {options}?", facts)


def _gap(fact: Fact) -> Question:
    asked = _GAPS[fact.attribute].format(fact.value)
    evidence = f"{cited(fact.evidence[-1])}; nothing about it since it was due on {fact.history[-1].on - timedelta(1)}"
    return _question(QuestionKind.GAP, f"{asked} ({evidence})", [fact])


def _question(kind: QuestionKind, text: str, facts: list[Fact]) -> Question:
    options = [YES, NO] if len(facts) == 1 else [*(fact.value for fact in facts), NEITHER]
    question_id = content_hash(kind, *sorted(fact.id for fact in facts))[:12]
    return Question(question_id, kind, facts[0].attribute, text, facts, options)
