"""The facts of a text task that depend on its labels: lemmas that are frequent in or between positives' arguments."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts
from gleaner.task.rows import Mask
from gleaner.task.task import Task

LEMMA, HAS_WORD = Predicate("lemma", 2), Predicate("has_word", 2)

Places = NDArray[np.int64]


class WordStatistics(Struct, forbid_unknown_fields=True):
    """A fitter. A lemma that few documents' positives have would only name those examples, so it needs `documents`."""

    first: str = "frequent_in_first"
    second: str = "frequent_in_second"
    between: str = "frequent_between"
    times: tuple[Annotated[int, Meta(ge=1)], ...] = (2, 5, 10)
    documents: Annotated[int, Meta(ge=1)] = 3

    @property
    def predicates(self) -> list[Predicate]:
        return [Predicate(name, 2) for name in (self.first, self.second, self.between)]

    def facts(self, task: Task, searched: Mask) -> Facts:
        examples, times = task.examples.select(searched), task.symbols.numbers(map(str, self.times))
        (words, lemmas), (phrases, members) = (task.background.facts[p].T for p in (LEMMA, HAS_WORD))
        place, start, stop = (np.zeros(len(task.symbols), np.int64) for _ in range(3))
        place[words], start[phrases] = np.arange(len(words)), len(words)
        np.minimum.at(start, phrases, place[members])
        np.maximum.at(stop, phrases, place[members] + 1)
        a, b = examples.rows.T
        gap = np.minimum(stop[a], stop[b])
        stretches = [(start[a], stop[a]), (start[b], stop[b]), (gap, np.maximum(gap, np.maximum(start[a], start[b])))]
        assert examples.groups is not None
        positive, facts = examples.labels, {}

        def rate(starts: Places, stops: Places, unseen: int) -> NDArray[np.float64]:
            """How often each lemma is in a stretch, per stretch."""
            depth = np.cumsum(np.bincount(starts, None, len(words) + 1) - np.bincount(stops, None, len(words) + 1))
            return (np.bincount(lemmas, depth[:-1]) + unseen) / max(len(starts), 1)

        for predicate, (starts, stops) in zip(self.predicates, stretches, strict=True):
            ratio = rate(starts[positive], stops[positive], 0) / rate(starts[~positive], stops[~positive], 1)
            own = zip(examples.groups[positive].tolist(), starts[positive], stops[positive], strict=True)
            seen = {(group, lemma) for group, first, end in own for lemma in lemmas[first:end].tolist()}
            spread = np.bincount([lemma for _, lemma in seen], minlength=len(ratio)) >= self.documents
            chosen, levels = np.nonzero(spread[:, None] & (ratio[:, None] >= np.array(self.times)))
            facts[predicate] = np.column_stack([chosen, times[levels]]).astype(np.int32)
        return facts
