"""What `check` finds, and what learning says when it finds nothing."""

import json

import pytest
from support import PETS, SMALL, lines, write_task

DETERMINED = "".join(f":- determination(walks/2,{name}). " for name in ("dog/1", "cat/1", "owns/2"))
MISTAKES = {
    "a misspelt predicate": ({"b": ":- modeb(*,own(-person,+pet))."}, "pets.b:8", "Did you mean owns/2?"),
    "one with no determination": ({"b": f":- modeb(*,own(-person,+pet)). {DETERMINED}"}, "pets.b:8", "mean owns/2?"),
    "a wrong arity": ({"b": ":- modeb(1,owns(+person))."}, "pets.b:8", "owns/2 is defined: check the arity"),
    "a fact's wrong arity": ({"b": "owns(liv)."}, "pets.b:8", "Check the arity"),
    "a misspelt fact": ({"b": "ownns(liv,bo)."}, "pets.b:8", "Did you mean owns/2?"),
    "a misspelt input type": ({"b": ":- modeb(1,tall(+persn)). tall(ida)."}, "pets.b:8", "Did you mean person?"),
    "a misspelt output type": (
        {"b": ":- modeb(1,vet(+pet,-persn)). vet(mog,ida)."},
        "pets.b:8",
        "Did you mean person?",
    ),
    "a mode too deep": (
        {"b": ":- set(i,1). :- modeb(1,eats(+pet,-food)). :- modeb(1,dry(+food)). eats(mog,fish). dry(fish)."},
        "pets.b:8",
        "set(i,2)",
    ),
    "a determination alone": ({"b": f"{DETERMINED} :- determination(walks/2,dogs/1)."}, "pets.b:8", "mean dog/1?"),
    "both kinds": ({"n": "walks(ida,rex)."}, "pets.n:5", "walks(ida,rex) is both"),
    "an unknown value": ({"n": "walks(ida,'Tib')."}, "pets.n:5", "no fact mentions. Did you mean tib?"),
    "a giveaway": (
        {"b": ":- modeb(*,led(-pet,+person)). led(rex,ida). led(fido,joe)."},
        "pets.b:8",
        "led/2 may give the target away",
    ),
    "a huge bottom clause": (
        {"b": ":- modeb(*,tag(+pet,#n)). tag(rex,N) :- between(1,50001,N)."},
        "pets.b:8",
        "Lower i or this mode's recall",
    ),
}


def test_a_sound_task_has_no_problems(cli, pets):
    found = cli.json("check", pets())
    assert [found[key] for key in ("positives", "negatives", "facts", "problems")] == [2, 4, 8, []]


@pytest.mark.parametrize(("changes", "place", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_has_its_place_and_a_suggestion(cli, pets, changes, place, words):
    [problem] = cli.json("check", pets(**changes))["problems"]
    assert f"{problem['file']}:{problem['line']}".endswith(place) and problem["severity"] == "warning"
    assert words in problem["message"]


def test_an_example_in_two_folds(cli, pets):
    folds = {f"folds/pets{fold}{name[-2:]}": text for fold in (1, 2) for name, text in list(PETS.items())[1:]}
    task = pets(f=PETS["pets.f"], n=PETS["pets.n"], files=folds)
    assert "pets.f:1: walks(ida,rex) is also in another fold" in cli.run("check", task).stdout


def test_an_error_is_a_problem_too(cli, pets):
    [problem] = json.loads(cli.run("check", pets(f="walks(Liv,rex)."), "--json", status=2).stdout)["problems"]
    assert (problem["severity"], problem["file"][-6:], problem["line"]) == ("error", "pets.f", 3)


def test_learning_is_refused_where_every_bottom_clause_is_empty(cli, pets, tmp_path):
    message = cli.error("learn", pets(files={"pets.f": "walks(rex,ida).\nwalks(fido,joe).\n"}), "-o", "m.json")
    assert "bottom clauses of the positives are empty" in message and not (tmp_path / "m.json").exists()


def test_learning_that_finds_nothing_says_why(cli, tmp_path):
    background = ":- modeh(1,t(+x)).\n:- modeb(1,p(+x)).\n:- modeb(1,q(+x)).\nq(z).\n" + lines(
        f"p({x})" for x in "abcd"
    )
    task = write_task(tmp_path, background, ["t(a)", "t(b)"], ["t(c)", "t(d)"])
    message = cli.run("learn", task, "-o", tmp_path / "m.json", *SMALL).stderr
    assert "no better than chance" in message and "q/1 said nothing" in message


def test_a_task_without_negatives(cli, tmp_path):
    task = write_task(tmp_path, ":- modeh(1,t(+x)).\n:- modeb(1,p(+x)).\np(a). p(b).\n", ["t(a)", "t(b)"], [])
    assert "there are no negatives" in cli.run("check", task).stdout
    assert cli.run("learn", task, "-o", tmp_path / "m.json", *SMALL).stderr.count("there are no negatives") == 1
