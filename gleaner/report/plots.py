"""Recall-precision and ROC figures for papers."""

import textwrap
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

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
from gleaner.metrics.curves import Curve, Floats
from gleaner.metrics.intervals import mean_interval
from gleaner.metrics.ranking import Ranking
from gleaner.support.files import replacing
from gleaner.support.wording import counted

Legend = list[tuple[Artist, str]]

# Dates are left out, so that the same curves give the same file.
METADATA: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# Okabe and Ito's colours, which colour-blind readers tell apart. The dashes do the same in a grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", (0, (4, 1.2)), (0, (5, 1, 1, 1)), (0, (1, 0.8)))
GUIDE_COLOUR = "#555555"
STYLE: dict = {
    "font.size": 10,
    "legend.fontsize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "gleaner",
}
PANEL_INCHES = 4.6
TITLE_COLUMNS = 50
LEGEND_ROW_INCHES = 0.2
# Curves are read off at these points, so a file's size does not grow with the examples.
GRID = np.linspace(0, 1, 1001)


def plot_curves(rankings: dict[str, Ranking], path: Path, **options: Any) -> None:
    save(lambda: draw_curves(rankings, **options), path)


def save(draw: Callable[[], Figure], path: Path) -> None:
    """Save a figure as PNG, SVG or PDF, by the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix not in METADATA:
        raise InputError(f"{path}: cannot tell the figure's format. End the name in .png, .svg or .pdf.")
    with matplotlib.rc_context(STYLE), replacing(path) as scratch:
        draw().savefig(scratch, format=suffix[1:], dpi=200, bbox_inches="tight", metadata=METADATA[suffix])


def draw_curves(rankings: dict[str, Ranking], **options: Any) -> Figure:
    return draw_folds({name: ranking.curves() for name, ranking in rankings.items()}, **options)


@matplotlib.rc_context(STYLE)
def draw_folds(
    methods: dict[str, list[Curve]],
    *,
    roc: bool = False,
    title: str | None = None,
    intervals: bool = False,
    achievable: bool = False,
) -> Figure:
    """Each method's mean curve in bold over its folds' thin ones or their interval, and ROC space if asked."""
    if roc:
        _require_negatives(methods)
    if achievable:
        methods = {
            key: value for name, curves in methods.items() for key, value in ((name, curves), _hull(name, curves))
        }
    size = (PANEL_INCHES * (1 + roc), PANEL_INCHES + LEGEND_ROW_INCHES * (len(methods) + 3))
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, 1 + roc, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    _draw_recall_precision(panels[0], methods, intervals)
    if roc:
        _draw_roc(panels[1], methods, intervals)
    if title:
        figure.suptitle(textwrap.fill(title, TITLE_COLUMNS * len(panels)))
    return figure


def _hull(name: str, curves: list[Curve]) -> tuple[str, list[Curve]]:
    """A fold's thresholds are the corners of the other folds' ROC convex hull, so that it chooses nothing itself."""
    if len(curves) == 1:
        return f"{name}, convex hull of these same examples", [curves[0].hull()]
    others = ([other for other in curves if other is not curve] for curve in curves)
    return f"{name}, achievable", [
        c.at(Curve.pooled(rest).hull().thresholds) for c, rest in zip(curves, others, strict=True)
    ]


@matplotlib.rc_context(STYLE)
def draw_clauses(counts: NDArray[np.int64], positives: int, bins: int, title: str | None = None) -> Figure:
    """Clauses as points in recall-precision space, with the best of each bin of recall."""
    figure = Figure(figsize=(PANEL_INCHES, PANEL_INCHES + 3 * LEGEND_ROW_INCHES), layout="constrained")
    axes = figure.subplots()
    recall, precision = counts[:, 0] / positives, counts[:, 0] / np.maximum(counts.sum(axis=1), 1)
    edges = [axes.axvline(edge / bins, color="#d4d4d4", lw=0.7, zorder=0) for edge in range(1, bins + 1)]
    [cloud] = axes.plot(
        recall, precision, ".", color=COLOURS[0], ms=2.5, mew=0, alpha=0.5, rasterized=True, clip_on=False
    )
    order = np.argsort(-recall * precision, kind="stable")
    best = order[np.unique(np.minimum(counts[order, 0] * bins // positives, bins - 1), return_index=True)[1]]
    [kept] = axes.plot(recall[best], precision[best], "o", color=COLOURS[1], mec="white", ms=7, clip_on=False)
    legend: Legend = [
        (cloud, "scored clauses"),
        (kept, "the best of a bin, by precision times recall"),
        (edges[0], "bins"),
    ]
    _finish(axes, f"Recall, of {counted(positives, 'positive')}", "Precision", legend)
    if title:
        figure.suptitle(textwrap.fill(title, TITLE_COLUMNS))
    return figure


@matplotlib.rc_context(STYLE)
def draw_reliability(promised: dict[str, Ranking], title: str | None = None) -> Figure:
    """The share of positives among the examples that were given each probability. Scores are probabilities."""
    figure = Figure(
        figsize=(PANEL_INCHES, PANEL_INCHES + LEGEND_ROW_INCHES * (len(promised) + 2)), layout="constrained"
    )
    axes, legend = figure.subplots(), Legend()
    for (name, ranking), style in zip(promised.items(), _styles(len(promised)), strict=True):
        given, found, low, high = np.transpose(reliability(ranking.labels, ranking.scores, ranking.weights))
        axes.vlines(given, low, high, color=style["color"], lw=1, alpha=0.6, clip_on=False)
        legend.append((axes.plot(given, found, marker="o", ms=5, lw=1.5, clip_on=False, **style)[0], name))
    legend.append((axes.plot([0, 1], [0, 1], color=GUIDE_COLOUR, ls=":", lw=1.2)[0], "as promised"))
    legend.append((Line2D([], [], marker="|", ms=12, ls="", color=GUIDE_COLOUR), "90% interval"))
    _finish(axes, "Probability given", "Share that is positive", legend)
    if title:
        figure.suptitle(textwrap.fill(title, TITLE_COLUMNS))
    return figure


def _require_negatives(methods: dict[str, list[Curve]]) -> None:
    for name, curves in methods.items():
        if not all(curve.negatives for curve in curves):
            raise InputError(f"{name}: a fold has no negative examples, so it has no ROC curve. Plot without --roc.")


def _draw_recall_precision(axes: Axes, methods: dict[str, list[Curve]], intervals: bool) -> None:
    _draw_equal_f1(axes)
    legend: Legend = []
    for (name, curves), style in zip(methods.items(), _styles(len(methods)), strict=True):
        line = _draw_mean(axes, [curve.interpolated() for curve in curves], style, len(methods), intervals)
        recall, precision = np.asarray(line.get_xydata()).T
        best = np.argmax(recall * precision / (recall + precision))
        axes.plot(recall[best], precision[best], "o", color=style["color"], mec="white", ms=8, zorder=4, clip_on=False)
        legend.append((line, f"{name}: AURPC {_mean_and_spread([curve.aurpc for curve in curves])}"))

    # Rankings of different examples have different chances, and each gets its line.
    chances = {f"{share:.2g}": share for share in (fmean(c.chance for c in curves) for curves in methods.values())}
    lines = [axes.axhline(share, color=GUIDE_COLOUR, ls=":", lw=1.2, clip_on=False) for share in chances.values()]
    legend.append((lines[0], f"chance: {', '.join(chances)}"))
    share = min(chances.values())
    worst = share * GRID / np.maximum(1 - share + share * GRID, 1e-12)
    least = min(fmean(curve.least_area for curve in curves) for curves in methods.values())
    legend.append((axes.fill_between(GRID, worst, color="#d4d4d4", lw=0), f"least possible area: {least:.2g}"))
    legend.append((Line2D([], [], marker="o", ls="", color=GUIDE_COLOUR), "best F1"))
    _finish(axes, "Recall", "Precision", legend + _about_folds(methods, intervals))


def _draw_roc(axes: Axes, methods: dict[str, list[Curve]], intervals: bool) -> None:
    legend: Legend = []
    for (name, curves), style in zip(methods.items(), _styles(len(methods)), strict=True):
        line = _draw_mean(axes, [curve.roc() for curve in curves], style, len(methods), intervals)
        legend.append((line, f"{name}: ROC area {_mean_and_spread([curve.roc_area for curve in curves], digits=3)}"))
    legend.append((axes.plot([0, 1], [0, 1], color=GUIDE_COLOUR, ls=":", lw=1.2)[0], "chance: 0.5"))
    _finish(axes, "False positive rate", "Recall (true positive rate)", legend + _about_folds(methods, intervals))


def _styles(count: int) -> list[dict]:
    return [{"color": colour, "ls": dash} for _, colour, dash in zip(range(count), cycle(COLOURS), cycle(DASHES))]


def _draw_mean(axes: Axes, folds: list[tuple[Floats, Floats]], style: dict, methods: int, intervals: bool) -> Line2D:
    """Draw each fold, and the mean of their heights, whose area is the mean of their areas."""
    # The grid goes a hair inside the ends, where a curve may be vertical, and the ends are added exactly.
    inside = GRID.clip(1e-12, 1 - 1e-12)
    heights = [np.concatenate((y[:1], np.interp(inside, x, y), y[-1:])) for x, y in folds]
    across = np.concatenate(([0], GRID, [1]))
    if len(folds) > 1 and intervals:
        low, high = np.clip([mean_interval(column) for column in np.transpose(heights)], 0, 1).T
        axes.fill_between(across, low, high, color=style["color"], alpha=0.15, lw=0)
    elif len(folds) > 1:
        for height in heights:
            axes.plot(across, height, color=style["color"], lw=0.6, alpha=0.45 / methods**0.6, clip_on=False)
    return axes.plot(across, np.mean(heights, axis=0), lw=2, zorder=3, clip_on=False, **style)[0]


def _draw_equal_f1(axes: Axes) -> None:
    for f1 in (0.2, 0.4, 0.6, 0.8):
        recall = np.geomspace(f1 / (2 - f1), 1, 100)
        precision = f1 * recall / (2 * recall - f1)
        axes.plot(recall, precision, color="#d4d4d4", lw=0.7, zorder=0)
        axes.text(1.015, precision[-1], f"F1 {f1}", color="#777777", fontsize=7.5, va="center")


def _mean_and_spread(areas: list[float], digits: int = 2) -> str:
    mean = fmean(areas)
    digits = max(digits, 3 if mean < 0.1 else 2)
    return f"{mean:.{digits}f}" + (f" ± {stdev(areas):.{digits}f}" if len(areas) > 1 else "")


def _about_folds(methods: dict[str, list[Curve]], intervals: bool) -> Legend:
    if all(len(curves) == 1 for curves in methods.values()):
        return []
    if intervals:
        return [(Patch(color=GUIDE_COLOUR, alpha=0.15, lw=0), "95% interval (± is the folds' standard deviation)")]
    return [(Line2D([], [], color=GUIDE_COLOUR, lw=0.6), "single folds (± is their standard deviation)")]


def _finish(axes: Axes, x: str, y: str, legend: Legend) -> None:
    """Label the axes, and put the legend below them, where it hides no curve."""
    axes.set(xlabel=x, ylabel=y, xlim=(0, 1), ylim=(0, 1), aspect="equal", anchor="N")
    axes.spines[["left", "bottom"]].set_position(("outward", 5))
    box = axes.legend(
        [line for line, _ in legend],
        [""] * len(legend),
        loc="upper left",
        bbox_to_anchor=(0, -0.18),
        borderaxespad=0,
        handlelength=2.8,
        frameon=False,
    )
    for text, (_, label) in zip(box.get_texts(), legend, strict=True):
        text.set_text(label)  # set afterwards, since older matplotlib drops a label that starts with an underscore
