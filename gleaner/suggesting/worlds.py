"""The links as they are recorded, and as they would be with some hidden or replaced, where the mistakes are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gleaner.engine.compiled import Array
from gleaner.logic.symbols import Ids
from gleaner.suggesting.candidates import Candidates, Entities
from gleaner.task.rows import Mask, row_numbers

# How readily a planted link takes a value that no link has at that place, beside 1 for any other value.
# Such a link is easy to spot, so many of them would make the components seem better than they are.
_UNUSED_VALUE_WEIGHT = 0.1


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
    """For each fold, a world without its links."""
    for fold in np.unique(candidates.link_folds):
        yield World(candidates, candidates.recorded & (candidates.link_folds != fold))


def with_replaced(candidates: Candidates) -> Iterator[World]:
    """For each fold, a world with a wrong link in place of each of its links."""
    random = candidates.random("wrong links")
    for world in with_hidden(candidates):
        hidden = np.flatnonzero(candidates.recorded & ~world.known)
        hidden = hidden[hidden <= candidates.mirrors[hidden]]  # a link and its mirror are replaced as one
        wrong = world.rows[_wrong_links(candidates, hidden, random)]
        planted = candidates.visibility.hidden_from_any(world.rows, wrong)  # a wrong link comes with its mirror
        yield World(candidates, world.known | planted)


def _wrong_links(candidates: Candidates, links: Array, random: np.random.Generator) -> Array:
    """For each link, a non-link that differs from it at a random place."""
    changed = random.integers(len(candidates.entities), size=len(links))
    return np.concatenate(
        [
            _differing_at(candidates, links[changed == number], entities, random)
            for number, entities in enumerate(candidates.entities)
        ]
    )


def _differing_at(candidates: Candidates, links: Array, entities: Entities, random: np.random.Generator) -> Array:
    """For each link, a non-link that differs at the entities' place alone, or any non-link if there is none."""
    other_arguments = row_numbers(np.delete(candidates.examples.rows, entities.place, axis=1))
    non_links = np.flatnonzero(~candidates.recorded)
    non_links = non_links[np.argsort(other_arguments[non_links], kind="stable")]

    # Each non-link gets a stretch of a line, as long as its weight. Those that fit one link lie side by side.
    has_used_value = entities.have_any(candidates.recorded)[entities.of_candidate[non_links]]
    bounds = np.append(0, np.cumsum(np.where(has_used_value, 1, _UNUSED_VALUE_WEIGHT)))
    low = bounds[np.searchsorted(other_arguments[non_links], other_arguments[links], "left")]
    high = bounds[np.searchsorted(other_arguments[non_links], other_arguments[links], "right")]
    some_fit = low < high
    drawn = random.uniform(np.where(some_fit, low, 0), np.where(some_fit, high, bounds[-1]))
    return non_links[np.searchsorted(bounds[1:-1], drawn, "right")]
