"""An assistant's notes can be wrong, and a contact card out of date. They only fill gaps in what the owner said."""

from collections import defaultdict
from collections.abc import Iterable

from pipeline.consolidate import values
from pipeline.extract.claim import Claim
from pipeline.vocabulary import Attribute, Basis, Stance

_WEAKEST_LAST = (Basis.EDIT, Basis.STATEMENT, Basis.LLM, Basis.CARD, Basis.ASSISTANT, Basis.MEMORY)


class Hearsay:
    def __init__(self, claims: Iterable[Claim]) -> None:
        self._words: defaultdict[tuple[Basis, Attribute], set[str]] = defaultdict(set)
        for claim in claims:
            if claim.basis in _WEAKEST_LAST:
                self._words[claim.basis, _subject(claim)] |= values.parts(claim)

    def fills_a_gap(self, claim: Claim) -> bool:
        """Plans and trips never do: assistants note down what was only weighed."""
        if claim.basis not in _WEAKEST_LAST[3:] or claim.attribute == Attribute.TRIP:
            return False
        stronger = _WEAKEST_LAST[: _WEAKEST_LAST.index(claim.basis)]
        known = [self._words[basis, _subject(claim)] for basis in stronger]
        is_covered = any(known) if claim.attribute in values.ONE_VALUE else any(w & values.parts(claim) for w in known)
        return not is_covered and claim.stance not in (Stance.PLANNED, Stance.CONSIDERED)


def _subject(claim: Claim) -> Attribute:
    return Attribute.LIKES if claim.attribute == Attribute.DISLIKES else claim.attribute
