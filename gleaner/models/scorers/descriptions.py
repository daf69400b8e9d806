"""The values in which a scorer describes itself to the reports."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Requirement(NamedTuple):
    """What an example needs to pass an operating point."""

    phrase: str  # For a table: "3 of the 20 votes".
    sentence: str  # "An example needs 3 of the 20 votes."

    @classmethod
    def of(cls, phrase: str) -> Requirement:
        return cls(phrase, f"An example needs {phrase}.")


class ClauseGroup(NamedTuple):
    """A table of clauses, each with one figure of the scorer's, such as its weight."""

    heading: str  # Of the column of figures.
    figures: dict[int, str]  # By clause, in the order in which to show them.
    title: str = ""

    @classmethod
    def counting(cls, heading: str, clauses: Iterable[int]) -> ClauseGroup:
        """The figure says how often the clause occurs, and the most frequent comes first."""
        return cls(heading, {clause: str(count) for clause, count in Counter(clauses).most_common()})


class Listing(NamedTuple):
    """A scorer's clauses, in one table or in several."""

    groups: list[ClauseGroup]
    introduction: str = ""
    explains_point: bool = False  # The titles say what an operating point needs, so a brief report shows them too.
