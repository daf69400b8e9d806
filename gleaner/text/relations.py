"""The relations between two mentions that a document's annotations state."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple

from networkx.utils import UnionFind

from gleaner.errors import InputError
from gleaner.text.annotations import Annotation, Arguments, Attribute, BinaryRelation, Equivalence, Event
from gleaner.text.documents import Mention

TRIGGER = "Trigger"
EQUIV = "Equiv"  # the type of equivalence that says that its members name the same thing
_SITE_OF = {"Site": "Theme", "CSite": "Cause"}  # in BioNLP, Site2 is a site of Theme2 alone

Pair = tuple[Mention, Mention]
RoleOrders = dict[tuple[str, frozenset[str]], str]  # by a type of relation and its two roles, the one that is first


class Relation(NamedTuple):
    names: frozenset[str]  # a brat relation's type, or else ROLE:ROLE and EVENT:ROLE:ROLE
    pair: Pair
    equivalent_pairs: list[Pair]  # those that say the same with other names of the same things
    attributes: frozenset[str]  # each as NAME, and also as NAME:VALUE if it has a value


class _Role(NamedTuple):
    written: str  # Theme2
    name: str  # Theme
    number: int  # 2
    id: str


def stated_relations(
    annotations: list[Annotation], text_bound: dict[str, Mention], role_orders: RoleOrders
) -> list[Relation]:
    """Adds to `role_orders`, so that a type of relation has the same direction in all documents."""
    mentions = _mentions_by_id(annotations, text_bound)
    _check_references(annotations, mentions)
    groups, attributes = _equivalence_groups(annotations), _attributes_by_id(annotations)
    same = {key: group for kind, group in groups if kind == EQUIV for key in group}
    relations = []
    for annotation in annotations:
        for names, first, second in _stated(annotation, role_orders):
            others = product(same.get(first, [first]), same.get(second, [second]))
            equivalent = [(mentions[a], mentions[b]) for a, b in others if (a, b) != (first, second)]
            own = frozenset(attributes[annotation.id])
            relations.append(Relation(frozenset(names), (mentions[first], mentions[second]), equivalent, own))
    for kind, group in groups:
        for first, second in permutations(group, 2):
            relations.append(Relation(frozenset([kind]), (mentions[first], mentions[second]), [], frozenset()))
    return relations


def _mentions_by_id(annotations: list[Annotation], text_bound: dict[str, Mention]) -> dict[str, Mention]:
    """What stands for each id as an argument. An event is its trigger. Without one it has no spans, like a relation."""
    mentions = dict(text_bound)
    for annotation in annotations:
        if isinstance(annotation, Event) and annotation.trigger:
            if annotation.trigger not in text_bound:
                raise _missing(annotation.trigger, annotation)
            mentions[annotation.id] = text_bound[annotation.trigger]
        elif isinstance(annotation, Event | BinaryRelation):
            mentions[annotation.id] = Mention(annotation.type, ())
    return mentions


def _check_references(annotations: list[Annotation], mentions: dict[str, Mention]) -> None:
    for annotation in annotations:
        if isinstance(annotation, Event | BinaryRelation):
            keys = [key for _, key in annotation.arguments]
        elif isinstance(annotation, Equivalence):
            keys = annotation.members
        else:
            continue
        for key in keys:
            if key not in mentions:
                raise _missing(key, annotation)


def _missing(key: str, annotation: Annotation) -> InputError:
    return InputError(f"{annotation.where}: there is no {key} in this document. Add it, or correct the reference.")


def _equivalence_groups(annotations: list[Annotation]) -> list[tuple[str, list[str]]]:
    """Each group's type and ids. Lines of one type that share a member are one group."""
    by_type: dict[str, UnionFind] = defaultdict(UnionFind)
    for annotation in annotations:
        if isinstance(annotation, Equivalence):
            by_type[annotation.type].union(*annotation.members)
    return sorted((kind, sorted(group)) for kind, groups in by_type.items() for group in groups.to_sets())


def _attributes_by_id(annotations: list[Annotation]) -> defaultdict[str, set[str]]:
    attributes = defaultdict(set)
    for annotation in annotations:
        if isinstance(annotation, Attribute):
            attributes[annotation.target].add(annotation.type)
            if annotation.value:
                attributes[annotation.target].add(f"{annotation.type}:{annotation.value}")
    return attributes


def _stated(annotation: Annotation, role_orders: RoleOrders) -> Iterator[tuple[list[str], str, str]]:
    """The names and the ids of the two arguments of each relation that a line states."""
    if isinstance(annotation, BinaryRelation):
        yield [annotation.type], *_directed(annotation, role_orders)
    elif isinstance(annotation, Event):
        trigger = [(TRIGGER, annotation.trigger)] if annotation.trigger else []
        roles = _numbered(trigger + annotation.arguments)
        for one, other in permutations(roles, 2):
            if not _is_site_of_another(one, other, roles) and not _is_site_of_another(other, one, roles):
                short = [f"{a}:{b}" for a, b in product({one.name, one.written}, {other.name, other.written})]
                yield [*short, *(f"{annotation.type}:{name}" for name in short)], one.id, other.id


def _directed(relation: BinaryRelation, role_orders: RoleOrders) -> tuple[str, str]:
    """Arg1 comes before Arg2. Roles with different names keep the order in which they were first written."""
    one, other = _numbered(relation.arguments)
    if one.name == other.name:
        in_order = one.number <= other.number
    else:
        in_order = role_orders.setdefault((relation.type, frozenset([one.name, other.name])), one.name) == one.name
    return (one.id, other.id) if in_order else (other.id, one.id)


def _numbered(arguments: Arguments) -> list[_Role]:
    """A role without a number is counted as it is repeated: Theme and Theme are the first and the second theme."""
    roles, seen = [], Counter[str]()
    for written, key in arguments:
        name = written.rstrip("0123456789")
        seen[written] += 1
        roles.append(_Role(written, name, int(written.removeprefix(name) or seen[written]), key))
    return roles


def _is_site_of_another(site: _Role, owner: _Role, roles: list[_Role]) -> bool:
    if _SITE_OF.get(site.name) != owner.name or site.number == owner.number:
        return False
    return any(role.name == owner.name and role.number == site.number for role in roles)
