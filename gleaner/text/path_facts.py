"""The facts about the short paths between the head words of a sentence's candidates.

A path is named by its links, such as '<nsubj >to': `<` goes up to a parent, and `>` goes down.
"""

from collections.abc import Iterator

import numpy as np

from gleaner.logic.symbols import Ids
from gleaner.text.layout import Layout, Numbers, expand
from gleaner.text.paths import LONGEST_PATH, Paths, Tree, short_paths
from gleaner.text.vocabulary import Table, Vocabulary, distinct

_Links = list[str]

_OTHER_WAY = {"<": ">", ">": "<"}


def path_facts(layout: Layout, tree: Tree, words: Ids, vocabulary: Vocabulary, described: set[str]) -> Iterator[Table]:
    """`described` has the names of the paths whose links earlier batches gave, and gains the new ones."""
    paths = short_paths(tree.parent, *_pairs_of_heads(layout))
    sources = words[paths.words[:, 0]]
    targets = words[paths.words[np.arange(len(paths.words)), paths.lengths]]
    owners, places = expand(paths.lengths - 1)
    yield Table.of("on_path", sources[owners], targets[owners], words[paths.words[owners, places + 1]])

    forward, kind_of = _kinds_of_path(paths, tree.labels)
    kinds = forward + [_reversed(links) for links in forward]
    symbols = vocabulary.atoms(map(_name, kinds))
    yield Table.of(
        "word_path",
        np.concatenate([sources, targets]),
        np.concatenate([targets, sources]),
        np.concatenate([symbols[kind_of], symbols[len(forward) + kind_of]]),
    )

    new = []
    for links in kinds:
        if _name(links) not in described:
            described.add(_name(links))
            new.append(links)
    yield from _link_facts(new, vocabulary)


def _pairs_of_heads(layout: Layout) -> tuple[Numbers, Numbers]:
    """Each word that heads a candidate, with each later one of its sentence."""
    heads = np.unique(layout.head_word)
    sentences = layout.sentence_of_word[heads]
    later_heads = np.searchsorted(sentences, sentences, side="right") - np.arange(len(heads)) - 1
    earlier, places = expand(later_heads)
    return heads[earlier], heads[earlier + places + 1]


def _kinds_of_path(paths: Paths, labels: list[str]) -> tuple[list[_Links], Numbers]:
    """The different sequences of links, and each path's number among them."""
    distinct_labels, label_of = distinct(labels)
    # A link has a code: 0 past the end of its path, and then one for going down and one for going up by each label.
    names = ["", *(direction + label for label in distinct_labels for direction in "><")]
    steps = np.arange(LONGEST_PATH)
    goes_up = steps < paths.rising[:, None]
    lower_word = np.where(goes_up, paths.words[:, :-1], paths.words[:, 1:])
    codes = 2 * label_of[lower_word] + np.where(goes_up, 2, 1)
    codes[steps >= paths.lengths[:, None]] = 0
    as_one_number = codes @ len(names) ** steps
    _, firsts, kind_of = np.unique(as_one_number, return_index=True, return_inverse=True)
    return [[names[code] for code in row if code] for row in codes[firsts].tolist()], kind_of


def _reversed(links: _Links) -> _Links:
    return [_OTHER_WAY[link[0]] + link[1:] for link in reversed(links)]


def _name(links: _Links) -> str:
    return " ".join(links)


def _link_facts(kinds: list[_Links], vocabulary: Vocabulary) -> Iterator[Table]:
    symbols = vocabulary.atoms(map(_name, kinds))
    lengths = np.array([len(links) for links in kinds], np.int64)
    yield Table.of("links_in", symbols, vocabulary.integers(lengths))
    owners, places = expand(lengths)
    every_link = vocabulary.atoms(link for links in kinds for link in links)
    yield Table.of("link_in", symbols[owners], vocabulary.integers(places + 1), every_link)
