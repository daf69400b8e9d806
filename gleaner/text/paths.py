"""Short paths between words, in a dependency tree from which prepositions and lists are taken out."""

from typing import NamedTuple

import numpy as np

from gleaner.text.layout import Layout, Numbers
from gleaner.text.parsing import LONGEST_SENTENCE

LONGEST_PATH = 4  # links

_SAME_ROLE = {"conj", "appos"}


class Tree(NamedTuple):
    parent: Numbers  # a root is its own
    labels: list[str]


class Paths(NamedTuple):
    """The pairs of words that a short path joins. A row of `words` lists a path, and ends in -1s."""

    words: Numbers
    rising: Numbers  # how many of its links go from a word to its parent, before the others go down
    lengths: Numbers


def simplified(layout: Layout) -> Tree:
    """A preposition becomes the label of a link, and a conjunct or an apposition takes the link of its head.

    In "COP1 moves to the nucleus and cytosol", both places hang from "moves" by `to`.
    """
    words, given = layout.words, layout.parent.tolist()
    parent, labels = given.copy(), [word.relation.lower() for word in words]
    for n, word in enumerate(words):
        if word.relation in ("pobj", "pcomp") and words[given[n]].head:
            parent[n], labels[n] = given[given[n]], words[given[n]].lemma.lower()
        elif word.relation == "case" and word.head > 0:  # Universal Dependencies hang it from its noun
            labels[given[n]] = word.lemma.lower() if words[given[n]].relation not in _SAME_ROLE else labels[given[n]]
    for n, word in enumerate(words):
        first = n
        for _ in range(20) if word.relation in _SAME_ROLE and word.word_class not in ("VERB", "AUX") else ():
            first = given[first]
            if words[first].relation not in _SAME_ROLE:
                break
        if first != n and parent[first] != first:
            parent[n], labels[n] = parent[first], labels[first]
    return Tree(np.array(parent), labels)


def short_paths(parent: Numbers, sources: Numbers, targets: Numbers) -> Paths:
    above = [np.arange(len(parent))]
    for _ in range(LONGEST_PATH):
        above.append(parent[above[-1]])
    ancestors = np.column_stack(above).astype(np.int32)
    ours, theirs = ancestors.T[:, sources], ancestors.T[:, targets]
    rising, lengths = np.zeros(len(sources), np.int8), np.full(len(sources), -1, np.int8)
    for length in range(LONGEST_PATH, -1, -1):  # the shortest comes last, and stays
        for rise in range(length + 1):
            meet = ours[rise] == theirs[length - rise]
            rising[meet], lengths[meet] = rise, length
    found = np.flatnonzero(lengths >= 0)
    up, size, step = rising[found, None], lengths[found, None], np.arange(LONGEST_PATH + 1)
    down = ancestors[targets[found, None], np.maximum(size - step, 0)]
    words = np.where(step <= up, ancestors[sources[found]], np.where(step <= size, down, -1))
    return Paths(words.astype(np.int64), up[:, 0].astype(np.int64), size[:, 0].astype(np.int64))


def distances(parent: Numbers, sources: Numbers, targets: Numbers) -> Numbers:
    """The links between two words, however many. Words under different roots are a whole sentence apart."""
    depth, above = (parent != np.arange(len(parent))).astype(np.int64), parent
    for _ in range(LONGEST_SENTENCE.bit_length()):
        depth, above = depth + depth[above], above[above]
    links = np.zeros(len(sources), np.int64)
    for _ in range(LONGEST_SENTENCE):
        if not (apart := sources != targets).any():
            break
        deeper = depth[sources] >= depth[targets]
        sources, targets = (
            np.where(apart & deeper, parent[sources], sources),
            np.where(deeper, targets, parent[targets]),
        )
        links += apart
    return links
