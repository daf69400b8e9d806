"""Suggestions, laid out for a terminal."""

import textwrap
from collections.abc import Callable

from gleaner.report.layout import WIDTH, table
from gleaner.report.quotes import quoted
from gleaner.suggesting.suggestions import Solution, Suggestion, Suggestions
from gleaner.support.wording import counted

Quotes = Callable[[str], dict[str, str]]  # for an example of a text task, the words that its constants stand for

_HEADINGS = {"missing": "Links that seem to be missing", "doubtful": "Recorded links that look wrong"}
_CONFIDENCE_WIDTH = len("0.00  ")
_LABEL_WIDTH = len("against: ")


def describe(found: Suggestions, confidence: float, most: int, arguments: list[str], quotes: Quotes) -> str:
    """The `most` confident problems of each kind. `arguments` names those of the target."""
    scope = f"{counted(found.links, 'recorded link')} and {counted(found.candidates, 'other tuple')}"
    if not found.problems:
        return f"Nothing to suggest at confidence {confidence:g}, among {scope}."
    blocks = []
    not_shown = found.more
    for kind, heading in _HEADINGS.items():
        problems = [problem for problem in found.problems if problem.problem == kind]
        if problems:
            blocks.append(f"{heading}:")
            blocks += [_problem(problem, arguments, quotes) for problem in problems[:most]]
            not_shown += len(problems[most:])
    summary = f"Judged {scope}."
    if not_shown:
        rest = counted(not_shown, "more problem is", "more problems are")
        summary += f" {rest} not shown: --top N lists N of each kind."
    return "\n\n".join([*blocks, summary])


def _problem(problem: Suggestion, arguments: list[str], quotes: Quotes) -> str:
    if problem.problem == "doubtful":
        links = " and ".join(solution.example for solution in problem.solutions)
        reason = _reason(problem.solutions[0], "against", quotes, WIDTH - _CONFIDENCE_WIDTH)
        return _entry(problem.confidence, f"remove {links}", reason)
    if len(arguments) > 1:
        headline = f"{problem.entity} seems to lack a link as {arguments[problem.argument - 1]}"
    else:
        headline = f"{problem.entity} looks like a positive"
    lines = []
    for solution in problem.solutions:
        reason = _reason(solution, "clause", quotes, WIDTH - 2 * _CONFIDENCE_WIDTH)
        lines += _entry(solution.confidence, f"add {solution.example}", reason).split("\n")
    return _entry(problem.confidence, headline, lines or ["No candidate stands out."])


def _entry(confidence: float, headline: str, details: list[str]) -> str:
    """The confidence has a column of its own, and the details stand under the headline."""
    return table([f"{confidence:.2f}", headline], [["", line] for line in details], left=[1])


def _reason(solution: Solution, clause_label: str, quotes: Quotes, width: int) -> list[str]:
    words = quotes(solution.example)
    texts = {
        clause_label: solution.clause,
        "facts": ", ".join(quoted(fact, words) for fact in solution.facts),
        "absent": "; ".join(quoted(goal, words) for goal in solution.absent),
    }
    indent = " " * _LABEL_WIDTH
    wrapper = textwrap.TextWrapper(width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    lines = []
    for label, text in texts.items():
        if text:
            lines += wrapper.wrap(f"{label}:".ljust(_LABEL_WIDTH) + text)
    return lines or ["No clause matches."]
