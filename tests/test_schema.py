"""How a schema is inferred, stated, shown and written, on small tables."""

import re

import pytest
from databases import Table, save_csv
from test_schema_property import read_schema

import gleaner
from gleaner.checks.schema_words import schema_in_words
from gleaner.database.statements import reference_text
from gleaner.errors import InputError

IDS = list(range(1, 21))
CYCLE = [number * 7 % 20 + 1 for number in IDS]
WORDS = [f"w{number}" for number in IDS]


def wide(**columns):
    rows = len(next(iter(columns.values())))
    return columns | {"weight": [row + 0.5 for row in range(rows)], "shade": ["dark"] * rows, "lit": ["no"] * rows}


def labelled(**columns):
    return wide(**columns) | {"label": [number % 2 for number in IDS]}


def saved(folder, **tables):
    return save_csv([Table(name, columns) for name, columns in tables.items()], folder)


def references(folder):
    tables = read_schema(folder).tables
    return {f"{t.name}.{', '.join(r.columns)} {reference_text(r)}" for t in tables for r in t.references}


def test_like_named_parents_stay_in_their_own_tables(tmp_path):
    parents = [None, *(number // 2 for number in IDS[1:])]
    saved(tmp_path, posts=labelled(id=IDS, parent_id=parents), topics=wide(id=[*IDS, 21], parent_id=[*parents, 3]))
    assert references(tmp_path) == {"posts.parent_id posts.id", "topics.parent_id topics.id"}


def test_a_count_does_not_refer_to_the_table_that_it_counts(tmp_path):
    saved(tmp_path, posts=labelled(id=IDS, comments=CYCLE), comments=wide(id=IDS, post_id=CYCLE))
    assert references(tmp_path) == {"comments.post_id posts.id"}


def test_attributes_that_meet_by_chance_are_not_joined(tmp_path):
    saved(tmp_path, staff=labelled(id=IDS, surname=WORDS), guests=wide(id=[1, 2, 3], surname=["w1", "lee", "kim"]))
    assert references(tmp_path) == set()


def test_a_table_is_found_without_the_words_that_both_tables_have(tmp_path):
    saved(tmp_path, orders=labelled(id=IDS, type_id=[1, 2] * 10), order_types=wide(id=[1, 2, 3]))
    assert references(tmp_path) == {"orders.type_id order_types.id"}


def test_a_key_of_two_columns_is_referred_to_under_other_names(tmp_path):
    teams = {"team_id": ["ash", "elm", "oak", "yew"] * 5, "year": [2000 + row // 4 for row in range(20)]}
    finals = wide(year=[2000, 2001, 2002], winner_team_id=["oak", "oak", "elm"])
    saved(tmp_path, teams=labelled(**teams), finals=finals)
    assert "finals.winner_team_id, year teams.team_id, year" in references(tmp_path)


DOUBTS = {
    "a role": {"orders": labelled(id=IDS, owner_id=CYCLE), "people": wide(id=[*IDS, 21])},
    "the only way to a table": {"visits": labelled(id=IDS, doctor=CYCLE), "staff": wide(staff_id=[*IDS, 21])},
    "ids numbered alike": {"products": labelled(product_id=WORDS), "projects": wide(project_id=[*WORDS, "w21"])},
    "a name with few values": {"orders": labelled(id=IDS, shop_id=[1, 40, 41, 42] * 5), "shops": wide(id=[*IDS, 21])},
    "letters": {"pupils": labelled(id=IDS, grade=list("ABCD") * 5), "blocks": wide(block=list("ABCDE"))},
    "a date": {"orders": labelled(id=IDS, placed=["01/02/2024", "03/04/2024"] * 10)},
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_each_line_of_a_question_settles_it_even_under_a_heading(doubt, tmp_path):
    saved(tmp_path, **DOUBTS[doubt])
    with pytest.raises(InputError, match="Add one of these lines") as question:
        read_schema(tmp_path)
    lines = re.findall(r"^    (.*)", str(question.value), re.MULTILINE)
    schemas = set()
    for line in lines:
        (tmp_path / "schema.toml").write_text(f"[{next(iter(DOUBTS[doubt]))}.kinds]\nshade = 'category'\n{line}\n")
        schemas.add(repr(read_schema(tmp_path)))
    assert len(schemas) == len(lines) > 1


def test_the_words_are_few_for_many_columns(tmp_path):
    measures = {f"m{number}": ["NA", *CYCLE[1:]] for number in range(30)}
    text = schema_in_words(read_schema(saved(tmp_path, parts=labelled(id=IDS, batch_id=[90, 91] * 10, **measures))))
    assert text.startswith("parts: 20 rows, key id\n  identifiers that refer to nothing: batch_id\n")
    assert "m11 and 19 more" in text
    assert "missing values: 'NA' in m0" in text
    assert text.endswith("Predicted: label, for each id of parts.")


def test_a_written_schema_replaces_no_file_and_serves_other_examples(tmp_path):
    (folder := tmp_path / "db").mkdir()
    saved(folder, people=wide(person=WORDS))
    examples = {"person": WORDS, "label": [0, 1] * 10}
    saved(tmp_path, leaves=examples, returns=examples)
    file = folder / "schema.toml"
    first = gleaner.check(folder, examples=tmp_path / "leaves.csv", write_schema=file)
    assert first.figures["schema"]["tables"][0]["rows"] == 20
    text = file.read_text()
    second = gleaner.check(folder, examples=tmp_path / "returns.csv", write_schema=file)
    assert ["is there already" in error.message for error in second.errors] == [True]
    assert file.read_text() == text


@pytest.mark.slow
def test_a_written_task_has_the_same_facts_and_learns(tmp_path):
    (folder := tmp_path / "db").mkdir()
    days = [f"2024-0{number % 2 + 1}-{number:02}" for number in IDS]
    saved(
        folder,
        bad={"loan_id": IDS, "label": [number % 2 for number in IDS]},
        loans=wide(loan_id=IDS, account_id=IDS),
        holders={"holder_id": IDS, "account_id": IDS, "role": [None, "owner", "owner", "user"] * 5},
        cards=wide(card_id=IDS, holder_id=IDS, issued=days),
    )
    original = gleaner.check(folder, write=tmp_path / "prolog")
    written = gleaner.check(original.written)
    assert not written.errors
    assert written.figures["facts"] == original.figures["facts"]
    assert written.figures["modes"] == original.figures["modes"]
    assert "issued" in str(gleaner.learn(gleaner.load_task(original.written), seeds=2))
