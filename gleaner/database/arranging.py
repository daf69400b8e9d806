"""Columns go by their names: new tables are put in the order of those that a model learned from."""

from collections.abc import Sequence
from dataclasses import replace

from gleaner.database.sheets import Sheet

ABOUT_EXAMPLES = ("label", "fold", "group")


def arranged(sheet: Sheet, known: Sequence[str]) -> Sheet:
    """The sheet with the `known` columns in their order. New names stand in for missing ones, from left to right.

    If none is missing, new columns are left out, since they would change the table's predicates.
    """
    places = {name: place for place, name in enumerate(sheet.header)}
    if not known or len(set(known)) < len(known) or len(places) < len(sheet.header):
        return sheet
    missing = [name for name in known if name not in places and name not in ABOUT_EXAMPLES]
    new = [place for place, name in enumerate(sheet.header) if name not in known and name not in ABOUT_EXAMPLES]
    places |= dict(zip(missing, new, strict=False))
    order = [places[name] for name in known if name in places]
    order += [place for place in range(len(sheet.header)) if place not in order and (missing or place not in new)]
    return replace(sheet, header=[sheet.header[n] for n in order], columns=[sheet.columns[n] for n in order])


def named_columns(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where the names are, or nothing unless each is there once."""
    found = [header.index(name) for name in names if header.count(name) == 1]
    return found if len(set(found)) == len(names) else []
