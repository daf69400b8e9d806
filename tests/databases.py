"""Random databases whose schema is known, and ways to save them."""

import csv
import gzip
import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import duckdb
import openpyxl

THINGS = ["customer", "product", "store", "doctor", "account", "vehicle", "course", "project", "company", "category"]
LOOKUPS = ["colour", "region", "brand"]
UNNAMED = ["buyer_id", "handler_id", "owner", "approved_by"]
DECOYS = ["age", "quantity", "floor", "level", "stars", "seats", "comments"]
STYLES = ["id", "snake", "camel", "pascal", "glued", "prefixed"]


@dataclass
class Table:
    name: str
    columns: dict
    key: tuple = ()  # none is expected if this is empty, though rows may be unique by chance
    references: list = field(default_factory=list)  # of (columns, table, columns)

    def __len__(self):
        return len(next(iter(self.columns.values())))


class Database:
    """Its first table has the label."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.style = STYLES[seed % len(STYLES)]
        self.tables = []
        self.things = {}
        things = self.random.sample(THINGS, 4)
        for thing in things:
            self.add_things(thing, self.random.randint(30, 80))
        self.tables[0].columns["label"] = [row % 2 for row in range(len(self.tables[0]))]
        for place, thing in enumerate(things[1:], 1):
            pair = [thing, self.random.choice(things[:place])]
            self.random.shuffle(pair)
            self.random.choice([self.add_named, self.add_role, self.add_unnamed, self.add_link_table])(*pair)
        lookup = self.random.choice(LOOKUPS)
        self.add_things(lookup, self.random.randint(4, 8), decoys=0)
        self.add_named(self.random.choice(things), lookup)
        for add in (self.add_events, self.add_hierarchy, self.add_seasons):
            if self.random.random() < 0.6:
                add(self.random.choice(things))

    def table_name(self, thing):
        plural = thing[:-1] + "ies" if thing.endswith("y") else thing + "s"
        return {"pascal": thing.title(), "prefixed": f"app_{thing}", "glued": thing}.get(self.style, plural)

    def id_name(self, *words):
        pascal = "".join(map(str.title, words))
        spellings = {"camel": pascal[0].lower() + pascal[1:] + "Id", "pascal": pascal + "ID"}
        return (spellings | {"glued": "_".join(words) + "id"}).get(self.style, "_".join(words) + "_id")

    def add_things(self, thing, count, decoys=3):
        key = "id" if self.style in ("id", "prefixed") else self.id_name(thing)
        ids = list(range(1, count + 1))
        if self.random.random() < 0.3:
            ids = [f"{thing[:4]}{number}" for number in ids]
        columns = {key: ids, "name": [f"{thing} no {number}" for number in range(count)]}
        for decoy in self.random.sample(DECOYS, decoys):
            columns[decoy] = self.some(range(1, self.random.randint(5, 60)), count)
        self.things[thing] = Table(self.table_name(thing), columns, (key,))
        self.tables.append(self.things[thing])

    def some(self, values, count):
        return self.random.choices(values, k=count)

    def ids(self, thing):
        table = self.things[thing]
        return table.columns[table.key[0]]

    def refer(self, table, column, thing, values):
        table.columns[column] = values
        table.references.append(((column,), self.things[thing].name, self.things[thing].key))

    def add_column(self, child, column, parent):
        table = self.things[child]
        values = self.some(self.ids(parent), len(table))
        values[-1] = self.random.choice([values[-1], None])
        self.refer(table, column, parent, values)

    def add_named(self, child, parent):
        self.add_column(child, self.id_name(parent), parent)

    def add_role(self, child, parent):
        self.add_column(child, self.id_name("preferred", parent), parent)

    def add_unnamed(self, child, parent):
        free = [name for name in UNNAMED if name not in self.things[child].columns]
        self.add_column(child, self.random.choice(free), parent)

    def add_hierarchy(self, thing):
        ids = self.ids(thing)
        above = [None, *(self.random.choice(ids[:row]) for row in range(1, len(ids)))]
        self.refer(self.things[thing], self.id_name("parent"), thing, above)

    def add_link_table(self, one, other):
        pairs = sorted(set(zip(self.some(self.ids(one), 150), self.some(self.ids(other), 150), strict=True)))
        table = Table(self.table_name(f"{one}_{other}"), {}, (self.id_name(one), self.id_name(other)))
        for column, thing, values in zip(table.key, (one, other), zip(*pairs, strict=True), strict=True):
            self.refer(table, column, thing, list(values))
        self.tables.append(table)

    def add_events(self, thing):
        days = [f"2024-03-{day:02}" for day in range(1, 9)]
        columns = {"day": self.some(days, 200), "amount": self.some(range(1, 40), 200), "tip": self.some([0.5, 2], 200)}
        self.tables.append(Table(self.table_name("payment"), columns))
        self.refer(self.tables[-1], self.id_name(thing), thing, self.some(self.ids(thing), 200))

    def add_seasons(self, thing):
        """A table with a key of two columns, and another that refers to it."""
        key = (self.id_name(thing), "year")
        rows = [(one, year) for one in self.ids(thing) for year in self.random.sample(range(2001, 2009), 3)]
        for name, chosen in (("budget", rows), ("expense", self.some(rows, 200))):
            table = Table(self.table_name(name), {})
            self.refer(table, key[0], thing, [one for one, _ in chosen])
            table.columns["year"] = [year for _, year in chosen]
            table.columns |= {measure: self.some(range(1, 50), len(chosen)) for measure in ("cost", "size")}
            self.tables.append(table)
        self.tables[-2].key = key
        self.tables[-1].references.append((key, self.tables[-2].name, key))


def save_csv(tables, folder, suffix=".csv", opener=open, delimiter=","):
    for table in tables:
        with opener(folder / f"{table.name}{suffix}", "wt", newline="") as file:
            rows = zip(*table.columns.values(), strict=True)
            csv.writer(file, delimiter=delimiter).writerows([table.columns, *rows])
    return folder


def save_compressed(tables, folder):
    return save_csv(tables, folder, ".tsv.gz", gzip.open, "\t")


def save_parquet(tables, folder):
    save_csv(tables, folder)
    with duckdb.connect() as connection:
        for file in list(folder.glob("*.csv")):
            connection.read_csv(str(file), header=True).write_parquet(str(file.with_suffix(".parquet")))
            file.unlink()
    return folder


def save_duckdb(tables, folder):
    save_csv(tables, folder)
    with duckdb.connect(folder / "all.duckdb") as connection:
        for file in list(folder.glob("*.csv")):
            connection.read_csv(str(file), header=True).create(file.stem)
            file.unlink()
    return folder / "all.duckdb"


def save_workbook(tables, folder):
    book = openpyxl.Workbook(write_only=True)
    for table in tables:
        sheet = book.create_sheet(table.name)
        for row in [list(table.columns), *zip(*table.columns.values(), strict=True)]:
            sheet.append(row)
    book.save(folder / "all.xlsx")
    return folder


def save_sqlite(tables, folder, declared=False):
    with closing(sqlite3.connect(folder / "all.db")) as connection, connection:
        for table in tables:
            parts = list(table.columns)
            if declared and table.key:
                parts.append(f"PRIMARY KEY ({', '.join(table.key)})")
            for columns, other, to in table.references if declared else ():
                parts.append(f"FOREIGN KEY ({', '.join(columns)}) REFERENCES {other} ({', '.join(to)})")
            connection.execute(f"CREATE TABLE {table.name} ({', '.join(parts)})")
            marks = ", ".join("?" * len(table.columns))
            rows = zip(*table.columns.values(), strict=True)
            connection.executemany(f"INSERT INTO {table.name} VALUES ({marks})", rows)
    return folder / "all.db"


def save_declared_sqlite(tables, folder):
    return save_sqlite(tables, folder, declared=True)


SAVERS = [save_csv, save_compressed, save_parquet, save_duckdb, save_workbook, save_sqlite, save_declared_sqlite]
