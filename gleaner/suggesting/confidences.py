"""From the components' opinions to confidences, by regression in worlds whose mistakes are known."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.errors import InputError
from gleaner.metrics.losses import probability
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.suggesting.combination import Cases, Combination
from gleaner.suggesting.components import Component
from gleaner.suggesting.worlds import World, with_hidden, with_replaced
from gleaner.task.rows import Mask

WRONG_SHARE = 0.01  # of the recorded links. No data says how many are wrong, so this is an assumption
_FLOOR = 1e-9  # keeps a logarithm finite


class Confidences(NamedTuple):
    lacking: dict[int, Array]  # per place, the chance that each of its entities lacks a link
    missing: Array  # per candidate, the chance that it is a missing link; 0 for a recorded one
    wrong: Array  # per candidate, the chance that it is a wrong link; 0 unless it is recorded


class _Poll(NamedTuple):
    """What all the components think in one world."""

    known: Mask  # the links of that world
    opinions: Array  # a row per opinion, and a column per candidate


def estimate_confidences(candidates: Candidates, components: Sequence[Component]) -> Confidences:
    """The chances of missing links come first, since the other two confidences rest on them."""
    random = candidates.random("cases")
    actual = _poll(components, World(candidates, candidates.recorded))
    with_gaps = [_poll(components, world) for world in with_hidden(candidates)]
    link_model = Combination.fitted(
        [Cases.sampled(poll.opinions, ~poll.known, candidates.recorded, random) for poll in with_gaps]
    )
    missing = np.where(actual.known, 0, probability(link_model.log_odds(actual.opinions)))

    places = candidates.entities[:1] if candidates.symmetric else candidates.entities
    lacking = {entities.place: _lacking(link_model, entities, actual, with_gaps, random) for entities in places}

    with_wrong_links = (_poll(components, world) for world in with_replaced(candidates))
    wrong = _wrong(link_model, places, actual, with_wrong_links, random)
    return _with_missing_mirrors(candidates, Confidences(lacking, missing, wrong))


def _poll(components: Sequence[Component], world: World) -> _Poll:
    rows = []
    for component in components:
        opinions = np.asarray(component.opinions(world), np.float32)
        if opinions.shape[:1] != world.known.shape or np.isinf(opinions).any():
            raise InputError(
                f"the component {component.name} must give a finite number or NaN, or a row of them, "
                f"for each of the {len(world.known):,} candidates."
            )
        rows += list(opinions.reshape(len(opinions), -1).T)
    return _Poll(world.known, np.array(rows))


def _lacking(
    link_model: Combination, entities: Entities, actual: _Poll, with_gaps: list[_Poll], random: np.random.Generator
) -> Array:
    """The chance that each entity lacks a link."""

    def opinions(poll: _Poll) -> Array:
        """How many links each entity lacks, according to the components together and to each alone."""
        features = link_model.features(poll.opinions)
        together = link_model.coefficients @ features
        alone = features[:-1] + link_model.prior
        return np.array([_log_missing_links(entities, log_odds, poll.known) for log_odds in (together, *alone)])

    cases = []
    for poll in with_gaps:
        could_lack = entities.have_any(~poll.known)
        does_lack = entities.have_any(actual.known & ~poll.known)
        cases.append(Cases.sampled(opinions(poll), could_lack, does_lack, random))
    only_together = np.append(1.0, np.zeros(len(actual.opinions)))
    model = Combination.fitted(cases, expected_weights=only_together)
    return np.where(entities.have_any(~actual.known), probability(model.log_odds(opinions(actual))), 0)


def _wrong(
    link_model: Combination,
    places: list[Entities],
    actual: _Poll,
    with_wrong_links: Iterable[_Poll],
    random: np.random.Generator,
) -> Array:
    """The chance that each recorded link is wrong."""

    def objections(poll: _Poll) -> Array:
        """Each component's opinion reversed, and for each place how much better the entity's other candidates are."""
        log_odds = link_model.log_odds(poll.opinions)
        rivals = [
            _log_missing_links(entities, log_odds, poll.known)[entities.of_candidate] - log_odds for entities in places
        ]
        return np.array([*-poll.opinions, *rivals])

    cases = [Cases.sampled(objections(poll), poll.known, ~actual.known, random) for poll in with_wrong_links]
    model = Combination.fitted(cases)
    # Far more links were planted than are assumed to be wrong.
    change_of_prior = np.log(WRONG_SHARE / (1 - WRONG_SHARE)) - model.prior
    return np.where(actual.known, probability(model.log_odds(objections(actual)) + change_of_prior), 0)


def _log_missing_links(entities: Entities, log_odds: Array, known: Mask) -> Array:
    """Per entity, the logarithm of the expected number of its candidates that are missing links."""
    return np.log(entities.totals(np.where(known, 0, probability(log_odds))) + _FLOOR)


def _with_missing_mirrors(candidates: Candidates, confidences: Confidences) -> Confidences:
    """The mirror of a recorded link is at least as likely to be missing as a link is to have its mirror recorded.

    No regression can learn that, because a link and its mirror are always hidden together.
    """
    recorded, first = candidates.recorded, candidates.entities[0]
    mirror_is_recorded = recorded[candidates.mirrors]
    usual = mirror_is_recorded[recorded].mean()

    def raised(chances: Array, which: Mask) -> Array:
        return np.where(which, np.maximum(chances, usual), chances)

    absent_mirrors = mirror_is_recorded & ~recorded
    lacking = raised(confidences.lacking[first.place], first.have_any(absent_mirrors))
    return confidences._replace(
        lacking=confidences.lacking | {first.place: lacking}, missing=raised(confidences.missing, absent_mirrors)
    )
