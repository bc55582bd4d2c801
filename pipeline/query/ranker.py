"""The second stage of ranking: fitted weights over the features, a few fixed ones, and then diversity."""

import json
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.index.catalogue import Array, Catalogue
from pipeline.index.chunks import Trait
from pipeline.query.features import Candidates
from pipeline.query.request import Request

WEIGHTS_FILE = Path(__file__).with_name("ranker.json")
NEAR_DUPLICATE = 0.97  # cosine
CROWD = 6  # hits of one thread, or twice as many of one source, before the next ones count for less

# The sets that the weights are fitted on hold no codes, calendars, newsletters or sessions, so these are set by hand.
_FIXED = {"exact": 10.0, "calendar": 6.0, "habit": -0.5, "fact": 10.0, "cancelled": -2.0, "primed": 0.4}
_CROWD_PENALTY = 0.15
_LARGE_MEMORY = 800  # vectors


@cache
def fitted_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def score_parts(candidates: Candidates, known: Mapping[str, Array], without: Collection[str] = ()) -> dict[str, Array]:
    """Each technique's share of the candidates' scores. A feature belongs to the technique that begins its name."""
    weights = fitted_weights() | _FIXED
    parts: dict[str, Array] = {}
    for name, values in (candidates.features | dict(known)).items():
        if (technique := name.partition(".")[0]) not in without:
            parts[technique] = parts.get(technique, 0) + weights[name] * values
    return parts


def fixed_features(catalogue: Catalogue, request: Request, candidates: Candidates) -> dict[str, Array]:
    records = catalogue.records.rows(candidates.records)
    sent = catalogue.speaker_shares[records["speaker"]] * len(catalogue.records)
    is_asked_for = candidates.features["speaker"] > 0
    return {
        "exact": candidates.is_exact,
        "calendar": (records["traits"] & Trait.EVENT > 0) * candidates.features["time.inside"] * request.looks_ahead,
        "habit": (records["traits"] & Trait.BULK > 0) * ~is_asked_for * np.log1p(sent),
    }


def diverse_order(catalogue: Catalogue, candidates: Candidates, scores: Array, count: int) -> list[tuple[int, float]]:
    """Positions among the candidates, with their final scores. Repeats come after all else."""
    records = catalogue.records.rows(candidates.records)
    order = np.argsort(-scores, kind="stable")
    is_repeat = np.triu(candidates.similarity[np.ix_(order, order)] >= NEAR_DUPLICATE, 1).any(axis=0)
    # Occurrences of an event differ in their date alone, and mails from a template in their code.
    is_repeat &= ~(
        candidates.is_exact | (candidates.features["time.inside"] > 0) & (records["traits"] & Trait.EVENT > 0)
    )[order]
    crowding = _earlier_alike(catalogue.sittings[candidates.records[order]]) - CROWD + 1
    if len(catalogue.sources) > 1:
        crowding = np.maximum(crowding, (_earlier_alike(records["source"][order]) - 2 * CROWD + 1).clip(max=CROWD))
    final = scores[order] - _CROWD_PENALTY * crowding.clip(0) - is_repeat * (np.ptp(scores) + 1)
    return [(int(order[index]), round(float(final[index]), 4)) for index in np.argsort(-final, kind="stable")[:count]]


def has_an_answer(catalogue: Catalogue, request: Request, candidates: Candidates, scores: Array) -> bool:
    """Is anything near enough, in meaning and in words? In a large memory something always is, so it must stand out."""
    features = candidates.features
    share, unknown = features["keywords.share"].max(), candidates.unknown_share
    has_the_words = bool(share * (1 - unknown) > (0.99 if candidates.has_vectors or request.only_period else 0.3))
    if request.only_period:
        return has_the_words or bool(features["time.inside"].any())
    is_planned = request.looks_ahead and features["time.inside"].any()
    if has_the_words or is_planned or candidates.is_exact.any() or features["speaker"].any():
        return True
    fullness = min(1, len(catalogue.embedded[0]) / _LARGE_MEMORY)
    # An assistant has said something about everything.
    counts = features["assistant"] == 0 if not features["assistant"].all() else slice(None)
    nearness = (features["meaning.cosine"] + 0.3 * features["keywords.share"])[counts].max()
    stands_out = scores[counts].max() - np.median(scores[counts])
    return bool(nearness + fullness * (0.05 * stands_out - 0.6 * unknown) >= 0.32 + 0.28 * fullness)


def _earlier_alike(labels: Array) -> Array:
    return np.triu(labels[:, None] == labels, 1).sum(axis=0)  # type: ignore[no-any-return]
