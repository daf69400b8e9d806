"""Write the GENIA phrase-pair tasks in Aleph's format: python experiments/genia_task.py CORPUS OUT

CORPUS holds two folders, both annotated by the GENIA Project (CC BY 3.0):

  standoff/  the .txt, .a1 and .a2 files of the training and development sets of the BioNLP 2009 shared task,
             from github.com/openbiocorpora/bionlp-st-2009 at fd20982e
  treebank/  the files in original_data/GENIA_treebank_v1 of github.com/allenai/genia-dependency-trees at a155b14b

Phrases are flat, examples are the ordered pairs of noun phrases in a sentence, and the five folds go by abstract.
The event annotations decide the labels only: none of them is in the background.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, groupby, pairwise, permutations
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gleaner.errors import InputError
from gleaner.support.files import replacing

FOLDS = range(1, 6)
TARGETS = {
    "event_theme": "the first phrase names an event whose theme is a protein in the second",
    "protein_location": "the first phrase names a protein found in, or moved to, the place in the second",
}
MODES = """
1 np_phrase(+phrase)
1 vp_phrase(+phrase)
1 pp_phrase(+phrase)
1 next_phrase(+phrase,-phrase)
1 previous_phrase(+phrase,-phrase)
1 precedes(+phrase,+phrase)
1 near(+phrase,+phrase)
1 far(+phrase,+phrase)
* phrase_between(+phrase,+phrase,-phrase)
1 no_verb_between(+phrase,+phrase)
1 first_phrase(+phrase)
1 last_phrase(+phrase)
1 short_phrase(+phrase)
1 long_phrase(+phrase)
1 in_title(+phrase)
1 role(+phrase,#role)
1 attached_to(+phrase,-phrase)
* attaches(+phrase,-phrase)
* has_word(+phrase,-word)
1 first_word(+phrase,-word)
1 last_word(+phrase,-word)
1 next_word(+word,-word)
1 previous_word(+word,-word)
1 stem(+word,#stem)
1 tag(+word,#tag)
1 suffix(+word,#suffix)
1 alphanumeric(+word)
1 capitals(+word)
1 hyphenated(+word)
* phrase_stem(+phrase,#stem)
* phrase_tag(+phrase,#tag)
1 phrase_alphanumeric(+phrase)
1 phrase_capitals(+phrase)
""".strip().splitlines()
RULES = [
    "phrase_between(A,B,C) :- precedes(A,C), precedes(C,B).",
    "phrase_between(A,B,C) :- precedes(B,C), precedes(C,A).",
]

Fact = tuple[str, ...]  # a predicate and its arguments


@dataclass
class Phrase:
    kind: str
    tokens: list[Element]
    role: str | None
    ancestors: list[Element]  # from the sentence down to the phrase's own constituent


def flat_phrases(node: Element, role: str | None = None, above: tuple[Element, ...] = ()) -> list[Phrase]:
    """Each innermost noun phrase whole, and the other words in runs that share a parent constituent."""
    category = node.get("cat", "S").split("-")[0]
    role = node.get("role") or (role if category == "NP" else None)
    ancestors = [*above, node]
    if category == "NP" and not has_inner_noun_phrase(node):
        tokens = list(node.iter("tok"))
        return [Phrase("np", tokens, role, ancestors)] if tokens else []
    phrases = []
    for is_token, children in groupby(node, key=lambda child: child.tag == "tok"):
        if is_token:
            phrases.append(Phrase(category.lower(), list(children), None, ancestors))
        else:
            phrases += [phrase for child in children for phrase in flat_phrases(child, role, tuple(ancestors))]
    return phrases


def has_inner_noun_phrase(node: Element) -> bool:
    inner = (child for child in node.iter("cons") if child is not node)
    return any(child.get("cat") == "NP" and child.find(".//tok") is not None for child in inner)


def attachments(phrases: dict[str, Phrase]) -> Iterator[tuple[str, str]]:
    """A phrase attaches to the first phrase of its lowest constituent that starts before it."""
    first_in: dict[Element, str] = {}
    for name, phrase in phrases.items():
        firsts = [first_in.setdefault(node, name) for node in phrase.ancestors]
        if earlier := [first for first in firsts if first != name]:
            yield name, earlier[-1]


def visible_length(text: str) -> int:
    """The two sources differ in their spaces, so offsets count only the other characters."""
    return len("".join(text.split()))


def annotated_pairs(abstract: Path) -> dict[str, set[tuple[int, int]]]:
    """Each target's pairs of mentions, a mention being the offset of its last character."""
    text = abstract.read_text(encoding="utf-8")
    files = (abstract.with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".a1", ".a2"))
    rows = [line.split("\t") for file in files for line in file.splitlines() if line]
    mentions = {row[0]: row[1].split() for row in rows if row[0].startswith("T")}
    proteins = {name for name, (kind, _, _) in mentions.items() if kind == "Protein"}
    end = {name: visible_length(text[: int(stop)]) - 1 for name, (_, _, stop) in mentions.items()}
    pairs: dict[str, set[tuple[int, int]]] = {target: set() for target in TARGETS}
    for event in (row[1] for row in rows if row[0].startswith("E")):
        (_, trigger), *arguments = (part.split(":") for part in event.split())
        themes = [name for role, name in arguments if role.startswith("Theme") and name in proteins]
        places = [name for role, name in arguments if role in ("AtLoc", "ToLoc")]
        pairs["event_theme"] |= {(end[trigger], end[theme]) for theme in themes}
        pairs["protein_location"] |= {(end[theme], end[place]) for theme in themes for place in places}
    return pairs


def atom(text: str) -> str:
    text = text.lower()
    return text if re.fullmatch(r"[a-z][a-z0-9_]*", text) else "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def word_facts(word: str, token: Element, phrase: str) -> Iterator[Fact]:
    text = token.text or ""
    stem, tag = atom(text[:7]), atom(token.attrib["cat"])
    yield "has_word", phrase, word
    yield from (("stem", word, stem), ("phrase_stem", phrase, stem))
    yield from (("tag", word, tag), ("phrase_tag", phrase, tag))
    if len(text) > 4:
        yield "suffix", word, atom(text[-3:])
    if re.search(r"\d", text) and re.search("[A-Za-z]", text):
        yield from (("alphanumeric", word), ("phrase_alphanumeric", phrase))
    if re.search(".[A-Z]", text):
        yield from (("capitals", word), ("phrase_capitals", phrase))
    if "-" in text[1:-1]:
        yield "hyphenated", word


def phrase_facts(name: str, phrase: Phrase, in_title: bool) -> Iterator[Fact]:
    size = len(phrase.tokens)
    properties = {
        f"{phrase.kind}_phrase": phrase.kind in ("np", "vp", "pp"),
        "short_phrase": size <= 2,
        "long_phrase": size >= 5,
        "in_title": in_title,
    }
    yield from ((predicate, name) for predicate, holds in properties.items() if holds)
    if phrase.role:
        yield "role", name, atom(phrase.role)
    yield from (("first_word", name, f"{name}_w0"), ("last_word", name, f"{name}_w{size - 1}"))
    for number, token in enumerate(phrase.tokens):
        yield from word_facts(f"{name}_w{number}", token, name)


def pair_facts(phrases: dict[str, Phrase]) -> Iterator[Fact]:
    kinds = [phrase.kind for phrase in phrases.values()]
    for (i, a), (j, b) in permutations(enumerate(phrases), 2):
        if i < j:
            yield "precedes", a, b
        if kinds[i] == kinds[j] == "np":
            if abs(i - j) <= 4:
                yield "near", a, b
            if abs(i - j) > 8:
                yield "far", a, b
            if "vp" not in kinds[min(i, j) : max(i, j)]:
                yield "no_verb_between", a, b


def sentence_facts(phrases: dict[str, Phrase], is_title: bool) -> Iterator[Fact]:
    names = list(phrases)
    yield from (("first_phrase", names[0]), ("last_phrase", names[-1]))
    for name, phrase in phrases.items():
        yield from phrase_facts(name, phrase, is_title)
    yield from pair_facts(phrases)
    words = [f"{name}_w{number}" for name, phrase in phrases.items() for number in range(len(phrase.tokens))]
    for unit, row in (("phrase", names), ("word", words)):
        for a, b in pairwise(row):
            yield from ((f"next_{unit}", a, b), (f"previous_{unit}", b, a))
    for child, parent in attachments(phrases):
        yield from (("attached_to", child, parent), ("attaches", parent, child))


def read_sentences(treebank_file: Path) -> Iterator[tuple[dict[str, Phrase], bool]]:
    """Each sentence's phrases by name, and whether it is in the title."""
    tree = ElementTree.parse(treebank_file)
    titles = set(tree.findall(".//ArticleTitle/sentence"))
    for number, sentence in enumerate(tree.iter("sentence")):
        prefix = f"a{treebank_file.stem}_s{number}"
        yield {f"{prefix}_p{i}": phrase for i, phrase in enumerate(flat_phrases(sentence))}, sentence in titles


def labelled_examples(abstract: Path, sentences: list[dict[str, Phrase]]) -> Iterator[tuple[str, str, str]]:
    """The target, the file suffix (f or n) and the text of each example in an abstract."""
    phrase_at = [
        name
        for phrases in sentences
        for name, phrase in phrases.items()
        for token in phrase.tokens
        for _ in range(visible_length(token.text or ""))
    ]
    if len(phrase_at) != visible_length(abstract.read_text(encoding="utf-8")):
        raise InputError(f"{abstract}: its text differs from the treebank's. Use the versions that --help names.")
    for target, pairs in annotated_pairs(abstract).items():
        positives = {(phrase_at[a], phrase_at[b]) for a, b in pairs}
        for phrases in sentences:
            for a, b in permutations((name for name, phrase in phrases.items() if phrase.kind == "np"), 2):
                yield target, "f" if (a, b) in positives else "n", f"{target}({a},{b})."


def background(target: str) -> list[str]:
    modes = [mode.split() for mode in MODES]
    return [
        f"% {target}(A,B): {TARGETS[target]}.",
        ":- set(i,3).",
        ":- set(clauselength,10).",
        f":- modeh(1,{target}(+phrase,+phrase)).",
        *(f":- modeb({recall},{mode})." for recall, mode in modes),
        *(f":- determination({target}/2,{mode.split('(')[0]}/{mode.count(',') + 1})." for _, mode in modes),
        ":- [facts].",
        *RULES,
    ]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def convert(corpus: Path, out: Path) -> None:
    abstracts = sorted(corpus.glob("standoff/*.txt"))
    if not abstracts:
        raise InputError(f"{corpus}: there is no standoff/*.txt. See --help for what the folder must hold.")
    facts, examples = defaultdict(list), defaultdict(list)
    for abstract, fold in zip(abstracts, cycle(FOLDS)):
        sentences = list(read_sentences(corpus / "treebank" / f"{abstract.stem}.xml"))
        for phrases, is_title in sentences:
            for predicate, *arguments in dict.fromkeys(sentence_facts(phrases, is_title)):
                facts[predicate].append(f"{predicate}({','.join(arguments)}).")
        for target, sign, example in labelled_examples(abstract, [phrases for phrases, _ in sentences]):
            examples[target, sign, fold].append(example)

    write_lines(out / "facts.pl", (fact for predicate in sorted(facts) for fact in facts[predicate]))
    for target in TARGETS:
        write_lines(out / f"{target}.b", background(target))
        for sign in "fn":
            write_lines(out / f"{target}.{sign}", (line for fold in FOLDS for line in examples[target, sign, fold]))
            for fold in FOLDS:
                write_lines(out / "folds" / f"{target}{fold}.{sign}", examples[target, sign, fold])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    try:
        convert(options.corpus, options.out)
    except (InputError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
