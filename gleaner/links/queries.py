"""One relation's clauses as arrays, and the queries that run them in either direction."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.links.adjacency import Links, rows_of
from gleaner.links.chains import Chain, backwards
from gleaner.links.kernels.forward import FULL, NO_SLOT, ChainTree, Holders, Program, Scratch
from gleaner.links.kernels.layout import Adjacency
from gleaner.links.kernels.scoring import Listed, Tally, Weights, answer_query, rank_answers
from gleaner.links.traits import Traits
from gleaner.models.graph_model import COUNT_LEVELS, LONGEST_CHAIN, WEIGHT_UNIT

SIDES = (0, 1)  # of a link: its subject and its object
_FIRST_CAPACITY = 1 << 16  # of matches and of paths. It doubles whenever a query needs more


class ConstantClauses(NamedTuple):
    """Each asks for a trait on one side of the link, and names the entity on the other."""

    sides: Array
    traits: Array
    constants: Array


@dataclass(frozen=True)
class Clauses:
    """One relation's clauses with their weights, which are whole numbers."""

    relation: int
    with_constants: ConstantClauses
    constant_weights: Array  # a row as they are, and a row for their twins, which only learning uses
    chains: Sequence[Chain]
    chain_weights: Array  # per chain and level: the sum of the weights up to that level
    trait_weights: Array  # per side and trait

    @property
    def first_chain_slot(self) -> int:
        return self.constant_weights.size

    @property
    def first_loss_slot(self) -> int:
        return self.first_chain_slot + self.chain_weights.size

    def slots(self, constants: Array, chains: Array, losses: Array) -> Array:
        """A value for each slot, from those of each kind."""
        return np.concatenate([constants.ravel(), chains.ravel(), losses])


class Workspace(threading.local):
    """A graph's indexes, with scratch memory of which each thread has its own."""

    def __init__(self, links: Links, traits: Traits) -> None:
        self.links, self.traits = links, traits
        self.capacity = _FIRST_CAPACITY // 2
        self.grow()

    def grow(self) -> None:
        """Start again with twice the room."""
        self.capacity *= 2
        size = self.links.entity_count + 1
        self.scratch = Scratch(
            answers=np.empty(self.capacity, np.int32),
            slots=np.empty(self.capacity, np.int32),
            paths=np.empty((self.capacity, LONGEST_CHAIN), np.int32),
            path_starts=np.empty(LONGEST_CHAIN + 2, np.int64),
            counts=np.zeros(size, np.int32),
            reached=np.empty(size, np.int32),
            hidden_steps=np.zeros(self.links.step_count, np.int8),
            trait_states=np.zeros(len(self.traits.sizes), np.int8),
        )
        self.tally = Tally(np.empty(size, np.int32), np.zeros(size, np.int8), np.zeros(size, np.int64))


class Proposed(NamedTuple):
    """What the clauses say of one query."""

    answers: Array  # the known ones come first
    scores: Array  # without the prior of the given entity, which all answers share
    known: int
    matched_answers: Array  # these two are per match
    matched_slots: Array


class Direction:
    """A relation's clauses, ready for queries that give the entity on one side."""

    def __init__(self, clauses: Clauses, given_side: int, traits: Traits) -> None:
        self.program = _program(clauses, given_side, traits)
        own_weights = clauses.trait_weights[1 - given_side]
        priors = traits.sum_of(own_weights)
        best_first = np.argsort(-priors, kind="stable").astype(np.int32)
        of_slot = clauses.slots(clauses.constant_weights, clauses.chain_weights, -own_weights)
        self.weights = Weights(of_slot.astype(np.int32), priors, priors[best_first[::-1]], best_first)

    def arguments(self, workspace: Workspace) -> tuple[Adjacency, Holders, Program, Scratch, Weights, Tally]:
        """Those with which every kernel for queries starts."""
        adjacency, holders = workspace.links.adjacency, workspace.traits.holders
        return adjacency, holders, self.program, workspace.scratch, self.weights, workspace.tally

    def propose(self, workspace: Workspace, given: int, others: int = 0) -> Proposed:
        """The answers that are known or that a clause proposes, and so many others with the best priors."""
        size = workspace.links.entity_count
        listed = Listed(np.empty(size, np.int32), np.empty(size, np.int64))
        while True:
            matches, known, count = answer_query(*self.arguments(workspace), given, others, listed)
            if matches != FULL:
                break
            workspace.grow()
        matched = workspace.scratch.answers[:matches].copy(), workspace.scratch.slots[:matches].copy()
        return Proposed(listed.answers[:count], listed.scores[:count], known, *matched)

    def log_total_odds(self, proposed: Proposed) -> float:
        """Of all the answers that are not known, in natural units."""
        greatest, all_odds = self._prior_odds
        listed_odds = np.exp((self.weights.priors[proposed.answers] - greatest) / WEIGHT_UNIT).sum()
        of_unlisted = greatest / WEIGHT_UNIT + math.log(max(all_odds - listed_odds, 1e-300))
        scores = np.append(proposed.scores[proposed.known :] / WEIGHT_UNIT, of_unlisted)
        return float(scores.max() + np.log(np.exp(scores - scores.max()).sum()))

    @cached_property
    def _prior_odds(self) -> tuple[int, float]:
        """The greatest prior, and the sum of all the priors' odds if that one's are 1."""
        greatest = self.weights.sorted_priors[-1]
        return greatest, np.exp((self.weights.priors - greatest) / WEIGHT_UNIT).sum()

    def ranks(self, workspace: Workspace, queries: Array, true_links: Links) -> Array:
        """The rank of each row's second entity, among the answers for its first. Other true answers are left out."""
        order = np.argsort(queries[:, 0], kind="stable")
        ordered, ranks, done = queries[order].astype(np.int32), np.empty(len(queries)), 0
        while True:
            done += rank_answers(*self.arguments(workspace), true_links.adjacency, ordered[done:], ranks[done:])
            if done == len(queries):
                return ranks[np.argsort(order)]
            workspace.grow()


def _program(clauses: Clauses, given_side: int, traits: Traits) -> Program:
    entity_count, trait_count = traits.matrix.shape
    sides, needed, constants = clauses.with_constants
    naming, asking = np.flatnonzero(sides == given_side), np.flatnonzero(sides != given_side)
    chains = [backwards(chain) for chain in clauses.chains] if given_side else clauses.chains
    return Program(
        step=2 * clauses.relation + given_side,
        chains=_tree(chains, clauses.first_chain_slot),
        by_trait=rows_of(needed[naming], naming, trait_count),
        by_constant=rows_of(constants[asking], asking, entity_count),
        constants=constants.astype(np.int32),
        traits=needed.astype(np.int32),
        twin_offset=len(sides),
        first_loss_slot=clauses.first_loss_slot,
    )


def _tree(chains: Sequence[Chain], first_slot: int) -> ChainTree:
    slots = {chain: first_slot + number * COUNT_LEVELS for number, chain in enumerate(chains)}
    nodes = sorted({chain[:length] for chain in chains for length in range(len(chain) + 1)} | {()})
    next_branch = [len(nodes)] * len(nodes)
    above: list[int] = []
    for number, node in enumerate(nodes):
        while len(above) > len(node):
            next_branch[above.pop()] = number
        above.append(number)
    return ChainTree(
        steps=np.array([node[-1] if node else 0 for node in nodes], np.int64),
        depths=np.array([len(node) for node in nodes], np.int64),
        next_branch=np.array(next_branch, np.int64),
        first_slots=np.array([slots.get(node, NO_SLOT) for node in nodes], np.int64),
    )
