"""From the components' opinions to confidences, by regression in worlds whose mistakes are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.errors import InputError
from gleaner.learners.logistic import regress
from gleaner.metrics.calibration import Calibration
from gleaner.metrics.curves import Curve
from gleaner.search.parts.descent import probability
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.suggesting.components import Component
from gleaner.suggesting.worlds import World, with_hidden, with_replaced
from gleaner.task.rows import Mask

WRONG_SHARE = 0.01  # of the recorded links, before anything is known of them
_MOST_CASES = 50_000  # per world, beside its mistakes
_STRENGTH = 4.0


class Confidences(NamedTuple):
    lacking: dict[int, Array]  # per place, that each of its entities lacks a link
    missing: Array  # per candidate, that it is a missing link; 0 for a recorded one
    wrong: Array  # that it is a wrong link; 0 unless it is recorded


class Said(NamedTuple):
    """The links known in a world, and there each candidate's column of opinions."""

    known: Mask
    opinions: Array


class Cases(NamedTuple):
    """A column of opinions for each case, and whether it was a mistake."""

    opinions: Array
    mistakes: Mask
    weights: Array


@dataclass(frozen=True)
class Combination:
    """Each row of opinions is calibrated by itself, and a logistic regression weighs their log-odds."""

    calibrations: list[Calibration]
    prior: float  # log-odds
    coefficients: Array

    @classmethod
    def fitted(cls, cases: Iterable[Cases], expected: Array | None = None) -> Self:
        """The weights are drawn toward those `expected`, by default equal ones, since there may be few mistakes."""
        opinions, mistakes, weights = (np.concatenate(column, axis=-1) for column in zip(*cases, strict=True))
        expected = np.full(len(opinions), len(opinions) ** -0.5) if expected is None else expected
        prior = float(np.log((weights[mistakes].sum() + 0.5) / (weights[~mistakes].sum() + 0.5)))
        calibrations = [_calibration(row, mistakes, weights) for row in opinions]
        features = sparse.csr_array(cls(calibrations, prior, expected).evidence(opinions))
        start, strengths = np.append(expected, prior), np.append(np.full(len(expected), _STRENGTH), 0.1)
        return cls(calibrations, prior, regress(features, mistakes, weights, strengths, start, start))

    def evidence(self, opinions: Array) -> Array:
        """How far each opinion moves the log-odds, and a row of ones."""
        rows = [line.log_odds(row) - self.prior for line, row in zip(self.calibrations, opinions, strict=True)]
        return np.nan_to_num(np.array([*rows, np.ones(opinions.shape[1])]))

    def log_odds(self, opinions: Array) -> Array:
        return self.coefficients @ self.evidence(opinions)


def _calibration(opinions: Array, mistakes: Mask, weights: Array) -> Calibration:
    given = ~np.isnan(opinions)
    if not (given & mistakes).any():  # the component spoke only where there was no mistake, or never
        return Calibration([0.0], [1 / (weights[given].sum() + (weights.sum() + 1) / (mistakes.sum() + 0.5))])
    return Calibration.of(Curve.of(mistakes[given], opinions[given], weights[given]))


def weigh(candidates: Candidates, components: Sequence[Component]) -> Confidences:
    """Solutions come first, since the confidence of a problem rests on them."""
    actual = _ask(components, World(candidates, candidates.recorded))
    hiding = [_ask(components, world) for world in with_hidden(candidates)]
    random = candidates.random("cases")
    adding = Combination.fitted(_cases(said, ~known, candidates.recorded, random) for known, said in hiding)
    places = candidates.entities[: 1 if candidates.symmetric else None]
    lacking = {entities.place: _lacking(adding, entities, actual, hiding, random) for entities in places}
    missing = np.where(actual.known, 0, probability(adding.log_odds(actual.opinions)))
    wrong = _wrong(adding, actual, (_ask(components, world) for world in with_replaced(candidates)), places, random)
    # Mirrors are hidden together, so no world shows that a link recorded one way is likely to lack the other.
    mirrored = actual.known[candidates.mirrors]
    halves, usual = mirrored & ~actual.known, mirrored[actual.known].mean()
    for chances, which in ((missing, halves), (lacking[places[0].place], places[0].totals(halves) > 0)):
        chances[which] = np.maximum(chances[which], usual)
    return Confidences(lacking, missing, wrong)


def _lacking(
    adding: Combination, entities: Entities, actual: Said, hiding: list[Said], random: np.random.Generator
) -> Array:
    def opinions(said: Said) -> Array:
        """How many links each entity lacks, as the components together say, and as each does."""
        evidence = adding.evidence(said.opinions)
        rows = [adding.coefficients @ evidence, *(evidence[:-1] + adding.prior)]
        return np.array([_log_lacking(entities, row, said.known) for row in rows])

    def has_any(which: Mask) -> Mask:
        return entities.totals(which) > 0

    cases = (_cases(opinions(s), has_any(~s.known), has_any(actual.known & ~s.known), random) for s in hiding)
    lacking = Combination.fitted(cases, expected=np.eye(1 + len(actual.opinions))[0])
    return np.where(has_any(~actual.known), probability(lacking.log_odds(opinions(actual))), 0)


def _wrong(
    adding: Combination, actual: Said, planting: Iterable[Said], places: list[Entities], random: np.random.Generator
) -> Array:
    def opinions(said: Said) -> Array:
        """Each component's objection, and for each place how much better the entity's other candidates are."""
        log_odds = adding.log_odds(said.opinions)
        rivals = [_log_lacking(entities, log_odds, said.known)[entities.of] - log_odds for entities in places]
        return np.array([*-said.opinions, *rivals])

    doubting = Combination.fitted(_cases(opinions(said), said.known, ~actual.known, random) for said in planting)
    rarer = np.log(WRONG_SHARE / (1 - WRONG_SHARE)) - doubting.prior
    return np.where(actual.known, probability(doubting.log_odds(opinions(actual)) + rarer), 0)


def _log_lacking(entities: Entities, log_odds: Array, known: Mask) -> Array:
    return np.log(entities.totals(probability(log_odds) * ~known) + 1e-9)


def _ask(components: Sequence[Component], world: World) -> Said:
    rows = []
    for component in components:
        said = np.asarray(component.opinions(world), np.float32)
        if said.shape[:1] != world.known.shape or np.isinf(said).any():
            raise InputError(
                f"the component {component.name} must give a finite number or NaN, or a row of them, "
                f"for each of the {len(world.known):,} candidates."
            )
        rows += list(said.reshape(len(said), -1).T)
    return Said(world.known, np.array(rows))


def _cases(opinions: Array, among: Mask, mistakes: Mask, random: np.random.Generator) -> Cases:
    share = min(_MOST_CASES / max(int(among.sum()), 1), 1)
    kept = among & (mistakes | (random.random(len(among)) < share))
    return Cases(opinions[:, kept], mistakes[kept], np.where(mistakes[kept], 1, 1 / share))
