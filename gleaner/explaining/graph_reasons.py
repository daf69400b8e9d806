"""Why a whole graph's model gives a link its score: the clauses that match, and the links that prove them."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from msgspec import Struct

from gleaner.engine.compiled import Array
from gleaner.explaining.graph_clauses import GraphClause, Writer
from gleaner.links.chains import Chain, find_path
from gleaner.links.queries import SIDES, Proposed
from gleaner.links.reasoner import Reasoner
from gleaner.models.graph_model import ANY, COUNT_LEVELS, WEIGHT_UNIT

_MOST_FACTS = 3  # that are listed for a clause that counts links


class Reason(Struct):
    clause: str
    weight: float | None  # None if the model's clauses have no weights
    facts: list[str]  # of one proof. For a clause that counts, these are only the first


type Pair = tuple[int, int]  # a subject and an object


class Reasons:
    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self.model = reasoner, reasoner.model
        self.writer = Writer(self.model, self.model.labels | reasoner.graph.labels)
        self.name = cache(lambda entity: self.writer.entity(reasoner.graph.entities[entity]))
        self._chain_clause = cache(self._find_chain_clause)
        self._trait_clause = cache(self.writer.trait_clause)
        self._open_clauses = cache(self._find_open_clauses)

    def chief(
        self, relation: int, given_side: int, given: int, answers: Array, proposed: Proposed
    ) -> list[Reason | None]:
        """For each answer, the heaviest clause that proposes it, or else that speaks for the answer by itself."""
        weights = self.reasoner.direction(relation, given_side).weights.of_slot
        is_kept = np.zeros(self.reasoner.links.entity_count, np.bool_)
        is_kept[answers] = True
        matches = np.flatnonzero(is_kept[proposed.matched_answers])
        slots = proposed.matched_slots[matches]
        order = np.argsort(weights[slots], kind="stable")
        order = order[weights[slots[order]] > 0]
        heaviest = dict(zip(proposed.matched_answers[matches[order]].tolist(), slots[order].tolist(), strict=True))
        reasons = []
        for answer in answers.tolist():
            pair = (answer, given) if given_side else (given, answer)
            if answer in heaviest:
                reasons.append(self._of_slot(relation, heaviest[answer], pair))
            else:
                reasons.append(self._chief_trait(relation, 1 - given_side, pair))
        return reasons

    def chief_of_link(self, relation: int, pair: Pair) -> Reason | None:
        proposed = self.reasoner.direction(relation, 0).propose(self.reasoner.workspace, pair[0])
        return self.chief(relation, 0, pair[0], np.array([pair[1]]), proposed)[0]

    def link(self, relation: int, pair: Pair) -> str:
        return self.writer.link(relation, self.name(pair[0]), self.name(pair[1]))

    def all(self, relation: int, pair: Pair) -> list[Reason]:
        """Every clause that matches, the heaviest first. The clauses of one chain are given as one."""
        proposed = self.reasoner.direction(relation, 0).propose(self.reasoner.workspace, pair[0])
        slots = proposed.matched_slots[proposed.matched_answers == pair[1]].tolist()
        reasons = [self._of_slot(relation, slot, pair) for slot in slots]
        for side in SIDES:
            reasons += [self._of_trait_clause(relation, number, pair) for number in self._held(relation, side, pair)]
        return sorted(
            (reason for reason in reasons if reason and reason.weight), key=lambda reason: -abs(reason.weight or 0)
        )

    def _find_open_clauses(self, relation: int, side: int) -> dict[int, int]:
        """By its trait, each clause that names no entity in its head."""
        own = self.model.by_relation[relation].with_traits
        numbers = np.flatnonzero((np.array(own.constants) == ANY) & (np.array(own.sides) == side))
        return {own.traits[number]: number for number in numbers.tolist()}

    def _held(self, relation: int, side: int, pair: Pair) -> Iterator[int]:
        starts, traits = self.reasoner.traits.holders.of_entity
        clauses = self._open_clauses(relation, side)
        held = traits[starts[pair[side]] : starts[pair[side] + 1]].tolist()
        return (clauses[trait] for trait in held if trait in clauses)

    def _chief_trait(self, relation: int, side: int, pair: Pair) -> Reason | None:
        weights = self.model.by_relation[relation].with_traits.weights
        number = max(self._held(relation, side, pair), key=weights.__getitem__, default=None)
        if number is None or weights[number] <= 0:
            return None
        return self._of_trait_clause(relation, number, pair)

    def _of_slot(self, relation: int, slot: int, pair: Pair) -> Reason | None:
        clauses, numbers = self.reasoner.clauses(relation)
        if slot < clauses.first_chain_slot:
            return self._of_trait_clause(relation, int(numbers[slot]), pair)
        found = self._chain_clause(relation, slot - clauses.first_chain_slot)
        if found is None:
            return None
        clause, weight, steps = found
        return Reason(clause, weight, self._path(steps, pair))

    def _find_chain_clause(self, relation: int, place: int) -> tuple[str, float, Chain] | None:
        """The last of a chain's clauses that a level reaches, with the weight of all those that it reaches."""
        number, level = divmod(place, COUNT_LEVELS)
        chain = self.model.by_relation[relation].chains[number]
        reached = [own for own, weight in enumerate(chain.weights[: level + 1]) if weight]
        if not reached:
            return None
        clause = self.writer.chain_clause(relation, number, reached[-1]).clause
        return clause, sum(chain.weights[: level + 1]) / WEIGHT_UNIT, chain.steps

    def _path(self, chain: Chain, pair: Pair) -> list[str]:
        return self.writer.path(chain, list(map(self.name, find_path(self.reasoner.links, chain, *pair))))

    def _of_trait_clause(self, relation: int, number: int, pair: Pair) -> Reason:
        own = self.model.by_relation[relation].with_traits
        holder, trait = pair[own.sides[number]], own.traits[number]
        step = self.model.traits[trait].step
        facts = [
            self.writer.step(step, self.name(holder), self.name(end)) for end in self._ends(trait, holder).tolist()
        ]
        clause: GraphClause = self._trait_clause(relation, number)
        return Reason(clause.clause, clause.weight, facts)

    def _ends(self, trait: int, holder: int) -> Array:
        """Those of the links by which an entity has a trait."""
        table = self.reasoner.traits.table
        if table.constants[trait] != ANY:
            return table.constants[trait : trait + 1]
        ends = self.reasoner.links.neighbours(holder, table.steps[trait])
        if np.isfinite(table.lows[trait]) or np.isfinite(table.highs[trait]):
            values = self.reasoner.graph.values[ends]
            ends = ends[(values >= table.lows[trait]) & (values <= table.highs[trait])]
        return ends[: min(table.counts[trait], _MOST_FACTS)]
