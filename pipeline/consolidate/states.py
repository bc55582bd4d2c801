"""Resolve what the owner said about lasting things: home, work, diet, people, tastes."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from pipeline.consolidate import values, verdicts
from pipeline.consolidate.draft import Clock, Draft
from pipeline.consolidate.retire import retire
from pipeline.extract.claim import Claim
from pipeline.vocabulary import Attribute, Basis, Stance, Status

SILENT_CHANGE = timedelta(90)  # after this long, a different value needs no explanation
ALTERNATION = timedelta(365)
_SAME_TIME = timedelta(1)
_CORRECTS_WITHIN = timedelta(7)
_STILL_OPEN = timedelta(450)  # after this, an option is too old for a mail to be about it
_SETTLED = timedelta(30)  # a denial of something older says that it ended, not that it was wrong

_OPPOSITES = {Attribute.LIKES: Attribute.DISLIKES, Attribute.DISLIKES: Attribute.LIKES}
_OPEN = (Status.CURRENT, Status.PLANNED, Status.CONSIDERED)


def resolve_states(claims: Iterable[Claim], clock: Clock) -> list[Draft]:
    """The claims come oldest first. A signal that names a start is read twice: when it comes, and on that day."""
    steps = [(clock.day(claim), claim) for claim in claims]
    steps += [
        (claim.starts, claim)
        for day, claim in steps
        if claim.basis == Basis.CONFIRMATION and claim.starts and day < claim.starts <= clock.today
    ]
    timeline = _Timeline(clock)
    for day, claim in sorted(steps, key=lambda step: step[0]):
        timeline.read(claim, day)
    for draft in timeline.drafts:
        retire(draft, clock.today, clock)
    _end_outdated_notes(timeline.drafts)
    return timeline.drafts


def _end_outdated_notes(drafts: list[Draft]) -> None:
    """A note whose sentence also gave a fact ends with that fact."""
    notes = {(d.claims[-1].record_id, d.claims[-1].quote): d for d in drafts if d.attribute == Attribute.NOTE}
    for draft in drafts if notes else ():
        for claim in draft.claims if draft.status not in _OPEN else ():
            note = notes.get((claim.record_id, claim.quote))
            if note and note.status == Status.CURRENT and claim.stance == Stance.NOW:
                note.end(draft.history[-1].on, draft.history[-1].on, f"{draft.value} no longer holds")


def _effective_stance(claim: Claim) -> Stance:
    """Where someone came from is still where they are from."""
    return Stance.NOW if claim.stance == Stance.PAST and claim.attribute == Attribute.FROM else claim.stance


def _spells_meant(claim: Claim, matches: list[Draft]) -> list[Draft]:
    """A claim about an earlier time must not end a later spell of the same value."""
    if "in_its_place" in claim.details:
        return []
    if "earlier_life" in claim.details:
        return [draft for draft in matches if draft.status not in _OPEN]
    return matches


class _Timeline:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.drafts: list[Draft] = []
        self._by_part: defaultdict[tuple[Attribute, str], dict[Draft, None]] = defaultdict(dict)
        self._by_value: defaultdict[tuple[Attribute, frozenset[str]], list[Draft]] = defaultdict(list)
        self._planned_in: dict[tuple[Attribute, str], list[Draft]] = {}  # by record
        self._current: defaultdict[Attribute, list[Draft]] = defaultdict(list)

    def read(self, claim: Claim, day: date) -> None:
        if claim.basis == Basis.CONFIRMATION:
            self._confirm(claim, day)
            return
        matches = self._matches(claim, claim.attribute)
        if verdicts.is_verdict(claim):
            self._judge(claim, matches, day)
            return
        match _effective_stance(claim):
            case Stance.NOW:
                self._affirm(claim, matches, day)
            case Stance.PAST:
                self._withdraw(claim, _spells_meant(claim, matches), day)
            case Stance.DENIED:
                self._withdraw(claim, matches, day)
            case Stance.PLANNED | Stance.CONSIDERED:
                self._look_ahead(claim, matches, day)

    def _judge(self, verdict: Claim, matches: list[Draft], day: date) -> None:
        if verdict.stance == Stance.NOW:
            if verdict.basis == Basis.EDIT or any(draft.status in _OPEN for draft in matches):
                self._affirm(verdict, matches, day)
            return
        for draft in [d for d in matches if verdicts.is_about(verdict, d) and verdicts.may_judge(verdict, d)]:
            draft.cite(verdict)
            draft.contradicted, draft.quietly_replaced_on = False, None
            if verdict.stance == Stance.DENIED or (draft.valid_from or day) > day or draft.status == Status.CONSIDERED:
                self._drop(draft, day, verdicts.reason(verdict, "corrected"))
            elif draft.status in _OPEN:
                successors = [rival.valid_from for rival in draft.open_rivals() if rival.valid_from]
                draft.end(verdict.ends or max(successors, default=day), day, verdicts.reason(verdict, "ended"))

    def _confirm(self, signal: Claim, day: date) -> None:
        text = {*signal.key.split(), *signal.within}
        near = {draft: None for word in sorted(text) for draft in self._by_part.get((signal.attribute, word), ())}
        drafts = [d for d in near if d.status in _OPEN and values.is_named_in(d.lead, text)]
        ahead = [d for d in drafts if d.status != Status.CURRENT and day - self.clock.day(d.claims[-1]) <= _STILL_OPEN]
        if signal.stance == Stance.DENIED:
            for draft in [*ahead, *(d for d in drafts if self._rests_on_a_recent_signal(d, day))]:
                draft.cite(signal)
                self._drop(draft, day, "called off by mail")
        elif len(ahead) == 1 or (ahead and signal.attribute == Attribute.LIVES_IN):  # a list of options settles nothing
            draft = ahead[0]
            draft.cite(signal)
            draft.confirmed, draft.valid_from = True, signal.starts or day
            self._pass_over_alternatives(draft, day)
            if draft.valid_from > day:
                draft.become(Status.PLANNED, day, f"confirmed by {signal.source}")
            else:
                draft.become(Status.CURRENT, day, f"confirmed by {signal.source}")
                if signal.attribute in values.ONE_VALUE:
                    self._weigh_rivals(draft, signal, day, change_stated=True, alternates=False)
        elif signal.attribute == Attribute.LEARNING and (signal.starts or day) <= day:
            for draft in drafts:  # still going to the class
                draft.cite(signal)

    def _pass_over_alternatives(self, chosen: Draft, day: date) -> None:
        """Two offers in one sentence can both read as plans."""
        for other in self._planned_in.get((chosen.attribute, chosen.claims[0].record_id), ()):
            is_rival = other is not chosen and chosen.attribute in values.ONE_VALUE and other.status == Status.PLANNED
            if is_rival and not values.can_both_hold(other.lead, chosen.lead, change_stated=False):
                other.become(Status.DROPPED, day, f"passed over for {chosen.value}")

    def _rests_on_a_recent_signal(self, draft: Draft, day: date) -> bool:
        is_unspoken = all(claim.basis == Basis.CONFIRMATION for claim in draft.claims if claim.stance == Stance.NOW)
        return draft.status == Status.CURRENT and is_unspoken and day - draft.history[-1].on <= SILENT_CHANGE

    def _affirm(self, claim: Claim, matches: list[Draft], day: date) -> None:
        earlier = matches[-1] if matches else None
        alternates = bool(earlier and earlier.quietly_replaced_on and day - earlier.quietly_replaced_on <= ALTERNATION)
        draft = self._continue(claim, [d for d in matches if d.status in _OPEN or (alternates and d is earlier)])
        is_news = draft.status != Status.CURRENT
        expected = draft.status in (Status.PLANNED, Status.CONSIDERED)
        if is_news and not alternates:
            as_planned = draft.valid_from if expected and draft.valid_from and draft.valid_from <= day else None
            draft.valid_from = as_planned or day
        if claim.starts and (is_news or claim.starts < (draft.valid_from or day)):
            draft.valid_from = min(claim.starts, day)
        draft.valid_to = claim.ends or (None if is_news or (draft.valid_to or day) < day else draft.valid_to)
        draft.contradicted, draft.quietly_replaced_on = False, None
        draft.become(Status.CURRENT, day, "stated")
        if claim.attribute in values.ONE_VALUE:
            stated = is_news and (expected or "change" in claim.details)
            self._weigh_rivals(draft, claim, day, change_stated=stated, alternates=alternates)
        elif opposite := _OPPOSITES.get(claim.attribute):
            for other in self._matches(claim, opposite):
                if other.status == Status.CURRENT and other.claims[-1].record_id != claim.record_id:
                    other.cite(claim)
                    other.end(day, day, "the opposite was stated")

    def _weigh_rivals(self, draft: Draft, claim: Claim, day: date, *, change_stated: bool, alternates: bool) -> None:
        others = [d for d in self._current[claim.attribute] if d.status == Status.CURRENT and d is not draft]
        self._current[claim.attribute] = [*others, draft]
        for other in others:
            last = other.claims[-1]
            silence = day - self.clock.day(last)
            corrects = "correction" in claim.details and (
                silence <= _CORRECTS_WITHIN or claim.attribute in values.FIXED
            )
            if last.record_id == claim.record_id and not corrects:
                continue
            is_change = change_stated and claim.attribute not in values.FIXED
            overrules = claim.basis == Basis.EDIT
            if values.can_both_hold(other.lead, draft.lead, change_stated=is_change or corrects):
                if claim.attribute == Attribute.AGE:
                    other.end(day, day, "a later age was stated")
            elif corrects or (overrules and claim.attribute in values.FIXED):
                other.cite(claim)
                other.become(Status.DROPPED, day, f"corrected to {draft.value}")
            elif overrules or (is_change and not self._held_throughout(claim, last)):
                self._replace(other, draft, day, f"replaced by {draft.value}")
            elif (
                claim.attribute in values.FIXED
                or alternates
                or silence < SILENT_CHANGE
                or self._held_throughout(claim, last)
            ):
                if other not in draft.rivals:
                    draft.rivals.append(other)
                    other.rivals.append(draft)
            else:
                self._replace(other, draft, day, f"{draft.value} was stated {silence.days} days later")
                other.quietly_replaced_on = day

    def _held_throughout(self, claim: Claim, other: Claim) -> bool:
        """Ten years in one home cannot explain last year's other one."""
        return claim.starts is not None and claim.starts < self.clock.day(other) - ALTERNATION

    def _replace(self, old: Draft, new: Draft, day: date, reason: str) -> None:
        """A start that is known only to the month or year can fall before the old value was last stated."""
        changeover = max(new.valid_from or day, self.clock.day(old.claims[-1]))
        if new.history[-1].on == day:
            new.valid_from = changeover
        old.end(changeover, day, reason)
        new.replaced.append(old)

    def _drop(self, draft: Draft, day: date, reason: str) -> None:
        draft.become(Status.DROPPED, day, reason)
        for old in draft.replaced:
            if old.status == Status.PAST and old.claims[-1].stance == Stance.NOW:
                old.valid_to, old.quietly_replaced_on = None, None
                old.become(Status.CURRENT, day, f"{draft.value} was taken back")
                self._current[old.attribute].append(old)
        draft.replaced = []

    def _withdraw(self, claim: Claim, matches: list[Draft], day: date) -> None:
        said_now_too = [d for d in matches if d.claims[-1].record_id == claim.record_id and d.status == Status.CURRENT]
        if said_now_too and "correction" not in claim.details:
            return
        draft = self._continue(claim, [d for d in matches if d.status in _OPEN] or matches)
        was_held = draft.status == Status.CURRENT
        is_old = was_held and day - self.clock.day(draft.claims[0]) > _SETTLED and claim.attribute not in values.FIXED
        is_unexplained = was_held and claim.stance == Stance.DENIED and "correction" not in claim.details
        is_elsewhere = (
            is_unexplained and draft.claims[-2].thread != claim.thread and draft.claims[-2].stance == Stance.NOW
        )
        # Wrongly dropping an allergy is dangerous, so there any denial is asked about.
        draft.contradicted = (
            is_elsewhere
            and claim.basis != Basis.EDIT
            and (claim.attribute == Attribute.HEALTH or day - self.clock.day(draft.claims[-2]) <= _SAME_TIME)
        )
        if draft.contradicted:
            return
        if claim.stance == Stance.DENIED and not (is_old and is_unexplained):
            if draft.status != Status.PAST or "correction" in claim.details:
                self._drop(draft, day, "denied or called off")
        elif draft.status == Status.PLANNED and (draft.valid_from or day) > day:
            self._drop(draft, day, "ended before it began")
        elif draft.status != Status.PAST:
            draft.valid_from = draft.valid_from if was_held else claim.starts
            last_held = self.clock.day(draft.claims[-2]) if was_held else date.min
            draft.end(max(claim.ends or day, last_held) if was_held else claim.ends, day, "said to have ended")
        draft.quietly_replaced_on = None

    def _look_ahead(self, claim: Claim, matches: list[Draft], day: date) -> None:
        if any(draft.status == Status.CURRENT for draft in matches):
            return
        draft = self._continue(claim, [draft for draft in matches if draft.status in _OPEN])
        if claim.stance == Stance.PLANNED:
            draft.become(Status.PLANNED, day, "planned")
            self._planned_in.setdefault((claim.attribute, claim.record_id), []).append(draft)
        elif draft.status is None:
            draft.become(Status.CONSIDERED, day, "considered")
        if claim.starts and (claim.stance == Stance.PLANNED or draft.status == Status.CONSIDERED):
            draft.valid_from = claim.starts

    def _matches(self, claim: Claim, attribute: Attribute) -> list[Draft]:
        """The drafts of this very thing, oldest first. A short name that fits several things names none."""
        parts = values.parts(claim)
        if same := [draft for draft in self._by_value[attribute, parts] if values.parts(draft.lead) == parts]:
            return same
        if attribute not in values.NAMED:
            return []
        near = {draft: None for part in sorted(parts) for draft in self._by_part[attribute, part]}
        alike = [d for d in near if values.abbreviates(claim, d.lead) or values.abbreviates(d.lead, claim)]
        if claim.stance not in (Stance.PAST, Stance.DENIED) or any(draft.status in _OPEN for draft in alike):
            alike = [draft for draft in alike if draft.status in _OPEN]
        return alike if len(alike) == 1 else []

    def _continue(self, claim: Claim, candidates: list[Draft]) -> Draft:
        """Add the claim to the latest candidate, or begin a new draft."""
        draft = candidates[-1] if candidates else Draft.of(claim)
        if not candidates:
            self.drafts.append(draft)
        draft.cite(claim)
        is_new_word = claim.attribute == Attribute.PARTNER and len(claim.key.split()) > 1  # a girlfriend becomes a wife
        if claim.stance == Stance.NOW and (values.abbreviates(draft.lead, claim) or is_new_word):
            draft.lead, draft.value = claim, claim.value
        parts = values.parts(draft.lead)
        if draft not in self._by_value[claim.attribute, parts]:
            self._by_value[claim.attribute, parts].append(draft)
            for part in parts:
                self._by_part[claim.attribute, part][draft] = None
        return draft
