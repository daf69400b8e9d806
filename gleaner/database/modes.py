"""Modes for a schema's predicates: joins along references, constants for categories, and thresholds for numbers."""

from collections.abc import Iterator, Sequence

from gleaner.database.arguments import Argument
from gleaner.database.inference.profile import FEW_VALUES
from gleaner.database.routes import Routes
from gleaner.database.timing import parts_of_examples
from gleaner.logic.modes import CONSTANT, INPUT, OUTPUT, Place
from gleaner.logic.terms import EQUAL, Predicate
from gleaner.tables.schema import ORDERED, ROW, Projection, Schema, Shortcut
from gleaner.task.background import COMPARISONS

_MOST_RECALL = 30  # rows per value in a bottom clause. More would crowd out the other tables
_CROWD = 100  # rows per value, past which a shared value is a category and says little about the rows that share it
_HUB = 1000  # rows per value, past which a reference is followed backwards only if nothing else leads to its table

Template = tuple[Predicate, list[Place], int | None]  # a mode's predicate, places and recall


class ModeWriter:
    def __init__(
        self,
        schema: Schema,
        head: list[Argument],
        predicates: Sequence[tuple[Projection, list[Argument]]],
        routes: Routes,
    ) -> None:
        self._schema, self._head, self._routes = schema, head, routes
        self._predicates = [
            (projection, arguments) for projection, arguments in predicates if projection.table in routes.tables
        ]
        self._given = [argument.type for argument in head]
        self._parts = parts_of_examples(schema)

    def head(self) -> Template:
        return self._schema.target.predicate, [Place(INPUT, kind) for kind in self._given], 1

    def bodies(self) -> Iterator[Template]:
        for projection, arguments in self._predicates:
            yield from self._joins(projection, arguments)
        for shortcut in self._schema.shortcuts:
            yield from self._shortcut(shortcut)
        for argument in self._head:
            if argument.is_constant and (argument.is_category or argument.kind == "category"):
                yield Predicate(EQUAL, 2), [Place(INPUT, argument.type), Place(CONSTANT, argument.type)], 1
        yield from self._comparisons()

    def _joins(self, projection: Projection, arguments: list[Argument]) -> Iterator[Template]:
        if len(arguments) == 1:
            for kind in (arguments[0].type, *arguments[0].other_types):
                yield projection.predicate, [Place(INPUT, kind)], 1
            return
        if arguments[-1].kind == "text" and not arguments[-1].is_constant and len(arguments) == 2:
            return
        for types in _typings(arguments):
            for entry, argument in enumerate(arguments):
                if self._may_enter(projection, entry, argument):
                    yield from _entered_at(projection.predicate, arguments, types, entry)

    def _may_enter(self, projection: Projection, entry: int, argument: Argument) -> bool:
        """Whether the rows with a given value here are worth following. All that weigh the same share little."""
        target = self._schema.target
        if argument.kind not in ("identifier", "category"):
            return False
        if projection.table == target.table and target.outside:  # a score must not depend on the other examples
            return projection.columns[entry : entry + 1] == target.arguments[entry : entry + 1] != ()
        if projection.table in self._parts:
            return self._is_way_into_own_rows(projection, entry)
        if (projection.predicate, entry) in self._routes.entries:
            return True
        if argument.most == 1:
            return argument.kind == "identifier"
        if argument.crowd > _HUB:
            return False
        if argument.type in self._given:
            return True
        if argument.kind == "identifier":
            return not argument.is_category
        return argument.size > FEW_VALUES and argument.rows <= _CROWD * argument.size

    def _is_way_into_own_rows(self, projection: Projection, entry: int) -> bool:
        table, columns = self._schema[projection.table], projection.columns[entry : entry + 1]
        if columns in ((ROW,), table.key):
            return True
        if table.name == self._schema.target.table:
            return False
        return any(reference.columns == columns and reference.table in self._parts for reference in table.references)

    def _shortcut(self, shortcut: Shortcut) -> Iterator[Template]:
        types = {}
        by_predicate = {projection.predicate: arguments for projection, arguments in self._predicates}
        for literal in shortcut.body:
            for variable, argument in zip(literal.args, by_predicate.get(literal.predicate, ()), strict=False):
                if variable not in types or not argument.other_types:
                    types[variable] = argument.type
        start, end = shortcut.head.args
        if start in types and end in types:
            yield shortcut.head.predicate, [Place(INPUT, types[start]), Place(OUTPUT, types[end])], _MOST_RECALL

    def _comparisons(self) -> Iterator[Template]:
        owners: dict[str, set[str]] = {}  # for each type of number, the types of the things that have one
        for arguments in [self._head, *(arguments for _, arguments in self._predicates)]:
            for argument in arguments:
                if argument.kind == "date" and self._schema.target.time:  # the future lies beyond every threshold
                    continue
                if argument.kind in ORDERED and argument.size > 1:
                    owners.setdefault(argument.type, set()).add(arguments[0].type)
        for kind, things in owners.items():
            for predicate in COMPARISONS:
                yield predicate, [Place(INPUT, kind), Place(CONSTANT, kind)], 1
            if sum(given in things for given in self._given) > 1 or self._given.count(kind) > 1:
                yield next(iter(COMPARISONS)), [Place(INPUT, kind)] * 2, 1


def _typings(arguments: list[Argument]) -> Iterator[list[str]]:
    types = [argument.type for argument in arguments]
    yield types
    for place, argument in enumerate(arguments):
        for other in argument.other_types:
            yield [*types[:place], other, *types[place + 1 :]]


def _entered_at(predicate: Predicate, arguments: list[Argument], types: list[str], entry: int) -> Iterator[Template]:
    """A mode with outputs only, one for each argument that may be a constant, and one with all of them."""
    most = arguments[entry].most
    recall = 1 if most == 1 else _MOST_RECALL if most > _MOST_RECALL else None
    nameable = [place for place, argument in enumerate(arguments) if argument.is_constant and place != entry]
    choices = [[], *([place] for place in nameable)]
    if len(nameable) > 1:
        choices.append(nameable)
    for named in choices:
        roles = [CONSTANT if place in named else OUTPUT for place in range(len(arguments))]
        roles[entry] = INPUT
        yield predicate, list(map(Place, roles, types, strict=True)), recall
    is_link = len(arguments) == 2 and all(argument.kind == "identifier" and argument.most > 1 for argument in arguments)
    if is_link and most > _MOST_RECALL and not nameable:  # or the recall might miss the link between two given things
        yield predicate, [Place(INPUT, kind) for kind in types], 1
