"""From raw tables and what is stated of them to the tables of a schema."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gleaner.database.inference.composite import composite_references
from gleaner.database.inference.keys import evident_key, remaining_key
from gleaner.database.inference.kinds import case_matters, kind_of, missing_words
from gleaner.database.inference.links import Links
from gleaner.database.inference.notation import choose_notation, fitting_notations
from gleaner.database.inference.profile import Profile, profile_tables
from gleaner.database.inference.references import find_evident_references
from gleaner.database.inference.unnamed import weigh_unnamed_references
from gleaner.database.questions import Question, ask
from gleaner.database.statements import Stated
from gleaner.tables.schema import ORDERED, Column, Reference, Table
from gleaner.tables.table import Notation, RawTable

Profiles = Mapping[str, Sequence[Profile]]


def infer_tables(raw: Mapping[str, RawTable], stated: Mapping[str, Stated], target: str, outside: bool) -> list[Table]:
    """The `target` is the table of the examples. It raises an error with every question that the data leaves open."""
    profiles = profile_tables({name: table for name, table in raw.items() if not stated[name].ignored}, stated, target)
    keys = _evident_keys(profiles, stated)
    links = Links(profiles, stated, {key[0] for key in keys.values() if len(key) == 1}, target if outside else None)
    find_evident_references(links)
    weigh_unnamed_references(links, target)
    if outside:  # such examples may repeat
        keys.setdefault(target, [])
    keys |= _remaining_keys(profiles, keys, links.linked)
    tables = []
    for name, table in raw.items():
        if stated[name].ignored:
            tables.append(Table(name, [], ignored=True))
            continue
        references = [*links.references[name], *composite_references(name, keys, stated[name], links)]
        identifying = links.linked | set(keys[name] if len(keys[name]) == 1 else ())
        inferred = {c.cells.name: _column(c, c in identifying, references, profiles) for c in profiles[name]}
        columns = [
            inferred.get(cells.name) or Column(cells.name, cells.header, stated[name].kinds[cells.name])
            for cells in table.columns
        ]
        references.sort(key=lambda reference: (len(reference.columns), table.names.index(reference.columns[0])))
        key = tuple(column.cells.name for column in keys[name])
        tables.append(Table(name, columns, key, references, table.spelling, rows=len(table)))
    ask([*links.questions.values(), *settle_notations(tables, raw, stated)])
    return tables


def _evident_keys(profiles: Profiles, stated: Mapping[str, Stated]) -> dict[str, list[Profile]]:
    keys = {}
    for name, columns in profiles.items():
        by_name = {column.cells.name: column for column in columns}
        stated_key = stated[name].key
        if stated_key is not None and by_name.keys() >= set(stated_key):
            keys[name] = [by_name[column] for column in stated_key]
            continue
        others = [column for other, own in profiles.items() if other != name for column in own]
        if key := evident_key(columns, others):
            keys[name] = [key]
    return keys


def _remaining_keys(profiles: Profiles, keys: Profiles, linked: set[Profile]) -> dict[str, list[Profile]]:
    uses = Counter(column.cells.name for columns in profiles.values() for column in columns)
    shared_names = {name for name, count in uses.items() if count > 1}
    return {
        name: remaining_key(columns, linked, shared_names) for name, columns in profiles.items() if name not in keys
    }


def _column(profile: Profile, identifies: bool, references: Sequence[Reference], profiles: Profiles) -> Column:
    name = profile.cells.name
    parents = [
        parent
        for reference in references
        if reference.columns == (name,)
        for parent in profiles[reference.table]
        if (parent.cells.name,) == reference.to
    ]
    kind = kind_of(profile, identifies)
    missing = missing_words(profile, kind, parents)
    return Column(name, profile.cells.header, kind, missing=missing, case_matters=case_matters(profile, kind))


def settle_notations(
    tables: Sequence[Table], raw: Mapping[str, RawTable], stated: Mapping[str, Stated]
) -> list[Question]:
    """Give each ordered column the notation that its cells have. One that it had before stays, if that fits them."""
    ordered = [(table, column) for table in tables for column in table.columns if column.kind in ORDERED]
    elsewhere: set[Notation] = set()
    for table, column in ordered:
        fitting = fitting_notations(raw[table.name][column.name], column.kind)
        if column.name in stated[table.name].notations:
            column.notation = stated[table.name].notations[column.name]
        elif column.notation not in fitting:
            column.notation = None
        if len(fitting) == 1:
            elsewhere.update(fitting)
    questions = []
    for table, column in ordered:
        cells = raw[table.name][column.name]
        choice = column.notation or choose_notation(raw[table.name], cells, column.kind, elsewhere)
        if isinstance(choice, Question):
            questions.append(choice)
        else:
            column.notation = choice
    return questions
