import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from gleaner.errors import InputError
from gleaner.metrics.ranking import Ranking
from gleaner.report.plots import draw_curves, plot_curves

# Fold 1 is perfect and fold 2 is tied: AURPC 1 and 0.5.
TWO_FOLDS = Ranking(np.array([1, 0, 1, 0]), np.array([1, 0, 5, 5]), np.array([1, 1, 2, 2]))


def noisy_ranking(rows):
    random = np.random.default_rng(0)
    labels = random.random(rows) < 0.05
    return Ranking(labels, random.normal(2.0 * labels), random.integers(1, 6, rows))


def texts_of(svg):
    return [text.text for text in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def bold_line(axes):
    return max(axes.lines, key=lambda line: line.get_linewidth())


@pytest.mark.parametrize(("name", "start"), [("c.png", b"\x89PNG"), ("c.SVG", b"<?xml"), ("c.pdf", b"%PDF")])
def test_the_suffix_picks_the_format_and_the_file_is_reproducible(tmp_path, name, start):
    for folder in "ab":
        plot_curves({"m": TWO_FOLDS}, tmp_path / folder / name)
    assert (tmp_path / "a" / name).read_bytes().startswith(start)
    assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        plot_curves({"m": TWO_FOLDS}, tmp_path / "c.jpg")
    assert not list(tmp_path.iterdir())


def test_names_and_title_stay_text(tmp_path):
    plot_curves({r"_a $\x$ <b>": TWO_FOLDS}, tmp_path / "c.svg", title=r"$5 \y $6")
    expected = {r"_a $\x$ <b>: AURPC 0.75 ± 0.35", r"$5 \y $6", "chance: 0.5", "F1 0.4"}
    assert expected <= set(texts_of(tmp_path / "c.svg"))


def test_the_bold_lines_enclose_the_reported_areas():
    ranking = noisy_ranking(3000)
    for axes, area in zip(draw_curves({"m": ranking}, roc=True).axes, ("aurpc", "roc_area"), strict=True):
        x, y = bold_line(axes).get_data()
        assert np.trapezoid(y, x) == pytest.approx(ranking.summary()[area], abs=1e-3)


def test_one_fold_is_interpolated_and_marks_its_best_f1():
    weights = np.array([500, 500, 500, 8500])
    [axes] = draw_curves({"m": Ranking(np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0]), np.ones(4), weights)}).axes
    assert np.interp(0.75, *bold_line(axes).get_data()) == pytest.approx(750 / 5500)
    assert [line.get_xydata().tolist() for line in axes.lines if line.get_marker() == "o"] == [[[0.5, 0.5]]]
    assert axes.get_legend().get_texts()[0].get_text() == "m: AURPC 0.33"


def test_roc_needs_negatives(tmp_path):
    with pytest.raises(InputError, match="no negative"):
        plot_curves({"m": Ranking(np.ones(2), np.ones(2), np.ones(2))}, tmp_path / "c.png", roc=True)


def test_many_rows_give_a_small_file(tmp_path):
    plot_curves({"m": noisy_ranking(700_000)}, tmp_path / "c.svg", roc=True)
    assert (tmp_path / "c.svg").stat().st_size < 200_000


def test_plotting_imports_neither_pyplot_nor_numba():
    code = "import sys, gleaner.report.plots; print({'numba', 'matplotlib.pyplot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
