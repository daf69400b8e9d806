"""The terms of an ontology in the OBO flat file format, versions 1.0 to 1.4."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import networkx

from gleaner.errors import InputError
from gleaner.text.documents import read_lines

_PART_OF = ("part_of", "BFO:0000050", "OBO_REL:part_of", "http://purl.obolibrary.org/obo/BFO_0000050")
_SYNONYM_TAGS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_LINK_TAGS = ("is_a", "relationship", "intersection_of")

_QUOTED = r'"((?:\\.|[^"\\])*)"'
_HEADING = re.compile(r"\[(\w+)\]\s*(!.*)?")
# A ! begins a comment, unless it is escaped or quoted.
_TAG_AND_VALUE = re.compile(rf"([^\s:]+)\s*:((?:\\.|{_QUOTED}|[^!\\])*)")
_TRAILING_MODIFIERS = re.compile(r"(?<!\\)\{\s*[^\s{}=]+\s*=.*\}$")
_ESCAPED_SPACES = "nWt"

Stanza = defaultdict[str, list[str]]  # the values of each tag


@dataclass
class Term:
    name: str = ""
    synonyms: list[str] = field(default_factory=list)
    alternative_ids: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)  # the ids of what it is a kind of, or a part of
    files: set[Path] = field(default_factory=set)  # those that describe it or link to it


def read_terms(files: Sequence[Path]) -> dict[str, Term]:
    """The terms by id, without the obsolete ones. Several stanzas, also in several files, may describe one term."""
    stanzas = [(file, kind, stanza) for file in files for kind, stanza in _stanzas(file)]
    described = [(file, stanza) for file, kind, stanza in stanzas if kind == "Term"]
    for file in files:
        if not any(file == source for source, _ in described):
            raise InputError(f"{file}: there is no [Term] in this file. Give an ontology in OBO format.")
    upward = {"is_a", *_part_of_relations([stanza for _, kind, stanza in stanzas if kind == "Typedef"])}
    main_id = {other: stanza["id"][0] for _, stanza in described for other in stanza["alt_id"]}
    obsolete = {stanza["id"][0] for _, stanza in described if "true" in stanza["is_obsolete"]}

    terms: dict[str, Term] = defaultdict(Term)
    for file, stanza in described:
        if stanza["id"][0] in obsolete:
            continue
        term = terms[stanza["id"][0]]
        if stanza["name"]:
            term.name = _unescaped(stanza["name"][0])
        term.synonyms += _synonyms(stanza)
        term.alternative_ids += stanza["alt_id"]
        term.files.add(file)
        for relation, target in _links(stanza):
            parent = main_id.get(target, target)
            if relation in upward and parent not in obsolete:
                term.parents.append(parent)
                terms[parent].files.add(file)
    return dict(terms)


def _part_of_relations(typedefs: list[Stanza]) -> set[str]:
    """Every id of part_of, and of the relations that are kinds of it."""
    implies = networkx.DiGraph((name, "part_of") for name in _PART_OF)
    for typedef in typedefs:
        own = typedef["id"][0]
        for same in (value.split()[0] for value in typedef["xref"] + typedef["alt_id"]):
            implies.add_edges_from([(own, same), (same, own)])
        implies.add_edges_from((own, wider) for wider in typedef["is_a"])
        if {"part of", "part_of"} & set(typedef["name"]):
            implies.add_edge(own, "part_of")
    return {"part_of", *networkx.ancestors(implies, "part_of")}


def _links(stanza: Stanza) -> Iterator[tuple[str, str]]:
    """Each relation and its target. A term is a kind of each class whose intersection it is."""
    for tag in _LINK_TAGS:
        for value in stanza[tag]:
            words = value.split()
            yield ("is_a", words[0]) if len(words) == 1 else (words[0], words[1])


def _synonyms(stanza: Stanza) -> list[str]:
    quoted = (re.match(_QUOTED, value) for tag in _SYNONYM_TAGS for value in stanza[tag])
    return [_unescaped(found[1]) for found in quoted if found]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in _ESCAPED_SPACES else escape[1], text)


def _stanzas(file: Path) -> list[tuple[str, Stanza]]:
    """Each stanza with its kind, such as Term. Values lose their comments and trailing modifiers."""
    stanzas: list[tuple[int, str, Stanza]] = []
    stanza: Stanza = defaultdict(list)  # the header, which is not needed
    for number, line in _joined_lines(file):
        if heading := _HEADING.fullmatch(line):
            stanza = defaultdict(list)
            stanzas.append((number, heading[1], stanza))
        elif pair := _TAG_AND_VALUE.match(line):
            if value := _TRAILING_MODIFIERS.sub("", pair[2].strip()).strip():
                stanza[pair[1]].append(value)
        elif stanzas:
            raise InputError(f"{file}:{number}: this is not a line of an OBO file. Write it as TAG: VALUE.")
    for number, kind, stanza in stanzas:
        if kind in ("Term", "Typedef") and len(stanza["id"]) != 1:
            raise InputError(f"{file}:{number}: this [{kind}] has {len(stanza['id'])} ids. Give it exactly one.")
    return [(kind, stanza) for _, kind, stanza in stanzas]


def _joined_lines(file: Path) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments. One that ends in a backslash goes on in the next."""
    beginning = ""
    for number, line in enumerate([*read_lines(file), ""], 1):
        whole, beginning = (beginning + line).lstrip(), ""
        pair = _TAG_AND_VALUE.match(whole)
        if pair and whole[pair.end() :] == "\\":
            beginning = whole.removesuffix("\\")
        elif whole and not whole.startswith("!"):
            yield number, whole.rstrip()
