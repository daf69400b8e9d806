"""From text to relations, with spaCy's English pipeline."""

import csv
import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from support import ROOT, SMALL, finish, start, write_files

from gleaner.prepare.loading import load_task

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="`make pipeline` installs en_core_web_sm"),
]

ABSTRACTS = ROOT / "data" / "abstracts"
RELATION = ("--relation", "protein_location")
LEARNING = ("--seeds", 12, "--clauses", 500, "--jobs", 1)
HERE = ("--jobs", 1)


@pytest.fixture(scope="module", autouse=True)
def _load_the_pipeline_once():
    import spacy

    loaded, load = {}, spacy.load
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            spacy, "load", lambda name, **more: loaded.get(name) or loaded.setdefault(name, load(name, **more))
        )
        yield


@pytest.fixture(scope="module")
def made(cli, tmp_path_factory):
    """A folder with the task of the synthetic corpus, and a model of it."""
    folder = tmp_path_factory.mktemp("text")
    cli.run("corpus", ABSTRACTS / "annotated", *RELATION, "--ontology", ABSTRACTS / "cell.obo", "-o", folder / "task")
    cli.run("learn", folder / "task", "-o", folder / "model.json", *LEARNING)
    return folder


def assert_extract_equals_predict(cli, model, task, files, *options):
    """Returns how many pairs were compared. `predict` lacks those that overlap a positive."""
    rows = cli.json("predict", model, task, *options, *HERE)["predictions"]
    predicted = {row["example"]: row["score"] for row in rows}
    compared = 0
    for found in cli.json("extract", model, *files, "--recall", 1, *HERE)["relations"]:
        document = re.search(r"(\w+)\.txt", found["file"])[1]
        phrases = ",".join(f"'{document}:{one['start']}-{one['end']}'" for one in found["arguments"])
        if (example := f"protein_location({phrases})") in predicted:
            assert found["score"] == predicted[example], example
            compared += 1
    return compared


def test_extract_gives_predicts_scores_with_the_users_own_rules(cli, made, tmp_path):
    task = shutil.copytree(made / "task", tmp_path / "task")
    background = (task / "protein_location.b").read_text()
    own = """
        :- modeb(1,long(+phrase)). :- modeb(1,listed(+phrase)).
        long(P) :- head_lemma(P,L), atom_length(L,N), N > 6.
        listed(P) :- head_lemma(P,L), my_place(L).
        my_place(nucleus). my_place(cytosol). my_place('iκr').
    """
    (task / "protein_location.b").write_text(
        re.sub(r".*modeb.{3}(?!like_second|near|head_looks).*", "", background) + own, encoding="utf-8"
    )
    cli.run("learn", task, "-o", tmp_path / "m.json", "--test-fold", 1, "--tune", 0, *LEARNING)
    clauses = cli.run("show", tmp_path / "m.json", "--json").stdout
    assert all(name in clauses for name in ("long(", "listed(", "like_second("))
    assert assert_extract_equals_predict(cli, tmp_path / "m.json", task, [ABSTRACTS / "annotated"]) > 300


def test_relations_are_ranked_apart_and_at_their_offsets(cli, made, tmp_path):
    text = "\ufeffA title.\r\n\r\n=1+1 α-Quor5 is found\r\nin the plasma\r\nmembrane and the nucleus.\r\n"  # noqa: RUF001
    write_files(tmp_path, {"in/a.txt": text, "in/empty.txt": "", "in/more/a.txt": "Brel2 enters the nucleus."})
    command = "extract", made / "model.json", tmp_path / "in", "--recall", 1, *HERE
    relations = cli.json(*command)["relations"]
    assert [found["score"] for found in relations] == sorted((found["score"] for found in relations), reverse=True)
    own = [found for found in relations if found["file"] == str(tmp_path / "in" / "a.txt")]
    cells = Counter()
    for found in own:
        assert text[found["sentence_start"] :].startswith(found["sentence"])
        assert all(text[one["start"] : one["end"]] == one["text"] for one in found["arguments"])
        first, second = (range(one["start"], one["end"]) for one in found["arguments"])
        cells.update((a, b) for a in first for b in second)
    assert set(cells.values()) == {1}

    assert list(map(json.loads, cli.run(*command, "--format", "jsonl").stdout.splitlines())) == relations
    rows = list(csv.reader(cli.run(*command, "--format", "tsv").stdout.splitlines(), delimiter="\t"))
    assert len(rows) == len(relations) + 1
    assert not any(cell.startswith("=") for row in rows for cell in row)
    for _ in range(2):
        cli.run(*command, "-o", tmp_path / "brat")
    again = cli.json("corpus", tmp_path / "brat", *RELATION, "--entities", "-o", tmp_path / "again")
    assert (again["documents"], again["positives"]) == (3, len(relations))


def test_the_parsers_own_process_changes_nothing(cli, made):
    command = "extract", made / "model.json", ABSTRACTS / "new", "--precision", 0.3
    result = json.loads(finish(start(*command, "--json"))[0])
    assert result == cli.json(*command, *HERE)
    assert result["relations"]
    assert result["point"]["precision"] >= 0.3
    assert result["point"]["recall_with_unreachable"] < result["point"]["recall"]


def test_extract_refuses_what_it_cannot_do_or_would_destroy(cli, made, pets, tmp_path):
    model, own = made / "model.json", shutil.copytree(ABSTRACTS / "annotated", tmp_path / "own")
    assert "absent.txt: there is no such file" in cli.error("extract", model, "absent.txt")
    assert "would replace your own" in cli.error("extract", model, ABSTRACTS / "annotated", "-o", own)
    assert "one of the inputs" in cli.error("extract", model, own, "-o", own / "01.txt", "--format", "tsv")
    assert "with --output" in cli.error("extract", model, own, "--format", "brat")
    assert "python -m spacy download xx" in cli.error("extract", model, own, "--pipeline", "xx")
    cli.run("learn", pets(), "-o", "pets.json", *SMALL)
    assert "knows no text" in cli.error("extract", "pets.json", own)


def test_statistics_are_plain_counts_of_the_searched_examples(made):
    task, _ = load_task(made / "task")
    examples, facts = task.examples, task.background.facts
    assert all(len(set(examples.folds[examples.groups == group])) == 1 for group in set(examples.groups))
    searched = examples.folds != 1
    place = {word: n for n, word in enumerate(facts["lemma", 2][:, 0].tolist())}
    lemmas, words = facts["lemma", 2][:, 1].tolist(), {}
    for phrase, word in facts["has_word", 2].tolist():
        words.setdefault(phrase, []).append(place[word])
    stretches = {
        "frequent_in_first": lambda a, b: a,
        "frequent_in_second": lambda a, b: b,
        "frequent_between": lambda a, b: range(min(a[-1], b[-1]) + 1, max(a[0], b[0])),
    }
    own = examples.select(searched)
    flipped = replace(task, examples=replace(examples, labels=examples.labels ^ ~searched))
    for predicate, rows in flipped.fit(searched).items():
        counts, documents = {True: Counter(), False: Counter()}, {}
        for (a, b), label, group in zip(own.rows.tolist(), own.labels.tolist(), own.groups, strict=True):
            for n in stretches[predicate.name](words[a], words[b]):
                counts[label][lemmas[n]] += 1
                documents.setdefault(lemmas[n], set()).update([group] * label)
        expected = {
            (lemma, task.symbols.number(str(times)))
            for lemma, count in counts[True].items()
            for times in (2, 5, 10)
            if len(documents[lemma]) >= 3
            and count / own.labels.sum() >= times * (counts[False][lemma] + 1) / (~own.labels).sum()
        }
        assert set(map(tuple, rows.tolist())) == expected
        assert expected or predicate.name == "frequent_in_first"


def test_shuffled_labels_give_chance(cli, made, tmp_path):
    task = shutil.copytree(made / "task", tmp_path / "task")
    random = np.random.default_rng(0)
    for file in task.glob("protein_location.[fn]"):
        file.unlink()
    for file in sorted(task.glob("folds/*.f")):
        lines = random.permutation((file.read_text() + file.with_suffix(".n").read_text()).splitlines(True))
        file.write_text("".join(lines[: len(lines) // 8]))
        file.with_suffix(".n").write_text("".join(lines[len(lines) // 8 :]))
    result = cli.json("cv", task, "-o", tmp_path / "cv", *LEARNING)["methods"]["gleaner"]
    assert abs(result["aurpc"] - result["chance"]) < 0.03


@pytest.mark.parametrize(("mode", "least"), [((), 0.1), (("--entities",), 0.6)])
def test_loctext(cli, data, tmp_path, mode, least):
    corpus, task, model = data("loctext"), tmp_path / "task", tmp_path / "m.json"
    result = cli.json("corpus", corpus, *RELATION, "-o", task, *mode)
    assert (result["documents"], result["folds"]) == (100, 5)
    assert 540 <= result["positives"] + result["unreachable"] <= 550
    assert cli.json("cv", task, "-o", tmp_path / "cv", *LEARNING)["methods"]["gleaner"]["aurpc"] > least
    cli.run("learn", task, "-o", model, "--test-fold", 1, "--tune", 0, *LEARNING)
    tested = task / "folds" / "protein_location1.n"
    files = [corpus / f"{name}.txt" for name in sorted(set(re.findall(r"'(\d+):", tested.read_text())))[:5]]
    assert assert_extract_equals_predict(cli, model, task, files, "--examples", tested) > 10
