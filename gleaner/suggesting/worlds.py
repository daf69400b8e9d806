"""The links as they are recorded, and as they would be with some hidden or replaced, where the mistakes are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.symbols import Ids
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.task.rows import Mask, row_numbers

_ODD_VALUE = 0.1  # how readily a wrong link takes a value that no link has at that place


@dataclass(frozen=True)
class World:
    """What a component is shown: every candidate, and which of them are known as links."""

    _candidates: Candidates
    known: Mask

    @property
    def rows(self) -> Ids:
        return self._candidates.examples.rows

    @property
    def entities(self) -> list[Entities]:
        return self._candidates.entities

    def arguments(self) -> list[tuple[str, ...]]:
        """Each candidate's arguments, as Prolog text."""
        return list(zip(*self._candidates.engine.task.symbols.columns(self.rows), strict=True))


def with_hidden(candidates: Candidates) -> Iterator[World]:
    """A world without each fold's links."""
    for fold in np.unique(candidates.link_folds):
        yield World(candidates, candidates.recorded & (candidates.link_folds != fold))


def with_replaced(candidates: Candidates) -> Iterator[World]:
    """The same, with a wrong link in place of each hidden one."""
    random = candidates.random("wrong links")
    for world in with_hidden(candidates):
        hidden = np.flatnonzero(candidates.recorded & ~world.known)
        hidden = hidden[hidden <= candidates.mirrors[hidden]]
        known, turns = world.known.copy(), random.integers(len(candidates.entities), size=len(hidden))
        for turn, entities in enumerate(candidates.entities):
            wrong = _swapped(candidates, hidden[turns == turn], entities, random)
            known[wrong] = known[candidates.mirrors[wrong]] = True
        yield World(candidates, known)


def _swapped(candidates: Candidates, links: Array, entities: Entities, random: np.random.Generator) -> Array:
    """For each link, a non-link that differs at this place alone, or any non-link if there is none."""
    others = np.flatnonzero(~candidates.recorded)
    rests = row_numbers(np.delete(candidates.examples.rows, entities.place, axis=1))
    others = others[np.argsort(rests[others], kind="stable")]
    usual = entities.totals(candidates.recorded)[entities.of[others]] > 0
    marks = np.append(0, np.cumsum(np.where(usual, 1, _ODD_VALUE)))
    low, high = (marks[np.searchsorted(rests[others], rests[links], side)] for side in ("left", "right"))
    drawn = random.uniform(np.where(low < high, low, 0), np.where(low < high, high, marks[-1]))
    return others[np.searchsorted(marks[1:-1], drawn, "right")]
