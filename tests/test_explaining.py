"""`explain` and `show --prolog` give the scores of `predict`, and a proof rests on facts of the background."""

import random
import re
import subprocess
from functools import cache

import pytest
from support import clubs, lines, write_files, write_task

from gleaner.learners.options import METHODS
from gleaner.metrics.calibration import Calibration
from gleaner.models.model import Estimate, LearnedClause, Model, Point
from gleaner.models.model_file import load_model
from gleaner.models.scorers import Weighted
from gleaner.prepare.sentences import Quotation
from gleaner.prolog.session import Session
from gleaner.task.background import Background
from gleaner.task.settings import Settings

BACKGROUND, POSITIVES, NEGATIVES = clubs(3, people=30)
QUICK, SEEDS = ("--tune", 0, "--jobs", 1), ("--seeds", 4, "--clauses", 150)
SMALL = {
    **dict.fromkeys(["aleph", "aleph-ensemble", "weighted"], ("--budget", 600)),
    **dict.fromkeys(["bagging", "committee"], ("--members", 2, *SEEDS)),
    "boost": ("--rounds", 60),
    "program": ("--patience", 0.05),
    "forest": ("--trees", 5, "--budget", 200),
    "stack": ("--base", "gleaner", "--base", "rankboost", *SEEDS),
}


@pytest.fixture(scope="module")
def learned(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    task = write_task(folder, BACKGROUND, POSITIVES, NEGATIVES[::4])

    @cache
    def learn(method):
        cli.run("learn", task, "-o", folder / f"{method}.json", "--method", method, *QUICK, *SMALL.get(method, SEEDS))
        return folder / f"{method}.json", task

    return learn


def assert_program_predicts(cli, model, task, facts, folder, *options, module="user", inputs=()):
    """Plain SWI-Prolog loads the facts and the program, and must say what `predict` says."""
    point = options or ("--recall", max(cli.json("show", model)["points"], key=f1)["recall"])
    rows = cli.json("predict", model, task, *point, *inputs)["predictions"]
    rows = rows[:: len(rows) // 300] if len(rows) > 1000 else rows[::3]
    files = {"facts.pl": facts, "model.pl": cli.run("show", model, "--prolog", *options).stdout}
    write_files(
        folder / "plain", files | {"asked.pl": ":- encoding(utf8).\n" + lines(f"asked({r['example']})" for r in rows)}
    )
    asks = f"findall(S, score(E,S), [X]), ({module}:E -> C = 1 ; C = 0), gleaner_model:probability(E,P)"
    goal = f"forall(asked(E), ({asks}, format('~w ~w ~w~n', [X,C,P])))"
    command = ["swipl", "-g", goal, "-t", "halt", "facts.pl", "model.pl", "asked.pl"]
    done = subprocess.run(command, cwd=folder / "plain", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    scores, called, probabilities = zip(*map(str.split, done.stdout.splitlines()), strict=True)
    assert list(map(float, scores)) == pytest.approx([row["score"] for row in rows], rel=1e-11, abs=1e-11)
    assert [flag == "1" for flag in called] == [row["predicted"] for row in rows]
    assert list(map(float, probabilities)) == pytest.approx([row["probability"] for row in rows], abs=1e-8)
    assert len(set(scores)) > 1


def f1(point):
    return point["recall"] * point["precision"] / (point["recall"] + point["precision"] or 1)


def without_directives(background):
    return re.sub(r"^:- (mode|use_module).*\n", "", background, flags=re.MULTILINE)


@pytest.mark.parametrize("method", METHODS)
def test_plain_prolog_gives_the_scores_of_predict(cli, learned, tmp_path, method):
    assert_program_predicts(cli, *learned(method), without_directives(BACKGROUND), tmp_path)


@pytest.mark.parametrize("method", METHODS)
def test_explain_gives_the_score_of_predict_and_true_facts(cli, learned, method):
    model, task = learned(method)
    row = cli.json("predict", model, task)["predictions"][2]
    found = cli.json("explain", model, task, row["example"])
    assert found["score"] == pytest.approx(row["score"], rel=1e-12) and found["label"] == (row["example"] in POSITIVES)
    assert found["matches"][-1] and all(
        f"\n{fact}.\n" in BACKGROUND for match in found["matches"] for fact in match["facts"]
    )
    assert all(point["threshold"] <= row["score"] for point in found["passes"])
    assert "mentors(Person" in cli.run("show", model, "--all").stdout


def test_the_engines_indexes_give_the_same_explanation_as_scanning(cli, learned, monkeypatch):
    def explanations():
        found = [cli.json("explain", *learned("boost"), example) for example in (POSITIVES[0], NEGATIVES[0])]
        return [(one["score"], one["matches"], one["nearest"]) for one in found]

    scanned = explanations()
    monkeypatch.setattr("gleaner.explaining.answers._FEW_FACTS", 0)
    assert explanations() == scanned


def test_a_stack_with_outside_systems(cli, tmp_path):
    task, model, draw = (
        write_task(tmp_path, BACKGROUND, POSITIVES, NEGATIVES[::4]),
        tmp_path / "m.json",
        random.Random(0),
    )
    facts, inputs = without_directives(BACKGROUND) + ":- multifile(outside_score/6).\n", []
    for name in "ab":
        said = draw.sample(POSITIVES, 60) + draw.choices(NEGATIVES[::4], k=90)
        rows = [(e, draw.random(), f"d{draw.randrange(2)}", draw.randrange(9), 9 + draw.randrange(9)) for e in said]
        table = "".join('"{}",{},{},{},{}\n'.format(*row) for row in rows)
        inputs += (
            "--outside",
            write_files(tmp_path, {f"{name}.csv": "example,score,document,start,end\n" + table}) / f"{name}.csv",
        )
        facts += lines(f"outside_score({name},{','.join(map(str, row))})" for row in rows)
    cli.run("learn", task, "-o", model, "--method", "stack", *SMALL["stack"], *QUICK, *inputs)
    systems = load_model(model).scorer.systems
    assert all(system.overlap for system in systems) and systems[-1].document_share
    assert_program_predicts(cli, model, task, facts, tmp_path, inputs=inputs)
    best = cli.json("predict", model, task, *inputs)["predictions"][0]
    assert cli.json("explain", model, task, best["example"], *inputs)["score"] == pytest.approx(best["score"])
    assert cli.json("report", model, task, "-o", tmp_path / "r.html", *inputs)["aurpc"] > 0.6


AWKWARD = {
    "names of the library and of the program": (
        "",
        {"joined": "member", "knows": "score", "speaks": "holds", "senior": "scorer", "played": "value"},
        "include(_,_,_). sum_list(_,0). matches(_,_). mentors(nobody,anybody).\n",
    ),
    "the target as a body literal": (":- modeb(*,mentors(+person,-person)).\n", {"senior(+": "large(+"}, ""),
    "comparisons": (
        ":- use_module(gleaner(numeric)).\n:- modeb(1,age(+person,-age)).\n:- modeb(1,gteq(+age,#age)).\n",
        {":- modeb(1,senior(+person)).\n": ""},
        "".join(f"age(p{n},{n + 40 * (f'senior(p{n})' in BACKGROUND)}).\n" for n in range(30)),
    ),
    "rules that read the target": (
        ":- modeb(1,teaches(+person)).\n",
        {":- modeb(1,senior(+person)).\n": ""},
        "teaches(P) :- mentors(P,_).\n" + lines({f"{link.split(',')[0]},alumnus)": None for link in POSITIVES}),
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_a_program_loads_beside_any_background(cli, tmp_path, case):
    modes, renamed, more = AWKWARD[case]
    background = modes + BACKGROUND
    for old, new in renamed.items():
        background = background.replace(old, new)
    task, model = write_task(tmp_path, background + more, POSITIVES, NEGATIVES[::4]), tmp_path / "m.json"
    cli.run("learn", task, "-o", model, *QUICK, *SEEDS, "--test-fold", 1)
    assert re.search(r"member\(|known_mentors\(|gteq\(|teaches\(", cli.run("show", model).stdout)
    module = "gleaner_model" if "teaches" in more else "user"
    facts = without_directives(background + more)
    assert_program_predicts(cli, model, task, facts, tmp_path, "--recall", 0.4, module=module)
    best = cli.json("predict", model, task)["predictions"][0]
    assert cli.json("explain", model, task, best["example"])["score"] == pytest.approx(best["score"])


RULES = """\
:- modeh(1,t(+node,+node)).
:- modeb(*,link(+node,-node)).
:- modeb(*,two(+node,-node)).
:- modeb(*,either(+node,-node)).
:- table reaches/2.
link(a,b). link(b,a). link(b,c). link(a,'Zoë x'). link(c,d).
size(a,3). size(c,9). red(c). red(d). parts(a,[b,c]).
two(X,Z) :- link(X,Y), link(Y,Z).
either(X,b) :- size(X,3).
either(X,Y) :- link(X,Y).
near(a,d).
near(X,Y) :- link(X,Y).
first(X,Y) :- link(X,Y), !.
reaches(X,Z) :- reaches(X,Y), link(Y,Z).
reaches(X,Y) :- link(X,Y).
big(X) :- ( size(X,S), S > 5 -> red(c) ; link(X,b) ).
plain(X) :- size(X,_), \\+ (link(X,Y), red(Y)).
degree(X,N) :- findall(Y, link(X,Y), Ys), length(Ys,N).
among(X,[X|_]).
among(X,[_|Xs]) :- among(X,Xs).
has_part(X,Y) :- parts(X,Ys), among(Y,Ys).
any(X,_) :- size(X,_).
"""
PROOFS = {
    "two(A,B)": (["link(a,b)", "link(b,c)"], []),
    "call_nth(either(A,b),2)": (["size(a,3)", "link(a,b)"], []),
    "near(A,C)": (["near(a,d)"], []),
    "near(A,C), link(C,B)": (["link(a,b)", "link(b,c)"], []),
    "first(A,C), link(C,B)": (["link(a,b)", "link(b,c)"], []),
    "reaches(A,d)": (["link(a,b)", "link(b,c)", "link(c,d)"], []),
    "big(A), big(B)": (["link(a,b)", "size(c,9)", "red(c)"], []),
    "plain(A)": (["size(a,3)"], ["(link(a,A),red(A))"]),
    "degree(A,2)": (["link(a,b)", "link(a,'Zoë x')"], []),
    "has_part(A,B)": (["parts(a,[b,c])"], []),
    "any(A,C), red(C)": (["size(a,3)", "red(c)"], []),
    "call_nth(link(A,C),2), \\+ (link(A,D), red(D))": (["link(a,b)", "link(a,'Zoë x')"], ["link(a,D), red(D)"]),
    "call_nth(has_part(A,C),2), \\+ A = B": (["parts(a,[b,c])"], ["a = c"]),
    "\\+ call_nth(link(B,C),2)": ([], ["call_nth(link(c,C),2)"]),
}
FAILURES = {
    "red(B), first(A,C), red(C)": [("red(C)", "red(b)", [])],
    "size(A,3), \\+ two(A,B)": [("\\+ two(A,B)", "\\+ two(a,c)", ["link(a,b)", "link(b,c)"])],
    "red(B), red(A), call_nth(link(A,C),3)": [
        ("red(A)", "red(a)", []),
        ("call_nth(link(A,C),3)", "call_nth(link(a,C),3)", []),
    ],
}


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    folder, session = tmp_path_factory.mktemp("rules"), Session(Background(), Settings())
    clauses = [LearnedClause(*session.parse_clause(f"t(A,B) :- {body}"), 1, 0) for body in (*PROOFS, *FAILURES)]
    session.close()
    Model(
        target=clauses[0].head, method="boost", options={}, partial=False, clauses_scored=0, positives=1, negatives=1,
        estimate=Estimate(False, 1, 1, 1, [Point(15, 1, 0, 0, 1), Point(0, 1, 1, 0, 0)], Calibration([0], [0.5])),
        scorer=Weighted("sum", [1] * len(clauses)), clauses=clauses,
    ).save(folder / "m.json")  # fmt: skip
    return folder / "m.json", write_task(folder, RULES, ["t(a,c)"], ["t(b,d)"])


@pytest.mark.parametrize("few_facts", [0, 1000], ids=["indexed", "scanned"])
def test_proofs_look_through_rules_and_misses_name_the_literal(cli, by_hand, monkeypatch, few_facts):
    monkeypatch.setattr("gleaner.explaining.answers._FEW_FACTS", few_facts)
    found = cli.json("explain", *by_hand, "t( a, c ).")
    assert (found["example"], found["score"], found["predicted"], len(found["passes"])) == ("t(a,c)", 14, False, 1)
    assert {match["clause"][10:-1]: (match["facts"], match["absent"]) for match in found["matches"]} == PROOFS
    assert {miss["clause"][10:-1]: [tuple(f.values()) for f in miss["fails"]] for miss in found["nearest"]} == FAILURES


def test_explain_refuses_what_is_no_example_and_doubts_unknown_values(cli, by_hand):
    assert "t/2" in cli.error("explain", *by_hand, "other(a)")
    assert "as a fact, t(...,...)" in cli.error("explain", *by_hand, "a")
    assert cli.error("explain", *by_hand, "t(a,")
    assert cli.error("explain", *by_hand, "t(a,X)")
    assert "nobody is in no fact or example" in cli.run("explain", *by_hand, "t(a,nobody)").stderr


def test_a_sentence_has_its_arguments_marked(cli, by_hand, monkeypatch):
    quotation = Quotation("The red\x1b fox ran.", [(4, 12), (9, 12)])
    monkeypatch.setattr("gleaner.explaining.explainer.sentence_of", lambda task, arguments: quotation)
    text = cli.run("explain", *by_hand, "t(a,c)").stdout
    assert (
        "The [red  ]1[fox]1,2 ran." in text and "because: link(a,b), link(b,c)" in text and "fails at: red(b)" in text
    )


def test_an_example_is_explained_with_the_facts_of_its_side_of_a_split(cli, tmp_path):
    files = {"background.txt": "mode: good(+thing).\nmode: red(+thing).\n"}
    for side, (yes, no) in {"train": "ab", "test": "cd"}.items():
        contents = {"facts": f"red({yes})", "pos": f"good({yes})", "neg": f"good({no})"}
        files |= {f"{side}/{side}_{name}.txt": f"{fact}.\n" for name, fact in contents.items()}
    task, model = write_files(tmp_path / "task", files), tmp_path / "m.json"
    cli.run("learn", task, "-o", model, "--method", "aleph", "--set", "minpos=1")
    for thing in "ac":
        assert cli.json("explain", model, task, f"good({thing})")["matches"][0]["facts"] == [f"red({thing})"]


@pytest.mark.slow
def test_a_model_of_text_is_reported_and_exported(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli.run("example", "protein")
    cli.run("learn", "protein", "-o", "model.json", *SEEDS, *QUICK)
    cli.run("report", "model.json", "protein", "-o", "report.html")
    assert "AURPC" in (tmp_path / "report.html").read_text()
    cli.run("check", "protein", "--write", "plain")
    assert_program_predicts(cli, "model.json", "protein", (tmp_path / "plain" / "facts.pl").read_text(), tmp_path)
