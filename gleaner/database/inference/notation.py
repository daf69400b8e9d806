"""Whether 1,250 has a decimal comma, and whether 01/02/2024 is in January."""

from collections.abc import Collection

import numpy as np

from gleaner.database.questions import Question
from gleaner.database.statements import statement
from gleaner.database.values import NOTATIONS
from gleaner.tables.notations import date_text
from gleaner.tables.schema import Kind
from gleaner.tables.table import Cells, Notation, RawTable


def fitting_notations(cells: Cells, kind: Kind) -> list[Notation]:
    """Those that read every cell that some notation of the kind reads."""
    read = {notation: ~np.isnan(cells.read_as(notation)) for notation in NOTATIONS[kind]}
    readable = np.any(list(read.values()), axis=0)
    return [notation for notation in read if np.array_equal(read[notation], readable)]


def choose_notation(
    table: RawTable, cells: Cells, kind: Kind, elsewhere: Collection[Notation]
) -> Notation | Question | None:
    """None if it makes no difference. The notations that other columns have settle one that fits several."""
    if len(NOTATIONS[kind]) == 1:
        return None
    fitting = fitting_notations(cells, kind)
    if len(fitting) == 1:
        return fitting[0]
    first, second = NOTATIONS[kind]
    one, other = cells.read_as(first), cells.read_as(second)
    if not fitting:
        code = int(np.argmax(np.isnan(one) & ~np.isnan(other)))
        example = int(np.argmax(np.isnan(other) & ~np.isnan(one)))
        table.refuse(cells, code, f"is written in another way than {cells.texts[example]!r}. Write them all alike.")
    differing = np.flatnonzero((one != other) & ~np.isnan(one))
    if not len(differing):
        return None
    if cells.declared == kind:  # a database writes its own numbers and dates in one way
        return first
    code = int(differing[0])
    known = [notation for notation in fitting if notation in elsewhere]
    if kind == "number" and "," not in cells.texts[code] and second not in known:
        return first  # 1.250 is in doubt only beside decimal commas
    if len(known) == 1 and kind == "date":
        return known[0]
    show = date_text if kind == "date" else "{:.15g}".format
    return Question(
        f"{table.file}:{table.row_lines()[np.argmax(cells.codes == code)]}",
        f"the {cells.name} {cells.texts[code]!r} may be {show(one[code])} or {show(other[code])}.",
        [statement(table.name, "notations", cells.name, notation) for notation in fitting],
    )
