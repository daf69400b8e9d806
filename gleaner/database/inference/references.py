"""The references between tables: those that are stated or plain to see, and questions about the rest."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from networkx.utils import UnionFind

from gleaner.database.inference import evidence
from gleaner.database.inference.evidence import Link
from gleaner.database.inference.keys import is_named_as_own
from gleaner.database.inference.profile import Profile
from gleaner.database.questions import Question
from gleaner.database.statements import NO_REFERENCE, Stated, reference_text, statement
from gleaner.database.values import identities
from gleaner.tables.schema import Reference
from gleaner.task.rows import rows_in


class ReferenceFinder:
    """Finds the references of single columns. Linked columns hold one kind of thing, and are kept in one set."""

    def __init__(
        self,
        profiles: Mapping[str, Sequence[Profile]],
        stated: Mapping[str, Stated],
        keys: Collection[Profile],
        target: str,
        outside: bool,
    ) -> None:
        self.references: dict[str, list[Reference]] = {name: [] for name in profiles}
        self.linked: set[Profile] = set()
        self.questions: list[Question] = []
        self._profiles, self._stated, self._keys, self._target = profiles, stated, keys, target
        self._things = UnionFind()  # of columns
        self._joined_tables = UnionFind(profiles)
        columns = [column for own in profiles.values() for column in own]
        # Of two columns that stand equally high, the one that comes first is the parent.
        self._standing = {
            column: (*evidence.standing(column, keys, target if outside else None), not column.is_argument, -place)
            for place, column in enumerate(columns)
        }
        self._open = [c for c in columns if c.may_identify and (c.cells.name,) not in stated[c.table.name].references]

    def find(self) -> None:
        self._take_stated()
        self._take_firm_links()
        if not any(own[0].table.foreign_keys for own in self._profiles.values() if own):  # else the rest is none
            self._weigh_unnamed_links()

    def _take_stated(self) -> None:
        by_name = {(table, c.cells.name): c for table, own in self._profiles.items() for c in own}
        for table in self._profiles:
            for reference in (found for some in self._stated[table].references.values() for found in some):
                children = [by_name.get((table, name)) for name in reference.columns]
                parents = [by_name.get((reference.table, name)) for name in reference.to]
                if not all(children) or not all(parents):  # one of them is ignored
                    continue
                if len(children) == 1 and children[0] and parents[0]:
                    self._add(children[0], parents[0], reference.partly)
                else:
                    self.references[table].append(reference)
                    self._joined_tables.union(table, reference.table)

    def _take_firm_links(self) -> None:
        parents = [column for column in self._standing if evidence.may_be_parent(column, self._keys)]
        others: list[list[Link]] = []
        for child in self._open:
            higher = (parent for parent in parents if self._standing[parent] > self._standing[child])
            links = [link for parent in higher if (link := evidence.firm_link(child, parent, self._keys))]
            links.sort(key=self._strength, reverse=True)
            if links:
                self._join(links[0])
                others.append(links)
        for best, *rest in others:
            apart = [link for link in rest if self._things[link.child] is not self._things[link.parent]]
            rivals = [link.parent for link in apart if link.support == best.support and link.parent in self._keys]
            if best.child.words:
                for link in apart:
                    self._join(link)
            elif rivals:
                self._ask(best.child, [best.parent, *rivals])

    def _strength(self, link: Link) -> tuple[object, ...]:
        is_contained_in_key = link.parent in self._keys and link.share >= evidence.CONTAINED
        return (
            is_contained_in_key,
            link.support,
            link.child.name.names_table(link.parent.table.name),
            self._standing[link.parent],
        )

    def _join(self, link: Link) -> None:
        child, parent = link.child, link.parent
        if self._things[child] is self._things[parent]:
            return
        if child.is_argument or parent.is_argument or not self._would_merge_two_kinds(child, parent):
            self._add(child, parent)
        elif child in self._keys and child.size < parent.size:
            self._add(parent, child, partly=True)
        else:
            self._add(child, parent, partly=True)

    def _would_merge_two_kinds(self, child: Profile, parent: Profile) -> bool:
        """Whether each side has a table of its own things, and these have neither a name nor things in common."""
        owners = [key for key in self._keys if len(key.table.columns) > 1 and not key.is_argument]
        ours = [key for key in owners if self._things[key] is self._things[child]]
        theirs = [key for key in owners if self._things[key] is self._things[parent]]
        return any(_are_unrelated(one, other) for one in ours for other in theirs) and not any(
            one.name.stem and one.name.stem == other.name.stem for one in ours for other in theirs
        )

    def _add(self, child: Profile, parent: Profile, partly: bool = False) -> None:
        self.references[child.table.name].append(_reference(child, parent, partly))
        self.linked |= {child, parent}
        self._joined_tables.union(child.table.name, parent.table.name)
        if not partly:
            self._things.union(child, parent)

    def _weigh_unnamed_links(self) -> None:
        """Whole numbers that a key contains, though their name does not say so."""
        keys = [column for column in self._standing if column in self._keys]
        for child in sorted(self._open, key=self._keys.__contains__):
            if child in self._keys and self.questions:  # their answers may link its table
                break
            if child in self.linked or not child.is_whole or not self._may_refer_unnamed(child):
                continue
            fitting = self._one_of_each_kind([key for key in keys if self._fits(child, key)])
            plausible = [key for key in fitting if self._is_plausible(child, key)]
            if len(fitting) == 1 and self._is_sure(child, fitting[0]):
                self._add(child, fitting[0])
            elif plausible:
                self._ask(child, plausible)

    def _may_refer_unnamed(self, child: Profile) -> bool:
        if child in self._keys:  # it names the table's own rows, unless nothing else links the table
            return self._is_alone(child.table.name)
        if child.name.says_identifier or child.name.says_role:
            return True
        return child.in_narrow_table and not child.is_category and self._is_alone(child.table.name)

    def _is_alone(self, table: str) -> bool:
        return not any(column in self.linked for column in self._profiles[table] if not column.is_argument)

    def _fits(self, child: Profile, key: Profile) -> bool:
        if child in self._keys:
            return self._extends(child, key)
        if key.table is child.table and (child.is_argument or (child.in_narrow_table and not child.name.says_role)):
            return False
        return evidence.is_contained(child, key)

    def _extends(self, child: Profile, key: Profile) -> bool:
        """Whether a table with a key may say more about the rows of another. Most that count from one do not."""
        if self._joined_tables[child.table.name] == self._joined_tables[key.table.name]:
            return False
        if child.is_argument and len(self._profiles[self._target]) == 1:
            return evidence.is_contained(child, key)
        is_named_apart = child.name.stem != key.name.stem and is_named_as_own(child) and child.name.stem != ""
        return not is_named_apart and child.values == key.values and self._standing[key] > self._standing[child]

    def _one_of_each_kind(self, keys: list[Profile]) -> list[Profile]:
        keys = sorted(keys, key=self._standing.__getitem__)
        return list({self._things[key]: key for key in keys}.values())[::-1]

    def _is_sure(self, child: Profile, key: Profile) -> bool:
        """The one key that fits is right if the examples have no facts without it, or if chance cannot explain it."""
        if child.is_argument and (child.name.says_identifier or child.name.says_role or child in self._keys):
            return all(column.is_whole and column.may_identify for column in self._profiles[self._target])
        if key.table is child.table and child.name.says_role and child.name.says_identifier:
            return True
        return child.name.says_identifier and child not in self._keys and evidence.is_beyond_chance(child, key)

    def _is_plausible(self, child: Profile, key: Profile) -> bool:
        if (
            child.is_argument
            and child.name.says_identifier
            and self._joined_tables[self._target] != self._joined_tables[key.table.name]
        ):
            return True
        if child.name.says_role and child.name.says_identifier:
            return True
        return evidence.is_spread_over(child, key) and (key.table is not child.table or child.name.says_role)

    def _ask(self, child: Profile, keys: Sequence[Profile]) -> None:
        targets = [reference_text(_reference(child, key)) for key in keys]
        doubt = f"{child} may refer to {' or to '.join(targets)}, or to nothing. "
        doubt += "Its numbers fit, but its name does not settle it."
        lines = [statement(child.table.name, "references", child.cells.name, text) for text in (*targets, NO_REFERENCE)]
        self.questions.append(Question(child.table.place, doubt, lines))


def _reference(child: Profile, parent: Profile, partly: bool = False) -> Reference:
    return Reference((child.cells.name,), parent.table.name, (parent.cells.name,), partly)


def _are_unrelated(one: Profile, other: Profile) -> bool:
    return bool(one.words) and one.words.isdisjoint(other.words) and one.name.stem != other.name.stem


def composite_references(
    columns: Sequence[Profile], own_key: Sequence[Profile], keys: Mapping[str, Sequence[Profile]], stated: Stated
) -> Iterator[Reference]:
    """References to keys of several columns, where a table has columns of the same names and their rows are there."""
    by_name = {column.cells.name: column for column in columns}
    for table, key in keys.items():
        names = tuple(column.cells.name for column in key)
        if len(key) < 2 or key is own_key or not by_name.keys() >= set(names):
            continue
        if any(set(names) == set(settled) for settled in stated.references):
            continue
        children = [by_name[name] for name in names]
        has_same_key = set(children) == set(own_key)
        if has_same_key and (len(own_key[0].table), table) > (len(key[0].table), own_key[0].table.name):
            continue
        if _share_of_rows_found(children, key) >= evidence.CONTAINED:
            yield Reference(names, table, names)


def _share_of_rows_found(children: Sequence[Profile], key: Sequence[Profile]) -> float:
    ours = np.column_stack([_codes_in(child, parent) for child, parent in zip(children, key, strict=True)])
    complete = np.all([child.cells.by_row(child.present, False) for child in children], axis=0)
    theirs = np.column_stack([parent.cells.codes + 1 for parent in key])
    return float(rows_in(ours[complete], theirs).mean()) if complete.any() else 0.0


def _codes_in(child: Profile, parent: Profile) -> np.ndarray:
    """For each row of the child, one more than the parent's code for the same value, or 0."""
    codes = {value: code for code, value in enumerate(_comparable(parent), 1)}
    return child.cells.by_row(np.array([codes.get(value, 0) for value in _comparable(child)], np.int32), 0)


def _comparable(column: Profile) -> list[str] | list[float]:
    if column.content == "date":  # two tables may spell one date in two ways
        return np.fmin(column.cells.read_as("day first"), column.cells.read_as("month first")).tolist()
    return identities(column.cells)
