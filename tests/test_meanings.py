"""Tasks mean what Aleph, Popper and BoostSRL say they mean, and triples what their files say."""

import json
import math
from pathlib import Path

import pytest
from support import SMALL, lines, write_files, write_task

from gleaner.errors import InputError
from gleaner.prepare.loading import load_task


def learned(cli, task, *arguments):
    """The clauses of a model that is learned from all the examples."""
    cli.run("learn", task, "-o", "m.json", "--tune", 0, *arguments)
    return [row["clause"].replace(", ", ",") for row in cli.json("show", "m.json")["clauses"]]


def body_modes(folder, **options):
    return {str(mode) for mode in load_task(folder, **options)[0].body_modes}


# Aleph


@pytest.mark.parametrize(
    "name, values",
    [("search", "df ibs ils rls scs id ic ar false"), ("evalfn", "pbayes mse sd")],
)
def test_a_value_that_we_lack_matters_only_to_a_method_that_reads_it(cli, pets, name, values):
    for value in values.split():
        task = pets(f":- set({name},{value}).\n")
        assert getattr(load_task(task)[0].settings, name) == value
    assert learned(cli, task, *SMALL)
    for method in (["aleph"], ["weighted"], ["bagging", "--base", "aleph-ensemble"]):
        assert f"{name} is {value}" in cli.error("learn", task, "-o", "no.json", "--method", *method)
    assert learned(cli, task, "--method", "aleph", "--set", "search=bf", "--set", "evalfn=coverage")


def test_a_bad_value_is_an_error_unless_it_is_replaced(pets):
    task = pets(":- set(i,many).\n")
    with pytest.raises(InputError, match=r"pets\.b:8: i cannot be many"):
        load_task(task)
    assert load_task(task, overrides=[("i", "3")])[0].settings.i == 3
    assert load_task(pets(":- set(i,many).\n:- set(i,1).\n"))[0].settings.i == 1


@pytest.mark.parametrize("infinite", ["inf", "+inf"])
def test_numbers_may_be_infinite(cli, pets, infinite):
    names = ("i", "clauselength", "nodes", "noise", "m")
    task = pets(lines(f":- set({name},{infinite})" for name in names) + ":- set(evalfn,mestimate).\n")
    settings = load_task(task)[0].settings
    assert (settings.clauselength, settings.nodes, settings.noise) == (32, math.inf, math.inf)
    assert learned(cli, task, "--method", "aleph")


def test_an_older_value_of_search_sets_evalfn_too(pets):
    settings = load_task(pets(":- set(search,compression).\n"))[0].settings
    assert (settings.search, settings.evalfn) == ("heuristic", "compression")


@pytest.mark.parametrize("recursive", [True, False])
def test_a_determination_admits_the_targets_mode_to_bodies(tmp_path, recursive):
    background = ":- mode(*,likes(+p,+p)).\n:- mode(1,kind(+p)).\n:- determination(likes/2,kind/1).\nkind(a).\n"
    background += ":- determination(likes/2,likes/2).\n" if recursive else ""
    task, _ = load_task(write_task(tmp_path, background, ["likes(a,b)", "likes(b,c)"], ["likes(c,a)"]))
    assert not task.diagnostics
    assert ("known_likes(+p,+p)" in map(str, task.body_modes)) == recursive


@pytest.mark.parametrize("search", ["bf", "heuristic", "rrr"])
def test_aleph_binds_the_heads_outputs(cli, tmp_path, search):
    """The clause with student/1 is better and shorter, so it must not cut the search short either."""
    background = """\
:- modeh(1,grade(+person,-level)).
:- modeb(1,student(+person)).
:- modeb(1,wrote(+person,-essay)).
:- modeb(1,mark(+essay,-level)).
student(ann). student(bob). student(eve).
wrote(ann,e1). wrote(bob,e2). wrote(cat,e3). mark(e1,high). mark(e2,low). mark(e3,low).
"""
    task = write_task(
        tmp_path, background, ["grade(ann,high)", "grade(bob,low)", "grade(eve,low)"], ["grade(cat,high)"]
    )
    [clause] = learned(cli, task, "--method", "aleph", "--set", f"search={search}")
    assert "wrote(Person,Essay),mark(Essay,Level)" in clause


CARS = """\
:- modeh(1,east(+train)).
:- modeb(*,has(+train,-car)).
:- modeb(1,short(+car)).
has(a,a1). has(b,b1). has(c,c1). short(a1). short(b1).
"""


@pytest.mark.parametrize("search", ["bf", "heuristic", "rrr"])
@pytest.mark.parametrize(
    "hook, kept",
    [
        ("prune((_ :- has(_,_))).", []),
        ("false :- hypothesis(_, has(_,_), _).", ["east(Train) :- has(Train,Car),short(Car)."]),
    ],
)
def test_prune_cuts_refinements_and_a_constraint_does_not(cli, tmp_path, search, hook, kept):
    task = write_task(tmp_path, f"{CARS}{hook}\n", ["east(a)", "east(b)"], ["east(c)"])
    assert learned(cli, task, "--method", "aleph", "--set", f"search={search}", "--trace", tmp_path / "t.csv") == kept
    if search != "rrr":
        assert ("short" in (tmp_path / "t.csv").read_text()) == bool(kept)


@pytest.mark.parametrize("pruned, kept", [("red", []), ("soft", ["ripe(F) :- red(F),soft(F)."])])
def test_prune_sees_literals_in_the_order_of_the_bottom_clause(cli, tmp_path, pruned, kept):
    background = ":- modeh(1,ripe(+f)).\n:- modeb(1,red(+f)).\n:- modeb(1,soft(+f)).\n"
    background += f"red(a). red(b). soft(a). soft(c).\nprune((_ :- {pruned}(_))).\n"
    task = write_task(tmp_path, background, ["ripe(a)"], ["ripe(b)", "ripe(c)"])
    assert learned(cli, task, "--method", "aleph") == kept


# Popper


def popper(folder, bodies, background, positives, negatives):
    bias = ["head_pred(t,2)", *(f"body_pred({body})" for body in bodies)]
    examples = [*(f"pos(t({one}))" for one in positives), *(f"neg(t({one}))" for one in negatives)]
    return write_files(folder, {"bias.pl": lines(bias), "bk.pl": background, "exs.pl": lines(examples)})


AGES = "age(a,1). age(b,2). age(c,3). age(d,9).\n"
UNDIRECTED = {
    "a built-in": (["succ,2"], "", ["1,2", "5,6"], ["1,3", "6,5"]),
    "a built-in beside facts": (["succ,2", "age,2"], AGES, ["a,b", "b,c"], ["b,a", "a,c", "c,d", "a,a"]),
    "a built-in of lists": (["length,2", "succ,2"], "", ["[a],2", "[a,b],3"], ["[a],1", "[a,b],2", "[a],3"]),
    "a library's predicate": (["member,2"], "", ["a,[a,b]", "c,[b,c]"], ["a,[b,c]", "c,[a,b]"]),
    "not unifiable": (["p,2"], "p(A,B) :- A \\= B.\n", ["a,b", "c,a"], ["a,a", "c,c"]),
    "not identical": (["p,2"], "p(A,B) :- A \\== B.\n", ["a,b", "c,a"], ["a,a", "c,c"]),
    "a negation": (["p,2"], "q(a,a). q(c,c).\np(A,B) :- \\+ q(A,B).\n", ["a,b", "c,a"], ["a,a", "c,c"]),
    "a test that computes": (["p,2"], "p(A,B) :- D is abs(A-B), D < 2.\n", ["1,2", "6,5"], ["1,5", "6,2"]),
    "a test in a helper": (
        ["p,2", "age,2"],
        AGES + "p(A,B) :- q(A,B).\nq(A,B) :- A > B.\n",
        ["d,a", "c,b"],
        ["a,d", "b,b"],
    ),
    "an output that comes first": (["p,2"], "p(A,B) :- A is 2*B.\n", ["4,1", "8,2"], ["2,1", "8,4", "4,2"]),
}


@pytest.mark.parametrize("parts", UNDIRECTED.values(), ids=UNDIRECTED)
def test_directions_are_found_by_trial(cli, tmp_path, parts):
    folder = popper(tmp_path / "task", *parts)
    assert learned(cli, folder, "--method", "aleph")
    assert cli.json("evaluate", "m.json", folder)["aurpc"] == 1


def test_only_directions_that_work_become_modes(tmp_path):
    background = "tail([_|T],T).\n"
    folder = popper(tmp_path, ["tail,2"], background, ["[a,b],[b]"], ["[a],[b]"])
    assert body_modes(folder) == {"tail(+any,-any)"}
    assert load_task(folder)[0].settings.clauselength == 11


def test_a_rule_that_raises_in_every_direction_is_an_error(cli, tmp_path):
    folder = popper(tmp_path, ["p,2"], "p(A,B) :- A > B.\n", ["a,b"], ["b,a"])
    assert "bk.pl:1: cannot prove p(" in cli.error("bottom", folder)


def test_one_of_several_heads_is_the_target(cli, tmp_path):
    files = {
        "bias.pl": "head_pred(dry,1).\nhead_pred(wet,1).\nbody_pred(flat,1).\n",
        "bk.pl": "flat(b).\n",
        "exs.pl": "pos(dry(a)).\npos(wet(b)).\nneg(dry(b)).\nneg(wet(a)).\n",
    }
    folder = write_files(tmp_path, files)
    assert cli.counts(folder, "wet(A) :- flat(A)", "--target", "wet") == [(1, 0)]
    assert "choose the target with --target" in cli.error("bottom", folder)
    (folder / "exs.pl").write_text(files["exs.pl"] + "pos(wte(c)).\n")
    assert "exs.pl:5" in cli.error("bottom", folder, "--target", "wet")


# BoostSRL


def boostsrl(folder, background, facts, positives, negatives):
    files = {"background.txt": background, "t_facts.txt": facts}
    return write_files(folder, files | {"t_pos.txt": lines(positives), "t_neg.txt": lines(negatives)})


@pytest.mark.parametrize("method", ["gleaner", "aleph"])
def test_a_constant_in_the_head(cli, tmp_path, method):
    folder = boostsrl(
        tmp_path / "task",
        "mode: machine(+id,#action).\nmode: worn(+id,#part).\n",
        "worn(m1,gear). worn(m2,gear). worn(m3,engine). worn(m4,engine).\n",
        ["machine(m1,fix)", "machine(m2,fix)", "machine(m3,scrap)", "machine(m4,scrap)"],
        ["machine(m1,scrap)", "machine(m2,scrap)", "machine(m3,fix)", "machine(m4,fix)"],
    )
    assert body_modes(folder) == {"worn(+id,#part)"}
    assert "machine(Id,fix) :- worn(Id,gear)." in learned(cli, folder, "--method", method)
    assert cli.json("evaluate", "m.json", folder)["aurpc"] == 1


def test_modes_of_every_kind(tmp_path):
    background = """\
mode: recursive_p(`x).
mode: p(+x).
mode: size(+x,@2.0), target=p/1, max=2;
mode: size($x,-n!1).
mode: old(+x).
noMode: old(+x).
"""
    folder = boostsrl(tmp_path, background, "size(a,2). old(a).\n", ["p(a)"], ["p(b)"])
    assert body_modes(folder) == {"known_p(+x)", "size(+x,2)", "size(+x,-n)"}


@pytest.mark.parametrize("bound, found", [("", 1), ("max=2", 1), ("max=1", 0), ("maxPerInputVars = 1", 0)])
def test_a_bound_on_a_mode_holds_for_clauses(cli, tmp_path, bound, found):
    background = f"mode: p(+x).\nmode: has(+x,#c) {bound}.\n"
    facts = "has(a,r). has(a,s). has(b,r). has(c,s).\n"
    folder = boostsrl(tmp_path / "task", background, facts, ["p(a)"], ["p(b)", "p(c)"])
    assert len(learned(cli, folder, "--method", "aleph")) == found
    assert any(clause.count("has(") == 2 for clause in learned(cli, folder, *SMALL)) == bool(found)


def test_numbers_of_equal_value_are_one_constant(cli, tmp_path):
    spellings = ["2", "2.0", "2.00", "+2", "02", "0.2e1"]
    facts = [f"size(a{number},{text})" for number, text in enumerate(spellings)]
    facts += ["size(b,2.5)", 'size(c,"02")', "size(d,9007199254740993)", "big(2.0)", "big(9007199254740992)"]
    positives = [f"p(a{number})" for number in range(len(spellings))]
    folder = boostsrl(tmp_path, "p(+x).\nsize(+x,-n).\nbig(+n).\n", lines(facts), positives, ["p(b)", "p(c)", "p(d)"])
    assert cli.counts(folder, "p(A) :- size(A,B), big(B)", "p(A) :- size(A,2)") == [(6, 0), (6, 0)]


@pytest.mark.parametrize(
    "notation, variable, constant",
    [
        ("usePrologVariables: true", "X", "c"),
        ("usePrologNotation: yes", "_", "c"),
        ("usePrologVariables: false", "x", "C"),
        ("useStdLogicVariables: true", "x", "C"),
        ("useStdLogicNotation: false", "X", "c"),
        ("useLeadingQuestionMarkVariables: true", "?x", "C"),
    ],
)
def test_the_declared_notation_says_what_a_variable_is(cli, tmp_path, notation, variable, constant):
    background = f"{notation}.\nmode: p(+x).\nmode: likes(+x,#n).\n"
    facts = f"likes({variable},1).\nlikes({constant}1,2).\n"
    folder = boostsrl(tmp_path, background, facts, [f"p({constant}1)"], [f"p({constant}2)"])
    assert cli.counts(folder, "p(A) :- likes(A,1)", "p(A) :- likes(A,2)") == [(1, 1), (1, 0)]
    (folder / "t_neg.txt").write_text(f"p({variable}).\n")
    assert f"t_neg.txt:1: {variable} is a variable" in cli.error("bottom", folder)


def test_a_model_of_the_first_release_reads_numbers_as_it_did(cli, tmp_path):
    folder = boostsrl(tmp_path / "task", "p(+x).\nsize(+x,#n).\n", "size(a,2.0). size(b,2).\n", ["p(a)"], ["p(b)"])
    other = boostsrl(tmp_path / "other", "p(+x).\nsize(+x,#n).\n", "size(a,2.5). size(b,2).\n", ["p(a)"], ["p(b)"])
    learned(cli, other, "--method", "aleph")
    model = json.loads(Path("m.json").read_text().replace('"2.5"', '"2.0"'))
    del model["legend"]["constants_as_typed"]
    model["version"] = 1
    Path("m.json").write_text(json.dumps(model))
    assert cli.json("evaluate", "m.json", folder)["aurpc"] == 1


# Triples

LINKS = [("p0", "at", "o0"), ("p1", "at", "o1"), ("o0", "in", "c0"), ("o1", "in", "c1")]
LINKS += [("p0", "lives", "c0"), ("p1", "lives", "c1")]


@pytest.mark.parametrize("form", ["{}\t{}\t{} .", "{}\t{}\t{}\t.", "{} {} {} .", "{}\t{}\t{}.", "<{}> {} <{}>."])
def test_triples_may_end_in_a_full_stop(cli, tmp_path, form):
    text = "# a comment\n" + "".join(form.format(*link) + "\n" for link in LINKS)
    folder = write_files(tmp_path, {"train.txt": text})
    assert cli.counts(folder, "lives(A,B) :- at(A,C), in(C,B)", "--target", "lives") == [(2, 0)]


def test_a_stop_that_belongs_to_a_name_stays(tmp_path):
    files = {
        "train.txt": 'a at Inc.\nb at Ltd\nc at Ltd\nb says "Go home."@en .\na says .\n',
        "test.txt": "b at Inc.\n",
    }
    task, _ = load_task(write_files(tmp_path, files), target="at")
    assert {"'Inc.'", "'\"Go home.\"@en'", "'.'"} <= set(task.symbols.texts)
    assert "'Inc'" not in task.symbols.texts
