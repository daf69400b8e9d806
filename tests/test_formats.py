"""The pets task in other systems' formats."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from support import PETS, SMALL, read_csv, write_files

from gleaner.formats.format import Format
from gleaner.formats.reading import Reading
from gleaner.logic.terms import Predicate
from gleaner.prepare import loading
from gleaner.prepare.loading import load_task
from gleaner.task.examples import Examples, Side

RIGHT, DOG = "walks(A,B) :- owns(A,B), dog(B)", "walks(A,B) :- dog(B)"
MODES, FACTS = PETS["pets.b"].split("owns(ida,rex)")
FACTS = "owns(ida,rex)" + FACTS
POSITIVES, NEGATIVES = PETS["pets.f"], PETS["pets.n"]
EXS = POSITIVES.replace("walks", "pos(walks") + NEGATIVES.replace("walks", "neg(walks")
POPPER = {"bk.pl": FACTS, "exs.pl": EXS.replace(").", ")).")}
BIAS = "head_pred(walks,2).\nbody_pred(owns,2). % body_pred(no,1).\nbody_pred(P,1) :- kind(P).\nkind(dog). kind(cat).\n"
TYPES = "type(walks,(person,pet)). type(owns,(person,pet)).\ntype(P,(pet,)) :- kind(P).\n"
BOOST_MODES = "// modes\nmode: Walks(+Person,+Pet).\nmode: owns(+Person,-Pet).\nokIfUnknown: dog/1\ndog(+pet).\n"
BOOST = {"pos": POSITIVES, "neg": "// made up\n" + NEGATIVES.replace(",", ", "), "facts": FACTS}

LAYOUTS = {
    "one file": {
        "pets.pl": f":- use_module(library(aleph)).\n:- aleph.\n:- aleph_set(i,2).\n{MODES}"
        f":- begin_bg.\n{FACTS}:- end_bg.\n:- begin_in_pos.\n{POSITIVES}:- end_in_pos.\n"
        f":- begin_in_neg.\n{NEGATIVES}:- end_in_neg.\n:- aleph_read_all.\n"
    },
    "named files": {
        "t.b": f"{MODES}{FACTS}:- set(train_pos,yes).\n:- set(train_neg,['no.pl']).\n",
        "yes.f": POSITIVES,
        "no.pl": NEGATIVES,
    },
    "no modes": PETS | {"pets.b": FACTS},
    "popper": POPPER | {"bias.pl": BIAS},
    "popper with types": POPPER | {"bias.pl": BIAS + TYPES + "direction(owns,(in,out)).\n"},
    "boostsrl": {"pets_bk.txt": BOOST_MODES} | {f"pets_{kind}.txt": text for kind, text in BOOST.items()},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_every_format_gives_the_same_task(cli, tmp_path, files):
    folder = write_files(tmp_path, files)
    assert not load_task(folder)[0].diagnostics
    assert [(row["positives"], row["negatives"]) for row in cli.json("cover", folder, RIGHT, DOG)["clauses"]] == [
        (2, 0),
        (2, 1),
    ]
    assert {"owns(A,B)", "dog(B)"} <= set(cli.json("bottom", folder)["bottom_clauses"][0]["literals"])


def test_poppers_constraints_are_warned_of(tmp_path):
    bias = f"{BIAS}max_body(2).\n:-\n  clause(C),\n  #count{{V : var_type(C,V,pet)}} < 2.\nenable_negation.\n"
    task, _ = load_task(write_files(tmp_path, POPPER | {"bias.pl": bias}))
    assert [(problem.line, "not applied" in problem.message) for problem in task.diagnostics] == [(6, True), (9, True)]
    assert task.settings.clauselength == 3


def test_boostsrls_constants_and_rules(cli, tmp_path):
    files = LAYOUTS["boostsrl"] | {
        "pets_bk.txt": BOOST_MODES + "setParam: treeDepth=3.\nn(X,N) :- all(P,\n owns(X,P),L), N is length(L)",
        "pets_pos.txt": 'walks(Ida,5_dog). walks("O. Hara, Jr",007). % a note\n',
        "pets_facts.txt": 'owns(Ida, 5_dog).\nOwns("O. Hara, Jr",007).\nowns(kai,7).\nage(rex,1.50).',
    }
    folder = write_files(tmp_path, files)
    assert cli.counts(folder, "walks(A,B) :- owns(A,B)", "walks('Ida',B)", "walks(A,B) :- age(B,1.5)") == [
        (2, 0),
        (1, 0),
        (0, 1),
    ]
    assert "pets_bk.txt:7: this rule is skipped" in cli.warnings(folder)


def boost_split(prefix, test_facts):
    sides = {"train": BOOST, "test": {"pos": "walks(a,b).\n", "neg": "walks(a,c).\nwalks(d,b).\n", "facts": test_facts}}
    return {f"{prefix}{side}/{side}_{kind}.txt": text for side, some in sides.items() for kind, text in some.items()}


def test_each_split_has_its_own_facts(cli, tmp_path):
    fitting, misleading = "owns(a,b). owns(a,c). dog(b).\n", "owns(a,c). owns(d,c). dog(c).\n"
    files = {"background.txt": BOOST_MODES} | boost_split("fold1/", fitting) | boost_split("fold2/", misleading)
    folder = write_files(tmp_path / "task", files)
    first, second = cli.json("cv", folder, "-o", tmp_path / "out", *SMALL)["methods"]["gleaner"]["folds"]
    assert first == 1 and second <= 0.5
    assert [row["fold"] for row in read_csv(tmp_path / "out" / "gleaner" / "scores.csv")] == list("111222")
    assert cli.json("learn", folder, "-o", tmp_path / "m.json", "--test-fold", 2, *SMALL)["aurpc"] == second
    assert cli.json("evaluate", tmp_path / "m.json", folder / "fold1")["aurpc"] == 1


def test_alephs_test_files_are_one_split(cli, pets):
    files = {"test.f": "walks(liv,bo).\nwalks(ida,rex).\n", "test.n": "walks(liv,mog).\n"}
    task = pets(":- set(test_pos,'test.f').\n:- set(test_neg,'test.n').\nowns(liv,bo). dog(bo).\n", files=files)
    result = cli.run("cv", task, "-o", "out", *SMALL)
    assert "test.f:2: walks(ida,rex) is also among the training examples" in result.stderr
    assert [row["label"] for row in read_csv("out/gleaner/scores.csv")] == ["1", "1", "0"]


def test_a_knowledge_graph(cli, tmp_path):
    def triples(relation, numbers, step):
        return "".join(f"{n:03}\t{relation}\t{n + step:03}\r\n" for n in numbers)

    files = {
        "train.txt": triples("_next", range(60), 1) + triples("/two on", range(40), 2),
        "valid.txt": triples("/two on", range(40, 45), 2),
        "test.txt": triples("/two on", range(45, 55), 2) + triples("_next", [70], 1),
    }
    folder = write_files(tmp_path / "graph", files)
    assert "_next/2" in cli.error("cover", folder, "t(A)")
    found = cli.json("check", folder, "--target", "/two on")
    assert (found["positives"], found["negatives"], found["facts"]) == (55, 55 * 55 - 55, 60)
    assert found["splits"][0]["test"]["negatives"] == pytest.approx(10 * 54, rel=0.2)
    cli.run("learn", folder, "--target", "/two on", "-o", tmp_path / "m.json", *SMALL)
    result = cli.json("evaluate", tmp_path / "m.json", folder)
    assert (result["aurpc"], result["positives"]) == (1, 10)
    (folder / "test.txt").write_text("a\tb\n")
    assert "test.txt:1: this is not a triple" in cli.error("cover", folder, "--target", "_next", "t(A)")


def test_a_written_task_is_the_same_task_and_plain_prolog(cli, tmp_path):
    files = {
        "length.csv": "pet,cm\nrex,80.5\nZoë,3\n'); halt. %,61\nmog,40\n",
        "tall.csv": "pet,label,fold\nrex,1,1\n'); halt. %,1,2\nZoë,0,1\nmog,0,2\n",
    }
    folder, written = write_files(tmp_path / "tables", files), tmp_path / "written"
    before = cli.json("check", folder, "--write", written)
    after = cli.json("check", written)
    assert [after[key] for key in ("modes", "positives", "negatives", "facts")] == [before["modes"], 2, 2, 4]
    assert load_task(written)[0].examples.folds.tolist() == [1, 2, 1, 2]
    goal = ["swipl", "-g", "aggregate_all(count, length(_,_), 4)", "-t", "halt", written / "facts.pl"]
    assert subprocess.run(goal, capture_output=True, check=True).stderr == b""
    assert "is there already" in cli.error("check", folder, "--write", written)


RECURSIONS = {
    "left": "near(A,B) :- near(A,C), next(C,B).\nnear(A,B) :- next(A,B).",
    "right, on a cycle": "near(A,B) :- next(A,B) ; next(A,C), near(C,B).",
    "mutual": "near(A,B) :- far(A,C), next(C,B).\nnear(A,B) :- next(A,B).\nfar(A,B) :- near(A,B).",
    "symmetric": "near(A,B) :- near(B,A).\nnear(A,B) :- near(A,C), near(C,B).\nnear(A,B) :- next(A,B).",
}


@pytest.mark.parametrize("rules", RECURSIONS.values(), ids=RECURSIONS)
def test_recursive_rules_end(cli, pets, rules):
    task = pets(f":- modeb(2,near(+pet,-pet)).\nnext(rex,bo). next(bo,fido). next(fido,rex). next(mog,tib).\n{rules}\n")
    assert cli.counts(task, "walks(A,B) :- near(B,bo)") == [(2, 1)]


LIMITS = {
    "nesting": (f"deep({'f(' * 1200}x{')' * 1200}).\n", "nesting=2000", []),
    "megabytes": (f"%{'x' * 1_100_000}\n", "megabytes=2", ["--set", "megabytes=1"]),
    "literals": ("", "literals=10", ["--set", "literals=2"]),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_names_the_option_that_raises_it(cli, pets, name):
    text, raised, lowered = LIMITS[name]
    task = pets(f"{text}long({list(range(3000))}).\n")
    assert f"--set {name}=N" in cli.error("bottom", task, *lowered)
    cli.run("bottom", task, "--set", raised)


def test_a_new_format_needs_only_a_reader_and_a_row(tmp_path, monkeypatch):
    calls = []

    def read(files, request):
        calls.append(files)
        reading = Reading()
        lines = [line.split() for _, line in reading.lines(files[0], request)]
        names = reading.symbols.numbers(name for name, _ in lines)[:, None]
        is_tall = np.array([size == "tall" for _, size in lines])
        examples = replace(Examples.unlabelled(Predicate("tall", 1).shape, names), labels=is_tall)
        reading.sides = [Side(examples, {})]
        reading.facts[Predicate("person", 1)] = names
        reading.warn(files[0], 2, "a warning of its own.")
        return reading

    monkeypatch.setenv("GLEANER_CACHE", str(tmp_path / "cache"))
    sizes = Format("sizes", "a .sizes file", lambda path: sorted(path.glob("*.sizes")), read)
    monkeypatch.setattr(loading, "FORMATS", (sizes, *loading.FORMATS))
    (tmp_path / "people.sizes").write_text("ann tall\nbob short\ncy tall\n")
    for _ in range(2):
        task, session = load_task(tmp_path)
        session.close()
        assert (task.format, task.examples.labels.tolist()) == ("sizes", [True, False, True])
        assert list(map(str, task.body_modes)) == ["person(+thing)"]
        assert [(found.line, found.message) for found in task.diagnostics] == [(2, "a warning of its own.")]
    assert len(calls) == 1  # the second load came from the cache
