"""Times Gleaner on large tables, each on a cold data cache, and prints a row per target.

    python experiments/tables_speed.py FOLDER [--databases PATH] [--rows N] [WORD ...]

The generated tables are kept in FOLDER. PATH holds the public databases f1/ and flights/. With words, only the targets
whose names hold one of them are run.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

HUB_ROWS = 100_000


class Target(NamedTuple):
    name: str
    goal: str
    command: str  # the tables' path goes after its first word
    tables: Path
    write: Callable[[Path], None] | None = None


def write_tables(folder: Path, **queries: str) -> None:
    """In a query, `pick(i, salt, n)` is a repeatable random number below n."""
    with duckdb.connect() as database:
        database.execute("set enable_progress_bar = false")
        database.execute("create macro pick(i, salt, n) as (hash(i * 4099 + salt) % n::ubigint)::bigint")
        for name, query in queries.items():
            database.sql(query).write_csv(str(folder / f"{name}.csv"))


def write_wide(folder: Path, columns: int) -> None:
    cells = ", ".join(f"pick(i, {number}, 100000) / 100 as x{number}" for number in range(columns))
    write_tables(
        folder, samples=f"select 's' || i as id, {cells}, (x0 + x1 > 1000)::int as label from range(1000) t(i)"
    )


def write_long(folder: Path, rows: int) -> None:
    customers = rows // 100
    write_tables(
        folder,
        customers=f"""select i + 1 as id, 18 + pick(i, 1, 60) as age, 'r' || pick(i, 2, 8) as region,
            (age + pick(i, 3, 30) > 70)::int as label from range({customers}) t(i)""",
        orders=f"""select i + 1 as id, 1 + pick(i, 4, {customers}) as customer_id, pick(i, 5, 50000) / 100 as amount,
            date '2020-01-01' + pick(i, 6, 1500)::int as day, 'c' || pick(i, 7, 5) as channel
            from range({rows}) t(i)""",
    )


def write_hub_category(folder: Path) -> None:
    """Nearly all people, and nearly all shops, are in one city."""
    city = "if(pick(i, 1, 50) > 0, 'london', 'town' || pick(i, 2, 500)) as city"
    write_tables(
        folder,
        people=f"""select 'p' || i as id, {city}, 18 + pick(i, 3, 60) as age, (age + pick(i, 4, 30) > 70)::int as label
            from range(5000) t(i)""",
        shops=f"""select 's' || i as id, {city}, pick(i, 5, 900) as area, 'k' || pick(i, 6, 9) as trade
            from range({HUB_ROWS}) t(i)""",
    )


def write_hub_reference(folder: Path) -> None:
    """The examples are orders, and one customer has nearly all of them."""
    write_tables(
        folder,
        customers="""select i + 1 as id, 18 + pick(i, 1, 60) as age, 'r' || pick(i, 2, 8) as region
            from range(2000) t(i)""",
        orders=f"""select i + 1 as id, if(i < {HUB_ROWS}, 1, 1 + pick(i, 3, 2000)) as customer_id,
            pick(i, 4, 50000) / 100 as amount, 'c' || pick(i, 6, 5) as channel,
            (amount + pick(i, 5, 200) > 450)::int as label from range({HUB_ROWS + 20_000}) t(i)""",
    )


def write_hub_only_way(folder: Path) -> None:
    """The label depends on the sales of one's shop. One shop has half of the people, and nearly all of the sales."""
    shop = "if(pick(i, 1, 2) = 0, 1, 1 + pick(i, 2, 300))"
    write_tables(
        folder,
        shops="select i + 1 as id, pick(i, 3, 900) as area, 'r' || pick(i, 4, 8) as region from range(300) t(i)",
        people=f"""select i + 1 as id, {shop} as shop_id, 18 + pick(i, 5, 60) as age, (shop_id % 3 = 0)::int as label
            from range(5000) t(i)""",
        sales=f"""select i + 1 as id, if(i < {HUB_ROWS}, 1, 1 + pick(i, 6, 300)) as shop_id,
            pick(i, 7, 50000) / 100 as amount, 'k' || pick(i, 8, if(shop_id % 3 = 0, 6, 5)) as product
            from range({HUB_ROWS + 9000}) t(i)""",
    )


def targets(folder: Path, databases: Path | None, rows: int) -> Iterator[Target]:
    if databases:
        for name, examples, goal in (("f1", "dnf.csv", "3 s"), ("flights", "late.csv", "10 s")):
            command = shlex.join(["check", "--examples", str(databases / name / examples)])
            yield Target(f"check {name}", goal, command, databases / name / "db")
    for columns, goal in ((1000, ""), (2000, "4 s"), (4000, "")):
        write = partial(write_wide, columns=columns)
        yield Target(f"check {columns} columns", goal, "check", folder / f"wide{columns}", write)
    yield Target(f"check {rows} rows", "60 s, 4 GB", "check", folder / f"long{rows}", partial(write_long, rows=rows))
    hubs = {"category": write_hub_category, "reference": write_hub_reference, "only way": write_hub_only_way}
    learn = shlex.join(["learn", "-o", str(folder / "model.json")])
    for name, write_hub in hubs.items():
        for step, command in (("check", "check"), ("boost", f"{learn} --method boost"), ("default", learn)):
            yield Target(f"{step} hub {name}", "", command, folder / f"hub {name}".replace(" ", "_"), write_hub)


def measure(target: Target) -> str:
    verb, *options = shlex.split(target.command)
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "gleaner", verb, str(target.tables), *options],
            env=os.environ | {"GLEANER_CACHE": cache},
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            return f"failed: {output.read()[-300:]}"
    return f"{seconds:8.1f} {usage.ru_utime + usage.ru_stime:8.1f} {usage.ru_maxrss / 2**20:8.2f}  {target.goal}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--databases", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_intermixed_args()
    print(f"{'target':24} {'seconds':>8} {'CPU s':>8} {'peak GB':>8}  goal")
    for target in targets(options.folder, options.databases, options.rows):
        if options.words and not any(word in target.name for word in options.words):
            continue
        if target.write and not target.tables.exists():
            target.tables.mkdir(parents=True)
            target.write(target.tables)
        print(f"{target.name:24} {measure(target)}", flush=True)


if __name__ == "__main__":
    main()
