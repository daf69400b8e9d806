"""An explanation, laid out for a terminal."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from gleaner.explaining.results import Explanation, Failure, Match, NearMiss, varied
from gleaner.logic.clauses import Clause
from gleaner.logic.naming import Namer
from gleaner.logic.terms import variables
from gleaner.models.model import Model
from gleaner.prepare.sentences import Quotation
from gleaner.report.text import WIDTH, describe_point, filled, requirement_sentence, scoring_rule, wrapped
from gleaner.support.wording import out_of, score_text

_MATCHES, _FACTS = 5, 30
# A quoted atom, a string, or a bare word that names no predicate.
_CONSTANT = re.compile(r"""'(?:\\x\w+\\|\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\b\w+\b(?!\()""")


def explanation_text(model: Model, found: Explanation, everything: bool = False) -> str:
    label = {True: " The task has it as positive.", False: " The task has it as negative.", None: ""}[found.label]
    score = score_text(found.score, [point.threshold for point in model.estimate.points])
    lines = [f"{found.example} scores {score}, for a probability of {found.probability:.3g}.{label}"]
    if found.quotation:
        lines.append(textwrap.fill(_marked(found.quotation), WIDTH, initial_indent="  ", subsequent_indent="  "))
        marks = (f"[...]{place} is {role}" for place, role in enumerate(argument_roles(model), 1))
        lines.append(f"  {', and '.join(marks)}.")
    shown = found.matches if everything else varied(found.matches, _MATCHES)
    summary = f"It matches {out_of(found.matched, len(model.clauses), 'clause')}. {scoring_rule(model)}"
    if len(shown) < found.matched:
        summary += " Here is what tells most (--all lists every match)."
    sections = ["\n".join(lines), "\n".join(_verdicts(model, found)), textwrap.fill(summary, WIDTH)]
    found = with_quotes(replace(found, matches=shown))
    sections += ("\n".join(_proof(model, match, None if everything else _FACTS)) for match in found.matches)
    if found.nearest:
        sections.append("The nearest clauses that would raise its score:")
        sections += ("\n".join(_miss(model, miss)) for miss in found.nearest)
    return "\n\n".join(sections)


def _verdicts(model: Model, found: Explanation) -> Iterator[str]:
    yield f"It is called {'positive' if found.predicted else 'negative'} at this operating point:"
    yield f"  {describe_point(model, found.point)}."
    if found.passes:
        strictest = found.passes[0]
        passes = f"It passes {out_of(len(found.passes), len(model.estimate.points), 'point')}."
        if strictest == found.point:
            yield f"{passes} That one is the strictest."
        else:
            yield f"{passes} The strictest of those:\n  {describe_point(model, strictest)}."
        if needs := requirement_sentence(model, strictest):
            yield f"  {needs}"


def argument_names(model: Model) -> list[str]:
    """The variables by which clauses call the target's arguments."""
    name = Namer(model.legend.signatures).names(Clause(model.target, ()))
    return [name(variable) for variable in variables(model.target)]


def argument_roles(model: Model) -> list[str]:
    """Each argument's variable, with the type that the corpus gave it: `Phrase1 (Protein)`."""
    names = argument_names(model)
    if types := model.preparation.get("argument_types"):
        return [_printable(f"{name} ({kind})") for name, kind in zip(names, types, strict=False)]
    return names


def quoted(term: str, quotes: dict[str, str]) -> str:
    """For people to read: the text of a word or a phrase takes the place of its constant."""

    def text_for(constant: re.Match[str]) -> str:
        return f'"{_printable(quotes[constant[0]])}"' if constant[0] in quotes else constant[0]

    return _CONSTANT.sub(text_for, term) if quotes else term


def with_quotes(found: Explanation) -> Explanation:
    """The explanation with the words of its proofs quoted."""

    def each(terms: list[str]) -> list[str]:
        return [quoted(term, found.quotes) for term in terms]

    def quoted_match(match: Match) -> Match:
        values = {variable: quoted(value, found.quotes) for variable, value in match.values.items()}
        return replace(match, values=values, facts=each(match.facts), absent=each(match.absent))

    def quoted_miss(miss: NearMiss) -> NearMiss:
        fails = [Failure(fail.literal, quoted(fail.goal, found.quotes), each(fail.facts)) for fail in miss.fails]
        return replace(miss, fails=fails)

    return replace(found, matches=[*map(quoted_match, found.matches)], nearest=[*map(quoted_miss, found.nearest)])


def pieces(quotation: Quotation) -> list[tuple[str, list[int]]]:
    """The sentence in stretches, each with the arguments that it belongs to, counted from 1."""
    sentence, spans = quotation
    cuts = sorted({0, len(sentence), *(place for span in spans for place in span)})
    return [
        (sentence[start:end], [n for n, (first, last) in enumerate(spans, 1) if first <= start < last])
        for start, end in pairwise(cuts)
    ]


def _marked(quotation: Quotation) -> str:
    marked = (f"[{text}]{','.join(map(str, among))}" if among else text for text, among in pieces(quotation))
    return _printable("".join(marked))


def _printable(text: str) -> str:
    """Control characters become spaces, since a terminal would obey them."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _clause(model: Model, entry: Match | NearMiss) -> str:
    clause, weight = model.clauses[entry.number].clause, "" if entry.weight is None else f"{entry.weight:+.3f}  "
    return weight + wrapped(clause, len(weight), Namer(model.legend.signatures).names(clause))


def _proof(model: Model, match: Match, most: int | None) -> Iterator[str]:
    yield _clause(model, match) + "  % every example starts here" * (not model.clauses[match.number].body)
    if facts := match.facts[:most]:
        more = [f"and {len(match.facts) - len(facts):,} more"] * (len(facts) < len(match.facts))
        yield "  " + filled("because:", facts + more, 2)
    yield from (f"  absent:  {goal}" for goal in match.absent)


def _miss(model: Model, miss: NearMiss) -> Iterator[str]:
    yield _clause(model, miss)
    for failure in miss.fails:
        yield f"  fails at: {failure.goal}"
        if failure.facts:
            yield "  " + filled("because:", failure.facts[:_FACTS], 2)
