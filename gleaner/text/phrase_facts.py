"""The facts about candidates and their pairs. `phrases` and `words` are the symbols of a layout's own."""

from collections.abc import Iterator

import numpy as np

from gleaner.logic.symbols import Ids
from gleaner.task.rows import Mask
from gleaner.text.layout import Layout, Numbers, expand
from gleaner.text.paths import Tree, distances
from gleaner.text.vocabulary import Table, Vocabulary, distinct

# How much context a phrase has. Each further word costs a fact per candidate.
WORDS_AFTER = 12  # these also serve as the words between two phrases
WORDS_BEFORE = 3


def phrase_facts(layout: Layout, phrases: Ids, words: Ids, vocabulary: Vocabulary) -> Iterator[Table]:
    first, last = layout.first_word, layout.last_word
    owners, places = expand(last - first + 1)
    yield Table.of("has_word", phrases[owners], words[first[owners] + places])
    yield Table.of("head_word", phrases, words[layout.head_word])

    owners = np.repeat(np.arange(len(phrases)), [len(candidate.types) for candidate in layout.candidates])
    types = vocabulary.atoms(kind for candidate in layout.candidates for kind in candidate.types)
    yield Table.of("phrase_type", phrases[owners], types)

    owners, places = expand(np.minimum(layout.words_after[last], WORDS_AFTER))
    yield Table.of("word_after", phrases[owners], vocabulary.integers(places + 1), words[last[owners] + places + 1])
    owners, places = expand(np.minimum(layout.words_before[first], WORDS_BEFORE))
    yield Table.of("word_before", phrases[owners], vocabulary.integers(places + 1), words[first[owners] - places - 1])

    in_order = last[layout.first_argument] < first[layout.second_argument]
    earlier, later = layout.first_argument[in_order], layout.second_argument[in_order]
    yield Table.of("gap", phrases[earlier], phrases[later], vocabulary.integers(layout.words_between(earlier, later)))


def nearest_mentions(layout: Layout, tree: Tree, phrases: Ids, vocabulary: Vocabulary) -> Table:
    """The pairs whose second mention is, of all those of its type, the nearest to the first."""
    firsts, seconds = layout.first_argument, layout.second_argument
    types, type_of = distinct([candidate.types[0] for candidate in layout.candidates])

    def is_nearest(distance: Numbers) -> Mask:
        least = np.full((len(phrases), len(types)), distance.max(initial=0))
        np.minimum.at(least, (firsts, type_of[seconds]), distance)
        return distance == least[firsts, type_of[seconds]]

    measures = {
        "in_words": is_nearest(layout.words_between(firsts, seconds)),
        "in_links": is_nearest(distances(tree.parent, layout.head_word[firsts], layout.head_word[seconds])),
    }
    return vocabulary.flags("nearest", [phrases[firsts], phrases[seconds]], measures)
