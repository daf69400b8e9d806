"""Suggestions, laid out for a terminal."""

import textwrap
from collections.abc import Callable

from msgspec.structs import replace

from gleaner.report.reasons import quoted
from gleaner.report.text import WIDTH
from gleaner.suggesting.suggestions import Solution, Suggestion, Suggestions
from gleaner.support.wording import counted

Quotes = Callable[[str], dict[str, str]]  # for an example of a text task, the words that its constants stand for

_HEADINGS = {"missing": "Links that seem to be missing", "doubtful": "Recorded links that look wrong"}


def describe(found: Suggestions, confidence: float, most: int, arguments: list[str], quotes: Quotes) -> str:
    """The `most` confident problems of each kind. `arguments` names those of the target."""
    scope = f"{counted(found.links, 'recorded link')} and {counted(found.candidates, 'other tuple')}"
    if not found.problems:
        return f"Nothing to suggest at confidence {confidence:g}, among {scope}."
    blocks, hidden = [], found.more
    for kind, heading in _HEADINGS.items():
        if problems := [problem for problem in found.problems if problem.problem == kind]:
            blocks += [
                f"{heading}:",
                *(_problem(_with_quotes(problem, quotes), arguments) for problem in problems[:most]),
            ]
            hidden += len(problems[most:])
    rest = counted(hidden, "more problem is", "more problems are")
    more = f" {rest} not shown: --top N lists N of each kind." if hidden else ""
    return "\n\n".join([*blocks, f"Judged {scope}.{more}"])


def _with_quotes(problem: Suggestion, quotes: Quotes) -> Suggestion:
    solutions = []
    for solution in problem.solutions:
        words = quotes(solution.example)
        facts, absent = ([quoted(term, words) for term in terms] for terms in (solution.facts, solution.absent))
        solutions.append(replace(solution, facts=facts, absent=absent))
    return replace(problem, solutions=solutions)


def _problem(problem: Suggestion, arguments: list[str]) -> str:
    if problem.problem == "doubtful":
        links = " and ".join(solution.example for solution in problem.solutions)
        return "\n".join([f"{problem.confidence:.2f}  remove {links}", *_reason(problem.solutions[0], 6, "against")])
    role = arguments[problem.argument - 1]
    lack = f"seems to lack a link as {role}" if len(arguments) > 1 else "looks like a positive"
    lines = [f"{problem.confidence:.2f}  {problem.entity} {lack}"]
    for solution in problem.solutions:
        lines += [f"      {solution.confidence:.2f}  add {solution.example}", *_reason(solution, 12, "clause")]
    return "\n".join(lines if problem.solutions else [*lines, "      No candidate stands out."])


def _reason(solution: Solution, indent: int, label: str) -> list[str]:
    parts = {label: solution.clause, "facts": ", ".join(solution.facts), "absent": "; ".join(solution.absent)}
    margin, wrapper = " " * indent, textwrap.TextWrapper(WIDTH, break_long_words=False, break_on_hyphens=False)
    wrapper.subsequent_indent = margin + " " * 9
    return [wrapper.fill(f"{margin}{name + ':':9}{text}") for name, text in parts.items() if text] or [
        f"{margin}No clause matches."
    ]
