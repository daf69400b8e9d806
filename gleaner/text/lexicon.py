"""The user's word lists and OBO ontologies, and where a text names their entries."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import networkx

from gleaner.errors import InputError, suggestion
from gleaner.prepare.text_task import Lexicon
from gleaner.text.documents import read_lines
from gleaner.text.obo import Term, read_terms
from gleaner.text.sentences import Sentence

_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")


def key_of(name: str) -> str:
    """Names are equal whatever their case, hyphens and spacing."""
    return " ".join(_LETTERS_AND_DIGITS.findall(name.casefold()))


def read_lexicon(word_lists: Sequence[Path], ontologies: Sequence[Path], branches: Sequence[str]) -> Lexicon:
    """A word list is a term with many names, and is called after its file."""
    lexicon = Lexicon()
    for path in word_lists:
        names = [line for line in read_lines(path) if key_of(line) and not line.startswith("#")]
        if not names:
            raise InputError(f"{path}: this word list is empty. Write one word or name per line.")
        _add(lexicon, path.stem, names, [])
    terms = read_terms(ontologies)
    kept = _within_branches(terms, branches, ontologies)
    titles = {key: f"{term.name} ({key})" if term.name else key for key, term in terms.items() if key in kept}
    for key, title in titles.items():
        term = terms[key]
        parents = [titles[parent] for parent in term.parents if parent in kept]
        _add(lexicon, title, [term.name, *term.synonyms], parents)
    return lexicon


def _add(lexicon: Lexicon, term: str, names: Sequence[str], parents: list[str]) -> None:
    lexicon.parents[term] = sorted({*lexicon.parents.get(term, ()), *parents})
    for key in filter(None, map(key_of, names)):
        terms = lexicon.names.setdefault(key, [])
        if term not in terms:
            terms.append(term)


def _within_branches(terms: dict[str, Term], branches: Sequence[str], files: Sequence[Path]) -> set[str]:
    """The ids of the branches and of the terms below them. A file with none of the branches is taken whole."""
    tops = [key for branch in branches for key in _terms_called(branch, terms, files)]
    downwards = networkx.DiGraph({key: term.parents for key, term in terms.items()}).reverse(copy=False)
    below = {key for top in tops for key in (top, *networkx.descendants(downwards, top))}
    files_with_branches = {file for top in tops for file in terms[top].files}
    return below | {key for key, term in terms.items() if term.files - files_with_branches}


def _terms_called(branch: str, terms: dict[str, Term], files: Sequence[Path]) -> list[str]:
    if found := [key for key, term in terms.items() if branch in (key, term.name, *term.alternative_ids)]:
        return found
    where = ", ".join(map(str, files)) or "an ontology, since there is no --ontology"
    names = [term.name for term in terms.values()]
    raise InputError(f"--branch {branch}: no term has this id or name in {where}.{suggestion(branch, names)}")


class Matcher:
    """Finds the names of a lexicon's terms in sentences."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        # The first words of the longer names, so that a search can stop as soon as no name goes on.
        self._beginnings = {key[: space.start()] for key in lexicon.names for space in re.finditer(" ", key)}

    def matches(self, sentence: Sentence) -> Iterator[tuple[int, str]]:
        """Each word that is part of a name, with the term. A name's last word may be inflected."""
        keys = [key_of(word.form) for word in sentence]
        for first, key in enumerate(keys):
            if key:
                for last, term in self._names_from(first, sentence, keys):
                    for place in range(first, last + 1):
                        yield place, term

    def _names_from(self, first: int, sentence: Sentence, keys: list[str]) -> Iterator[tuple[int, str]]:
        """The last word and the term of each name that starts at a word."""
        beginning = ""
        for last in range(first, len(keys)):
            if not keys[last]:  # punctuation within a name does not matter
                continue
            for ending in dict.fromkeys((keys[last], key_of(sentence[last].lemma))):
                for term in self.lexicon.names.get(beginning + ending, ()):
                    yield last, term
            if beginning + keys[last] not in self._beginnings:
                return
            beginning += keys[last] + " "

    def ancestors(self, term: str) -> list[str]:
        """The term itself, and then all those above it, the nearest first."""
        found = [term]
        for known in found:  # the list grows as it is read
            found += [parent for parent in self.lexicon.parents.get(known, ()) if parent not in found]
        return found
