"""Write the synthetic protein localization task: python experiments/make_protein_task.py data/protein

Sentences are drawn from the patterns below. Their statements are invented, and say nothing about real proteins.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations
from pathlib import Path

from gleaner.support.files import replacing

ABSTRACTS = 90
SENTENCES_PER_ABSTRACT = 5
FOLDS = 5
STATING_SHARE = 0.55  # of the sentences; the rest are distractors
MISSED_SHARE = 0.06  # of the stated locations are labelled negative
SPURIOUS_SHARE = 0.05  # of the distractors' protein-place pairs are labelled positive

# A pattern is a row of phrases. `/` separates alternatives, and `_` joins the words of one phrase.
# P is a protein, L a place, C a complex, X any other noun phrase, and `~` marks a verb phrase.
# Each protein is located in each place that has the same digit.
STATEMENTS = {
    "P1 ~localizes/~localized/~is_localized/~is_targeted to L1": 8,
    "P1 ~is_found/~was_detected/~resides/~accumulates in/at L1": 7,
    "P1 which ~binds/~activates P ~localizes/~is_targeted to L1": 2,
    "P1 and P1 ~colocalize/~are_found/~accumulate in/at L1": 3,
    "P1 ~shuttles between L1 and L1": 1,
    "P1 ~moves/~translocates from L1 to L1": 1,
    "P1 ~is component/subunit/resident of L1": 3,
    "P1 ~associates/~cofractionates with L1": 2,
    "localization/targeting/import of P1 to/into L1 ~requires P/X": 3,
    "P ~recruits/~targets/~anchors P1 to L1": 3,
    "L1 ~contains/~is_enriched_for P1": 2,
    "in/within L1 P1 ~binds/~phosphorylates P": 2,
    "P1 ~localizes to L1 but_not to L": 1,
    "P1 ~is_found in L1 whereas P2 ~remains in L2": 1,
    "X ~showed/~revealed P1 in/at L1": 2,
}
DISTRACTORS = {
    "P ~is_not_found/~was_not_detected in/at L": 3,
    "P ~does_not_localize/~fails_to_localize to L": 2,
    "P ~is_absent/~is_excluded from L": 2,
    "X ~tested/~asked whether P ~localizes/~is_targeted to L": 2,
    "P ~is_required/~is_essential for X of/in L": 4,
    "P ~regulates/~promotes/~blocks transport/import/targeting to/into L": 3,
    "loss/depletion of P ~disrupts/~enlarges L": 3,
    "P ~binds/~phosphorylates/~activates P": 4,
    "P ~associates/~cofractionates with P/C": 2,
    "P ~is component/subunit of C": 2,
    "P ~is_found/~was_detected/~accumulates in X/C": 3,
    "X ~accumulates/~is_found in L of X ~lacking P": 2,
    "L ~fuses/~associates with L": 1,
    "X ~depends on X and X": 2,
}
OPENINGS = ("in/during/after X", "X ~showed/~suggests that", "unlike/like P", "X of L/X ~showed/~suggests that")
ENDINGS = ("in/during/after X", "in X ~lacking/~expressing P", "and ~regulates/~promotes X of L/X/X/C", "as X ~showed")

PLACES = """nucleus cytoplasm cytosol mitochondria nucleolus golgi vacuole peroxisome endosome plasma_membrane
    endoplasmic_reticulum nuclear_envelope inner_membrane spindle_pole bud_neck cell_wall kinetochore""".split()
LISTED_PLACE_WORDS = """nucleus cytoplasm cytosol mitochondria nucleolus golgi vacuole peroxisome endosome membrane
    reticulum envelope wall""".split()  # incomplete, as real dictionaries are
COMPLEXES = "proteasome polymerase_complex repair_complex chaperone_complex membrane_fraction".split()
THINGS = """mitosis meiosis starvation heat_shock growth yeast mutant_cells wild_type_cells microscopy fractionation
    analysis assembly fusion inheritance calcium extracts membrane_traffic cell_wall_stress g1_phase h2o2""".split()
PROTEIN_FAMILIES = "arl cdc erg kap mdm nup pex rad sec sso tom vps yip".split()
PROTEIN_NAMES = "actin tubulin calmodulin clathrin dynamin the_kinase this_protein it".split()

MODES = """
1 protein_name(+phrase)
1 place_name(+phrase)
1 alphanumeric(+phrase)
1 verb_phrase(+phrase)
1 noun_phrase(+phrase)
1 in_title(+phrase)
* has_word(+phrase,#word)
1 next_phrase(+phrase,-phrase)
1 previous_phrase(+phrase,-phrase)
1 precedes(+phrase,+phrase)
1 near(+phrase,+phrase)
* word_between(+phrase,+phrase,#word)
1 no_negation_between(+phrase,+phrase)
1 no_protein_between(+phrase,+phrase)
""".strip().splitlines()

RULES = r"""
previous_phrase(A,B) :- next_phrase(B,A).

precedes(A,B) :- position(A,Sentence,I), position(B,Sentence,J), I < J.

near(A,B) :- position(A,Sentence,I), position(B,Sentence,J), I =\= J, abs(I-J) =< 4.

place_name(Phrase) :- has_word(Phrase,Word), place_word(Word).

% These three hold only where A comes before B.
word_between(A,B,Word) :- phrase_between(A,B,Phrase), has_word(Phrase,Word).

no_negation_between(A,B) :- precedes(A,B), \+ (word_between(A,B,Word), negation_word(Word)).

no_protein_between(A,B) :- precedes(A,B), \+ (phrase_between(A,B,Phrase), protein_name(Phrase)).

phrase_between(A,B,Phrase) :-
    position(A,Sentence,I), position(B,Sentence,J), position(Phrase,Sentence,K), I < K, K < J.

negation_word(not).
negation_word(fails).
negation_word(absent).
"""
LINKING_WORDS = set(
    "after and as at between but_not during for from in into like of on that to unlike whereas whether which with "
    "within".split()
)


@dataclass(frozen=True)
class Phrase:
    kind: str  # noun, verb or link
    words: list[str]
    slot: str = ""  # its place in the pattern, such as P1
    tagged_protein: bool = False  # by a name recognizer that makes mistakes


def draw_phrase(slot: str, rng: random.Random) -> Phrase:
    if slot.startswith("~"):
        return Phrase("verb", slot[1:].split("_"))
    if slot in LINKING_WORDS:
        return Phrase("link", slot.split("_"))
    if slot[0] == "P":
        symbol = f"{rng.choice(PROTEIN_FAMILIES)}{rng.randint(1, 30)}"
        name = symbol if rng.random() < 0.8 else rng.choice(PROTEIN_NAMES)
        prefix = rng.choice(["", "", "", "", "tagged_", "endogenous_", "mutant_"]) if name == symbol else ""
        return Phrase("noun", (prefix + name).split("_"), slot, rng.random() < (0.95 if name == symbol else 0.5))
    text = rng.choice({"L": PLACES, "C": COMPLEXES, "X": THINGS}.get(slot[0], [slot]))
    return Phrase("noun", text.split("_"), slot, rng.random() < (0.3 if slot == "C" else 0.04))


def draw_sentence(patterns: dict[str, int], rng: random.Random) -> list[Phrase]:
    [core] = rng.choices(list(patterns), list(patterns.values()))
    slots = core.split()
    if slots[0][0] == "P" and slots[1][0] == "~" and rng.random() < 0.25:
        slots[1:1] = rng.choice(["in X", "of X", "~lacking X", "~bound to P"]).split()
    openings = rng.sample(OPENINGS, rng.choice([0, 1, 1]))
    endings = rng.sample(ENDINGS, rng.choice([1, 2, 2, 3]))
    return [draw_phrase(rng.choice(slot.split("/")), rng) for slot in " ".join([*openings, *slots, *endings]).split()]


def is_labelled_positive(protein: Phrase, place: Phrase, stating: bool, rng: random.Random) -> bool:
    if (protein.slot[0], place.slot[0]) != ("P", "L"):
        return False
    if stating:
        return protein.slot[1:] == place.slot[1:] != "" and rng.random() >= MISSED_SHARE
    return rng.random() < SPURIOUS_SHARE


def describe(sentence: str, phrases: dict[str, Phrase], is_title: bool) -> Iterator[tuple[str, ...]]:
    """The facts about one sentence, each a predicate and its arguments."""
    for position, (name, phrase) in enumerate(phrases.items(), 1):
        yield "position", name, sentence, str(position)
        yield from (("has_word", name, word) for word in phrase.words)
        properties = {
            "noun_phrase": phrase.kind == "noun",
            "verb_phrase": phrase.kind == "verb",
            "protein_name": phrase.tagged_protein,
            "alphanumeric": any(re.search(r"\d", word) for word in phrase.words),
            "in_title": is_title,
        }
        yield from ((predicate, name) for predicate, holds in properties.items() if holds)
    yield from (("next_phrase", *pair) for pair in pairwise(phrases))


def background() -> str:
    lines = [
        "% protein_location(A,B): the sentence says that the protein in phrase A is found in the place in phrase B.",
        "% Synthetic, written by experiments/make_protein_task.py.",
        "",
        ":- set(i,2).",
        ":- set(clauselength,6).",
        "",
        ":- modeh(1,protein_location(+phrase,+phrase)).",
    ]
    modes = [mode.split() for mode in MODES]
    lines += [*(f":- modeb({recall},{mode})." for recall, mode in modes), ""]
    lines += [f":- determination(protein_location/2,{mode.split('(')[0]}/{mode.count(',') + 1})." for _, mode in modes]
    lines += ["", ":- [facts].", RULES, *(f"place_word({word})." for word in LISTED_PLACE_WORDS)]
    return "\n".join(lines)


def make_task(random_state: int) -> dict[str, list[str]]:
    """The lines of each of the task's files."""
    rng = random.Random(random_state)
    files = defaultdict(list, {"protein.b": [background()]})
    facts = defaultdict(list)
    for abstract in range(ABSTRACTS):
        for number in range(SENTENCES_PER_ABSTRACT):
            sentence, stating = f"a{abstract + 1}s{number + 1}", rng.random() < STATING_SHARE
            drawn = draw_sentence(STATEMENTS if stating else DISTRACTORS, rng)
            phrases = {f"{sentence}p{position}": phrase for position, phrase in enumerate(drawn, 1)}
            files["sentences.md"].append(f"- {sentence}: " + " ".join(f"[{' '.join(p.words)}]" for p in drawn))
            for predicate, *arguments in describe(sentence, phrases, is_title=number == 0):
                facts[predicate].append(f"{predicate}({','.join(arguments)}).")
            for a, b in permutations((name for name, phrase in phrases.items() if phrase.kind == "noun"), 2):
                sign = "f" if is_labelled_positive(phrases[a], phrases[b], stating, rng) else "n"
                for file in (f"protein.{sign}", f"folds/protein{abstract % FOLDS + 1}.{sign}"):
                    files[file].append(f"protein_location({a},{b}).")
    files["facts.pl"] = [fact for predicate in sorted(facts) for fact in facts[predicate]]
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--random-state", type=int, default=0)
    options = parser.parse_args()
    for name, lines in make_task(options.random_state).items():
        with replacing(options.out / name) as scratch:
            scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
