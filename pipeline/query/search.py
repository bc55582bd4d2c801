"""Search: candidates from keywords and vectors, then the ranker."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from sqlalchemy import Connection

from pipeline.consolidate.current import CurrentFacts, current_facts
from pipeline.consolidate.fact import Fact
from pipeline.consolidate.wording import outdated_note
from pipeline.index.catalogue import Array, Catalogue
from pipeline.index.embedder import load_embedder
from pipeline.index.keywords import term_scores
from pipeline.index.loading import current_catalogue
from pipeline.inference import on_one_core
from pipeline.query import knowledge, ranker
from pipeline.query.features import Candidates, find_candidates
from pipeline.query.filters import Filters
from pipeline.query.hits import Hit, load_hits
from pipeline.query.request import Request, read_request
from pipeline.query.reranker import RERANKED, rerank
from pipeline.query.second_round import bridging_names, with_second_round
from pipeline.store.users import User
from pipeline.vocabulary import Status


@dataclass(frozen=True)
class Search:
    query: str
    top_k: int = 10
    filters: Filters = field(default_factory=Filters)
    explain: bool = False
    follows: str = ""  # the turn that a follow-up question leans on
    primed: Collection[str] = ()  # records that were of use earlier in the session
    without: Collection[str] = ()  # techniques to switch off, for measuring them


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    facts: list[Fact]  # that the query asks about
    is_relevant: bool
    known: CurrentFacts


def search(user: User, wanted: Search) -> Results:
    found = _one_round(user, wanted)
    if user.settings.second_round and (names := bridging_names(user, wanted.query, found.hits)):
        second = _one_round(user, replace(wanted, query=f"{wanted.query[:500]} {' '.join(names)}"))
        return replace(found, hits=with_second_round(found.hits, second.hits, names)[: wanted.top_k])
    return found


def _one_round(user: User, wanted: Search) -> Results:
    current = current_facts(user)
    if wanted.top_k < 1 or not wanted.query.strip():
        return Results([], [], False, current)
    facts = [] if "fact" in wanted.without else knowledge.facts_asked(current, wanted.query)
    with user.reader.connect() as connection, on_one_core():
        catalogue, request, candidates = first_stage(connection, user, wanted, facts)
        if not len(candidates.records):
            return Results([], facts, False, current)
        count = max(wanted.top_k, RERANKED if user.settings.reranker_model else 0)
        known = ranker.fixed_features(catalogue, request, candidates)
        # "Where do I live?" asks for the fact. A longer question asks for something about it.
        is_evidence = catalogue.among((fact.best_evidence.record_id for fact in facts), candidates.records)
        known["fact"] = is_evidence / max(len(request.terms), 1) ** 2
        known["primed"] = catalogue.among(wanted.primed, candidates.records)
        outdated = current.outdated
        dropped = (record_id for record_id, fact in outdated.items() if fact.status == Status.DROPPED)
        known["cancelled"] = catalogue.among(dropped, candidates.records) & ("cancel" not in request.terms)
        parts = ranker.score_parts(candidates, known, wanted.without)
        scores = sum(parts.values(), np.zeros(1))
        hits = _hits(connection, user, wanted, catalogue, candidates, parts, scores, outdated, count)
    if model := user.settings.reranker_model:
        hits = rerank(hits, wanted.query, model, user.settings.cache)
    asks_for_a_fact = bool(facts) and len(request.terms) <= 2
    is_relevant = asks_for_a_fact or ranker.has_an_answer(catalogue, request, candidates, scores)
    return Results(hits[: wanted.top_k], facts, is_relevant, current)


def first_stage(
    connection: Connection, user: User, wanted: Search, facts: list[Fact]
) -> tuple[Catalogue, Request, Candidates]:
    catalogue = current_catalogue(connection, user)
    request = read_request(connection, user, catalogue, wanted.query, wanted.follows, knowledge.names_in(facts))
    meaning = load_embedder(catalogue.model, user.settings.cache)([request.meaning])[0] if catalogue.model else None
    postings = term_scores(connection, user, request.terms, catalogue)
    allowed = wanted.filters.allowed(connection, user, catalogue)
    favoured = catalogue.among(fact.best_evidence.record_id for fact in facts)
    return catalogue, request, find_candidates(catalogue, request, postings, meaning, allowed, favoured, wanted.top_k)


def _hits(
    connection: Connection,
    user: User,
    wanted: Search,
    catalogue: Catalogue,
    candidates: Candidates,
    parts: dict[str, Array],
    scores: Array,
    outdated: dict[str, Fact],
    count: int,
) -> list[Hit]:
    if "diversity" in wanted.without:
        ranked = [(int(index), float(scores[index])) for index in np.argsort(-scores, kind="stable")[:count]]
    else:
        ranked = ranker.diverse_order(catalogue, candidates, scores, count)
    chosen = candidates.records[[index for index, _ in ranked]]
    numbers = [
        first + int(candidates.chunk_scores[first : first + size].argmax()) if size > 1 else first
        for first, size in zip(
            *(catalogue.records[name][chosen].tolist() for name in ("first_chunk", "chunks")), strict=True
        )
    ]
    extras = [
        {
            "score": score,
            "outdated": outdated_note(outdated[record_id]) if record_id in outdated else "",
            "reasons": _reasons(parts, index, score - scores[index]) if wanted.explain else {},
        }
        for (index, score), record_id in zip(ranked, catalogue.ids(chosen), strict=True)
    ]
    return load_hits(connection, user, numbers, extras)


def _reasons(parts: dict[str, Array], index: int, diversity: float) -> dict[str, float]:
    shares = {name: float(values[index]) for name, values in parts.items()} | {"diversity": float(diversity)}
    return {
        name: round(share, 2) for name, share in sorted(shares.items(), key=lambda p: -abs(p[1])) if abs(share) >= 0.005
    }
