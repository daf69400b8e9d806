"""Writes the synthetic `shop` database: python experiments/make_shop_task.py data/shop"""

import csv
import random
import sys
from datetime import date, timedelta
from pathlib import Path

CUSTOMERS = 600
UNDECIDED = 40  # the last customers, who have no label
CATEGORIES = ("coffee", "tea", "bread", "cheese", "fruit", "soap")
PRODUCTS_PER_CATEGORY = 4
REGIONS = ("north", "south", "east", "west")
AUTUMN = date(2024, 9, 1)


def day_in(rng: random.Random, first_year: int, last_year: int) -> date:
    first = date(first_year, 1, 1)
    return first + timedelta(rng.randint(0, (date(last_year, 12, 31) - first).days))


def write_table(path: Path, header: str, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def main(folder: Path) -> None:
    rng = random.Random(0)
    categories = dict(enumerate(CATEGORIES * PRODUCTS_PER_CATEGORY, 1))
    products: list[tuple[object, ...]] = [
        (product, category, f"{rng.uniform(2, 20):.2f}", rng.choice(("local", "imported")))
        for product, category in categories.items()
    ]

    customers: list[tuple[object, ...]] = []
    purchases = []
    for customer in range(1, CUSTOMERS + 1):
        joined, plan = day_in(rng, 2018, 2023), rng.choice(("basic", "basic", "plus"))
        bought = [(day_in(rng, 2024, 2024), rng.randint(1, len(products))) for _ in range(rng.randint(1, 7))]
        purchases += [(day, customer, product) for day, product in bought]
        has_autumn_coffee = any(day >= AUTUMN and categories[product] == "coffee" for day, product in bought)
        is_loyal = joined.year < 2020 and plan == "plus"
        renews = rng.random() < (0.9 if has_autumn_coffee or is_loyal else 0.05)
        label = "yes" if renews else "no"
        customers.append(
            (customer, rng.choice(REGIONS), plan, joined, label if customer <= CUSTOMERS - UNDECIDED else "")
        )

    orders: list[tuple[object, ...]] = [
        (order, customer, product, day, rng.randint(1, 5))
        for order, (day, customer, product) in enumerate(sorted(purchases), 1)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "customers.csv", "id,region,plan,joined,renewed", customers)
    write_table(folder / "products.csv", "id,category,price,origin", products)
    write_table(folder / "orders.csv", "id,customer_id,product_id,ordered,quantity", orders)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
