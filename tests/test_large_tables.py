"""Hubs, long chains of tables, and ids that every table counts from one."""

import random
from itertools import pairwise

import numpy as np
import pytest

import gleaner
from gleaner.checks.declarations import check_spellings
from gleaner.database.values import _spelt
from gleaner.engine.bulk import columns as bulk
from gleaner.formats.constants import Constants
from gleaner.logic.atoms import quote
from gleaner.logic.parts import Part
from gleaner.logic.symbols import Symbols
from gleaner.logic.terms import Compound
from gleaner.search.bottom import saturate
from gleaner.search.parts import refinement
from gleaner.search.parts.mining import Miner
from gleaner.tables import staging
from gleaner.task.coverage import members


def write(folder, **tables):
    for name, (header, rows) in tables.items():
        (folder / f"{name}.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))
    return folder


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """People visit shops, and shop 1 has most of the sales. Only shop 2 sells tea."""
    rng = random.Random(0)
    visits = sorted({(person, rng.choice([1, 1, 2, 3, 4])) for person in range(1, 71) for _ in range(2)})
    sales = [(shop, rng.choice(["jam", "tea" if shop == 2 else "oil"])) for shop in [1] * 40 + [2] * 9 + [3, 3, 4]]
    folder = write(
        tmp_path_factory.mktemp("shops"),
        people=("id,label", [(person, int((person, 2) in visits)) for person in range(1, 71)]),
        shops=("id", [(shop,) for shop in range(1, 5)]),
        visits=("person_id,shop_id", visits),
        sales=("id,shop_id,product,price", [(n, *sale, rng.random()) for n, sale in enumerate(sales, 1)]),
    )
    return gleaner.load_task(folder).engine(), visits, sales


@pytest.mark.parametrize("most_answers", [1, 45, 300, 10**6])
def test_a_join_through_a_hub_counts_every_answer(shops, monkeypatch, most_answers):
    engine, visits, sales = shops
    monkeypatch.setattr(bulk, "_MOST_ANSWERS", most_answers)
    to_sale = (Compound("visits", (0, 1)), Compound("shop_id", (2, 1)))
    wanted = [(product, least) for product in ("jam", "tea", "oil") for least in (1, 2, 4, 24)]
    parts = [Part((*to_sale, Compound("product", (2, product))), least) for product, least in wanted]
    bits = bulk.columns(engine, [*parts, Part(to_sale, 42)], engine.task.examples.rows)
    people = list(map(int, engine.symbols.columns(engine.task.examples.rows)[0]))
    for (product, least), row in zip([*wanted, (None, 42)], bits, strict=True):
        counts = [sum((p, shop) in visits and product in (sold, None) for shop, sold in sales) for p in people]
        assert members(row, len(people)).tolist() == [n for n, count in enumerate(counts) if count >= least]


def test_mining_looks_past_a_hub(shops, monkeypatch):
    engine, _, _ = shops
    monkeypatch.setattr(refinement, "MOST_PATTERN_ROWS", 600)
    monkeypatch.setattr(refinement, "_MOST_ROWS", 600)
    examples = engine.task.examples
    miner = Miner(engine, examples.rows, examples.labels - 0.5, np.full(len(examples), 0.25))
    miner.search(10**6, map)
    assert any(literal.name == "product" for part in miner.best() for literal in part.literals)


def test_a_bottom_clause_reaches_the_end_of_a_chain_and_stays_small(tmp_path):
    tables = {"clients": ("id,label", [(1, 1), (2, 0)])}
    parent, count = "client", 2
    for name in ("account", "card", "payment", "item"):
        rows = [(n + 1, n % count + 1, f"k{n % 3}", f"s{n % 2}") for n in range(count * 7)]
        tables[f"{name}s"] = (f"id,{parent}_id,{name}_kind,{name}_state", rows)
        parent, count = name, len(rows)
    engine = gleaner.load_task(write(tmp_path, **tables)).engine()
    bottom = saturate(engine, engine.task.examples.rows[0])
    assert any(shape.name == "item_kind" for shape, _ in bottom.literals)
    assert len(bottom.literals) < 7**4


def test_the_orders_of_a_customer_share_a_fold(tmp_path):
    rng = random.Random(0)
    owners = [customer for customer in range(1, 61) for _ in range(3)]
    rng.shuffle(owners)
    write(
        tmp_path,
        customers=("id,age", [(n, rng.randint(18, 80)) for n in range(1, 61)]),
        orders=(
            "id,customer_id,price,weight,label",
            [(n, owner, rng.random(), rng.random(), n % 2) for n, owner in enumerate(owners, 1)],
        ),
    )
    task = gleaner.load_task(tmp_path).task
    customers = [owners[int(order) - 1] for order in task.symbols.columns(task.examples.rows)[0]]
    groups = task.examples.groups.tolist()
    assert len(set(groups)) == len(set(zip(customers, groups, strict=True))) == 60


def test_padded_cells_and_both_forms_of_an_accent_are_one_value():
    with staging.open_stage() as stage:
        [cells] = stage.take_texts(["name"], [["b ", "e\u0301", " ", "b", "\u00e9", "", "a"]])
    assert cells.texts == ["b", "\u00e9", "a"]
    assert cells.codes.tolist() == [0, 1, -1, 0, 1, -1, 2]


def test_words_are_spelt_as_prolog_spells_them():
    characters = [*map(chr, range(32, 127)), *map(chr, range(0xA1, 0x190))]
    words = [form.replace("_", c) for c in characters for form in ("_", "_a", "a_", "A_", "_ a", "+_")]
    words = [word for word in words if not word.lstrip("-").isdecimal()]
    constants = Constants(Symbols())
    spelt = [constants.symbols.texts[number] for number in constants.typed(words)]
    assert spelt == constants._spell(list(map(quote, words)))


def test_numbers_are_spelt_as_python_spells_them():
    rng = np.random.default_rng(0)
    numbers = np.array([1e-4, *(10 ** rng.uniform(-4, 15, 2000)), *rng.normal(size=500).round(2) - 0.005])
    assert _spelt(numbers) == list(map(repr, numbers.tolist()))


def test_a_visit_to_an_unknown_place_is_still_a_visit(tmp_path):
    visits = [("ann", "rome"), ("ann", ""), ("bob", ""), ("bob", "oslo"), ("bob", "rome")]
    write(tmp_path, people=("person,label", [("ann", 1), ("bob", 0)]), visits=("person,place", visits))
    task = gleaner.load_task(tmp_path).task
    assert task.symbols.columns(task.background.facts["visits", 2])[0] == [person for person, _ in visits]


def test_a_name_may_differ_from_its_code_only_in_case(tmp_path):
    rows = [(n, f"Town{n}", f"town{n}", n * 1.5, n % 2) for n in range(1, 9)]
    task = gleaner.load_task(write(tmp_path, towns=("id,name,slug,area,label", rows))).task
    assert not list(check_spellings(task))


@pytest.mark.slow
@pytest.mark.parametrize("method", [("boost", "--rounds", "20"), ("gleaner", "--seeds", "3")])
def test_a_signal_is_found_ten_joins_away(cli, tmp_path, method):
    rng = random.Random(0)
    names = "client account card payment basket item part batch plant machine sensor".split()
    labels = [number % 2 for number in range(300)]
    tables = {"clients": ("id,label", list(enumerate(labels, 1)))}
    for parent, name in pairwise(names):
        parents = [number for number in range(len(labels)) for _ in range(rng.randint(1, 2))]
        labels = [labels[number] for number in parents]
        is_last = name == names[-1]
        kinds = ["red" if is_last and label else rng.choice(["blue", "green"]) for label in labels]
        rows = [(n + 1, parents[n] + 1, rng.randrange(1000), kind) for n, kind in enumerate(kinds)]
        tables[f"{name}s"] = (f"id,{parent}_id,{name}_size,{name}_kind", rows)
    said = cli.run("learn", write(tmp_path, **tables), "--method", *method, "-o", tmp_path / "model.json").stdout
    assert "sensor_kind(" in said
