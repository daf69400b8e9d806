"""What the learners of all the relations share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gleaner.links.adjacency import Links
from gleaner.links.chains import Branching
from gleaner.links.queries import Workspace
from gleaner.links.traits import Traits, all_traits
from gleaner.support.stopping import StoppedError
from gleaner.task.graph import OBJECT, SUBJECT, KnowledgeGraph

_LEAST_EXPECTED = 20  # tuning links between linked entities, below which their absence may be chance
_MUCH_RARER = 0.2


@dataclass
class Setting:
    graph: KnowledgeGraph
    votes_only: bool  # no clause may count against a link
    longest_chain: int
    max_clauses: int | None  # per relation
    random_state: int
    is_stopped: Callable[[], bool]

    def __post_init__(self) -> None:
        known = self.graph.only_known()  # the entities that only tuning links have are no answers to learn from
        self.links = Links(known.known, len(known.entities), len(known.relations))
        self.traits = Traits(all_traits(self.links, known.values), self.links, known.values)
        self.workspace = Workspace(self.links, self.traits)
        self.branching = Branching(self.links)

    @cached_property
    def hides_pairs(self) -> bool:
        """Whether to hide every link between a pair, and not only the one that is asked about.

        In some graphs the missing links never join entities that are linked already. The tuning links show that.
        """
        known, tuning = self.graph.known, self.graph.tuning
        tuning = tuning[(tuning[:, [SUBJECT, OBJECT]] < self.links.entity_count).all(axis=1)]
        share = np.mean(self.links.count_between(known[:, SUBJECT], known[:, OBJECT]) > 1)
        found = np.count_nonzero(self.links.count_between(tuning[:, SUBJECT], tuning[:, OBJECT]))
        expected = share * len(tuning)
        return bool(expected >= _LEAST_EXPECTED and found < _MUCH_RARER * expected)

    def check_stop(self) -> None:
        if self.is_stopped():
            raise StoppedError
