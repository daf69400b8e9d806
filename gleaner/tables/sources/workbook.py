"""Workbooks of Excel and LibreOffice. Each sheet is a table."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gleaner.errors import InputError
from gleaner.tables.sources.archives import count_members
from gleaner.tables.sources.frames import cell_text
from gleaner.tables.sources.headers import MOST_TITLE_LINES, Row, header_below_titles
from gleaner.tables.sources.source import Context, Source
from gleaner.tables.sources.typed import type_of_values
from gleaner.tables.table import RawTable, plain_name

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(context: Context, source: Source) -> Iterator[RawTable]:
    tables: list[RawTable] = []
    try:
        if zipfile.is_zipfile(source.path):
            count_members(context, source)
        with source.path.open("rb") as bytes_, CalamineWorkbook.from_filelike(bytes_) as workbook:
            for sheet in workbook.sheets_metadata:
                file = f"{source.file} ({sheet.name})"
                if sheet.visible != SheetVisibleEnum.Visible:
                    context.pass_over(file, "the sheet is hidden")
                elif sheet.typ == SheetTypeEnum.WorkSheet:
                    tells_of_merges = source.path.suffix.lower() != ".ods"  # calamine refuses to look there
                    cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=tells_of_merges)
                    tables += _read_sheet(context, cells, file)
    except (CalamineError, zipfile.BadZipFile) as error:
        advice = "Save it again as .xlsx, without a password."
        raise InputError(f"{source.file}: this workbook cannot be read ({error}). {advice}") from None
    if len(tables) == 1:  # its only sheet is often just called Sheet1
        tables = [replace(tables[0], name=plain_name(source.path.stem), spelling=(source.path.stem,))]
    yield from tables


def _read_sheet(context: Context, sheet: CalamineSheet, file: str) -> Iterator[RawTable]:
    values = _values(sheet)
    texts = (Row(line, line, list(map(cell_text, row))) for line, row in enumerate(values, 1))
    rows = [row for row in texts if any(row.cells)]
    if not rows:
        return
    used = [place for place in range(len(rows[0].cells)) if any(row.cells[place] for row in rows)]
    rows = [row._replace(cells=[row.cells[place] for place in used]) for row in rows]
    header = header_below_titles(list(islice(rows, MOST_TITLE_LINES)))
    body = rows[rows.index(header) + 1 :]
    if not body and len(header.filled) == 1:
        context.pass_over(file, "the sheet has notes and no table")
        return
    columns = [[row.cells[number] for row in body] for number in range(len(used))]
    declared = [type_of_values(values[row.first_line - 1][place] for row in body) for place in used]
    lines = np.array([row.first_line for row in body], np.int32)
    cells = context.stage.take_texts(header.cells, columns, declared)
    yield RawTable(plain_name(sheet.name), cells, file, header.first_line, lines, spelling=(sheet.name,))


def _values(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged over several rows belongs to each of them, but only the first stores it."""
    values = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in values[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = values[top][left]
    return values
