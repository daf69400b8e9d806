"""Whole numbers that a key contains, though their name does not say so. Most of them need a question."""

import numpy as np

from gleaner.database.inference.evidence import is_contained
from gleaner.database.inference.keys import is_named_as_own
from gleaner.database.inference.links import Links, is_home
from gleaner.database.inference.profile import Profile

_SPARSE = 0.2  # of the numbers in a range. Five values do not all fall on such a key by chance
_LEAST_SPARSE_VALUES = 5
_LEAST_CODES = 3  # fewer are a flag, unless their name says otherwise
_WHY = "Its numbers fit, but its name does not settle it."


def weigh_unnamed_references(links: Links, target: str) -> None:
    keys = [column for column in links.columns if column in links.keys and column.is_whole]
    # Where a database declares references, it has no others.
    declares = any(column.table.foreign_keys for column in links.columns)
    children = [c for c in links.unstated if c.is_whole and (not declares or c.table.name == links.outside)]
    for child in sorted(children, key=lambda column: (column in links.keys, not _sounds_like_reference(column))):
        if child in links.questions:
            continue
        if child in links.linked:
            _weigh_shared(child, keys, links)
        elif child in links.keys:
            _weigh_key(child, keys, links, target)
        elif _sounds_like_reference(child):
            _weigh_likely(child, keys, links, target)
        else:
            _weigh_plain(child, keys, links)


def _sounds_like_reference(column: Profile) -> bool:
    return column.name.says_identifier or column.name.says_role


def _weigh_shared(child: Profile, keys: list[Profile], links: Links) -> None:
    """Several tables may have a client_id, which links them to each other, but not yet to the table of customers."""
    refers = any(reference.columns == (child.cells.name,) for reference in links.references[child.table.name])
    if refers or is_home(child, links.keys):
        return
    apart = [key for key in keys if not links.are_connected(child.table.name, key.table.name)]
    if plausible := [key for key in apart if is_contained(child, key) and _is_plausible(child, key)]:
        links.ask(child, links.one_of_each_thing(plausible), _WHY)


def _weigh_likely(child: Profile, keys: list[Profile], links: Links, target: str) -> None:
    """A column such as buyer_id or reports_to."""
    own = [key for key in keys if key.table is child.table and not child.is_argument]
    if own and child.name.says_hierarchy and is_contained(child, own[0]) and _forms_trees(child, own[0]):
        links.add(child, own[0])
        return
    offered = [key for key in keys if key.table is not child.table or key in own]
    fitting = links.one_of_each_thing([key for key in offered if is_contained(child, key)])
    if len(fitting) == 1 and (_is_needed_by_examples(child, links, target) or _is_beyond_chance(child, fitting[0])):
        links.add(child, fitting[0])
        return
    if child.name.says_identifier and (child.name.says_role or child.is_argument):
        plausible = fitting
    else:
        plausible = [key for key in fitting if _is_plausible(child, key)]
    if plausible:
        links.ask(child, plausible, _WHY)


def _is_plausible(child: Profile, key: Profile) -> bool:
    if key.table is child.table:
        return child.name.says_hierarchy or (child.rows > child.size and _is_spread_over(child, key))
    return _is_spread_over(child, key) or _is_beyond_chance(child, key)


def _weigh_plain(child: Profile, keys: list[Profile], links: Links) -> None:
    """Any other column is an amount, unless chance cannot explain the fit, or it alone could lead to a table."""
    if child.size < _LEAST_CODES or child.name.says_count:
        return
    fitting = [key for key in keys if key.table is not child.table and is_contained(child, key)]
    plausible = [
        key
        for key in links.one_of_each_thing(fitting)
        if _is_beyond_chance(child, key) or (_is_spread_over(child, key) and _would_connect(child, key, links))
    ]
    if plausible:
        links.ask(child, plausible, _WHY)


def _would_connect(child: Profile, key: Profile, links: Links) -> bool:
    """Whether the tables are apart, and no earlier question may change that."""
    if child.is_argument:  # each argument needs facts of its own
        return not child.is_category
    is_awaited = any(_sounds_like_reference(asked) for asked in links.questions)
    return not is_awaited and not links.are_connected(child.table.name, key.table.name)


def _weigh_key(child: Profile, keys: list[Profile], links: Links, target: str) -> None:
    """A table that nothing links may say more about the rows of another. Most that count from one do not."""
    own = links.profiles[child.table.name]
    if links.questions or any(column in links.linked and not column.is_argument for column in own):
        return
    apart = [key for key in keys if not links.are_connected(child.table.name, key.table.name)]
    if child.is_argument and len(own) == 1:
        fitting = [key for key in apart if is_contained(child, key)]
    else:
        fitting = [key for key in apart if _has_same_rows(child, key) and links.standing[key] > links.standing[child]]
    fitting = links.one_of_each_thing(fitting)
    if len(fitting) == 1 and _is_needed_by_examples(child, links, target):
        links.add(child, fitting[0])
    elif fitting:
        links.ask(child, fitting, _WHY)


def _has_same_rows(child: Profile, key: Profile) -> bool:
    is_named_apart = is_named_as_own(child) and child.name.stem not in ("", key.name.stem)
    return not is_named_apart and child.values == key.values


def _is_needed_by_examples(child: Profile, links: Links, target: str) -> bool:
    """Examples that are nothing but ids have no facts unless these refer to something."""
    return child.is_argument and all(column.is_whole and column.may_identify for column in links.profiles[target])


def _is_beyond_chance(child: Profile, key: Profile) -> bool:
    """Whether the key has few of the numbers among which most of the child's lie."""
    if child.size < _LEAST_SPARSE_VALUES:
        return False
    low, high = np.quantile(child.numbers, [0.25, 0.75], method="nearest")
    return bool(((key.numbers >= low) & (key.numbers <= high)).sum() <= _SPARSE * (high - low))


def _is_spread_over(child: Profile, key: Profile) -> bool:
    """The ids 1 to 5 of some shops are among those of any 200 customers, but 200 customers' ids go beyond 5."""
    return bool(2 * np.ptp(child.numbers) >= np.ptp(key.numbers))


def _forms_trees(child: Profile, key: Profile) -> bool:
    """Whether following a column from row to row always ends, as with managers. Other numbers run in circles."""
    end = len(child.table)
    row_of = np.full(len(key.cells.texts) + 1, end)
    row_of[key.cells.codes + 1] = np.arange(end)
    row_of[0] = end
    following = np.append(row_of[child.codes_in(key)], end)
    for _ in range(end.bit_length()):  # each round doubles the length of a step
        following = following[following]
    return bool((following == end).all())
