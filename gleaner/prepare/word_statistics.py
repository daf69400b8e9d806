"""The facts of a text task that depend on its labels: lemmas that are frequent in or between positives' arguments."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts
from gleaner.task.examples import Examples
from gleaner.task.rows import Mask
from gleaner.task.task import Task

LEMMA = Predicate("lemma", 2)  # its facts list the words in the order of the text
HAS_WORD = Predicate("has_word", 2)


class _Stretches(NamedTuple):
    """For each example, a half-open range of positions among all the words."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]

    def select(self, which: Mask | Ids) -> _Stretches:
        return _Stretches(self.starts[which], self.stops[which])


class WordStatistics(Struct, forbid_unknown_fields=True):
    """A fitter. `frequent_between(Lemma,5)` holds if a lemma is five times as frequent there in positives."""

    first: str = "frequent_in_first"
    second: str = "frequent_in_second"
    between: str = "frequent_between"
    times: tuple[Annotated[int, Meta(ge=1)], ...] = (2, 5, 10)
    # A lemma that the positives of fewer documents have would only name those examples.
    documents: Annotated[int, Meta(ge=1)] = 3

    @property
    def predicates(self) -> list[Predicate]:
        return [Predicate(name, 2) for name in (self.first, self.second, self.between)]

    def facts(self, task: Task, searched: Mask) -> Facts:
        examples = task.examples.select(searched)
        times_as_symbols = task.symbols.numbers(map(str, self.times))
        lemmas = task.background.facts[LEMMA][:, 1]
        facts = {}
        for predicate, stretches in zip(self.predicates, _stretches_of(examples, task), strict=True):
            frequent, levels = np.nonzero(self._is_frequent(lemmas, stretches, examples))
            facts[predicate] = np.column_stack([frequent, times_as_symbols[levels]]).astype(np.int32)
        return facts

    def _is_frequent(self, lemmas: Ids, stretches: _Stretches, examples: Examples) -> Mask:
        """A row for each lemma's symbol, and a column for each of `times`."""
        assert examples.groups is not None
        in_positives = stretches.select(examples.labels)
        in_negatives = stretches.select(~examples.labels)
        ratios = _rates(lemmas, in_positives, prior=0) / _rates(lemmas, in_negatives, prior=1)
        documents = _document_counts(lemmas, in_positives, examples.groups[examples.labels], len(ratios))
        return (documents >= self.documents)[:, None] & (ratios[:, None] >= np.array(self.times))


def _stretches_of(examples: Examples, task: Task) -> list[_Stretches]:
    """The first argument of each example, the second, and the words between them."""
    phrases = _stretches_of_phrases(task)
    first = phrases.select(examples.rows[:, 0])
    second = phrases.select(examples.rows[:, 1])
    earlier_stop = np.minimum(first.stops, second.stops)
    later_start = np.maximum(first.starts, second.starts)
    return [first, second, _Stretches(earlier_stop, np.maximum(earlier_stop, later_start))]


def _stretches_of_phrases(task: Task) -> _Stretches:
    """Indexed by a phrase's symbol."""
    words = task.background.facts[LEMMA][:, 0]
    phrases, members = task.background.facts[HAS_WORD].T
    position, starts, stops = np.zeros((3, len(task.symbols)), np.int64)
    position[words] = np.arange(len(words))
    starts[phrases] = len(words)
    np.minimum.at(starts, phrases, position[members])
    np.maximum.at(stops, phrases, position[members] + 1)
    return _Stretches(starts, stops)


def _rates(lemmas: Ids, stretches: _Stretches, prior: int) -> NDArray[np.float64]:
    """How often each lemma occurs per stretch, with `prior` added to its count."""
    opened = np.bincount(stretches.starts, minlength=len(lemmas) + 1)
    closed = np.bincount(stretches.stops, minlength=len(lemmas) + 1)
    stretches_over_word = np.cumsum(opened - closed)[:-1]
    return (np.bincount(lemmas, stretches_over_word) + prior) / max(len(stretches.starts), 1)


def _document_counts(lemmas: Ids, stretches: _Stretches, documents: Ids, size: int) -> NDArray[np.int64]:
    """In how many documents each lemma is in one of the stretches."""
    pairs = {
        (document, lemma)
        for document, start, stop in zip(documents.tolist(), *stretches, strict=True)
        for lemma in lemmas[start:stop].tolist()
    }
    return np.bincount([lemma for _, lemma in pairs], minlength=size)
