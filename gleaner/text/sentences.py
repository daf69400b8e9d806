"""Parsed text: words with a dependency tree, in sentences, in passages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gleaner.text.documents import Document

LONGEST_SENTENCE = 150  # words. A longer one is cut, since its pairs grow with the square
PASSAGE_WORDS = 4000  # a longer document is cut into passages, so that no batch has to hold it whole


class Word(NamedTuple):
    start: int
    end: int
    form: str
    lemma: str
    word_class: str  # the universal part of speech
    tag: str  # the parser's own, finer part of speech
    relation: str  # to its head
    head: int  # how many words later its head is: negative if it is earlier, and 0 for a root


Sentence = list[Word]


@dataclass
class Passage:
    """A document, or a stretch of the sentences of a long one."""

    document: Document
    sentences: list[Sentence]


def passages_of(document: Document, sentences: Iterable[Sentence]) -> Iterator[Passage]:
    passage = Passage(document, [])
    words = 0
    for whole in sentences:
        for sentence in _cut(whole):
            if words + len(sentence) > PASSAGE_WORDS:
                yield passage
                passage = Passage(document, [])
                words = 0
            passage.sentences.append(sentence)
            words += len(sentence)
    if passage.sentences:
        yield passage


def _cut(sentence: Sentence) -> Iterator[Sentence]:
    """Pieces that are short enough. A word whose head is in another piece becomes a root."""
    for first in range(0, len(sentence), LONGEST_SENTENCE):
        piece = sentence[first : first + LONGEST_SENTENCE]
        yield [
            word if 0 <= place + word.head < len(piece) else word._replace(head=0) for place, word in enumerate(piece)
        ]
