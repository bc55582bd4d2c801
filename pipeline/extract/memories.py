"""Claims from what an assistant noted about the owner. The tagger reads the first person, so notes are recast in it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pipeline.extract.claim import Claim
from pipeline.extract.own_words import MAX_CHARACTERS, own_sentences
from pipeline.extract.reading import Reading
from pipeline.extract.statements import claims_in
from pipeline.extract.tagger import tag
from pipeline.text import one_line, words
from pipeline.vocabulary import Basis

_DECORATION = re.compile(r"^[ \t]*(?:[-*•]|\d+\.)[ \t]+(?:\[[\d-]+\]\.?[ \t]*)?|\*\*", re.MULTILINE)
_SUBJECT = re.compile(
    r"(?P<subject>(?i:(?:the )?user|he|she|they|his|her|their)|[^\W\d_a-z][\w-]+(?: [^\W\d_a-z][\w-]+){0,2})"
    r"(?P<possessive>'s)? (?P<rest>.*)",
    re.DOTALL,
)
_VERB = re.compile(
    r"(?:^(?:(?:\w+ly|also|often|now|still|always|never) )?|\b(?:and|but) (?=is |has |\w+s (?:in|at|as) ))\w+"
)
# ChatGPT leaves the subject out.
_OPENING_VERBS = frozenset(
    {"is", "has", "was", "lives", "works", "studies", "likes", "loves", "enjoys", "prefers", "dislikes", "hates"}
    | {"owns", "uses", "speaks", "drives", "plays", "follows", "wants", "does", "grew", "recently", "currently"}
)
_HEADING = re.compile(r"(?P<marks>#{1,6}) .*|\*\*[^*]+\*\*:?|[^.:]{1,60}:")
_GENERAL_HEADINGS = frozenset(
    words(
        """
        about the and of your human user s md memory memories profile personal work context background facts notes key
        preferences interests hobbies health diet location details information top mind brief history recent months
        earlier long term other instructions
        """
    )
)
_BRINGS_SOMEONE_IN = re.compile(r"\b(?:my|have|with|married)\b", re.IGNORECASE)  # then "she" may be either of them
_IRREGULAR = {"is": "am", "are": "am", "were": "was", "was": "was", "has": "have", "does": "do", "goes": "go"}
_POSSESSIVES = re.compile(r"\b(?:his|her|their)\b", re.IGNORECASE)


def read_memory(reading: Reading) -> Iterator[Claim]:
    for sentence, recast in _about_the_owner(reading):
        for claim in claims_in(reading, recast, tag([recast])[0], to_assistant=True):
            yield replace(claim, basis=Basis.MEMORY, quote=one_line(sentence, 400), confidence=claim.confidence / 2)


def _about_the_owner(reading: Reading) -> Iterator[tuple[str, str]]:
    """Each such sentence, as written and in the first person."""
    own_words = _GENERAL_HEADINGS.union(*map(words, reading.identities))
    headings: dict[int, bool] = {}  # by level: whether it could name someone else
    for line in reading.record.text[:MAX_CHARACTERS].splitlines():
        if heading := _HEADING.fullmatch(line.strip()):
            level = len(heading["marks"] or "") or 7
            headings = {above: value for above, value in headings.items() if above < level}
            headings[level] = not own_words.issuperset(words(line))
            continue
        # With no subject, a line is about whoever its heading, its parent or the sentence before it is about.
        is_implied, follows_owner = not any(headings.values()) and not line.startswith((" ", "\t")), False
        for sentence in own_sentences(_DECORATION.sub("", line)):
            recast = in_first_person(reading, sentence, is_implied=is_implied, follows_owner=follows_owner)
            is_implied = recast is not None and not recast.startswith("My ")
            follows_owner = recast is not None and not _BRINGS_SOMEONE_IN.search(recast)
            if recast:
                yield sentence, recast


def in_first_person(reading: Reading, sentence: str, *, is_implied: bool, follows_owner: bool) -> str | None:
    """None unless the owner is its subject."""
    if sentence.partition(" ")[0].lower() in _OPENING_VERBS and not sentence.endswith("?"):
        return _said_by_owner(sentence[0].lower() + sentence[1:]) if is_implied else None
    if not (found := _SUBJECT.match(sentence)):
        return None
    subject = found["subject"].lower()
    first_names = {name.split()[0] for name in reading.identities if "@" not in name}
    is_pronoun = subject in ("he", "she", "they") or bool(_POSSESSIVES.fullmatch(subject))
    if not (
        follows_owner if is_pronoun else subject in {"user", "the user", *first_names} or reading.is_owner(subject)
    ):
        return None
    return (
        f"My {found['rest']}"
        if found["possessive"] or _POSSESSIVES.fullmatch(subject)
        else _said_by_owner(found["rest"])
    )


def _said_by_owner(predicate: str) -> str:
    return "I " + _POSSESSIVES.sub("my", _VERB.sub(_first_person_verb, predicate))


def _first_person_verb(found: re.Match[str]) -> str:
    before, space, verb = found[0].rpartition(" ")
    regular = (
        re.sub(r"(?<=\w\w)ies$", "y", verb) if verb.endswith("ies") else re.sub(r"(?<=ch|sh|ss)es$|(?<!s)s$", "", verb)
    )
    return before + space + _IRREGULAR.get(verb, regular)
