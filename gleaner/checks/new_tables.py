"""Values in new tables that are spelt so differently from a model's that its clauses cannot match them."""

from collections.abc import Iterator

import numpy as np

from gleaner.errors import Diagnostic
from gleaner.logic.atoms import bare
from gleaner.logic.clauses import literals_in
from gleaner.logic.symbols import Ids
from gleaner.logic.terms import Compound, Predicate
from gleaner.models.model import Model
from gleaner.task.task import Task


def check_new_tables(model: Model, task: Task) -> Iterator[Diagnostic]:
    if not task.traits.has_cells:
        return
    background, signatures = task.background, model.legend.signatures
    literals = set(literals_in({goal for learned in model.clauses for goal in learned.clause.body}))
    called = {literal.predicate for literal in literals}
    compared = {
        types[0] for shape, types in signatures if shape.predicate in called and background.compares(shape.predicate)
    }
    columns = {(shape.predicate, place, kind) for shape, types in signatures for place, kind in enumerate(types)}
    for predicate, place, kind in sorted(columns):
        rows = background.facts.get(predicate)
        if predicate not in called or rows is None or not len(rows) or place >= predicate.arity:
            continue
        where = background.origins.get(predicate, (task.file, 0))
        if kind in compared and np.isnan(task.symbols.values()[rows[:, place]]).all():
            cell = task.symbols.texts[rows[:, place].min()]
            message = f"the model compares the numbers of {predicate}, and it has none, but {cell}. Correct them."
            yield Diagnostic(*where, message)
        if pair := _in_other_case(_constants(literals, predicate, place), rows[:, place], task):
            ours, theirs = pair
            message = f"{predicate} has {theirs} where the model's clauses have {ours}. Spell it as they do."
            yield Diagnostic(*where, message)


def _constants(literals: set[Compound], predicate: Predicate, place: int) -> set[str]:
    arguments = (literal.args[place] for literal in literals if literal.predicate == predicate)
    return {argument for argument in arguments if isinstance(argument, str)}


def _in_other_case(constants: set[str], values: Ids, task: Task) -> tuple[str, str] | None:
    """The first constant that the values have only in other letters, with that value."""
    texts = [task.symbols.texts[value] for value in np.unique(values).tolist()] if constants else []
    folded = {bare(text).casefold(): text for text in texts}
    absent = sorted(constants.difference(texts))
    return next(((ours, folded[key]) for ours in absent if (key := bare(ours).casefold()) in folded), None)
