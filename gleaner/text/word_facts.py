"""The facts about single words: their spelling and their grammar. `words` are the symbols of a layout's words."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np

from gleaner.logic.symbols import Ids
from gleaner.task.rows import Mask, row_numbers
from gleaner.text.layout import Layout, Numbers
from gleaner.text.paths import DOUBLINGS, Tree
from gleaner.text.vocabulary import Table, Vocabulary, distinct

# Saved models were learned from facts with these values, so a change would change their scores.
_AFFIX_LETTERS = 3
_SHORT_WORD = 4  # letters, at most
_REPEATS = {"twice": 2, "four_times": 4, "eight_times": 8}
_LOOKS: dict[str, Callable[[str], object]] = {
    "alphanumeric": re.compile(r"[^\W\d_].*\d|\d.*[^\W\d_]").search,
    "capitals": lambda form: any(map(str.isupper, form[1:])),
    "capitalized": lambda form: form[0].isupper(),
    "hyphenated": re.compile(r"\w[-\u2010\u2011]\w").search,
    "greek": re.compile(r"(?i)[\u0370-\u03ff]|alpha|beta|gamma|delta|kappa").search,
    "short": lambda form: len(form) <= _SHORT_WORD,
}


def spelling_facts(layout: Layout, words: Ids, vocabulary: Vocabulary) -> Iterator[Table]:
    forms, form_of = distinct([word.form for word in layout.words])  # each form is examined once
    lemmas = vocabulary.atoms(word.lemma.lower() for word in layout.words)
    yield Table.of("lemma", words, lemmas)
    yield Table.of("shape", words, vocabulary.atoms(map(_shape, forms))[form_of])
    yield Table.of("prefix", words, vocabulary.atoms(form[:_AFFIX_LETTERS].lower() for form in forms)[form_of])
    yield Table.of("suffix", words, vocabulary.atoms(form[-_AFFIX_LETTERS:].lower() for form in forms)[form_of])
    looks = {name: np.array([bool(test(form)) for form in forms])[form_of] for name, test in _LOOKS.items()}
    looks["hyphenated"][_beside_hyphens(layout)] = True
    yield vocabulary.flags("looks", [words], looks)
    yield vocabulary.flags("occurs", [words], _occurrences(layout, lemmas))


def _shape(form: str) -> str:
    """Sec61p has the shape Aa0a."""
    return "".join(kind for kind, _ in groupby(form, _kind_of_character))


def _kind_of_character(character: str) -> str:
    if character.isupper():
        return "A"
    if character.isalpha():
        return "a"
    return "0" if character.isdigit() else character


def _beside_hyphens(layout: Layout) -> list[int]:
    """Most tokenizers cut at a hyphen, so the words that touch one on both its sides count as hyphenated."""
    words = layout.words
    found = []
    for number in range(1, len(words) - 1):
        word = words[number]
        if word.form == "-" and words[number - 1].end == word.start and word.end == words[number + 1].start:
            found += [number - 1, number + 1]
    return found


def _occurrences(layout: Layout, lemmas: Ids) -> dict[str, Mask]:
    """How often and where each word's lemma occurs in its passage. The first sentence counts as the title."""
    keys = row_numbers(np.column_stack([layout.passage_of_word, lemmas]))
    _, firsts, key_of, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    first_occurrence = firsts[key_of]
    return {
        **{name: counts[key_of] >= least for name, least in _REPEATS.items()},
        "first": first_occurrence == np.arange(len(lemmas)),
        "in_title": layout.in_first_sentence,
        "also_in_title": layout.in_first_sentence[first_occurrence],
    }


def grammar_facts(layout: Layout, tree: Tree, words: Ids, vocabulary: Vocabulary) -> Iterator[Table]:
    classes = vocabulary.atoms(word.word_class.lower() for word in layout.words)
    yield Table.of("word_class", words, classes)
    yield Table.of("tag", words, vocabulary.atoms(word.tag.lower() for word in layout.words))
    followed = np.flatnonzero(layout.words_after)
    yield Table.of("next_word", words[followed], words[followed + 1])
    yield _edges("depends", words, layout.parent, vocabulary.atoms(word.relation.lower() for word in layout.words))
    yield _edges("link", words, tree.parent, vocabulary.atoms(tree.labels))
    inside = layout.noun_phrase_head >= 0
    yield Table.of("in_noun_phrase", words[inside], words[layout.noun_phrase_head[inside]])
    is_verb = np.isin(classes, vocabulary.atoms(["verb", "aux"]))
    yield Table.of("under_verb", words, words[_verbs_above(layout.parent, is_verb)])


def _edges(name: str, words: Ids, parent: Numbers, labels: Ids) -> Table:
    has_parent = parent != np.arange(len(words))
    return Table.of(name, words[has_parent], words[parent[has_parent]], labels[has_parent])


def _verbs_above(parent: Numbers, is_verb: Mask) -> Numbers:
    """For each word, the nearest verb above it, or else its root."""
    jump = np.where(is_verb, np.arange(len(parent)), parent)  # it goes no further than a verb or a root
    for _ in range(DOUBLINGS):
        jump = jump[jump]
    return jump[parent]
