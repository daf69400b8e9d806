"""A model of a whole knowledge graph, and its file. links/__init__.py defines steps, chains and traits.

A link's score is its relation's intercept, plus the weights of the relation's clauses that match it. A graph may have
a million clauses of a few forms, so they are kept as columns of numbers. `graph_clauses.py` writes them as Prolog.
"""

import math
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gleaner.metrics.ranks import RankFigures
from gleaner.models.model import FORMAT, VERSION
from gleaner.support.files import replacing
from gleaner.support.wording import counted

KIND = "graph"
WEIGHT_UNIT = 1000  # Weights are kept as whole thousandths, so that a sum is the same in any order.
ANY = -1  # stands for an entity that a clause or a trait does not name
LONGEST_CHAIN = 5
COUNT_LEVELS = 11  # at level n, a chain has at least 2 ** n paths
_HEAVIEST = 1000 * WEIGHT_UNIT  # far beyond any that is learned, and small enough that no sum overflows


class Trait(Struct, array_like=True, frozen=True):
    """An entity has at least `count` links of the step, or one to the constant, or one to a number within a bound."""

    step: int
    count: int = 1
    constant: int = ANY
    low: float | None = None
    high: float | None = None


class ChainClauses(Struct, array_like=True):
    """A chain from the subject to the object has a clause for each level whose weight is not 0."""

    steps: tuple[int, ...]
    weights: list[int]
    positives: list[int]  # about how many known links reach each level, with the link itself hidden


class TraitClauses(Struct):
    """Each clause asks for a trait of the subject (side 0) or the object (side 1), and may name the other entity."""

    sides: list[int] = []
    traits: list[int] = []
    constants: list[int] = []
    weights: list[int] = []
    positives: list[int] = []  # how many known links match


class RelationModel(Struct):
    links: int  # how many were known
    intercept: int
    chains: list[ChainClauses]
    with_traits: TraitClauses

    @property
    def clause_count(self) -> int:
        return len(self.with_traits.weights) + sum(weight != 0 for chain in self.chains for weight in chain.weights)


class GraphModel(Struct, kw_only=True):
    """All that the file holds. The public `gleaner.GraphModel` adds printing, in api/model.py."""

    format: str = FORMAT
    version: int = VERSION
    kind: str = KIND
    method: str
    options: dict[str, Any]
    partial: bool  # learning was cut short
    estimate: RankFigures | None  # on the tuning links, if there were any
    relations: list[str]
    entities: list[str]  # those that the clauses name
    labels: dict[str, str]
    traits: list[Trait]
    by_relation: list[RelationModel]

    def __post_init__(self) -> None:
        if len(self.by_relation) != len(self.relations) or len(set(self.relations)) != len(self.relations):
            raise ValueError("the relations are damaged")
        self._check_traits()
        for relation in self.by_relation:
            self._check_clauses(relation)

    def _check_traits(self) -> None:
        _check_range([trait.step for trait in self.traits], 0, 2 * len(self.relations), "a step")
        _check_range([trait.count for trait in self.traits], 1, 1 << 31, "a count")
        _check_range([trait.constant for trait in self.traits], ANY, len(self.entities), "an entity")
        for trait in self.traits:
            tests = trait.count > 1, trait.constant != ANY, trait.low is not None, trait.high is not None
            if sum(tests) > 1 or not math.isfinite((trait.low or 0) + (trait.high or 0)):
                raise ValueError("a trait is damaged")

    def _check_clauses(self, relation: RelationModel) -> None:
        clauses = relation.with_traits
        if len(set(map(len, msgspec.structs.astuple(clauses)))) > 1:
            raise ValueError("the columns of the clauses differ in length")
        _check_range(clauses.sides, 0, 2, "a side")
        _check_range(clauses.traits, 0, len(self.traits), "a trait")
        _check_range(clauses.constants, ANY, len(self.entities), "an entity")
        chain_weights = [weight for chain in relation.chains for weight in chain.weights]
        _check_range([relation.intercept, *clauses.weights, *chain_weights], -_HEAVIEST, _HEAVIEST, "a weight")
        _check_range([step for chain in relation.chains for step in chain.steps], 0, 2 * len(self.relations), "a step")
        if len({chain.steps for chain in relation.chains}) < len(relation.chains):
            raise ValueError("a chain is listed twice")
        for chain in relation.chains:
            if len(chain.steps) > LONGEST_CHAIN or not len(chain.positives) == len(chain.weights) <= COUNT_LEVELS:
                raise ValueError("a chain is damaged")

    @property
    def clause_count(self) -> int:
        return sum(relation.clause_count for relation in self.by_relation)

    def __repr__(self) -> str:
        relations, clauses = counted(len(self.relations), "relation"), counted(self.clause_count, "clause")
        return f"<{self.method} model of {relations}: {clauses}>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one JSON file, which `load_model` and the commands read."""
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(msgspec.json.encode(self) + b"\n")


def _check_range(numbers: list[int], low: int, end: int, what: str) -> None:
    if numbers and (min(numbers) < low or max(numbers) >= end):
        raise ValueError(f"{what} is out of range")
