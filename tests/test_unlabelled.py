"""Co-training and expectation-maximization, on a task whose two views each tell the class."""

import contextlib
import random

import numpy as np
import pytest
from support import lines, write_task

import gleaner
from gleaner.learners import cotrain
from gleaner.learners.unlabelled import steps_borne_out

pytestmark = pytest.mark.filterwarnings("ignore::gleaner.api.runtime.GleanerWarning")
MODES = """\
:- modeh(1,t(+page)).
:- modeb(*,word(+page,#word)).
:- modeb(*,link(+page,#site)).
:- modeb(1,long(+page)).
"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Each class has words and links of its own, and far more than a few labelled pages show."""
    draw, folder = random.Random(0), tmp_path_factory.mktemp("pages")
    labels = [n % 4 == 0 for n in range(3000)]
    facts = [
        f"{view}(p{n},{view[0]}{int(label)}_{draw.randrange(70)})"
        for n, label in enumerate(labels)
        for view in ("word", "link")
        for _ in range(3)
    ]
    facts += [f"long(p{n})" for n in range(0, 3000, 7)]
    sides = ([f"t(p{n})" for n in range(200) if labels[n] == side] for side in (True, False))
    task = write_task(folder, MODES + lines(facts), *sides)
    (folder / "rest.pl").write_text(lines(f"t(p{n})" for n in range(200, 2000)))
    data = gleaner.load_task(task)
    return task, folder / "rest.pl", data.with_examples([f"p{n}" for n in range(2000, 3000)], labels[2000:])


@pytest.mark.parametrize("exchanges", [0, 2])
@pytest.mark.parametrize(
    ("base", "small", "pupils"),
    [("boost", {"rounds": 100}, 0), ("gleaner", {"seeds": 40, "clauses": 20, "min_positives": 1}, 1)],
)
def test_cotraining_keeps_the_skew_and_stops_with_the_tuning_examples(
    pages, monkeypatch, exchanges, base, small, pupils
):
    (task, rest, _), guesses, fit = pages, [], cotrain._Teaching._fit
    monkeypatch.setattr(cotrain, "steps_borne_out", lambda *_, **__: exchanges)
    monkeypatch.setattr(cotrain._Teaching, "_fit", lambda *given: guesses.append(given[2]) or fit(*given))
    data = gleaner.load_task(task, unlabelled=rest)
    alone = gleaner.learn(gleaner.load_task(task), base, tune=0, **small)
    with contextlib.nullcontext() if exchanges else pytest.warns(UserWarning, match="did not help"):
        model = gleaner.learn(data, "cotrain", base=base, view=("word", "link/2"), tune=0, **small)
    assert len(guesses) == (exchanges and 3 * exchanges + pupils) and (model.scorer == alone.scorer) == (exchanges == 0)
    for last in guesses[-1:]:
        assert last.labels.sum() == 225
        assert np.average(last.labels, weights=last.weights) == pytest.approx(0.25)
        assert last.weights is None or last.weights.sum() == pytest.approx(200)
        found = last.select(last.labels).texts(data.task.symbols)
        assert np.mean([int(text[3:-1]) % 4 == 0 for text in found]) > 0.9


@pytest.mark.parametrize(("base", "small"), [("boost", {"rounds": 300}), ("gleaner", {"seeds": 200, "clauses": 40})])
def test_cotraining_gains_where_each_view_tells_the_class(pages, base, small):
    task, rest, new = pages
    data = gleaner.load_task(task, unlabelled=rest)
    alone = gleaner.learn(gleaner.load_task(task), base, tune=0, **small)
    model = gleaner.learn(data, "cotrain", base=base, view=("word", "link"), tune=0, **small)
    assert gleaner.evaluate(model, new).aurpc > gleaner.evaluate(alone, new).aurpc + 0.02


@pytest.mark.parametrize(
    ("noises", "trusted", "taken"),
    [
        ([1, 1], 0, 0),
        ([1, 1, 1], 1, 1),
        ([0.3, 3], 1, 0),
        ([3, 0.6, 0.1, 0.1], 0, 2),
        ([1, 1, 0.1], 0, 2),
        ([1, 1, 1, 0.1], 0, 0),
    ],
)
def test_a_step_must_be_clearly_better_unless_it_is_trusted(pages, noises, trusted, taken):
    tuning, draw = pages[2].task.examples, np.random.default_rng(0)
    scores = (tuning.labels + noise * draw.normal(size=len(tuning)) for noise in noises)
    assert steps_borne_out(tuning, scores, 2, trusted) == taken


@pytest.mark.parametrize("method", ["cotrain", "em"])
def test_with_unlabelled_examples_shuffled_labels_stay_at_chance(pages, method):
    new = pages[2]
    shuffled = new.with_examples(new.X[:600], np.random.default_rng(0).permutation(new.y[:600]))
    result = gleaner.cross_validate(shuffled, method, folds=2, unlabelled=new.X, seeds=6, clauses=30)
    assert result.aurpc[method] == pytest.approx(0.25, abs=0.06)


def test_em_starts_from_naive_bayes_and_is_no_worse(pages):
    task, rest, new = pages
    data, options = (
        gleaner.load_task(task, unlabelled=rest),
        {"seeds": 40, "clauses": 20, "min_positives": 1, "tune": 0},
    )
    with pytest.warns(UserWarning, match="no unlabelled"):
        alone = gleaner.learn(gleaner.load_task(task), "em", **options)
    learned, weight = alone.clauses[1], alone.scorer.weights[1]
    found, wrong = learned.positives + 0.5, learned.negatives + 1.5
    assert weight == pytest.approx(np.log(found / (51 - found) / (wrong / (153 - wrong))), abs=1e-5)
    assert (
        gleaner.evaluate(gleaner.learn(data, "em", **options), new).aurpc >= gleaner.evaluate(alone, new).aurpc - 0.02
    )


def test_views(cli, pages, tmp_path):
    task, rest, new = pages

    def names(*given):
        return [[mode.predicate.name for mode in view] for view in cotrain.split_views(new.task, given)]

    assert names("word", "link") == [["word", "long"], ["link", "long"]]
    assert names() == [["word", "link"], ["long"]]
    learn = ("learn", task, "-o", tmp_path / "m.json")
    assert "Did you mean word" in cli.error(*learn, "--method", "cotrain", "--view", "wrd", "--view", "link")
    assert "twice" in cli.error(*learn, "--method", "cotrain", "--view", "word")
    assert "cotrain, em" in cli.error(*learn, "--unlabelled", rest)
