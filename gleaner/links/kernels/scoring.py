"""Adds up the matches of queries, and ranks their answers.

An answer's score is its *prior*, which comes from its own traits, plus the weights of its matches. The entities are
sorted by prior beforehand, so those that no clause proposes are never visited. Weights are whole numbers, so a sum is
the same in any order.
"""

from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array, inlined, inner, kernel, signed, unsigned
from gleaner.links.kernels.forward import FULL, Holders, Program, Scratch, find_matches
from gleaner.links.kernels.layout import NO_ENTITY, Adjacency, first_above, run_of


class Weights(NamedTuple):
    of_slot: Array
    priors: Array  # per entity
    sorted_priors: Array  # from the least
    best_first: Array  # the entities, from the greatest prior


class Tally(NamedTuple):
    proposed: Array  # the answers that have a match
    is_proposed: Array  # these two are per entity, and are 0 between uses
    sums: Array


@inner
def add_up(scratch: Scratch, matches: int, weights: Weights, tally: Tally, count: int) -> int:
    """Sum the weights of each answer's matches. `count` answers are proposed already, and it returns the new count."""
    for match in range(matches):
        answer = unsigned(scratch.answers[match])
        tally.proposed[unsigned(count)] = answer
        count += 1 - tally.is_proposed[answer]
        tally.is_proposed[answer] = 1
        tally.sums[answer] += weights.of_slot[unsigned(scratch.slots[match])]
    return count


@inlined
def propose(tally: Tally, count: int, answer: int) -> int:
    """Count an answer among those proposed, although it may have no match."""
    tally.proposed[count] = answer
    count += 1 - tally.is_proposed[answer]
    tally.is_proposed[answer] = 1
    return count


@inlined
def clear(tally: Tally, count: int) -> None:
    for answer in tally.proposed[:count]:
        tally.is_proposed[unsigned(answer)] = 0
        tally.sums[unsigned(answer)] = 0


class Listed(NamedTuple):
    answers: Array
    scores: Array


@kernel
def answer_query(
    adjacency: Adjacency,
    holders: Holders,
    program: Program,
    scratch: Scratch,
    weights: Weights,
    tally: Tally,
    given: int,
    others: int,
    listed: Listed,
) -> tuple[int, int, int]:
    """List the known answers, those that are proposed, and so many of the others with the best priors.

    It returns the numbers of the matches, of the known answers, and of all that are listed.
    """
    matches = find_matches(adjacency, holders, program, scratch, given, signed(NO_ENTITY))
    if matches == FULL:
        return FULL, 0, 0
    count = signed(0)
    low, high = run_of(adjacency, given, program.step)
    for known in adjacency.neighbours[low:high]:
        count = propose(tally, count, known)
    count = add_up(scratch, matches, weights, tally, count)
    wanted = count + others
    for other in weights.best_first:
        if count >= wanted:
            break
        count = propose(tally, count, other)
    for place in range(count):
        answer = tally.proposed[place]
        listed.answers[place], listed.scores[place] = answer, weights.priors[answer] + tally.sums[answer]
    clear(tally, count)
    return matches, high - low, count


@kernel
def rank_answers(
    adjacency: Adjacency,
    holders: Holders,
    program: Program,
    scratch: Scratch,
    weights: Weights,
    tally: Tally,
    true_links: Adjacency,
    queries: Array,
    ranks: Array,
) -> int:
    """Rank the answer in each row of `queries`, leaving out the other true links. Return how many rows it finished."""
    count = 0
    for row in range(len(queries)):
        given, answer = signed(queries[row, 0]), queries[row, 1]
        if row == 0 or given != queries[row - 1, 0]:
            clear(tally, count)
            matches = find_matches(adjacency, holders, program, scratch, given, signed(NO_ENTITY))
            if matches == FULL:
                return row
            count = add_up(scratch, matches, weights, tally, signed(0))
        low, high = run_of(true_links, given, program.step)
        ranks[row] = _rank(weights, tally, count, answer, true_links.neighbours[low:high])
    clear(tally, count)
    return len(queries)


@inlined
def _rank(weights: Weights, tally: Tally, count: int, answer: int, true_answers: Array) -> float:
    """Answers with equal scores share their mean rank. To keep to whole numbers, a better one counts 2 and a tie 1."""
    score = weights.priors[answer] + tally.sums[answer]
    ahead = 2 * len(weights.priors)
    ahead -= first_above(weights.sorted_priors, score) + first_above(weights.sorted_priors, score - 1)
    for other in tally.proposed[:count]:
        prior = weights.priors[unsigned(other)]
        ahead += np.sign(prior + tally.sums[unsigned(other)] - score) - np.sign(prior - score)
    for other in true_answers:
        ahead -= 1 + np.sign(weights.priors[other] + tally.sums[other] - score)
    return 1 + ahead / 2
