"""What the user should know about how some tables were read."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from gleaner.database.date_names import is_named_as_date
from gleaner.database.projections import stray_words
from gleaner.database.tidying import totals_in
from gleaner.errors import Diagnostic
from gleaner.support.wording import counted
from gleaner.tables.schema import ROW, Schema
from gleaner.tables.table import Cells, RawTable
from gleaner.task.rows import row_numbers

# Each range reaches from about 1950 or 1985 to about 2060.
_COUNTED_DATES = {
    "days since 1900, as in Excel": (18_000, 60_000),
    "seconds since 1970": (5e8, 3e9),
    "milliseconds since 1970": (5e11, 3e12),
}


def findings(schema: Schema, raw: Mapping[str, RawTable], reached: Collection[str]) -> Iterator[Diagnostic]:
    target = schema.target
    for table in (table for table in schema.tables if table.name in raw and not table.ignored):
        source = raw[table.name]
        yield from totals_in(source)
        if table.name not in reached and table.name != target.table:
            message = f"{table.name} is not used, since no references lead to it from {target.table}. If one of its "
            message += (
                "columns refers to another table, or the reverse, compare their spelling, or say so in schema.toml."
            )
            yield Diagnostic(source.file, source.header_line, message)
        for column in (column for column in table.columns if column.name in source):
            if column.kind == "number" and (counting := _dates_counted_as(source[column.name])):
                message = f"{column.name} looks like dates that are counted in {counting}, and is read as numbers, "
                message += "so it cannot hide later rows. If they are dates, write them as 2024-03-31."
                yield Diagnostic(source.file, source.header_line, message)
            if (stray := stray_words(source, column)).any():
                cells, code = source[column.name], int(stray.argmax())
                total = counted(int(cells.counts[stray].sum()), "such cell")
                message = f"the {column.name} {cells.texts[code]!r} is not a {column.kind}, and is read as a word. "
                message += f"The column has {total}. If they are missing values, say so in schema.toml."
                yield Diagnostic(source.file, int(source.row_lines()[np.argmax(cells.codes == code)]), message)
    if target.label and target.label.classes and target.table in raw:
        positive, negative = target.label.classes
        message = (
            f"{positive!r} is taken as the positive {target.label.columns[0]}, since it is rarer than {negative!r}. "
        )
        message += f"""For the reverse, pass --label "lower({target.label.columns[0]}) = '{negative}'"."""
        yield Diagnostic(raw[target.table].file, raw[target.table].header_line, message)


def _dates_counted_as(cells: Cells) -> str | None:
    """The unit and the start of the count, if a column's name and all its numbers suggest dates."""
    numbers = cells.read_as("decimal point")
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or not is_named_as_date(cells.header):
        return None
    fitting = (name for name, (low, high) in _COUNTED_DATES.items() if low <= numbers.min() and numbers.max() <= high)
    return next(fitting, None)


def repeated_keys(schema: Schema, raw: Mapping[str, RawTable]) -> Iterator[Diagnostic]:
    """A key that was declared, or that held when a model was learned, may not hold in these rows."""
    keyed = {(p.table, p.columns[:-1]) for p in schema.projections if p.columns[:-1] == schema[p.table].key}
    for name, key in sorted(keyed):
        if key and ROW not in key and len(schema[name].columns) > len(key) + 1:
            numbers = row_numbers(np.column_stack([raw[name][column].codes + 1 for column in key]))
            if repeats := len(numbers) - len(np.unique(numbers)):
                message = f"the key ({', '.join(key)}) is repeated in {counted(repeats, 'row')}. "
                message += "The cells of rows with one key are taken for one row's, so remove the repeats."
                yield Diagnostic(raw[name].file, raw[name].header_line, message)
