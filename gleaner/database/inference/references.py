"""The references of single columns that shared words show, or whole numbers together with their names."""

from collections.abc import Iterator, Sequence

from gleaner.database.inference.evidence import CONTAINED, Link, is_contained, link_between, names_things
from gleaner.database.inference.links import Links, is_home
from gleaner.database.inference.names import Support
from gleaner.database.inference.profile import Profile


def find_evident_references(links: Links) -> None:
    """Each column is joined to its best parent before any is joined to a second, which may by then be the same."""
    candidates = [sorted(found, key=lambda link: _strength(link, links), reverse=True) for found in _candidates(links)]
    for best, *_ in candidates:
        if not best.doubt:
            _join(best, links)
    for best, *others in candidates:
        apart = [link for link in others if not links.hold_one_thing(link.parent, best.parent)]
        rivals = [link.parent for link in apart if _is_rival(link, best, links)]
        if best.doubt or rivals:
            links.ask(best.child, [best.parent, *rivals], best.doubt or "Its name and values fit each of them.")
            continue
        for link in apart:
            if _is_further_parent(link, best, links):
                _join(link, links)


def _candidates(links: Links) -> Iterator[list[Link]]:
    """For each column that has any, its links. Two attributes are never compared, for there may be thousands."""
    of_things = [column for column in links.columns if _may_be_any_parent(column, links)]
    attributes = [c for c in links.columns if c.may_identify and c.content == "words" and not c.is_category]
    of_all = list(dict.fromkeys([*of_things, *attributes]))
    for child in links.unstated:
        parents = of_all if child.in_link_table or child.name.says_identifier else of_things
        higher = (parent for parent in parents if links.standing[parent] > links.standing[child])
        found = [link for parent in higher if (link := link_between(child, parent, links.keys))]
        if child.name.says_role and any(is_contained(child, key) for key in links.keys):
            # The parent_id of comments is not that of categories. Each is about some key.
            found = [link for link in found if is_home(link.parent, links.keys)]
        if found:
            yield found


def _may_be_any_parent(column: Profile, links: Links) -> bool:
    if not column.may_identify:
        return column in links.keys
    return names_things(column, links.keys) or (
        column.content == "words" and (column.in_link_table or column.is_unique)
    )


def _strength(link: Link, links: Links) -> tuple[object, ...]:
    return (
        not link.doubt,
        is_home(link.parent, links.keys) and link.share >= CONTAINED,
        link.support,
        link.child.name.names_table(link.parent.table.name),
        links.standing[link.parent],
    )


def _is_rival(link: Link, best: Link, links: Links) -> bool:
    """Whether another table would explain the column as well as the best one does."""
    if link.parent not in links.keys or link.support != best.support or link.doubt != best.doubt:
        return False
    if link.child.words:
        return not link.child.in_link_table and min(link.share, best.share) >= CONTAINED
    return True


def _is_further_parent(link: Link, best: Link, links: Links) -> bool:
    """A column of words may hold things that its best parent lacks."""
    if link.doubt or not link.child.words:
        return False
    if link.parent.in_link_table or link.support == Support.FULL:
        return True
    if link.child.in_link_table:
        return link.parent.table is not best.parent.table
    return link.parent in links.keys and not (link.child.words & link.parent.words) <= best.parent.words


def _join(link: Link, links: Links) -> None:
    child, parent = link.child, link.parent
    if links.hold_one_thing(child, parent):
        return
    if child.is_argument or parent.is_argument or not _would_merge_two_kinds(child, parent, links):
        links.add(child, parent)
    elif child in links.keys and child.size < parent.size:
        links.add(parent, child, partly=True)
    else:
        links.add(child, parent, partly=True)


def _would_merge_two_kinds(child: Profile, parent: Profile, links: Links) -> bool:
    """Whether each side has a table of its own things, and these have neither a name nor things in common."""
    pairs = [(one, other) for one in _owners(child, links) for other in _owners(parent, links)]
    if any(one.name.stem and one.name.stem == other.name.stem for one, other in pairs):
        return False
    return any(one.words and one.words.isdisjoint(other.words) for one, other in pairs)


def _owners(column: Profile, links: Links) -> Sequence[Profile]:
    """The keys of the tables that describe a column's things."""
    describing = (key for key in links.keys if len(key.table.columns) > 1 and not key.is_argument)
    return [key for key in describing if links.hold_one_thing(key, column)]
