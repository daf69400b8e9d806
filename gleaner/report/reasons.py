"""An explanation, laid out for a terminal."""

import textwrap
from collections.abc import Iterator
from itertools import pairwise

from gleaner.explaining.results import Explanation, Match, NearMiss, varied
from gleaner.formats.sentences import Quotation
from gleaner.logic.naming import Namer
from gleaner.models.model import Model
from gleaner.report.text import WIDTH, describe_point, filled, requirement, scoring_rule, wrapped

_MATCHES, _FACTS = 5, 30


def explanation_text(model: Model, found: Explanation, everything: bool = False) -> str:
    label = {True: " The task has it as positive.", False: " The task has it as negative.", None: ""}[found.label]
    lines = [f"{found.example} scores {found.score:.4g}, for a probability of {found.probability:.3g}.{label}"]
    if found.quotation:
        lines.append(textwrap.fill(_marked(found.quotation), WIDTH, initial_indent="  ", subsequent_indent="  "))
    shown = found.matches if everything else varied(found.matches, _MATCHES)
    some = f" Here are {len(shown)} that tell most (--all lists every one)." * (len(shown) < found.matched)
    summary = f"It matches {found.matched:,} of the {len(model.clauses):,} clauses. {scoring_rule(model)}{some}"
    sections = ["\n".join(lines), "\n".join(_verdicts(model, found)), textwrap.fill(summary, WIDTH)]
    sections += ("\n".join(_proof(model, match, None if everything else _FACTS)) for match in shown)
    if found.nearest:
        sections.append("The nearest clauses that would raise its score:")
        sections += ("\n".join(_miss(model, miss)) for miss in found.nearest)
    return "\n\n".join(sections)


def _verdicts(model: Model, found: Explanation) -> Iterator[str]:
    yield f"It is called {'positive' if found.predicted else 'negative'} at this operating point:"
    yield f"  {describe_point(model, found.point)}."
    if found.passes:
        strictest, needs = found.passes[0], requirement(model, found.passes[0])
        passes = f"It passes {len(found.passes):,} of the {len(model.estimate.points):,} points."
        if strictest == found.point:
            yield f"{passes} That one is the strictest."
        else:
            yield f"{passes} The strictest of those:\n  {describe_point(model, strictest)}."
        if needs[:1].isdigit():
            yield f"  That is about {needs}."


def pieces(quotation: Quotation) -> list[tuple[str, list[int]]]:
    """The sentence in stretches, each with the arguments that it belongs to, counted from 1."""
    sentence, spans = quotation
    cuts = sorted({0, len(sentence), *(place for span in spans for place in span)})
    return [
        (sentence[start:end], [n for n, (first, last) in enumerate(spans, 1) if first <= start < last])
        for start, end in pairwise(cuts)
    ]


def _marked(quotation: Quotation) -> str:
    """Control characters become spaces, since a terminal would obey them."""
    marked = (f"[{text}]{','.join(map(str, among))}" if among else text for text, among in pieces(quotation))
    return "".join(letter if letter.isprintable() else " " for letter in "".join(marked))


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
