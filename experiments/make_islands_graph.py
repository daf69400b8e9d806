"""Writes the example `islands`, a knowledge graph of invented people on invented islands.

python experiments/make_islands_graph.py data/islands
"""

import itertools
import random
import sys
from pathlib import Path

ISLANDS = {"arlen": "arlish", "brume": "brumic", "corra": "corran", "dunsey": "arlish"}
TRADES = ["boatyard", "mill", "school", "smokehouse"]
NAMES = "ada ben cai dov eda fin gil hal ida jon kit lea mae ned oda pia ray sam tia una val wyn zoe".split()
FAMILIES = 60
HELD_OUT = 0.05  # of the links for tuning, and as many for testing


def links(rng):
    villages = {f"{island}_{part}": island for island in ISLANDS for part in ("bay", "hill", "point")}
    workplaces = {f"{village}_{trade}": village for village in villages for trade in rng.sample(TRADES, 2)}
    yield from ((village, "lies_on", island) for village, island in villages.items())
    yield from ((workplace, "stands_in", village) for workplace, village in workplaces.items())
    names = (f"{name}{number or ''}" for number in itertools.count() for name in NAMES)
    for _ in range(FAMILIES):
        home = rng.choice(list(villages))
        couple, children = [next(names), next(names)], [next(names) for _ in range(rng.randint(0, 3))]
        yield from ((one, "married_to", other) for one, other in itertools.permutations(couple))
        yield from ((parent, "parent_of", child) for parent in couple for child in children)
        for person in couple + children:
            age = rng.randint(45, 80) if person in couple else rng.randint(5, 30)
            village = home if age < 20 or rng.random() < 0.85 else rng.choice(list(villages))
            yield person, "age", age
            yield person, "lives_in", village
            yield person, "speaks", ISLANDS[villages[home]]
            if 20 <= age < 67:
                near = [workplace for workplace in workplaces if workplaces[workplace] == village]
                yield person, "works_at", rng.choice(near if rng.random() < 0.85 else list(workplaces))
            elif age >= 67:
                yield person, "member_of", "elders_council"
            if age < 16:
                yield person, "member_of", "sea_scouts"


def main(folder):
    rng = random.Random(0)
    parts = {"train": [], "valid": [], "test": []}
    for link in links(rng):
        [part] = rng.choices(list(parts), [1 - 2 * HELD_OUT, HELD_OUT, HELD_OUT])
        parts["train" if link[1] in ("age", "lies_on", "stands_in") else part].append(link)
    folder.mkdir(parents=True, exist_ok=True)
    for part, own in parts.items():
        (folder / f"{part}.txt").write_text("".join("\t".join(map(str, link)) + "\n" for link in own))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
