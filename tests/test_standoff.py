"""brat and BioNLP annotations, and OBO ontologies, mean what their own systems say."""

import pytest
from support import write_files

from gleaner.errors import InputError
from gleaner.text.lexicon import Matcher, read_lexicon

TEXT = "Zorb or Zb1 enters nuclei and cytosol\nZo rests"
PARSE = """\
1 Zorb NOUN 4 nsubj
2 or CCONJ 3 cc
3 Zb1 NOUN 1 appos
4 enters VERB 0 root
5 nuclei NOUN 4 obj
6 and CCONJ 7 cc
7 cytosol NOUN 5 conj

1 Zo NOUN 2 nsubj
2 rests VERB 0 root
"""
MENTIONS = """\
T1\tProtein 0 4\tZorb
T2\tProtein 8 11\tZb1
T3\tPlace 19 25\tnuclei
T4\tPlace 30 37\tcytosol
T5\tProtein 38 40\tZo
"""
ENTERS = "T6\tMove 12 18\tenters\n"
PAIRS_OF_FOUR = 12


def conllu(parse):
    rows = [line.split() for line in parse.split("\n")]
    return "\n".join("\t".join([*r[:2], r[1], r[2], "_", "_", *r[3:], "_", "_"]) if r else "" for r in rows)


def document(name, annotations, suffix="ann"):
    return {f"{name}.txt": TEXT, f"{name}.conllu": conllu(PARSE), f"{name}.{suffix}": annotations}


@pytest.fixture
def command(tmp_path):
    def make(annotations, relation, *options, files=None):
        folder = write_files(tmp_path / "in", files or document("a", MENTIONS + annotations))
        return "corpus", folder, "--conllu", "--relation", relation, "--name", "t", "-o", tmp_path / "task", *options

    return make


@pytest.fixture
def examples(tmp_path):
    """The words of each positive (f) or negative (n) that was written."""

    def words(phrase):
        spans = (span.split("-") for span in phrase.partition(":")[2].split(";"))
        return "+".join(TEXT[int(start) : int(end)] for start, end in spans)

    def read(side):
        facts = (tmp_path / "task" / f"t.{side}").read_text().splitlines()
        return sorted(" ".join(map(words, fact.split("'")[1::2])) for fact in facts)

    return read


@pytest.mark.parametrize(
    ("annotations", "relation", "positives"),
    [
        ("R1\tin Arg1:T1 Arg2:T3\t[T1, T2]", "in", ["Zorb nuclei"]),
        ("R1\tin Arg2:T3 Arg1:T1\t", "in", ["Zorb nuclei"]),
        ("R1\tin arg2:T3 arg1:T1", "in", ["Zorb nuclei"]),
        ("R1\tin Arg:T1 Arg:T3", "in", ["Zorb nuclei"]),
        ("R1\tin Thing:T1 Place:T3\nR2\tin Place:T4 Thing:T2", "in", ["Zb1 cytosol", "Zorb nuclei"]),
        ("E1\tIn Thing:T1 Place:T3", "In:Thing:Place", ["Zorb nuclei"]),
        ("E1\tIn: Thing:T1 Place:T3\ta tail", "Thing:Place", ["Zorb nuclei"]),
        (ENTERS + "E1\tMove:T6 Theme:T1 Theme:T2 To:T3", "Theme:To", ["Zb1 nuclei", "Zorb nuclei"]),
        (ENTERS + "E1\tMove:T6 Theme:T1 Theme2:T2 To:T3", "Theme:To", ["Zb1 nuclei", "Zorb nuclei"]),
        (ENTERS + "E1\tMove:T6 Theme:T1 Theme:T2", "Theme:Theme", ["Zb1 Zorb", "Zorb Zb1"]),
        (ENTERS + "E1\tMove:T6 Arg1:T1 Arg2:T3", "Arg1:Arg2", ["Zorb nuclei"]),
        (ENTERS + "E1\tMove:T6 Theme:T1 Theme2:T2 Site2:T4", "Theme:Site", ["Zb1 cytosol"]),
        (ENTERS + "E1\tMove:T6 Theme1:T1 Theme2:T2 Site:T4", "Site:Theme", ["cytosol Zorb"]),
        (ENTERS + "E1\tMove:T6 Cause:T1 Cause2:T2 CSite2:T4", "Cause:CSite", ["Zb1 cytosol"]),
        (ENTERS + "E1\tMove:T6 Theme:T1 Site:T3 Theme:T2 Site:T4", "Theme:Site", ["Zb1 cytosol", "Zorb nuclei"]),
        (ENTERS + "E1\tMove:T6 Theme:T1 Site:T3 Site2:T4", "Theme:Site", ["Zorb cytosol", "Zorb nuclei"]),
        (ENTERS + "E2\tHelp Cause:T2 Theme:E1\nE1\tMove:T6", "Cause:Theme", ["Zb1 enters"]),
        (ENTERS + "E1\tMove:T6 Theme:T1\nR1\tin Arg1:E1 Arg2:T3", "in", ["enters nuclei"]),
        ("*\tAlias T1 T2\ta tail", "Alias", ["Zb1 Zorb", "Zorb Zb1"]),
        ("*\tEquiv T1 T5\n*\tEquiv T5 T2", "Equiv", ["Zb1 Zorb", "Zorb Zb1"]),
    ],
)
def test_each_form_of_a_relation_gives_its_positives(cli, command, examples, annotations, relation, positives):
    cli.run(*command(annotations, relation, "--entities"))
    assert examples("f") == positives


@pytest.mark.parametrize(
    ("mention", "words"),
    [
        ("Place 19 25", "nuclei"),
        ("Place 19 25\tnuclei\ta tail", "nuclei"),
        ("Place 18 26\t nuclei ", "nuclei"),
        ("Place 19 25;30 37\tnuclei cytosol", "nuclei+cytosol"),
        ("Place 30 37;19 25\tcytosol nuclei", "nuclei+cytosol"),
        ("Place 19 25;30 37\tnucleicytosol", "nuclei+cytosol"),
    ],
)
def test_each_form_of_a_mention_is_found(cli, command, examples, mention, words):
    cli.run(*command(f"T7\t{mention}\nR1\tin Arg1:T1 Arg2:T7", "in", "--entities"))
    assert examples("f") == [f"Zorb {words}"]


@pytest.mark.parametrize("argument", ["E1\tIn Thing:T2 Place:T4", "R2\tnear Arg1:T2 Arg2:T4", "T7\tPlace 19 19\t"])
@pytest.mark.parametrize("mode", [(), ("--entities",)])
def test_a_relation_to_something_without_text_is_unreachable(cli, command, argument, mode):
    annotations = f"{argument}\nR1\tin Arg1:T1 Arg2:T3\nR3\tin Arg1:T1 Arg2:{argument.split()[0]}"
    result = cli.json(*command(annotations, "in", *mode))
    assert (result["positives"], result["unreachable"]) == (1, 1)


@pytest.mark.parametrize("mode", [(), ("--entities",)])
@pytest.mark.parametrize(
    ("annotations", "left_out"),
    [
        ("*\tEquiv T1 T2", ["Zb1 nuclei"]),
        ("*\tEquiv T1 T5\n*\tEquiv T2 T5", ["Zb1 nuclei"]),
        ("*\tEquiv T1 T2\n*\tEquiv T4 T3", ["Zb1 nuclei", "Zorb cytosol", "Zb1 cytosol"]),
        ("*\tOverlap T1 T2", []),
    ],
)
def test_a_pair_of_equivalent_mentions_is_no_negative(cli, command, examples, annotations, left_out, mode):
    result = cli.json(*command(f"{annotations}\nR1\tin Arg1:T1 Arg2:T3", "in", *mode))
    assert examples("f") == ["Zorb nuclei"] and result["unreachable"] == 0
    assert not set(left_out) & set(examples("n"))
    assert result["negatives"] == PAIRS_OF_FOUR - 1 - len(left_out)


def test_an_equivalent_mention_stands_in_for_one_in_another_sentence(cli, command, examples):
    result = cli.json(*command("*\tEquiv T5 T2\nE1\tIn Thing:T5 Place:T3", "Thing:Place", "--entities"))
    assert examples("f") == ["Zb1 nuclei"] and result["unreachable"] == 0


def test_named_roles_have_one_direction_in_all_documents(cli, command, examples):
    files = document("a", MENTIONS + "R1\tin Thing:T1 Place:T3") | document("b", MENTIONS + "R1\tin Place:T3 Thing:T1")
    cli.run(*command("", "in", "--entities", files=files))
    assert examples("f") == ["Zorb nuclei"] * 2


@pytest.mark.parametrize("suffix", ["a2", "rel", "co"])
def test_bionlp_keeps_relations_in_files_of_their_own(cli, command, examples, suffix):
    files = document("a", MENTIONS, "a1") | {f"a.{suffix}": "R1\tin Arg1:T1 Arg2:T3\n"}
    cli.run(*command("", "in", files=files))
    assert examples("f") == ["Zorb nuclei"]


def test_attributes_count_only_when_they_are_named(cli, command, examples):
    annotations = (
        "E1\tIn Thing:T1 Place:T3\nE2\tIn Thing:T1 Place:T4\nE3\tIn Thing:T2 Place:T3\n"
        "M1\tNegation E2\nA1\tConfidence E3 Low\nA2\tConfidence E1 High\n"
        "N1\tReference T1 Db:1\tZorb\nN2\tReference Annotation:T2 Referent:Db:2\n#1\tAnnotatorNotes E1\tR9 is\tgone\n"
    )
    assert "1 of the 3 relations are marked Negation" in cli.run(*command(annotations, "Thing:Place")).stderr
    assert examples("f") == ["Zb1 nuclei", "Zorb cytosol", "Zorb nuclei"]
    result = cli.run(*command(annotations, "Thing:Place", "--without", "Negation", "--without", "Confidence:Low"))
    assert "Negation" not in result.stderr
    assert examples("f") == ["Zorb nuclei"] and {"Zb1 nuclei", "Zorb cytosol"} <= set(examples("n"))
    assert "The corpus has Confidence, " in cli.error(*command(annotations, "Thing:Place", "--without", "Negated"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("R1\tin Arg1:T1", "Write it as R1<tab>"),
        ("R1\tin Arg1:T1 Arg2:T2 Arg3:T3", "Write it as R1<tab>"),
        ("E1\tIn T1", "Write it as E1<tab>"),
        ("A1\tNegation", "Write it as A1<tab>"),
        ("X1\tin Arg1:T1 Arg2:T2", "this is not a standoff annotation"),
        ("E1\tIn:T9 Thing:T1", "there is no T9"),
        ("E1\tIn Thing:T9", "there is no T9"),
        ("*\tEquiv T1 T9", "there is no T9"),
        ("T7\tPlace 19 25;90 95\tnuclei", "are outside the text"),
        ("T7\tPlace 19 25\tnuclei and", 'hold "nuclei"'),
    ],
)
def test_a_bad_annotation_is_refused_with_its_line(cli, command, line, message):
    error = cli.error(*command(line, "in"))
    assert "a.ann:6: " in error and message in error


@pytest.mark.parametrize(
    ("parse", "message"),
    [
        (PARSE.replace("\n\n", "\n"), "a.conllu:8: this is word 1, where 8 is due"),
        (PARSE.replace("NOUN 2 nsubj", "NOUN 3 nsubj"), "a.conllu:9: the head is word 3, but the sentence has 2"),
    ],
)
def test_a_damaged_parse_is_refused(cli, command, parse, message):
    files = document("a", MENTIONS + "R1\tin Arg1:T1 Arg2:T3") | {"a.conllu": conllu(parse)}
    assert message in cli.error(*command("", "in", files=files))


def test_empty_nodes_and_comments_of_a_parse_are_no_words(cli, command, examples):
    parse = "# sent_id = 1\n" + conllu("0.1 it PRON _ _\n" + PARSE.replace("7 cyt", "6.1 enters VERB _ _\n7 cyt"))
    cli.run(*command("", "in", files=document("a", MENTIONS + "R1\tin Arg1:T1 Arg2:T4") | {"a.conllu": parse}))
    assert examples("f") == ["Zorb cytosol"]


CELL, NUCLEUS = "cell (X:1)", "nucleus (X:2)"
ONTOLOGY = "format-version: 1.4\n[Term]\nid: X:1\nname: cell\nalt_id: X:8\n\n[Term]\nid: X:2\nname: nucleus\n"


@pytest.fixture
def lexicon(tmp_path):
    def read(*texts, branches=()):
        files = {f"{number}.obo": text for number, text in enumerate(texts)}
        return read_lexicon([], [write_files(tmp_path, files) / name for name in files], branches)

    return read


@pytest.mark.parametrize(
    "link",
    [
        "relationship: BFO:0000050 X:1 ! part of cell",
        "relationship: OBO_REL:part_of X:1",
        "relationship: R:7 X:1\n[Typedef]\nid: R:7\nxref: BFO:0000050 ! part of",
        "relationship: R:7 X:1\n[Typedef]\nid: R:7\nname: part of",
        "relationship: R:7 X:1\n[Typedef]\nid: part_of\nxref: R:7",
        "relationship: layer_of X:1\n[Typedef]\nid: layer_of\nis_a: R:7\n[Typedef]\nid: R:7\nis_a: BFO:0000050",
        'relationship:  part_of   X:1 {source="a ! b", note="{c}"} ! cell',
        'is_a: X:1{source="a"}!cell',
        "is_a: X:8",
        "\n! a comment\n\n  is_a: X:1",
        "is_a: \\\n X:1",
        "intersection_of: X:1\nintersection_of: has_part X:5",
        "intersection_of: part_of X:1",
        "[Term]\nid: X:2\nis_a: X:1",
        "is_a: X:1\nis_a: X:3\n[Term]\nid: X:3\nname: old\nis_obsolete: true ! gone\nis_a: X:1",
    ],
)
def test_each_form_of_a_link_upwards_is_followed(lexicon, link):
    for branches in ([], ["cell"], ["X:8"]):
        found = lexicon(ONTOLOGY + link, branches=branches)
        assert found.parents == {CELL: [], NUCLEUS: [CELL]}
        assert found.names == {"cell": [CELL], "nucleus": [NUCLEUS]}


@pytest.mark.parametrize(
    "link",
    [
        "relationship: has_part X:1\n[Typedef]\nid: has_part\nxref: BFO:0000051\ninverse_of: part_of",
        "relationship: overlaps X:1\n[Typedef]\nid: part_of\nis_a: overlaps",
        "union_of: X:1\ndisjoint_from: X:1",
        "[Instance]\nid: X:9\nname: this cell\nis_a: X:1",
    ],
)
def test_other_links_are_not_followed(lexicon, link):
    assert lexicon(ONTOLOGY + link).parents == {CELL: [], NUCLEUS: []}


@pytest.mark.parametrize(
    "synonym",
    [
        'synonym: "cell core" EXACT [Db:1 {a="b"}] {source="c"} ! d',
        'synonym: "cell ! core" RELATED []',
        r'synonym: "\"cell\"\Wcore" []',
        'exact_synonym: "cell core" []',
        'synonym: "cell core" []\n[Term]\nid: X:2\nsynonym: "nucleus" []',
    ],
)
def test_each_form_of_a_synonym_names_its_term(lexicon, synonym):
    assert lexicon(ONTOLOGY + synonym).names == {"cell": [CELL], "nucleus": [NUCLEUS], "cell core": [NUCLEUS]}


@pytest.mark.parametrize(
    ("written", "name"),
    [(r'a\, b\! {source="c"} ! d', "a, b!"), ("2-{[ethyl]amino}", "2-{[ethyl]amino}"), ('5" end ! c', '5" end')],
)
def test_a_name_loses_only_its_escapes_modifiers_and_comment(lexicon, written, name):
    assert list(lexicon(f"[Term]\nid: X:1\nname: {written}").parents) == [f"{name} (X:1)"]


def test_links_lead_from_one_ontology_into_another(lexicon):
    found = lexicon("[Term]\nid: Y:1\nname: nucleolus\nis_a: X:2", ONTOLOGY + "is_a: X:1")
    assert Matcher(found).ancestors("nucleolus (Y:1)") == ["nucleolus (Y:1)", NUCLEUS, CELL]


def test_a_branch_narrows_only_its_own_ontology(lexicon):
    found = lexicon(ONTOLOGY, "[Term]\nid: Y:1\nname: kinase", branches=["nucleus"])
    assert list(found.parents) == [NUCLEUS, "kinase (Y:1)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[Term]\nid: X:1\nnucleus", "0.obo:3: this is not a line"),
        ("\n[Term]\nname: a", r"0.obo:2: this \[Term\] has 0"),
    ],
)
def test_a_damaged_ontology_is_refused_with_its_line(lexicon, text, message):
    with pytest.raises(InputError, match=message):
        lexicon(text)
