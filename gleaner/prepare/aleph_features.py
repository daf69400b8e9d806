"""Aleph's features that change what a task asks for. Gleaner either follows one, or refuses it by its name."""

from dataclasses import replace

from gleaner.errors import Diagnostic, InputError
from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, Place
from gleaner.task.task import Task


def refuse_missing_features(task: Task) -> None:
    settings = task.settings
    if settings.abduce:
        raise InputError(
            f"{task.file}: the setting abduce asks for abduction, which Gleaner does not implement. "
            "To learn the target itself, pass --set abduce=false."
        )
    if settings.tree_type in ("regression", "model"):
        raise InputError(
            f"{task.file}: the setting tree_type asks for a {settings.tree_type} tree (induce_tree), which Gleaner "
            "does not implement. To predict a number, give the examples as a table, and use --method boost."
        )
    if settings.tree_type:
        message = "Gleaner learns no trees (induce_tree). It learns clauses for each class in their place."
        task.diagnostics.append(Diagnostic(task.file, 0, message))


def with_class_as_constant(head: Mode, task: Task) -> Mode:
    """An output of the head that no body could compute is a class, so each clause names one value for it."""
    computable = {place.type for mode in task.body_modes for place in mode.places if place.role == OUTPUT}
    computable |= {place.type for place in head.places if place.role == INPUT}
    places = tuple(
        Place(CONSTANT, place.type) if place.role == OUTPUT and place.type not in computable else place
        for place in head.places
    )
    if places == head.places or not task.body_modes:
        return head
    changed = replace(head, places=places)
    message = f"no modeb gives the output of {head}, so it is taken for a class, as in {changed}."
    task.diagnostics.append(Diagnostic(head.file, head.line, message))
    return changed
