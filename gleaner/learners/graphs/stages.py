"""One stage of learning for one relation. Every stage leaves a whole model, so a time limit may end the run at any."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.answers import Answers, Size, sample
from gleaner.learners.graphs.constants import Constants
from gleaner.learners.graphs.draft import Draft, is_popularity
from gleaner.learners.graphs.growing import Growth, grown
from gleaner.learners.graphs.setting import Setting
from gleaner.learners.graphs.shortening import shortened_weights
from gleaner.learners.graphs.weights import fitted_weights
from gleaner.links.queries import SIDES
from gleaner.models.graph_model import COUNT_LEVELS


class Stage(NamedTuple):
    searched: Size  # the queries whose errors choose the new clauses
    growth: Growth
    fitted: Size  # the queries to which the weights are fitted
    iterations: int
    time_share: float  # roughly, for showing progress


# Cheap stages come first, so that a short time limit finds a fair model for every relation.
STAGES = (
    Stage(Size(200, 100_000), Growth(2, 40_000, 60, 5_000), Size(500, 200_000), 15, 0.05),
    Stage(Size(1000, 200_000), Growth(5, 40_000, 200, 20_000), Size(2000, 600_000), 20, 0.2),
    Stage(Size(5000, 400_000), Growth(5, 150_000, 400, 80_000), Size(15_000, 4_000_000), 40, 0.75),
)
_QUERIES_IF_SHORT = 4000  # few weights need few queries


def run_stage(setting: Setting, draft: Draft, constants: Constants, number: int) -> Draft:
    stage, random = STAGES[number], np.random.default_rng([setting.random_state, draft.relation, number])
    size = stage.fitted
    if setting.max_clauses:
        size = size._replace(queries=min(size.queries, _QUERIES_IF_SHORT))
    draft = grown(setting, draft, sample(setting, draft, constants, stage.searched, random), stage.growth, random)
    answers = sample(setting, draft, constants, size, random)
    weights = fitted_weights(setting, draft, answers, stage.iterations)
    draft = structs.replace(draft, weights=weights.round(6).tolist())
    if setting.max_clauses:  # only the whole model brings up the wrong answers of every clause that may be chosen
        answers = sample(setting, draft, constants, size, random)
        weights = shortened_weights(setting, draft, answers, setting.max_clauses)
        draft.short_weights = weights.round(6).tolist()
    draft.chain_positives = _chain_positives(setting, draft, answers).tolist()
    draft.intercept = _intercept(setting, draft, answers, weights)
    return draft


def _chain_positives(setting: Setting, draft: Draft, answers: Answers) -> Array:
    """About how many known links reach each level of each chain, from the sample's right answers."""
    at_level = answers.matches[answers.firsts][:, draft.chain_columns].sum(axis=0).reshape(-1, COUNT_LEVELS)
    links = len(setting.links.of_step(2 * draft.relation)[0])
    return np.rint(np.cumsum(at_level[:, ::-1], axis=1)[:, ::-1] * links / len(answers.firsts)).astype(np.int64)


def _intercept(setting: Setting, draft: Draft, answers: Answers, weights: Array) -> float:
    """It makes a typical query's odds add up to the links that its entity has, so that relations can be compared."""
    log_totals = answers.softmax(answers.margins(weights))[1]
    excesses = []
    for side in SIDES:
        given = answers.given[answers.given_sides == side]
        degrees = setting.links.degrees(2 * draft.relation + side)[given]
        traits, own_weights = draft.traits[side], weights[draft.trait_columns(side)]
        counts_own = is_popularity(setting, draft.relation, side)[traits]
        is_lost = (degrees[:, None] == setting.traits.table.counts[traits]) & counts_own  # with the hidden link
        priors = (setting.traits.by_trait[:, traits] @ own_weights)[given] - is_lost @ own_weights
        excesses.append(log_totals[answers.given_sides == side] + priors - np.log(degrees))
    return round(-float(np.median(np.concatenate(excesses))), 3)
