"""From confidences to the problems and solutions that are confident enough to list."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.suggesting.confidences import Confidences

Kind = Literal["missing", "doubtful"]

_MARGIN = 1e-12  # keeps a chance away from 0 and 1, where its logarithms are infinite


class Finding(NamedTuple):
    """A problem, with its solutions as numbers of candidates."""

    problem: Kind
    confidence: float
    place: int
    entity: int  # its symbol
    solutions: Array
    confidences: Array  # of the solutions


def findings(candidates: Candidates, confidences: Confidences, least: float, solutions: int) -> list[Finding]:
    """The problems that have the `least` confidence or more, best first, each with at most so many solutions."""
    found = list(_doubtful(candidates, confidences.wrong, least))
    non_links = np.flatnonzero(~candidates.recorded)
    for entities in candidates.entities:
        if entities.place in confidences.lacking:
            found += _missing(entities, non_links, confidences, least, solutions)
    return sorted(found, key=lambda finding: -finding.confidence)


def _doubtful(candidates: Candidates, wrong: Array, least: float) -> Iterator[Finding]:
    """A link and its mirror are one problem."""
    entities = candidates.entities[0]
    for link in np.flatnonzero(candidates.recorded).tolist():
        links = np.unique([link, candidates.mirrors[link]])
        links = links[candidates.recorded[links]]
        confidence = float(wrong[links].mean())
        if link == links[0] and confidence >= least:
            entity = int(entities.values[entities.of_candidate[link]])
            yield Finding("doubtful", confidence, entities.place, entity, links, np.full(len(links), confidence))


def _missing(
    entities: Entities, non_links: Array, confidences: Confidences, least: float, most: int
) -> Iterator[Finding]:
    lacking, missing = confidences.lacking[entities.place], confidences.missing
    of_lacking_entities = non_links[lacking[entities.of_candidate[non_links]] >= least]
    for rivals in _per_entity(of_lacking_entities, entities, missing):
        entity = entities.of_candidate[rivals[0]]
        confidence = float(lacking[entity])
        if len(rivals) == 1:
            chances = np.array([confidence])
        else:
            chances = _given_that_one_is_missing(missing[rivals])[:most]
        listed = chances >= least
        symbol = int(entities.values[entity])
        yield Finding("missing", confidence, entities.place, symbol, rivals[:most][listed], chances[listed])


def _per_entity(candidates: Array, entities: Entities, missing: Array) -> list[Array]:
    """The candidates of each entity that has any, the most likely to be missing first."""
    if not len(candidates):
        return []
    ordered = candidates[np.lexsort((-missing[candidates], entities.of_candidate[candidates]))]
    return np.split(ordered, np.flatnonzero(np.diff(entities.of_candidate[ordered])) + 1)


def _given_that_one_is_missing(chances: Array) -> Array:
    chances = np.clip(chances, _MARGIN, 1 - _MARGIN)
    at_least_one = -np.expm1(np.log1p(-chances).sum())  # 1 - product(1 - chances), exact even for tiny chances
    return chances / at_least_one
