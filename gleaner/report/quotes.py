"""For tasks that were made from text: puts the words of a sentence in the place of their constants."""

import re
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from gleaner.explaining.results import Explanation, Failure, Match, NearMiss
from gleaner.logic.clauses import Clause
from gleaner.logic.naming import Namer
from gleaner.logic.terms import variables
from gleaner.models.model import Model
from gleaner.prepare.sentences import Quotation
from gleaner.report.layout import printable

_CONSTANT = re.compile(
    r"""
      ' (?: \\x\w+\\ | \\. | [^'\\] )* '   # a quoted atom
    | " (?: \\. | [^"\\] )* "              # a string
    | \b \w+ \b (?! \( )                   # a bare word that names no predicate
    """,
    re.VERBOSE,
)


class Segment(NamedTuple):
    """A piece of a sentence."""

    text: str
    arguments: list[int]  # The target's arguments that it belongs to, counted from 1.


def segments(quotation: Quotation) -> list[Segment]:
    """The sentence, cut wherever an argument starts or ends."""
    sentence, spans = quotation
    cuts = sorted({0, len(sentence), *(offset for span in spans for offset in span)})
    pieces = []
    for start, end in pairwise(cuts):
        arguments = [number for number, (first, last) in enumerate(spans, 1) if first <= start < last]
        pieces.append(Segment(sentence[start:end], arguments))
    return pieces


def argument_names(model: Model) -> list[str]:
    """The names of the variables in the head of a clause."""
    name = Namer(model.legend.signatures).names(Clause(model.target, ()))
    return [name(variable) for variable in variables(model.target)]


def argument_roles(model: Model) -> list[str]:
    """Each argument's variable, with the type that the corpus gave it, as in `Phrase1 (Protein)`."""
    names = argument_names(model)
    if types := model.preparation.get("argument_types"):
        return [printable(f"{name} ({kind})") for name, kind in zip(names, types, strict=False)]
    return names


def quoted(term: str, quotes: dict[str, str]) -> str:
    """The term for people to read: the text of a word or a phrase takes the place of its constant."""

    def text_for(found: re.Match[str]) -> str:
        constant = found[0]
        return f'"{printable(quotes[constant])}"' if constant in quotes else constant

    return _CONSTANT.sub(text_for, term) if quotes else term


def with_quotes(explanation: Explanation) -> Explanation:
    """The explanation with the words in its proofs quoted."""
    quotes = explanation.quotes

    def quoted_terms(terms: list[str]) -> list[str]:
        return [quoted(term, quotes) for term in terms]

    def quoted_match(match: Match) -> Match:
        values = {variable: quoted(value, quotes) for variable, value in match.values.items()}
        return replace(match, values=values, facts=quoted_terms(match.facts), absent=quoted_terms(match.absent))

    def quoted_failure(failure: Failure) -> Failure:
        return replace(failure, goal=quoted(failure.goal, quotes), facts=quoted_terms(failure.facts))

    def quoted_miss(miss: NearMiss) -> NearMiss:
        return replace(miss, fails=[quoted_failure(failure) for failure in miss.fails])

    matches = [quoted_match(match) for match in explanation.matches]
    return replace(explanation, matches=matches, nearest=[quoted_miss(miss) for miss in explanation.nearest])
