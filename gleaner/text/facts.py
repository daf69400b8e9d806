"""All the facts about parsed text. background/text.pl says what each means, and has the rules over them."""

from collections.abc import Iterator, Mapping

import numpy as np

from gleaner.logic.atoms import atom
from gleaner.logic.symbols import Ids, Symbols
from gleaner.prepare.sentences import SENTENCE, SPAN
from gleaner.task.background import Facts
from gleaner.text.layout import Layout
from gleaner.text.lexicon import Matcher
from gleaner.text.path_facts import path_facts
from gleaner.text.paths import LONGEST_PATH, simplified
from gleaner.text.phrase_facts import WORDS_AFTER, nearest_mentions, phrase_facts
from gleaner.text.vocabulary import Table, Vocabulary
from gleaner.text.word_facts import grammar_facts, spelling_facts

_GAP_BOUNDS = (0, 2, 5, 10, 20)  # words between two phrases. Each bound is one more constant that a search must try


class Describer:
    """Describes one layout after another, with the numbers of one table of symbols."""

    def __init__(self, symbols: Symbols, matcher: Matcher, spelling: Mapping[str, str] | None = None) -> None:
        """`spelling` has the Prolog text of some atoms, by their plain text."""
        self.symbols = symbols
        self._matcher = matcher
        self._vocabulary = Vocabulary(symbols, spelling or {})
        self._words_so_far = 0
        # The facts about a path or a term are given only with the first layout that has it.
        self._described_paths: set[str] = set()
        self._described_terms: set[str] = set()

    def describe(self, layout: Layout) -> tuple[Ids, Facts]:
        """The symbols of the candidates, and the facts."""
        vocabulary = self._vocabulary
        phrases = self.symbols.numbers(map(atom, layout.names()))
        word_numbers = range(self._words_so_far, self._words_so_far + len(layout.words))
        words = self.symbols.numbers([f"w{number}" for number in word_numbers])
        tree = simplified(layout)
        tables = [
            *phrase_facts(layout, phrases, words, vocabulary),
            *spelling_facts(layout, words, vocabulary),
            *grammar_facts(layout, tree, words, vocabulary),
            *path_facts(layout, tree, words, vocabulary, self._described_paths),
            *self._term_facts(layout, words),
        ]
        if layout.of_mentions:
            tables.append(nearest_mentions(layout, tree, phrases, vocabulary))
        if self._words_so_far == 0:
            tables += self._arithmetic_facts()
        self._words_so_far += len(words)
        return phrases, dict(tables)

    def sentences(self, layout: Layout, phrases: Ids) -> Facts:
        """The facts by which an example is shown in its sentence."""
        sentence_cells: list[str] = []
        span_cells: list[str] = []
        for sentence in layout.sentences:
            if sentence.candidates:
                document, start = sentence.document, sentence.start
                name = atom(f"{document.name}:{start}")
                sentence_cells += [name, atom(document.name), atom(document.text[start : sentence.end])]
                for candidate in sentence.candidates:
                    span_cells += [name, str(candidate.start - start), str(candidate.end - start)]
        return {
            SENTENCE: self.symbols.numbers(sentence_cells).reshape(-1, SENTENCE.arity),
            SPAN: np.column_stack([phrases, self.symbols.numbers(span_cells).reshape(-1, SPAN.arity - 1)]),
        }

    def _term_facts(self, layout: Layout, words: Ids) -> Iterator[Table]:
        atoms = self._vocabulary.atoms
        naming = list(dict.fromkeys(self._words_naming_terms(layout)))
        terms = [term for _, term in naming]
        yield Table.of("names", words[[word for word, _ in naming]], atoms(terms))
        new_terms = [term for term in dict.fromkeys(terms) if term not in self._described_terms]
        self._described_terms.update(new_terms)
        kinds = [(term, ancestor) for term in new_terms for ancestor in self._matcher.ancestors(term)]
        yield Table.of("kind_of", atoms(term for term, _ in kinds), atoms(ancestor for _, ancestor in kinds))

    def _words_naming_terms(self, layout: Layout) -> Iterator[tuple[int, str]]:
        if not self._matcher.lexicon.names:
            return
        first_word = 0
        for sentence in layout.sentences:
            for place, term in self._matcher.matches(sentence.words):
                yield first_word + place, term
            first_word += len(sentence.words)

    def _arithmetic_facts(self) -> Iterator[Table]:
        """With these tables the rules need no comparison, and the engine joins them without Prolog."""
        path_bounds = range(1, LONGEST_PATH + 1)
        relations = {
            "gap_at_most": [(gap, most) for most in _GAP_BOUNDS for gap in range(most + 1)],
            "gap_step": [(gap, step) for gap in range(WORDS_AFTER + 1) for step in range(1, gap + 1)],
            "links_at_most": [(links, most) for most in path_bounds for links in range(1, most + 1)],
        }
        for name, pairs in relations.items():
            yield Table.of(name, *self._vocabulary.integers(np.array(pairs).T))
