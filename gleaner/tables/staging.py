"""Every source puts its rows into DuckDB, which finds each column's distinct cells and reads them in every notation."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
lazy import duckdb
lazy from duckdb import DuckDBPyConnection

from gleaner.tables import notations
from gleaner.tables.table import EMPTY, Cells, DeclaredType, Floats, Notation

PADDING = " \t\r\n\u00a0\u200b\ufeff"  # around a cell, it means nothing
_TIDY_TEXT = f"if(regexp_matches(text, '^ | $|[^ -~]'), nfc_normalize(trim(text, '{PADDING}')), text)"  # trim is slow
NO_DOWNLOADS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}

# Short tables are encoded many columns at a time, since a query has a fixed cost, and long ones a column at a time.
_CELLS_PER_QUERY = 250_000

type Database = DuckDBPyConnection  # as the type of a field, the name itself would import DuckDB at once


@dataclass(frozen=True)
class Stage:
    """A private DuckDB database, and a folder for scratch files."""

    database: Database
    folder: Path

    def take(self, headers: Sequence[str], declared: Sequence[DeclaredType | None] = ()) -> list[Cells]:
        """Encode the table `staged`, whose columns are c0, c1 and so on, and drop it."""
        [(rows,)] = self.database.execute("select count(*) from staged").fetchall()
        step = max(_CELLS_PER_QUERY // max(rows, 1), 1)
        columns: list[Cells] = []
        for first in range(0, len(headers), step):
            columns += self._encode(first, headers[first : first + step], rows)
        self.database.execute("drop table staged")
        for column, declared_type in zip(columns, declared, strict=False):
            column.declared = declared_type
        return columns

    def take_texts(
        self, headers: Sequence[str], columns: Sequence[Sequence[str]], declared: Sequence[DeclaredType | None] = ()
    ) -> list[Cells]:
        """The same for cells that Python has read."""
        encoded = []
        for header, cells in zip(headers, columns, strict=True):
            self.database.register("given", {"c0": np.array(cells, object)})
            self.database.execute("create table staged as select c0::varchar as c0 from given")
            self.database.unregister("given")
            encoded += self.take([header])
        for column, declared_type in zip(encoded, declared, strict=False):
            column.declared = declared_type
        return encoded

    def _encode(self, first: int, headers: Sequence[str], rows: int) -> list[Cells]:
        fields = ", ".join(f"c{first + number}::varchar" for number in range(len(headers)))
        cells = f"(select rowid as row, unnest(range({len(headers)})) as field, unnest([{fields}]) as text from staged)"
        self._list_distinct(cells)
        # Tidying is slow and seldom needed, so it is tried on the distinct cells first.
        if self.database.execute(f"from distinct_cells where text <> {_TIDY_TEXT} limit 1").fetchone():
            cells = f"(select row, field, {_TIDY_TEXT} as text from {cells})"
            self._list_distinct(cells)
        found = self.database.execute(
            f"""
            select field * {rows} + row as position, distinct_cells.rowid::int as place
            from {cells} join distinct_cells using (field, text)
            """
        ).fetchnumpy()
        places = np.full(len(headers) * rows, EMPTY, np.int32)
        places[found["position"]] = found["place"]
        del found
        distinct = self.database.execute("select field::int as field, text from distinct_cells").fetchnumpy()
        readings = self._readings(len(distinct["text"]))
        self.database.execute("drop table distinct_cells")
        bounds = np.searchsorted(distinct["field"], np.arange(len(headers) + 1)).tolist()
        columns = []
        for number, header in enumerate(headers):
            start, end = bounds[number : number + 2]
            own = places[number * rows : (number + 1) * rows]
            read = {notation: values[start:end] for notation, values in readings.items()}
            read = {notation: values for notation, values in read.items() if not np.isnan(values).all()}
            codes = np.where(own == EMPTY, EMPTY, own - start).astype(np.int32)
            columns.append(Cells(header, distinct["text"][start:end].tolist(), codes, read))
        return columns

    def _list_distinct(self, cells: str) -> None:
        self.database.execute(
            f"""
            create or replace table distinct_cells as
            select field, text from {cells} where text <> '' group by field, text order by field, min(row)
            """
        )

    def _readings(self, count: int) -> dict[Notation, Floats]:
        # Most cells of a large table are plain numbers, which need none of the slower patterns. 1.250 is not plain,
        # since it may be a thousand and a quarter.
        plain = r"regexp_full_match(text, '-?\d{1,15}(\.(\d{1,2}|\d{4,}))?|-?(0|\d{4,15})\.\d{3}')"
        found = self.database.execute(
            f"select coalesce(if({plain}, try_cast(text as double), null), 'nan') as point, "
            "contains(text, '.') as fraction from distinct_cells"
        ).fetchnumpy()
        point = np.array(found["point"], np.float64)
        readings: dict[Notation, Floats] = {"decimal point": point}
        readings["decimal comma"] = np.where(found["fraction"], np.nan, point)
        if not np.isnan(point).any():
            return readings
        self.database.execute(
            f"create or replace view spelt as select rowid as place, text from distinct_cells where not {plain}"
        )
        found = self.database.execute(notations.READINGS).fetchnumpy()
        for notation in get_args(Notation):
            values = np.ma.filled(found[notation], np.nan)
            if (read := np.isfinite(values)).any():
                readings.setdefault(notation, np.full(count, np.nan))[found["place"][read]] = values[read]
        return readings


@contextmanager
def open_stage() -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config={**NO_DOWNLOADS, "temp_directory": folder}) as database,
    ):
        database.execute("set enable_progress_bar = false")
        database.execute(notations.MACROS)
        yield Stage(database, Path(folder))
