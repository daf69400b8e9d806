"""A Reading in the cache. It is used again as long as its files have the same contents."""

from dataclasses import fields
from pathlib import Path

import msgspec

from gleaner.formats.reading import Reading
from gleaner.logic.symbols import Symbols
from gleaner.logic.terms import Compound, Predicate
from gleaner.support import cache
from gleaner.task.examples import Examples, Side

_KEPT_AS_ARRAYS = ("symbols", "facts", "sides", "unlabelled_rows")
_KEPT_AS_JSON = {field.name: field.type for field in fields(Reading) if field.name not in _KEPT_AS_ARRAYS}


class _Layout(msgspec.Struct):
    """What the arrays hold."""

    predicates: list[list[Predicate]]  # of the shared facts, and then of each side's own
    shape: Compound  # of the examples


def save_reading(reading: Reading, name: str, key: str, started: float) -> None:
    """Keep the reading and give it its digest, unless one of its files has changed since the time `started`."""
    digests = [cache.file_digest(file) for file in reading.files]
    for file, digest in zip(reading.files, digests, strict=True):
        if digest and Path(file).stat().st_ctime >= started:
            return
    reading.digest = cache.digest(key, digests)

    all_facts = [reading.facts, *(side.facts for side in reading.sides)]
    arrays: cache.Arrays = {"symbols": cache.lines_to_array(reading.symbols.texts)}
    for owner, facts in enumerate(all_facts):
        arrays |= {f"facts{owner}.{number}": rows for number, rows in enumerate(facts.values())}
    for number, side in enumerate(reading.sides):
        arrays |= {f"side{number}.{column}": values for column, values in side.examples.columns.items()}
    if reading.unlabelled_rows:
        arrays |= {f"unlabelled.{column}": values for column, values in reading.unlabelled_rows.columns.items()}
    layout = _Layout([list(facts) for facts in all_facts], reading.sides[0].examples.shape)
    cache.save(name, [{field: getattr(reading, field) for field in _KEPT_AS_JSON}, layout], arrays)


def load_reading(name: str, key: str) -> Reading | None:
    entry = cache.load(name)
    if entry is None:
        return None
    description, arrays = entry
    stored = description[0]
    # Another version of the code may have written anything here, and then the digest below would not agree either.
    if not isinstance(stored, dict):
        return None
    if stored["digest"] != cache.digest(key, [cache.file_digest(file) for file in stored["files"]]):
        return None

    reading = Reading(**{field: msgspec.convert(stored[field], kind) for field, kind in _KEPT_AS_JSON.items()})
    layout = msgspec.convert(description[1], _Layout)
    reading.symbols = Symbols(cache.array_to_lines(arrays["symbols"]))
    reading.facts, *facts_of_sides = (
        {predicate: arrays[f"facts{owner}.{number}"] for number, predicate in enumerate(predicates)}
        for owner, predicates in enumerate(layout.predicates)
    )
    for number, facts in enumerate(facts_of_sides):
        reading.sides.append(Side(_examples(layout.shape, arrays, f"side{number}."), facts))
    if "unlabelled.rows" in arrays:
        reading.unlabelled_rows = _examples(layout.shape, arrays, "unlabelled.")
    return reading


def _examples(shape: Compound, arrays: cache.Arrays, prefix: str) -> Examples:
    return Examples(
        shape, **{name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    )
