"""Which table holds the examples, and what their labels, folds, groups and split are."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gleaner.database import conditions
from gleaner.database.inference.notation import choose_notation
from gleaner.database.questions import Question, ask
from gleaner.database.statements import Stated
from gleaner.database.values import missing_among_numbers
from gleaner.errors import InputError, suggestion
from gleaner.logic.symbols import Ids
from gleaner.tables.labels import SPELLINGS, answers
from gleaner.tables.schema import Label
from gleaner.tables.table import EMPTY, Cells, Floats, Mask, RawTable, plain_name

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("valid", "validation", "val", "dev"), "valid")
_MOST_CLASSES = 20  # each costs a model. More words are more likely names than classes
_MOST_SLIPS = 0.02  # where a larger share of the labels is a third number beside 0 and 1, they are counts


class Choice(NamedTuple):
    name: str  # of the target
    table: RawTable
    label: Label | None


class Labels(NamedTuple):
    """A flag for each row of the examples' table."""

    known: Mask
    positive: Mask
    values: Floats | None = None  # of a quantity
    classes: Ids | None = None

    @classmethod
    def absent(cls, rows: int) -> Labels:
        return cls(np.zeros(rows, np.bool_), np.zeros(rows, np.bool_))


def choose_target(
    tables: Mapping[str, RawTable],
    outside: RawTable | None,
    target: str | None,
    label: str | None,
    where: str,
    stated: Mapping[str, Stated] | None = None,
) -> Choice:
    """The `target` may name a table, or a column of labels. The `label` may be a column, or an expression."""

    def label_in(table: RawTable, column: str) -> Label:
        return _column_label(table, column, stated[table.name].missing.get(column, []) if stated else [])

    name = plain_name(target.partition("/")[0]) if target else ""
    table = outside if outside is not None else tables.get(name)
    if name and table is None and not label:
        label = name
    if outside is not None and not label and "label" not in outside and _has_values(outside):
        return Choice(outside.name, outside, Label(("value",), quantity=True))
    if table is not None and not label:
        return Choice(table.name, table, label_in(table, "label") if "label" in table else None)
    text = label or "label"
    searched = list(tables.values()) if table is None else [table]
    columns, is_column = _read_label(text, searched)
    having = [candidate for candidate in searched if all(column in candidate for column in columns)]
    if len(having) != 1:
        raise _no_single_target(searched, having, columns if label else (), where)
    if not is_column:
        return Choice(having[0].name, having[0], Label(columns, expression=text))
    is_named_by_table = columns == ("label",) or outside is not None
    return Choice(having[0].name if is_named_by_table else columns[0], having[0], label_in(having[0], columns[0]))


def _has_values(table: RawTable) -> bool:
    return "value" in table and _is_mostly_numbers(table["value"])


def _is_mostly_numbers(cells: Cells) -> bool:
    is_number = ~np.isnan(np.fmin(cells.read_as("decimal point"), cells.read_as("decimal comma")))
    return bool(2 * cells.counts[is_number].sum() > cells.counts[~missing_among_numbers(cells, ())].sum())


def label_for_model(saved: Label | None, table: RawTable, option: str | None, where: str) -> Label | None:
    """The model's own label, unless --label names another. Without one, a column `label` still counts."""
    if not option and (saved or "label" not in table):
        return saved
    label = choose_target({}, table, None, option, where).label
    assert label
    if saved and (saved.quantity or saved.several) and not label.expression:
        return Label(label.columns, quantity=saved.quantity, several=saved.several)
    if saved and (label.columns, label.expression) == (saved.columns, saved.expression):
        return saved
    if saved and saved.classes and label.classes and set(saved.classes) == set(label.classes):
        return Label(label.columns, classes=saved.classes)
    return label


def _read_label(text: str, tables: Sequence[RawTable]) -> tuple[tuple[str, ...], bool]:
    """The columns that --label reads, and whether it is just the name of one."""
    name = plain_name(text)
    headers = {table[name].header.lower() for table in tables if name in table}
    bare = text.strip().strip('"').lower()
    if bare == name or bare in headers:
        return (name,), True
    try:
        columns = tuple(dict.fromkeys(map(plain_name, conditions.names_in(text))))
    except InputError:
        if headers:  # as in "arr delay" for arr_delay
            return (name,), True
        raise
    if headers and not any(all(column in table for column in columns) for table in tables):
        return (name,), True
    return columns, False


def _no_single_target(
    tables: list[RawTable], having: list[RawTable], columns: tuple[str, ...], where: str
) -> InputError:
    if having:
        names = " and ".join(table.name for table in having)
        return InputError(
            f"{where}: {names} both have {', '.join(columns or ['label'])}. Choose the table with --target."
        )
    known = [name for table in tables for name in (table.name, *table.names)]
    message = f"{where}: "
    if columns:
        absent = next((column for column in columns if column not in known), None)
        message += (
            f"there is no table or column {absent}.{suggestion(absent, known)} "
            if absent
            else f"no table has all of {', '.join(columns)}. "
        )
        message += "Choose"
    else:
        message += "choose"
    message += f" the target with --target. The task offers {', '.join(table.name for table in tables[:30])}."
    if flags := [cells.name for table in tables for cells in table.columns[1:] if _is_yes_or_no(cells)]:
        message += f" A column of labels will do too: {', '.join(flags[:30])}."
    return InputError(message + " Any other column or condition can be predicted with --label.")


def _is_yes_or_no(cells: Cells) -> bool:
    return 0 < len(cells.texts) <= 20 and bool(np.logical_or(*answers(cells)).all())


def _column_label(table: RawTable, name: str, missing: list[str]) -> Label:
    """Of two words that are not yes and no, the rarer is the positive. More are classes, or a quantity."""
    cells = table[name]
    yes, no = answers(cells)
    valued = ~missing_among_numbers(cells, missing)
    totals: dict[str, int] = {}
    for code in np.flatnonzero(valued)[:100].tolist():
        word = cells.texts[code].casefold()
        totals[word] = totals.get(word, 0) + int(cells.counts[code])
    if (yes | no | ~valued).all() or len(totals) < 2:
        return Label((name,))
    if len(totals) == 2:
        rarer, commoner = sorted(totals, key=lambda word: (totals[word], word))
        return Label((name,), classes=(rarer, commoner))
    mostly_answers = cells.counts[yes | no].sum() * 2 > len(table)
    others = cells.counts[valued & ~yes & ~no]
    could_be_slips = len(others) == 1 and others[0] <= max(_MOST_SLIPS * len(table), 1)
    if _is_mostly_numbers(cells) and not (mostly_answers and could_be_slips):
        return Label((name,), quantity=True)
    if mostly_answers:  # a slip among labels, which reading them will name
        return Label((name,))
    if len({cells.texts[code].casefold() for code in np.flatnonzero(valued)}) <= _MOST_CLASSES:
        texts = sorted((cells.texts[code] for code in np.flatnonzero(valued)), reverse=True)
        spellings = {text.casefold(): text for text in texts}
        return Label((name,), several=tuple(spellings[word] for word in sorted(spellings)))
    example = f"{name} = '{cells.texts[int(np.argmax(valued))]}'"
    raise InputError(
        f"{table.place}: {name} has {valued.sum():,} values, and Gleaner predicts at most {_MOST_CLASSES} classes. "
        f'Say which rows are positive, as in --label "{example}".'
    )


def labels_of(table: RawTable, label: Label | None, stated: Stated) -> Labels:
    """A row whose label is missing has none, and neither has any row of a table that lacks the column."""
    if label is None:
        return Labels(np.ones(len(table), np.bool_), np.ones(len(table), np.bool_))
    if not all(column in table for column in label.columns):
        return Labels.absent(len(table))
    if label.expression:
        return Labels(*conditions.evaluate(label.expression, table, stated))
    cells = table[label.columns[0]]
    if label.several:
        classes = _classes(table, cells, label.several, stated)
        return Labels(classes >= 0, classes >= 0, classes=classes)
    if label.quantity:
        values = _quantities(table, cells, stated)
        return Labels(~np.isnan(values), ~np.isnan(values), values)
    yes, no = answers(cells)
    if label.classes:
        yes, no = (np.array([text.casefold() == word for text in cells.texts], np.bool_) for word in label.classes)
    is_stated_missing = np.isin(np.array(cells.texts, object), stated.missing.get(cells.name, []))
    yes, no = yes & ~is_stated_missing, no & ~is_stated_missing
    strangers = ~yes & ~no & ~is_stated_missing & ~missing_among_numbers(cells, ())
    if strangers.any():
        expected = " or ".join(label.classes) if label.classes else SPELLINGS
        advice = f"""Fix or remove the row, or say which rows are positive, as in --label "{cells.name} = 'word'"."""
        table.refuse(cells, int(strangers.argmax()), f"is not {expected}. {advice}")
    return Labels(cells.by_row(yes | no, False), cells.by_row(yes, False))


def _classes(table: RawTable, cells: Cells, names: tuple[str, ...], stated: Stated) -> Ids:
    """Each row's class, or -1 if it has none."""
    number_of = {name.casefold(): number for number, name in enumerate(names)}
    numbers = np.array([number_of.get(text.casefold(), -1) for text in cells.texts], np.int32)
    missing = missing_among_numbers(cells, stated.missing.get(cells.name, []))
    strangers = ~missing & (numbers < 0)
    if strangers.any():
        table.refuse(cells, int(strangers.argmax()), "is none of the model's classes. Fix or remove the row.")
    return cells.by_row(np.where(missing, -1, numbers), -1)


def _quantities(table: RawTable, cells: Cells, stated: Stated) -> Floats:
    """Each row's number, or NaN if it has none."""
    notation = stated.notations.get(cells.name) or choose_notation(table, cells, "number", ())
    if isinstance(notation, Question):
        ask([notation])
    numbers = cells.read_as(notation if isinstance(notation, str) else "decimal point")
    missing = missing_among_numbers(cells, stated.missing.get(cells.name, []))
    strangers = ~missing & ~np.isfinite(numbers)
    if strangers.any():
        table.refuse(cells, int(strangers.argmax()), "is not a number. Fix or remove the row.")
    return cells.by_row(np.where(missing, np.nan, numbers), np.nan)


def about_examples(table: RawTable) -> list[str]:
    """The columns that say which fold, group or split an example is in."""
    columns = [name for name in ("fold", "group") if name in table]
    if "split" in table and any(text.lower() in _SPLITS for text in table["split"].texts):
        columns.append("split")
    return columns


def split_of(table: RawTable, needed: Mask) -> np.ndarray:
    """Each row's `train`, `valid` or `test`."""
    cells = _filled(table, "split", needed)
    for code, text in enumerate(cells.texts):
        if text.lower() not in _SPLITS and needed[cells.codes == code].any():
            table.refuse(cells, code, "is not train, valid or test. Fix or remove the row.")
    return cells.by_row(np.array([_SPLITS.get(text.lower(), "") for text in cells.texts], "U5"), "")


def folds_of(table: RawTable, name: str, needed: Mask) -> Ids:
    """The folds or the groups: their own numbers if those count from 1, and otherwise their places in sorted order."""
    cells = _filled(table, name, needed)
    numbers = np.fmin(cells.read_as("decimal point"), cells.read_as("decimal comma"))
    if name == "fold" and len(numbers) and np.isin(numbers, np.arange(10_000)).all():
        return cells.by_row(numbers.astype(np.int32) + np.int32(numbers.min() == 0), 0)
    return cells.by_row(np.unique(cells.texts, return_inverse=True)[1].astype(np.int32) + 1, 0)


def _filled(table: RawTable, name: str, needed: Mask) -> Cells:
    cells = table[name]
    if (empty := needed & (cells.codes == EMPTY)).any():
        line = table.row_lines()[empty.argmax()]
        raise InputError(f"{table.file}:{line}: the {name} is empty. Give every row one, or remove the column.")
    return cells
