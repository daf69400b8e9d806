"""A model of a whole graph, applied to a graph: its scores, its best answers, and the ranks of held-out links."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from gleaner.engine.bulk.matching import on_threads
from gleaner.engine.compiled import Array
from gleaner.links.adjacency import Links
from gleaner.links.queries import SIDES, Clauses, ConstantClauses, Direction, Proposed, Workspace
from gleaner.links.traits import Traits, TraitTable
from gleaner.logic.symbols import Ids
from gleaner.models.graph_model import ANY, COUNT_LEVELS, WEIGHT_UNIT, GraphModel, Trait
from gleaner.task.graph import OBJECT, RELATION, SUBJECT, KnowledgeGraph

_ENDS = ([SUBJECT, OBJECT], [OBJECT, SUBJECT])  # by the side that is given: the columns of the query and the answer


class Best(NamedTuple):
    """The best answers of one query, with the best first."""

    answers: Array
    scores: Array
    shares: Array  # of the odds of all the answers that are not known links
    proposed: Proposed


class Reasoner:
    """Relations are numbered as in the model, and entities as in the graph. Threads may share it."""

    def __init__(self, model: GraphModel, graph: KnowledgeGraph) -> None:
        self.model, self.graph = model, graph
        numbers = {name: number for number, name in enumerate(model.relations)}
        self._relations = np.array([numbers.get(name, ANY) for name in graph.relations], np.int32)
        # The last entry maps ANY to itself. An entity that the graph lacks is ANY too, and its clauses are left out.
        self.entities = np.array([*(graph.entity_numbers.get(name, ANY) for name in model.entities), ANY])
        self.links = self._indexed(graph.known)
        self.traits = Traits(self._trait_table(), self.links, graph.values)
        self.workspace = Workspace(self.links, self.traits)
        self.clauses = cache(self._clauses)
        self.direction = cache(self._direction)

    def renumbered(self, links: Ids) -> Ids:
        """With the model's numbers for the relations, or ANY for one that it lacks."""
        return np.column_stack([links[:, SUBJECT], self._relations[links[:, RELATION]], links[:, OBJECT]])

    def _indexed(self, links: Ids) -> Links:
        links = self.renumbered(links)
        return Links(links[links[:, RELATION] != ANY], len(self.graph.entities), len(self.model.relations))

    def _trait_table(self) -> TraitTable:
        def row(trait: Trait) -> tuple[float, ...]:
            low, high = -np.inf if trait.low is None else trait.low, np.inf if trait.high is None else trait.high
            return trait.step, trait.count, trait.constant, low, high

        table = np.array(list(map(row, self.model.traits))).reshape(-1, len(TraitTable._fields)).T
        steps, counts, named = table[:3].astype(np.int64)
        is_absent = (named != ANY) & (self.entities[named] == ANY)
        counts[is_absent] = len(self.graph.entities) + 1  # which no entity reaches
        return TraitTable(steps, counts, self.entities[named], *table[3:])

    def _clauses(self, relation: int) -> tuple[Clauses, Array]:
        """The clauses as arrays, and for each of those with a constant its number in the model."""
        own = self.model.by_relation[relation]
        columns = own.with_traits
        sides, traits, named, weights = np.array(
            [columns.sides, columns.traits, columns.constants, columns.weights], np.int64
        )
        trait_weights = np.zeros((len(SIDES), len(self.model.traits)), np.int32)
        np.add.at(trait_weights, (sides[named == ANY], traits[named == ANY]), weights[named == ANY])
        chain_weights = np.zeros((len(own.chains), COUNT_LEVELS), np.int64)
        for row, chain in zip(chain_weights, own.chains, strict=True):
            row[: len(chain.weights)] = chain.weights
        kept = np.flatnonzero(self.entities[named] != ANY)
        with_constants = ConstantClauses(sides[kept], traits[kept], self.entities[named[kept]])
        chains = [chain.steps for chain in own.chains]
        twice = np.tile(weights[kept], (2, 1))
        return Clauses(relation, with_constants, twice, chains, chain_weights.cumsum(axis=1), trait_weights), kept

    def _direction(self, relation: int, given_side: int) -> Direction:
        return Direction(self.clauses(relation)[0], given_side, self.traits)

    def shared_part(self, relation: int, given: int, opposite: Direction) -> int:
        """What the scores of all a query's answers have in common: the intercept, and the given entity's prior."""
        return self.model.by_relation[relation].intercept + int(opposite.weights.priors[given])

    def scores(self, links: Ids) -> Array:
        """The score of each link. Its relation must be numbered as in the model."""
        sums = np.zeros(len(links), np.int64)
        rows_by_query: dict[tuple[int, int], list[int]] = {}
        for row, (subject, relation, _) in enumerate(links.tolist()):
            rows_by_query.setdefault((relation, subject), []).append(row)
        for (relation, subject), rows in sorted(rows_by_query.items()):
            direction = self.direction(relation, 0)
            proposed = direction.propose(self.workspace, subject)
            of_entity = direction.weights.priors.copy()
            of_entity[proposed.answers] = proposed.scores
            sums[rows] = of_entity[links[rows, OBJECT]] + self.shared_part(
                relation, subject, self.direction(relation, 1)
            )
        return sums / WEIGHT_UNIT

    def best(self, relation: int, given_side: int, given: int, top: int) -> Best:
        """Known links are left out. Equal scores are in the order of the entities."""
        direction = self.direction(relation, given_side)
        proposed = direction.propose(self.workspace, given, others=top)
        answers, sums = proposed.answers[proposed.known :], proposed.scores[proposed.known :]
        if len(sums) > top:
            is_contender = sums >= np.partition(sums, -top)[-top]
            answers, sums = answers[is_contender], sums[is_contender]
        order = np.lexsort((answers, -sums))[:top]
        answers, sums = answers[order], sums[order]
        shares = np.exp(sums / WEIGHT_UNIT - direction.log_total_odds(proposed))
        shared = self.shared_part(relation, given, self.direction(relation, 1 - given_side))
        return Best(answers, (sums + shared) / WEIGHT_UNIT, shares, proposed)

    @cached_property
    def _true_links(self) -> Links:
        return self._indexed(self.graph.all_links)

    def ranks(self, links: Ids, threads: int) -> Array:
        """Per link, the rank of its object and then of its subject, with the graph's other true links left out."""
        links, true_links = self.renumbered(links), self._true_links
        ranks = np.full((len(links), len(SIDES)), (len(self.graph.entities) + 1) / 2)  # without clauses, all are tied

        def rank(query: tuple[int, int]) -> None:
            relation, side = query
            rows = np.flatnonzero(links[:, RELATION] == relation)
            direction = Direction(self.clauses(relation)[0], side, self.traits)  # it is not kept, to save memory
            ranks[rows, side] = direction.ranks(self.workspace, links[rows][:, _ENDS[side]], true_links)

        counts = np.bincount(links[links[:, RELATION] != ANY, RELATION])
        relations = np.argsort(-counts)[: np.count_nonzero(counts)].tolist()
        on_threads(threads)(rank, [(relation, side) for relation in relations for side in SIDES])
        return ranks
