"""References to keys of several columns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

import numpy as np

from gleaner.database.inference.evidence import CONTAINED
from gleaner.database.inference.links import Links
from gleaner.database.inference.profile import Profile
from gleaner.database.statements import Stated
from gleaner.tables.schema import Reference
from gleaner.task.rows import rows_in

_MOST_TRIED = 8  # ways to match one table's columns with one key


def composite_references(
    table: str, keys: Mapping[str, Sequence[Profile]], stated: Stated, links: Links
) -> Iterator[Reference]:
    """A table refers to a key if it has a counterpart for each of its columns, and nearly all its rows are there."""
    settled = {frozenset(columns) for columns in stated.references}
    for other, key in keys.items():
        if len(key) < 2 or other in (table, links.outside) or key[0].is_argument:
            continue
        counterparts = [_counterparts(part, links.profiles[table], links) for part in key]
        for children in islice(product(*counterparts), _MOST_TRIED):
            names = tuple(child.cells.name for child in children)
            if len(set(names)) < len(key) or frozenset(names) in settled:
                continue
            # Of two tables with the same key, the smaller refers to the larger.
            if set(children) == set(keys[table]) and (len(children[0].table), other) > (len(key[0].table), table):
                continue
            if _share_of_rows_found(children, key) >= CONTAINED:
                yield Reference(names, other, tuple(part.cells.name for part in key))


def _counterparts(part: Profile, columns: Sequence[Profile], links: Links) -> list[Profile]:
    """The column of the same name, or else those that hold the same kind of thing, or whose name differs little."""
    if same := [column for column in columns if column.cells.name == part.cells.name]:
        return same
    if part in links.linked:
        return [column for column in columns if column in links.linked and links.hold_one_thing(column, part)]
    return [column for column in columns if part.name.says_time_part and column.name.stem == part.name.stem]


def _share_of_rows_found(children: Sequence[Profile], key: Sequence[Profile]) -> float:
    ours = np.column_stack([child.codes_in(parent) for child, parent in zip(children, key, strict=True)])
    complete = np.all([child.cells.by_row(child.present, False) for child in children], axis=0)
    theirs = np.column_stack([parent.cells.codes + 1 for parent in key])
    return float(rows_in(ours[complete], theirs).mean()) if complete.any() else 0.0
