"""Aleph's ways to steer a search, and the features that are refused by name."""

import pytest
from support import lines, write_files, write_task

SHAPES = """\
:- modeb(1,round(+thing)).
:- modeb(1,red(+thing)).
:- modeb(1,small(+thing)).
round(a). round(b). round(c). red(a). red(b). red(c). red(d). small(a). small(b). small(c). small(e).
thing(a). thing(b). thing(c). thing(d). thing(e). thing(f). thing(g). thing(h).
"""
HEAD = ":- modeh(1,t(+thing)).\n"
POSITIVES, NEGATIVES = ["t(a)", "t(b)", "t(c)"], ["t(d)", "t(e)", "t(f)"]


def theory(cli, task):
    model = task.with_name("model.json")
    cli.run("learn", task, "-o", model, "--method", "aleph")
    return sorted(entry["clause"] for entry in cli.json("show", model)["clauses"])


def test_a_cost_chooses_the_clause(cli, tmp_path):
    cost = ":- set(evalfn,user).\ncost(Clause,[P,N,_],Cost) :- (in(Clause,round(_)) -> Cost = inf ; Cost is N - P).\n"
    assert theory(cli, write_task(tmp_path, HEAD + SHAPES, POSITIVES, NEGATIVES)) == ["t(Thing) :- round(Thing)."]
    [clause] = theory(cli, write_task(tmp_path, HEAD + SHAPES + cost, POSITIVES, NEGATIVES))
    assert "red(" in clause and "small(" in clause and "round(" not in clause


def test_only_the_tasks_own_refinements_are_tried(cli, tmp_path):
    refine = ":- set(refine,user).\nrefine(false,(t(X) :- small(X))).\n"
    refine += "refine((t(X) :- small(X)),(t(X) :- small(X), red(X))).\n"
    task = write_task(tmp_path, HEAD + SHAPES + refine, POSITIVES, NEGATIVES)
    assert theory(cli, task) == ["t(Thing) :- small(Thing), red(Thing)."]


@pytest.mark.parametrize(
    "hook",
    [
        ":- set(evalfn,user).\ncost(_,_,0) :- shell('touch made').\n",
        ":- set(refine,user).\nrefine(false,t(_)) :- shell('touch made').\n",
        ":- set(refine,user).\nrefine(false,(t(_) :- shell('touch made'))).\n",
    ],
)
def test_a_hook_stays_in_the_sandbox(cli, tmp_path, monkeypatch, hook):
    monkeypatch.chdir(tmp_path)
    task = write_task(tmp_path, HEAD + SHAPES + hook, POSITIVES, NEGATIVES)
    assert "is unsafe" in cli.error("learn", task, "-o", "m.json", "--method", "aleph")
    assert not (tmp_path / "made").exists()


def test_a_lazy_predicate_computes_its_constant_from_all_the_values(cli, tmp_path):
    background = """\
:- modeh(1,t(+thing)).
:- modeb(1,size(+thing,-number)).
:- modeb(1,above(+number,#number)).
:- lazy_evaluate(above/2).
above([Positives,Negatives],Cut) :- !, min_list(Positives,Low), max_list(Negatives,High), Cut is (Low + High) / 2.
above(X,X).
above(X,Cut) :- number(Cut), X > Cut.
size(a,10). size(b,12). size(c,20). size(d,1). size(e,4). size(f,3).
"""
    task = write_task(tmp_path, background, POSITIVES, NEGATIVES)
    assert theory(cli, task) == ["t(Thing) :- size(Thing,Number), above(Number,7)."]


def test_from_positives_only_a_clause_may_cover_other_tuples(cli, tmp_path):
    background = HEAD + SHAPES.replace(":- modeb(1,round(+thing)).", "").replace(":- modeb(1,small(+thing)).", "")
    task = write_files(tmp_path, {"t.b": background, "t.f": lines(POSITIVES)}) / "t.b"
    assert theory(cli, task) == []
    task.write_text(background + ":- set(evalfn,posonly).\n")
    assert theory(cli, task) == ["t(Thing) :- red(Thing)."]


def test_an_output_that_no_body_gives_is_a_class(cli, tmp_path):
    background = f":- modeh(1,sort_of(+thing,-kind)).\n{SHAPES}flat(d). flat(e).\n:- modeb(1,flat(+thing)).\n"
    examples = [*(f"sort_of({thing},ball)" for thing in "abc"), *(f"sort_of({thing},tile)" for thing in "de")]
    task = write_files(tmp_path, {"t.b": background, "t.f": lines(examples)}) / "t.b"
    assert theory(cli, task) == ["sort_of(Thing,ball) :- round(Thing).", "sort_of(Thing,tile) :- flat(Thing)."]


@pytest.mark.parametrize(("setting", "name"), [("abduce,true", "abduction"), ("tree_type,model", "model tree")])
def test_a_missing_feature_is_refused_by_name(cli, tmp_path, setting, name):
    task = write_task(tmp_path, f"{HEAD}{SHAPES}:- set({setting}).\n", POSITIVES, NEGATIVES)
    assert name in cli.error("learn", task, "-o", tmp_path / "m.json")
