"""Each kind of source gives the same tables, and whatever is not read is named."""

import bz2
import gzip
import lzma
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime

import duckdb
import openpyxl
import pytest
from support import write_files

from gleaner.errors import InputError
from gleaner.prepare.loading import is_database, load_task
from gleaner.tables.sources.archives import zstd
from gleaner.tables.sources.opening import list_folder, read_all
from gleaner.tables.sources.source import Context, Source
from gleaner.tables.sources.url import path_or_url
from gleaner.tables.staging import open_stage
from gleaner.tables.table import ForeignKey

PETS = "pet,kg\nrex,30\nmog,4\n"
CELLS = {"pet": ["rex", "mog"], "kg": ["30", "4"]}
GOOD = "pet,label\nrex,1\nmog,0\n"


def read(path, megabytes=100):
    """The tables by name, and what was passed over."""
    passed = []
    with open_stage() as stage:
        context = Context(stage, megabytes, lambda file, reason: passed.append(file))
        tables = read_all(context, [Source(source, str(source)) for source in list_folder(path)[0]])
        return {table.name: table for table in tables}, passed


def cells(table):
    return {column.name: column.row_texts() for column in table.columns}


def read_text(folder, text, name="t.csv"):
    (folder / name).write_bytes(text.encode())
    return read(folder / name)[0]["t"]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


TEXTS = {
    "mixed line ends": ("pet,kg\r\nrex,30\rmog,4\n", CELLS),
    "a stated separator": ("sep=:\npet:kg\nrex:30\nmog:4", CELLS),
    "titles": ("Pets, by weight\nSaved on:,2024-01-02\n\n" + PETS, CELLS),
    "a break in the header": ('pet,"body\nweight"\nrex,30\n', {"pet": ["rex"], "body_weight": ["30"]}),
    "long names": ("pet;weight in whole kg\nrex;3,5\n", {"pet": ["rex"], "weight_in_whole_kg": ["3,5"]}),
    "double spacing": (
        "pet,date of birth\n\nrex,May\n\nmog,June\n\ntib,May\n",
        {"pet": ["rex", "mog", "tib"], "date_of_birth": ["May", "June", "May"]},
    ),
    "one column": ("name of pet\nrex\nmog\n", {"name_of_pet": ["rex", "mog"]}),
    "stray quotes": ('a\tb\n1\t"Weird\n2\tx\n3\t12"\n', {"a": ["1", "2", "3"], "b": ['"Weird', "x", '12"']}),
    "true quotes": ('a\tb\n1\t"x\ny"\n2\t"""z"""\n', {"a": ["1", "2"], "b": ["x\ny", '"z"']}),
    "bars in cells": ("a,b\n1,x|y|z\n2,x|y|z\n", {"a": ["1", "2"], "b": ["x|y|z"] * 2}),
    "no rows": ("a,b\n", {"a": [], "b": []}),
}


@pytest.mark.parametrize(("text", "expected"), TEXTS.values(), ids=TEXTS)
def test_delimited_text(tmp_path, text, expected):
    assert cells(read_text(tmp_path, text)) == expected


def test_a_long_cell_is_whole_and_later_rows_keep_their_lines(tmp_path):
    table = read_text(tmp_path, f'a,b\n1,"{"x" * 3_000_000}\ny"\n\n2,z\n')
    assert list(map(len, table["b"].texts)) == [3_000_002, 1]
    assert table.row_lines().tolist() == [2, 5]


@pytest.mark.parametrize("row", ["tib", "tib,1,2"])
def test_a_ragged_row_is_refused_however_many_empty_rows_come_first(tmp_path, row):
    with pytest.raises(InputError, match=r"t\.csv:2004: this row does not fit"):
        read_text(tmp_path, PETS + " \n" * 2000 + row)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_compressed_files(tmp_path, suffix, module):
    path = tmp_path / f"Pets.csv.{suffix}"
    path.write_bytes(module.compress(PETS.encode()))
    assert cells(read(tmp_path)[0]["pets"]) == CELLS
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(tmp_path)


def test_the_limit_bounds_what_an_archive_expands_to(tmp_path):
    text = PETS + "rex,30\n" * 200_000
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    for path in (tmp_path / "a.csv.gz", zipped(tmp_path / "b.zip", {"b.csv": text})):
        with pytest.raises(InputError, match="expands to more than the limit of 1 MB"):
            load_task(path, overrides=[("megabytes", "1")])


def test_a_zipped_folder(tmp_path):
    members = {"db/pets.csv": PETS, "db/good.txt": GOOD, "db/x.json": "{}", "__MACOSX/db/._pets.csv": "\0"}
    tables, passed = read(zipped(tmp_path / "all.zip", members))
    assert (sorted(tables), cells(tables["pets"])) == (["good", "pets"], CELLS)
    assert passed == [str(tmp_path / "all.zip/db/x.json")]


def test_all_that_is_not_read_is_named(tmp_path):
    others = {"notes.txt": "Hello, all of you.\nThese are pets, mostly.\n", "facts.dat": "p(a,b).\np(b,c).\n"}
    others |= {"more.json": "[]", "old/pets.csv": PETS}
    quiet = {"README.txt": "name,meaning\nkg,weight\n", "LICENSE": "MIT"}
    write_files(tmp_path, {"good.csv": GOOD, "pets.psv": PETS.replace(",", "|"), **others, **quiet})
    zipped(tmp_path / "all.zip", {"good.csv": GOOD})
    task, _ = load_task(tmp_path)
    assert {table.name for table in task.schema.tables} == {"good", "pets"}
    named = {found.file.removeprefix(f"{tmp_path}/") for found in task.diagnostics if "not read" in found.message}
    assert named == {"notes.txt", "facts.dat", "more.json", "old", "all.zip/good.csv"}


@pytest.mark.parametrize("name", ["train.txt", "task.b", "train_pos.txt"])
def test_tasks_of_other_formats_are_not_taken_for_tables(tmp_path, name):
    assert not is_database(write_files(tmp_path, {name: "a\tr\tb\nb\tr\tc\n", "pets.txt": PETS}))


def test_parquet_keeps_its_types(tmp_path):
    duckdb.sql(
        "select '007' as code, true as flag, 1.250::decimal(5, 3) as price, [1, 2] as list, "
        "timestamptz '2024-01-31 23:30:00-02' as moment"
    ).to_parquet(str(tmp_path / "t.parquet"))
    table = read(tmp_path)[0]["t"]
    assert [column.declared for column in table.columns] == ["text", None, "number", "text", "date"]
    assert [column.texts[0] for column in table.columns] == ["007", "true", "1.250", "[1, 2]", "2024-02-01 01:30:00"]


def test_a_partitioned_folder_is_one_table(tmp_path):
    rows = "from (values (1, 'a/b [c]'), (2, 'z'), (3, null)) as t(id, city)"
    duckdb.execute(f"copy ({rows}) to '{tmp_path}/sales' (format parquet, partition_by city)")
    for path in (tmp_path, tmp_path / "sales"):
        found = cells(read(path)[0]["sales"])
        assert dict(zip(found["id"], found["city"], strict=True)) == {"1": "a/b [c]", "2": "z", "3": ""}


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Our Pets")
    rows = [["All pets"], [], ["id", "born", "code", "owner"], [1, date(2020, 2, 1), "007", "ida"]]
    for row in [*rows, [2, datetime(2021, 3, 4, 9, 30), "8"]]:
        sheet.append([None, *row])
    sheet.merge_cells("E4:E5")
    book.create_sheet("Secret").sheet_state = "hidden"
    book.save(tmp_path / "one.xlsx")
    tables, passed = read(tmp_path / "one.xlsx")
    born = ["2020-02-01", "2021-03-04 09:30:00"]
    assert cells(tables["one"]) == {"id": ["1", "2"], "born": born, "code": ["007", "8"], "owner": ["ida", "ida"]}
    assert (tables["one"].row_lines().tolist(), passed) == ([4, 5], [f"{tmp_path}/one.xlsx (Secret)"])
    book.create_sheet("Vets").append(["id", "name"])
    book.save(tmp_path / "two.xlsx")
    assert list(read(tmp_path / "two.xlsx")[0]) == ["our_pets", "vets"]


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_a_database_file_brings_its_keys_types_and_views(tmp_path, connect):
    path = tmp_path / "shop.db"
    with closing(connect(str(path))) as database:
        for statement in (
            "create table Shops (town text, no integer, primary key (town, no))",
            "create table sales (code text, t text, n integer, foreign key (t, n) references Shops (town, no))",
            "insert into Shops values ('ely', 1)",
            "insert into sales values ('007', 'ely', 1)",
            "create view codes as select code from sales",
            "create table gone (a integer)",
            "create view broken as select a from gone",
            "drop table gone",
        ):
            database.execute(statement)
        database.commit()
    before = path.read_bytes()
    tables, passed = read(path)
    assert tables["shops"].primary_key == ("town", "no")
    assert tables["sales"].foreign_keys == [ForeignKey(("t", "n"), "shops", ("town", "no"))]
    assert [column.declared for column in tables["sales"].columns] == ["text", "text", "number"]
    assert (cells(tables["codes"]), passed) == ({"code": ["007"]}, [f"{path} (broken)"])
    assert path.read_bytes() == before


def test_a_view_in_a_duckdb_file_reads_no_other_file(tmp_path):
    write_files(tmp_path, {"pets.csv": PETS})
    with duckdb.connect(str(tmp_path / "a.duckdb")) as database:
        database.execute(f"create view outside as from '{tmp_path}/pets.csv'")
    assert read(tmp_path / "a.duckdb") == ({}, [f"{tmp_path}/a.duckdb (outside)"])


@pytest.mark.parametrize(
    "url",
    ["postgres://u:secret@h:5/db", "postgresql+psycopg2://u@h:5/db?password=se@cret", "postgresql://u:se?cret@h:5/db"],
)
def test_a_url_prints_without_its_password(url):
    assert str(path_or_url(url)) == "postgresql://h:5/db"


@pytest.mark.parametrize(
    "url",
    ["postgresql://u:se@cret@h/db", "postgresql://u:se/cret@h/db", "mysql://u:secret@h/db", "host=h password=secret"],
)
def test_a_url_that_is_refused_is_not_repeated(url):
    with pytest.raises(InputError, match="must have the form") as refusal:
        path_or_url(url)
    assert "cret" not in str(refusal.value)


@pytest.mark.slow
def test_no_row_is_lost_from_a_file_of_several_buffers(tmp_path):
    with (tmp_path / "t.csv").open("w") as file:
        file.write("id,text\n")
        file.writelines(f'{number},"{"a," * 200}"\n' for number in range(320_000))
    assert len(read(tmp_path, megabytes=200)[0]["t"]) == 320_000


def test_numbers_in_the_spellings_of_accountants_and_wide_keyboards(tmp_path):
    table = read_text(tmp_path, "n,m\n7.75-,1\n(2.5),1\n\uff11\uff12\uff0e\uff15,1\n\N{MINUS SIGN}3,1\n")
    assert table["n"].read_as("decimal point").tolist() == [-7.75, -2.5, 12.5, -3]


def test_a_row_of_units_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"pets\.csv:2: this row looks like units"):
        load_task(write_files(tmp_path, {"good.csv": GOOD, "pets.csv": "pet,weight\n,kg\nrex,30\nmog,4\n"}))
