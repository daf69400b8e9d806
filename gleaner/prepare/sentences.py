"""The sentence that an example of a text task stands in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gleaner.logic.atoms import text_of
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.task import Task

SENTENCE, SPAN = Predicate("sentence", 3), Predicate("span", 4)


class Quotation(NamedTuple):
    sentence: str
    spans: list[tuple[int, int]]  # of each argument in the sentence, half-open. Mentions may overlap


def sentence_of(task: Task, arguments: Sequence[str]) -> Quotation | None:
    """For an example's arguments as Prolog text. None unless the task was made from text and they share a sentence."""
    facts, texts = task.background.facts, task.symbols.texts
    if not task.preparation or SPAN not in facts or SENTENCE not in facts:
        return None
    rows = [_row(facts[SPAN], phrase) for phrase in task.symbols.numbers(arguments).tolist()]
    if not all(rows) or len({row[1] for row in rows}) != 1 or not (sentence := _row(facts[SENTENCE], rows[0][1])):
        return None
    return Quotation(text_of(texts[sentence[2]]) or "", [(int(texts[row[2]]), int(texts[row[3]])) for row in rows])


def _row(table: Ids, first: int) -> list[int]:
    return table[table[:, 0] == first][:1].ravel().tolist()


def documents_of(task: Task, phrases: Ids) -> Ids:
    """The symbol of each phrase's document, or the phrase's own if it has no sentence."""
    facts = task.background.facts
    for predicate in (SPAN, SENTENCE):
        container = np.arange(len(task.symbols), dtype=np.int32)
        if predicate in facts:
            container[facts[predicate][:, 0]] = facts[predicate][:, 1]
        phrases = container[phrases]
    return phrases
