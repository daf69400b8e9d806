"""Aggregates in a task of Aleph's format, which the setting `aggregates` asks for."""

import numpy as np
import pytest
from plain_programs import run_prolog
from support import lines, write_files

import gleaner
from gleaner.aggregates.candidates import Candidates
from gleaner.aggregates.evaluation import Evaluator
from gleaner.aggregates.offering import define
from gleaner.aggregates.prolog_rules import prolog_rules
from gleaner.errors import InputError

MODES = """\
:- modeh(1,heavy(+train)).
:- modeb(*,car(+train,-car,#shape)).
:- modeb(1,weight(+car,-weight)).
"""


def trains(folder, seed, count=100, more=""):
    """A train is heavy if its cars weigh 20 or more in all. One fact is there twice, as Prolog allows."""
    random = np.random.default_rng(seed)
    cars, weights, examples = ["car(t0,c0_0,oval)"], [], {True: [], False: []}
    for train in range(count):
        own = random.integers(1, 10, random.integers(1, 8))
        for car, weight in enumerate(own):
            cars.append(f"car(t{train},c{train}_{car},{random.choice(['oval', 'box'])})")
            weights.append(f"weight(c{train}_{car},{weight})")
        examples[own.sum() >= 20].append(f"heavy(t{train})")
    files = {"t.b": MODES + more + lines(cars + weights), "t.f": lines(examples[True]), "t.n": lines(examples[False])}
    return write_files(folder, files) / "t.b"


def test_every_aggregate_equals_its_prolog_rule(tmp_path):
    task = gleaner.load_task(trains(tmp_path, 0, count=12, more=":- set(aggregates,true).\n")).task
    evaluator = Evaluator(task.background, None, task.examples.rows)
    [offer] = task.history.offers
    definitions = define(list(Candidates(offer, evaluator, task.symbols).simple()), task)
    names = [definition.predicate.name for definition in definitions]
    assert {"count_of_car_with_shape_box", "sum_weight_of_car", "distinct_shape_of_car"} <= set(names)
    program = lines([*prolog_rules(definitions, None), *(f"name({name})" for name in names)])
    goal = "forall((name(N), example(heavy(T))), ((call(N,T,V) -> print(V) ; print(nan)), nl))"
    plain = np.reshape(run_prolog(tmp_path, task, program, goal), (len(definitions), -1))
    np.testing.assert_array_equal([evaluator.numbers(definition.aggregate) for definition in definitions], plain)


@pytest.mark.parametrize("method", ["boost", pytest.param("gleaner", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_sum_is_learned_and_scores_a_task_without_the_setting(tmp_path, method):
    data = gleaner.load_task(trains(tmp_path / "old", 0))
    assert not data.task.history
    model = gleaner.learn(data.with_settings({"aggregates": True}), method)
    assert "sum_weight_of_car" in [definition.predicate.name for definition in model.aggregates]
    new = gleaner.load_task(trains(tmp_path / "new", 1))
    assert gleaner.evaluate(model, new).aurpc > 0.98
    goal = "forall(example(E), (score(E,S), print(S), nl))"
    plain = run_prolog(tmp_path, new.task, gleaner.show(model, prolog=True), goal)
    assert sorted(plain) == pytest.approx(sorted(gleaner.predict(model, new).scores))


def test_a_task_with_its_own_comparison_is_refused(tmp_path):
    with pytest.raises(InputError, match="Gleaner's own gteq/2"):
        gleaner.load_task(trains(tmp_path, 0, count=12, more="gteq(X,X).\n"), settings={"aggregates": True})
