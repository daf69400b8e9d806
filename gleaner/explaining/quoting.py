"""What the constants of a text task stand for: `w499` is a word, and `'10072396:98-102'` is a phrase."""

import re
from collections.abc import Iterator

import numpy as np

from gleaner.logic.atoms import bare
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Predicate
from gleaner.prepare.sentences import SPAN, sentence_of
from gleaner.task.task import Task

_NONE = -1  # in a lookup, for a symbol that has no fact


class Quoter:
    """Finds the text of the words and phrases of a sentence, in a task that `gleaner corpus` wrote."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._texts = task.symbols.texts
        self._head_word = self._lookup("head_word")
        self._next_word = self._lookup("next_word")
        self._previous_word = self._lookup("next_word", backwards=True)
        self._prefix = self._lookup("prefix")
        self._suffix = self._lookup("suffix")
        self._lemma = self._lookup("lemma")

    def quotes(self, example: Ids) -> dict[str, str]:
        """The text of each constant of the example's sentence, if it has one."""
        quotation = sentence_of(self._task, [self._texts[value] for value in example])
        if quotation is None:
            return {}
        phrase, sentence = example[0], quotation.sentence
        return dict(self._phrases(phrase, sentence)) | dict(self._words(phrase, sentence))

    def _lookup(self, name: str, backwards: bool = False) -> Ids:
        """For each symbol, the other argument of its fact of `name/2`."""
        found = np.full(len(self._texts), _NONE, np.int32)
        table = self._task.background.facts.get(Predicate(name, 2))
        if table is not None:
            keys, values = table.T[::-1] if backwards else table.T
            found[keys] = values
        return found

    def _phrases(self, phrase: int, sentence: str) -> Iterator[tuple[str, str]]:
        spans = self._task.background.facts[SPAN]
        sentence_symbol = spans[spans[:, 0] == phrase][0, 1]
        for other, _, start, end in spans[spans[:, 1] == sentence_symbol].tolist():
            yield self._texts[other], sentence[int(self._texts[start]) : int(self._texts[end])]

    def _words(self, phrase: int, sentence: str) -> Iterator[tuple[str, str]]:
        """The facts have no word's offsets, so each is found by its first and last letters, and by what follows it.

        A word that is not spelt out in the sentence, as French "de" in "du", is quoted by its lemma.
        """
        head_word = int(self._head_word[phrase])
        if head_word == _NONE:
            return
        first_word = _chain(head_word, self._previous_word)[-1]
        position = 0
        for word in _chain(first_word, self._next_word):
            prefix, suffix = self._value(self._prefix, word), self._value(self._suffix, word)
            following = self._value(self._prefix, self._next_word[word])
            found = _word_pattern(prefix, suffix, following).match(sentence, position)
            if prefix and found:
                position = found.end()
                yield self._texts[word], found[1]
            elif lemma := self._value(self._lemma, word):
                position = _start_of(following, sentence, position)
                yield self._texts[word], lemma

    def _value(self, lookup: Ids, word: int) -> str:
        if word == _NONE or lookup[word] == _NONE:
            return ""
        return bare(self._texts[lookup[word]])


def _word_pattern(prefix: str, suffix: str, following: str) -> re.Pattern[str]:
    """Matches the shortest word with this start and end that stands before the start of the next word."""
    spelling = rf"{re.escape(prefix)}\S*?(?<={re.escape(suffix)})"
    return re.compile(rf"\s*({spelling})(?=\s*{re.escape(following)})", re.IGNORECASE)


def _chain(word: int, successor: Ids) -> list[int]:
    """The word and those that it leads to. Facts that a user added may close a circle."""
    words: list[int] = []
    while word != _NONE and word not in words:
        words.append(word)
        word = int(successor[word])
    return words


def _start_of(prefix: str, sentence: str, position: int) -> int:
    """Where the prefix stands in the next two runs of letters, or else the same position."""
    found = re.compile(rf"\s*\S*?\s*(?={re.escape(prefix)})", re.IGNORECASE).match(sentence, position)
    return found.end() if found else position
