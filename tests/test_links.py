"""The target as a body literal, generated negatives, and folds that keep related examples together."""

import itertools
import random
import subprocess

import numpy as np
import pytest
from support import SMALL, lines, read_csv, write_files, write_task
from twins import open_task

from gleaner.engine.engine import Engine
from gleaner.models.model_file import load_model
from gleaner.prepare.loading import load_task
from gleaner.search.bottom import saturate
from gleaner.task.folds import assign_folds

MODES = ":- modeh(1,t(+v,+v)).\n:- modeb(*,t(+v,-v)).\n:- modeb(*,t(-v,+v)).\n:- modeb(*,e(+v,-v)).\n"


def graph(folder, seed, symmetric, background=""):
    draw, pairs = random.Random(seed), list(itertools.product(range(12), repeat=2))
    links = set(draw.sample(pairs, 25))
    links |= {link[::-1] for link in links if symmetric}
    facts = lines(f"e({a},{b})" for a, b in draw.sample(pairs, 20))
    texts = ([f"t({a},{b})" for a, b in pairs if ((a, b) in links) == label] for label in (True, False))
    return write_task(folder, MODES + facts + background, *texts)


@pytest.mark.parametrize("seed", range(4))
def test_a_lookup_hides_the_example_its_mirror_and_what_is_held_out(tmp_path, seed):
    symmetric, draw = seed % 2, random.Random(seed)
    task, session, reference = open_task(
        graph(tmp_path, seed, symmetric, "t(0,0). t(1,2).\n"), steps=[9999, 5][seed // 2]
    )
    examples = [tuple(map(int, row)) for row in zip(*task.symbols.columns(task.examples.rows), strict=True)]
    searched = np.random.default_rng(seed).random(len(examples)) < 0.8
    held_out = {link[::step] for link in itertools.compress(examples, ~searched) for step in (1, -1)[: 1 + symmetric]}
    known = {(0, 0), (1, 2), *itertools.compress(examples, searched & task.examples.labels)} - held_out
    edges = {tuple(map(int, row)) for row in zip(*task.symbols.columns(task.background.facts["e", 2]), strict=True)}
    bodies = [
        [(draw.choice("tte"), *draw.choices("AABBCD3", k=2)) for _ in range(draw.randint(1, 3))] for _ in range(40)
    ]
    texts = [", ".join(f"{name}({x},{y})" for name, x, y in body) for body in bodies]
    clauses = [task.background.lookup.rewritten(session.parse_clause(f"t(A,B) :- {text}")) for text in texts]
    engine = Engine(task, session, reference, clauses).fitted_on(searched)
    prolog, engine.reference = engine.reference, None
    for body, clause in zip(bodies, clauses, strict=True):
        expected = []
        for a, b in examples:
            tables = {"t": known - {(a, b), (b, a) if symmetric else (a, b)}, "e": edges}
            ranges = (range(12 if name in str(body) else 1) for name in "CD")
            values = (dict(zip("AB3CD", (a, b, 3, *rest), strict=True)) for rest in itertools.product(*ranges))
            expected.append(any(all((v[x], v[y]) in tables[name] for name, x, y in body) for v in values))
        for prover in (engine, prolog):
            found = np.unpackbits(prover.cover(clause).view(np.uint8), bitorder="little")[: len(examples)]
            assert found.tolist() == expected, str(clause)
    for row in task.examples.rows[task.examples.labels][:5]:
        bottom = saturate(engine, row)
        texts = {str(bottom.clause([literal])) for literal in range(len(bottom.literals))}
        assert any("known_t" in text for text in texts) and "t(A,B) :- known_t(A,B,A,B)." not in texts


def test_the_search_counts_lookups_as_prolog_does(cli, tmp_path, monkeypatch):
    task = graph(tmp_path, 5, True)
    cli.run("learn", task, "-o", tmp_path / "m.json", "--trace", tmp_path / "trace.csv", "--tune", 0, *SMALL)
    rows = read_csv(tmp_path / "trace.csv")[::25]
    assert cli.counts(task, *(row["clause"] for row in rows)) == [
        (int(r["positives"]), int(r["negatives"])) for r in rows
    ]


def test_no_held_out_link_or_its_mirror_is_in_a_model(cli, tmp_path):
    task = graph(tmp_path, 1, True)
    task.write_text(task.read_text() + task.with_suffix(".f").read_text())  # the background lists them too
    cli.run("cv", task, "-o", tmp_path / "out", "--folds", 3, *SMALL)
    rows = read_csv(tmp_path / "out" / "gleaner" / "scores.csv")
    fold_of = {tuple(row["example"][2:-1].split(",")): row["fold"] for row in rows}
    assert all(fold == fold_of[link[::-1]] for link, fold in fold_of.items())
    for fold in "123":
        model = load_model(tmp_path / "out" / "gleaner" / f"fold{fold}.json")
        assert {fold_of[link] for link in model.facts[0].rows} == set("123") - {fold}
        assert model.helpers == [model.lookup.rule.text]


def test_rules_see_the_facts_of_the_target_that_list_no_example(pets):
    task, _ = load_task(pets(":- modeb(1,walked(+pet)).\nwalked(P) :- walks(_,P).\nwalks(ida,rex). walks(lee,tib).\n"))
    assert not task.diagnostics
    assert task.symbols.columns(task.fit(np.arange(6) > 0)[task.target]) == [["lee"], ["tib"]]  # the first is held out
    assert not len(task.fit(np.arange(6) >= 0)[task.target])


@pytest.mark.parametrize(
    ("rules", "literal"),
    [
        ("seen(A,B) :- t(A,B).", "seen({},{})"),
        ("seen(A,B) :- t(B,A).", "seen({},{})"),
        ("seen(A,B) :- listed(A,B).\nlisted(A,B) :- t(A,B), !.", "seen({},{})"),
        ("seen(A,B) :- findall(C,t(A,C),All), memberchk(B,All).", "seen({},{})"),
        ("seen(A,B) :- G = t(A,B), call(G).", "seen({},{})"),
        ("seen(A,B) :- t(A,B).\nt(A,B) :- t(B,A).", "seen({},{})"),
        ("", "once(t({},{}))"),
    ],
)
@pytest.mark.parametrize("listed", ["t(a,b). t(b,a). t(c,d). t(d,c).", "t(b,a). t(d,c)."])
def test_a_rule_sees_neither_the_examples_label_nor_its_mirrors(cli, tmp_path, rules, literal, listed):
    modes = f":- modeh(1,t(+v,+v)).\n:- modeb(1,{literal.format('+v', '+v')}).\n"
    task = write_task(tmp_path, f"{modes}{listed}\n{rules}\n", ["t(a,b)", "t(b,a)", "t(c,d)", "t(d,c)"], ["t(a,c)"])
    assert cli.counts(task, f"t(A,B) :- {literal.format('A', 'B')}", "--trust") == [(0, 0)]


def test_a_rule_does_not_see_the_label_of_a_nested_example(cli, tmp_path):
    background = ":- modeh(1,t(at(+x,+y))).\n:- modeb(1,seen(+x,+y)).\nseen(X,Y) :- t(at(X,Y)).\nt(at(1,2)).\n"
    task = write_task(tmp_path, background, ["t(at(1,2))"], ["t(at(2,1))"])
    assert cli.counts(task, "t(at(A,B)) :- seen(A,B)") == [(0, 0)]


@pytest.mark.parametrize("method", ["gleaner", "boost", "aleph"])
def test_a_model_does_not_read_labels_through_a_rule(cli, tmp_path, method):
    positives, negatives = ([f"t(p{n})" for n in numbers] for numbers in (range(12), range(12, 40)))
    modes = ":- modeh(1,t(+p)).\n:- modeb(1,liked(+p)).\nliked(X) :- good(X) ; t(X).\n"
    facts = lines([*positives, "t(new)", *(f"good(p{n})" for n in range(9))])
    task, model = write_task(tmp_path, modes + facts, positives, negatives), tmp_path / "m.json"
    assert "hidden from liked/1" in cli.run("learn", task, "-o", model, "--method", method).stderr
    (tmp_path / "new.pl").write_text(lines(["t(p0)", "t(p11)", "t(new)", "t(p39)"]))
    predictions = cli.json("predict", model, task, "--examples", tmp_path / "new.pl")["predictions"]
    scores = {row["example"]: row["score"] for row in predictions}
    assert scores["t(p0)"] > scores["t(p11)"] == scores["t(new)"] == scores["t(p39)"]
    assert cli.json("explain", model, task, "t(p11)")["score"] == scores["t(p39)"]
    (tmp_path / "facts.pl").write_text(modes.split("\n", 2)[2] + facts)
    (tmp_path / "model.pl").write_text(cli.run("show", model, "--prolog").stdout)
    goal = "consult(facts), consult(model), score(t(p11),S), print(S)"
    printed = subprocess.run(["swipl", "-g", goal, "-t", "halt"], cwd=tmp_path, capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx(scores["t(p39)"])


def test_without_negatives_every_other_well_typed_tuple_is_one(cli, pets):
    task = pets()
    task.with_suffix(".n").unlink()
    assert cli.json("check", task)["negatives"] == 3 * 4 - 2
    assert cli.counts(task, "walks(A,B) :- dog(B)") == [(2, 4)]


@pytest.mark.parametrize("most", [300, 1500])
def test_a_sample_of_negatives_keeps_the_real_skew(cli, tmp_path, most):
    files = {
        "likes.csv": "person,film\n" + "".join(f"p{n},f{n % 20}\n" for n in range(0, 100, 2)),
        "saw.csv": "person,film\n" + "".join(f"p{n},f{(n + step) % 20}\n" for n in range(100) for step in (0, 1, 2)),
    }
    task = write_files(tmp_path / "task", files), "--target", "likes", "--set", f"negatives={most}"
    assert cli.json("check", *task)["negatives"] == 1950
    result = cli.json("cv", *task, "-o", tmp_path / "out", *SMALL)["methods"]["gleaner"]
    rows = [row for row in read_csv(tmp_path / "out" / "gleaner" / "scores.csv") if row["label"] == "0"]
    assert len({row["example"] for row in rows}) == most
    assert sum(float(row["weight"]) for row in rows) == pytest.approx(1950)
    assert result["chance"] == pytest.approx(50 / 2000, rel=0.2)
    assert cli.json("score", tmp_path / "out" / "gleaner" / "scores.csv")["aurpc"] == pytest.approx(result["aurpc"])
    assert load_model(tmp_path / "out" / "gleaner" / "fold1.json").estimate.negatives > 1400


def test_unlabelled_tuples_are_ranked_piece_by_piece(cli, pets, tmp_path, monkeypatch):
    task = pets()
    cli.run("learn", task, "-o", "m.json", *SMALL)
    everything = {f"walks({person},{pet})" for person in ("ida", "joe", "kai") for pet in ("rex", "mog", "fido", "tib")}
    unlabelled = everything - {row["example"] for row in cli.json("predict", "m.json", task)["predictions"]}
    (tmp_path / "rest.pl").write_text(lines(sorted(unlabelled)))
    expected = cli.json("predict", "m.json", task, "--examples", "rest.pl")["predictions"]
    monkeypatch.setattr("gleaner.workflow.unlabelled_tuples._TUPLES_AT_ONCE", 5)
    monkeypatch.setattr("gleaner.workflow.unlabelled_tuples._MERGED_AT_ONCE", 2)
    assert cli.json("predict", "m.json", task, "--unlabelled", "-o", "all.csv")["predictions"] == expected
    assert [row["example"] for row in read_csv("all.csv")] == [row["example"] for row in expected]
    assert cli.json("predict", "m.json", task, "--unlabelled", "--top", 2)["predictions"] == expected[:2]
    assert "--set tuples=N" in cli.error("predict", "m.json", task, "--unlabelled", "--set", "tuples=5")


@pytest.mark.parametrize(("families", "together"), [(8, True), (2, False)])
def test_components_stay_together_if_there_are_enough(tmp_path, families, together):
    names = [f"f{family}_{member}" for family in range(families) for member in range(6)]
    facts = lines(f"knows({a},{b})" for a, b in itertools.pairwise(names) if a[1] == b[1])
    background = f":- modeh(1,t(+person)).\n:- modeb(*,knows(+person,-person)).\n{facts}"
    task, _ = load_task(write_task(tmp_path, background, *([f"t({n})" for n in names[s::2]] for s in (0, 1))))
    placed = set(
        zip((text[3] for text in task.examples.texts(task.symbols)), assign_folds(task.examples, None, 0), strict=True)
    )
    assert (len(placed) == families) == together


FAMILY = ":- modeb(1,size(+family,#size)).\n"
LINKING_RULES = {
    "a join": FAMILY + ":- modeb(1,family(+person,-family)).\nfamily(P,F) :- born(P,F).",
    "a test": ":- modeb(*,sibling(+person,-person)).\nsibling(A,B) :- born(A,F), born(B,F), A \\== B.",
    "two inputs": ":- modeb(1,kin(+person,+person)).\nkin(A,B) :- born(A,F), born(B,F).",
    "a cut": FAMILY + ":- modeb(1,family(+person,-family)).\nfamily(P,F) :- born(P,F), !.",
    "no facts": FAMILY + ":- modeb(1,family(+person,-family)).\nfamily(P,F) :- sub_atom(P,0,2,_,F).",
    "recursion": ":- modeb(1,elder(+person,-person)).\nelder(A,B) :- next(A,B).\nelder(A,C) :- elder(A,B), next(B,C).",
    "a nested mode": FAMILY + ":- modeb(1,card(+person,of(-family,town))).",
    "two steps": FAMILY + ":- modeb(1,card(+person,-card)).\n:- modeb(1,issuer(+card,-family)).\nissuer(of(F,_),F).",
    "an unnamed thing": ":- modeb(1,kin(+person,#size)).\nkin(P,S) :- born(P,F), size(F,S).",
    "a helper": ":- modeb(1,kin(+person,#n)).\nkin(P,S) :- once(of(P,F)), size(F,S).\nof(P,F) :- born(P,F).",
    "endless answers": FAMILY + ":- modeb(1,family(+person,-family)).\nfamily(P,F) :- born(P,F), repeat.",
}


@pytest.mark.parametrize("rules", LINKING_RULES.values(), ids=LINKING_RULES)
def test_folds_keep_together_what_only_a_rule_links(tmp_path, rules):
    names = [f"f{family}_{member}" for family in range(8) for member in range(6)]
    facts = [f"born({name},{name[:2]})" for name in names] + [f"size(f{family},{family})" for family in range(8)]
    facts += [f"card({name},of({name[:2]},{'town' if 'town' in rules else name}))" for name in names]
    facts += [f"next({a},{b})" for a, b in itertools.pairwise(names) if a[:2] == b[:2]]
    background = f":- modeh(1,t(+person)).\n:- set(answers,100).\n{rules}\n{lines(facts)}"
    task, _ = load_task(write_task(tmp_path, background, *([f"t({n})" for n in names[s::2]] for s in (0, 1))))
    families = [text[2:4] for text in task.examples.texts(task.symbols)]
    assert len(set(zip(families, assign_folds(task.examples, None, 0), strict=True))) == 8


def test_a_rule_that_links_everything_leaves_the_components_of_the_facts(tmp_path):
    names = [f"f{family}_{member}" for family in range(8) for member in range(6)]
    modes = ":- modeh(1,t(+person)).\n:- modeb(*,knows(+person,-person)).\n:- modeb(*,anyone(+person,-person)).\n"
    facts = lines(f"knows({a},{b})" for a, b in itertools.pairwise(names) if a[1] == b[1])
    background = f"{modes}anyone(A,B) :- knows(A,_), knows(B,_).\n{facts}"
    task, _ = load_task(write_task(tmp_path, background, *([f"t({n})" for n in names[s::2]] for s in (0, 1))))
    assert len(np.unique(task.examples.groups)) == 8


def test_a_written_task_keeps_its_components_together(cli, tmp_path):
    pairs = "a,b\n" + "".join(f"f{family}_{n},f{family}_{n + 1}\n" for family in range(8) for n in range(3))
    folder = write_files(tmp_path / "tables", {"knows.csv": pairs, "likes.csv": pairs})
    cli.run("check", folder, "--target", "likes", "--write", tmp_path / "written")
    task, _ = load_task(tmp_path / "written")
    folds, labels = assign_folds(task.examples, None, 0), task.examples.labels
    families = (text.partition("_")[0] for text in task.examples.select(labels).texts(task.symbols))
    assert len(set(zip(families, folds[labels], strict=True))) == 8
