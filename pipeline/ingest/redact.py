"""Take passwords, API keys, one-time codes and card numbers out of text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ahocorasick_rs import AhoCorasick

from pipeline.text import REDACTED

# Words that follow "the password is" without being one.
_ORDINARY = frozenset(
    """
    a about above active again also always an and as at attached bad being below blank broken by case changed correct
    different disabled due empty enabled encrypted expired expiring fine for forgotten from going good here hidden in
    incorrect invalid is just known locked long lost mandatory missing my near needed never no none not now null
    of ok okay on only optional out please ready required reset right safe same saved secret secure sent set short
    still stored strong that the there this to too true false unchanged unknown updated used valid weak what
    working wrong you your yours
    """.split()  # noqa: SIM905
)
_ENDS_CLAUSE = re.compile(r"[ \t]*(?:$|[\r\n.,;!?)]|(?:and|but|if|so|for|on|btw|by|lol|though|now|i|all|with)\b)")
_CARD_SHAPE = re.compile(r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{17}")
_CARD_LENGTHS = (19, 16, 15, 14)
_BEFORE_CUE, _AFTER_CUE = 150, 500  # no rule needs more characters than these to begin a match


def _is_password(match: re.Match[str]) -> bool:
    value = match["secret"]
    if (
        value == REDACTED
        or not any(map(str.isalnum, value))
        or value.lower() in _ORDINARY
        or value.lower().startswith(("http://", "https://"))
    ):
        return False
    plain_word = value.isalpha() and value[1:] == value[1:].lower()
    return (
        not plain_word or match["link"].strip()[:1] in (":", "=") or bool(_ENDS_CLAUSE.match(match.string, match.end()))
    )


def _is_no_sentence(match: re.Match[str]) -> bool:
    return sum(word in _ORDINARY for word in match["secret"].split()[:12]) < 3


def _is_passphrase(match: re.Match[str]) -> bool:
    """Several words. After "the password is", two of them are as a rule no secret: "quite old"."""
    words = match["secret"].lower().split()
    is_labelled = match.string[match.start() : match.start("secret")].rstrip().endswith((":", "="))
    return _ORDINARY.isdisjoint(words) and (is_labelled or (len(words) > 2 and not _ENDS_CLAUSE.match(f" {words[1]}")))


def _has_digit(match: re.Match[str]) -> bool:
    return any(character.isdigit() for character in match["secret"])


@dataclass(frozen=True)
class _Rule:
    """The pattern runs first only around its cues, which are far quicker to find."""

    cues: tuple[str, ...]
    pattern: re.Pattern[str]
    applies: Callable[[re.Match[str]], bool] = bool

    def may_match(self, text: str, places: Mapping[str, list[int]]) -> bool:
        searched = -1
        for at in sorted(at for cue in self.cues for at in places.get(cue, ())):
            if at > searched:
                if self.pattern.search(text, max(0, at - _BEFORE_CUE), at + _AFTER_CUE + _BEFORE_CUE):
                    return True
                searched = at + _BEFORE_CUE
        return False

    def replace(self, match: re.Match[str]) -> str:
        if not self.applies(match):
            return match[0]
        text = match.string
        return text[match.start() : match.start("secret")] + REDACTED + text[match.end("secret") : match.end()]


_PASSWORD = (
    r"(?:pass ?(?:word|code|phrase)|passwd|(?<![a-z])pwd?|(?<=_)pass|passwort|kennwort|mot de passe|contraseña|senha"
    r"|wachtwoord)"
)
_OF_SOMETHING = r"(?:\s(?:for|to|on|of)\s[^\n:=]{1,40}?)?"
_VALUE = r"(?P<secret>\"[^\"\n]{1,100}\"|'[^'\n]{1,100}'|\S{1,200}?(?=[.,;?)]?(?:\s|$)))"
_KEY_KINDS = "api", "access", "secret", "private", "auth", "license", "recovery"
_KEY = rf"(?:(?:{'|'.join(_KEY_KINDS)})[ _-]?(?:key|token|secret)|secret|token)"
_ONE_TIME = (
    r"(?:(?:verification|security|log-?in|sign[- ]?in|one[- ]time|single[- ]use|authentication|authori[sz]ation|access"
    r"|activation|recovery|reset|backup|2fa|two[- ]factor|2-step|temporary)\s+(?:pass)?(?:code|pin|password)"
    r"|otp|passcode|bestätigungscode|sicherheitscode|code de (?:vérification|sécurité)|código de verificaci[oó]n"
    r"|(?:your|this|the following)\s+(?:(?!booking|reservation|confirmation|zip|postal|area|error|promo)\w+\s+)?code)"
)
_CODE = (
    r"(?<![\w$€£/:.+-])(?P<secret>(?-i:[A-Z]-)?\d{3}[ -]\d{3}|(?-i:[A-Z]-)?\d{5,8}|(?!19|20)\d{4})(?![\w/-]|[.,:]\d)"
)
_CODE_CUES = ("code", "otp", "pin", "código", "one-time", "one time")

_RULES = (
    _Rule(
        ("private key",),
        re.compile(r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z))"),
    ),
    _Rule(
        ("sk-", "k_live", "k_test", "akia", "ghp_", "gho_", "ghs_", "ghu_", "_pat_", "glpat", "xox", "aiza",
         "hf_", "ya29.", "npm_", "pypi-", "sg.", "eyj", "whsec_", "gsk_"),
        re.compile(
            r"(?<![\w-])(?P<secret>(?:sk-|[sr]k_(?:live|test)_|gh[posu]_|github_pat_|glpat-|xox[abeprs]-|AIza|hf_|ya29\."
            r"|npm_|pypi-|whsec_|gsk_)(?=[\w-]*[A-Z0-9])[\w-]{16,}|AKIA[A-Z0-9]{16}\b|SG\.[\w-]{16,}\.[\w-]{16,}"
            r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
        ),
    ),
    _Rule(("bearer ", "basic "), re.compile(r"(?:[Bb]earer|: Basic) (?P<secret>[\w.~+/=-]{16,})"), _has_digit),
    _Rule(("://",), re.compile(r"://[^\s/:@]{0,100}:(?P<secret>[^\s/]{1,200})@")),
    _Rule(
        ("token=", "key=", "secret=", "code=", "sig=", "signature=", "otp=", "auth="),
        re.compile(r"[?&]\w{0,20}(?:token|key|secret|code|sig|signature|otp|auth)=(?P<secret>[\w.%~+/=-]{12,})", re.I),
    ),
    _Rule(
        ("seed", "phrase", "mnemonic", "recovery words"),
        re.compile(
            r"\b(?:(?:seed|recovery|backup|secret|mnemonic) (?:phrase|words)|wallet seed|mnemonic)"
            rf"{_OF_SOMETHING}(?: is| are)?[:=]?\s{{1,20}}"
            r"(?P<secret>(?:(?:\d\d?[.)] ?)?(?-i:[a-z]{3,8})\b[\s,]{0,4}){11,23}(?:\d\d?[.)] ?)?(?-i:[a-z]{3,8})\b)",
            re.I,
        ),
        _is_no_sentence,
    ),
    _Rule(
        ("password", "pass word", "passphrase", "pass phrase"),
        re.compile(
            rf"pass ?(?:word|phrase){_OF_SOMETHING}(?: ?[:=]| is:?) {{1,3}}"
            r"(?P<secret>\w{2,20}(?: \w{2,20}){1,9})(?= ?(?:[\r\n.,;!]|$))",
            re.I,
        ),
        _is_passphrase,
    ),
    _Rule(
        ("password", "pass word", "passcode", "pass code", "passphrase", "pass phrase", "passwd", "passwort", "_pass",
         "de passe", "pw", "kennwort", "contraseña", "senha", "wachtwoord"),
        re.compile(
            rf"{_PASSWORD}{_OF_SOMETHING}[\"'*]{{0,2}}"
            r"(?P<link> {0,3}[:=]\*{0,2}\s{0,20}|(?:\s(?:is|was|ist|lautet|est|es|will be)|['’]s)"
            r"(?: now| still)?(?: ?:)?\s{1,20})"
            + _VALUE,
            re.I,
        ),
        _is_password,
    ),
    _Rule(
        ("password",),
        re.compile(
            r"(?:(?:chang|set|updat)\w* (?:\w+ ){0,3}password|password[^\n.]{0,60}?(?:set|changed|updated))"
            r"(?P<link> to:?\s{1,20})" + _VALUE,
            re.I,
        ),
        _is_password,
    ),
    _Rule(
        ("password",),
        re.compile(r"password(?: [-–])?\s{1,4}(?P<secret>(?=\S{0,50}[a-z])[^\s/]{6,100})(?!\S)", re.I),
        _has_digit,
    ),
    _Rule(
        ("password",),
        re.compile(r"(?<!\S)(?P<secret>\S{6,100}) is (?:my|the|your|our) (?:\w+ )?password", re.I),
        _has_digit,
    ),
    _Rule(
        (*(f"{kind}{space}key" for kind in _KEY_KINDS for space in ("", " ", "_", "-")), "secret", "token"),
        re.compile(
            rf"{_KEY}{_OF_SOMETHING}[\"'*]{{0,2}}(?: {{0,3}}[:=]| is:?)[\s*]{{0,4}}[\"'`]?"
            r"(?P<secret>[\w+/=.-]{11,}[\w=])",
            re.I,
        ),
        _has_digit,
    ),
    _Rule(_CODE_CUES, re.compile(rf"\b{_ONE_TIME}\b(?:\D|\d\d? (?:min|hour|dig)){{0,100}}?{_CODE}", re.I)),
    _Rule(_CODE_CUES, re.compile(rf"\b{_ONE_TIME}(?: is:?|:)\s{{1,3}}(?P<secret>\d{{4}})(?![\w/-])", re.I)),
    _Rule(
        ("codes",),
        re.compile(r"(?:backup|recovery) codes[^\n\d]{0,30}\s*(?P<secret>(?:[a-z]*\d[\w-]*[\s,.]*)++)", re.I),
    ),
    _Rule(
        ("sign in", "log in", "verify"),
        re.compile(rf"\b(?:use|enter) {_CODE} to (?:sign in|log in|verify)", re.I),
    ),
    _Rule(_CODE_CUES, re.compile(rf"{_CODE}\s(?:is|as)\s(?:your|the)\s[^\d\n.]{{0,40}}?(?:code|otp|pin)\b", re.I)),
    _Rule(_CODE_CUES, re.compile(rf"\b(?:use|enter)\s(?:the\s)?code:?\s{{1,20}}{_CODE}", re.I)),
    _Rule(
        _CODE_CUES,
        re.compile(
            r"\b(?:verification|security|login|sign-in|one-time) code(?: is)?:?\s{1,20}"
            r"(?P<secret>(?-i:[A-Z0-9]{3,4}-?[A-Z0-9]{2,4}))\b",
            re.I,
        ),
        _has_digit,
    ),
    _Rule(
        ("pin", "cvv", "cvc"),
        re.compile(
            rf"\b(?:pin|cvv2?|cvc)(?: code| number)?(?:{_OF_SOMETHING} is)?[ :#=]{{1,5}}(?P<secret>\d{{3,8}})\b", re.I
        ),
    ),
)  # fmt: skip

_CUES = sorted({cue for rule in _RULES for cue in rule.cues})
_CUE_FINDER = AhoCorasick(_CUES)
_COMMON_INSIDE_WORDS = frozenset({"pin", "pw"})
_DIGIT_RUN = re.compile(r"[0-9](?<!\w[0-9])(?<![0-9]\.[0-9])(?:(?:[ \u00a0-]| ?\r?\n)?[0-9]){13,}+")
_SECRET_FIELD = re.compile(
    r"pass(?:word|code|phrase)|secret|token|api_?key|(?:access|door)_?code|^(?:pin|otp|cv[vc])", re.I
)


def names_a_secret(field: str) -> bool:
    return bool(_SECRET_FIELD.search(field))


def redact(text: str) -> str:
    places = _places_of_cues(text)
    for rule in _RULES if places else ():
        if not places.keys().isdisjoint(rule.cues) and rule.may_match(text, places):
            text = rule.pattern.sub(rule.replace, text)
            places = _places_of_cues(text)
    return _DIGIT_RUN.sub(_without_cards, text)


def _places_of_cues(text: str) -> dict[str, list[int]]:
    lower = text.replace("İ", "I").lower()  # the one letter whose small form is longer
    places: dict[str, list[int]] = {}
    for number, at, end in _CUE_FINDER.find_matches_as_indexes(lower, overlapping=True):
        is_inside = "a" <= lower[at - 1 : at] <= "z" and "a" <= lower[end : end + 1] <= "z"
        if not (is_inside and _CUES[number] in _COMMON_INSIDE_WORDS):
            places.setdefault(_CUES[number], []).append(at)
    return places


def _without_cards(match: re.Match[str]) -> str:
    """A card number can run on into its expiry date, or follow another number."""
    run = match[0]
    groups = list(re.finditer(r"\d+", run))
    kept, done = [], 0
    for first, opening in enumerate(groups):
        digits = ""
        for group in groups[first : first + 5] if opening.start() >= done else ():
            digits += group[0]
            if len(digits) in _CARD_LENGTHS and _CARD_SHAPE.fullmatch(digits) and _passes_luhn(digits):
                kept += [run[done : opening.start()], REDACTED]
                done = group.end()
                break
    return "".join(kept) + run[done:]


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0
