"""Groups in folds, and background that is fitted to the training examples."""

from dataclasses import replace

import numpy as np
import pytest
from support import clubs, write_task

from gleaner.engine.engine import Engine
from gleaner.learners.choices import options_for
from gleaner.logic.terms import Compound, Predicate
from gleaner.models.model_file import load_model
from gleaner.prepare import text_task
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver
from gleaner.search.problem import Problem
from gleaner.task import folds
from gleaner.task.examples import Examples
from gleaner.workflow.execution import Execution, Threads
from gleaner.workflow.scoring import engine_for, predict
from gleaner.workflow.training import train

MENTOR = Predicate("mentor", 1)
RULES = """\
:- modeb(1,mentor(+person)).
:- modeb(1,knows_mentor(+person)).
:- modeb(1,no_mentor(+person)).
knows_mentor(X) :- knows(X,Y), mentor(Y).
no_mentor(X) :- \\+ mentor(X).
"""


class Mentors:
    predicates = (MENTOR,)

    def facts(self, task, searched):
        return {MENTOR: np.unique(task.examples.rows[searched & task.examples.labels, :1], axis=0)}


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.setattr(text_task, "attach", lambda task, _: replace(task, fitted=[Mentors()], preparation={"a": 1}))
    background, *examples = clubs(0, people=30)
    task, session = load_task(write_task(tmp_path, background + RULES, *examples))
    assert not task.diagnostics
    return Engine(task, session, ReferenceProver(session, task.examples))


def test_the_engine_and_prolog_see_each_problems_own_facts(engine):
    rows = engine.task.examples.rows
    whole = Problem.fitted(engine, rows[:, 0] >= 0, rows[:, 0] < 0, 0)
    part = whole.narrowed(rows[:, 0] < np.median(rows[:, 0]), whole.tuning, 0)
    for name in ("mentor", "knows_mentor", "no_mentor"):
        clause = engine.solver.parse_clause(f"mentors(A,B) :- {name}(A)")
        engines = [whole.engine, part.engine, engine, whole.engine]
        covered = [each.cover(clause).tobytes() for each in engines]
        assert covered == [each.reference.cover(clause).tobytes() for each in engines]
        assert len(set(covered)) == 3


def test_a_model_keeps_the_facts_of_its_training_examples(engine, tmp_path):
    rows = engine.task.examples.rows
    training = rows[:, 0] < np.median(rows[:, 0])
    options = options_for(["gleaner"], {"seeds": 2, "clauses": 200})["gleaner"]
    model = train(engine, training, "gleaner", options, Execution(Threads(1), 1)).model
    model.save(tmp_path / "m.json")
    saved = load_model(tmp_path / "m.json")
    assert saved.preparation == {"a": 1}
    assert np.array_equal(engine_for(saved, engine).facts[MENTOR], Mentors().facts(engine.task, training)[MENTOR])
    assert np.array_equal(predict(saved, engine, 1), predict(model, engine.fitted_on(~training), 1))


def test_no_split_parts_a_group():
    random = np.random.default_rng(0)
    groups, own = (random.integers(1, most, 3000).astype(np.int32) for most in (40, 6))
    examples = Examples(Compound("t", (0,)), np.arange(3000)[:, None], random.random(3000) < 0.1, own, groups)
    everything = np.ones(3000, np.bool_)
    splits = [folds.assign_folds(examples, 5, 0), folds.set_aside(examples, everything, 0.2, 0)]
    for split in splits + folds.inner_folds(examples, everything, 3, 0):
        assert len(set(zip(groups, split, strict=True))) == 39 == folds.units(examples).max() + 1
        assert len(set(split)) > 1
    assert np.ptp(np.bincount(splits[0][examples.labels])[1:]) < 10
