"""How well `suggest` finds links that were hidden, and wrong ones that were planted: the tables of its manual."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from measure import Results, markdown

from gleaner.engine.engine import Engine
from gleaner.learners.options import METHODS
from gleaner.metrics.curves import Curve
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver
from gleaner.suggesting import CONFIDENCE, SOLUTIONS
from gleaner.suggesting.candidates import Candidates, gather
from gleaner.suggesting.components import clauses_against_links, clauses_for_links
from gleaner.suggesting.confidences import Confidences, estimate_confidences
from gleaner.suggesting.degrees import UsualNumber
from gleaner.suggesting.findings import findings
from gleaner.suggesting.nearness import Nearness
from gleaner.task.examples import Examples
from gleaner.task.rows import Mask
from gleaner.workflow.execution import Execution, Threads

TASKS = {"UW-CSE": ("uwcse/advisedby.b", None), "umls": ("triples/umls", "interacts_with")}
LEARNERS = ("gleaner", "boost")
DAMAGE = {"none": 0, "hidden": 0.2, "random": 0.05, "swapped": 0.05}  # shares of the links
DRAWS = 5
STEPS = ("clauses", "+ contra-clauses", "+ usual number", "+ nearness")

Figures = dict[str, float]


def open_task(data: Path, name: str) -> Engine:
    """All the task's links as one set, whatever its own split."""
    path, target = TASKS[name]
    task, session = load_task(data / path, target=target)
    task = replace(task, examples=replace(task.all_examples, tuning=None), splits=[])
    return gather(Engine(task, session, ReferenceProver(session, task.examples)), 0).engine


def damaged(examples: Examples, damage: str, draw: int) -> Mask:
    """The labels with some links hidden, or replaced by any non-link, or by one with another usual second argument."""
    random, labels, rows = np.random.default_rng(draw), examples.labels.copy(), examples.rows
    links = np.flatnonzero(labels)
    for link in random.choice(links, round(DAMAGE[damage] * len(links)), replace=False):
        labels[link] = False
        if damage != "hidden":
            free = ~examples.labels & ~labels
            near = free & (rows[:, 0] == rows[link, 0]) & np.isin(rows[:, 1], rows[links, 1])
            labels[random.choice(np.flatnonzero(near if damage == "swapped" and near.any() else free))] = True
    return labels


def judge(candidates: Candidates, weighed: Confidences, truth: Mask) -> Figures:
    """Only the first argument's problems count, as a student's do."""
    recorded, first = candidates.recorded, candidates.entities[0]
    found = findings(candidates, weighed, CONFIDENCE, SOLUTIONS)
    doubts = [finding for finding in found if finding.problem == "doubtful"]
    lacks = [finding for finding in found if finding.place == 0 and finding.problem == "missing"]
    figures = {"entities": len(first.values), "lacking": len(lacks), "links": recorded.sum(), "doubted": len(doubts)}
    figures |= {
        f"{name} 0.3": sum(f.confidence >= 0.3 for f in some)
        for name, some in (("lacking", lacks), ("doubted", doubts))
    }
    hidden, wrong = truth & ~recorded, recorded & ~truth
    if wrong.any():
        curve = Curve.of(wrong[recorded], weighed.wrong[recorded])
        figures |= {"lift": curve.aurpc / curve.chance, "shown": (weighed.wrong[wrong] >= CONFIDENCE).mean()}
    elif hidden.any():
        figures |= {
            "top three": sum(hidden[finding.solutions[:3]].sum() for finding in lacks) / hidden.sum(),
            "best top three": np.minimum(first.totals(hidden), 3).sum() / hidden.sum(),
            "solutions": Curve.of(hidden[~recorded], weighed.missing[~recorded]).aurpc,
            "problems": Curve.of(first.totals(hidden) > 0, weighed.lacking[0]).aurpc,
        }
    return {name: float(value) for name, value in figures.items()}


def trial(engine: Engine, damage: str, draw: int, execution: Execution) -> dict[str, dict[str, Figures]]:
    """The steps of `suggest`, for each learner and with one more component at a time."""
    examples = engine.task.examples
    candidates = gather(engine.with_examples(replace(examples, labels=damaged(examples, damage, draw))), 0)
    assert np.array_equal(candidates.examples.rows, examples.rows)
    others = [clauses_against_links(candidates, execution), UsualNumber(candidates), Nearness(candidates)]
    results = {}
    for method in LEARNERS:
        clauses = clauses_for_links(method, METHODS[method](), candidates, execution)
        results[method] = {
            step: judge(candidates, estimate_confidences(candidates, [clauses, *others[:count]]), examples.labels)
            for count, step in enumerate(STEPS)
        }
    return results


def table(trials: dict[tuple[str, str], list], steps: tuple[str, ...], columns: list[tuple[str, str]]) -> str:
    def cell(task: str, method: str, step: str, damage: str, figure: str) -> str:
        values = [one[method][step][figure] for one in trials[task, damage]]
        return f"{np.mean(values):.3g}" + (
            f" ({min(values):.2g} to {max(values):.2g})" if len(steps) == 1 < len(values) else ""
        )

    rows = [(task, method, step) for task in TASKS for method in LEARNERS for step in steps]
    header = ["task", "method", "components", *(f"{damage}: {figure}" for damage, figure in columns)]
    return markdown(header, [[*row, *(cell(*row, *column) for column in columns)] for row in rows])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("results_file", metavar="RESULTS.json", type=click.Path(path_type=Path))
@click.option("--jobs", default=1)
def main(data: Path, results_file: Path, jobs: int) -> None:
    results, execution = Results(results_file), Execution(Threads(jobs), jobs)
    engines = {task: open_task(data, task) for task in TASKS}
    trials = {
        (task, damage): [
            results.get(f"{task} {damage} {draw}", partial(trial, engines[task], damage, draw, execution))
            for draw in range(DRAWS if share else 1)
        ]
        for damage, share in DAMAGE.items()
        for task in TASKS
    }
    lifts = [("random", "lift"), ("swapped", "lift")]
    shown = [("random", "shown"), ("swapped", "shown")]
    counts = ["entities", "lacking", "lacking 0.3", "links", "doubted", "doubted 0.3"]
    for steps, columns in (
        (STEPS[-1:], [("hidden", "top three"), ("hidden", "best top three"), *lifts, *shown]),
        (STEPS, [("hidden", "top three"), ("hidden", "solutions"), ("hidden", "problems"), *lifts]),
        (STEPS[-1:], [("none", figure) for figure in counts]),
    ):
        click.echo(table(trials, steps, columns) + "\n")


if __name__ == "__main__":
    main()
