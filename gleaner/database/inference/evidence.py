"""Whether one column refers to another. Words may show it by their values, but whole numbers need their names too."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gleaner.database.inference.keys import is_named_as_own
from gleaner.database.inference.links import is_home
from gleaner.database.inference.names import Support
from gleaner.database.inference.profile import FEW_VALUES, Profile
from gleaner.tables.labels import answers

CONTAINED = 0.9  # of a column's values. Real tables have a few references that lead nowhere
_MOST = 0.8  # of the smaller column's words, where nothing but the values speaks for a link
_HALF = 0.5  # of the smaller column's numbers, under one name. A table may hold only some of the things
_SOME = 0.1  # of the smaller column's words, under one name or in tables of links, whose columns overlap little
_TRIAL_ROWS = 1000


class Link(NamedTuple):
    child: Profile
    parent: Profile
    support: Support
    share: float  # of the child's values that the parent has
    doubt: str = ""  # why it needs a question, if it does


def names_things(column: Profile, keys: Collection[Profile]) -> bool:
    """Whether a column's place or name makes it more than an attribute, such as a person's city."""
    return column in keys or column.is_argument or column.name.says_identifier


def link_between(child: Profile, parent: Profile, keys: Collection[Profile]) -> Link | None:
    support = _support(child, parent, keys)
    link = None
    if child.words and parent.words:
        link = _link_of_words(child, parent, support, keys)
    elif support:
        link = _link_of_numbers(child, parent, support, keys)
    if link and child.table is parent.table and _repeats_in_its_row(child, parent):
        return None
    return link


def _support(child: Profile, parent: Profile, keys: Collection[Profile]) -> Support:
    has_same_stem = child.name.stem != "" and child.name.stem == parent.name.stem
    if has_same_stem:
        return Support.NONE if _are_numbered_alike(child, parent) else Support.FULL
    if not is_home(parent, keys) or (child in keys and is_named_as_own(child)):
        return Support.NONE
    if child.content == "number" and child.name.says_count:
        return Support.NONE
    if child.table is parent.table and not child.name.says_role:  # as legacy_order_id in `orders`
        return Support.NONE
    return child.name.support_for(parent.name, parent.table.name, child.table.name)


def _are_numbered_alike(child: Profile, parent: Profile) -> bool:
    """As A1 and A2 are. But person1 and person2 may both refer to `person`."""
    if child.name.says_identifier or child.cells.name == parent.cells.name:
        return False
    return child.content == "number" and any(map(str.isdigit, parent.cells.name))


def _repeats_in_its_row(child: Profile, parent: Profile) -> bool:
    """As a second id for the same thing does, or a name beside its code."""
    if not (parent.is_unique or (child.name.says_identifier and parent.name.says_identifier)):
        return False
    pairs = zip(child.cells.codes[:_TRIAL_ROWS].tolist(), parent.cells.codes[:_TRIAL_ROWS].tolist(), strict=True)
    equal = [child.cells.texts[a].casefold() == parent.cells.texts[b].casefold() for a, b in pairs if min(a, b) >= 0]
    return 2 * sum(equal) > len(equal)


def _link_of_numbers(child: Profile, parent: Profile, support: Support, keys: Collection[Profile]) -> Link | None:
    shared = len(child.values & parent.values)
    if not shared:
        return None
    link = Link(child, parent, support, shared / child.size)
    overlaps = shared >= _HALF * min(child.size, parent.size)
    if is_home(parent, keys):
        if link.share >= CONTAINED or (overlaps and support == Support.FULL):
            return link
        if child.name.says_identifier and (overlaps or support == Support.FULL):
            return link._replace(doubt=f"Its name fits, but only {link.share:.0%} of its values do.")
        return None
    if child.name.says_identifier and parent.name.says_identifier:  # ids of things that have no table of their own
        return link if overlaps else None
    return link if parent.is_argument and shared >= CONTAINED * parent.size else None


def _link_of_words(child: Profile, parent: Profile, support: Support, keys: Collection[Profile]) -> Link | None:
    shared = len(child.words & parent.words)
    if not shared or _is_flag(child) or shared < _words_needed(child, parent, support, keys):
        return None
    link = Link(child, parent, support, shared / len(child.words))
    if not support and _may_be_numbered_apart(child, parent, keys):
        return link._replace(doubt="Its values fit, but two tables may number their own rows alike.")
    if support or child.in_link_table or any(len(word) > 1 for word in child.words):
        return link
    if parent in keys and link.share >= CONTAINED:
        return link._replace(doubt="Its values fit, but single letters may do so by chance.")
    return None


def _may_be_numbered_apart(child: Profile, parent: Profile, keys: Collection[Profile]) -> bool:
    """Products and projects may both have the ids P1, P2 and so on."""
    for column in (child, parent):
        if column.is_argument or not (column in keys and column.name.says_identifier and is_named_as_own(column)):
            return False
    if child.cells.name == parent.cells.name and child.words == parent.words:
        return False
    return all(re.fullmatch(r"\D+\d+", text) for text in child.cells.texts[:_TRIAL_ROWS])


def _words_needed(child: Profile, parent: Profile, support: Support, keys: Collection[Profile]) -> float:
    """How many words two columns must share for one to refer to the other."""
    smaller = min(len(child.words), len(parent.words))
    if not names_things(parent, keys) and parent.is_category and not child.is_argument:
        return math.inf
    if support and (names_things(parent, keys) or parent.in_link_table):
        return _SOME * smaller
    if child.in_link_table and (parent.in_link_table or parent in keys):
        if child.is_unique and parent.is_unique and smaller > FEW_VALUES:  # two lists of names meet by chance
            return _HALF * smaller
        return max(_SOME * smaller, 2) if smaller > 2 else 1
    if _is_second_id(child, keys) or (smaller <= 2 and parent not in keys):
        return math.inf
    if parent in keys and child.size > FEW_VALUES:  # the child may hold other kinds of thing too
        return max(min(_MOST * smaller, _HALF * len(parent.words)), _SOME * len(child.words))
    if names_things(parent, keys) or parent.in_link_table or child.in_link_table or child.name.says_identifier:
        return _MOST * smaller
    return CONTAINED * len(child.words)  # an attribute, whose parent is one that is unique


def _is_second_id(column: Profile, keys: Collection[Profile]) -> bool:
    """As team_id_2019 and team_legacy_id are in `teams`. They name the table's own rows in another way."""
    name = column.name
    return column not in keys and name.says_identifier and not name.says_role and name.qualifies(column.table.name)


def _is_flag(column: Profile) -> bool:
    return column.size <= 2 and bool(np.logical_or(*answers(column.cells))[column.present].all())


def is_contained(child: Profile, key: Profile) -> bool:
    """Whether a column of whole numbers could refer to a key, as far as their values go."""
    if not (child.is_whole and key.is_whole and child.size) or child is key:
        return False
    return len(child.values & key.values) >= CONTAINED * child.size
