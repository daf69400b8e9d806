"""Without --trust, nothing in a task, a clause or a model may run a command or write a file."""

import json
from pathlib import Path

import pytest
from support import FIRST_ADDED

MARK = Path("mark")  # in the test's own folder
EFFECTS = {"command": "shell('touch mark')", "file": "open(mark,write,S), close(S)"}
each_effect = pytest.mark.parametrize("effect", EFFECTS.values(), ids=EFFECTS)
MODE = ":- modeb(1,good(+pet)).\n"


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


@pytest.mark.parametrize(
    "rules",
    [
        "good(_) :- G =.. [shell,'touch mark'], call(G).",
        "good(X) :- forall(dog(X), shell('touch mark')).",
        "good(X) :- best(X,_), !.\n:- table best(_,lattice(join/3)).\nbest(rex,1). best(rex,2).\n"
        "join(A,_,A) :- shell('touch mark').",
    ],
    ids=["built goal", "meta-call", "tabling's join"],
)
def test_a_rule_that_is_called_indirectly(cli, pets, rules):
    check_refused_until_trusted(cli, "cover", pets(f"{rules}\n{MODE}"), "walks(A,B) :- good(B)")


@each_effect
@pytest.mark.parametrize("form", [":- {}.", ":- initialization(({})).", ":- if(({})).\n:- endif."])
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


def model_with(cli, task, literal):
    cli.run("learn", task, "-o", "m.json", "--seeds", 2)
    model = json.loads(Path("m.json").read_text())
    for clause in model["clauses"]:
        clause["body"] = [literal]
    Path("m.json").write_text(json.dumps(model))
    return "m.json"


def test_a_clause_in_a_model(cli, pets):
    task = pets()
    check_refused_until_trusted(cli, "evaluate", model_with(cli, task, ["shell", ["'touch mark'"]]), task)


def test_a_line_break_in_a_model_does_not_start_another_request(cli, pets):
    task = pets()
    assert "line break" in cli.error("evaluate", model_with(cli, task, ["true)\ncheck(true", []]), task)


def test_an_unsafe_rule_that_nothing_reaches_does_no_harm(cli, pets):
    assert cli.counts(pets("save :- shell('touch mark').\n"), "walks(A,B) :- dog(B)") == [(2, 1)]
    assert not MARK.exists()


def test_what_was_trusted_once_is_not_trusted_from_the_cache(cli, pets):
    task = pets(f"good(X) :- dog(X), shell('touch mark').\n{MODE}")
    cli.run("cover", task, "walks(A,B) :- good(B)", "--trust")
    MARK.unlink()
    check_refused_until_trusted(cli, "cover", task, "walks(A,B) :- good(B)")
