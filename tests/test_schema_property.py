"""The inferred schema of a random database is the true one, or Gleaner asks and the true answer is on offer."""

import re

import pytest
from databases import SAVERS, UNNAMED, Database, save_csv

from gleaner.database.files import FORMAT
from gleaner.database.statements import reference_text, schema_text, statement
from gleaner.errors import InputError
from gleaner.formats.request import Request
from gleaner.tables.schema import Reference


def read_schema(path):
    return FORMAT.read(FORMAT.find(path), Request()).schema


def true_references(database):
    return {
        (table.name.lower(), Reference(tuple(map(str.lower, columns)), other.lower(), tuple(map(str.lower, to))))
        for table in database.tables
        for columns, other, to in table.references
    }


def answered_truly(database, path, schema_file):
    """The schema, once each question has its true answer, and the columns that were asked about."""
    truth = {(table, reference.columns): reference_text(reference) for table, reference in true_references(database)}
    asked = []
    while True:
        try:
            return read_schema(path), asked
        except InputError as error:
            questions = re.findall(r'^ +(\w+)\.references\.(\w+) = "none"', str(error), re.MULTILINE)
            assert questions, error
            assert set(questions).isdisjoint(asked), error
            asked += questions
            lines = [statement(t, "references", column, truth.get((t, (column,)), "none")) for t, column in questions]
            assert all(line in str(error) for line in lines), (lines, error)
            with schema_file.open("a") as file:
                print(*lines, sep="\n", file=file)


def check_database(seed, save, folder):
    database = Database(seed)
    path = save(database.tables, folder)
    schema, asked = answered_truly(database, path, folder / "schema.toml")
    found = {(table.name, reference) for table in schema.tables for reference in table.references}
    assert found == true_references(database)
    for table in (table for table in database.tables if table.key):
        assert schema[table.name.lower()].key == tuple(map(str.lower, table.key))
    has_unnamed = any(name in UNNAMED for table in database.tables for name in table.columns)
    assert has_unnamed or not asked
    (folder / "schema.toml").write_text(schema_text(schema))
    assert read_schema(path) == schema


@pytest.mark.parametrize("seed", range(3))
def test_the_schema_is_right_or_asked_about(seed, tmp_path):
    check_database(seed, save_csv, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10, 52))
def test_the_schema_of_many_databases_in_each_source(seed, tmp_path):
    check_database(seed, SAVERS[seed // 6 % len(SAVERS)], tmp_path)
