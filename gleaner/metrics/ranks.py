"""The usual figures of link prediction, from the rank of each right answer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from numpy.typing import NDArray


class RankFigures(Struct):
    queries: int
    mrr: float  # the mean reciprocal rank
    hits_at_1: float  # the share of the answers that rank this high
    hits_at_3: float
    hits_at_10: float

    @classmethod
    def of(cls, ranks: NDArray[np.float64]) -> Self:
        hits = (float(np.mean(ranks <= most)) for most in (1, 3, 10))
        return cls(len(ranks), float(np.mean(1 / ranks)), *hits)

    def __str__(self) -> str:
        hits = f"{self.hits_at_1:.3f}, {self.hits_at_3:.3f} and {self.hits_at_10:.3f}"
        return f"MRR {self.mrr:.3f}, and hits at 1, 3 and 10 of {hits}"


@dataclass(repr=False)
class LinkRanking:
    """How well a model ranks the held-out links of a graph, each of which is asked about in both directions.

    Attributes
    ----------
    overall, by_relation
        The `queries`, `mrr`, `hits_at_1`, `hits_at_3` and `hits_at_10`: of all the links, and by the relation's name.
    standing : str
        "test", or "tuning" if the graph has no test links.
    """

    overall: RankFigures
    by_relation: dict[str, RankFigures]  # those with the most queries first
    standing: str

    @classmethod
    def of(cls, ranks: NDArray[np.float64], relations: NDArray[np.int32], names: list[str], standing: str) -> Self:
        """`ranks` has a row for each link, and `relations` the number of each one's name."""
        distinct, counts = np.unique(relations, return_counts=True)
        commonest_first = distinct[np.argsort(-counts, kind="stable")].tolist()
        by_relation = {names[own]: RankFigures.of(ranks[relations == own].ravel()) for own in commonest_first}
        return cls(RankFigures.of(ranks.ravel()), by_relation, standing)

    @property
    def mrr(self) -> float:
        return self.overall.mrr

    def summary(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        relations = {name: asdict(figures) for name, figures in self.by_relation.items()}
        return asdict(self.overall) | {"links": self.standing, "relations": relations}

    def __repr__(self) -> str:
        return f"On {self.overall.queries:,} {self.standing} queries: {self.overall}."
