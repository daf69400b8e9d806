"""The drawing of a schema in the report."""

import itertools
import random
import re

import pytest
from support import write_files
from test_report import browser, page  # noqa: F401 (fixtures)

from gleaner.logic.terms import Predicate
from gleaner.report.schema_drawing import drawing_of
from gleaner.tables.schema import Column, Reference, Schema, Table, Target

MARKUP = "<img src=x onerror=alert(1)>"


def random_schema(seed, size, columns=8):
    """Most references lead to an earlier table. Some close a cycle, and some lead to their own table."""
    chance, tables = random.Random(seed), []
    for number in range(size):
        parents = {chance.randrange(size if chance.random() < 0.1 else number // 2 + 1) for _ in range(2)}
        references = [Reference((f"table{n}_id",), f"table{n}", ("id",)) for n in sorted(parents)]
        kinds = {"id": "identifier"} | {reference.columns[0]: "identifier" for reference in references}
        kinds |= {f"column{n}": chance.choice(["number", "category"]) for n in range(columns)}
        tables.append(Table(f"table{number}", [Column(n, n, kind) for n, kind in kinds.items()], ("id",), references))
    return Schema(tables, Target(Predicate("t", 1), "table0", ("id",)))


@pytest.mark.parametrize(("seed", "size"), list(itertools.product(range(3), [1, 2, 27])))
def test_no_table_is_covered_by_another_or_crossed_by_an_arrow(seed, size):
    schema = random_schema(seed, size)
    drawing = drawing_of(schema)
    boxes = {box.table: box for box in drawing.boxes}
    assert all(0 <= b.x <= drawing.width - b.width and 0 <= b.y <= drawing.height - b.height for b in boxes.values())
    for one, other in itertools.combinations(drawing.boxes, 2):
        assert one.layer != other.layer or abs(one.middle - other.middle) > (one.height + other.height) / 2
    references = [(table.name, reference) for table in schema.tables for reference in table.references]
    for arrow, (name, reference) in zip(drawing.arrows, references, strict=True):
        points = [(float(x), float(y)) for x, y in re.findall(r"([\d.]+),([\d.]+)", arrow.path)]
        assert points[0][1] == boxes[name].y_of(reference.columns[0])
        assert points[-1][1] == boxes[reference.table].y_of("id")
        for (x, y), box in itertools.product(points, drawing.boxes):
            assert not (box.x < x < box.x + box.width and box.y <= y <= box.y + box.height)


def test_the_columns_of_a_very_wide_table_are_counted():
    [box] = drawing_of(random_schema(0, 1, columns=2000)).boxes
    counts = [int(line.name.split()[0].replace(",", "")) if line.style == "more" else 1 for line in box.lines]
    assert len(box.lines) < 20 and sum(counts) == 2002


@pytest.fixture(scope="module")
def shop(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    people = "".join(f"c{n},{n % 7},x{n % 3},{MARKUP if n % 2 else 'plain'},{n % 2}\n" for n in range(60))
    tables = {
        "customers.csv": f"customer_id,Age,Town,{MARKUP},label\n{people}",
        "orders.csv": "order_id,customer_id,product_id\n" + "".join(f"o{n},c{n % 60},p{n % 7}\n" for n in range(120)),
        "products.csv": "product_id,Kind\n" + "".join(f"p{n},k{n % 2}\n" for n in range(7)),
    }
    task = write_files(folder / "task", tables)
    cli.run("cv", task, "--method", "aleph", "--folds", 2, "-o", folder)
    cli.run("report", folder / "aleph" / "fold1.json", task, "-o", folder / "model.html")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model.html", "report.html"])
def test_a_page_has_the_tables_the_words_and_the_giveaway_as_text(page, shop, name):  # noqa: F811
    page.open(shop / name)
    assert not page.all("img")
    assert MARKUP in page.text(".giveaway") and "--ignore customers." in page.text(".giveaway")
    assert page.text("#families .words") == f"the customer has {MARKUP} '{MARKUP}'"
    assert sorted(page.texts(".schema .reference")) == [
        "orders (customer_id) refers to customers (customer_id)",
        "orders (product_id) refers to products (product_id)",
    ]
    gaps = """return [...document.querySelectorAll(".schema .column")].map((line) => {
        const [name, kind] = [...line.querySelectorAll("text")].map((text) => text.getBBox());
        return kind.x - name.x - name.width;
    })"""
    assert min(page.run(gaps)) > 0
    page.run("document.querySelector('.schema .target').dispatchEvent(new Event('focus'))")
    assert [table.get_attribute("data-table") for table in page.all(".schema .table.faded")] == ["products"]
    page.resize(360)
    assert page.run("return document.documentElement.scrollWidth") <= 360
