"""Writes the synthetic `helpdesk` forecast: python experiments/make_helpdesk_task.py data/helpdesk"""

import random
import sys
from datetime import date, timedelta
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from make_shop_task import write_table

CUSTOMERS = 250
FIRST_DAY = date(2024, 1, 1)
ASKED = [date(2024, month, 1) for month in range(4, 13)]


class Call(NamedTuple):
    day: date
    customer: int
    topic: str
    waited: int  # minutes


def calls_of(customer: int, rng: random.Random) -> list[Call]:
    usual_wait = rng.uniform(2, 12)
    return [
        Call(
            FIRST_DAY + timedelta(rng.randrange(366)),
            customer,
            rng.choice(("bill", "fault", "upgrade")),
            round(rng.expovariate(1 / usual_wait)),
        )
        for _ in range(rng.randint(4, 24))
    ]


def is_unhappy(calls: list[Call], asked: date) -> bool:
    def within(days: int) -> list[Call]:
        return [call for call in calls if asked - timedelta(days) <= call.day < asked]

    faults = sum(call.topic == "fault" for call in within(90))
    waits = [call.waited for call in within(30)]
    return faults >= 3 or (bool(waits) and mean(waits) >= 15)


def main(folder: Path) -> None:
    rng = random.Random(0)
    calls = {customer: calls_of(customer, rng) for customer in range(1, CUSTOMERS + 1)}
    customers: list[tuple[object, ...]] = [(customer, rng.choice(("basic", "plus"))) for customer in calls]
    in_order = sorted(call for own in calls.values() for call in own)
    rows: list[tuple[object, ...]] = [
        (number, call.customer, call.day, call.topic, call.waited) for number, call in enumerate(in_order, 1)
    ]
    examples: list[tuple[object, ...]] = [
        (customer, asked, int(rng.random() < (0.8 if is_unhappy(own, asked) else 0.03)))
        for asked in ASKED
        for customer, own in calls.items()
    ]
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    write_table(folder / "tables" / "customers.csv", "id,plan", customers)
    write_table(folder / "tables" / "calls.csv", "id,customer_id,called,topic,wait", rows)
    write_table(folder / "complains.csv", "customer_id,asked,label", examples)
    write_table(folder / "january.csv", "customer_id,asked", [(customer, date(2025, 1, 1)) for customer in calls])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
