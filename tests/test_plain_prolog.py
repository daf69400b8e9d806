"""A task means what it does in plain SWI-Prolog. The oracle is `swipl` itself, consulting the same generated files."""

import random
import subprocess

import pytest
from support import lines, write_files

import gleaner

THINGS = [f"n{number}" for number in range(7)]

# Each defines path/2 over edge/2. The edges form no cycle, so that plain Prolog ends.
PATHS = [
    "path(X,Y) :- edge(X,Y).\npath(X,Z) :- edge(X,Y), path(Y,Z).",
    "path(X,Z) :- edge(X,Y), path(Y,Z).\npath(X,Y) :- edge(X,Y).",
    "path(X,Z) :- edge(X,Y), ( Z = Y ; onward(Y,Z) ).\nonward(X,Y) :- path(X,Y).",
]
# Each defines NAME/1. THING, NUMBER and TEST are drawn at random.
CONSTRUCTS = [
    "NAME(X) :- path(X,Y), red(Y).",
    "NAME(X) :- path(X,Y), !, red(Y).",
    "NAME(X) :- path(X,Y), red(Y), !.",
    "NAME(X) :- once(path(X,Y)), red(Y).",
    "NAME(X) :- ( path(X,Y) -> red(Y) ; red(X) ).",
    "NAME(X) :- ( red(X), path(X,Y), ! ; Y = X ), red(Y).",
    "NAME(X) :- NAME_first(X,Y), red(Y).\nNAME_first(X,Y) :- NAME_any(X,Y), !.\nNAME_any(X,Y) :- path(X,Y).",
    "NAME(X) :- findall(Y, path(X,Y), L), length(L,N), N > NUMBER.",
    "NAME(X) :- findall(Y, path(X,Y), [_,Second|_]), red(Second).",
    "NAME(X) :- aggregate_all(count, path(X,THING), N), N > 1.",
    "NAME(X) :- setof(Y, path(X,Y), L), length(L,N), N > NUMBER.",
    "NAME(X) :- bagof(Y, path(X,Y), L), length(L,N), N > NUMBER.",
    "NAME(X) :- limit(2, path(X,Y)), red(Y).",
    "NAME(X) :- NAME_once(path(X,Y)), red(Y).\nNAME_once(G) :- call(G), !.",
    "NAME(X) :- \\+ ( path(X,Y), red(Y) ).",
    "NAME(X) :- forall(path(X,Y), \\+ red(Y)).",
    "NAME(X) :- red(X), NAME_nat(N), N > NUMBER, !.\nNAME_nat(0).\nNAME_nat(N) :- NAME_nat(M), N is M+1.",
    "NAME(X) :- catch((red(X), throw(found(X))), found(Y), edge(Y,_)).",
    "NAME(X), red(X) => path(X,_).\nNAME(THING) => true.\nNAME(_) => fail.",
    "NAME(X) :- red(X), NAME_free(_).\n"
    "NAME_free(T), T = f(_) => fail.\nNAME_free(g(_)) => fail.\nNAME_free(_) => true.",
    "NAME(X) :- catch(NAME_only(X), error(existence_error(_,_),_), red(X)).\nNAME_only(THING) => fail.",
    ":- if(TEST).\nNAME(THING).\n:- elif(TEST).\nNAME(X) :- red(X).\n:- else.\nNAME(X) :- edge(X,_).\n:- endif.",
    ":- if(TEST).\n:- if(TEST).\nNAME(n0).\n:- else.\nNAME(n1).\n:- endif.\n:- endif.\nNAME(n2).",
    "term_expansion(NAME_both(X,Y), [NAME(X),NAME(Y)]).\nNAME_both(THING,n1).",
    "user:term_expansion(NAME_all, Facts) :- findall(NAME(X), red(X), Facts).\nNAME_all.",
    "goal_expansion(NAME_hot(X), red(X)).\nNAME(X) :- edge(X,Y), \\+ NAME_hot(Y), once(NAME_hot(X)).",
    "THING feels NAME. n1 feels NAME.\nNAME(X) :- X feels NAME.",
    "NAME(X) :- red(X), term_to_atom(a feels b, Text), Text == 'a feels b'.",
    "NAME(X) :- red(X), quoted(Text), string(Text).",
    "NAME(X) :- user:red(X), lists:member(X, [n1,n2,THING]).",
    ":- dynamic NAME/1.\n:- red(X), edge(X,_), assertz(NAME(X)).",
    ":- dynamic NAME/1.\n:- initialization(forall(NAME_late(X), assertz(NAME(X)))).\nNAME_late(THING).",
    "NAME(X) :- red(X), aggregate_all(count, twice(_), 2).",
    "NAME(X) :- format(atom(A), '~w~a', [X,!]), sub_atom(A, 1, 1, _, D), atom_number(D, N), N > NUMBER.",
]
TESTS = ["current_predicate(red/1)", "current_predicate(blue/1)", "red(n1)", "\\+ red(n2)", "current_op(_,_,feels)"]
TESTS += ["current_prolog_flag(bounded,false)", "exists_source(library(lists))", "exists_source(library(nothing))"]
MODULE = ':- module(words, [op(700,xfx,feels), quoted/1]).\nquoted("text").\n:- set_prolog_flag(double_quotes,atom).\n'
OPENING = """\
#!/usr/bin/env swipl
:- style_check(-discontiguous).
:- use_module(words).
:- include(part).
:- include(part).
"""


def generated_program(draw):
    edges = [(one, other) for one in THINGS for other in THINGS if one < other and draw.random() < 0.45]
    draw.shuffle(edges)
    text = OPENING + lines(f"edge({one},{other})" for one, other in edges)
    text += lines(f"red({thing})" for thing in draw.sample(THINGS, 3)) + draw.choice(PATHS) + "\n"
    names = []
    for number, construct in enumerate(draw.sample(CONSTRUCTS, 2 * len(CONSTRUCTS) // 3)):
        names.append(f"p{number}")
        construct = construct.replace("NAME", names[-1]).replace("THING", draw.choice(THINGS))
        construct = construct.replace("NUMBER", str(draw.randint(1, 5)))
        while "TEST" in construct:
            construct = construct.replace("TEST", draw.choice(TESTS), 1)
        text += construct + "\n"
    return text, names


def plain_counts(folder, bodies):
    """What each body covers, as the sum of 2 to the power of each thing's place."""
    things = f"nth0(N,[{','.join(THINGS)}],X)"
    goals = ",".join(
        f"\\+ \\+ (aggregate_all(sum(2**N), ({things}, once(({body}))), S), writeln(S))" for body in bodies
    )
    command = ["swipl", "-f", "none", "-g", goals, "-t", "halt", "background.pl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert not done.stderr
    return [int(line) for line in done.stdout.split()]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))])
def test_generated_programs_mean_what_they_do_in_swipl(cli, tmp_path, seed):
    program, names = generated_program(random.Random(seed))
    # An example that is repeated 2**n times makes each count name the examples that it is of.
    examples = lines(f"t({thing})" for place, thing in enumerate(THINGS) for _ in range(2**place))
    files = {"background.pl": program, "words.pl": MODULE, "part.pl": "twice(again).\n", "t.f": examples}
    write_files(
        tmp_path, files | {"t.b": ":- modeh(1,t(+x)).\n:- modeb(1,red(+x)).\n:- [background].\n", "t.n": "t(z).\n"}
    )
    bodies = [f"{name}(X)" for name in names] + [
        "path(X,Y), red(Y)",
        "once(path(X,Y)), red(Y)",
        "call_nth(path(X,_),5)",
    ]
    counts = cli.counts(tmp_path / "t.b", *(f"t(X) :- {body}" for body in bodies))
    assert dict(zip(bodies, (positives for positives, _ in counts), strict=True)) == dict(
        zip(bodies, plain_counts(tmp_path, bodies), strict=True)
    )


CYCLE = """\
next(rex,bo). next(bo,fido). next(fido,rex). next(mog,tib).
near(A,B) :- near(A,C), next(C,B).
near(A,B) :- next(A,B).
"""


@pytest.mark.parametrize(
    "rules",
    [
        "good(X) :- near(X,bo), !.",
        "good(X) :- ( near(X,Y), Y == bo -> true ; fail ).",
        "good(X) :- setof(Y, near(X,Y), [_,_,_]).",
        "good(X) :- dog(X), \\+ near(X,tib).",
        "good(X) :- near(X,bo).\nunused(X,Y) :- near(X,Y), !.",
    ],
)
def test_left_recursion_ends_where_no_caller_can_tell_that_it_is_tabled(cli, pets, rules):
    assert cli.counts(pets(f"{CYCLE}{rules}\n"), "walks(A,B) :- good(B)") == [(2, 1)]


def test_left_recursion_whose_answers_are_counted_is_left_to_the_user(cli, pets):
    rule = "good(X) :- aggregate_all(count, near(X,_), 3).\n"
    assert ":- table" in cli.error("cover", pets(CYCLE + rule), "walks(A,B) :- good(B)", "--set", "inferences=10000")
    assert cli.counts(pets(f":- table near/2.\n{CYCLE}{rule}"), "walks(A,B) :- good(B)") == [(2, 1)]


def test_an_endless_generator_gives_its_first_proof(cli, pets):
    task = pets("nat(0).\nnat(N) :- nat(M), N is M+1.\ngood(X) :- dog(X), nat(N), N > 5.\n")
    assert cli.counts(task, "walks(A,B) :- good(B)", "--set", "inferences=10000") == [(2, 1)]


def test_the_user_s_own_set_up_changes_nothing(cli, pets, tmp_path, monkeypatch):
    write_files(tmp_path, {".config/swi-prolog/init.pl": ":- set_prolog_flag(occurs_check,true).\n"})
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    assert cli.counts(pets("good(X) :- dog(X), \\+ \\+ Y = f(Y).\n"), "walks(A,B) :- good(B)") == [(2, 1)]


def test_two_modules_with_the_same_private_predicate_are_refused(cli, pets):
    files = {f"{name}.pl": f":- module({name},[{name}/1]).\n{name}(X) :- own(X).\nown({name}).\n" for name in "ab"}
    assert "own/1 is defined in" in cli.error("cover", pets(":- [a,b].\n", files=files), "walks(A,B)")


CONSTRAINTS = [
    "aleph_false :- hypothesis(_,B,_), in(B,cat(_)).",
    "prune(C) :- clause_to_list(C,L), aleph_member(cat(_),L).",
    "prune((_:-B)) :- goals_to_list(B,L), aleph_delete(cat(_),L,_).",
    "false :- hypothesis(H,B,_), nlits((H:-B),N), setting(clauselength,Most), N =:= Most - 2, B = cat(_).",
    "prune((_:-B)) :- why(B because X), X == cats.\nwhy(cat(_) because cats).",
]


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_constraints_may_use_aleph_s_helpers_and_operators(pets, constraint):

    session = gleaner.load_task(pets(constraint + "\n")).session
    assert not session.allows(session.parse_clause("walks(A,B) :- cat(B)"))
    assert session.allows(session.parse_clause("walks(A,B) :- dog(B)"))
