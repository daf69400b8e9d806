"""Missing and doubtful links."""

import itertools
import random
from dataclasses import dataclass

import numpy as np
import pytest
from support import SMALL, lines, write_files, write_task

from gleaner.engine.engine import Engine
from gleaner.errors import InputError
from gleaner.models.model_file import load_model
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver
from gleaner.suggesting import gathering, nearness
from gleaner.suggesting.candidates import gather
from gleaner.suggesting.components import clauses_against_links
from gleaner.suggesting.degrees import UsualNumber, hazards
from gleaner.suggesting.suggestions import suggest
from gleaner.suggesting.worlds import World, with_hidden, with_replaced
from gleaner.workflow.execution import Execution, Threads

# A teacher coaches the three pupils of their room.
ROOMS = range(14)
PEOPLE = {f"{kind}{room}": room for room in ROOMS for kind in ("t", "a", "b", "c")}
FACTS = [f"sits({name},r{room})" for name, room in PEOPLE.items()]
FACTS += [f"{'teacher' if name[0] == 't' else 'pupil'}({name})" for name in PEOPLE]
BODY = lines(f":- modeb(*,{mode})" for mode in ("sits(+person,-room)", "teacher(+person)", "pupil(+person)")) + lines(
    FACTS
)
SCHOOL = ":- modeh(1,coaches(+person,+person)).\n" + BODY
HIDDEN, WRONG = ["coaches(t1,a1)", "coaches(t5,c5)"], "coaches(b2,a7)"
LINKS = [f"coaches(t{room},{kind}{room})" for room in ROOMS for kind in "abc"]
RECORDED = [link for link in LINKS if link not in HIDDEN] + [WRONG]
OTHERS = [link for a in PEOPLE for b in PEOPLE if (link := f"coaches({a},{b})") not in RECORDED]


def learned(cli, task):
    cli.run("learn", task, "-o", task.parent / "m.json", "--tune", 0, *SMALL)
    return task.parent / "m.json", task


def engine_of(path):
    task, session = load_task(path)
    return Engine(task, session, ReferenceProver(session, task.examples))


def solutions(reply, action):
    return [one for problem in reply["problems"] for one in problem["solutions"] if one["action"] == action]


def examples(reply, action):
    return {one["example"] for one in solutions(reply, action)}


@pytest.fixture(scope="module")
def school(cli, tmp_path_factory):
    return learned(cli, write_task(tmp_path_factory.mktemp("school"), SCHOOL, RECORDED, OTHERS))


@pytest.fixture(scope="module")
def engine(school):
    return engine_of(school[1])


@pytest.fixture(scope="module")
def friends(tmp_path_factory):
    """A symmetric relation that clauses may look up, with one mirror left out."""
    pairs = [f"near({a},{b})" for a, b in itertools.permutations(PEOPLE, 2) if PEOPLE[a] == PEOPLE[b]]
    modes = ":- modeh(1,near(+person,+person)).\n:- modeb(*,near(+person,-person)).\n"
    kept = [pair for pair in pairs if pair not in ("near(a1,b1)", "near(b1,a1)", "near(a2,b2)")]
    return write_task(tmp_path_factory.mktemp("friends"), modes + BODY, [*kept, "near(a3,b9)", "near(b9,a3)"], [])


def test_it_finds_hidden_links_and_a_wrong_one(cli, school):
    reply = cli.json("suggest", *school, "--confidence", 0.05)
    assert (examples(reply, "add"), examples(reply, "remove")) == (set(HIDDEN), {WRONG})
    lacking = [(p["entity"], p["argument"]) for p in reply["problems"] if p["problem"] == "missing"]
    assert sorted(lacking) == [("a1", 2), ("c5", 2), ("t1", 1), ("t5", 1)]
    confidences = [problem["confidence"] for problem in reply["problems"]]
    assert confidences == sorted(confidences, reverse=True)
    assert all(0.05 <= one["confidence"] <= 1 for one in solutions(reply, "add"))
    add = next(one for one in solutions(reply, "add") if one["example"] == HIDDEN[0])
    assert {"sits(t1,r1)", "sits(a1,r1)"} <= set(add["facts"]) <= set(FACTS)
    [remove] = solutions(reply, "remove")
    assert "pupil(b2)" in remove["facts"]
    assert "pupil(" in remove["clause"]
    assert reply == cli.json("suggest", *school, "--confidence", 0.05, "--jobs", 1)


def test_a_method_around_another(cli, school, tmp_path):
    cli.run("learn", school[1], "-o", tmp_path / "m.json", "--method", "bagging", "--members", 2, "--tune", 0, *SMALL)
    assert examples(cli.json("suggest", tmp_path / "m.json", school[1], "--confidence", 0.1), "add") == set(HIDDEN)


def test_the_text(cli, school):
    text = cli.run("suggest", *school).stdout
    assert all(part in text for part in (f"add {HIDDEN[0]}", f"remove {WRONG}", "sits(a1,r1)"))
    assert "a1 seems to lack a link as argument 2" in text


def test_limits(cli, school):
    reply = cli.json("suggest", *school, "--confidence", 0, "--top", 7, "--solutions", 2)
    assert (len(reply["problems"]), reply["more"]) == (14, 2 * len(PEOPLE) + len(RECORDED) - 14)
    assert max(len(problem["solutions"]) for problem in reply["problems"]) == 2


def test_nothing_to_suggest_for_complete_links(cli, school, tmp_path):
    assert cli.run("suggest", school[0], write_task(tmp_path, SCHOOL, LINKS, [])).stdout.startswith("Nothing to")


def test_unlabelled_tuples_are_candidates(cli, school, tmp_path):
    some = random.Random(0).sample([link for link in OTHERS if link not in HIDDEN], 300)
    reply = cli.json("suggest", school[0], write_task(tmp_path, SCHOOL, RECORDED, some), "--confidence", 0.1)
    assert examples(reply, "add") == set(HIDDEN)


def test_candidates_stay_within_components(tmp_path, monkeypatch):
    engine = engine_of(write_task(tmp_path, SCHOOL, LINKS, [f"coaches(a{room},b{room})" for room in ROOMS]))
    found = gather(engine, 0).examples.texts(engine.task.symbols)
    pairs = [(a, b) for a, b in itertools.permutations(PEOPLE, 2) if PEOPLE[a] == PEOPLE[b]]
    assert sorted(found) == sorted(f"coaches({a},{b})" for a, b in pairs)
    monkeypatch.setattr(gathering, "MOST_UNLABELLED", 10)
    few = gather(engine, 0)
    assert (len(few.examples), len(few.notes)) == (len(engine.task.examples), 1)


def test_links_of_a_test_file_are_recorded(cli, tmp_path):
    def triples(relation, pairs):
        return "".join(f"{a}\t{relation}\t{b}\n" for a, b in pairs)

    pairs = [(f"t{room}", f"{kind}{room}") for kind in "abc" for room in ROOMS]
    rooms = triples("sits", ((name, f"r{room}") for name, room in PEOPLE.items()))
    write_files(
        tmp_path, {"train.txt": rooms + triples("coaches", pairs[5:]), "test.txt": triples("coaches", pairs[:5])}
    )
    cli.run("learn", tmp_path, "--target", "coaches", "-o", tmp_path / "m.json", *SMALL)
    reply = cli.json("suggest", tmp_path / "m.json", tmp_path, "--confidence", 0)
    assert examples(reply, "remove") == set(LINKS)
    assert examples(reply, "add").isdisjoint(LINKS)


def test_a_symmetric_relation(cli, friends):
    reply = cli.json("suggest", *learned(cli, friends), "--confidence", 0.1)
    assert examples(reply, "add") == {"near(a1,b1)", "near(b1,a1)", "near(a2,b2)"}
    assert (reply["problems"][0]["entity"], reply["problems"][0]["confidence"] > 0.95) == ("a2", True)
    [doubt] = (problem for problem in reply["problems"] if problem["problem"] == "doubtful")
    assert {one["example"] for one in doubt["solutions"]} == {"near(a3,b9)", "near(b9,a3)"}


def test_mirrors_are_hidden_together_and_contra_clauses_see_true_links(friends):
    candidates = gather(engine_of(friends), 0)
    assert np.array_equal(candidates.folds, candidates.folds[candidates.mirrors])
    links = set(itertools.compress(World(candidates, candidates.recorded).arguments(), candidates.recorded))
    for fold, model in clauses_against_links(candidates, Execution(Threads(1), 1)).models.items():
        [known] = model.facts
        assert set(known.rows) <= links
        assert len(known.rows) == np.count_nonzero(candidates.recorded & (candidates.folds != fold))


def test_a_unary_target(cli, tmp_path):
    young = [f"young({name})" for name in PEOPLE if name[0] != "t" and name != "a1"]
    others = [f"young({name})" for name in PEOPLE if name[0] == "t" or name == "a1"]
    task = write_task(tmp_path, ":- modeh(1,young(+person)).\n" + BODY, young, others)
    assert examples(cli.json("suggest", *learned(cli, task), "--confidence", 0.3), "add") == {"young(a1)"}


def test_a_ternary_target(cli, tmp_path):
    modes = ":- modeh(1,meets(+teacher,+pupil,+room)).\n:- modeb(1,leads(+teacher,+room)).\n"
    modes += ":- modeb(1,attends(+pupil,+room)).\n"
    facts = [f"leads(t{n},r{n})" for n in range(8)] + [f"attends(p{n},r{n % 8})" for n in range(32)]
    task = write_task(tmp_path, modes + lines(facts), [f"meets(t{n % 8},p{n},r{n % 8})" for n in range(1, 32)], [])
    reply = cli.json("suggest", *learned(cli, task), "--confidence", 0.1)
    assert examples(reply, "add") == {"meets(t0,p0,r0)"}
    assert {problem["argument"] for problem in reply["problems"]} == {1, 2, 3}


@dataclass
class Listed:
    """Knows of some links from elsewhere, and has no opinion on the other tuples of teachers."""

    pairs: set
    name = "listed"

    def opinions(self, world):
        return [1 if pair in self.pairs else np.nan if pair[0][0] == "t" else 0 for pair in world.arguments()]


def test_a_component_of_ones_own_finds_what_the_facts_cannot(school, tmp_path):
    pupils = [name for name in PEOPLE if name[0] != "t"]
    pairs = list(zip(random.Random(0).choices([f"t{room}" for room in ROOMS], k=len(pupils)), pupils, strict=True))
    engine = engine_of(write_task(tmp_path, SCHOOL, [f"coaches({a},{b})" for a, b in pairs[1:]], []))
    found = suggest(load_model(school[0]), engine, Execution(Threads(1), 1), [Listed(set(pairs))])
    best = found.problems[0].solutions[0]
    assert (best.example, best.confidence > 0.8) == ("coaches({},{})".format(*pairs[0]), True)


def test_a_component_must_judge_every_candidate(school, engine):
    short = Listed(set())
    short.opinions = lambda world: [1.0]
    with pytest.raises(InputError, match="the component listed must give"):
        suggest(load_model(school[0]), engine, Execution(Threads(1), 1), [short])


def test_worlds_hide_each_link_once_and_swap_one_argument(engine):
    candidates = gather(engine, 0)
    recorded, rows = candidates.recorded, candidates.examples.rows
    assert np.array_equal(sum(recorded & ~world.known for world in with_hidden(candidates)), recorded)
    for world in with_replaced(candidates):
        gone, planted = rows[recorded & ~world.known], rows[world.known & ~recorded]
        assert len(gone) - 1 <= len(planted) <= len(gone)
        assert all((gone == row).any() for row in planted)


def test_the_usual_number_does_not_count_the_tuple_itself(engine):
    candidates = gather(engine, 0)
    usual, link = UsualNumber(candidates), np.arange(len(candidates.examples)) == 4
    known, hidden = (
        usual.opinions(World(candidates, which)) for which in (candidates.recorded, candidates.recorded & ~link)
    )
    assert known[link] == pytest.approx(hidden[link], abs=0.1)


def test_hazards_are_high_just_under_the_usual_number():
    degrees = np.array([2] * 200 + [1] * 2)
    usual, short = hazards(degrees, degrees)[[0, -1]]
    assert short > 20 * usual


def test_nearness_equals_a_plain_sum(engine, monkeypatch):
    monkeypatch.setattr(nearness, "_AT_ONCE", 500)
    candidates = gather(engine, 0)
    world = World(candidates, candidates.recorded)
    plain = [(PEOPLE[a] == PEOPLE[b]) / (4 + 1) ** 2 for a, b in world.arguments()]
    assert np.exp(nearness.Nearness(candidates).opinions(world)) == pytest.approx(plain, abs=2e-5)


def test_refusals(cli, school, engine, tmp_path, pets, monkeypatch):
    assert "at least 10 recorded links" in cli.error("suggest", school[0], write_task(tmp_path, SCHOOL, LINKS[:5], []))
    assert "--set negatives=3094" in cli.error(
        "suggest", school[0], write_task(tmp_path, SCHOOL, LINKS, []), "--set", "negatives=500"
    )
    assert "the model's is" in cli.error("suggest", school[0], pets())
    assert "from 0 to 1" in cli.error("suggest", *school, "--confidence", "nan")
    (tmp_path / "m.json").write_text(school[0].read_text().replace('"method":"gleaner"', '"method":"guess"'))
    assert "cannot repeat" in cli.error("suggest", tmp_path / "m.json", school[1])
    monkeypatch.setattr(gathering, "MOST_EXAMPLES", 1000)
    assert "past the limit of 1,000" in cli.error("suggest", *school)
