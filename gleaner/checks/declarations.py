"""Modes that cannot be used, and facts that a slip puts out of their reach."""

from collections import Counter
from collections.abc import Iterator
from string import digits
from unicodedata import normalize

import numpy as np

from gleaner.errors import Diagnostic, suggestion
from gleaner.logic.atoms import bare
from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT
from gleaner.prepare.depths import depths
from gleaner.task.task import Task

_STRAY_SHARE = 0.2  # of the facts of the predicate that they were meant for; or else a single one


def check_modes(task: Task) -> Iterator[Diagnostic]:
    heads, bodies = task.head_modes, task.body_modes
    if not bodies:
        what = "no fact shares a value with the examples" if task.inferred else "no modeb can be used"
        advice = "Check that they spell them alike." if task.inferred else "Declare one for a defined predicate."
        yield Diagnostic(task.file, 0, f"{what}, so there is nothing to learn from. {advice}", "error")
    reached = depths(heads, bodies)
    given = {place.type for mode in heads for place in mode.places if place.role == INPUT}
    given |= {place.type for mode in reached for place in mode.places if place.role == OUTPUT}
    uses = Counter(place.type for mode in heads + bodies for place in mode.places if place.role in (INPUT, OUTPUT))
    constants = {place.type for mode in heads + bodies for place in mode.places if place.role == CONSTANT}
    for mode in bodies:
        if mode not in reached:
            kind = next(mode.places[n].type for n in mode.inputs if mode.places[n].type not in given)
            hint = suggestion(kind, given) or f" Add a mode with -{kind}."
            message = f"{mode} is never used: neither the head nor a mode that is used gives the type {kind}.{hint}"
            yield Diagnostic(mode.file, mode.line, message)
        elif reached[mode] > task.settings.i + task.is_threshold(mode) and not task.inferred:
            if not any(o.predicate == mode.predicate and reached[o] < reached[mode] for o in reached):
                message = f"{mode} is never used: it needs a depth of {reached[mode]}, and i is {task.settings.i}."
                yield Diagnostic(mode.file, mode.line, f"{message} Raise it with :- set(i,{reached[mode]}).")
    for mode in [*heads, *reached] if not task.inferred else ():
        for kind in (place.type for place in mode.places if uses[place.type] == 1 and place.type not in constants):
            stem = kind.rstrip(digits)
            others = (other for other, count in uses.items() if count > 1 and other.rstrip(digits) != stem)
            if hint := suggestion(kind, others, cutoff=0.8):
                yield Diagnostic(
                    mode.file, mode.line, f"the type {kind} occurs only in {mode}, so it joins nothing.{hint}"
                )


def check_facts(task: Task) -> Iterator[Diagnostic]:
    background = task.background
    rules = " ".join(rule.text for some in background.rules.values() for rule in some)
    moded = {mode.predicate for mode in task.body_modes}
    names = {predicate.name for predicate in background.mentioned_in(rules)}
    for predicate, (file, line) in background.origins.items():
        count = len(background.facts.get(predicate, ()))
        if task.inferred or predicate in moded or predicate == task.target:
            continue
        larger = [p for p in moded if count <= max(_STRAY_SHARE * len(background.facts.get(p, ())), 1)]
        if namesakes := [other for other in larger if other.name == predicate.name and predicate.name not in names]:
            yield Diagnostic(
                file, line, f"no mode uses {predicate}, but one uses {min(namesakes)}. Check the arity here."
            )
            continue
        stem = predicate.name.rstrip(digits)
        alike = (other for other in larger if other.arity == predicate.arity and other.name.rstrip(digits) != stem)
        if predicate.name not in names and (hint := suggestion(str(predicate), alike, cutoff=0.85)):
            yield Diagnostic(file, line, f"no mode or rule uses {predicate}.{hint}")


def check_spellings(task: Task) -> Iterator[Diagnostic]:
    """Cells of tables that differ only in their case or in how an accent is encoded."""
    spellings: dict[str, int] = {}
    texts = task.symbols.texts
    for number in np.flatnonzero(np.isnan(task.symbols.values())).tolist() if task.traits.has_cells else ():
        text = texts[number]
        first = spellings.setdefault(normalize("NFKC", bare(text)).casefold(), number)
        if first != number:
            holders = (p for p, rows in task.background.facts.items() if (rows == number).any())
            file, _ = task.background.origins.get(next(holders, task.target), (task.file, 0))
            message = f"{text} and {texts[first]} are two different values. If they are one, spell them alike."
            yield Diagnostic(file, 0, message)
            return
