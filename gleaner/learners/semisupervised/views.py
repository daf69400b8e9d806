"""The two views of co-training. A view is the list of modes that one of its two models may use."""

from gleaner.errors import InputError, suggestion
from gleaner.logic.modes import CONSTANT, OUTPUT, Mode
from gleaner.task.task import Task


def split_views(task: Task, given: tuple[str, ...]) -> list[list[Mode]]:
    """Each view's modes, from the values of `--view` if there are any. A predicate in neither view serves both."""
    modes = task.body_modes
    if given:
        first, second = _parse(given, modes)
    elif task.preparation.get("views"):  # a task that was made from text names its own
        first, second = map(set, task.preparation["views"])
    else:
        first, second = _default_views(modes)
    return [_modes_of_view(modes, first, second), _modes_of_view(modes, second, first)]


def _names_of(mode: Mode) -> set[str]:
    """A predicate may be named with its arity or without."""
    return {str(mode.predicate), mode.predicate.name}


def _modes_of_view(modes: list[Mode], own: set[str], other: set[str]) -> list[Mode]:
    return [mode for mode in modes if _names_of(mode) & own or not _names_of(mode) & other]


def _parse(given: tuple[str, ...], modes: list[Mode]) -> list[set[str]]:
    views = [{name.strip() for name in view.split(",")} - {""} for view in given]
    known = {name for mode in modes for name in _names_of(mode)}
    unknown = sorted(name for view in views for name in view - known)
    if unknown:
        raise InputError(f"--view names {unknown[0]}, but no mode has that predicate.{suggestion(unknown[0], known)}")
    return views


def _default_views(modes: list[Mode]) -> list[set[str]]:
    """The predicates that test a constant, and the other tests. Those that only lead to new variables are shared."""
    constant_tests = {str(mode.predicate) for mode in modes if mode.positions(CONSTANT)}
    other_tests = {str(mode.predicate) for mode in modes if not mode.positions(OUTPUT)} - constant_tests
    if constant_tests and other_tests:
        return [constant_tests, other_tests]
    # With only one kind of test, the predicates go to the two views in turn.
    names = sorted({str(mode.predicate) for mode in modes})
    return [set(names[::2]), set(names[1::2])]
