"""Which table holds the examples, and what their labels, folds, groups and split are."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gleaner.database.values import missing_among_numbers
from gleaner.errors import InputError, suggestion
from gleaner.logic.symbols import Ids
from gleaner.tables.labels import SPELLINGS, answers
from gleaner.tables.schema import Label
from gleaner.tables.staging import NO_DOWNLOADS
from gleaner.tables.table import EMPTY, Cells, Mask, RawTable, plain_name

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("valid", "validation", "val", "dev"), "valid")


class Choice(NamedTuple):
    name: str  # of the target
    table: RawTable
    label: Label | None


class Labels(NamedTuple):
    """A flag for each row of the examples' table."""

    known: Mask
    positive: Mask


def choose_target(
    tables: Mapping[str, RawTable], outside: RawTable | None, target: str | None, label: str | None, where: str
) -> Choice:
    """The `target` may name a table, or a column of labels. The `label` may be a column, or an expression."""
    name = plain_name(target.partition("/")[0]) if target else ""
    table = outside if outside is not None else tables.get(name)
    if name and table is None and not label:
        label = name
    if table is not None and not label:
        return Choice(table.name, table, _column_label(table, "label") if "label" in table else None)
    text = label or "label"
    searched = list(tables.values()) if table is None else [table]
    is_column = any(plain_name(text) in candidate for candidate in searched) or plain_name(text) == text.lower()
    columns = (plain_name(text),) if is_column else _columns_in(text)
    having = [candidate for candidate in searched if all(column in candidate for column in columns)]
    if len(having) != 1:
        raise _no_single_target(searched, having, columns if label else (), where)
    if not is_column:
        return Choice(having[0].name, having[0], Label(columns, expression=text))
    is_named_by_table = columns == ("label",) or outside is not None
    return Choice(having[0].name if is_named_by_table else columns[0], having[0], _column_label(having[0], columns[0]))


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


def _column_label(table: RawTable, name: str) -> Label:
    """Of two words that are not yes and no, the rarer is the positive."""
    cells = table[name]
    yes, no = answers(cells)
    valued = ~missing_among_numbers(cells, ())
    totals: dict[str, int] = {}
    for code in np.flatnonzero(valued)[:100].tolist():
        word = cells.texts[code].casefold()
        totals[word] = totals.get(word, 0) + int(cells.counts[code])
    if (yes | no | ~valued).all() or len(totals) < 2:
        return Label((name,))
    if len(totals) == 2:
        rarer, commoner = sorted(totals, key=lambda word: (totals[word], word))
        return Label((name,), classes=(rarer, commoner))
    if cells.counts[yes | no].sum() * 2 > len(table):  # a slip among labels, which reading them will name
        return Label((name,))
    first = cells.texts[int(np.argmax(valued))]
    example = f"{name} > {first}" if "decimal point" in cells.readings else f"{name} = '{first}'"
    raise InputError(
        f"{table.place}: {name} has {valued.sum():,} values, and Gleaner predicts yes or no. "
        f'Say which rows are positive, as in --label "{example}".'
    )


def labels_of(table: RawTable, label: Label | None) -> Labels:
    """A row whose label is missing has none, and neither has any row of a table that lacks the column."""
    everywhere = np.ones(len(table), np.bool_)
    if label is None:
        return Labels(everywhere, everywhere)
    if not all(column in table for column in label.columns):
        return Labels(~everywhere, ~everywhere)
    if label.expression:
        return _evaluate(table, label.expression, label.columns)
    cells = table[label.columns[0]]
    yes, no = answers(cells)
    if label.classes:
        yes, no = (np.array([text.casefold() == word for text in cells.texts], np.bool_) for word in label.classes)
    strangers = ~yes & ~no & ~missing_among_numbers(cells, ())
    if strangers.any():
        expected = " or ".join(label.classes) if label.classes else SPELLINGS
        table.refuse(cells, int(strangers.argmax()), f"is not {expected}. Fix or remove the row.")
    return Labels(cells.by_row(yes | no, False), cells.by_row(yes, False))


def _columns_in(expression: str) -> tuple[str, ...]:
    """It is parsed and not run. A model keeps its expression, so that must be one condition on a row, and no more."""
    import duckdb

    with duckdb.connect(config={**NO_DOWNLOADS}) as database:
        [(text,)] = database.execute("select json_serialize_sql(?)", [f"select ({expression}\n)"]).fetchall()
    tree = msgspec.json.decode(text)
    if tree["error"]:
        raise InputError(f"--label {expression!r} is neither a column nor a condition: {tree['error_message']}.")
    nodes = list(_nodes(tree))
    selects = [node for node in nodes if "select_list" in node]
    columns = tuple(dict.fromkeys(plain_name(node["column_names"][-1]) for node in nodes if "column_names" in node))
    if (
        len(selects) != 1
        or len(selects[0]["select_list"]) != 1
        or selects[0]["from_table"]["type"] != "EMPTY"
        or not columns
    ):
        raise InputError(f'--label {expression!r} is not a condition on the columns of a row, as "delay > 60" is.')
    return columns


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)


def _evaluate(table: RawTable, expression: str, columns: tuple[str, ...]) -> Labels:
    import duckdb

    _columns_in(expression)
    with duckdb.connect(config={**NO_DOWNLOADS, "enable_external_access": False}) as database:
        arrays, fields = {}, []
        for number, name in enumerate(columns):
            arrays[f"c{number}"], typed = _for_sql(table[name], f"c{number}")
            spellings = {name: name, table[name].header.lower(): table[name].header}.values()
            fields += ['{} as "{}"'.format(typed, spelling.replace('"', '""')) for spelling in spellings]
        database.register("given", arrays)
        try:
            query = f"select ({expression}\n) as answer from (select {', '.join(fields)} from given)"
            answer = database.execute(query).fetchnumpy()["answer"]
        except duckdb.Error as error:
            raise InputError(f"--label {expression!r} cannot be worked out: {str(error).splitlines()[0]}") from None
    if answer.dtype != np.bool_ or len(answer) != len(table):
        raise InputError(f'--label {expression!r} does not say yes or no of each row, as "delay > 60" does.')
    return Labels(~np.ma.getmaskarray(answer), np.ma.filled(answer, False))


def _for_sql(cells: Cells, field: str) -> tuple[np.ndarray, str]:
    """The column as an array, and the SQL that gives it its type."""
    valued = ~missing_among_numbers(cells, ())
    for notation, numbers in cells.readings.items():
        if not np.isnan(numbers[valued]).any() and notation.startswith("decimal"):
            return cells.by_row(numbers, np.nan), f"if(isnan({field}), null, {field})"
    for notation, numbers in cells.readings.items():
        if not np.isnan(numbers[valued]).any() and notation.endswith("first"):
            return cells.by_row(numbers, np.nan), f"try_strptime(printf('%.6f', {field}), '%Y%m%d.%H%M%S')"
    return np.array(cells.row_texts(), object), f"nullif({field}::varchar, '')"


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
