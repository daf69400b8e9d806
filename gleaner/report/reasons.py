"""An explanation, as `explain` prints it."""

import textwrap

from msgspec.structs import replace

from gleaner.explaining.results import Explanation, Match, NearMiss, with_new_evidence
from gleaner.logic.naming import Namer
from gleaner.models.model import Model
from gleaner.prepare.sentences import Quotation
from gleaner.report.layout import WIDTH, filled, fit_to_width, paragraphs, printable
from gleaner.report.quotes import argument_roles, segments, with_quotes
from gleaner.report.text import comment_lines, describe_point, for_class, requirement_sentence, scoring_rule, wrapped
from gleaner.support.wording import out_of, quantity_text, score_text

# These keep a brief explanation to about one screen.
_MOST_MATCHES = 5
_MOST_FACTS = 30  # In one proof.
_INDENT = "  "


def explanation_text(model: Model, explanation: Explanation, everything: bool = False) -> str:
    """The example's score, and the proofs of the most telling matches or, with `everything`, of all."""
    if not everything:
        explanation = replace(explanation, matches=with_new_evidence(explanation.matches, _MOST_MATCHES))
    explanation = with_quotes(explanation)
    sections = [_example(model, explanation), _verdict(model, explanation), _match_count(model, explanation)]
    sections += [_proof(model, match, None if everything else _MOST_FACTS) for match in explanation.matches]
    if explanation.nearest:
        sections.append("The nearest clauses that would raise its score:")
        sections += [_near_miss(model, miss) for miss in explanation.nearest]
    return paragraphs(sections)


def _example(model: Model, explanation: Explanation) -> str:
    if model.classes:
        listed = ", ".join(f"{name} {share:.3f}" for name, share in explanation.classes.items())
        text = f"The likeliest class of {explanation.example} is {next(iter(explanation.classes))}: {listed}."
        return printable(text if explanation.label is None else f"{text} The task has {explanation.label}.")
    if model.is_quantity:
        text = f"The prediction for {explanation.example} is {quantity_text(explanation.score)}."
        return text if explanation.label is None else f"{text} The task has {quantity_text(float(explanation.label))}."
    score = score_text(explanation.score, [point.threshold for point in model.estimate.points])
    text = f"{explanation.example} scores {score}, for a probability of {explanation.probability:.3g}."
    if explanation.label is not None:
        text += f" The task has it as {_class_name(bool(explanation.label))}."
    if explanation.quotation:
        text += f"\n{_sentence(model, explanation.quotation)}"
    return text


def _class_name(is_positive: bool) -> str:
    return "positive" if is_positive else "negative"


def _sentence(model: Model, quotation: Quotation) -> str:
    """The example's sentence with its arguments marked, and a key to the marks."""
    marked = ""
    for segment in segments(quotation):
        if segment.arguments:
            marked += f"[{segment.text}]{','.join(map(str, segment.arguments))}"
        else:
            marked += segment.text
    sentence = textwrap.fill(printable(marked), WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
    key = ", and ".join(f"[...]{number} is {role}" for number, role in enumerate(argument_roles(model), 1))
    return f"{sentence}\n{_INDENT}{key}."


def _verdict(model: Model, explanation: Explanation) -> str:
    """The call at the chosen operating point, and the strictest point that the example passes."""
    if explanation.point is None or explanation.predicted is None:
        return ""
    lines = [
        f"It is called {_class_name(explanation.predicted)} at this operating point:",
        f"{_INDENT}{describe_point(model, explanation.point)}.",
    ]
    if explanation.passes:
        strictest = explanation.passes[0]
        passes = f"It passes {out_of(len(explanation.passes), len(model.estimate.points), 'point')}."
        if strictest == explanation.point:
            lines.append(f"{passes} That one is the strictest.")
        else:
            lines.append(f"{passes} The strictest of those:")
            lines.append(f"{_INDENT}{describe_point(model, strictest)}.")
        if needs := requirement_sentence(model, strictest):
            lines.append(f"{_INDENT}{needs}")
    return "\n".join(lines)


def _match_count(model: Model, explanation: Explanation) -> str:
    text = f"It matches {out_of(explanation.matched, len(model.clauses), 'clause')}. {scoring_rule(model)}"
    if len(explanation.matches) < explanation.matched:
        text += " Here is what tells most (--all lists every match)."
    return fit_to_width(text)


def _proof(model: Model, match: Match, most_facts: int | None) -> str:
    lines = [_weighted_clause(model, match)]
    if not model.clauses[match.number].body:
        lines[0] += "  % every example starts here"
    if match.proof:
        uses = match.proof[:most_facts]
        if left_out := len(match.proof) - len(uses):
            uses.append(f"and {left_out:,} more (--all lists them)")
        lines += [f"{_INDENT}proof:", *(2 * _INDENT + printable(use) for use in uses)]
    if match.facts:
        facts = match.facts[:most_facts]
        if left_out := len(match.facts) - len(facts):
            facts.append(f"and {left_out:,} more")
        lines.append(_because(facts))
    lines += [f"{_INDENT}absent:  {goal}" for goal in match.absent]
    return "\n".join(lines)


def _near_miss(model: Model, miss: NearMiss) -> str:
    lines = [_weighted_clause(model, miss)]
    for failure in miss.fails:
        lines.append(f"{_INDENT}fails at: {failure.goal}")
        if failure.facts:
            lines.append(_because(failure.facts[:_MOST_FACTS]))
    return "\n".join(lines)


def _weighted_clause(model: Model, entry: Match | NearMiss) -> str:
    clause = model.clauses[entry.number].clause
    weight = ""
    if entry.weight is not None:
        weight = f"{quantity_text(entry.weight, '+')}  " if model.is_quantity else f"{entry.weight:+.3f}  "
        weight = for_class(model, entry.number, weight)
    code = weight + wrapped(clause, len(weight), Namer(model.legend.signatures).names(clause))
    words = comment_lines(entry.words, WIDTH - len(_INDENT)) if clause.body else []
    return "\n".join([code, *(_INDENT + line for line in words)])


def _because(facts: list[str]) -> str:
    return _INDENT + filled("because:", facts, len(_INDENT))
