"""Every learning method, through the commands, and each against a plain statement of what it should compute."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest
from support import PROTEIN, ROOT, clubs, lines, read_csv, write_task

import gleaner
from gleaner.learners.covering.weighted import weigh
from gleaner.learners.options import METHODS, WEIGHTINGS
from gleaner.learners.selection import select
from gleaner.learners.semisupervised import cotrain, em
from gleaner.learners.wrapping import BASES, WrapperOptions
from gleaner.metrics.curves import Curve
from gleaner.models.scorers import Theory, Vote, Voting, count_matches
from gleaner.search.problem import Problem
from gleaner.support.checkpoint import Checkpoint
from gleaner.task.coverage import Matches, Packed, pack, unpack

THEORY = ("--set", "minacc=0.3", "--set", "nodes=300")
SEEDS = ("--seeds", 12, "--clauses", 300)
BOOST = ("--rounds", 200)
UNLABELLED = ("--unlabelled", "pairs.pl")  # the fixture `pseudo_labels` writes it
RUNS = {
    "gleaner": SEEDS,
    "gleaner per-bin": (*SEEDS, "--combine", "per-bin", "--bin-by", "recall", "--agreement", 0),
    "gleaner select": (*SEEDS, "--combine", "select"),
    "gleaner precision": (*SEEDS, "--bin-by", "precision"),
    "gleaner jumps": ("--seeds", 3, "--clauses", 2500, "--save-per-jump", "--set", "clauselength=6"),
    "gleaner negative seeds": (*SEEDS, "--negative-seeds"),
    "gleaner aurpc": (*SEEDS, "--heuristic", "aurpc"),
    "aleph": (*THEORY, "--theory-size", 10),
    "aleph-ensemble": (*THEORY, "--theories", 5, "--theory-size", 3),
    "weighted": (*THEORY, "--theory-size", 10),
    "rankboost": SEEDS,
    "boost": BOOST,
    "forest": ("--trees", 10),
    "bagging": ("--members", 2, "--seeds", 6, "--clauses", 300),
    "committee": ("--members", 2, "--base", "rankboost", "--seeds", 6, "--clauses", 200),
    "stack": ("--base", "gleaner", "--base", "boost", "--seeds", 8, "--clauses", 200, "--rounds", 60, "--tune", 0.2),
    "cotrain": (*UNLABELLED, "--base", "boost", "--rounds", 60, "--exchanges", 1, "--tune", 0.2),
    "em": (*UNLABELLED, *SEEDS),
}


def options(run):
    return ("--method", run.split()[0], *RUNS.get(run, ()))


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    background, positives, negatives = clubs(0, people=60)
    examples = random.Random(0).sample(positives + negatives, len(positives + negatives))
    return write_task(tmp_path_factory.mktemp("shuffled"), background, examples[:400], examples[400:])


@pytest.fixture
def pseudo_labels(tmp_path, monkeypatch):
    """Makes `cotrain` and `em` learn from guessed labels, and gives a list with an entry for each time that they do.

    Every pair is listed as unlabelled, so those of the test fold are left. On so small a task the trial would seldom
    choose to use them, so here it always takes one step.
    """
    monkeypatch.chdir(tmp_path)
    _, positives, negatives = clubs(0, people=60)
    (tmp_path / "pairs.pl").write_text(lines(positives + negatives))
    trials = []

    def one_step(tuning, scores, *arguments, **named):
        trials.append((next(scores), next(scores)))
        return 1

    for module in (cotrain, em):
        monkeypatch.setattr(module, "steps_that_help", one_step)
    return trials


def test_every_method_is_tried_here():
    assert {run.split()[0] for run in RUNS} == set(METHODS) - {"program"}  # test_programs.py has that


def test_every_method_that_wraps_no_other_can_be_a_base():
    plain = {method for method, kind in METHODS.items() if not issubclass(kind, WrapperOptions)}
    assert set(BASES) == plain - {"program"}  # its clauses may call each other, so they cannot be mixed with others


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("options choices", {"numba", "scipy", "sklearn"}),
        (
            "gleaner covering.weighted covering.aleph_ensemble boosting.boost boosting.rankboost",
            {"sklearn", "scipy.sparse"},
        ),
    ],
)
def test_slow_libraries_load_only_where_they_are_needed(modules, unwanted):
    imports = "; ".join(f"import gleaner.learners.{module}" for module in modules.split())
    command = [sys.executable, "-c", f"import sys; {imports}; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not unwanted & set(loaded)


@pytest.mark.parametrize(
    ("run", "opposite"),
    [
        ("gleaner per-bin", ("--combine", "all")),
        ("gleaner select", ("--combine", "all")),
        ("gleaner precision", ("--bin-by", "both")),
        ("gleaner jumps", ("--no-save-per-jump",)),
        ("gleaner negative seeds", ("--no-negative-seeds",)),
        ("gleaner aurpc", ("--heuristic", "precision-recall")),
    ],
)
def test_each_variant_of_gleaner_changes_the_model(cli, task, tmp_path, run, opposite):
    scorers = []
    for override in ((), opposite):
        cli.run("learn", task, "-o", tmp_path / "m.json", "--tune", 0, *options(run), *override)
        scorers.append(gleaner.load_model(tmp_path / "m.json").scorer)
    assert scorers[0] != scorers[1]


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.slow
def test_a_method_learns_predicts_and_shows_alike_on_any_threads(cli, task, tmp_path, pseudo_labels, run):
    model, other, trace = tmp_path / "m.json", tmp_path / "other.json", tmp_path / "trace.csv"
    reply = cli.json("learn", task, "-o", model, "--test-fold", 1, "--jobs", 3, "--trace", trace, *options(run))
    cli.run("learn", task, "-o", other, "--test-fold", 1, "--jobs", 1, *options(run))
    assert model.read_bytes() == other.read_bytes()
    if run in ("cotrain", "em"):
        assert any((before != after).any() for before, after in pseudo_labels)
    assert reply["aurpc"] > 8 * reply["chance"]
    rows = read_csv(trace)
    assert len({(row["seed"], row["clause"]) for row in rows}) == len(rows) == reply["clauses_scored"]
    assert cli.json("evaluate", model, task)["aurpc"] > 8 * reply["chance"]
    predictions = cli.json("predict", model, task, "--recall", 0.3)["predictions"]
    assert predictions[0]["predicted"] and not predictions[-1]["predicted"]
    assert cli.json("show", model)["clauses"][0]["clause"].startswith("mentors(")
    assert all(
        "mentors(Person1,Person2) :-" in cli.run("show", model, *more).stdout for more in ([], ["--recall", 0.3])
    )


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.slow
def test_shuffled_labels_give_chance(cli, shuffled, tmp_path, pseudo_labels, run):
    [result] = cli.json("cv", shuffled, "-o", tmp_path, "--folds", 3, *options(run))["methods"].values()
    assert result["aurpc"] == pytest.approx(result["chance"], abs=0.03)


@pytest.mark.parametrize("run", [*METHODS, "gleaner aurpc"])
@pytest.mark.slow
def test_finished_jobs_are_not_done_again(cli, task, tmp_path, monkeypatch, pseudo_labels, run):
    with monkeypatch.context() as killed:
        killed.setattr(Checkpoint, "remove", lambda self: None)
        [whole] = cli.json("cv", task, "-o", tmp_path, "--folds", 2, *options(run))["methods"].values()
    models = {path: path.read_bytes() for path in tmp_path.glob("*/fold*.json")}
    [again] = cli.json("cv", task, "-o", tmp_path, "--folds", 2, "--resume", *options(run))["methods"].values()
    assert (again["clauses_scored"], again["clauses_resumed"]) == (0, whole["clauses_scored"])
    assert len(models) == 2 and all(path.read_bytes() == content for path, content in models.items())
    assert not (tmp_path / "cv.resume").exists()


@pytest.mark.parametrize("method", ["gleaner", "aleph", "aleph-ensemble", "weighted", "rankboost"])
@pytest.mark.slow
def test_a_time_limit_leaves_a_usable_model(cli, tmp_path, method):
    endless = {"gleaner": ("--seeds", 100_000), "rankboost": ("--seeds", 100_000)}.get(method, ("--set=search=rrr",))
    long = ("--set=nodes=1e9", "--set=clauselength=12", "--set=minacc=0.05", *endless)
    cli.run("learn", PROTEIN, "-o", tmp_path / "m.json", "--budget", 10)  # fills the caches
    reply = cli.json("learn", PROTEIN, "-o", tmp_path / "m.json", "--method", method, "--time-limit", 2.5, *long)
    assert reply["partial"] and reply["clauses"]
    assert cli.json("evaluate", tmp_path / "m.json", PROTEIN)["aurpc"] > 0.02


@pytest.mark.parametrize("method", [method for method in METHODS if method in RUNS])
@pytest.mark.parametrize("budget", [3, 777])
@pytest.mark.slow
def test_the_budget_caps_the_clauses_scored(cli, task, tmp_path, pseudo_labels, method, budget):
    reply = cli.json("learn", task, "-o", tmp_path / "m.json", "--test-fold", 1, *options(method), "--budget", budget)
    assert 0 < reply["clauses_scored"] <= budget


def test_an_option_of_another_method_names_that_method(cli, task, tmp_path):
    assert "aleph-ensemble" in cli.error("learn", task, "-o", tmp_path / "m.json", "--theories", 3)
    assert "gleaner" in cli.error("learn", task, "-o", tmp_path / "m.json", "--method", "aleph", "--bins", 3)


def test_cv_compares_methods_fold_by_fold(cli, task, tmp_path):
    results = cli.json("cv", task, "-o", tmp_path, *options("gleaner"), *options("aleph"))["methods"]
    worse, best = sorted(results.values(), key=lambda result: result["aurpc"])
    assert "against_best" not in best
    assert worse["against_best"]["difference"] == pytest.approx(worse["aurpc"] - best["aurpc"])
    assert best["interval"][0] < best["aurpc"] < best["interval"][1]
    cli.run("plot", tmp_path, "-o", tmp_path / "p.svg", "--roc", "--intervals", "--achievable")
    assert all(words in (tmp_path / "p.svg").read_text() for words in ("aleph, achievable", "95%", "least possible"))


def test_a_trace_is_drawn_as_points(cli, task, tmp_path):
    cli.run("learn", task, "-o", tmp_path / "m.json", "--trace", tmp_path / "t.csv", "--tune", 0, *SEEDS)
    cli.run("plot", tmp_path / "t.csv", "-o", tmp_path / "t.svg", "--positives", 1000)
    assert "Recall, of 1,000 positives" in (tmp_path / "t.svg").read_text()
    assert "covers" in cli.error("plot", tmp_path / "t.csv", "-o", tmp_path / "t.svg", "--positives", 1)


def test_a_fold_is_cut_at_the_thresholds_of_the_others():
    one, other = Curve.of([1, 0, 1, 0], [4, 3, 2, 1]), Curve.of([0, 1, 0], [4, 2.5, 0])
    together = Curve.of([1, 0, 1, 0, 0, 1, 0], [4, 3, 2, 1, 4, 2.5, 0])
    assert Curve.pooled([one, other]).aurpc == pytest.approx(together.aurpc)
    assert (one.at([9, 2.5]).tp.tolist(), one.at([9, 2.5]).fp.tolist()) == ([1, 2], [1, 2])


@pytest.mark.parametrize("search", ["bf", "heuristic", "rrr"])
def test_aleph_finds_the_daughter_theory(cli, tmp_path, search):
    task = ROOT / "data" / "daughter"
    cli.run("learn", task, "-o", tmp_path / "m.json", "--method", "aleph", "--set", f"search={search}")
    clauses = cli.json("show", tmp_path / "m.json")["clauses"]
    assert [(clause["positives"], clause["negatives"]) for clause in clauses] == [(1, 0), (1, 0)]
    assert "Accuracy 1.000" in cli.run("show", tmp_path / "m.json").stdout


EVALUATIONS = {
    "coverage": lambda p, n, size, total, prior: p - n,
    "compression": lambda p, n, size, total, prior: p - n - size,
    "accuracy": lambda p, n, size, total, prior: p / (p + n),
    "laplace": lambda p, n, size, total, prior: (p + 1) / (p + n + 2),
    "mestimate": lambda p, n, size, total, prior: (p + 7 * prior) / (p + n + 7),
    "auto_m": lambda p, n, size, total, prior: (p + (p + n) ** 0.5 * prior) / (p + n + (p + n) ** 0.5),
    "wracc": lambda p, n, size, total, prior: (p + n) * (p / (p + n) - prior),
    "entropy": lambda p, n, size, total, prior: sum(x / (p + n) * np.log(x / (p + n)) for x in (p, n) if x),
    "gini": lambda p, n, size, total, prior: -p * n / (p + n) ** 2,
    "f": lambda p, n, size, total, prior: 2 * p / (p + n + total),
}


@pytest.mark.parametrize("evalfn", EVALUATIONS)
def test_aleph_keeps_the_best_acceptable_clause_of_a_search_without_pruning(cli, tmp_path, evalfn):
    background, positives, negatives = clubs(1)
    settings = [f"--set={setting}" for setting in (f"evalfn={evalfn}", "minacc=0.55", "minpos=3", "noise=40", "m=7")]
    first = ("--method", "aleph", "--theory-size", 1, "--tune", 0, "--set", "nodes=1000000", *settings)
    # Under a constraint nothing is pruned, so this trace has every clause with enough positives.
    whole = write_task(tmp_path / "whole", background + "prune(_) :- fail.\n", positives, negatives)
    cli.run("learn", whole, "-o", tmp_path / "whole.json", "--trace", tmp_path / "t.csv", *first)
    cli.run("learn", write_task(tmp_path, background, positives, negatives), "-o", tmp_path / "m.json", *first)

    def worth(row):
        size, prior = row["clause"].count("(") - 1, len(positives) / len(positives + negatives)
        return EVALUATIONS[evalfn](int(row["positives"]), int(row["negatives"]), size, len(positives), prior)

    rows = read_csv(tmp_path / "t.csv")
    counts = [(int(row["positives"]), int(row["negatives"]), row) for row in rows if row["seed"] == rows[-1]["seed"]]
    acceptable = [row for p, n, row in counts if p >= 3 and n <= 40 and p >= 0.55 * (p + n)]
    [kept] = cli.json("show", tmp_path / "m.json")["clauses"]
    assert worth(kept) == pytest.approx(max(map(worth, acceptable)))


@pytest.mark.parametrize("run", ["gleaner", "aleph", "rankboost", "boost"])
@pytest.mark.parametrize(
    "constraint",
    [
        "prune((_ :- Body)) :- has(Body).\nhas((A,B)) :- !, (has(A) ; has(B)).\nhas(senior(_)).\n",
        "false :- hypothesis(_, Body, _), in(Body, Literal), Literal = senior(_).\n",
    ],
)
def test_a_rejected_clause_is_never_kept(cli, task, tmp_path, run, constraint):
    background, positives, negatives = clubs(0, people=60)
    found = []
    for path in (task, write_task(tmp_path, background + constraint, positives, negatives)):
        cli.run("learn", path, "-o", tmp_path / "m.json", "--tune", 0, *options(run), "--set", "minacc=0.1")
        found.append([row["clause"] for row in cli.json("show", tmp_path / "m.json")["clauses"]])
    assert any("senior" in clause for clause in found[0])
    assert found[1] and not any("senior" in clause for clause in found[1])


def test_hooks_that_are_not_applied_get_a_warning(cli, pets):
    warnings = cli.warnings(pets(b="cost(_,[P,N,_],C) :- C is N-P.\nrefine(X,X).\n"))
    assert "pets.b:8: cost/3 is not applied" in warnings and "pets.b:9: refine/2 is not applied" in warnings


def test_no_acceptable_clause_is_explained(cli, shuffled, tmp_path):
    arguments = ("--method", "aleph-ensemble", "--theories", 2, "--set", "minpos=30", "--set", "nodes=200")
    result = cli.run("learn", shuffled, "-o", tmp_path / "m.json", *arguments)
    assert "no clause is acceptable" in result.stderr and "The best precision seen is 0." in result.stderr
    assert cli.json("show", tmp_path / "m.json")["clauses"] == []
    assert cli.json("evaluate", tmp_path / "m.json", shuffled)["aurpc"] == pytest.approx(400 / 3600)


def random_matches(seed, clauses, size=700):
    draw = np.random.default_rng(seed)
    table = draw.random((clauses, size)) < draw.choice([0, 0.002, 0.05, 0.6], (clauses, 1))
    return table, Matches(Packed(pack(row)) for row in table), draw.random(size) < 0.2


@pytest.mark.parametrize("clauses", [0, 1, 2, 3, 7, 8, 300])
def test_counting_matches(clauses):
    table, matches, _ = random_matches(clauses, clauses)
    assert all((unpack(bits, 700) == row).all() for bits, row in zip(matches, table, strict=True))
    assert (count_matches(matches, 700) == table.sum(axis=0)).all()


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_weightings(weighting):
    table, matches, labels = random_matches(3, 12)
    judged = np.arange(700) < 400
    found, wrong = (table & judged & labels).sum(axis=1), (table & judged & ~labels).sum(axis=1)
    precision, total = found / np.maximum(found + wrong, 1), (judged & labels).sum()
    crowd = table.sum(axis=0)
    spread = np.array([np.mean(1 / crowd[row]) if row.any() else 1 for row in table & judged & ~labels])
    plain = {
        "count": len,
        "ordered-precision": lambda hit: max(precision[hit]),
        "ordered-fpr": lambda hit: 1 - min(wrong[hit]) / (400 - total),
        "average": lambda hit: precision[hit].mean(),
        "precision": lambda hit: precision[hit].sum(),
        "recall": lambda hit: found[hit].sum() / total,
        "f1": lambda hit: (2 * found / (found + wrong + total))[hit].sum(),
        "diversity": lambda hit: spread[hit].sum(),
    }[weighting]
    expected = [plain(np.flatnonzero(column)) if column.any() else 0 for column in table.T]
    assert weigh(weighting, matches, judged, labels).scores(matches, 700) == pytest.approx(expected)


@pytest.mark.parametrize("power", [0, 0.5])
def test_voting(power):
    table, matches, _ = random_matches(4, 9)
    theories = [Theory("recall", 0, 0.5, [0, 1, 1, 2, 3]), Theory("precision", 0.5, 1, [4, 5, 6, 7, 8, 0])]
    votes = [Vote(0, 3, 0.2, 0.8), Vote(1, 2, 0.4, 0.5), Vote(0, 1, 0.9, 0.1)]
    expected = []
    for column in table.T:
        counts = [column[theory.clauses].sum() for theory in theories]
        best = max((vote.precision for vote in votes if counts[vote.theory] >= vote.at_least), default=0)
        expected.append(best * ((counts[0] / 5 + counts[1] / 6) / 2) ** power)
    assert Voting(theories, votes, power).scores(matches, 700) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("power", [0, 0.001])
def test_one_theory_says_how_many_votes_a_threshold_needs(power):
    table, matches, _ = random_matches(4, 9)
    voting = Voting([Theory("recall", 0, 1, [0, 1, 1, 2, 3])], [Vote(0, 3, 0.2, 0.8), Vote(0, 1, 0.9, 0.1)], power)
    scores, counts = voting.scores(matches, 700), table[[0, 1, 1, 2, 3]].sum(axis=0)
    assert all(np.array_equal(scores >= level, counts >= voting.needed(level)) for level in np.unique(scores))


def test_selection_gives_votes_to_what_tells_and_stops_where_none_gains(task):
    engine = gleaner.load_task(task).engine_to_learn()
    labels, draw = engine.task.examples.labels, np.random.default_rng(0)
    rates = [(0.9, 0.02), (0.5, 0.5), (0.1, 0.6), (0.6, 0.1), (1, 1)]
    table = np.array([draw.random(len(labels)) < np.where(labels, *rate) for rate in rates])
    everyone = np.ones(len(labels), bool)
    votes = select(Problem(engine, everyone, ~everyone, 0), Matches(Packed(pack(row)) for row in table), False)

    def cost(votes):
        """The penalized loss, at its best constant."""
        weights = 0.2 * votes
        odds = weights @ table + np.linspace(-12, 0, 601)[:, None]
        return (np.logaddexp(0, odds) - labels * odds).sum(axis=1).min() + 2 * weights.sum() + weights @ weights

    assert votes[0] > votes[3] > 0 == votes[2] == votes[4]
    assert all(cost(votes + more) > cost(votes) - 0.05 for more in np.eye(5, dtype=int))


@pytest.mark.parametrize(("positives", "combine"), [(199, "all"), (200, "select")])
def test_the_default_selects_given_enough_positives_in_all_inner_folds_alike(
    cli, tmp_path, monkeypatch, positives, combine
):
    background, links, others = clubs(0, people=60)
    examples, calls = links + others, []
    task = write_task(tmp_path, background, examples[:positives], examples[positives:])
    monkeypatch.setattr(
        "gleaner.learners.voting.select", lambda *given, **named: calls.append(1) or select(*given, **named)
    )
    cli.run("learn", task, "-o", tmp_path / "m.json", *SEEDS)
    assert gleaner.load_model(tmp_path / "m.json").options["combine"] == combine
    assert len(calls) == 4 * (combine == "select")
    assert (" votes\n" in cli.run("show", tmp_path / "m.json").stdout) == (combine == "select")


def test_each_seed_gives_its_best_clause_per_bin_of_recall(cli, task, tmp_path):
    slides = ("--heuristic", "precision-recall", "--bin-by", "recall", "--min-positives", 1, "--bins", 20)
    cli.run("learn", task, "-o", tmp_path / "m.json", "--trace", tmp_path / "t.csv", "--tune", 0, *SEEDS, *slides)
    model, best = json.loads((tmp_path / "m.json").read_text()), {}
    for row in read_csv(tmp_path / "t.csv"):
        found, wrong = int(row["positives"]), int(row["negatives"])
        key = min(found * 20 // model["positives"], 19), row["seed"]
        best[key] = max(best.get(key, 0), found * found / (found + wrong))
    for theory in model["scorer"]["theories"]:
        kept = [model["clauses"][number] for number in theory["clauses"]]
        worths = [clause["positives"] ** 2 / (clause["positives"] + clause["negatives"]) for clause in kept]
        assert sorted(worths) == sorted(worth for (bin_, _), worth in best.items() if bin_ == round(theory["low"] * 20))


def test_the_quick_study_runs_and_resumes(data, tmp_path):
    command = [sys.executable, ROOT / "experiments" / "study.py", data("uwcse").parent, "--quick", "--task", "UW-CSE"]
    first, again = (
        subprocess.run([*command, "-o", tmp_path], capture_output=True, text=True, check=True) for _ in "12"
    )
    assert "`--negative-seeds`" in first.stdout and again.stdout == first.stdout
    assert "gleaner|200" in first.stderr and "gleaner|200" not in again.stderr
    assert {path.name for path in tmp_path.glob("*.png")} == {
        "aurpc-clauses.png",
        "theory-size.png",
        "curves-uw-cse.png",
    }
