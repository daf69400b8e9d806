"""Compare the general ensembles: python experiments/ensembles.py DATA [-o DIR] [SECTION...]

DATA is as for benchmark.py. Results are kept in DIR, so a broken run goes on where it was.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from measure import Results, markdown

import gleaner
from gleaner.cli.interpreter import tuned_interpreter
from gleaner.formats.scores import read_scores
from gleaner.learners import methods
from gleaner.learners.boosting.shortening import shorten
from gleaner.learners.choices import options_for
from gleaner.learners.ensembles import stack
from gleaner.learners.fit import Fit
from gleaner.search.problem import Problem
from gleaner.task.folds import plan_tuning
from gleaner.workflow.execution import Execution, Run, Threads

HERE = Path(__file__).parent
SMALL = {
    "UW-CSE": "uwcse",
    "protein": HERE.parent / "data/protein",
    "alzheimer": "aleph/alzheimer/toxic.b",
}
GENIA = "genia/event_theme.b"
RUNS = {
    "`gleaner`": ("gleaner", {}),
    "`boost`": ("boost", {}),
    "`boost --max-clauses 10`": ("boost", {"max_clauses": 10}),
    "`forest`": ("forest", {}),
    "`bagging --base boost`": ("bagging", {"base": "boost"}),
    "`committee --base boost`": ("committee", {"base": "boost"}),
}
AUXILIARY = ("none", "instance", "provenance", "all")
RECALLS = np.linspace(0.05, 0.95, 10)


def spread(areas: list[float]) -> str:
    return f"{fmean(areas):.3f} ± {stdev(areas):.2f}"


def inside(model: gleaner.Model, scores: np.ndarray, labels: np.ndarray) -> list[bool]:
    """At ten operating points, whether the precision of the calls is in the interval that `predict` prints for them."""
    found = []
    for point in (model.point(recall=recall) for recall in RECALLS):
        if len(called := labels[scores >= point.threshold]):
            low, high = point.interval(len(called))
            found.append(bool(low <= called.mean() <= high))
    return found


@dataclass
class Study:
    data: Path
    out: Path
    results: Results

    def methods(self) -> str:
        def areas(task: str | Path, method: str, options: dict) -> list[float]:
            return gleaner.cross_validate(gleaner.load_task(self.data / task), method, **options).summaries[method][
                "folds"
            ]

        rows = [
            [
                name,
                *(
                    spread(self.results.get(f"{label} {name}", lambda t=task, r=run: areas(t, *r)))
                    for label, task in SMALL.items()
                ),
            ]
            for name, run in RUNS.items()
        ]
        return markdown(["method", *SMALL], rows)

    def states(self) -> str:
        data = gleaner.load_task(self.data / "uwcse")
        areas = self.results.get(
            "states", lambda: [gleaner.cross_validate(data, "boost", random_state=n).aurpc["boost"] for n in range(10)]
        )
        return f"`boost` on UW-CSE over ten random states: {spread(areas)}, from {min(areas):.3f} to {max(areas):.3f}."

    def stacking(self) -> str:
        """GENIA's stack takes a quarter of an hour per fold, so it has only the first."""
        found = []
        for name, task, folds in (("UW-CSE", "uwcse", range(1, 6)), ("GENIA", GENIA, [1])):
            data = gleaner.load_task(self.data / task)
            found.append([self.results.get(f"stack {name} {k}", partial(_ablation, data, k)) for k in folds])
        small, [large] = found
        rows = [[name, spread([fold[name] for fold in small]), f"{large[name]:.3f}"] for name in large]
        return markdown(["method", "UW-CSE", "GENIA, fold 1"], rows)

    def genia(self, method: str) -> Path:
        """The folder of a default `cv`."""
        if not (self.out / "genia" / method / "scores.csv").exists():
            gleaner.cross_validate(gleaner.load_task(self.data / GENIA), method).save(self.out / "genia")
        return self.out / "genia" / method

    def short(self) -> str:
        def area(fold: int) -> float:
            model = gleaner.load_model(self.genia("boost") / f"fold{fold}.json")
            problem, run, judge = _fold(data, fold)
            fit = Fit([learned.clause for learned in model.clauses], model.scorer, log_odds=True)
            return judge(shorten(problem, fit, 50, run))

        data = gleaner.load_task(self.data / GENIA)
        areas = [self.results.get(f"short {fold}", partial(area, fold)) for fold in range(1, 6)]
        return f"`boost --max-clauses 50` on GENIA: {spread(areas)}."

    def intervals(self) -> str:
        def small(task: str | Path, method: str) -> list[bool]:
            data, found = gleaner.load_task(self.data / task), []
            for test in (data.groups == fold for fold in np.unique(data.groups)):
                model = gleaner.learn(data.with_examples(data.X[~test], data.y[~test], data.groups[~test]), method)
                found += inside(model, gleaner.predict(model, data, data.X[test]).scores, data.y[test])
            return found

        def large(method: str) -> list[bool]:
            folder = self.genia(method)
            ranking = read_scores(folder / "scores.csv")
            tests = ((gleaner.load_model(folder / f"fold{k}.json"), ranking.folds == k) for k in range(1, 6))
            return [held for model, test in tests for held in inside(model, ranking.scores[test], ranking.labels[test])]

        rows = []
        for method in ("gleaner", "boost"):
            runs = {"UW-CSE": partial(small, "uwcse", method), "GENIA": partial(large, method)}
            found = [self.results.get(f"inside {name} {method}", run) for name, run in runs.items()]
            rows.append([f"`{method}`", *(f"{sum(held)} of {len(held)}" for held in found)])
        return markdown(["method", "UW-CSE", "GENIA"], rows)


def _fold(data: gleaner.Dataset, fold: int) -> tuple[Problem, Run, Callable[[Fit], float]]:
    """The problem that `cv` makes of a fold, and what gives a fit's AURPC on it."""
    engine = data.engine_to_learn()
    examples, run = engine.task.examples, Run(Execution(Threads(data.jobs), data.jobs), "", 1)
    test = examples.folds == fold
    tuning, _ = plan_tuning(examples, ~test, None, 0)
    problem = Problem.fitted(engine, ~test & ~tuning, tuning, 0)
    tested = Problem(problem.engine, test, test, 0)

    def judge(fit: Fit) -> float:
        return gleaner.aurpc(examples.labels[test], fit.scorer.scores(run.cover(tested, fit.clauses), len(test))[test])

    return problem, run, judge


def _ablation(data: gleaner.Dataset, fold: int) -> dict[str, float]:
    """The bases are learned once for every stack. They are the models that `cv --combine all` gives them."""
    problem, run, judge = _fold(data, fold)
    options = options_for(["stack"], {"combine": "all"})["stack"]
    clauses, bases, _ = stack.fit_bases(problem, options, run, methods.learn, 1)
    opinions = stack.out_of_fold(problem, options, run, methods.learn, stack.folds_of(problem), 1)
    fits = {f"`{base.method}`": Fit([clauses[n] for n in base.clauses], base.scorer) for base in bases}
    for kind in AUXILIARY:
        fits[f"`stack --auxiliary {kind}`"] = stack.combine(problem, kind, run, clauses, bases, opinions)
    return {name: judge(fit) for name, fit in fits.items()}


SECTIONS = ("methods", "states", "stacking", "short", "intervals")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"some of: {', '.join(SECTIONS)}")
    parser.add_argument("-o", "--out", type=Path, default=Path("results/ensembles"))
    given = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    study = Study(given.data.absolute(), given.out, Results(given.out / "results.json"))
    for section in given.sections or SECTIONS:
        with tuned_interpreter():
            print(f"## {section}\n\n{getattr(study, section)()}\n", flush=True)


if __name__ == "__main__":
    main()
