"""Tables as people save them, and the modes that are inferred from them."""

import csv
import re
import sqlite3
from contextlib import closing

import duckdb
import pytest
from support import ROOT, SMALL, write_files

import gleaner
from gleaner.errors import InputError
from gleaner.formats.constants import Constants
from gleaner.logic.atoms import quote
from gleaner.logic.symbols import Symbols
from gleaner.prepare.loading import load_task, task_from_frames
from gleaner.prolog.worker import Worker

OWNS = "person,pet\nida,rex\nida,mog\njoe,fido\nkai,tib\n"
TABLES = {
    "owns.csv": OWNS,
    "dog.csv": "pet\nrex\nfido\n",
    "weight.csv": "pet,kg\nrex,30.5\nmog,4\nfido,12.25\ntib,\n",
    "walks.csv": "person,pet,label\nida,rex,1\njoe,fido,1\nida,mog,0\nkai,tib,0\nkai,rex,0\njoe,mog,0\n",
}


def content(task):
    facts = {str(p): list(task.background.source(p)) for p in task.background.facts}
    examples = list(zip(task.examples.texts(task.symbols), task.examples.labels, strict=True))
    return facts, examples, sorted(map(str, task.body_modes))


def frames(**tables):
    rows = {name: [line.split(",") for line in text.split()] for name, text in tables.items()}
    return {name: dict(zip(header, zip(*body, strict=True), strict=True)) for name, (header, *body) in rows.items()}


@pytest.fixture(scope="module")
def clean():
    task, _ = task_from_frames(frames(**{name[:-4]: text for name, text in TABLES.items()}))
    assert content(task)[0]["weight/2"] == ["weight(rex,30.5) .\n", "weight(mog,4) .\n", "weight(fido,12.25) .\n"]
    return content(task)


SPELLINGS = {
    "as typed": lambda text: text,
    "a spreadsheet abroad": lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs and spaces": lambda text: text.replace(",", " \t ").replace("\n", " \n\n"),
    "a title": lambda text: f"Our pets in 2026{',' * text.split()[0].count(',')}\nSaved on: Monday\n\n{text}",
    "capitals": lambda text: (
        text.split()[0].upper() + text[text.index("\n") :].replace(",1\n", ",Yes\n").replace(",0\n", ",FALSE\n")
    ),
    "an index": lambda text: "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.split())),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_is_the_same_however_it_is_saved(tmp_path, clean, spell):
    task, _ = load_task(write_files(tmp_path, {name.title(): spell(text) for name, text in TABLES.items()}))
    assert content(task) == clean


def test_parquet_and_sqlite(tmp_path, clean):
    write_files(tmp_path / "csv", TABLES)
    (tmp_path / "[parquet]").mkdir()
    with closing(sqlite3.connect(tmp_path / "pets.db")) as database:
        for name in TABLES:
            table = duckdb.read_csv(str(tmp_path / "csv" / name), header=True)
            table.to_parquet(str(tmp_path / "[parquet]" / f"{name[:-4]}.parquet"))
            database.execute(f'create table "{name[:-4]}"";--" ({",".join(table.columns)})')
            database.executemany(
                f'insert into "{name[:-4]}"";--" values ({",".join("?" * len(table.columns))})', table.fetchall()
            )
        database.commit()
    assert content(load_task(tmp_path / "[parquet]")[0]) == content(load_task(tmp_path / "pets.db")[0]) == clean


FAULTS = {
    "no header": ("owns.csv", OWNS.partition("\n")[2], "owns.csv:1: this first row looks like data"),
    "a comma in a cell": ("owns.csv", OWNS + "Lee, Jr,bo\n", "owns.csv:6: this row does not fit"),
    "a bad label": ("walks.csv", TABLES["walks.csv"] + "\nkai,mog,maybe\n", "walks.csv:9: the label 'maybe'"),
    "thousands": ("weight.csv", "pet;kg\nrex;1,250\nmog;4\n", "weight.csv:2: the kg '1,250'"),
    "not UTF-8": ("dog.csv", "pet\nléo\n".encode("latin-1"), "dog.csv: this is not UTF-8"),
    "two of a name": ("Dog.tsv", "pet\nbo\n", "Rename it"),
    "a cut-off file": ("more.parquet", "PAR1", "more.parquet: this is not a whole Parquet file"),
}


@pytest.mark.parametrize(("name", "text", "message"), FAULTS.values(), ids=FAULTS)
def test_a_doubtful_table_is_refused_with_the_cause(cli, tmp_path, name, text, message):
    assert message in cli.error("bottom", write_files(tmp_path, TABLES | {name: text}))


AWKWARD = [
    "007",
    "NA",
    "O'Neil, Pat",
    "1.10",
    "X",
    "a). :- halt. p(b",
    "=1+1",
    "'; drop table p;--",
    "[]",
    "-",
    "\\",
    "é\n日",
]


def test_cells_stay_text(cli, tmp_path):
    others = [[cell, 0] for cell in ("7", "null", "1.1", "x", "2")]
    for name, rows in (
        ("p", [["id"], *zip(AWKWARD)]),
        ("t", [["id", "label"], *([cell, 1] for cell in AWKWARD), *others]),
    ):
        with (tmp_path / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    named = [f"t({quote(cell)})" for cell in AWKWARD]
    assert cli.counts(tmp_path, "t(A) :- p(A)", *named) == [(len(AWKWARD), 0), *[(1, 0)] * len(named)]


def test_constants_are_spelt_as_prolog_spells_them():
    cells = [
        *AWKWARD,
        *map(chr, range(1, 128)),
        *(f"a{chr(code)}" for code in range(1, 200)),
        "{}",
        "_",
        "/*",
        "-0",
        "1e5",
    ]
    cells = [cell for cell in cells if not cell.isdigit() or cell == "007"]
    symbols = Symbols()
    ours = [symbols.texts[number] for number in Constants(symbols).typed(cells)]
    with Worker(trusted=False) as worker:
        assert ours == [cell for reply in worker.ask(f"echo([{','.join(map(quote, cells))}])") for cell in reply.cells]


def test_a_wide_table_gives_a_predicate_per_column():
    task, _ = task_from_frames(
        frames(
            students="id,name,year,club 1,ann,2,chess 2,bob,,chess 3,cy,1,go",
            courses="id,name,room,hours 1,art,r1,2 2,law,r1,3",
            takes="student_id,course_id,grade,term 1,1,a,t1 1,2,b,t1 2,1,a,t2 3,2,b,t2",
            tutors="student_id,label,group 1,yes,x 2,no,x 3,no,y",
        )
    )
    facts, _, modes = content(task)
    assert facts["year/2"] == ["year(1,2) .\n", "year(3,1) .\n"]
    assert {"students_name/2", "courses_name/2", "takes/2", "grade/3"} <= set(facts)
    assert {"takes(+student,-course)", "grade(+student,-course,#grade)", "room(+course,#room)"} <= set(modes)
    assert task.examples.groups.tolist() == [1, 1, 2]


def test_a_wide_table_is_keyed_by_the_column_that_other_tables_share():
    task, _ = task_from_frames(frames(pets="kg,age,kind,name 3.5,1,cat,mog 30.5,2,dog,rex", t="pet,label rex,1 mog,0"))
    assert content(task)[0]["kind/2"] == ["kind(mog,cat) .\n", "kind(rex,dog) .\n"]


def test_likely_slips_in_cells_are_warned_of(cli, tmp_path):
    said = cli.run("check", write_files(tmp_path, TABLES | {"owns.csv": OWNS + "IDA,bo\nTotal,5\n"})).stdout
    assert "owns.csv: 'IDA' and ida are two different values" in said and "owns.csv:7: this last row" in said


def test_a_last_row_that_adds_up_the_others_is_left_out():
    pets = "name,kg mog,3 rex,30 bo,4.5 Total,37.5"
    task, _ = task_from_frames(frames(pets=pets, t="pet,label rex,1 mog,0"))
    assert max(map(len, task.background.facts.values())) == 3


def test_dates_that_are_counted_in_days_are_warned_of(cli, tmp_path):
    visits = "pet,visit_date,fee\nrex,45301,45000\nmog,45322,46000\nrex,45400,45500\n"
    said = cli.run("check", write_files(tmp_path, TABLES | {"visits.csv": visits})).stdout
    assert "visit_date looks like dates that are counted in days since 1900" in said and "fee looks" not in said


def test_a_column_can_be_the_target():
    task, _ = task_from_frames(frames(pets="name,kind,tame mog,cat,no rex,dog,yes"), "tame")
    assert content(task)[1] == [("tame(mog)", False), ("tame(rex)", True)] and "kind/2" in content(task)[0]


def test_an_interval_of_a_column_is_learned_and_applied_to_new_tables(cli, tmp_path):
    def tables(weights):
        return {"weight.csv": "item,kg\n" + "".join(f"i{n},{kg}\n" for n, kg in enumerate(weights))}

    labels = "item,label\n" + "".join(f"i{n},{int(3 <= n < 8)}\n" for n in range(12))
    folder = write_files(tmp_path / "old", tables(n + 0.5 for n in range(12)) | {"t.csv": labels})
    cli.run("learn", folder, "-o", tmp_path / "m.json", "--seeds", 5, "--clauses", 500)
    assert cli.json("evaluate", tmp_path / "m.json", folder)["aurpc"] == 1
    new = write_files(tmp_path / "new", tables([1.25, 5.75, 20]))
    write_files(tmp_path, {"some.csv": "item\ni0\ni1\ni2\n"})
    best, second, _ = cli.json("predict", tmp_path / "m.json", new, "--examples", tmp_path / "some.csv")["predictions"]
    assert best["example"] == "t(i1)" and best["score"] > second["score"]


def test_modes_beside_the_tables_replace_the_inferred_ones(cli, tmp_path):
    folder = write_files(tmp_path / "task", TABLES)
    modes = cli.json("check", folder)["modes"]
    (folder / "modes.b").write_text(f"{modes}:- modeb(1,big(+pet)).\nbig(P) :- weight(P,W), W > 10.\n")
    assert cli.json("check", folder)["modes"] == f"{modes}:- modeb(1,big(+pet)).\n"
    cli.run("learn", folder, "-o", tmp_path / "m.json", *SMALL)
    for _ in range(2):
        cli.run("predict", tmp_path / "m.json", folder, "-o", folder / "ranked.csv")
    assert cli.json("check", folder)["facts"] == 9


def shop(orders, late=True):
    """`Orders` has three columns beside its labels, and `Lines` a key of two unless there is one line per order."""
    rows = [f"{n},c{n % 2},{n % 7}.50" + f",{'Yes' if n % 2 and n % 3 else 'No'}" * late for n in orders]
    lines = [f"{n},p{product},{'frozen' if n % 3 else 'dry'},2" for n in orders for product in range(1, 2 + (n < 100))]
    return {
        "Orders.csv": "\n".join(["Order ID,Carrier,Weight" + ",Late" * late, *rows]),
        "Lines.csv": "\n".join(["Order ID,Product ID,Packing,Weight", *lines]),
    }


def test_new_tables_without_labels_are_read_as_the_models_were(cli, tmp_path):
    old, model = write_files(tmp_path / "old", shop(range(1, 61))), tmp_path / "m.json"
    assert "A column of labels will do too: late." in cli.error("learn", old, "-o", model)
    cli.run("learn", old, "--target", "late", "-o", model, *SMALL)
    new = write_files(tmp_path / "new", shop(range(101, 107), late=False))
    assert "no row has a label" in cli.error("evaluate", model, new)
    for which in ([], ["--unlabelled"], ["--examples", new / "Orders.csv"]):
        assert "no facts" not in cli.run("predict", model, new, *which).stderr
        ranked = cli.json("predict", model, new, *which)["predictions"]
        assert len(ranked) == 6
        assert {row["example"] for row in ranked if row["probability"] > 0.5} == {"late(101)", "late(103)"}
    assert "Is it the model's data?" in cli.error("predict", model, write_files(tmp_path / "x", TABLES), "--unlabelled")


def test_a_table_of_examples_goes_by_its_header_and_is_checked(cli, tmp_path):
    folder, model = write_files(tmp_path / "task", TABLES), tmp_path / "m.json"
    cli.run("learn", folder, "-o", model, *SMALL)
    write_files(tmp_path, {"some.csv": "Pet,Note,Person\nrex,,ida\nrexx,new,joe\n"})
    result = cli.run("predict", model, folder, "--examples", tmp_path / "some.csv")
    assert "walks(ida,rex)" in result.stdout
    assert "some.csv:3: walks(joe,rexx) has rexx, which no fact mentions. Did you mean rex?" in result.stderr


def test_a_decimal_in_a_table_of_examples_is_the_number_that_it_is_in_the_task(cli, tmp_path):
    doses = "dog,dose,label\n" + "".join(f"rex,{n}.50,{int(n > 3)}\n" for n in range(8))
    folder, model = write_files(tmp_path / "task", {"harms.csv": doses, "old.csv": "dog\nrex\n"}), tmp_path / "m.json"
    cli.run("learn", folder, "-o", model, *SMALL)
    listed = cli.json("predict", model, folder, "--examples", folder / "harms.csv")
    assert listed == cli.json("predict", model, folder)


def test_numbers_of_one_name_are_compared_across_tables():
    tables = {"tongue": "bee,mm b1,2.5 b2,4.5 b3,6.5", "tube": "plant,mm p1,3.5 p2,4.5 p3,1.5"}
    task, _ = task_from_frames(frames(**tables, visits="bee,plant b1,p3 b2,p1 b3,p2"), "visits")
    assert "gteq(+mm,+mm)" in content(task)[2]


def reversed_columns(text):
    return "".join(",".join(line.split(",")[::-1]) + "\n" for line in text.splitlines())


@pytest.fixture(scope="module")
def workshop(cli, tmp_path_factory):
    """Its tables, a model of them, and the model's ranking."""
    model, folder = tmp_path_factory.mktemp("workshop") / "m.json", ROOT / "data/workshop"
    cli.run("learn", folder, "--target", "mentors", "-o", model, *SMALL)
    tables = {path.name: path.read_text() for path in folder.glob("*.csv")}
    return tables, model, cli.json("evaluate", model, folder)


@pytest.mark.parametrize("table", ["mentors.csv", "works_on.csv", "people.csv"])
@pytest.mark.parametrize(
    "change",
    [
        reversed_columns,
        lambda text: "".join(f"{n or 'id'},{line}\n" for n, line in enumerate(text.splitlines())),
    ],
    ids=["reordered", "numbered"],
)
def test_the_columns_of_new_tables_go_by_their_names(cli, tmp_path, workshop, table, change):
    tables, model, expected = workshop
    assert cli.json("evaluate", model, write_files(tmp_path, tables | {table: change(tables[table])})) == expected


@pytest.mark.parametrize(
    ("pattern", "replacement", "said"),
    [
        (",years,", ",shoe_size,", "people.csv:1: the model uses the column years, which people lacks. If shoe_size"),
        (r",(\d+),", r",\1 yr,", "people.csv:2: the years '14 yr' is not a number"),
    ],
)
def test_new_tables_that_lack_what_the_model_uses_are_refused(cli, tmp_path, workshop, pattern, replacement, said):
    tables, model, _ = workshop
    folder = write_files(tmp_path, tables | {"people.csv": re.sub(pattern, replacement, tables["people.csv"])})
    assert said in cli.error("evaluate", model, folder)


def test_values_of_new_tables_match_in_any_letter_case(cli, tmp_path, workshop):
    tables, model, expected = workshop
    changed = {
        "people.csv": tables["people.csv"].replace(",late", ",LATE"),
        "works_on.csv": tables["works_on.csv"].title(),
    }
    assert cli.json("evaluate", model, write_files(tmp_path, tables | changed)) == expected


def test_suggestions_name_an_argument_by_its_column(cli, workshop):
    assert "seems to lack a link as apprentice" in cli.run("suggest", workshop[1], ROOT / "data/workshop").stdout


def test_tables_that_were_loaded_without_the_model_are_read_by_its_schema(tmp_path, workshop):
    tables, model, expected = workshop
    write_files(tmp_path, tables | {"works_on.csv": reversed_columns(tables["works_on.csv"])})
    assert (
        gleaner.evaluate(gleaner.load_model(model), gleaner.load_task(tmp_path, "mentors")).aurpc == expected["aurpc"]
    )


def test_examples_go_by_the_columns_of_the_targets_table_even_without_it(cli, tmp_path, workshop):
    tables, model, _ = workshop
    folder = write_files(tmp_path / "new", {name: tables[name] for name in ("people.csv", "works_on.csv")})
    write_files(tmp_path, {"some.csv": "Apprentice,Note,Mentor\ndev_w1,,hana_w1\n", "bare.csv": "hana_w1,dev_w1\n"})
    assert "mentors(hana_w1,dev_w1)" in cli.run("predict", model, folder, "--examples", tmp_path / "some.csv").stdout
    data = gleaner.load_task(folder, labelled=False, model=gleaner.load_model(model))
    assert data.with_examples({"Apprentice": ["dev_w1"], "Mentor": ["hana_w1"]}).X.tolist() == [["hana_w1", "dev_w1"]]
    with pytest.raises(InputError, match=r"bare\.csv:1: this first row looks like data"):
        gleaner.load_task(ROOT / "data/workshop", "mentors", unlabelled=tmp_path / "bare.csv")


def test_an_id_that_tells_007_from_7_is_text_in_which_na_is_a_name():
    named = ["007", "NA", "O'Neil, Pat"]
    tables = {"p": {"id": named}, "t": {"id": [*named, "7", "null"], "label": [1, 1, 1, 0, 0]}}
    assert gleaner.from_frames(tables, "t").X[:, 0].tolist() == ["'007'", "'NA'", "'O\\'Neil, Pat'", "7", "null"]
