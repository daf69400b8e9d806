"""Chooses the traits and chains that best explain the errors of the model so far."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.answers import Answers
from gleaner.learners.graphs.draft import Draft
from gleaner.learners.graphs.setting import Setting
from gleaner.links.chains import Chain, Found, find_chains
from gleaner.links.queries import SIDES
from gleaner.task.rows import row_numbers

_NEW_TRAITS = 60  # per side and stage
_LEAST_TRAIT_GAIN, _LEAST_CHAIN_GAIN = 1.5, 1.0  # about what chance alone gives a candidate
_LEAST_ERROR = 0.1  # a query that is answered better than this is not worth a search for paths
_LEAST_PAIRS = 2  # that a chain must join
_LENGTH_COST = 0.15  # per step, so that of two chains with like gains the shorter is taken
_TYPICAL_PATHS = 4000  # a chain with so many paths per query must gain twice as much


class Growth(NamedTuple):
    """How far a stage may go. The last two are totals for the relation."""

    longest_chain: int
    work_per_pair: int  # in links tried
    chains: int
    paths_per_query: int


class _Candidate(NamedTuple):
    merit: float
    paths: float
    chain: Chain


def grown(setting: Setting, draft: Draft, answers: Answers, growth: Growth, random: np.random.Generator) -> Draft:
    probabilities = answers.probabilities(np.array(draft.weights))
    traits = [_new_traits(setting, draft, answers, probabilities, side) for side in SIDES]
    candidates, scored = _chain_candidates(setting, draft, *_contrasts(answers, probabilities, random), growth)
    chains, paths = _affordable(draft, candidates, growth)
    larger = draft.extended(chains, traits)
    larger.paths = paths
    larger.scored += scored + len(SIDES) * len(setting.traits.sizes)
    return larger


def _new_traits(setting: Setting, draft: Draft, answers: Answers, probabilities: Array, side: int) -> list[int]:
    is_on_side = answers.per_row(answers.given_sides) != side
    errors = -probabilities
    errors[answers.firsts] += 1

    def per_trait(of_row: Array) -> Array:
        of_entity = np.bincount(answers.entities, of_row * is_on_side, setting.links.entity_count)
        return of_entity.astype(np.float32) @ setting.traits.matrix

    gradients, hessians = per_trait(errors), per_trait(probabilities * (1 - probabilities))
    # The gradient also stands below the line, since a full Newton step overshoots where the probabilities are small.
    gains = _useful(setting, gradients) ** 2 / (hessians + np.abs(gradients) + 2)
    gains[draft.traits[side]] = 0
    worthy = np.flatnonzero(gains > _LEAST_TRAIT_GAIN)
    return worthy[np.argsort(-gains[worthy], kind="stable")[:_NEW_TRAITS]].tolist()


def _useful(setting: Setting, gradients: Array) -> Array:
    return np.maximum(gradients, 0) if setting.votes_only else gradients


def _contrasts(answers: Answers, probabilities: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Pairs of entities, each with its error: a query's right answer, and then one wrong answer drawn by its score."""
    errors = 1 - probabilities[answers.firsts]
    queries = random.permutation(np.flatnonzero(errors > _LEAST_ERROR))
    lots = np.log(probabilities + 1e-30) + random.gumbel(size=len(probabilities))
    lots[answers.firsts] = -np.inf
    by_lot = np.lexsort((-lots, answers.per_row(np.arange(len(errors)))))
    right, wrong = (
        answers.pairs(queries, answers.firsts[queries]),
        answers.pairs(queries, by_lot[answers.firsts[queries]]),
    )
    return np.stack([right, wrong], axis=1).reshape(-1, 2), np.outer(errors[queries], [1, -1]).ravel()


def _chain_candidates(
    setting: Setting, draft: Draft, pairs: Array, errors: Array, growth: Growth
) -> tuple[list[_Candidate], int]:
    """The chains that are worth having, and how many were looked at."""
    candidates: list[_Candidate] = []
    scored = 0
    _, numbers, repeats = np.unique(row_numbers(pairs), return_inverse=True, return_counts=True)
    for length in range(1, min(growth.longest_chain, setting.longest_chain) + 1):
        setting.check_stop()
        found = find_chains(setting.links, pairs, length, growth.work_per_pair)
        if found is None:
            break
        if length == 1 and setting.hides_pairs:
            found = found._replace(paths=sparse.diags_array(errors < 0, dtype=np.float32) @ found.paths)
        scored += len(found.chains)
        distinct_pairs = (1 / repeats[numbers]) @ (found.paths > 0)
        gains = _chain_gains(setting, found, errors) * (distinct_pairs.round(6) >= _LEAST_PAIRS)
        worthy = gains > _LEAST_CHAIN_GAIN
        if worthy.any():
            candidates += _with_costs(setting, draft.relation, found.chains[worthy], gains[worthy])
    return candidates, scored


def _chain_gains(setting: Setting, found: Found, errors: Array) -> Array:
    amounts = found.paths.copy()
    amounts.data = 1 + np.log2(amounts.data) / 2  # more paths say more, but less and less so
    return _useful(setting, errors @ amounts) ** 2 / (np.abs(errors) @ (amounts * amounts) + 1)


def _with_costs(setting: Setting, relation: int, chains: Array, gains: Array) -> list[_Candidate]:
    forward = setting.branching.paths(2 * relation, chains)
    backward = setting.branching.paths(2 * relation + 1, chains[:, ::-1] ^ 1)
    paths = (forward + backward) / 2
    merits = gains / (1 + _LENGTH_COST * chains.shape[1]) / (1 + paths / _TYPICAL_PATHS)
    return list(map(_Candidate, merits.tolist(), paths.tolist(), map(tuple, chains.tolist()), strict=True))


def _affordable(draft: Draft, candidates: list[_Candidate], growth: Growth) -> tuple[list[Chain], float]:
    """The best of the new chains, and the paths per query of the draft with them."""
    known = {*draft.chains, (2 * draft.relation,)}  # the last would be the link itself
    chains: list[Chain] = []
    paths = draft.paths
    for candidate in sorted(candidates, reverse=True):
        if len(draft.chains) + len(chains) >= growth.chains:
            break
        if candidate.chain not in known and paths + candidate.paths <= growth.paths_per_query:
            chains.append(candidate.chain)
            paths += candidate.paths
    return chains, paths
