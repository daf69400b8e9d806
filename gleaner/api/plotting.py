"""Figures from rankings, score files and traces."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, as_paths, check_output_file
from gleaner.errors import InputError
from gleaner.formats.scores import read_scores
from gleaner.formats.trace import is_trace, read_counts
from gleaner.metrics.calibration import across_folds
from gleaner.metrics.confusion import Classification
from gleaner.metrics.ranking import Ranking
from gleaner.metrics.residuals import Residuals
from gleaner.report import plots

_SCORES_FILE = "scores.csv"  # cross-validation writes one in each method's folder


@python_errors()
def plot(
    sources: Mapping[str, Ranking] | AnyPath | Iterable[AnyPath],
    path: AnyPath,
    *,
    roc: bool = False,
    intervals: bool = False,
    achievable: bool = False,
    reliability: bool = False,
    title: str | None = None,
    bins: int = 10,
    positives: int | None = None,
) -> None:
    """Draw recall-precision curves, or the clauses of a trace, and save the figure.

    Parameters
    ----------
    sources : dict of Ranking, path, or list of paths
        Rankings by name, such as `CrossValidation.rankings`. A path is a score file, a folder that cross-validation
        wrote, or a trace. A trace is drawn alone.
    path : path
        The .png, .svg or .pdf file to write.
    roc : bool, default False
        Draw the ROC curves beside the recall-precision curves.
    intervals : bool, default False
        Draw the 95% interval over the folds, in place of each fold's curve.
    achievable : bool, default False
        Add the curves that the ROC convex hull gives.
    reliability : bool, default False
        In place of curves, compare the probabilities with the share of examples that are positive.
    title : str, optional
    bins : int, default 10
        For a trace, the number of ranges of recall whose best clause is marked.
    positives : int, optional
        For a trace, the number of positives that were searched. By default it is the most that any clause covers.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> ranking = gleaner.evaluate(gleaner.learn(data, "aleph"), data)
    >>> gleaner.plot({"aleph": ranking}, "curves.svg", roc=True)
    """
    output = Path(path)
    check_output_file(output)
    has_curve_options = roc or intervals or achievable
    if isinstance(sources, Mapping):
        rankings = dict(sources)
    else:
        files = as_paths(sources)
        if any(map(is_trace, files)):
            if len(files) > 1 or has_curve_options or reliability:
                raise InputError("a trace is drawn alone, in recall-precision space. Plot the curves in another file.")
            _plot_trace(files[0], output, bins, positives, title)
            return
        rankings = _read_rankings(files)
    if not rankings:
        raise InputError("there is nothing to draw. Give at least one ranking or score file.")
    if not reliability:
        plots.plot_curves(rankings, output, title=title, roc=roc, intervals=intervals, achievable=achievable)
    elif has_curve_options:
        raise InputError("--reliability is drawn alone. Plot the curves in another file.")
    else:
        probabilities = {name: _as_probabilities(name, ranking) for name, ranking in rankings.items()}
        plots.save(lambda: plots.draw_reliability(probabilities, title), output)


def _plot_trace(trace: Path, output: Path, bins: int, positives: int | None, title: str | None) -> None:
    counts = read_counts(trace)
    most_covered = int(counts[:, 0].max())
    searched = positives or most_covered
    if searched < most_covered:
        raise InputError(f"--positives {positives}: a clause of {trace} covers {most_covered}.")
    plots.save(lambda: plots.draw_clauses(counts, searched, bins, title), output)


def _read_rankings(sources: list[Path]) -> dict[str, Ranking]:
    files = list(dict.fromkeys(file for source in sources for file in _score_files(source)))
    return {name: read_scores(file) for name, file in zip(_distinct_names(files), files, strict=True)}


def _score_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = [*source.glob(_SCORES_FILE), *sorted(source.glob(f"*/{_SCORES_FILE}"))]
    if not files:
        raise InputError(f"{source}: there is no {_SCORES_FILE} in this folder. Give one that `gleaner cv` wrote.")
    return files


def _distinct_names(files: list[Path]) -> list[str]:
    """The shortest names for the legend that tell the files apart."""
    stems = [file.absolute().parent if file.name == _SCORES_FILE else file.with_suffix("") for file in files]
    short = [stem.name for stem in stems]
    with_folder = [f"{stem.absolute().parent.name}/{stem.name}" for stem in stems]
    for names in (short, with_folder):
        if len(set(names)) == len(names):
            return names
    return list(map(str, files))


def _as_probabilities(name: str, ranking: Ranking) -> Ranking:
    if isinstance(ranking, Residuals | Classification):
        raise InputError(f"{name}: --reliability is only for scores of yes or no.")
    has_several_folds = ranking.folds.min() < ranking.folds.max()
    if has_several_folds:
        return across_folds(ranking)
    if ranking.scores.min() < 0 or ranking.scores.max() > 1:
        raise InputError(f"{name}: one fold's scores must be probabilities. For a model, use evaluate --reliability.")
    return ranking
