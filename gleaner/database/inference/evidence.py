"""Whether one column refers to another. Words may show it by their values, but whole numbers need their names too."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gleaner.database.inference.keys import is_named_as_own
from gleaner.database.inference.names import Support
from gleaner.database.inference.profile import FEW_VALUES, Profile
from gleaner.tables.labels import answers

CONTAINED = 0.9  # of a column's values. Real tables have a few references that lead nowhere
_MOST = 0.8  # of the smaller column's words, where nothing but the values speaks for a link
_HALF = 0.5  # of the smaller column's numbers, under one name. A table may hold only some of the things
_SOME = 0.1  # of the smaller column's words, under one name or in tables of links, whose columns overlap little
_SPARSE = 0.2  # of the numbers in its range. Five values do not all fall on such a key by chance
_LEAST_SPARSE_VALUES = 5


class Link(NamedTuple):
    child: Profile
    parent: Profile
    support: Support
    share: float  # of the child's values that the parent has


def standing(column: Profile, keys: Collection[Profile], outside: str | None) -> tuple[bool, bool, bool, int]:
    """A column refers only to one that stands higher, so references form no cycle."""
    is_key = column in keys
    owns_its_things = is_key and is_named_as_own(column) and not column.is_argument
    return column.table.name != outside, owns_its_things, is_key, column.size


def may_be_parent(column: Profile, keys: Collection[Profile]) -> bool:
    if column in keys:
        return True
    if column.name.says_identifier or column.is_argument:
        return column.may_identify
    return column.may_identify and column.content == "words" and (column.in_narrow_table or not column.is_category)


def firm_link(child: Profile, parent: Profile, keys: Collection[Profile]) -> Link | None:
    """A link that needs no question."""
    if child.table is parent.table and _repeats_in_its_row(child, parent):
        return None
    support = _support(child, parent, keys)
    if child.words and parent.words:
        return _link_of_words(child, parent, support, keys)
    if support == Support.NONE:
        return None
    shared = len(child.values & parent.values)
    share = shared / max(child.size, 1)
    if support == Support.PARTIAL:
        holds = share >= CONTAINED
    elif parent in keys or (child.name.says_identifier and parent.name.says_identifier):
        holds = shared > 0 and shared >= _HALF * min(child.size, parent.size)
    else:
        holds = parent.is_argument and child.name.stem == parent.name.stem and shared >= CONTAINED * parent.size
    return Link(child, parent, support, share) if holds else None


def _support(child: Profile, parent: Profile, keys: Collection[Profile]) -> Support:
    has_same_stem = child.name.stem != "" and child.name.stem == parent.name.stem
    if has_same_stem and _are_numbered_alike(child, parent):
        return Support.NONE
    if parent not in keys:
        return Support.FULL if has_same_stem else Support.NONE
    if child in keys and is_named_as_own(child) and not has_same_stem:
        return Support.NONE
    return child.name.support_for(parent.name, parent.table.name)


def _are_numbered_alike(child: Profile, parent: Profile) -> bool:
    """As A1 and A2 are. But person1 and person2 may both refer to `person`."""
    if child.name.says_identifier or child.cells.name == parent.cells.name:
        return False
    return child.content == "number" and any(map(str.isdigit, parent.cells.name))


def _repeats_in_its_row(child: Profile, parent: Profile) -> bool:
    """As a second id for the same thing does, or a name beside its code."""
    rows = slice(1000)
    pairs = zip(child.cells.codes[rows].tolist(), parent.cells.codes[rows].tolist(), strict=True)
    equal = [child.cells.texts[a].casefold() == parent.cells.texts[b].casefold() for a, b in pairs if min(a, b) >= 0]
    return parent.is_unique and 2 * sum(equal) > len(equal)


def _link_of_words(child: Profile, parent: Profile, support: Support, keys: Collection[Profile]) -> Link | None:
    shared = len(child.words & parent.words)
    if shared and not _is_flag(child) and shared >= _words_needed(child, parent, support, parent in keys):
        return Link(child, parent, support, shared / len(child.words))
    return None


def _words_needed(child: Profile, parent: Profile, support: Support, parent_is_key: bool) -> float:
    """How many words two columns must share for one to refer to the other."""
    smaller = min(len(child.words), len(parent.words))
    names_things = parent_is_key or parent.is_argument or parent.name.says_identifier
    if not names_things and parent.is_category and not child.is_argument:
        return math.inf
    if not (names_things or parent.in_narrow_table or parent.is_unique):
        # Two attributes, such as the cities of people and of firms, share their values and refer to nothing.
        return _MOST * smaller if child.in_narrow_table or child.name.says_identifier else math.inf
    if support == Support.FULL:
        return _SOME * smaller
    if child.in_narrow_table and (parent.in_narrow_table or parent_is_key):
        if child.is_unique and parent.is_unique and smaller > FEW_VALUES:  # two lists of names meet by chance
            return _HALF * smaller
        return max(_SOME * smaller, 2) if smaller > 2 else 1
    if parent_is_key and child.size > FEW_VALUES:
        return min(_MOST * smaller, _HALF * len(parent.words))
    return _MOST * smaller if parent_is_key or smaller > 2 else math.inf


def _is_flag(column: Profile) -> bool:
    return column.size <= 2 and bool(np.logical_or(*answers(column.cells))[column.present].all())


def is_contained(child: Profile, key: Profile) -> bool:
    """Whether a column of whole numbers could refer to a key, as far as their values go."""
    if not (child.is_whole and key.is_whole and child.size) or child is key:
        return False
    return len(child.values & key.values) >= CONTAINED * child.size


def is_beyond_chance(child: Profile, key: Profile) -> bool:
    return child.size >= _LEAST_SPARSE_VALUES and key.size <= _SPARSE * float(np.ptp(key.numbers))


def is_spread_over(child: Profile, key: Profile) -> bool:
    """The ids 1 to 5 of some shops are among those of any 200 customers, but 200 customers' ids go beyond 5."""
    return bool(2 * np.ptp(child.numbers) >= np.ptp(key.numbers))
