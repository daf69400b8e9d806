"""UW-CSE as bare tables, with no modes: python experiments/uwcse_tables.py DATA FOLDER

`gleaner cv FOLDER` then has the examples and the folds of `gleaner cv DATA/uwcse`. The columns' names give no hint.
"""

import csv
import sys
from pathlib import Path

from gleaner.prepare.loading import load_task


def write_table(path: Path, header: list[str], columns: list[list]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *zip(*columns, strict=True)])


def write_tables(source: Path, folder: Path) -> None:
    task, _ = load_task(source)
    folder.mkdir(parents=True, exist_ok=True)
    for (name, arity), rows in task.background.facts.items():
        write_table(folder / f"{name}.csv", [f"{name}_{c}" for c in "abc"[:arity]], task.symbols.columns(rows))
    examples = task.examples
    columns = [*task.symbols.columns(examples.rows), examples.labels.astype(int).tolist(), examples.folds.tolist()]
    write_table(folder / f"{task.target.name}.csv", ["first", "second", "label", "fold"], columns)


if __name__ == "__main__":
    write_tables(Path(sys.argv[1], "uwcse"), Path(sys.argv[2]))
