"""Examples with a date: the future is invisible, folds follow time, and aggregates equal their Prolog rules."""

import numpy as np
import pandas as pd
import pytest
from plain_programs import run_prolog

import gleaner
from gleaner.aggregates.candidates import Candidates, own_aggregates
from gleaner.aggregates.evaluation import Evaluator
from gleaner.aggregates.offering import define
from gleaner.aggregates.prolog_rules import prolog_rules
from gleaner.errors import InputError
from gleaner.task.folds import plan_tuning
from gleaner.workflow import cross_validation

pytestmark = pytest.mark.filterwarnings("ignore::gleaner.GleanerWarning")

START = pd.Timestamp("2020-01-01")


def helpdesk(seed, people=40, calls=900, examples=300):
    """A person leaves after three calls in 30 days. Each note takes its date from its call."""
    random = np.random.default_rng(seed)

    def days(count, first=0):
        return START + pd.to_timedelta(random.integers(first, 365, count), "D")

    def with_gaps(values):
        return pd.Series(values).mask(random.random(len(values)) < 0.1)

    names = np.array([f"p{number}" for number in range(people)])
    called = days(calls)
    tables = {
        "people": pd.DataFrame(
            {"person": names, "plan": random.choice(["basic", "it's gold"], people), "born": days(people), "size": 1}
        ),
        "calls": pd.DataFrame(
            {
                "call_id": [f"c{number}" for number in range(calls)],
                "person": random.choice(names, calls),
                "opened": called,
                "closed": with_gaps(called + pd.to_timedelta(random.integers(0, 40 * 86400, calls), "s")),
                "topic": with_gaps(random.choice(["bill", "fault", "o'clock"], calls)),
                "minutes": with_gaps(np.round(random.normal(5, 9, calls), 2)),
            }
        ),
        "notes": pd.DataFrame(
            {
                "note_id": [f"n{number}" for number in range(calls)],
                "call_id": [f"c{number}" for number in random.integers(calls, size=calls)],
                "mood": random.choice(["calm", "angry"], calls),
                "words": random.integers(5, 5000, calls),
            }
        ),
    }
    asked = pd.DataFrame({"person": random.choice(names, examples), "date": days(examples, 60)}).drop_duplicates()
    pairs = asked.reset_index().merge(tables["calls"], on="person")
    is_recent = (pairs.opened < pairs.date) & (pairs.opened >= pairs.date - pd.Timedelta(days=30))
    asked["label"] = (is_recent.groupby(pairs["index"]).sum() >= 3).astype(int)
    return tables, asked.reset_index(drop=True)


def dataset(tables, asked, **options):
    return gleaner.from_frames(tables, "leaves", examples=asked, **options)


def all_aggregates(task):
    evaluator = Evaluator(task.background, task.history.date, task.examples.rows)
    aggregates = list(own_aggregates(task.history, np.array([0, 1e9])))
    for offer in task.history.offers:
        candidates = Candidates(offer, evaluator, task.symbols)
        simple = list(candidates.simple())
        aggregates += simple + [refined for each in simple[::15] for refined in list(candidates.refinements(each))[:2]]
    return aggregates


@pytest.fixture(scope="module")
def model():
    return gleaner.learn(dataset(*helpdesk(0)), method="boost")


def scores(model, tables, asked):
    return gleaner.predict(model, dataset(tables, asked, model=model, labelled=False)).scores.tolist()


def test_a_count_in_a_window_is_found_and_holds_on_new_tables(model):
    assert gleaner.evaluate(model, dataset(*helpdesk(1), model=model)).aurpc > 0.97


def test_cover_calls_the_aggregates_of_a_model(model):
    data = dataset(*helpdesk(0))
    clause = "leaves(P,D) :- count_of_calls_opened_30d(P,D,N), gteq(N,3)"
    for reference in (False, True):
        [found] = gleaner.cover(data, clause, model=model, reference=reference)
        assert (found.positives, found.negatives) == (data.y.sum(), 0)


@pytest.mark.slow
def test_a_cell_that_was_filled_in_later_is_named_as_a_giveaway(model):
    tables, asked = helpdesk(0, people=120, calls=1500)
    asked = pd.DataFrame({"person": tables["people"].person, "date": "2020-12-01", "label": np.arange(120) % 2})
    tables["calls"]["refund"] = tables["calls"].person.map(asked.set_index("person").label) * 50 + np.arange(1500) % 7
    [giveaway] = gleaner.learn(dataset(tables, asked), method="boost").legend.giveaways
    assert giveaway.ignore == "calls.refund" and f"just when {giveaway.aggregate} is" in giveaway.message
    assert not model.legend.giveaways


@pytest.mark.parametrize("seed", range(3))
def test_no_row_from_an_examples_date_onwards_changes_its_score_or_any_aggregate(model, seed):
    tables, asked = helpdesk(seed)
    random = np.random.default_rng(seed)
    date = random.choice(asked.date)
    asked = pd.DataFrame({"person": tables["people"].person, "date": date, "label": np.arange(40) % 2})
    calls, notes = tables["calls"].copy(), tables["notes"].copy()
    is_later = calls.opened >= date
    for column in ("person", "topic", "minutes"):
        calls.loc[is_later, column] = random.permutation(calls.loc[is_later, column].to_numpy())
    calls.loc[calls.closed >= date, "closed"] = pd.NaT
    notes.loc[notes.call_id.isin(calls.call_id[is_later]), ["mood", "words"]] = "angry", 7
    calls = calls[~is_later | (random.random(len(calls)) < 0.5)]
    changed = tables | {"calls": calls, "notes": notes[notes.call_id.isin(calls.call_id)]}
    assert scores(model, changed, asked) == scores(model, tables, asked)

    tasks = [dataset(each, asked, model=model).task for each in (tables, changed)]
    before, after = (Evaluator(task.background, task.history.date, task.examples.rows) for task in tasks)
    for aggregate in all_aggregates(tasks[0]):
        np.testing.assert_array_equal(before.numbers(aggregate), after.numbers(aggregate), str(aggregate))


def test_no_mode_reaches_a_dated_table():
    task = dataset(*helpdesk(0)).task
    tables = {projection.predicate: projection.table for projection in task.schema.projections}
    assert {tables[mode.predicate] for mode in task.body_modes if mode.predicate in tables} == {"people"}


def test_time_none_shows_every_row():
    task = dataset(*helpdesk(0), time="none").task
    assert task.history.date is None and "topic" in {mode.predicate.name for mode in task.body_modes}


def test_an_unclear_date_is_asked_about():
    tables, asked = helpdesk(0)
    asked["due"] = asked.date + pd.Timedelta(days=9)
    with pytest.raises(InputError, match=r"date.*due"):
        dataset(tables, asked)
    assert dataset(tables, asked, time="due").task.schema.target.time.column == "due"


def test_folds_and_tuning_learn_from_the_past():
    engine = dataset(*helpdesk(0)).engine_to_learn()
    examples = engine.task.examples
    folds = cross_validation.plan_folds(engine.task, None, 0)
    assert cross_validation.check_folds(engine.task, folds) == [1, 2, 3, 4, 5]
    for fold in range(1, 6):
        training, test = (cross_validation.fold_side(engine, folds, fold, test).examples for test in (False, True))
        assert examples.times[training].max() < examples.times[test].min()
    tuning, inner_folds = plan_tuning(examples, training, None, 0)
    assert not inner_folds and examples.times[training & ~tuning].max() < examples.times[tuning].min()


def test_an_example_that_the_task_does_not_list_is_explained_with_its_own_history(model):
    tables, asked = helpdesk(0)
    last = asked[asked.label == 1].tail(1)
    example = f"leaves({last.person.item()},{last.date.item():%Y%m%d})"
    explanation = gleaner.explain(model, dataset(tables, asked.drop(last.index), model=model), example)
    assert [explanation.score] == pytest.approx(scores(model, tables, last))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_every_aggregate_equals_its_prolog_rule(tmp_path, seed):
    task = dataset(*helpdesk(seed, people=6, calls=90, examples=14)).task
    definitions = define(all_aggregates(task), task)
    functions = {definition.aggregate.function for definition in definitions}
    assert functions >= {"count", "distinct", "sum", "mean", "min", "max", "share", "latest", "since", "age", "month"}
    program = "".join(f"{rule}.\n" for rule in prolog_rules(definitions, task.history.date))
    program += "".join(f"name({definition.predicate.name}).\n" for definition in definitions)
    goal = "forall((name(N), example(leaves(P,D))), ((call(N,P,D,V) -> print(V) ; print(nan)), nl))"
    evaluator = Evaluator(task.background, task.history.date, task.examples.rows)
    plain = np.reshape(run_prolog(tmp_path, task, program, goal), (len(definitions), -1))
    for definition, values in zip(definitions, plain, strict=True):
        np.testing.assert_array_equal(evaluator.numbers(definition.aggregate), values, definition.predicate.name)


@pytest.mark.slow
def test_a_saved_model_is_exported_with_its_aggregates(cli, tmp_path, model):
    tables, asked = helpdesk(2, examples=30)
    model.save(tmp_path / "model.json")
    program = cli.run("show", tmp_path / "model.json", "--prolog").stdout
    goal = "forall(example(E), (score(E,S), print(S), nl))"
    plain = run_prolog(tmp_path, dataset(tables, asked, model=model).task, program, goal)
    assert sorted(plain) == pytest.approx(sorted(scores(model, tables, asked)))


@pytest.mark.parametrize("method", ["gleaner", "aleph", "boost"])
@pytest.mark.slow
def test_an_aggregate_is_only_taken_of_the_example_itself(method):
    """Its values are computed for the examples, so that of a friend would depend on who else is scored."""
    random = np.random.default_rng(0)
    names = np.array([f"p{number}" for number in range(150)])
    marks = pd.DataFrame(
        {"person": np.repeat(names, 5), "room": "a", "term": 1, "mark": random.integers(100, size=750)}
    )
    is_strong = marks.groupby("person").mark.mean().reindex(names).to_numpy() > 50
    friends = np.roll(np.arange(150), 1)
    tables = {
        "marks": marks,
        "friend": {"person": names, "other": names[friends]},
        "strong": {"person": names, "label": (is_strong | is_strong[friends]).astype(int)},
    }
    model = gleaner.learn(gleaner.from_frames(tables, "strong"), method, tune=0)
    aggregates = {definition.predicate for definition in model.aggregates}
    assert {literal.args[0] for literal in model.literals() if literal.predicate in aggregates} == {0}
