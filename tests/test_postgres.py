"""Reading from a real PostgreSQL server, which listens only on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest

import gleaner
from gleaner.tables.sources.postgres import read_postgres
from gleaner.tables.sources.source import Context
from gleaner.tables.sources.url import DatabaseUrl
from gleaner.tables.staging import open_stage
from gleaner.tables.table import ForeignKey

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.slow

PASSWORD = "hush@hush/7"
TABLES = """
    create table "Towns" (id int primary key, size text);
    create table people (id int primary key, home int references "Towns", label boolean);
    insert into "Towns" select n, case when n % 2 = 0 then 'big' else 'small' end from generate_series(1, 6) n;
    insert into people select n, n % 6 + 1, n % 2 = 1 from generate_series(1, 40) n;
    create view big as select id from "Towns" where size = 'big';
    create schema other;
    create table other."odd ""name" (code text, price numeric, at timestamptz, list int[], "100%" money, note text);
    insert into other."odd ""name" values
        ('007', 1.250, '2024-01-31 23:30-02', '{1,2}', 1200, E'a,"b"\\r\\nc'),
        (null, null, null, null, null, null);
"""


@pytest.fixture(scope="module")
def socket_folder():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed. Run `make postgres`.")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        run("initdb", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-k {folder} -c listen_addresses='' -c fsync=off")
        try:
            execute(url_of(folder), TABLES)
            yield folder
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def url_of(folder, password=PASSWORD):
    return f"postgresql://ann:{quote(password, safe='')}@/postgres?host={folder}"


def execute(url, statements):
    with psycopg.connect(url) as server:
        server.execute(statements)


def read(url):
    passed = []
    with open_stage() as stage:
        tables = read_postgres(Context(stage, 100, lambda file, reason: passed.append(file)), DatabaseUrl(url))
        return {table.name: table for table in tables}, passed


def test_keys_and_views_are_read_and_other_schemas_are_named(socket_folder):
    tables, passed = read(url_of(socket_folder))
    assert {name: len(table) for name, table in tables.items()} == {"towns": 6, "people": 40, "big": 3}
    assert tables["people"].primary_key == ("id",)
    assert tables["people"].foreign_keys == [ForeignKey(("home",), "towns", ("id",))]
    assert passed == ['postgresql:///postgres (other.odd "name)']


def test_types_are_kept(socket_folder):
    table = read(url_of(socket_folder) + "&options=-csearch_path%3Dother")[0]["odd_name"]
    assert len(table) == 2
    assert [column.declared for column in table.columns] == ["text", "number", "date", "text", "number", "text"]
    assert [table[name].texts for name in ("code", "100", "note")] == [["007"], ["1200.00"], ['a,"b"\r\nc']]
    assert table["at"].read_as("day first").tolist() == [20240201.013]


def test_nothing_can_be_written(socket_folder):
    url = url_of(socket_folder)
    execute(url, "create schema w; create sequence w.counter; create view w.counts as select nextval('w.counter')")
    try:
        with pytest.raises(gleaner.InputError, match="read-only transaction"):
            read(url + "&options=-csearch_path%3Dw")
    finally:
        execute(url, "drop schema w cascade")


@pytest.mark.filterwarnings("ignore")
def test_a_change_is_seen_at_once(socket_folder):
    url = url_of(socket_folder)
    before = gleaner.load_task(url)
    execute(url, "update people set label = not label where id = 2")
    after = gleaner.load_task(url)
    assert abs(after.y.sum() - before.y.sum()) == 1
    assert after.digest != before.digest


@pytest.mark.parametrize("as_parameter", [False, True])
def test_the_password_is_never_printed_or_saved(cli, tmp_path, monkeypatch, socket_folder, as_parameter):
    monkeypatch.setenv("GLEANER_CACHE", str(tmp_path / "cache"))
    url = url_of(socket_folder)
    if as_parameter:
        url = f"postgresql:///postgres?host={socket_folder}&user=ann&password={quote(PASSWORD, safe='')}"
    model = tmp_path / "model.json"
    said = [
        cli.json("check", url),
        cli.json("learn", url, "--method", "boost", "-o", model),
        cli.json("predict", model, url, "-o", tmp_path / "scores.csv"),
        cli.json("cv", url, "--method", "boost", "--folds", "2", "-o", tmp_path / "cv"),
        cli.error("bottom", url.replace("%2F7", "%2F8")),
        cli.error("bottom", url.replace("%2F7", "%zz")),
        cli.error("predict", url, model),
    ]
    assert "password authentication failed" in said[4]
    assert "hush" not in str(said)
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"hush" in file.read_bytes()]
