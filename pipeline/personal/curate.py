"""Choose the examples, and set some aside for the evaluation. They exist only in memory."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import sha256

from pipeline import stages
from pipeline.consolidate.current import current_facts
from pipeline.personal.example import Example
from pipeline.personal.fact_pairs import fact_pairs
from pipeline.personal.writing_pairs import writing_pairs
from pipeline.store.users import User
from pipeline.vocabulary import Stage

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 0.25


@dataclass(frozen=True)
class Examples:
    facts: list[Example]
    writings: list[Example]
    questions: list[Example]  # the facts, asked in words that training never uses
    held_out: list[Example]  # the writings of threads that training never sees

    @property
    def record_ids(self) -> set[str]:
        return {record_id for group in vars(self).values() for one in group for record_id in one.record_ids}

    @property
    def digest(self) -> str:
        texts = [[(one.prompt, one.answer) for one in group] for group in vars(self).values()]
        return sha256(json.dumps(texts).encode()).hexdigest()


def curate(user: User, max_writings: int, only: Collection[str] | None = None) -> Examples:
    """With `only`, from these records. A newer one can still make a fact untrue, and so change the examples."""
    for stage in (Stage.CLAIMS, Stage.FACTS):  # an unread record may supersede a fact
        while stages.run_batch(user, stage, wait=True):
            pass
    facts = current_facts(user).all()
    taught, reworded = fact_pairs(
        [fact for fact in facts if only is None or any(one.record_id in only for one in fact.evidence)]
    )
    writings = writing_pairs(user, facts, max_writings, only)
    threads = _threads_to_hold_out(writings)
    return Examples(
        facts=taught,
        writings=[one for one in writings if one.thread not in threads],
        questions=reworded,
        held_out=[one for one in writings if one.thread in threads],
    )


def _threads_to_hold_out(writings: Sequence[Example]) -> set[str]:
    sizes = Counter(one.thread for one in writings)
    if len(sizes) < 2:
        return set()
    chosen, count = set(), 0
    for thread in sorted(sizes, key=lambda name: sha256(name.encode()).digest()):
        if count < _HELD_OUT_SHARE * len(writings) and count + sizes[thread] <= _MOST_HELD_OUT * len(writings):
            chosen.add(thread)
            count += sizes[thread]
    return chosen or {min(sorted(sizes), key=sizes.__getitem__)}
