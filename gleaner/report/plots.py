"""Figures for papers: recall-precision and ROC curves, the clauses of a search, and reliability diagrams."""

import textwrap
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from gleaner.errors import InputError
from gleaner.metrics.calibration import reliability
from gleaner.metrics.confusion import Classification
from gleaner.metrics.curves import Curve, Floats
from gleaner.metrics.intervals import mean_interval
from gleaner.metrics.ranking import Ranking
from gleaner.metrics.residuals import Residuals
from gleaner.support.files import replacing
from gleaner.support.wording import counted, quantity_text


class _Key(NamedTuple):
    """One entry of a figure's legend."""

    sample: Artist
    label: str


_Methods = dict[str, list[Curve]]  # Each method has one curve per fold.

# Dates are left out, so that the same curves give the same file.
METADATA: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# Okabe and Ito's colours, which colour-blind readers tell apart. The dashes do the same in a grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", (0, (4, 1.2)), (0, (5, 1, 1, 1)), (0, (1, 0.8)))
GUIDE_COLOUR = "#555555"
BACKGROUND_COLOUR = "#d4d4d4"
STYLE: dict = {
    "font.size": 10,
    "legend.fontsize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "pdf.fonttype": 42,  # This means TrueType. Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": "gleaner",  # Identifiers are then the same in every run.
}
PANEL_INCHES = 4.6
TITLE_COLUMNS = 50  # So many characters fit above one panel.
LEGEND_ROW_INCHES = 0.2
_CLASS_COLUMNS = 20  # Longer names of classes would squeeze the panel.
# Curves are read off at these points, so a file's size does not grow with the examples.
GRID = np.linspace(0, 1, 1001)
_INSIDE_GRID = GRID.clip(1e-12, 1 - 1e-12)  # A curve may be vertical at its ends, so it is read just inside them.


def plot_curves(rankings: dict[str, Ranking], path: Path, **options: Any) -> None:
    """Draws the rankings' curves and saves them. The options are those of `draw_folds`."""
    save(lambda: draw_curves(rankings, **options), path)


def save(draw: Callable[[], Figure], path: Path) -> None:
    """Draws a figure and saves it as PNG, SVG or PDF, by the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix not in METADATA:
        raise InputError(f"{path}: cannot tell the figure's format. End the name in .png, .svg or .pdf.")
    with matplotlib.rc_context(STYLE), replacing(path) as scratch:
        draw().savefig(scratch, format=suffix[1:], dpi=200, bbox_inches="tight", metadata=METADATA[suffix])


def draw_curves(rankings: dict[str, Ranking], **options: Any) -> Figure:
    """Quantities and classes have no curves, so their predictions are drawn against the truth."""
    for kind, predicted, draw in (
        (Residuals, "a quantity", draw_predictions),
        (Classification, "classes", draw_confusion),
    ):
        if all(isinstance(ranking, kind) for ranking in rankings.values()):
            if any(wanted for name, wanted in options.items() if name != "title"):
                raise InputError(
                    f"these scores predict {predicted}, so they have no curves to add to. Give only a title."
                )
            return draw(rankings, options.get("title"))
    return draw_folds({name: ranking.curves() for name, ranking in rankings.items()}, **options)


@matplotlib.rc_context(STYLE)
def draw_folds(
    methods: _Methods,
    *,
    roc: bool = False,
    title: str | None = None,
    intervals: bool = False,
    achievable: bool = False,
) -> Figure:
    """Draws each method's mean curve in bold, over the thin curves of its folds.

    `intervals` draws a band in place of the folds, `roc` adds a panel of ROC space, and `achievable` adds each
    method's achievable curve.
    """
    if roc:
        _require_negatives(methods)
    if achievable:
        methods = _with_achievable_curves(methods)
    panel_count = 2 if roc else 1
    figure = _new_figure(panel_count, legend_rows=len(methods) + 3)
    panels = figure.subplots(1, panel_count, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    _draw_recall_precision(panels[0], methods, intervals)
    if roc:
        _draw_roc(panels[1], methods, intervals)
    _add_title(figure, title)
    return figure


@matplotlib.rc_context(STYLE)
def draw_clauses(counts: NDArray[np.int64], positives: int, bins: int, title: str | None = None) -> Figure:
    """Draws clauses as points in recall-precision space, and marks the best in each bin of recall.

    `counts` has a row per clause, with the numbers of positives and of negatives that it covers.
    """
    true_positives, false_positives = counts.T
    recall = true_positives / positives
    precision = true_positives / np.maximum(true_positives + false_positives, 1)
    bin_numbers = np.minimum(true_positives * bins // positives, bins - 1)
    best_first = np.argsort(-recall * precision, kind="stable")
    _, first_of_each_bin = np.unique(bin_numbers[best_first], return_index=True)
    best = best_first[first_of_each_bin]

    figure = _new_figure(1, legend_rows=3)
    axes = figure.subplots()
    edges = [axes.axvline(edge / bins, color=BACKGROUND_COLOUR, lw=0.7, zorder=0) for edge in range(1, bins + 1)]
    [all_points] = axes.plot(
        recall, precision, ".", color=COLOURS[0], ms=2.5, mew=0, alpha=0.5, rasterized=True, clip_on=False
    )
    [best_points] = axes.plot(recall[best], precision[best], "o", color=COLOURS[1], mec="white", ms=7, clip_on=False)
    legend = [
        _Key(all_points, "scored clauses"),
        _Key(best_points, "the best of a bin, by precision times recall"),
        _Key(edges[0], "bins"),
    ]
    _label(axes, f"Recall, of {counted(positives, 'positive')}", "Precision", legend)
    _add_title(figure, title)
    return figure


@matplotlib.rc_context(STYLE)
def draw_reliability(rankings: dict[str, Ranking], title: str | None = None) -> Figure:
    """Draws the share of positives among the examples that were given each probability.

    The scores of the rankings must be probabilities.
    """
    figure = _new_figure(1, legend_rows=len(rankings) + 2)
    axes = figure.subplots()
    legend = []
    for (name, ranking), style in zip(rankings.items(), _line_styles(), strict=False):
        predicted, observed, low, high = np.transpose(reliability(ranking.labels, ranking.scores, ranking.weights))
        axes.vlines(predicted, low, high, color=style["color"], lw=1, alpha=0.6, clip_on=False)
        [line] = axes.plot(predicted, observed, marker="o", ms=5, lw=1.5, clip_on=False, **style)
        legend.append(_Key(line, name))
    legend.append(_Key(_draw_diagonal(axes), "perfectly calibrated"))
    legend.append(_Key(Line2D([], [], marker="|", ms=12, ls="", color=GUIDE_COLOUR), "90% interval"))
    _label(axes, "Probability given", "Share that is positive", legend)
    _add_title(figure, title)
    return figure


@matplotlib.rc_context(STYLE)
def draw_predictions(rankings: dict[str, Ranking], title: str | None = None) -> Figure:
    """Draws the predictions of a quantity against its true values."""
    figure = _new_figure(1, legend_rows=len(rankings) + 1)
    axes = figure.subplots()
    legend = []
    for (name, ranking), colour in zip(rankings.items(), cycle(COLOURS), strict=False):
        opacity = float(np.clip(10 / len(ranking.scores) ** 0.5, 0.05, 1))  # so that a crowd shows its density
        axes.plot(ranking.labels, ranking.scores, "o", ms=3, mew=0, color=colour, alpha=opacity, rasterized=True)
        label = f"{name}: mean absolute error {quantity_text(ranking.summary()['mae'])}"
        legend.append(_Key(Line2D([], [], marker="o", ls="", color=colour), label))
    ends = (*axes.get_xlim(), *axes.get_ylim())
    limits = min(ends), max(ends)
    [diagonal] = axes.plot(limits, limits, ls=":", lw=1, color=GUIDE_COLOUR)
    _label(axes, "True value", "Prediction", [*legend, _Key(diagonal, "no error")])
    axes.set(xlim=limits, ylim=limits)
    _add_title(figure, title)
    return figure


@matplotlib.rc_context(STYLE)
def draw_confusion(rankings: dict[str, Ranking], title: str | None = None) -> Figure:
    """Draws how many examples of each true class were predicted as each class. The shade is their share of the row."""
    figure = _new_figure(len(rankings), legend_rows=1)
    for axes, (name, ranking) in zip(
        figure.subplots(1, len(rankings), squeeze=False)[0], rankings.items(), strict=True
    ):
        summary = ranking.summary()
        counts = np.array(summary["confusion"])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        size = min(10, 80 / len(counts))  # so that the numbers fit their cells
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, size=size)
        classes = [
            text if len(text) <= _CLASS_COLUMNS else f"{text[: _CLASS_COLUMNS - 1]}…" for text in summary["classes"]
        ]
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(classes)), classes)
        axes.set(xlabel=f"Class that {name} predicts, with accuracy {summary['accuracy']:.3f}", ylabel="True class")
    _add_title(figure, title)
    return figure


def _require_negatives(methods: _Methods) -> None:
    for name, curves in methods.items():
        if not all(curve.negatives for curve in curves):
            raise InputError(f"{name}: a fold has no negative examples, so it has no ROC curve. Plot without --roc.")


def _with_achievable_curves(methods: _Methods) -> _Methods:
    extended = {}
    for name, curves in methods.items():
        extended[name] = curves
        if len(curves) == 1:
            extended[f"{name}, convex hull of these same examples"] = [curves[0].hull()]
        else:
            extended[f"{name}, achievable"] = [_achievable(curve, curves) for curve in curves]
    return extended


def _achievable(fold: Curve, folds: list[Curve]) -> Curve:
    """The fold's curve at the corners of the other folds' ROC convex hull, so that it chooses no threshold itself."""
    others = [other for other in folds if other is not fold]
    return fold.at(Curve.pooled(others).hull().thresholds)


def _draw_recall_precision(axes: Axes, methods: _Methods, intervals: bool) -> None:
    _draw_equal_f1(axes)
    legend = []
    for (name, curves), style in zip(methods.items(), _line_styles(), strict=False):
        line = _draw_mean(axes, [curve.interpolated() for curve in curves], style, len(methods), intervals)
        _mark_best_f1(axes, line)
        legend.append(_Key(line, f"{name}: AURPC {_mean_and_deviation([curve.aurpc for curve in curves])}"))
    legend += _draw_baselines(axes, methods)
    legend.append(_Key(Line2D([], [], marker="o", ls="", color=GUIDE_COLOUR), "best F1"))
    _label(axes, "Recall", "Precision", legend + _keys_for_folds(methods, intervals))


def _mark_best_f1(axes: Axes, line: Line2D) -> None:
    recall, precision = np.asarray(line.get_xydata()).T
    best = np.argmax(recall * precision / (recall + precision))
    axes.plot(recall[best], precision[best], "o", color=line.get_color(), mec="white", ms=8, zorder=4, clip_on=False)


def _draw_baselines(axes: Axes, methods: _Methods) -> list[_Key]:
    """Draws the precision of chance, and shades the region below the worst possible curve."""
    # Rankings of different examples have different chances. Each that is printed differently gets a line.
    chances = [fmean(curve.chance for curve in curves) for curves in methods.values()]
    by_text = {f"{chance:.2g}": chance for chance in chances}
    lines = [axes.axhline(chance, color=GUIDE_COLOUR, ls=":", lw=1.2, clip_on=False) for chance in by_text.values()]
    # The worst ranking puts every negative first.
    share_positive = min(by_text.values())
    share_called = 1 - share_positive + share_positive * GRID
    worst_precision = share_positive * GRID / np.maximum(share_called, 1e-12)
    region = axes.fill_between(GRID, worst_precision, color=BACKGROUND_COLOUR, lw=0)
    least_area = min(fmean(curve.least_area for curve in curves) for curves in methods.values())
    return [_Key(lines[0], f"chance: {', '.join(by_text)}"), _Key(region, f"least possible area: {least_area:.2g}")]


def _draw_equal_f1(axes: Axes) -> None:
    for f1 in (0.2, 0.4, 0.6, 0.8):
        recall = np.geomspace(f1 / (2 - f1), 1, 100)  # It starts where the precision is 1.
        precision = f1 * recall / (2 * recall - f1)
        axes.plot(recall, precision, color=BACKGROUND_COLOUR, lw=0.7, zorder=0)
        axes.text(1.015, precision[-1], f"F1 {f1}", color="#777777", fontsize=7.5, va="center")


def _draw_roc(axes: Axes, methods: _Methods, intervals: bool) -> None:
    legend = []
    for (name, curves), style in zip(methods.items(), _line_styles(), strict=False):
        line = _draw_mean(axes, [curve.roc() for curve in curves], style, len(methods), intervals)
        area = _mean_and_deviation([curve.roc_area for curve in curves], decimals=3)
        legend.append(_Key(line, f"{name}: ROC area {area}"))
    legend.append(_Key(_draw_diagonal(axes), "chance: 0.5"))
    _label(axes, "False positive rate", "Recall (true positive rate)", legend + _keys_for_folds(methods, intervals))


def _draw_diagonal(axes: Axes) -> Line2D:
    [line] = axes.plot([0, 1], [0, 1], color=GUIDE_COLOUR, ls=":", lw=1.2)
    return line


def _line_styles() -> Iterator[dict[str, Any]]:
    """An endless supply. There are seven colours and four dashes, so the first 28 styles all differ."""
    return ({"color": colour, "ls": dashes} for colour, dashes in zip(cycle(COLOURS), cycle(DASHES)))


def _draw_mean(
    axes: Axes, folds: list[tuple[Floats, Floats]], style: dict[str, Any], method_count: int, intervals: bool
) -> Line2D:
    """Draws the folds, and returns the line of their mean height, whose area is the mean of their areas."""
    # The exact ends of each curve are added to the heights that are read off inside them.
    positions = np.concatenate(([0], GRID, [1]))
    heights = [np.concatenate((y[:1], np.interp(_INSIDE_GRID, x, y), y[-1:])) for x, y in folds]
    if len(folds) > 1 and intervals:
        low, high = np.clip([mean_interval(column) for column in np.transpose(heights)], 0, 1).T
        axes.fill_between(positions, low, high, color=style["color"], alpha=0.15, lw=0)
    elif len(folds) > 1:
        opacity = 0.45 / method_count**0.6  # The folds of many methods would hide the means.
        for fold_heights in heights:
            axes.plot(positions, fold_heights, color=style["color"], lw=0.6, alpha=opacity, clip_on=False)
    [mean] = axes.plot(positions, np.mean(heights, axis=0), lw=2, zorder=3, clip_on=False, **style)
    return mean


def _mean_and_deviation(areas: list[float], decimals: int = 2) -> str:
    mean = fmean(areas)
    if mean < 0.1:  # Two decimals would leave only one digit.
        decimals = max(decimals, 3)
    if len(areas) == 1:
        return f"{mean:.{decimals}f}"
    return f"{mean:.{decimals}f} ± {stdev(areas):.{decimals}f}"


def _keys_for_folds(methods: _Methods, intervals: bool) -> list[_Key]:
    if all(len(curves) == 1 for curves in methods.values()):
        return []
    if intervals:
        return [_Key(Patch(color=GUIDE_COLOUR, alpha=0.15, lw=0), "95% interval (± is the folds' standard deviation)")]
    return [_Key(Line2D([], [], color=GUIDE_COLOUR, lw=0.6), "single folds (± is their standard deviation)")]


def _new_figure(panel_count: int, legend_rows: int) -> Figure:
    width = PANEL_INCHES * panel_count
    height = PANEL_INCHES + LEGEND_ROW_INCHES * legend_rows
    return Figure(figsize=(width, height), layout="constrained")


def _add_title(figure: Figure, title: str | None) -> None:
    if title:
        figure.suptitle(textwrap.fill(title, TITLE_COLUMNS * len(figure.axes)))


def _label(axes: Axes, x_label: str, y_label: str, legend: list[_Key]) -> None:
    """Labels the axes, and puts the legend below them, where it hides no curve."""
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, 1), ylim=(0, 1), aspect="equal", anchor="N")
    axes.spines[["left", "bottom"]].set_position(("outward", 5))
    box = axes.legend(
        [key.sample for key in legend],
        [""] * len(legend),
        loc="upper left",
        bbox_to_anchor=(0, -0.18),
        borderaxespad=0,
        handlelength=2.8,
        frameon=False,
    )
    # The labels are set afterwards, because older versions of matplotlib drop one that starts with an underscore.
    for text, key in zip(box.get_texts(), legend, strict=True):
        text.set_text(key.label)
