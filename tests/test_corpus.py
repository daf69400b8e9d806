"""Reading annotated text into a task. These parses are given as CoNLL-U, so no pipeline is needed."""

import random
from itertools import combinations

import networkx
import numpy as np
import pytest
from support import SMALL, write_files

from gleaner.logic.atoms import atom, text_of
from gleaner.prepare.loading import load_task
from gleaner.prepare.sentences import sentence_of
from gleaner.text.parsing import paragraphs
from gleaner.text.paths import LONGEST_PATH, distances, short_paths
from gleaner.text.sentences import LONGEST_SENTENCE

TEXT = "Mature β-Cat1 enters the outer membrane and nucleus.\nIt's inert there.\n"
PARSE = """\
1 Mature mature ADJ 2 amod
2 β-Cat1 β-Cat1 PROPN 3 nsubj
3 enters enter VERB 0 root
4 the the DET 6 det
5 outer outer ADJ 6 amod
6 membrane membrane NOUN 3 obj
7 and and CCONJ 8 cc
8 nucleus nucleus NOUN 6 conj
9 . . PUNCT 3 punct

1-2 It's _ _ _ _
1 It it PRON 3 nsubj
2 's be AUX 3 cop
3 inert inert ADJ 0 root
4 there there ADV 3 advmod
5 . . PUNCT 3 punct
"""
MENTIONS = (
    "T1\tProtein 7 13\tβ-Cat1\nT2\tPlace 25 39\touter membrane\nT3\tPlace 25 30;44 51\touter nucleus\n"
    "T4\tPlace 64 69\tthere\n"
)
RELATIONS = "R1\tin Arg2:T2 Arg1:T1\nR2\tin Arg1:T1 Arg2:T3\nR3\tin Arg1:T1 Arg2:T4\n#1\tAnnotatorNotes T1\tsure\n"
OBO = """\
[Term]
id: X:1
name: cell part
[Term]
id: X:2
name: envelope
synonym: "Outer-Membrane" EXACT []
relationship: part_of X:1 ! cell part

[Term]
id: X:3
name: nucleus
"""


def conllu(parse):
    rows = (line.split() for line in parse.split("\n"))
    return "\n".join("\t".join([*row[:4], "_", "_", *row[4:], "_", "_"]) if row else "" for row in rows)


FILES = {"a.txt": TEXT, "a.ann": MENTIONS + RELATIONS, "a.conllu": conllu(PARSE)}


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """The command for a corpus with these files in place of the usual ones. None leaves one out."""
    monkeypatch.chdir(tmp_path)

    def command(changes=None, *options, relation="in"):
        files = {name: text for name, text in (FILES | (changes or {})).items() if text is not None}
        return "corpus", write_files(tmp_path / "in", files), "--relation", relation, "--conllu", "-o", "task", *options

    return command


def examples(tmp_path, label=True):
    task, _ = load_task(tmp_path / "task")
    quoted = (sentence_of(task, row) for row in zip(*task.symbols.columns(task.examples.rows), strict=True))
    pairs = [tuple(sentence[start:end] for start, end in spans) for sentence, spans in quoted]
    return [pair for pair, positive in zip(pairs, task.examples.labels, strict=True) if positive == label]


def test_mentions_map_to_candidates_and_overlapping_pairs_are_left_out(cli, corpus, tmp_path):
    result = cli.json(*corpus())
    assert [result[key] for key in ("documents", "sentences", "positives", "unreachable")] == [1, 2, 2, 1]
    assert examples(tmp_path) == [("β-Cat1", "outer membrane"), ("β-Cat1", "nucleus")]
    negatives = examples(tmp_path, False)
    assert {("nucleus", "β-Cat1"), ("Mature", "nucleus"), ("outer", "membrane")} <= set(negatives)
    assert not {("Mature β-Cat1", "nucleus"), ("β-Cat1", "outer"), ("outer membrane", "outer")} & set(negatives)
    assert result["negatives"] == len(negatives) == 7 * 6 - 8 - 2 * 4


def test_entities_pair_the_mentions(cli, corpus, tmp_path):
    result = cli.json(*corpus({}, "--entities"))
    assert (result["positives"], result["negatives"], result["unreachable"]) == (2, 4, 1)
    assert cli.counts("task", "in(A,B) :- phrase_type(A,'Protein'), path(A,B,'<nsubj >obj')") == [(2, 0)]


@pytest.mark.parametrize("counted", [True, False])
def test_windows_files_give_the_same_examples(cli, corpus, tmp_path, counted):
    cli.run(*corpus())
    expected = examples(tmp_path), examples(tmp_path, False)
    moved = {"7 13": "8 14", "25 39": "26 40", "25 30;44 51": "26 31;45 52", "64 69": "66 71"} if counted else {}
    files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()}
    for old, new in moved.items():
        files["a.ann"] = files["a.ann"].replace(old, new)
    assert cli.json(*corpus(files))["unreachable"] == 1
    assert (examples(tmp_path), examples(tmp_path, False)) == expected


def test_empty_documents_count_and_unannotated_ones_do_not(cli, corpus):
    result = cli.run(*corpus({"b.txt": "", "b.ann": "", "b.conllu": "", "c.txt": "Nobody read this."}))
    assert result.stdout.startswith("2 documents and 2 sentences")
    assert "c.txt: this is left out" in result.stderr


def test_roles_of_events_are_relations(cli, corpus, tmp_path):
    events = "T5\tMove 14 20\tenters\nE1\tMove:T5 Theme:T1  ToLoc:T2\nE2\tMove:T5 Theme2:T1 AtLoc:T3\nM1\tNegation E1\n"
    files = {"a.ann": None, "a.a1": MENTIONS, "a.a2": events}
    assert cli.json(*corpus(files, relation="Theme:AtLoc"))["positives"] == 1
    both = cli.json(*corpus(files, "--relation", "Move:Theme:ToLoc", "--entities", relation="Theme:AtLoc"))
    assert (both["positives"], both["negatives"]) == (2, 4)
    triggers = cli.json(*corpus(files, "--entities", relation="Trigger:Theme"))
    assert (triggers["positives"], triggers["negatives"]) == (1, 11)
    assert "Theme:AtLoc (1)" in cli.error(*corpus(files, relation="Move"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"a.ann": MENTIONS.replace("25 39", "26 40")},
            'a.ann:2: T2 is "outer membrane", but offsets 26 40 hold "uter',
        ),
        ({"a.ann": MENTIONS.replace("64 69", "64 690")}, 'a.ann:4: T4 is "there", but offsets 64 690 are outside'),
        ({"a.ann": MENTIONS + "R1\tin Arg1:T1 Arg2:T9\n"}, "a.ann:5: there is no T9"),
        ({"a.ann": MENTIONS + "T1\tPlace 64 69\tthere\n"}, "a.ann:5: T1 is also defined at"),
        ({"a.ann": "T1 Protein 7 13 β-Cat1\n"}, "a.ann:1: this is not a standoff annotation"),
        ({"a.ann": MENTIONS + RELATIONS.replace("\tin ", "\tinn ")}, "no relation is named in. Did you mean inn?"),
        ({"a.ann": MENTIONS + "R1\tin Arg1:T1 Arg2:T4\n"}, "no annotated relation joins"),
        ({"b.ann": ""}, "b.txt: there is no such file"),
        ({"a.txt": b"\n\xe9"}, "a.txt:2: this is not UTF-8"),
        ({"a.conllu": None}, "a.conllu: there is no such file"),
        ({"a.conllu": conllu(PARSE.replace("enters", "leaves"))}, 'a.conllu:3: the word is "leaves"'),
        ({"a.conllu": conllu(PARSE.replace("VERB 0", "VERB _"))}, "a.conllu:3: this is not a word of CoNLL-U"),
        ({"a.conllu": conllu(PARSE.split("\n\n")[0])}, 'a.conllu: this ends before "It\'s"'),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, corpus, tmp_path, changes, message):
    assert message in cli.error(*corpus(changes))
    assert not (tmp_path / "task").exists()


def test_a_missing_pipeline_says_how_to_get_it(cli, corpus):
    command = [part for part in corpus() if part != "--conllu"]
    assert "python -m spacy download xx_absent" in cli.error(*command, "--pipeline", "xx_absent")


def test_the_library_and_the_lexicon(cli, corpus, tmp_path):
    write_files(tmp_path, {"cell.obo": OBO, "genes.txt": "# genes\r\nΒ cat1\r\n"})  # noqa: RUF001
    cli.run(*corpus({}, "--entities", "--ontology", "cell.obo", "--branch", "X:1", "--words", "genes.txt"))
    expected = {
        "is_a(A,genes), is_a(B,'cell part (X:1)')": (1, 0),
        "is_a(B,'nucleus (X:3)')": (0, 0),
        "shortly_before(A,B,2), lemma_between(A,B,enter)": (2, 0),
        "nearest(A,B,in_words), nearest(A,B,in_links)": (2, 4),
        "near(A,B,0)": (0, 0),
        "lemma_on_path(B,A,enter), same_verb(A,B), role(A,nsubj)": (2, 0),
        "head_looks(A,greek), head_looks(A,hyphenated), head_shape(A,'a-Aa0'), head_suffix(A,at1)": (2, 0),
        "role(B,conj), linked_by(B,obj)": (1, 1),
        "lemma_before(A,mature), head_occurs(A,in_title)": (2, 0),
    }
    assert cli.counts("task", *(f"in(A,B) :- {body}" for body in expected)) == list(expected.values())
    task, _ = load_task(tmp_path / "task")
    assert not task.diagnostics
    assert {mode.predicate for mode in task.body_modes} <= task.background.pure
    words, structure = map(set, task.preparation["views"])
    assert not words & structure
    assert words | structure == {mode.predicate.name for mode in task.body_modes}
    assert "no term has this id" in cli.error(*corpus({}, "--ontology", "cell.obo", "--branch", "X:9"))
    assert "genes.txt: " in cli.error(*corpus({}, "--ontology", "genes.txt"))


@pytest.mark.parametrize("mode", [(), ("--entities",)])
def test_extract_takes_the_users_parses_also_of_texts_without_pairs(cli, corpus, tmp_path, monkeypatch, mode):
    monkeypatch.setattr("gleaner.text.building._BATCH_WORDS", 1)
    monkeypatch.setattr("gleaner.text.parser_process._BATCH_WORDS", 1)
    dull = {"b.txt": "Go ahead", "b.ann": "", "b.conllu": conllu("1 Go go VERB 0 root\n2 ahead ahead ADV 1 advmod")}
    cycle = {
        "c.txt": "x y   ",
        "c.ann": "T1\tA 0 1\tx\nT2\tA 2 3\ty\n",
        "c.conllu": conllu("1 x x X 2 conj\n2 y y X 1 conj"),
    }
    cli.run(*corpus(dull | cycle, *mode))
    cli.run("learn", "task", "-o", "m.json", *SMALL)
    relations = cli.json("extract", "m.json", "in", "--jobs", 1)["relations"]
    assert ["β-Cat1", "outer membrane"] in [[one["text"] for one in found["arguments"]] for found in relations]
    (tmp_path / "in" / "a.ann").unlink()
    (tmp_path / "in" / "a.conllu").unlink()
    assert f"a.{'ann' if mode else 'conllu'}: there is no such file" in cli.error(
        "extract", "m.json", "in", "--jobs", 1
    )


def test_an_endless_sentence_is_cut(cli, corpus):
    count = LONGEST_SENTENCE + 10
    parse = "\n".join(f"{n + 1} w w NOUN {min(n, 1)} conj" for n in range(count))
    annotations = "T1\tA 0 1\tw\nT2\tA 2 3\tw\nR1\tin Arg1:T1 Arg2:T2\n"
    result = cli.json(*corpus({"a.txt": "w " * count, "a.conllu": conllu(parse), "a.ann": annotations}))
    assert (result["sentences"], result["negatives"]) == (2, LONGEST_SENTENCE * (LONGEST_SENTENCE - 1) + 90 - 1)


def test_the_parser_sees_the_same_text_however_it_is_wrapped():
    expected = ["A title.", "Cells of E. coli grow.", "The end"]
    assert paragraphs("\ufeffA title.\r\nCells of E.\r\ncoli  grow.\r\n \r\nThe\tend\r\n") == expected
    long = "A sentence is here. " * 2000
    assert " ".join(paragraphs(long)) == long.strip()
    assert max(map(len, paragraphs(long + "x" * 30_000))) <= 10_001


def test_short_paths_equal_those_of_networkx():
    draw = random.Random(0)
    for size in range(2, 30):
        parent = np.array([max(n - draw.randint(1, 3), 0) for n in range(size)])
        tree = networkx.Graph(enumerate(parent.tolist()))
        pairs = list(combinations(range(size), 2))
        expected = [path for pair in pairs if len(path := networkx.shortest_path(tree, *pair)) <= LONGEST_PATH + 1]
        found = short_paths(parent, *np.array(pairs).T)
        assert [row[row >= 0].tolist() for row in found.words] == expected
        assert distances(parent, *np.array(pairs).T).tolist() == [
            networkx.shortest_path_length(tree, *p) for p in pairs
        ]
        assert found.rising.tolist() == [path.index(min(path)) for path in expected]


def test_prolog_reads_any_word_as_that_word(pets):
    words = [
        "a",
        "B",
        "3",
        "-",
        "'",
        "\\",
        "[]",
        "é",
        "Ω",
        "°",
        "a b\r\n",
        "\0\x7f\u200b\ufffd",
        "x'). :- halt. y('",
        "😀",
    ]
    task, _ = load_task(pets("".join(f"word({atom(word)}).\n" for word in words)))
    assert list(map(text_of, task.symbols.columns(task.background.facts["word", 1])[0])) == words
    assert sentence_of(task, ["ida", "rex"]) is None


def test_a_text_task_is_not_written_again_without_its_statistics(cli, corpus):
    cli.run(*corpus())
    assert "use_module(gleaner(text))" in cli.json("check", "task")["modes"]
    assert "Copy its folder" in cli.run("check", "task", "--write", "copy", status=2).stderr


def test_rules_that_were_added_to_a_task_are_not_replaced(cli, corpus, tmp_path):
    cli.run(*corpus())
    cli.run(*corpus({}, "--entities"))
    file = tmp_path / "task" / "in.b"
    file.write_text(edited := file.read_text() + "mine(X) :- head_lemma(X,cell).\n")
    assert "would be lost" in cli.error(*corpus())
    assert file.read_text() == edited
