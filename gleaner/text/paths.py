"""Short paths between words, in a dependency tree from which prepositions and lists are taken out."""

from typing import NamedTuple

import numpy as np

from gleaner.text.layout import Layout, Numbers
from gleaner.text.sentences import LONGEST_SENTENCE, Word

LONGEST_PATH = 4  # links. Longer paths are many, and each is too rare to learn from
DOUBLINGS = LONGEST_SENTENCE.bit_length()  # a jump up the tree that doubles so often reaches the root of any sentence

_PREPOSITIONAL_OBJECTS = {"pobj", "pcomp"}
_SAME_ROLE = {"conj", "appos"}  # such a word plays the role of its head
_VERBS = {"VERB", "AUX"}
_LONGEST_LIST = 20  # words that are followed to find the first of a list. A user's parse may have a cycle


class Tree(NamedTuple):
    parent: Numbers  # a root is its own
    labels: list[str]  # of each word's link to its parent


class Paths(NamedTuple):
    """The pairs of words that a short path joins. A row of `words` lists a path, and ends in -1s."""

    words: Numbers
    rising: Numbers  # how many of its links go from a word to its parent, before the others go down
    lengths: Numbers


def simplified(layout: Layout) -> Tree:
    """A preposition becomes the label of a link, and a conjunct or an apposition takes the link of its head.

    In "COP1 moves to the nucleus and cytosol", both places hang from "moves" by `to`.
    """
    words, heads = layout.words, layout.parent.tolist()
    parent, labels = _without_prepositions(words, heads)
    for number, word in enumerate(words):
        if word.relation in _SAME_ROLE and word.word_class not in _VERBS:
            first = _first_of_list(words, heads, number)
            if parent[first] != first:
                parent[number] = parent[first]
                labels[number] = labels[first]
    return Tree(np.array(parent), labels)


def _without_prepositions(words: list[Word], heads: list[int]) -> tuple[list[int], list[str]]:
    parent = heads.copy()
    labels = [word.relation.lower() for word in words]
    for number, (word, head) in enumerate(zip(words, heads, strict=True)):
        # spaCy's English pipelines hang a noun from its preposition. Universal Dependencies do the reverse.
        if word.relation in _PREPOSITIONAL_OBJECTS and heads[head] != head:
            parent[number] = heads[head]
            labels[number] = words[head].lemma.lower()
        elif word.relation == "case" and head > number and words[head].relation not in _SAME_ROLE:
            labels[head] = word.lemma.lower()
    return parent, labels


def _first_of_list(words: list[Word], heads: list[int], member: int) -> int:
    for _ in range(_LONGEST_LIST):
        member = heads[member]
        if words[member].relation not in _SAME_ROLE:
            break
    return member


def short_paths(parent: Numbers, sources: Numbers, targets: Numbers) -> Paths:
    """The path from each source to its target, if it is short enough."""
    ancestors = _ancestors(parent)
    rising, lengths = _meetings(ancestors.T[:, sources], ancestors.T[:, targets])
    joined = np.flatnonzero(lengths >= 0)
    rising, lengths = rising[joined], lengths[joined]
    steps = np.arange(LONGEST_PATH + 1)
    steps_left = lengths[:, None] - steps
    on_way_up = ancestors[sources[joined]]
    on_way_down = ancestors[targets[joined, None], np.maximum(steps_left, 0)]
    words = np.select([steps <= rising[:, None], steps_left >= 0], [on_way_up, on_way_down], -1)
    return Paths(words.astype(np.int64), rising, lengths)


def _ancestors(parent: Numbers) -> Numbers:
    """A row per word: the word itself, its parent, and so on."""
    generations = [np.arange(len(parent))]
    for _ in range(LONGEST_PATH):
        generations.append(parent[generations[-1]])
    return np.column_stack(generations).astype(np.int32)


def _meetings(above_sources: Numbers, above_targets: Numbers) -> tuple[Numbers, Numbers]:
    """For each pair, how far above the source their ancestors meet, and the length of the path or else -1."""
    pairs = above_sources.shape[1]
    rising, lengths = np.zeros(pairs, np.int8), np.full(pairs, -1, np.int8)
    for length in range(LONGEST_PATH, -1, -1):  # the shortest comes last, and stays
        for rise in range(length + 1):
            meet = above_sources[rise] == above_targets[length - rise]
            rising[meet] = rise
            lengths[meet] = length
    return rising.astype(np.int64), lengths.astype(np.int64)


def distances(parent: Numbers, sources: Numbers, targets: Numbers) -> Numbers:
    """The links between two words, however many. Words under different roots are a whole sentence apart."""
    depth = _depths(parent)
    links = np.zeros(len(sources), np.int64)
    for _ in range(LONGEST_SENTENCE):  # the deeper word of each pair climbs, until they meet
        apart = sources != targets
        if not apart.any():
            break
        source_is_deeper = depth[sources] >= depth[targets]
        sources = np.where(apart & source_is_deeper, parent[sources], sources)
        targets = np.where(source_is_deeper, targets, parent[targets])
        links += apart
    return links


def _depths(parent: Numbers) -> Numbers:
    depth = (parent != np.arange(len(parent))).astype(np.int64)
    above = parent
    for _ in range(DOUBLINGS):
        depth = depth + depth[above]
        above = above[above]
    return depth
