"""From confidences to the problems and solutions that are not withheld."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.suggesting.confidences import Confidences

Kind = Literal["missing", "doubtful"]


class Finding(NamedTuple):
    """A problem, with its solutions as numbers of candidates."""

    problem: Kind
    confidence: float
    place: int
    entity: int  # its symbol
    solutions: Array
    confidences: Array


def findings(candidates: Candidates, weighed: Confidences, least: float, solutions: int) -> list[Finding]:
    """The problems and solutions that have the `least` confidence or more, best first."""
    found = list(_doubtful(candidates, weighed.wrong, least))
    for entities in candidates.entities:
        if entities.place in weighed.lacking:
            found += _missing(entities, np.flatnonzero(~candidates.recorded), weighed, least, solutions)
    return sorted(found, key=lambda finding: -finding.confidence)


def _doubtful(candidates: Candidates, wrong: Array, least: float) -> Iterator[Finding]:
    """A link and its mirror are one problem."""
    first = candidates.entities[0]
    for link in np.flatnonzero(candidates.recorded).tolist():
        both = np.unique([link, candidates.mirrors[link]])
        both = both[candidates.recorded[both]]
        if link == both[0] and (confidence := float(wrong[both].mean())) >= least:
            yield Finding(
                "doubtful",
                confidence,
                first.place,
                int(first.values[first.of[link]]),
                both,
                np.full(len(both), confidence),
            )


def _missing(entities: Entities, free: Array, weighed: Confidences, least: float, most: int) -> Iterator[Finding]:
    """An entity's candidates compete: each has its chance of being missing, given that some is."""
    lacking, missing = weighed.lacking[entities.place], weighed.missing
    free = free[lacking[entities.of[free]] >= least]
    free = free[np.lexsort((-missing[free], entities.of[free]))]
    for rivals in filter(len, np.split(free, np.flatnonzero(np.diff(entities.of[free])) + 1)):
        confidence, chances = float(lacking[entities.of[rivals[0]]]), np.clip(missing[rivals], 1e-12, 1 - 1e-12)
        shares = chances[:most] / -np.expm1(np.log1p(-chances).sum()) if len(rivals) > 1 else np.array([confidence])
        yield Finding(
            "missing",
            confidence,
            entities.place,
            int(entities.values[entities.of[rivals[0]]]),
            rivals[:most][shares >= least],
            shares[shares >= least],
        )
