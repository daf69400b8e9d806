"""The method `program`: its programs are the smallest, and mean in plain SWI-Prolog what it reports."""

import json
import random
import shutil
import subprocess
from itertools import combinations, product

import numpy as np
import pytest
from support import ROOT, lines, write_files, write_task
from twins import open_engine

import gleaner
from gleaner.learners.programs.interpreter import OVERFLOWED, PROVED
from gleaner.learners.programs.outlines import Outlines
from gleaner.learners.programs.refining import Goal, Refiner, Rows
from gleaner.learners.programs.running import Runner
from gleaner.learners.programs.tools import Tools
from gleaner.learners.programs.work import Work
from gleaner.search.problem import Problem
from gleaner.task.coverage import pack

ASCENDING = ROOT / "data" / "ascending"
FAMILY = "mother(a,b). mother(b,c). mother(g,e). mother(e,h). father(f,b). father(b,d). father(i,e). father(e,j).\n"


def popper_task(folder, bias, background, positives, negatives):
    examples = [*(f"pos({goal})" for goal in positives), *(f"neg({goal})" for goal in negatives)]
    return write_files(folder, {"bias.pl": bias, "bk.pl": background, "exs.pl": lines(examples)})


def learned(cli, task, *options):
    """The JSON of `show`, with the clauses as text."""
    model = task.parent / "model.json" if task.is_file() else task / "model.json"
    cli.run("learn", task, "-o", model, "--method", "program", *options)
    shown = cli.json("show", model)
    return shown | {"clauses": [entry["clause"] for entry in shown["clauses"]], "file": model}


def swipl(folder, files, goal):
    command = ["swipl", "-q", "-f", "none", "-g", goal, "-t", "halt", *files]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, timeout=60).stdout


# The plain twins


def all_clauses(facts, examples):
    """The size and the covered examples of every clause for t(A) with at most three variables and three literals."""
    literals = [(name, args) for name, rows in facts.items() for args in product(range(3), repeat=len(min(rows)))]
    values = {value for rows in facts.values() for row in rows for value in row}
    for body in (body for length in (1, 2, 3) for body in combinations(literals, length)):
        reached = {0}
        for _ in body:
            reached |= {variable for _, args in body if reached & set(args) for variable in args}
        if all(reached >= set(args) for _, args in body):
            holds = (
                row
                for row in product(examples, values, values)
                if all(tuple(row[variable] for variable in args) in facts[name] for name, args in body)
            )
            yield 1 + len(body), frozenset(row[0] for row in holds)


def cheapest_programs(facts, positives, negatives):
    """For each set of examples that some program covers, the fewest literals that it takes."""
    cheapest = {frozenset(): 0}
    for size, covered in set(all_clauses(facts, positives | negatives)):
        for before, cost in list(cheapest.items()):
            cheapest[before | covered] = min(cost + size, cheapest.get(before | covered, cost + size))
    return cheapest.items()


@pytest.mark.filterwarnings("ignore::gleaner.GleanerWarning")
@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 40))])
def test_a_proved_program_is_as_cheap_as_any(tmp_path, seed):
    generator = random.Random(seed)
    nodes = [f"n{number}" for number in range(12)]
    facts = {name: {(node,) for node in generator.sample(nodes, 5)} for name in ("p", "q")}
    facts["e"] = set(generator.sample(list(product(nodes, nodes)), 18))
    likely = {node for node, other in facts["e"] if (other,) in facts["p"]} | {node for (node,) in facts["q"]}
    positives = likely ^ {generator.choice(nodes)}
    negatives = set(nodes) - positives
    bias = "head_pred(t,1). body_pred(p,1). body_pred(q,1). body_pred(e,2). max_vars(3). max_body(3).\n"
    background = lines(f"{name}({','.join(row)})" for name, rows in facts.items() for row in sorted(rows))
    goals = ([f"t({node})" for node in sorted(side)] for side in (positives, negatives))
    data = gleaner.load_task(popper_task(tmp_path, bias, background, *goals))

    clean, noisy = (gleaner.learn(data, "program", labels=labels) for labels in ("clean", "noisy"))
    programs = cheapest_programs(facts, positives, negatives)
    missed, size = min((len(positives - covered), size) for covered, size in programs if covered <= positives)
    assert (clean.scorer.errors, clean.scorer.is_proved) == (missed, not missed)
    assert missed or clean.size == size
    assert noisy.scorer.is_proved
    assert noisy.size + noisy.scorer.errors == min(size + len(covered ^ positives) for covered, size in programs)


@pytest.mark.parametrize("seed", range(20))
def test_the_best_conditions_are_those_that_trying_all_would_find(seed):
    generator = np.random.default_rng(seed)
    sides = [np.sort(generator.integers(examples, size=rows)) for examples, rows in ((9, 150), (2, seed % 5), (12, 70))]
    holding = [generator.random((8, len(examples))) < 0.45 for examples in sides]
    weights = 3 * generator.random(9)

    def gain(choice):
        positives, forbidden, negatives = (
            np.unique(examples[holds[list(choice)].all(axis=0)]) for examples, holds in zip(sides, holding, strict=True)
        )
        return -np.inf if len(forbidden) else weights[positives].sum() - len(choice) - len(negatives)

    def rows(examples, holds):
        sets = np.array([pack(row) for row in holds])
        return Rows(examples, lambda wanted: sets[wanted])

    positives, forbidden, negatives = map(rows, sides, holding, strict=True)
    refiner = Refiner(positives, np.arange(8), Goal(weights, 1, -100, 4, 1e9), Work(bool, bool))
    found = refiner.refine(np.zeros(1, np.uint64), np.zeros((8, 1), np.uint64), forbidden, negatives)
    best = max(gain(choice) for length in range(5) for choice in combinations(range(8), length))
    assert max(map(gain, found.choices), default=-np.inf) == pytest.approx(best)


def test_the_interpreter_proves_what_prolog_proves(tmp_path):
    bias = (
        "enable_recursion. max_vars(5). head_pred(f,2). body_pred(head,2). body_pred(tail,2). body_pred(nil,1).\n"
        "body_pred(cons,3). direction(f,(in,out)). direction(head,(in,out)). direction(tail,(in,out)).\n"
        "direction(nil,(out,)). direction(cons,(in,in,out)). type(f,(l,l)). type(head,(l,e)). type(tail,(l,l)).\n"
        "type(nil,(l,)). type(cons,(e,l,l)).\n"
    )
    background = "head([H|_],H). tail([_|T],T). nil([]). cons(H,T,[H|T]).\n"
    lists = ["[]", "[a]", "[b,a]", "[a,a]", "[a,b,a]"]
    goals = [f"f({one},{other})" for one, other in product(lists, lists)]
    task, _, engine = open_engine(popper_task(tmp_path, bias, background, goals[:9], goals[9:]))
    everything = np.ones(len(goals), np.bool_)
    tools = Tools(Problem(engine, everything, ~everything, 0), Work(bool, bool))
    runner = Runner(tools)
    outlines = Outlines(tools, runner)
    listed = [outline for group in outlines.groups for outline in outlines.listed(7, group, 3)]

    script, expected = [], []
    for outline in random.Random(0).sample(listed, 400):
        proofs = runner.proofs(np.array(outline, np.int32), np.arange(len(goals)), 1, np.inf)
        if not proofs.branches[:, -1].any() and not (proofs.statuses & OVERFLOWED).any():  # it ends
            clauses = (str(tools.grammar.clause(outlines.skeletons[number], [])).rstrip(".") for number in outline)
            script.append(f"program([{','.join(f'({clause})' for clause in clauses)}])")
            expected.append("".join("01"[status == PROVED] for status in proofs.statuses.tolist()))
    write_files(tmp_path, {"programs.pl": ":- style_check(-singleton), dynamic(f/2).\n" + lines(script)})
    one = "retractall(f(_,_)), maplist(assertz,P), forall(member(G,Gs), (G -> write(1) ; write(0))), nl"
    assert len(task.examples) == len(goals) and len(set(expected)) > 10
    printed = swipl(tmp_path, ["bk.pl", "programs.pl"], f"Gs = [{','.join(goals)}], forall(program(P), ({one}))")
    assert printed.split() == expected


# What it learns


@pytest.fixture(scope="module")
def ascending(cli, tmp_path_factory):
    return learned(cli, shutil.copytree(ASCENDING, tmp_path_factory.mktemp("lists") / "task"))


def test_a_recursive_program_runs_in_plain_prolog_as_it_is_printed(cli, ascending):
    assert (ascending["size"], ascending["errors"], ascending["proved"]) == (9, 0, True)
    folder = ascending["file"].parent
    exported = cli.run("show", ascending["file"], "--prolog").stdout
    write_files(folder, {"listed.pl": "\n".join(ascending["clauses"]), "exported.pl": exported})
    for program in ("listed.pl", "exported.pl"):
        goal = "numlist(1,500,L), ascending(L), \\+ ascending([1,3,2]), forall(pos(G),G), \\+ (neg(G),G), write(yes)"
        assert swipl(folder, ["bk.pl", "exs.pl", program], goal) == "yes"


def test_a_program_is_a_model_like_any_other(cli, ascending, tmp_path):
    model = ascending["file"]
    assert cli.json("evaluate", model, ASCENDING)["aurpc"] == 1
    [match] = cli.json("explain", model, ASCENDING, "ascending([4,6,9])")["matches"]
    heads = [use.partition(" :- ")[0] for use in match["proof"]]
    assert heads == ["ascending([4,6,9])", "ascending([6,9])", "ascending([9])"]
    assert cli.json("explain", model, ASCENDING, "ascending([6,4])")["score"] == 0
    cli.run("report", model, ASCENDING, "-o", tmp_path / "page.html")
    assert "proved to be the smallest" in (tmp_path / "page.html").read_text()
    assert "cannot be written as one query" in cli.error("show", model, "--sql")


def test_a_model_file_cannot_define_other_predicates(cli, ascending, tmp_path):
    model = json.loads(ascending["file"].read_text())
    model["clauses"][0]["head"] = ["term_expansion", [0, 1]]
    (tmp_path / "m.json").write_text(json.dumps(model))
    assert "neither the target nor an invented predicate" in cli.error("predict", tmp_path / "m.json", ASCENDING)


def test_a_predicate_is_invented_where_that_is_shorter(cli, tmp_path):
    positives = [f"g({one},{other})" for pair in (("af", "cd"), ("gi", "hj")) for one, other in product(*pair)]
    negatives = ["g(a,b)", "g(a,h)", "g(i,c)", "g(f,j)", "g(g,d)", "g(b,c)", "g(c,a)"]
    bias = "head_pred(g,2). body_pred(mother,2). body_pred(father,2). max_vars(3).\n"
    plain = learned(cli, popper_task(tmp_path / "plain", bias, FAMILY, positives, negatives))
    invented = learned(cli, popper_task(tmp_path / "pi", bias + "enable_pi.\n", FAMILY, positives, negatives))
    assert (plain["size"], invented["size"], invented["errors"]) == (12, 7, 0)
    assert sum(clause.startswith("inv1(") for clause in invented["clauses"]) == 2
    assert cli.json("evaluate", invented["file"], tmp_path / "plain")["aurpc"] == 1
    assert len(cli.json("explain", invented["file"], tmp_path / "pi", "g(a,d)")["matches"][0]["proof"]) == 3


def test_a_program_that_would_loop_on_a_cycle_is_not_kept(cli, tmp_path):
    edges = lines(f"edge({one},{other})" for one, other in ["ab", "bc", "cd", "de", "ef", "fg", "xy", "yx"])
    bias = "head_pred(reach,1). body_pred(edge,2). body_pred(goal,1). enable_recursion. max_vars(2). max_clauses(2).\n"
    positives = [f"reach({node})" for node in "abcdefg"]
    assert learned(cli, popper_task(tmp_path / "line", bias, edges + "goal(g).", positives, ["reach(z)"]))["size"] < 6
    task = popper_task(tmp_path / "cycle", bias, edges + "goal(g).", positives, ["reach(x)"])
    assert learned(cli, task, "--labels", "clean")["errors"] > 0


def test_wrong_labels_are_told_from_rare_cases(cli, tmp_path):
    generator = random.Random(0)
    things = [f"x{number}" for number in range(300)]
    facts = {name: set(generator.sample(things, 150)) for name in "abcdefghijkl"}
    background = lines(f"{name}({thing})" for name, own in facts.items() for thing in sorted(own))
    bias = "head_pred(t,1).\n" + lines(f"body_pred({name},1)" for name in facts)
    true = facts["a"] & facts["b"]
    for flips, labels in ((0, "clean"), (30, "noisy")):
        positives = true ^ set(things[:flips])
        goals = ([f"t({thing})" for thing in things if (thing in positives) == side] for side in (True, False))
        shown = learned(cli, popper_task(tmp_path / labels, bias, background, *goals), "--patience", 0.2)
        assert (shown["labels"], shown["size"], shown["errors"]) == (labels, 3, flips)


# Popper's bias

PETS = "has(a,p). has(a,q). has(b,r). has(b,s). has(c,t). has(d,u). kind(p,cat). kind(r,cat). kind(t,dog).\n"
PETS += "big(p). big(r). big(t). old(q). old(s). old(u).\n"
PET_BIAS = (
    "head_pred(t,1). body_pred(has,2). body_pred(big,1). body_pred(old,1). body_pred(kind,2).\n"
    "type(t,(man,)). type(has,(man,pet)). type(big,(pet,)). type(old,(pet,)). type(kind,(pet,sort)).\n"
)


@pytest.mark.parametrize(
    ("more", "size"),
    [
        ("", 5),
        ("max_vars(2).", 0),
        ("max_body(3).", 0),
        ("unique_type(pet).", 0),
        (":- clause(C), #count{V : var_type(C,V,pet)} > 1.", 0),
        ("once(has). :- once(P), clause(C), #count{Vars : body_literal(C,P,A,Vars)} > 1.", 0),
        (":- body_literal(_,old,_,_).", 0),
        ("magic_value(kind,1).", 3),
        ("magic_value_type(sort).", 3),
        ("constant(cat,sort).", 4),
    ],
)
def test_the_bias_is_honoured(cli, tmp_path, more, size):
    task = popper_task(tmp_path, PET_BIAS + more, PETS + "cat(cat).\n", ["t(a)", "t(b)"], ["t(c)", "t(d)"])
    assert "not applied" not in cli.run("check", task).stdout
    assert learned(cli, task, "--labels", "clean")["size"] == size


def test_it_says_why_there_is_no_program(cli, tmp_path):
    task = popper_task(tmp_path, PET_BIAS + "max_vars(2).", PETS, ["t(a)", "t(b)"], ["t(c)", "t(d)"])
    warnings = cli.run("learn", task, "-o", tmp_path / "m.json", "--method", "program").stderr
    assert "no program within the task's limits fits every example" in warnings and "max_vars (2)" in warnings


def test_a_limit_on_clauses_gives_a_longer_program_or_none(cli, tmp_path):
    modes = ":- modeh(1,t(+x)).\n" + lines(f":- modeb(1,{name}(+x))" for name in "pqabcd")
    facts = "p(1). q(2). a(1). a(2). a(3). a(4). a(5). b(1). b(2). b(3). b(4). b(6). c(1). c(2). c(3). c(5). c(6).\n"
    facts += "d(1). d(2). d(4). d(5). d(6).\n"
    task = write_task(tmp_path, modes + facts, ["t(1)", "t(2)"], ["t(3)", "t(4)", "t(5)", "t(6)"])
    assert learned(cli, task)["size"] == 4
    assert learned(cli, task, "--max-clauses", 1, "--set", "clauselength=5")["size"] == 5
    assert learned(cli, task, "--max-clauses", 1, "--labels", "clean")["errors"] == 1


@pytest.mark.slow
def test_another_method_points_to_this_one(cli, tmp_path):
    compared = cli.run("cv", ASCENDING, "-o", tmp_path / "cv", "--folds", 3, "--seeds", 4, "--clauses", 100)
    assert "Try --method program" in compared.stderr
    reply = cli.json("cv", ASCENDING, "-o", tmp_path / "own", "--folds", 3, "--method", "program")
    assert reply["methods"]["program"]["aurpc"] > 0.8


@pytest.mark.slow
def test_the_same_program_comes_on_any_threads_and_a_time_limit_keeps_the_best(cli, task, tmp_path):
    for jobs in (1, 3):
        cli.run(
            "learn", task, "-o", tmp_path / f"{jobs}.json", "--method", "program", "--jobs", jobs, "--patience", 0.2
        )
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()
    endless = ("--patience", "inf", "--set", "clauselength=12", "--set", "max_vars=9", "--time-limit", 4)
    reply = cli.json("learn", task, "-o", tmp_path / "m.json", "--method", "program", *endless)
    assert reply["partial"] and reply["clauses"] and not reply["proved"]
    assert cli.json("show", tmp_path / "m.json")["size"] == reply["size"]
