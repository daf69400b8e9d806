"""The scorer of a random forest: decision trees whose nodes ask whether a clause matches."""

from collections.abc import Iterator
from typing import Self, final

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gleaner.models.scorers.abstract import SCORE_DECIMALS, AbstractScorer, ClauseStatistics, Scores
from gleaner.models.scorers.renumbering import Implies, Renumbering
from gleaner.support.wording import counted
from gleaner.task.coverage import Bits, Matches, Packed, pack

# A test has this share of its parent's influence, because fewer examples reach it.
_INFLUENCE_PER_LEVEL = 0.8


class Tree(Struct):
    """Node n asks whether clause `tests[n]` matches, and goes on to node `yes[n]` or `no[n]`.

    A leaf has the test -1, and gives the answer `values[n]`. The root is node 0, and children follow their parent.
    """

    tests: list[int]
    yes: list[int]
    no: list[int]
    values: list[float]

    def __post_init__(self) -> None:
        size = len(self.tests)
        has_every_node = size > 0 and len(self.yes) == len(self.no) == len(self.values) == size
        if not has_every_node or not all(
            node < self.yes[node] < size and node < self.no[node] < size for node in self.inner_nodes()
        ):
            raise ValueError("a tree's node leads nowhere")

    def is_leaf(self, node: int) -> bool:
        return self.tests[node] < 0

    def inner_nodes(self) -> list[int]:
        return [node for node, test in enumerate(self.tests) if test >= 0]

    def leaves_reached(self, examples: Packed, matches: dict[int, Bits]) -> Iterator[tuple[int, Packed]]:
        """Each leaf that some of the examples reach, with those examples."""
        waiting = [(0, examples)]
        while waiting:
            node, reached = waiting.pop()
            if not reached:
                continue
            if self.is_leaf(node):
                yield node, reached
            else:
                matching = matches[self.tests[node]]
                waiting.append((self.yes[node], reached.where(matching)))
                waiting.append((self.no[node], reached.without(matching)))


@final
class Forest(AbstractScorer, tag="forest"):
    """The score is the mean, over the trees, of the value of the leaf that an example reaches."""

    trees: list[Tree]

    def scores(self, matches: Matches, size: int) -> Scores:
        tested = {clause: matches[clause] for clause in self.used()}
        every_example = Packed(pack(np.ones(size, np.bool_)))
        total = np.zeros(size)
        for tree in self.trees:
            for leaf, examples in tree.leaves_reached(every_example, tested):
                if tree.values[leaf]:  # Listing the many examples of a leaf of value 0 would be wasted time.
                    total[examples.members()] += tree.values[leaf]
        return (total / max(len(self.trees), 1)).round(SCORE_DECIMALS)

    def used(self, threshold: float = 0) -> set[int]:
        return {test for tree in self.trees for test in tree.tests if test >= 0}

    def simplified(self, clauses: list[int], implies: Implies) -> tuple[Self, list[int]]:
        renumbering = Renumbering()
        trees = []
        for tree in self.trees:
            tests = list(tree.tests)
            for node in tree.inner_nodes():
                tests[node] = renumbering.keep(clauses[tests[node]])
            trees.append(replace(tree, tests=tests))
        return replace(self, trees=trees), renumbering.kept

    def unscaled_influences(self, statistics: ClauseStatistics) -> Scores:
        """A clause counts once for each node that tests it, and for less the deeper that node is."""
        uses = np.zeros(len(statistics.f1))
        for tree in self.trees:
            shares = [1.0] * len(tree.tests)
            for node in tree.inner_nodes():
                shares[tree.yes[node]] = shares[tree.no[node]] = shares[node] * _INFLUENCE_PER_LEVEL
                uses[tree.tests[node]] += shares[node]
        return uses * (statistics.deviation * statistics.direction)

    def scoring_rule(self) -> str:
        return f"the mean answer of {counted(len(self.trees), 'tree')}, whose nodes ask whether a clause matches"
