"""A task's tables of facts as the relations of a graph, and a chain of that graph as literals that the modes allow."""

from itertools import combinations
from typing import NamedTuple

from gleaner.engine.engine import Engine
from gleaner.logic.modes import CONSTANT, FIXED, INPUT, Mode
from gleaner.logic.terms import Compound, Predicate, renumbered
from gleaner.search.parts.refinement import Variable, head_variables, measured_types
from gleaner.task.task import Task


class Hop(NamedTuple):
    """Two arguments of a table, between which each fact is a link."""

    predicate: Predicate
    places: tuple[int, int]
    modes: list[Mode]  # those that need no other argument


def hops_of(engine: Engine) -> list[Hop]:
    task, measured = engine.task, measured_types(engine.task)
    background = task.background
    modes: dict[tuple[Predicate, tuple[int, int]], list[Mode]] = {}
    for mode in task.body_modes:
        is_table = mode.shape.is_flat and mode.predicate in background.facts and mode.predicate not in background.rules
        if (
            not is_table
            or mode.shape not in engine.relations
            or mode.positions(CONSTANT, FIXED)
            or task.is_aggregate(mode)
        ):
            continue
        joinable = [place for place, own in enumerate(mode.places) if own.type not in measured]
        for places in combinations(joinable, 2):
            if mode.inputs and set(mode.inputs) <= set(places):
                modes.setdefault((mode.predicate, places), []).append(mode)
    return [Hop(*key, own) for key, own in modes.items()]


def literals_of(task: Task, hops: list[Hop], chain: tuple[int, ...], ends: tuple[int, int]) -> tuple[Compound, ...]:
    """The chain from one variable of the head to another, or nothing if the modes do not allow it.

    Steps are taken from the start for as long as they can be, and otherwise from the end.
    """
    bound = dict(enumerate(head_variables(task)))
    arity = len(bound)
    stops = [ends[0], *range(arity, arity + len(chain) - 1), ends[1]]
    waiting = list(zip(chain, stops[:-1], stops[1:], strict=True))
    literals: list[Compound] = []
    while waiting:
        for next_step in (0, -1):
            step, start, end = waiting[next_step]
            hop = hops[step // 2]
            variable_at = dict(zip(hop.places, (end, start) if step % 2 else (start, end), strict=True))
            mode = next((mode for mode in hop.modes if _fits(mode, variable_at, bound, task.settings.i)), None)
            if mode:
                break
        else:
            return ()
        waiting.pop(next_step)
        depth = 1 + max(bound[variable_at[place]].depth for place in mode.inputs)
        for place, variable in variable_at.items():
            bound.setdefault(variable, Variable(mode.places[place].type, depth))
        first_unused = arity + len(chain) + sum(len(literal.args) for literal in literals)
        literals.append(_literal(task, mode, variable_at, first_unused))
    return renumbered(literals, first=range(arity))


def _fits(mode: Mode, variable_at: dict[int, int], bound: dict[int, Variable], depth_limit: int) -> bool:
    for place, variable in variable_at.items():
        own, known = mode.places[place], bound.get(variable)
        if known and known.type != own.type:
            return False
        if own.role == INPUT and not (known and known.depth < depth_limit):
            return False
    return True


def _literal(task: Task, mode: Mode, variable_at: dict[int, int], first_unused: int) -> Compound:
    arguments = tuple(variable_at.get(place, first_unused + place) for place in range(len(mode.places)))
    literal, lookup = Compound(mode.shape.name, arguments), task.background.lookup
    if lookup and mode.predicate == lookup.table:
        return lookup.literal(literal, task.examples.shape)
    return literal
