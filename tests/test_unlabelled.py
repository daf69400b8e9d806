"""Co-training and expectation-maximization, on a task whose two views each tell the class."""

import contextlib
import random

import numpy as np
import pytest
from scipy.stats import rankdata
from support import lines, read_csv, write_task
from twins import open_task

import gleaner
from gleaner.learners.semisupervised import cotrain, em
from gleaner.learners.semisupervised.validation import steps_that_help
from gleaner.learners.semisupervised.views import split_views
from gleaner.task.coverage import unpack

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
    ("base", "small", "students"),
    [("boost", {"rounds": 100}, 0), ("gleaner", {"seeds": 40, "clauses": 20, "min_positives": 1}, 1)],
)
@pytest.mark.slow
def test_cotraining_keeps_the_skew_and_stops_with_the_tuning_examples(
    pages, monkeypatch, exchanges, base, small, students
):
    task, rest, _ = pages
    guesses = []
    fit_with_guesses = cotrain._Cotraining._fit_with_guesses

    def record(self, method, labelled, guessed, modes):
        guesses.append(guessed)
        return fit_with_guesses(self, method, labelled, guessed, modes)

    monkeypatch.setattr(cotrain, "steps_that_help", lambda *_, **__: exchanges)
    monkeypatch.setattr(cotrain._Cotraining, "_fit_with_guesses", record)
    data = gleaner.load_task(task, unlabelled=rest)
    alone = gleaner.learn(gleaner.load_task(task), base, tune=0, **small)
    with contextlib.nullcontext() if exchanges else pytest.warns(UserWarning, match="did not help"):
        model = gleaner.learn(data, "cotrain", base=base, view=("word", "link/2"), tune=0, **small)
    assert len(guesses) == (3 * exchanges + students if exchanges else 0)
    assert (model.scorer == alone.scorer) == (exchanges == 0)
    for last in guesses[-1:]:
        assert last.labels.sum() == 225
        assert np.average(last.labels, weights=last.weights) == pytest.approx(0.25)
        assert last.weights is None or last.weights.sum() == pytest.approx(200)
        found = last.select(last.labels).texts(data.task.symbols)
        assert np.mean([int(text[3:-1]) % 4 == 0 for text in found]) > 0.9


@pytest.mark.parametrize(("base", "small"), [("boost", {"rounds": 300}), ("gleaner", {"seeds": 200, "clauses": 40})])
@pytest.mark.slow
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
    assert steps_that_help(tuning, scores, 2, trusted) == taken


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


def plain_naive_bayes(matches, positive, negative):
    """Each clause's log odds ratio, from how much each example counts as a positive and as a negative."""
    smaller = min(positive.sum(), negative.sum())

    def log_odds(side):
        imagined = side.sum() / smaller / 2
        return np.log((matches @ side + imagined) / (~matches @ side + imagined))

    return log_odds(positive) - log_odds(negative)


def plain_em(known, labels, unknown, steps):
    """`known` and `unknown` say which labelled and which unlabelled examples each clause matches."""
    weights, both = plain_naive_bayes(known, labels * 1.0, ~labels * 1.0), np.hstack([known, unknown])
    promised, share = labels.mean() * unknown.shape[1], len(labels) / unknown.shape[1]
    for _ in range(steps):
        ranks = rankdata(-(weights @ unknown).round(9))
        believed = 1 / (1 + (ranks / promised) ** 4)
        believed = np.minimum(believed * promised / believed.sum(), 1)
        positive, negative = np.append(labels, share * believed), np.append(~labels, share * (1 - believed))
        weights = plain_naive_bayes(both, positive, negative)
    return weights


@pytest.mark.parametrize("steps", [1, 2])
def test_each_step_of_em_counts_the_unlabelled_examples_by_their_rank(pages, monkeypatch, steps):
    task, rest, _ = pages
    monkeypatch.setattr(em, "steps_that_help", lambda *_: steps)
    model = gleaner.learn(gleaner.load_task(task, unlabelled=rest), "em", seeds=40, clauses=20, min_positives=1, tune=0)
    prover = open_task(write_task(task.parent / "all", task.read_text(), [f"t(p{n})" for n in range(2000)], ["t(x)"]))[
        2
    ]
    matches = np.array([unpack(prover.cover(learned.clause), 2001)[:2000] for learned in model.clauses[1:]])
    known, labels, unknown = matches[:, :200], np.arange(200) % 4 == 0, matches[:, 200:]
    expected = plain_em(known, labels, unknown, steps)
    assert model.scorer.weights[1:] == pytest.approx(expected, abs=1e-4)
    assert np.abs(expected - plain_em(known, labels, unknown, steps - 1)).max() > 1e-3


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("cotrain", ("--base", "boost", "--rounds", 60, "--view", "word", "--view", "link")),
        ("em", ("--seeds", 40, "--clauses", 20, "--min-positives", 1)),
    ],
)
@pytest.mark.slow
def test_the_command_learns_from_unlabelled_examples_alike_on_any_threads(
    cli, pages, tmp_path, monkeypatch, method, options
):
    (task, rest, new), model, other, alone = pages, *(tmp_path / f"{name}.json" for name in ("m", "other", "alone"))
    # On so few examples, the tuning ones need not bear a step out.
    monkeypatch.setattr(f"gleaner.learners.semisupervised.{method}.steps_that_help", lambda *_, **__: 1)
    learn = ("learn", task, "--method", method, "--tune", 0, *options)
    assert "no unlabelled" in cli.run(*learn, "-o", alone).stderr
    reply = cli.json(*learn, "--unlabelled", rest, "-o", model, "--jobs", 3, "--trace", tmp_path / "trace.csv")
    assert "unlabelled" not in cli.run(*learn, "--unlabelled", rest, "-o", other, "--jobs", 1).stderr
    assert model.read_bytes() == other.read_bytes()
    assert gleaner.load_model(model).scorer != gleaner.load_model(alone).scorer
    assert len(read_csv(tmp_path / "trace.csv")) == reply["clauses_scored"]
    assert gleaner.evaluate(gleaner.load_model(model), new).aurpc > 0.6
    assert 0 < cli.json(*learn, "--unlabelled", rest, "-o", other, "--budget", 200)["clauses_scored"] <= 200


@pytest.mark.parametrize("method", ["cotrain", "em"])
def test_a_budget_too_small_for_a_trial_is_named_as_the_cause(cli, pages, tmp_path, method):
    task, rest, _ = pages
    arguments = ("--method", method, "--unlabelled", rest, "--tune", 0, "--budget", 1)
    assert "--budget is too small" in cli.run("learn", task, "-o", tmp_path / "m.json", *arguments).stderr


def test_views(cli, pages, tmp_path):
    task, rest, new = pages

    def names(*given):
        return [[mode.predicate.name for mode in view] for view in split_views(new.task, given)]

    assert names("word", "link") == [["word", "long"], ["link", "long"]]
    assert names() == [["word", "link"], ["long"]]
    learn = ("learn", task, "-o", tmp_path / "m.json")
    assert "Did you mean word" in cli.error(*learn, "--method", "cotrain", "--view", "wrd", "--view", "link")
    assert "twice" in cli.error(*learn, "--method", "cotrain", "--view", "word")
    assert "cotrain, em" in cli.error(*learn, "--unlabelled", rest)
