"""Pseudo-labels: from a model's ranking of the unlabelled examples to examples with guessed labels.

The best-ranked examples become positives. Negatives come from those that are clearly not the best, in a number that
keeps the share of positives as it is among the labelled examples.
"""

from dataclasses import replace

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.learners.semisupervised.unlabelled import share_of_positives
from gleaner.search.parts.sampling import chances
from gleaner.search.problem import Problem
from gleaner.task.examples import Examples

# Both are multiples of the number of positives that are expected among the unlabelled examples.
_MOST_POSITIVES = 0.5  # further down the ranking, too many guesses would be wrong
_UNCERTAIN_RANKS = 3  # no example that ranks this high is labelled negative
_SAMPLED_NEGATIVES = 30_000  # stand for all the guessed negatives, which bounds the time of a fit


def pseudo_labelled(
    unlabelled: Examples, ranks: Array, labelled: Problem, most_positives: int | None = None
) -> Examples:
    """The unlabelled examples whose labels are surest, given their ranks (lowest is best).

    Many guesses with small weights teach more than a few with full weight. So by default it takes all that it may,
    and weighs them so that they count no more than the labelled examples. With `most_positives`, they have no weights.
    """
    share = share_of_positives(labelled)
    random = labelled.random("negatives")
    best_first = np.lexsort((random.random(len(ranks)), ranks))  # ties are broken at random
    positives = best_first[: int(_MOST_POSITIVES * share * len(ranks))][:most_positives]
    if not len(positives):
        return unlabelled.select(positives)

    # Where positives are common, the uncertain ranks end halfway through the expected negatives, so that some are left.
    uncertain_share = min(_UNCERTAIN_RANKS * share, (1 + share) / 2)
    negative_places = np.arange(int(uncertain_share * len(ranks)), len(ranks))
    wanted_negatives = len(positives) * ((1 - share) / share)
    if most_positives is None:
        drawn, negative_weights = _weighted_sample(negative_places, wanted_negatives, random)
        labelled_positives, _ = labelled.totals
        weights = np.append(np.ones(len(positives)), negative_weights) * min(labelled_positives / len(positives), 1)
    else:
        drawn = negative_places[random.permutation(len(negative_places))[: round(wanted_negatives)]]
        weights = None
    chosen = np.append(positives, best_first[drawn])
    return replace(unlabelled.select(chosen), labels=np.arange(len(chosen)) < len(positives), weights=weights)


def _weighted_sample(places: Array, total_weight: float, random: np.random.Generator) -> tuple[Array, Array]:
    """Some places of the ranking, and their weights. Higher places are preferred, since they hold harder negatives."""
    inclusion = chances(1 / (places + 1), _SAMPLED_NEGATIVES)
    drawn = np.flatnonzero(random.random(len(places)) < inclusion)
    weights = 1 / inclusion[drawn]
    return places[drawn], weights * (total_weight / np.sum(weights))
