"""A search is cut into lanes, which take turns. Each goes through the skeletons of one size, again and again.

The first round of a lane skips what is costly: many conditions, large joins and long searches. If it had to skip
anything, its next round tries harder. A lane is finished after a round that skipped nothing, during which the target
that it had to beat did not change.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gleaner.learners.programs.refining import Found

_FIRST_CONDITIONS = 3
_FIRST_ROWS = 48  # of a join, per example
_LEAST_EXAMPLES = 16  # a smaller sample may have as many rows as one of this size
_MOST_ROWS = 2_000_000  # this bounds the memory of one join
_FIRST_WORDS = 3e6
_GROWTH = 4


@dataclass
class Effort:
    """How hard one round of a lane tries, and whether that was enough."""

    level: int = 0
    has_skipped: bool = False  # something that a higher level would try
    has_given_up: bool = False  # on something that no level tries

    @property
    def most_conditions(self) -> int:
        return _FIRST_CONDITIONS + self.level

    def most_rows(self, examples: int) -> int:
        return min(_FIRST_ROWS * max(examples, _LEAST_EXAMPLES) * self.scale, _MOST_ROWS)

    @property
    def most_words(self) -> float:
        return _FIRST_WORDS * self.scale

    @property
    def scale(self) -> int:
        return _GROWTH**self.level

    def note_too_many_rows(self, rows: int) -> None:
        if rows <= _MOST_ROWS:
            self.has_skipped = True
        else:
            self.has_given_up = True

    def note(self, found: Found, room: int, wants_all: bool = False) -> None:
        """`room` is the most conditions that the task's limits allow."""
        if not found.is_whole and wants_all:
            self.has_given_up = True
        elif not found.is_whole or (found.wanted_more_conditions and self.most_conditions < room):
            self.has_skipped = True


Round = Callable[[int, Effort], Iterator[None]]  # goes through the skeletons of a size, and pauses often


class Lane:
    def __init__(self, size: int, go_round: Round, spent: float) -> None:
        self.size = size
        self.spent = spent
        self.rounds = 0
        self.effort = Effort()
        self._go_round = go_round
        self._round: Iterator[None] | None = None
        self._version = -1  # of the target, when the last round began

    def is_finished(self, version: int) -> bool:
        return self._round is None and self._version == version and not self.effort.has_skipped

    def advance(self, version: int) -> bool:
        """Go on to the next pause, and say whether the round has ended."""
        if self._round is None:
            # While each round finds something new, only every second one tries harder.
            tries_harder = self.effort.has_skipped and (self._version == version or self.rounds % 2 == 0)
            self.effort = Effort(self.effort.level + tries_harder, has_given_up=self.effort.has_given_up)
            self._round = self._go_round(self.size, self.effort)
            self._version = version
        for _ in self._round:
            return False
        self._round = None
        self.rounds += 1
        return True


class Lanes:
    """The lanes of one kind of skeleton. Each opens when the one before it has been round once."""

    def __init__(self, go_round: Round, smallest: int) -> None:
        self._go_round = go_round
        self._lanes = [Lane(smallest, go_round, 0)]

    def unfinished(self, largest: int, version: int) -> list[Lane]:
        last = self._lanes[-1]
        if last.rounds and last.size < largest:
            self._lanes.append(Lane(last.size + 1, self._go_round, last.spent))
        return [lane for lane in self._lanes if lane.size <= largest and not lane.is_finished(version)]

    def has_given_up(self, largest: int) -> bool:
        return any(lane.effort.has_given_up for lane in self._lanes if lane.size <= largest)
