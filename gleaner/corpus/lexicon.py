"""The user's word lists and OBO ontologies, and where a text names their entries."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gleaner.corpus.documents import read_lines
from gleaner.corpus.parsing import Sentence
from gleaner.errors import InputError, suggestion
from gleaner.formats.preparation import Lexicon

_PIECES = re.compile(r"[^\W_]+").findall
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"')
_UPWARDS = ("is_a", "part_of")


def key_of(name: str) -> str:
    """Names are equal whatever their case, hyphens and spacing."""
    return " ".join(_PIECES(name.casefold()))


def read_lexicon(word_lists: Sequence[Path], ontologies: Sequence[Path], branches: Sequence[str]) -> Lexicon:
    """A word list is a term with many names, and is called after its file."""
    lexicon = Lexicon()
    for path in word_lists:
        if not (names := [line for line in read_lines(path) if key_of(line) and not line.startswith("#")]):
            raise InputError(f"{path}: this word list is empty. Write one word or name per line.")
        _add(lexicon, path.stem, names, [])
    unseen = set(branches)
    for path in ontologies:
        unseen -= _add_ontology(lexicon, path, branches)
    for branch in sorted(unseen):
        where = ", ".join(map(str, ontologies)) or "an ontology, since there is no --ontology"
        raise InputError(
            f"--branch {branch}: no term has this id or name in {where}.{suggestion(branch, lexicon.parents)}"
        )
    return lexicon


def _add(lexicon: Lexicon, term: str, names: Sequence[str], parents: list[str]) -> None:
    lexicon.parents[term] = sorted({*lexicon.parents.get(term, ()), *parents})
    for key in filter(None, map(key_of, names)):
        if term not in (terms := lexicon.names.setdefault(key, [])):
            terms.append(term)


def _add_ontology(lexicon: Lexicon, path: Path, branches: Sequence[str]) -> set[str]:
    """Returns the branches that it has. An ontology with none of them is taken whole."""
    import networkx
    import obonet

    # The reader needs a blank line before each stanza, and logs a header without an ontology's name.
    text = re.sub(r"(?m)^\[", "\n[", "\n".join(["ontology: any", *read_lines(path)]))
    try:
        graph = obonet.read_obo(io.StringIO(text))
    except (ValueError, KeyError) as error:
        raise InputError(f"{path}: this is not an OBO file: {' '.join(str(error).split())}") from None
    if not graph:
        raise InputError(f"{path}: there is no [Term] in this file. Give an ontology in OBO format.")
    upwards = networkx.DiGraph(edge[:2] for edge in graph.edges if edge[2] in _UPWARDS)
    upwards.add_nodes_from(graph)
    tops = {key: branch for key, name in graph.nodes("name") for branch in branches if branch in (key, name)}
    kept = {key for top in tops for key in (top, *networkx.ancestors(upwards, top))} or set(graph)
    titles = {key: f"{name} ({key})" if name else key for key, name in graph.nodes("name") if key in kept}
    for key, title in titles.items():
        entry = graph.nodes[key]
        synonyms = [found[1] for line in entry.get("synonym", ()) if (found := _SYNONYM.match(line))]
        _add(lexicon, title, [entry.get("name", ""), *synonyms], [titles[up] for up in upwards[key] if up in kept])
    return set(tops.values())


class Matcher:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._beginnings = {key[: space.start()] for key in lexicon.names for space in re.finditer(" ", key)}

    def matches(self, sentence: Sentence) -> Iterator[tuple[int, str]]:
        """Each word that is part of a name, with the term. A name's last word may be inflected."""
        keys = [key_of(word.form) for word in sentence]
        for first in (n for n, key in enumerate(keys) if key):
            before = ""
            for last in (n for n in range(first, len(keys)) if keys[n]):
                for ending in dict.fromkeys((keys[last], key_of(sentence[last].lemma))):
                    for term in self.lexicon.names.get(before + ending, ()):
                        yield from ((n, term) for n in range(first, last + 1))
                if before + keys[last] not in self._beginnings:
                    break
                before += keys[last] + " "

    def ancestors(self, term: str) -> list[str]:
        """The term itself is the first."""
        found = [term]
        for known in found:
            found += [parent for parent in self.lexicon.parents.get(known, ()) if parent not in found]
        return found
