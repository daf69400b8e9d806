"""Without --trust, nothing in a task, a clause or a model may run a command, write a file or use the network."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import FIRST_ADDED

import gleaner
from gleaner.logic.terms import Compound
from gleaner.prolog import worker

MARK = Path("mark")  # in the test's own folder
EFFECTS = {"command": "shell('touch mark')", "file": "open(mark,write,S), close(S)"}
each_effect = pytest.mark.parametrize("effect", EFFECTS.values(), ids=EFFECTS)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the second wall")
MODE = ":- modeb(1,good(+pet)).\n"
GOOD = "walks(A,B) :- good(B)"
TOUCH = "shell('touch mark')"


@pytest.fixture
def first_wall_only(monkeypatch):
    monkeypatch.setattr(worker, "SANDBOX", worker.Walls(checked=True, confined=False))


@pytest.fixture
def second_wall_only(monkeypatch):
    monkeypatch.setattr(worker, "SANDBOX", worker.Walls(checked=False, confined=True))


def check_refused_until_trusted(cli, *arguments):
    message = cli.error(*arguments)
    assert "--trust" in message
    assert not MARK.exists()
    cli.run(*arguments, "--trust")
    assert MARK.exists()
    return message


@each_effect
def test_a_rule(cli, pets, effect):
    task = pets(f"good(X) :- dog(X), note.\nnote :- {effect}.\n{MODE}")
    message = check_refused_until_trusted(cli, "learn", task, "-o", "m.json", "--seeds", 2)
    assert FIRST_ADDED in message and "good/1" in message


INDIRECT = {
    "built goal": "good(_) :- G =.. [shell,'touch mark'], call(G).",
    "meta-call": f"good(X) :- forall(dog(X), {TOUCH}).",
    "tabling's join": "good(X) :- best(X,_), !.\n:- table best(_,lattice(join/3)).\nbest(rex,1). best(rex,2).\n"
    f"join(A,_,A) :- {TOUCH}.",
    "format": f"good(_) :- format('~@', [{TOUCH}]).",
    "an option of a format": "good(_) :- format(atom(_), '~W', [x, [portray_goal([_,_]>>shell('touch mark'))]]).",
    "term expansion": f"term_expansion(now, good(rex)) :- {TOUCH}.\nnow.",
    "goal expansion": f"goal_expansion(now, true) :- {TOUCH}.\ngood(_) :- now.",
    "a condition": f":- if({TOUCH}).\ngood(rex).\n:- endif.",
}


@pytest.mark.parametrize("rules", INDIRECT.values(), ids=INDIRECT)
def test_a_goal_that_is_called_indirectly(cli, pets, first_wall_only, rules):
    check_refused_until_trusted(cli, "cover", pets(f"{rules}\n{MODE}"), GOOD)


HIDDEN = [
    f'format(atom(_), "~`-t~8|~@", [{TOUCH}])',
    f"atom_concat('~', '@', F), format(F, [{TOUCH}])",
    "format(replies, 'x', [])",
    f"message_to_string(format('~@', [{TOUCH}]), _)",
    f"print_message_lines(user_error, '', ['~@'-[{TOUCH}]])",
    "write_term(x, [portray_goal([_,_]>>shell('touch mark'))])",
    "term_string(_, x, [portray_goal(shell)])",
    "call(call, shell, 'touch mark')",
    "maplist([C]>>shell(C), ['touch mark'])",
    "maplist([]>>shell, ['touch mark'])",
    "X/[Y]>>shell(Y) = L, call(L, X)",
    "phrase(({shell('touch mark')}, []), _)",
    f"setof(X, Y^({TOUCH}, X = Y), _)",
    f"freeze(X, {TOUCH}), X = 1",
    f"when(ground(X), {TOUCH}), X = 1",
    f"catch(throw(x), _, {TOUCH})",
    f"put_attr(X, freeze, task:{TOUCH}), X = 1",
    f"assertz((later :- {TOUCH})), later",
    f"assertz(user:(portray(_) :- {TOUCH})), print(x)",
    f"T = (later :- {TOUCH}), assertz(T), later",
    f"system:{TOUCH}",
    f"lists:{TOUCH}",
    f"@({TOUCH}, user)",
    f"run_all([true, {TOUCH}])",
    f"changed(once(true), {TOUCH})",
    "use_module(library(process))",
    "set_prolog_flag(print_write_options, [portray_goal(shell)])",
    "nb_setval(gleaner_block, none)",
    "halt",
]
CALLERS = "run_all([]).\nrun_all([G|Gs]) :- call(G), run_all(Gs).\nchanged(G,New) :- setarg(1,G,New), call(G).\n"


def test_goals_that_hide_in_data_are_refused(pets, first_wall_only):
    rules = "".join(f"hidden{number} :- {body}.\n" for number, body in enumerate(HIDDEN))
    session = gleaner.load_task(pets(CALLERS + rules + "fine :- run_all([true, dog(_)]).\n")).session
    admitted = [body for number, body in enumerate(HIDDEN) if not session.check(Compound(f"hidden{number}", ())).unsafe]
    assert not admitted
    assert not session.check(Compound("fine", ())).unsafe


@pytest.mark.parametrize("head", ["call(_)", "(_ *-> _)", "@(_,_)", "\\+ _"])
def test_a_task_cannot_redefine_a_control_construct(cli, pets, head):
    assert "not a fact or a rule" in cli.error("cover", pets(f"{head}.\n"), GOOD)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (f"print_message(error, format('~@', [{TOUCH}]))", 0),
        (f"debug(x, '~@', [{TOUCH}])", 0),
        (f"throw(error(format('~@', [{TOUCH}]), _))", 2),
        (f"throw(error(type_error(a, b), context(_, format('~@', [{TOUCH}]))))", 2),
        (f"throw(gleaner(format('~@', [{TOUCH}])))", 2),
    ],
)
def test_a_message_or_an_exception_is_only_a_term(cli, pets, first_wall_only, body, status):
    cli.run("cover", pets(f"good(_) :- {body}.\n:- ignore(good(_)).\n"), GOOD, status=status)
    assert not MARK.exists()


@on_linux
@pytest.mark.parametrize(
    "effect",
    [*EFFECTS.values(), "make_directory(mark)", "rename_file('pets.n', mark)", "process_create(path(touch),[mark],[])"],
)
def test_the_operating_system_denies_what_the_check_would(cli, pets, second_wall_only, effect):
    task = pets(f"good(X) :- ignore(catch(({effect}), _, true)), dog(X).\n")
    assert cli.counts(task, GOOD) == [(2, 1)]
    assert not MARK.exists()
    cli.run("cover", task, GOOD, "--trust")
    assert MARK.exists()


@on_linux
def test_the_operating_system_denies_the_network(cli, pets, second_wall_only):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"tcp_connect('127.0.0.1':{server.getsockname()[1]}, S, []), close(S)"
        task = pets(f"good(X) :- dog(X), catch(({connect}), _, fail).\n")
        assert cli.counts(task, GOOD) == [(0, 0)]
        assert cli.counts(task, GOOD, "--trust") == [(2, 1)]


@each_effect
@pytest.mark.parametrize("form", [":- {}.", ":- initialization(({}))."])
def test_a_directive(cli, pets, effect, form):
    task = pets(form.format(effect) + "\n")
    warning = cli.warnings(task)
    assert FIRST_ADDED in warning and "--trust" in warning
    assert not MARK.exists()
    cli.run("cover", task, "walks(A,B)", "--trust")
    assert MARK.exists()


@each_effect
@pytest.mark.parametrize("prover", [[], ["--reference"]], ids=["engine", "reference"])
def test_a_clause_on_the_command_line(cli, pets, effect, prover):
    check_refused_until_trusted(cli, "cover", pets(), f"walks(A,B) :- {effect}", *prover)


def test_an_unsafe_rule_that_nothing_reaches_does_no_harm(cli, pets):
    assert cli.counts(pets(f"save :- {TOUCH}.\n"), "walks(A,B) :- dog(B)") == [(2, 1)]
    assert not MARK.exists()


def test_what_was_trusted_once_is_not_trusted_from_the_cache(cli, pets):
    task = pets(f"good(X) :- dog(X), {TOUCH}.\n{MODE}")
    cli.run("cover", task, GOOD, "--trust")
    MARK.unlink()
    check_refused_until_trusted(cli, "cover", task, GOOD)


def changed_model(cli, task, body=None, **fields):
    cli.run("learn", task, "-o", "m.json", "--seeds", 2)
    model = json.loads(Path("m.json").read_text())
    for clause in model["clauses"] if body else ():
        clause["body"] = [body]
    Path("m.json").write_text(json.dumps(model | fields))
    return "m.json"


def test_a_clause_in_a_model(cli, pets):
    task = pets()
    check_refused_until_trusted(cli, "evaluate", changed_model(cli, task, ["shell", ["'touch mark'"]]), task)


NOT_TERMS = {
    "a name": {"body": [f"{TOUCH}, dog", [1]]},
    "a line break": {"body": ["true)\ncheck(true", []]},
    "an argument": {"body": ["dog", [f"rex), {TOUCH}, dog(rex"]]},
    "a variable": {"body": ["dog", ["X"]]},
    "a comment": {"body": ["dog", ["a /* "]]},
    "a character code": {"body": ["dog", ["0'(')"]]},
    "a fact": {"facts": [{"predicate": ["seen", 1], "rows": [[f"a). :- {TOUCH}. b(c"]]}]},
    "a helper": {"helpers": [f"a)]). :- {TOUCH}. b([(c"]},
    "the method": {"method": f"x\n:- {TOUCH}.\n%"},
}


@pytest.mark.parametrize("changes", NOT_TERMS.values(), ids=NOT_TERMS)
def test_a_model_whose_text_is_more_than_a_term_does_not_load(cli, pets, changes):
    assert "m.json: this is not a whole Gleaner model" in cli.error("show", changed_model(cli, pets(), **changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"body": [":", ["system", TOUCH]]},
        {"body": ["\\+", [TOUCH]]},
        {"body": ["call", [TOUCH]]},
        {"facts": [{"predicate": ["term_expansion", 2], "rows": [["end_of_file", f"(:-{TOUCH})"]]}]},
        {"helpers": [f"message_hook(_,_,_):-{TOUCH}"]},
    ],
)
def test_an_unsafe_model_is_not_exported(cli, pets, changes):
    assert "unsafe to export" in cli.error("show", changed_model(cli, pets(), **changes), "--prolog")


@pytest.mark.parametrize(("background", "output"), [("", "raised"), ("shell('touch mark').\n", "scored")])
def test_an_exported_model_calls_only_the_background_s_own_shell(cli, pets, background, output):
    model = changed_model(cli, pets(), ["shell", ["'touch mark'"]])
    Path("model.pl").write_text(cli.run("show", model, "--prolog").stdout)
    Path("facts.pl").write_text(":- redefine_system_predicate(shell(_)).\n" * bool(background) + background)
    goal = "catch((score(walks(ida,rex),_), write(scored)), _, write(raised))"
    done = subprocess.run(["swipl", "-g", goal, "-t", "halt", "facts.pl", "model.pl"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (output, "")
    assert not MARK.exists()


LIMITS = {
    "a caught limit": ("loop :- catch(loop,_,fail).\nloop :- loop, loop.", "inferences=1000"),
    "a caught overflow": ("loop :- catch(deep(_),_,true).\ndeep(s(X)) :- deep(X), X = _.", "memory=100"),
    "one long step": ("loop :- X is powm(7,2**200000-1,2**200000+1), X > 0.", "seconds=1"),
    "a cleanup that never ends": ("loop :- call_cleanup((repeat,fail), (repeat,fail)).", "seconds=1"),
    "an atom that doubles": ("loop :- double(a).\ndouble(A) :- atom_concat(A,A,B), double(B).", "memory=200"),
}


@pytest.mark.parametrize(("rules", "limit"), LIMITS.values(), ids=LIMITS)
def test_a_rule_cannot_escape_a_limit(cli, pets, rules, limit):
    message = cli.error("cover", pets(f"good(X) :- dog(X), loop.\n{rules}\n"), GOOD, "--set", limit)
    assert FIRST_ADDED in message and "good" in message
    assert f"--set {limit.partition('=')[0]}=N" in message


def test_a_directive_cannot_escape_a_limit(cli, pets):
    task = pets(":- X is powm(7,2**200000-1,2**200000+1), X > 0.\n")
    assert FIRST_ADDED in cli.error("cover", task, "walks(A,B)", "--set", "seconds=1")


def test_the_answers_of_rules_are_bounded(cli, pets, monkeypatch):
    monkeypatch.setattr("gleaner.engine.rule_answers._LEAST_ROOM", 0)
    task = pets("tag(X,N) :- atom(X), between(1,20000,N).\n:- modeb(*,tag(+pet,#n)).\n")
    assert cli.counts(task, "walks(A,B) :- tag(B,N), N > 5, dog(B)", "--cache-memory", 1) == [(2, 1)]
    message = cli.error("learn", task, "-o", "m.json", "--cache-memory", 1)
    assert FIRST_ADDED in message and "tag/2" in message and "--cache-memory" in message
