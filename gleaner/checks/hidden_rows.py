"""Warnings for the commands that work on plain facts, and so know nothing of the examples' dates."""

from collections.abc import Iterable

from gleaner.database.timing import dated_tables, is_open_to_clauses
from gleaner.errors import Diagnostic
from gleaner.logic.clauses import Clause, literals_in
from gleaner.task.task import Task


def check_calls(clauses: Iterable[Clause], task: Task) -> list[Diagnostic]:
    """The predicates by which these clauses may see what came after an example's date."""
    if not (schema := task.schema):
        return []
    dated = dated_tables(schema)
    hidden = {p.predicate for p in schema.projections if not is_open_to_clauses(p, schema, dated)}
    called = {literal.predicate for clause in clauses for literal in literals_in(clause.body)}
    message = (
        "has facts from after the examples' dates too, and here they all count. "
        "Compare the dates in the clause, or call the aggregates of a model with --model."
    )
    return [Diagnostic(task.file, 0, f"{predicate} {message}") for predicate in sorted(called & hidden)]


def note_on_bottoms(task: Task) -> list[Diagnostic]:
    if not task.history.date:
        return []
    message = "these bottom clauses leave out the dated rows. Learning reads those through aggregates that it chooses."
    return [Diagnostic(task.file, 0, message)]
