"""The facts about parsed text. background/text.pl says what each means, and has the rules over them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gleaner.logic.atoms import atom
from gleaner.logic.symbols import Ids, Symbols
from gleaner.logic.terms import Predicate
from gleaner.task.background import Facts
from gleaner.text.layout import Layout, Numbers, runs
from gleaner.text.lexicon import Matcher
from gleaner.text.parsing import LONGEST_SENTENCE
from gleaner.text.paths import LONGEST_PATH, Tree, distances, short_paths, simplified

WORDS_AFTER, WORDS_BEFORE = 12, 3
GAP_BOUNDS = (0, 2, 5, 10, 20)
REPEATS = {"twice": 2, "four_times": 4, "eight_times": 8}
LOOKS: dict[str, Callable[[str], object]] = {
    "alphanumeric": re.compile(r"[^\W\d_].*\d|\d.*[^\W\d_]").search,
    "capitals": lambda form: any(map(str.isupper, form[1:])),
    "capitalized": lambda form: form[0].isupper(),
    "hyphenated": re.compile(r"\w[-\u2010\u2011]\w").search,
    "greek": re.compile(r"(?i)[\u0370-\u03ff]|alpha|beta|gamma|delta|kappa").search,
    "short": lambda form: len(form) <= 4,
}

Table = tuple[str, *tuple[NDArray[Any], ...]]  # a predicate's name, and its columns


class _Atoms(dict[str, int]):
    """The symbol of each text."""

    def __init__(self, symbols: Symbols, spelling: Mapping[str, str]) -> None:
        self.symbols, self.spelling = symbols, spelling

    def __missing__(self, text: str) -> int:
        self[text] = number = self.symbols.number(self.spelling.get(text) or atom(text))
        return number

    def of(self, texts: Iterable[str]) -> Ids:
        return np.fromiter(map(self.__getitem__, texts), np.int32)


class Describer:
    """Describes layouts with the numbers of one table of symbols. `spelling` has the Prolog text of some atoms."""

    def __init__(self, symbols: Symbols, matcher: Matcher, spelling: Mapping[str, str] = {}) -> None:
        self.symbols, self.matcher, self.atoms = symbols, matcher, _Atoms(symbols, spelling)
        self.numbers = symbols.numbers(map(str, range(LONGEST_SENTENCE + 1)))
        self._words = 0
        self._described: set[tuple[str, str]] = set()  # paths and terms, whose facts are given once

    def describe(self, layout: Layout) -> tuple[Ids, Facts]:
        """The symbols of the candidates, and the facts."""
        phrases = self.symbols.numbers(map(atom, layout.names()))
        words = self.symbols.numbers([f"w{n}" for n in range(self._words, self._words + len(layout.words))])
        tree = simplified(layout)
        tables = [
            *self._phrases(layout, phrases, words),
            *self._forms(layout, words),
            *self._tree(layout, tree, words),
            *self._paths(layout, tree, words),
            *self._terms(layout, words),
            *(self._mentions(layout, tree, phrases) if layout.of_mentions else ()),
            *(() if self._words else self._arithmetic()),
        ]
        self._words += len(words)
        return phrases, {Predicate(name, len(columns)): np.column_stack(columns) for name, *columns in tables}

    def sentences(self, layout: Layout, phrases: Ids) -> Facts:
        """What shows an example in its sentence."""
        placed = [sentence for sentence in layout.sentences if sentence.candidates]
        names = [atom(f"{sentence.document.name}:{sentence.start}") for sentence in placed]
        texts = (
            text
            for name, s in zip(names, placed, strict=True)
            for text in (name, atom(s.document.name), atom(s.document.text[s.start : s.end]))
        )
        places = (
            text
            for name, s in zip(names, placed, strict=True)
            for c in s.candidates
            for text in (name, str(c.spans[0][0] - s.start), str(c.spans[-1][1] - s.start))
        )
        return {
            Predicate("sentence", 3): self.symbols.numbers(texts).reshape(-1, 3),
            Predicate("span", 4): np.column_stack([phrases, self.symbols.numbers(places).reshape(-1, 3)]),
        }

    def _phrases(self, layout: Layout, phrases: Ids, words: Ids) -> Iterator[Table]:
        first, last = layout.first, layout.last
        owners, steps = runs(last - first + 1)
        yield "has_word", phrases[owners], words[first[owners] + steps]
        yield "head_word", phrases, words[layout.head]
        types = [candidate.types for candidate in layout.candidates]
        owners = np.repeat(phrases, list(map(len, types)))
        yield "phrase_type", owners, self.atoms.of(kind for own in types for kind in own)
        owners, steps = runs(np.minimum(layout.words_left[last], WORDS_AFTER))
        yield "word_after", phrases[owners], self.numbers[steps + 1], words[last[owners] + steps + 1]
        owners, steps = runs(np.minimum(layout.place[first], WORDS_BEFORE))
        yield "word_before", phrases[owners], self.numbers[steps + 1], words[first[owners] - steps - 1]
        gaps = first[layout.b] - last[layout.a] - 1
        ordered = np.flatnonzero(gaps >= 0)
        yield "gap", phrases[layout.a[ordered]], phrases[layout.b[ordered]], self.numbers[gaps[ordered]]

    def _forms(self, layout: Layout, words: Ids) -> Iterator[Table]:
        forms, form_of = _distinct([word.form for word in layout.words])
        yield "lemma", words, (lemmas := self.atoms.of(word.lemma.lower() for word in layout.words))
        yield "shape", words, self.atoms.of(map(_shape, forms))[form_of]
        yield "prefix", words, self.atoms.of(form[:3].lower() for form in forms)[form_of]
        yield "suffix", words, self.atoms.of(form[-3:].lower() for form in forms)[form_of]
        looks = np.array([[bool(test(form)) for test in LOOKS.values()] for form in forms])[form_of]
        # Most tokenizers cut at a hyphen, so the words on both its sides count as hyphenated.
        touching = np.array([word.start for word in layout.words[1:]]) == [word.end for word in layout.words[:-1]]
        hyphens = np.flatnonzero(
            np.array([form == "-" for form in forms])[form_of[1:-1]] & touching[:-1] & touching[1:]
        )
        looks[[hyphens, hyphens + 2], list(LOOKS).index("hyphenated")] = True
        yield "looks", *self._flags(words, looks, LOOKS)

        _, firsts, same, counts = np.unique(
            layout.passage_of << 32 | lemmas, return_index=True, return_inverse=True, return_counts=True
        )
        occurs = {name: counts[same] >= least for name, least in REPEATS.items()}
        occurs["first"] = firsts[same] == np.arange(len(words))
        occurs["in_title"] = layout.in_first_sentence
        occurs["also_in_title"] = layout.in_first_sentence[firsts[same]]
        yield "occurs", *self._flags(words, np.column_stack(list(occurs.values())), occurs)

    def _flags(self, words: Ids, holds: NDArray[np.bool_], names: Iterable[str]) -> tuple[Ids, Ids]:
        rows, columns = np.nonzero(holds)
        return words[rows], self.atoms.of(names)[columns]

    def _tree(self, layout: Layout, tree: Tree, words: Ids) -> Iterator[Table]:
        classes = self.atoms.of(word.word_class.lower() for word in layout.words)
        yield "word_class", words, classes
        yield "tag", words, self.atoms.of(word.tag.lower() for word in layout.words)
        followed = np.flatnonzero(layout.words_left)
        yield "next_word", words[followed], words[followed + 1]
        own = np.arange(len(words))
        relations = self.atoms.of(word.relation.lower() for word in layout.words)
        for name, parent, labels in (
            ("depends", layout.parent, relations),
            ("link", tree.parent, self.atoms.of(tree.labels)),
        ):
            below = parent != own
            yield name, words[below], words[parent[below]], labels[below]
        inside = layout.phrase_head >= 0
        yield "in_noun_phrase", words[inside], words[layout.phrase_head[inside]]
        verbal = (classes == self.atoms["verb"]) | (classes == self.atoms["aux"]) | (layout.parent == own)
        verb = np.where(verbal, own, layout.parent)
        for _ in range(LONGEST_SENTENCE.bit_length()):
            verb = verb[verb]
        yield "under_verb", words, words[verb[layout.parent]]

    def _paths(self, layout: Layout, tree: Tree, words: Ids) -> Iterator[Table]:
        heads = np.flatnonzero(np.bincount(layout.head, minlength=len(words)))
        sentence = layout.sentence_of[heads]
        owners, steps = runs(np.searchsorted(sentence, sentence, side="right") - np.arange(len(heads)) - 1)
        found = short_paths(tree.parent, heads[owners], heads[owners + steps + 1])
        rows, step = np.arange(len(found.words)), np.arange(LONGEST_PATH)
        source, target = words[found.words[:, 0]], words[found.words[rows, found.lengths]]
        inner, places = np.nonzero(step[1:] < found.lengths[:, None])
        yield "on_path", source[inner], target[inner], words[found.words[inner, places + 1]]

        labels, label_of = _distinct(tree.labels)
        rising = step < found.rising[:, None]
        lower = np.where(rising, found.words[:, :-1], found.words[:, 1:])
        links = np.where(step < found.lengths[:, None], 2 * label_of[lower] + rising + 1, 0)
        code = links @ (2 * len(labels) + 1) ** step
        _, examples, kind = np.unique(code, return_index=True, return_inverse=True)
        ups, downs = [f"<{label}" for label in labels], [f">{label}" for label in labels]
        forward = ["", *(name for pair in zip(downs, ups, strict=True) for name in pair)]
        backward = ["", *(name for pair in zip(ups, downs, strict=True) for name in pair)]
        kinds = links[examples].tolist()
        paths = [[forward[n] for n in row if n] for row in kinds] + [
            [backward[n] for n in row[::-1] if n] for row in kinds
        ]
        names = [" ".join(path) for path in paths]
        symbols = self.atoms.of(names)
        both = np.concatenate([source, target]), np.concatenate([target, source])
        yield "word_path", *both, np.concatenate([symbols[kind], symbols[len(kinds) + kind]])

        new = np.array([self._is_new("path", name) for name in names], np.bool_)
        symbols, paths = symbols[new], [paths[n] for n in np.flatnonzero(new)]
        lengths = np.array(list(map(len, paths)), np.int64)
        yield "links_in", symbols, self.numbers[lengths]
        owners, steps = runs(lengths)
        yield "link_in", symbols[owners], self.numbers[steps + 1], self.atoms.of(n for path in paths for n in path)

    def _mentions(self, layout: Layout, tree: Tree, phrases: Ids) -> Iterator[Table]:
        a, b = layout.a, layout.b
        types, type_of = _distinct([candidate.types[0] for candidate in layout.candidates])
        links = distances(tree.parent, layout.head[a], layout.head[b])
        gaps = np.maximum(layout.first[b] - layout.last[a], layout.first[a] - layout.last[b])
        nearest = []
        for apart in (gaps, links):
            least = np.full((len(phrases), len(types)), apart.max(initial=0))
            np.minimum.at(least, (a, type_of[b]), apart)
            nearest.append(apart == least[a, type_of[b]])
        pairs, how = self._flags(np.arange(len(a), dtype=np.int32), np.column_stack(nearest), ["in_words", "in_links"])
        yield "nearest", phrases[a[pairs]], phrases[b[pairs]], how

    def _terms(self, layout: Layout, words: Ids) -> Iterator[Table]:
        found: dict[tuple[int, str], None] = {}
        first = 0
        for sentence in layout.sentences if self.matcher.lexicon.names else ():
            found |= dict.fromkeys((first + n, term) for n, term in self.matcher.matches(sentence.words))
            first += len(sentence.words)
        yield "names", words[[n for n, _ in found]], self.atoms.of(term for _, term in found)
        kinds = [(term, up) for _, term in found if self._is_new("term", term) for up in self.matcher.ancestors(term)]
        yield "kind_of", self.atoms.of(term for term, _ in kinds), self.atoms.of(up for _, up in kinds)

    def _arithmetic(self) -> Iterator[Table]:
        """With these tables the rules need no comparison, and the engine joins them without Prolog."""
        for name, pairs in (
            ("gap_at_most", [(n, most) for most in GAP_BOUNDS for n in range(most + 1)]),
            ("gap_step", [(n, k) for n in range(WORDS_AFTER + 1) for k in range(1, n + 1)]),
            ("links_at_most", [(n, most) for most in range(1, LONGEST_PATH + 1) for n in range(1, most + 1)]),
        ):
            lesser, greater = self.numbers[np.array(pairs).T]
            yield name, lesser, greater

    def _is_new(self, kind: str, name: str) -> bool:
        known = (kind, name) in self._described
        self._described.add((kind, name))
        return not known


def _distinct(texts: Sequence[str]) -> tuple[list[str], Numbers]:
    table = Symbols()
    return table.texts, table.numbers(texts).astype(np.int64)


def _shape(form: str) -> str:
    """Sec61p has the shape Aa0a."""
    kinds = "".join(["A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in form])
    return re.sub(r"(.)\1+", r"\1", kinds)
