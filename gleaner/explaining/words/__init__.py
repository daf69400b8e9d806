"""Clauses in words, with the names of the user's own tables and columns.

`conditions.py` turns each literal into conditions on things and their cells, and `sentences.py` says those in English.
`aggregates.py` has the words for aggregates.
A new kind of predicate needs a branch in `Translator._conditions_of`. If it says something that
no kind of condition does, it also needs a class beside `Cell` and `Quantified`, and its words in `Speaker`.
"""

from functools import cache

from gleaner.explaining.words.conditions import Translator, Vocabulary
from gleaner.explaining.words.sentences import sentence
from gleaner.logic.clauses import Clause
from gleaner.models.model import Model


class Wording:
    """Says the clauses of one model."""

    def __init__(self, model: Model) -> None:
        schema = model.legend.schema
        self._vocabulary = Vocabulary(schema, model.lookup, model.aggregates) if schema else None
        self.words = cache(self._words)

    def _words(self, clause: Clause) -> str | None:
        """When the clause holds, or None if the model was not learned from tables."""
        if self._vocabulary is None:
            return None
        return sentence(Translator(self._vocabulary).meaning(clause))
