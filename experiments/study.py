"""The slides' study, on other data: python experiments/study.py DATA [--quick | --full] [-o DIR]

DATA holds uwcse/ and genia/, as docs/performance.md describes. For each test fold, the next fold is for tuning and
the others are searched. Results are kept in DIR, so a broken run goes on where it was. It writes figures and
tables.md there.
"""

import argparse
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measure import SLIDES_ALGORITHM, Results
from study_report import report

from gleaner.engine.bulk.matching import match, on_threads
from gleaner.engine.engine import Engine
from gleaner.learners import gleaner
from gleaner.learners.boosting import rankboost
from gleaner.learners.covering import aleph, weighted
from gleaner.learners.covering.algorithm import Covering, cover_positives
from gleaner.learners.fit import Fit
from gleaner.learners.options import WEIGHTINGS, GleanerOptions, RankBoostOptions, SlidesOptions
from gleaner.logic.clauses import Clause
from gleaner.metrics.curves import Curve
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver
from gleaner.search.job import Job, Seed
from gleaner.search.problem import Problem
from gleaner.task.coverage import Matches, Packed, pack
from gleaner.task.settings import Settings
from gleaner.workflow.execution import Execution, Run, Threads

TASKS = {"UW-CSE": "uwcse/advisedby.b", "GENIA": "genia/event_theme.b"}
SLIDES_MINACC = 0.75
# Laplace picks the same small, pure clauses at any minacc. So a lower one comes with an m-estimate, of this m.
M_FOR_MINACC = {0.5: 10, 0.4: 20, 0.25: 50, 0.1: 200}
HIGH_RECALL = 0.6
EXTENSIONS: dict[str, dict[str, Any]] = {
    "none": {},
    "--bin-by precision": {"bin_by": "precision"},
    "--save-per-jump": {"save_per_jump": True},
    "--negative-seeds": {"negative_seeds": True},
    "--heuristic aurpc": {"heuristic": "aurpc"},
    "--method rankboost": {},
    "the defaults": {name: getattr(GleanerOptions, name) for name in SLIDES_ALGORITHM},
}


@dataclass(frozen=True)
class Grid:
    cap: float = 2_500_000  # clauses per fold and method
    compared_at: int = 1_000_000
    folds: tuple[int, ...] = (1, 2, 3, 4, 5)
    seeds: tuple[int, ...] = (25, 40, 50, 75, 100)
    clauses: tuple[int, ...] = (1000, 25_000)
    theories: tuple[int, ...] = (10, 25, 50)
    theory_sizes: tuple[int, ...] = (1, 2, 3, 5, 10, 15, 20, 25, 50)
    weighted_sizes: tuple[int, ...] = (25, 50, 100, 271)
    nodes: int = 35_000
    minaccs: tuple[float, ...] = (SLIDES_MINACC, 0.4, 0.1)
    extension_size: tuple[int, int] = (20, 2000)
    random_states: tuple[int, ...] = (0, 1, 2)


FULL = Grid(
    cap=float("inf"),
    clauses=(1000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000),
    theories=(10, 25, 50, 75, 100),
    minaccs=(SLIDES_MINACC, 0.5, 0.25, 0.1),
    extension_size=(100, 5000),
)
QUICK = Grid(20_000, 2000, (1, 5), (2, 4), (200, 500), (2, 3), (1, 2), (2, 4), 300, (0.75, 0.1), (2, 1200), (0, 1))


@dataclass(frozen=True)
class Theory(SlidesOptions):
    minacc: float = SLIDES_MINACC
    nodes: int = 35_000

    def __post_init__(self) -> None:
        pass

    def search_settings(self, settings: Settings) -> Settings:
        m = M_FOR_MINACC.get(self.minacc, 0)
        chosen = replace(settings, minacc=self.minacc, nodes=self.nodes, m=m, evalfn="mestimate" if m else "laplace")
        return super().search_settings(chosen)


def learn_theory(job: Job, item: tuple[Theory, Seed]) -> tuple[Covering, int]:
    return cover_positives(item[0], job, item[1]), job.cost.scored


class Fold:
    def __init__(self, engine: Engine, execution: Execution, fold: int, grid: Grid) -> None:
        self.engine, self.execution, self.grid = engine, execution, grid
        folds, self.labels = engine.task.examples.folds, engine.task.examples.labels
        self.test, self.tuning = folds == fold, folds == fold % folds.max() + 1
        self.problem = Problem(engine, ~self.test & ~self.tuning, self.tuning, 0)
        self._covered: dict[Clause, Packed] = {}

    def run(self) -> Run:
        return Run(self.execution, "study", 1)

    def matches(self, clauses: list[Clause]) -> Matches:
        """What the clauses cover of the test and tuning examples."""
        return match(
            self.engine, clauses, pack(self.test | self.tuning), on_threads(self.execution.threads), self._covered
        )

    def judge(self, fit: Fit, cost: int, keep_curve: bool = False, **about: Any) -> dict[str, Any]:
        scores = fit.scorer.scores(self.matches(fit.clauses), len(self.labels))
        test, tuning = (Curve.of(self.labels[rows], scores[rows]) for rows in (self.test, self.tuning))
        recall, precision = test.interpolated()
        high = np.linspace(HIGH_RECALL, 1, 401)
        row = {"cost": cost, "aurpc": test.aurpc, "tuning": tuning.aurpc, **about}
        row["high"] = float(np.trapezoid(np.interp(high, recall, precision), high))
        return row | (
            {"curve": [np.diff(counts, prepend=0).tolist() for counts in (test.tp, test.fp)]} if keep_curve else {}
        )

    def gleaner(self, clauses: int, options: dict[str, Any]) -> list[dict[str, Any]]:
        """Fewer seeds are read off the run with the most, whose first seeds they are."""
        counts = [seeds for seeds in self.grid.seeds if seeds * clauses <= self.grid.cap]
        chosen, run = GleanerOptions(seeds=max(counts), clauses=clauses, **options), self.run()
        found = run.map(partial(_glean, chosen), self.problem, gleaner.plan_seeds(self.problem, chosen), 1)
        return [
            self.judge(
                gleaner.combine(self.problem, chosen, run, [gleaning for gleaning, _ in found[:seeds]]),
                sum(cost for _, cost in found[:seeds]),
                seeds * clauses == self.grid.compared_at,
                seeds=seeds,
                clauses=clauses,
            )
            for seeds in counts
        ]

    def _theories(self, wanted: list[tuple[Theory, int, float]]) -> list[tuple[Covering, int]]:
        """For each: its options, the number of its first seed, and its budget."""
        seeds = self.problem.seeds(1 + max(number for _, number, _ in wanted))
        items = [(theory, Seed(number, seeds[number], int(min(cap, 1 << 60)))) for theory, number, cap in wanted]
        return self.run().map(learn_theory, self.problem, items, 1)

    def _vote(self, theory: Theory, theories: list[Covering]) -> Fit:
        return aleph.vote(self.problem, theory, self.run(), theories)

    def best_minacc(self) -> float:
        """The one whose small ensemble does best on the tuning examples."""
        areas = {}
        for minacc in self.grid.minaccs:
            theory = Theory(theory_size=3, minacc=minacc, nodes=self.grid.nodes)
            found = self._theories([(theory, number, 3 * self.grid.nodes) for number in range(4)])
            areas[minacc] = self.judge(self._vote(theory, [covering for covering, _ in found]), 0)["tuning"]
        return max(areas, key=areas.__getitem__)

    def ensembles(self, minacc: float) -> list[dict[str, Any]]:
        """Smaller ensembles are read off one run, which gives each theory its share of the cap."""
        grid, rows = self.grid, []
        theory = Theory(theory_size=max(grid.theory_sizes), minacc=minacc, nodes=grid.nodes)
        caps = [grid.cap / min(count for count in grid.theories if count > n) for n in range(max(grid.theories))]
        found = self._theories([(theory, number, cap) for number, cap in enumerate(caps)])
        for count in grid.theories:
            for size in grid.theory_sizes:
                cuts = [_first(covering, cost, size, grid.cap / count) for covering, cost in found[:count]]
                cut = [covering for covering, _ in cuts]
                rows.append(
                    self.judge(self._vote(theory, cut), sum(c for _, c in cuts), True, theories=count, size=size)
                )
                rows[-1]["reached"] = float(np.mean([len(covering.clauses) for covering in cut]))
        return rows

    def weightings(self, minaccs: list[float]) -> list[dict[str, Any]]:
        grid, rows = self.grid, []
        options = [Theory(theory_size=max(grid.weighted_sizes), minacc=minacc, nodes=grid.nodes) for minacc in minaccs]
        for theory, (covering, total) in zip(options, self._theories([(o, 0, grid.cap) for o in options]), strict=True):
            limits = [(size, grid.cap) for size in grid.weighted_sizes] + [(max(grid.weighted_sizes), grid.compared_at)]
            for size, cap in limits:
                cut, cost = _first(covering, total, size, cap)
                for weighting in WEIGHTINGS:
                    fit = Fit(
                        cut.clauses, weighted.weigh(weighting, self.matches(cut.clauses), self.tuning, self.labels)
                    )
                    about = {"size": size, "reached": len(cut.clauses), "weighting": weighting, "minacc": theory.minacc}
                    rows.append(self.judge(fit, cost, cap == grid.compared_at, **about))
        return rows

    def extension(self, name: str, random_state: int) -> dict[str, Any]:
        (seeds, clauses), run = self.grid.extension_size, self.run()
        problem = Problem(self.engine, self.problem.searched, self.tuning, random_state)
        if name == "--method rankboost":
            fit = rankboost.learn(problem, RankBoostOptions(seeds=seeds, clauses=clauses), run)
        else:
            fit = gleaner.learn(
                problem, GleanerOptions(seeds=seeds, clauses=clauses, **SLIDES_ALGORITHM | EXTENSIONS[name]), run
            )
        return self.judge(fit, run.cost.scored)


def _glean(options: GleanerOptions, job: Job, seed: Seed) -> tuple[list[gleaner.Gleaned], int]:
    return gleaner.glean(options, None, job, seed), job.cost.scored


def _first(covering: Covering, total: int, size: int, cap: float) -> tuple[Covering, int]:
    """The theory as it stood at `size` clauses or `cap` clauses scored, and its cost then."""
    kept = min(size, sum(cost <= cap for cost in covering.costs))
    return Covering(covering.clauses[:kept]), covering.costs[size - 1] if kept == size else int(min(total, cap))


def study(name: str, task_b: Path, grid: Grid, results: Results) -> None:
    task, session = load_task(task_b)
    threads = os.cpu_count() or 1
    engine, execution = (
        Engine(task, session, ReferenceProver(session, task.examples)),
        Execution(Threads(threads), threads),
    )
    for number in grid.folds:
        fold = Fold(engine, execution, number, grid)

        def get(part: str, method: Any, *arguments: Any, number: int = number) -> Any:
            return results.get(f"{name}|{number}|{part}", partial(method, *arguments))

        for clauses in grid.clauses:
            get(f"gleaner|{clauses}", fold.gleaner, clauses, SLIDES_ALGORITHM)
        minaccs = sorted({SLIDES_MINACC, get("minacc", fold.best_minacc)})
        for minacc in minaccs:
            get(f"ensemble|{minacc}", fold.ensembles, minacc)
        get("weighted", fold.weightings, minaccs)
        for extension in EXTENSIONS:
            for state in grid.random_states:
                get(f"extension|{extension}|{state}", fold.extension, extension, state)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="a tiny grid, which only shows that the study runs")
    size.add_argument("--full", action="store_true", help="the slides' whole grid")
    parser.add_argument("--task", choices=TASKS, action="append", help="by default, both")
    parser.add_argument("-o", "--out", type=Path, default=Path("results/study"))
    given = parser.parse_args()
    label, grid = ("quick", QUICK) if given.quick else ("full", FULL) if given.full else ("default", Grid())
    results, names = Results(given.out / f"{label}.json"), given.task or list(TASKS)
    for name in names:
        study(name, given.data / TASKS[name], grid, results)
    print(report(results.known, names, grid.folds, grid.compared_at, SLIDES_MINACC, given.out))


if __name__ == "__main__":
    main()
