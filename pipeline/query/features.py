"""The first stage of ranking: candidates from keywords and vectors, each with the features that the ranker weighs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pipeline.index.catalogue import Array, Catalogue, Columns
from pipeline.index.chunks import Trait
from pipeline.index.keywords import MAX_QUERY_TERMS, TermScores
from pipeline.query.request import Request

CANDIDATES = 300
_DAY = 24 * 3600
_REPEATED_TEXT = 0.7  # a keyword in quoted text or a signature


@dataclass(frozen=True)
class Candidates:
    records: Array  # indexes into the catalogue
    features: dict[str, Array]
    similarity: Array  # of each pair of candidates
    chunk_scores: Array  # by number, for choosing a record's passage
    is_exact: Array  # has every address and code of the query
    unknown_share: float  # of the query's terms, those that no record has
    has_vectors: bool


def find_candidates(
    catalogue: Catalogue,
    request: Request,
    postings: Mapping[str, TermScores],
    meaning: Array | None,
    allowed: Array,
    favoured: Array,
    count: int,
) -> Candidates:
    words, sense = _Keywords(catalogue, request, postings), _Meaning(catalogue, meaning)
    records, (before, after) = catalogue.records, catalogue.neighbours
    inside, nearness = _timing(records["at"], records["ends"], request)
    is_speaker = np.isin(records["speaker"], [speaker for named in request.speakers for speaker in named])

    own = words.score + 0.25 * sense.z.clip(0)
    around = np.maximum(own[before[:-1]], own[after[:-1]])
    rough = (
        own[:-1]
        + 0.5 * around
        + np.float32(0.3) * is_speaker
        + inside
        + 0.5 * nearness
        + np.float32(10) * (words.is_exact | favoured)
    )
    is_found = (words.score[:-1] > 0) | sense.has_vector[:-1] | (inside > 0) | favoured | is_speaker
    is_asked_for = (inside > 0) | words.has_all
    if request.only_period and (is_asked_for & allowed).any():
        is_found = is_asked_for
    chosen = _best(np.where(allowed & is_found, rough, -np.inf), records, max(CANDIDATES, count))

    previous, following = before[chosen], after[chosen]
    window = np.stack([before[previous], previous, chosen, following, after[following]])
    wide = window
    for _ in range(4):
        wide = np.vstack([before[wide[0]], wide, after[wide[-1]]])
    traits = np.append(records["traits"], 0)
    mine, sittings = traits[chosen], catalogue.sittings
    answers = traits[previous] & Trait.ASKS > 0
    vectors = sense.vectors(chosen)
    similarity = vectors @ vectors.T
    age_rank = np.argsort(np.lexsort((records["position"][chosen], records["at"][chosen])))
    is_earlier = age_rank[:, None] < age_rank
    by_assistant = mine & Trait.ASSISTANT > 0

    features = {
        "keywords": words.score[chosen],
        "keywords.share": words.share(chosen[None]),
        "window.keywords": words.pooled(window),
        "window.wide_keywords": words.pooled(wide),
        "window.best_meaning": sense.z[window].max(axis=0),
        "window.share": words.share(window[1:4]),
        "window.keywords_before": words.score[previous],
        "window.keywords_after": words.score[following],
        "window.keywords_two_before": words.score[window[0]],
        "window.meaning_before": sense.z[previous],
        "window.meaning_after": sense.z[following],
        "answer.keywords": words.score[previous] * answers,
        "answer.meaning": sense.z[previous] * answers,
        "answer.is_one": answers,
        "thread.keywords": words.of_groups(sittings, catalogue.sitting_sizes)[sittings[chosen]],
        "thread.best_keywords": _group_max(catalogue, words.score[:-1])[sittings[chosen]],
        "thread.best_meaning": _group_max(catalogue, sense.z[:-1])[sittings[chosen]],
        "meaning": sense.z[chosen],
        "meaning.cosine": sense.cosine[chosen],
        "speaker": is_speaker[chosen],
        "speaker.first": np.isin(records["speaker"][chosen], request.speakers[0] if request.speakers else []),
        "time.inside": inside[chosen],
        "time.near": nearness[chosen],
        "time.stated": (mine & Trait.SAYS_WHEN > 0) * request.asks_when,
        "surprise": 1 - (similarity * is_earlier).max(axis=0, initial=0),
        "style.length": np.log1p(records["length"][chosen]),
        "style.first_person": mine & Trait.FIRST_PERSON > 0,
        "style.asks": mine & Trait.ASKS > 0,
        "style.says_when": mine & Trait.SAYS_WHEN > 0,
        "style.names": mine & Trait.NAMES > 0,
        "style.opens": window[0] < 0,
        "assistant": by_assistant * (not request.asks_the_assistant),
        "assistant.asked_for": by_assistant * request.asks_the_assistant,
    }
    floats = {name: np.asarray(values, np.float32) for name, values in features.items()}
    passages = words.of_chunks + 0.1 * sense.of_chunks
    unknown = 1 - len(postings) / len(request.terms[:MAX_QUERY_TERMS]) if request.terms else 0
    return Candidates(
        chosen, floats, similarity, passages, words.is_exact[chosen], unknown, bool(sense.has_vector.any())
    )


class _Keywords:
    """Arrays over records have one more entry, a zero, which index -1 finds."""

    def __init__(self, catalogue: Catalogue, request: Request, postings: Mapping[str, TermScores]) -> None:
        chunks, size = catalogue.chunks, len(catalogue.records) + 1
        self._by_term = np.zeros((len(postings), size), np.float32)
        self._rarity = np.array([found.rarity for found in postings.values()], np.float32)
        self.of_chunks = np.zeros(len(chunks), np.float32)
        for row, found in zip(self._by_term, postings.values(), strict=True):
            scores = found.scores * np.where(chunks["traits"][found.chunks] & Trait.REPEATED, _REPEATED_TEXT, 1)
            self.of_chunks[found.chunks] += scores
            np.maximum.at(row, chunks["record"][found.chunks], scores.astype(np.float32))
        self._by_term[:, -1] = 0
        # Words that stand together in one passage count for more than the same words spread over a long mail.
        together = np.zeros(size, np.float32)
        matching = np.flatnonzero(self.of_chunks > 0)
        np.maximum.at(together, chunks["record"][matching], self.of_chunks[matching])
        together[-1] = 0
        total = 0.7 * together + 0.3 * self._by_term.sum(axis=0)
        self._top = total.max() or 1
        self.score = total / self._top
        self.of_chunks /= self._top
        self.has_all = self._by_term[:, :-1].all(axis=0) & (0 < len(postings) == len(request.terms))
        exact = [row for term, row in zip(postings, self._by_term, strict=True) if term in request.exact]
        is_complete = bool(exact) and len(exact) == len(set(request.exact))
        self.is_exact = np.all(exact, axis=0)[:-1] if is_complete else np.zeros(size - 1, bool)

    def pooled(self, window: Array) -> Array:
        return self._by_term[:, window].max(axis=1).sum(axis=0) / self._top  # type: ignore[no-any-return]

    def share(self, window: Array) -> Array:
        """Of the query's terms, weighted by rarity."""
        return self._rarity @ self._by_term[:, window].any(axis=1) / (self._rarity.sum() or 1)

    def of_groups(self, groups: Array, sizes: Array) -> Array:
        total, usual_size = np.zeros(len(sizes), np.float32), max(len(groups) / len(sizes), 1)
        for row in self._by_term:
            having, counts = np.unique(groups[np.flatnonzero(row[:-1] > 0)], return_counts=True)
            rarity = np.log1p((len(sizes) - len(having) + 0.5) / (len(having) + 0.5))
            total[having] += rarity * counts / (counts + 0.6 + 0.6 * sizes[having] / usual_size)
        return total / (total.max(initial=0) or 1)


class _Meaning:
    def __init__(self, catalogue: Catalogue, meaning: Array | None) -> None:
        self._catalogue = catalogue
        size = len(catalogue.records) + 1
        self.cosine, self.z = np.zeros((2, size), np.float32)
        self.of_chunks = np.zeros(len(catalogue.chunks), np.float32)
        self._row = np.full(size, -1)
        numbers, rows, owners = catalogue.embedded
        if meaning is not None and len(numbers):
            cosines = catalogue.meanings.cosines(meaning)[rows]
            # With few passages, their spread says little.
            middle, spread = cosines.mean(), max(float(cosines.std()), 0.08)
            self.of_chunks[numbers] = (cosines - middle) / spread
            best = np.full(size, -1, np.float32)
            np.maximum.at(best, owners, cosines)
            is_best = cosines == best[owners]
            self._row[owners[is_best]] = rows[is_best]
            self.cosine = np.where(self._row >= 0, best, middle)
            self.z = (self.cosine - middle) / spread
        self.has_vector = self._row >= 0

    def vectors(self, records: Array) -> Array:
        if not self.has_vector.any():
            return np.zeros((len(records), 1), np.float32)
        return self._catalogue.meanings.unit_vectors(self._row[records])


def _timing(at: Array, ends: Array, request: Request) -> tuple[Array, Array]:
    """Inside the period, and near it. People tell of things for a while afterwards, and plan them shortly before."""
    if request.period is None:
        return np.zeros(len(at), np.float32), np.zeros(len(at), np.float32)
    first, last = request.period
    distance = np.maximum((first - ends) / (3 * _DAY), (at - last) / (10 * _DAY))
    return ((first <= ends) & (at < last)).astype(np.float32), np.exp(-distance.clip(0, 50).astype(np.float32))


def _best(scores: Array, records: Columns, count: int) -> Array:
    """Ties go to the newest, and never depend on the order of import."""
    usable = np.flatnonzero(np.isfinite(scores))
    if len(usable) > count:
        usable = usable[scores[usable] >= np.partition(scores[usable], -count)[-count]]
    order = np.lexsort((records["key"][usable], -records["at"][usable], -scores[usable]))
    return usable[order[:count]]


def _group_max(catalogue: Catalogue, values: Array) -> Array:
    best = np.zeros(len(catalogue.sitting_sizes), np.float32)
    np.maximum.at(best, catalogue.sittings, values.astype(np.float32, copy=False))
    return best
