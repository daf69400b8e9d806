"""Tasks as people write them, and the mistakes that they make."""

import json
import os
import sys

import pytest
from support import FIRST_ADDED, PETS, finish, lines, start, write_files, write_task

from gleaner.prepare.loading import load_task

RIGHT = "walks(A,B) :- owns(A,B), dog(B)"
GOOD = "walks(A,B) :- good(B)"
GOOD_MODE = ":- modeb(1,good(+pet)).\n"

# Each of these makes good/1 true of the two dogs, and of no cat.
PROGRAMS = {
    "operators": ":- op(700,xfx,is_a). :- op(200,fy,very).\nrex is_a very tame. fido is_a very tame. mog is_a tame.\n"
    "good(X) :- X is_a very _.",
    "grammar": "bark --> [woof], ( bark ; [] ).\nsays(rex,[woof]). says(fido,[woof,woof]). says(mog,[woof,purr]).\n"
    "good(X) :- says(X,S), phrase(bark,S).",
    "asserted facts": ":- dynamic good/1.\n:- forall(dog(X), assertz(good(X))).",
    "asserted by a rule": ":- dynamic good/1.\nfill :- dog(X), assert(good(X)), fail.\nfill.\n:- fill.",
    "initialization": ":- initialization(fill).\nfill :- forall(dog(X), assertz(good(X))).",
    "retract": ":- dynamic good/1.\ngood(rex). good(mog). good(fido).\n:- retract(good(mog)).",
    "abolish": "good(mog).\n:- abolish(good/1).\ngood(rex). good(fido).",
    "memo": ":- dynamic seen/1.\ngood(X) :- seen(X), !.\ngood(X) :- dog(X), assertz(seen(X)).",
    "tabling": ":- table near/2.\nnear(A,B) :- near(B,A).\nnear(rex,fido).\ngood(X) :- near(X,_).",
    "tabling and a directive": ":- table near/2.\nnear(A,B) :- near(B,A).\nnear(rex,fido).\n"
    "good(X) :- near(X,_).\n:- write(loaded), nl.",
    "tabling that keeps the least": ":- table age(_,min).\nage(rex,1). age(fido,1). age(mog,0). age(mog,1).\n"
    "good(X) :- age(X,Y), young(Y).\nyoung(1).",
    "own member": "member(rex,pack). member(fido,pack).\ngood(X) :- member(X,pack).",
    "own append": "append(X,tail,X) :- dog(X).\ngood(X) :- append(X,tail,_).",
    "own atom": "atom(rex). atom(fido).\ngood(X) :- ( atom(X) -> true ; fail ).",
    "own atom in findall": "atom(rex). atom(fido).\ngood(X) :- findall(x, (true, atom(X)), [_]).",
    "own length": "length(rex,long). length(fido,long).\ngood(X) :- length(X,L), L == long.",
    "own length and a directive": "length(rex,long). length(fido,long).\ngood(X) :- length(X,L), L == long.\n:- nl.",
    "own open, close and catch": "open(rex,a,b). open(fido,a,b). close(X) :- open(X,_,_), !.\n"
    "catch(X,a,b) :- close(X).\ngood(X) :- catch(X,_,_).",
    "own member beside the library": ":- use_module(library(lists)).\nmember(X,[X|_]).\n"
    "member(X,[_|T]) :- member(X,T).\ngood(X) :- append([rex],[fido],L), member(X,L).",
    "own predicate beside an imported one": ":- use_module(library(ordsets)).\nord_union(rex,a,b).\n"
    "good(X) :- ord_union(X,a,b) ; ord_memberchk(X,[fido]).",
    "library": ":- use_module(library(clpfd)).\ngood(X) :- dog(X), N #= 1 + 2, N #> 2.",
    "aggregation": "good(X) :- setof(D, dog(D), Ds), memberchk(X,Ds), aggregate_all(count, owns(_,X), 1).",
    "strings": 'tag(rex,"ok"). tag(fido,"ok"). tag(mog,ok).\ngood(X) :- tag(X,T), string(T).',
    "codes": ':- set_prolog_flag(double_quotes,codes).\ntag(rex,"ok"). tag(fido,[111,107]).\n'
    'good(X) :- tag(X,"ok"), "a" = [_].',
    "block comments": "/* good(mog).\n good(tib). */ good(rex). % good(mog).\ngood(/* . */ fido).",
    "printing": "good(X) :- write(X), nl, format('~w~n',[X]), dog(X).",
    "negation": "good(X) :- \\+ cat(X), not(owns(kai,X)).",
    "no arguments": "sunny.\ngood(X) :- sunny, dog(X).",
    "symbols as names": "'is tame'(rex). ++(fido). 'Süß'(X) :- ++(X).\ngood(X) :- 'is tame'(X) ; 'Süß'(X).",
    "a goal built from a name": "good(X) :- maplist(dog,[X]).",
    "conditional compilation": ":- if(current_prolog_flag(dialect,yap)).\ngood(mog).\n:- if(true).\ngood(tib).\n"
    ":- endif.\n:- elif(true).\ngood(rex).\n:- else.\ngood(tib).\n:- endif.\ngood(fido).",
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_prolog_means_what_it_does_in_prolog(cli, pets, program):
    task = pets(GOOD_MODE + program + "\n")
    assert cli.counts(task, GOOD) == [(2, 1)]
    assert not load_task(task)[0].diagnostics


def test_clauses_are_counted(cli, pets):
    assert cli.counts(pets(), "walks(A,B):-dog(B)", RIGHT + ".", "walks(A,B):-true") == [(2, 1), (2, 0), (2, 4)]


def test_a_repeated_example_counts_each_time(cli, pets):
    assert cli.counts(pets(f="walks(ida,rex).\n"), RIGHT) == [(3, 0)]


def test_recall_limits_bottom_clauses_and_not_proofs(cli, pets):
    task = pets(files={"pets.b": PETS["pets.b"].replace("*,owns", "1,owns")})
    [bottom] = cli.json("bottom", task, "--example", "walks(ida,tib)")["bottom_clauses"]
    assert sorted(bottom["literals"]) == ["cat(B)", "dog(C)", "owns(A,C)"]
    assert cli.counts(task, "walks(A,B) :- owns(A,C), cat(C)") == [(1, 3)]


def test_a_comparison_waits_for_its_inputs(cli, pets):
    task = pets("age(ida,9). age(rex,3). age(joe,5). age(fido,8). age(mog,1).\nabove(X,Y) :- X > Y.\n")
    assert cli.counts(task, "walks(A,B) :- age(A,C), age(B,D), above(C,D)") == [(1, 2)]


def test_files_saved_on_windows(cli, pets):
    files = {name: "\ufeff% note\r\n\r\n" + text.strip().replace("\n", "\r\n") for name, text in PETS.items()}
    assert cli.counts(pets(files=files), RIGHT) == [(2, 0)]


@pytest.mark.parametrize("name", ["", "pets", "pets.b"])
def test_a_task_is_found_in_an_awkward_folder(cli, tmp_path, name):
    assert cli.counts(write_files(tmp_path / "Åsa's {pets} v2.0 [*] $HOME ~", PETS) / name, RIGHT) == [(2, 0)]


def test_includes_add_up_and_may_form_a_cycle(cli, pets):
    files = {
        "sub/a.pl": "dog(bo).\n:- [b].\n",
        "sub/b.yap": "owns(liv,bo).\n:- consult('../sub/a').\n:- ['../pets.b'].\n",
    }
    task = pets(":- ['sub/a'].\n", "walks(liv,bo).\n", files=files)
    assert cli.counts(task, RIGHT) == [(3, 0)]
    assert sum(map(len, load_task(task)[0].background.facts.values())) == 10


def test_values_that_look_alike_stay_apart(cli, tmp_path):
    listed, others = ["2", "f(2)", "[]", "-1", "a- 1"], ["'2'", "2.0", '"2"', "'f(2)'", "'[]'", "-(1)", "a-(-1)"]
    background = ":- modeh(1,t(+x)).\n:- modeb(1,p(+x)).\nq(X) :- p(X), !.\n" + lines(f"p({v})" for v in listed)
    task = write_task(tmp_path, background, [f"t({v})" for v in listed], [f"t({v})" for v in others])
    assert cli.counts(task, "t(A):-p(A)", "t(A):-q(A)") == [(5, 0), (5, 0)]


def test_awkward_values_survive_learning_saving_and_predicting(cli, tmp_path):
    values = r"""'O''Hara' 'a\nb' 'a\tb' '{0}' {} {a,b} '\\' '' "s\"" ',' '|' (:-) - (a:-b) (a,b) '%' '\x1\' '$VAR'(1)
        'X' 1.0e100 123456789012345678901234567890 'é\x2028\' end_of_file dynamic [a|b] -0.0""".split()
    background = ":- modeh(1,t(+x)).\n:- modeb(1,tag(+x,#y)).\ntag(X,Y) :- has(X,Y), !.\n"
    background += lines(f"has(k({value}),{value})" for value in values)
    task = write_task(tmp_path, background, [f"t(k({value}))" for value in values], ["t(other)"])
    cli.run("learn", task, "-o", tmp_path / "m.json", "--seeds", len(values), "--min-positives", 1, "--tune", 0)
    clauses = [row["clause"] for row in cli.json("show", tmp_path / "m.json")["clauses"] if "tag" in row["clause"]]
    assert len(clauses) >= len(values) - 1
    assert cli.counts(task, *clauses) == [(1, 0)] * len(clauses)
    ranked = cli.json("predict", tmp_path / "m.json", task)["predictions"]
    (tmp_path / "again.pl").write_text(lines(row["example"] for row in ranked), encoding="utf-8")
    assert cli.json("predict", tmp_path / "m.json", task, "--examples", tmp_path / "again.pl")["predictions"] == ranked


def test_predicates_named_like_built_ins_serve_in_clauses(cli, pets):
    task = pets(":- modeb(1,length(+pet,#size)).\nlength(rex,long). atom(mog). member(ida,mog).\n")
    assert cli.counts(task, "walks(A,B):-length(B,long)", "walks(A,B):-member(A,C),atom(C)") == [(1, 1), (1, 1)]


def test_accents_in_the_c_locale(pets):
    task = pets("dog('Léo'). owns(ida,'Léo'). owns(ida,'Lèo').\n", "walks(ida,'Léo').\n", "walks(ida,'Lèo').\n")
    out, _ = finish(start("cover", task, RIGHT, "walks(A,'Léo')", "--json", env=os.environ | {"LC_ALL": "C"}))
    assert json.loads(out)["clauses"] == [
        {"clause": RIGHT + ".", "positives": 3, "negatives": 0},
        {"clause": "walks(A,'Léo') :- true.", "positives": 1, "negatives": 0},
    ]


def test_latin_1_in_a_comment_does_no_harm(cli, pets):
    text = PETS["pets.b"] + "% by André\ndog(bo). /* ça, où */ owns(liv,bo). % Zoë"
    task = pets(files={"pets.b": text.encode("latin-1"), "pets.f": "% é\nwalks(liv,bo).\n".encode("latin-1")})
    assert cli.counts(task, RIGHT) == [(1, 0)]


@pytest.mark.parametrize("fact", ["dog('Léo').", "dog(léo).", 'tag(rex,f(["é"])).', "good(X) :- X = 'é'."])
def test_latin_1_in_a_name_is_refused(cli, pets, fact):
    message = cli.error("cover", pets(files={"pets.b": (PETS["pets.b"] + fact + "\n").encode("latin-1")}), RIGHT)
    assert FIRST_ADDED in message and "UTF-8" in message


def test_latin_1_may_be_declared(cli, pets):
    text = f":- encoding(iso_latin_1).\n{PETS['pets.b']}dog(léo). owns(ida,léo). owns(ida,lèo).\n"
    task = pets(f="walks(ida,léo).\n", n="walks(ida,lèo).\n", files={"pets.b": text.encode("latin-1")})
    assert cli.counts(task, RIGHT) == [(3, 0)]


def test_the_main_files_win_over_folds_that_disagree(pets):
    folds = {
        "folds/pets1.f": "walks(joe,fido).\nwalks(liv,bo).\n",
        "folds/pets1.n": "walks(kai,tib).\nwalks(ida,mog).\n",
        "folds/pets2.f": "walks(ida,rex).\n",
        "folds/pets2.n": "walks(kai,rex).\n",
    }
    task, _ = load_task(pets(files=folds))
    assert task.examples.folds.tolist() == [2, 1, 1, 1, 2, 1]
    left_out, dealt = map(str, task.diagnostics)
    assert "pets1.f:2: walks(liv,bo)" in left_out
    assert "pets.n:4: walks(joe,mog)" in dealt


def test_determinations_admit_predicates(pets):
    task, _ = load_task(pets(":- determination(walks/2,dog/1).\n"))
    assert [str(mode) for mode in task.body_modes] == ["dog(+pet)"]
    assert [problem.line for problem in task.diagnostics] == [3, 4]


def test_the_command_line_overrides_a_setting(cli, pets):
    task = pets(":- set(i,1).\n")
    for more, expected in (([], 3), (["--set", "i=2"], 4)):
        assert len(cli.json("bottom", task, *more)["bottom_clauses"][0]["literals"]) == expected


ERRORS = {
    "no full stop": ({"files": {"pets.n": "walks(a,b).\nwalks(a,c)\nwalks(a,d).\n"}}, ["pets.n:", "full stop"]),
    "an open quote": ({"b": "dog('bo).\n"}, [FIRST_ADDED]),
    "an open comment": ({"b": "/* dog(bo).\n"}, ["pets.b:"]),
    "commas between facts": ({"b": "dog(a), dog(b).\n"}, [FIRST_ADDED]),
    "a variable in an example": ({"f": "walks(Liv,rex).\n"}, ["pets.f:3", "Liv"]),
    "another predicate's example": ({"n": "walk(liv,rex).\n"}, ["pets.n:5", "walks/2"]),
    "no positives": ({"files": {"pets.f": "% none yet\n"}}, ["pets.f", "no positive"]),
    "a missing include": ({"b": ":- [breeds].\n"}, [FIRST_ADDED, "breeds"]),
    "no modeh": ({"files": {"pets.b": ":- modeb(1,dog(+pet)).\ndog(rex).\n"}}, ["pets.b", "modeh"]),
    "a variable in a mode": ({"b": ":- modeb(1,dog(+Pet)).\n"}, [FIRST_ADDED]),
    "a bad recall": ({"b": ":- modeb(0,dog(+pet)).\n"}, [FIRST_ADDED, "recall"]),
    "a bad setting": ({"b": ":- set(i,deep).\n"}, [FIRST_ADDED, "deep"]),
    "half a fold": ({"files": {"folds/pets1.f": "walks(ida,rex).\n"}}, ["pets1.n"]),
    "an if without its end": ({"b": ":- if(fail).\ndog(bo).\n"}, [FIRST_ADDED, "endif"]),
    "an end without its if": ({"b": ":- endif.\n"}, [FIRST_ADDED, "if"]),
    "a rule that raises": (
        {"b": "good(X) :- age(X,Y), Y > 1.\nage(rex,2). age(fido,old).\n" + GOOD_MODE},
        [FIRST_ADDED, "good(fido)"],
    ),
    "a rule that never ends": ({"b": "good(_) :- repeat, fail.\n" + GOOD_MODE}, [FIRST_ADDED, "inferences"]),
    "endless answers": (
        {"b": "tag(_,N) :- between(1,inf,N).\n:- modeb(*,tag(+pet,-n)).\n"},
        [FIRST_ADDED, "answers"],
    ),
}


@pytest.mark.parametrize(("changes", "words"), ERRORS.values(), ids=ERRORS)
def test_an_error_says_where_and_what_and_writes_nothing(cli, pets, tmp_path, changes, words):
    message = cli.error("learn", pets(**changes), "-o", "m.json", "--trace", "m.csv", "--set", "inferences=2000000")
    assert all(word in message for word in words), message
    assert not [*tmp_path.glob("*m.json"), *tmp_path.glob("*m.csv")]


WARNINGS = {
    "halt": (":- halt.", "halt"),
    "a directive that fails": (":- dog(mog).", "fails"),
    "a directive that raises": (":- X is foo + 1, write(X).", "foo"),
    "an undefined directive": (":- load_all.", "load_all/0"),
    "a misspelt predicate": (":- modeb(*,own(-person,+pet)).", "Did you mean owns/2?"),
    "a rule's undefined call": ("good(X) :- dgo(X).\n" + GOOD_MODE, "dgo/1"),
    "an unused setting": (":- set(verbosity,0).\n:- set(verbosity,1).", "verbosity"),
}


@pytest.mark.parametrize(("text", "word"), WARNINGS.values(), ids=WARNINGS)
def test_a_warning_names_its_line_and_reading_goes_on(cli, pets, text, word):
    result = cli.run("cover", pets(text + "\ndog(mog).\n"), "walks(A,B):-dog(B)", "--json")
    [warning] = result.stderr.splitlines()
    assert FIRST_ADDED in warning and word in warning
    assert '"positives":2,"negatives":3' in result.stdout


def test_an_example_of_both_kinds_is_reported(cli, pets):
    assert "pets.n:5: walks(ida,rex) is both" in cli.warnings(pets(n="walks(ida,rex).\n"))


@pytest.mark.parametrize("clause", ["walks(A,B) :- dog(", "dog(A) :- cat(A)", "walks(A,B) :- 3", "walks(A,B). dog(A)."])
def test_a_bad_clause_is_quoted(cli, pets, clause):
    assert clause in cli.error("cover", pets(), clause)


def test_without_swipl_it_says_how_to_get_it(cli, pets, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert "apt install swi-prolog" in cli.error("cover", pets(), RIGHT)


def test_a_mode_past_the_limit_on_arguments_is_refused(cli, pets):
    message = cli.error("bottom", pets(b=f":- modeb(1,wide(+pet{',#size' * 60})).\n"))
    assert FIRST_ADDED in message and "60" in message
