"""The sentence that an example of a text task stands in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gleaner.logic.atoms import text_of
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.task.task import Task

SENTENCE = Predicate("sentence", 3)  # a sentence, its document and its text
SPAN = Predicate("span", 4)  # a phrase, its sentence, and its start and end there


class Quotation(NamedTuple):
    sentence: str
    spans: list[tuple[int, int]]  # of each argument in the sentence, half-open. Mentions may overlap


def sentence_of(task: Task, arguments: Sequence[str]) -> Quotation | None:
    """For an example's arguments as Prolog text. None unless the task was made from text and they share a sentence."""
    facts, texts = task.background.facts, task.symbols.texts
    if not task.preparation or SPAN not in facts or SENTENCE not in facts:
        return None
    sentences = set()
    spans = []
    for phrase in task.symbols.numbers(arguments).tolist():
        span = _first_row(facts[SPAN], phrase)
        if span is None:
            return None
        _, sentence, start, end = span
        sentences.add(sentence)
        spans.append((int(texts[start]), int(texts[end])))
    if len(sentences) != 1:
        return None
    row = _first_row(facts[SENTENCE], sentences.pop())
    if row is None:
        return None
    _, _, text = row
    return Quotation(text_of(texts[text]) or "", spans)


def _first_row(table: Ids, key: int) -> list[int] | None:
    rows = table[table[:, 0] == key]
    return rows[0].tolist() if len(rows) else None


def documents_of(task: Task, phrases: Ids) -> Ids:
    """The symbol of each phrase's document, or the phrase's own if it has no sentence."""
    facts = task.background.facts
    found = phrases
    for predicate in (SPAN, SENTENCE):  # from a phrase to its sentence, and from that to its document
        container = np.arange(len(task.symbols), dtype=np.int32)
        if predicate in facts:
            container[facts[predicate][:, 0]] = facts[predicate][:, 1]
        found = container[found]
    return found
