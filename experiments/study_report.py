"""The study's figures and tables, from its saved results."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from measure import markdown

from gleaner.metrics.intervals import paired_difference
from gleaner.metrics.ranking import Ranking
from gleaner.report.plots import COLOURS, STYLE, plot_curves

Row = dict[str, Any]


@dataclass
class TaskResults:
    known: dict[str, Any]
    name: str
    folds: tuple[int, ...]
    slides_minacc: float

    def parts(self, fold: int, prefix: str) -> dict[str, Any]:
        start = f"{self.name}|{fold}|{prefix}"
        return {key.removeprefix(start): value for key, value in self.known.items() if key.startswith(start)}

    def minacc(self, fold: int, tuned: bool) -> float:
        return self.parts(fold, "minacc")[""] if tuned else self.slides_minacc

    def gleaner(self, fold: int) -> list[Row]:
        return [row for rows in self.parts(fold, "gleaner|").values() for row in rows]

    def ensemble(self, tuned: bool) -> Callable[[int], list[Row]]:
        return lambda fold: self.parts(fold, "ensemble|")[str(self.minacc(fold, tuned))]

    def weighted(self, tuned: bool, at_comparison: bool = False) -> Callable[[int], list[Row]]:
        return lambda fold: [
            row
            for row in self.parts(fold, "weighted")[""]
            if row["minacc"] == self.minacc(fold, tuned) and ("curve" in row) == at_comparison
        ]

    def over_folds(self, rows: Callable[[int], list[Row]], *keys: str) -> dict[tuple, list[Row]]:
        groups = defaultdict(list)
        for row in (row for fold in self.folds for row in rows(fold)):
            groups[tuple(row[key] for key in keys)].append(row)
        return groups

    def by_cost(self) -> dict[str, list[tuple[float, float, str]]]:
        """Per method, each setting's mean cost and AURPC."""
        methods = {"Gleaner": (self.gleaner, "{} seeds of {:,}", "seeds", "clauses")}
        for tuned, note in ((False, f"minacc {self.slides_minacc}"), (True, "tuned minacc")):
            methods[f"ensemble, {note}"] = self.ensemble(tuned), "{} theories of at most {}", "theories", "size"
            methods[f"weighting, {note}"] = self.weighted(tuned), "{}, at most {} clauses", "weighting", "size"
        return {
            method: sorted(
                (mean(group, "cost"), mean(group, "aurpc"), label.format(*setting))
                for setting, group in self.over_folds(rows, *keys).items()
                if keys[0] != "weighting" or setting[0] == "precision"
            )
            for method, (rows, label, *keys) in methods.items()
        }


def mean(rows: Iterable[Row], key: str) -> float:
    return fmean(row[key] for row in rows)


def draw_costs(axes: Axes, task: TaskResults) -> None:
    for (method, points), colour, marker in zip(task.by_cost().items(), COLOURS, "osD^v", strict=False):
        costs, areas, _ = zip(*points, strict=True)
        axes.plot(costs, areas, marker, color=colour, ms=4.5, label=method)
        axes.plot(costs, np.maximum.accumulate(areas), color=colour, lw=1, alpha=0.5)
    axes.set(xscale="log", xlabel="Clauses scored per fold")


def draw_sizes(axes: Axes, task: TaskResults) -> None:
    colours = iter(COLOURS)
    for tuned in (False, True):
        groups = task.over_folds(task.ensemble(tuned), "theories", "size")
        for count in sorted({count for count, _ in groups}):
            line = [(mean(rows, "reached"), mean(rows, "aurpc")) for (k, _), rows in groups.items() if k == count]
            label = f"{count} theories, {'tuned minacc' if tuned else f'minacc {task.slides_minacc}'}"
            axes.plot(
                *zip(*line, strict=True), "o-" if tuned else "s--", ms=4, color=next(colours, "grey"), label=label
            )
    axes.set(xlabel="Clauses per theory, as reached within the cap")


def save_panels(tasks: list[TaskResults], draw: Callable[[Axes, TaskResults], None], path: Path) -> None:
    with matplotlib.rc_context(STYLE | {"text.parse_math": True}):
        figure = Figure(figsize=(4.8 * len(tasks), 4.4), layout="constrained")
        for axes, task in zip(figure.subplots(1, len(tasks), squeeze=False)[0], tasks, strict=True):
            draw(axes, task)
            axes.set(title=task.name, ylabel="Mean AURPC", ylim=(0, 0.5))
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
        figure.savefig(path, dpi=120)


def save_curves(task: TaskResults, cost: int, path: Path) -> None:
    """The last fold. Of the settings within the cost, each method has the one that is best on the tuning examples."""
    fold, rankings = task.folds[-1], {}
    weighted = [row for row in task.weighted(True, True)(fold) if row["weighting"] == "precision"]
    for method, rows in (
        ("Gleaner", task.gleaner(fold)),
        ("ensemble", task.ensemble(True)(fold)),
        ("weighting", weighted),
    ):
        if rows := [row for row in rows if "curve" in row and row["cost"] <= cost]:
            positives, negatives = max(rows, key=lambda row: row["tuning"])["curve"]
            labels = np.repeat([True, False], len(positives))
            scores, weights = np.tile(-np.arange(len(positives)), 2), np.array(positives + negatives)
            rankings[method] = Ranking(labels, scores, np.ones(len(labels), int), weights)
    plot_curves(rankings, path, roc=True, title=f"{task.name}, fold {fold}, at most {cost:,} clauses")


def cost_table(task: TaskResults) -> str:
    rows: list[list[object]] = []
    for method, points in task.by_cost().items():
        for cost, area, setting in dict.fromkeys([points[0], max(points, key=lambda point: point[1])]):
            rows.append([method, setting, f"{cost:,.0f}", f"{area:.3f}"])
    return markdown([f"{task.name}: the cheapest and the best", "setting", "clauses scored", "AURPC"], rows)


def weighting_table(tasks: list[TaskResults]) -> str:
    columns: dict[str, dict[str, float]] = {}
    for task in tasks:
        for tuned in (False, True):
            groups = task.over_folds(task.weighted(tuned), "weighting", "size")
            largest = {weighting: rows for (weighting, _), rows in sorted(groups.items(), key=lambda item: item[0][1])}
            reached = mean(largest["count"], "reached")
            title = f"{task.name}, minacc {'tuned' if tuned else task.slides_minacc} ({reached:.0f} clauses)"
            columns[title] = {weighting: mean(rows, "aurpc") for weighting, rows in largest.items()}
    names = next(iter(columns.values()))
    return markdown(["weighting", *columns], [[name, *(f"{c[name]:.3f}" for c in columns.values())] for name in names])


def extension_table(task: TaskResults) -> str:
    runs: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for fold in task.folds:
        for key, row in task.parts(fold, "extension|").items():
            name, state = key.split("|")
            runs[name][state].append(row)
    base, rows = runs.pop("none"), []
    for name, states in runs.items():
        cells = []
        for key in ("aurpc", "high"):
            gains = [mean(states[state], key) - mean(base[state], key) for state in states]
            cells.append(f"{fmean(gains):+.3f} ± {stdev(gains):.3f}")
        by_fold = ([mean(fold, "aurpc") for fold in zip(*side.values(), strict=True)] for side in (states, base))
        rows.append(
            [f"`{name}`" if name.startswith("-") else name, *cells, f"{paired_difference(*by_fold).p_value:.3f}"]
        )
    every = [row for rows_of_state in base.values() for row in rows_of_state]
    rows.insert(0, ["the slides' algorithm", f"{mean(every, 'aurpc'):.3f}", f"{mean(every, 'high'):.3f}", ""])
    return markdown([task.name, "AURPC", "area above recall 0.6", "p, paired over folds"], rows)


def report(known: dict[str, Any], names: list[str], folds: tuple[int, ...], cost: int, minacc: float, out: Path) -> str:
    tasks = [TaskResults(known, name, folds, minacc) for name in names]
    save_panels(tasks, draw_costs, out / "aurpc-clauses.png")
    save_panels(tasks, draw_sizes, out / "theory-size.png")
    for task in tasks:
        save_curves(task, cost, out / f"curves-{task.name.lower()}.png")
    chosen = [f"{task.name}: tuned minacc per fold is {[task.minacc(fold, True) for fold in folds]}" for task in tasks]
    text = "\n\n".join([*map(cost_table, tasks), *chosen, weighting_table(tasks), *map(extension_table, tasks)]) + "\n"
    (out / "tables.md").write_text(text, encoding="utf-8")
    return text
