"""What a variable stands for in SQL. A constant of Prolog is a number or a word, and a column has only one type."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from gleaner.logic.atoms import bare, text_of
from gleaner.sql.dialects import WHOLE_AS_FLOAT, Dialect

# A date is both the number YYYYMMDD.hhmmss, as clauses have it, and seconds since 1970.
# A category has a truth if its yes and no were loaded into the database as booleans.
Form = Literal["word", "number", "seconds", "truth"]


@dataclass(frozen=True)
class Value:
    """It has an expression for each of its forms. No row has both a number and a word."""

    forms: tuple[Form, ...]
    sql: Callable[[Form], str]  # a column is read only in the forms that are asked for
    case_matters: bool = True
    has_gaps: bool = True  # or else a missing cell is a word too

    @property
    def constant_forms(self) -> list[Form]:
        return [form for form in self.forms if form in ("word", "number")]

    @property
    def is_present(self) -> str:
        return _any_of(f"{self.sql(form)} IS NOT NULL" for form in self.constant_forms)


def number_value(expression: str) -> Value:
    return Value(("number",), lambda _: expression)


def number_in(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _any_of(conditions: Iterable[str]) -> str:
    listed = list(conditions)
    return listed[0] if len(listed) == 1 else f"({' OR '.join(listed)})"


class Comparer:
    """Conditions on values and on constants, as Prolog writes them. None holds for a missing cell."""

    def __init__(self, dialect: Dialect, named: Iterable[str]) -> None:
        """The `named` words are those in the model's clauses."""
        self._dialect = dialect
        self._spellings = Counter(bare(word).casefold() for word in named)

    def number(self, value: Value | str) -> str:
        if isinstance(value, str):
            number = None if text_of(value) is not None else number_in(value)
            return f"CAST(NULL AS {self._dialect.double})" if number is None else self._dialect.number(number)
        if "number" in value.forms:
            return value.sql("number")
        return self._dialect.as_number_or_null(value.sql("word"))

    def compare(self, one: Value | str, operator: str, other: Value | str) -> str:
        return f"{self.number(one)} {operator} {self.number(other)}"

    def equal(self, value: Value, other: Value | str) -> str:
        if isinstance(other, str):
            return self._is(value, other)
        shared = [form for form in value.constant_forms if form in other.forms]
        if not shared:
            return self.compare(value, "=", other)
        return _any_of(f"{value.sql(form)} = {other.sql(form)}" for form in shared)

    def _is(self, value: Value, constant: str) -> str:
        if "word" not in value.forms or ("number" in value.forms and text_of(constant) is None):
            return self.compare(value, "=", constant)
        word = re.sub(WHOLE_AS_FLOAT, r"\1", bare(constant))
        conditions = [self._is_word(value, word)]
        if "truth" in value.forms and word.lower() in self._dialect.truths:
            conditions.append(f"{value.sql('truth')} = {self._dialect.truths[word.lower()]}")
        return _any_of(conditions)

    def _is_word(self, value: Value, word: str) -> str:
        cell, text = value.sql("word"), self._dialect.text(word)
        if value.case_matters or word.lower() == word.upper() or self._spellings[word.casefold()] > 1:
            return f"{cell} = {text}"
        return f"lower({cell}) = lower({text})"
