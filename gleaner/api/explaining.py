"""Asking a model why: explanations of single examples, the report, and suggested corrections to the data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gleaner.api.dataset import Dataset
from gleaner.api.graph import or_for_graphs
from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, check_not_input, check_output_file
from gleaner.api.predicting import overconfidence
from gleaner.api.progress import Progress, SearchProgress
from gleaner.errors import InputError
from gleaner.logic.terms import fill, variables, write
from gleaner.models.model import Model
from gleaner.suggesting import CONFIDENCE, SOLUTIONS, TOP
from gleaner.support.stopping import Stop
from gleaner.workflow.execution import Execution, Threads
lazy from gleaner.api import graph_predicting
lazy from gleaner.explaining.explainer import Explainer, part_with
lazy from gleaner.explaining.results import Explanation, Survey
lazy from gleaner.explaining.survey import survey
lazy from gleaner.report.pages import model_page, save_page
lazy from gleaner.suggesting import suggestions
lazy from gleaner.suggesting.components import Component
lazy from gleaner.suggesting.suggestions import Suggestions


@python_errors()
@or_for_graphs(lambda: graph_predicting.explain)
def explain(
    model: Model,
    data: Dataset,
    example: str | Sequence[Any],
    *,
    recall: float | None = None,
    precision: float | None = None,
) -> Explanation:
    """Explain an example's score by the clauses that match it, and the facts that prove them.

    Parameters
    ----------
    model : Model
    data : Dataset
    example : str or sequence
        A fact as text, or a row of arguments.
    recall, precision : float, optional
        Choose the operating point, as for `predict`.

    Returns
    -------
    Explanation
        It has the `score`, the `probability`, whether the example is `predicted` to be positive, and the `matches`.
        For an example that is not, `nearest` has the clauses that almost match, and where they fail.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> found = gleaner.explain(gleaner.learn(data, "aleph"), data, "daughter(mary,ann)")
    >>> sorted(found.matches[0].facts)
    ['female(mary)', 'mother(ann,mary)']
    """
    data = data.for_model(model)
    fact = _as_fact(model, data, example)
    if part_with(data.task, data.session, fact) is not data.task:
        data = data.for_testing()
    explainer = Explainer(model, data.with_outside_of(model).engine())
    explanation = explainer.explain(fact, model.point_if_any(recall, precision))
    data.warn([*explainer.warnings(fact), *overconfidence(model)])
    return explanation


def _as_fact(model: Model, data: Dataset, example: str | Sequence[Any]) -> str:
    if not isinstance(example, str):
        [fact] = data.with_examples([example]).task.examples.texts(data.task.symbols)
        return fact
    if "(" not in example:
        pattern = write(fill(model.target, ["..."] * len(variables(model.target))))
        raise InputError(f"{example}: write the example as a fact, {pattern}.")
    return example


@python_errors()
@or_for_graphs(lambda: graph_predicting.write_report)
def write_report(model: Model, data: Dataset, path: AnyPath, *, every_example: bool = False) -> Survey:
    """Write one HTML page that explores a model on labelled examples.

    Parameters
    ----------
    model : Model
    data : Dataset
    path : path
        The HTML file to write.
    every_example : bool, default False
        Use every example, and not only those that the model did not learn from.

    Returns
    -------
    Survey
        The figures that the page shows.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("daughter"))
    >>> gleaner.write_report(gleaner.learn(data, "aleph"), data, "report.html").curve.aurpc
    1.0
    """
    model.require_yes_or_no("`report` is")
    check_output_file(Path(path))
    check_not_input(Path(path), data.task.files)
    found = survey(model, data.for_model(model).for_testing().engine_to_apply(model), data.jobs, every_example)
    save_page(model_page(model, found), Path(path))
    return found


@python_errors()
@or_for_graphs(lambda: graph_predicting.suggest)
def suggest(
    model: Model,
    data: Dataset,
    components: Sequence[Component] = (),
    *,
    confidence: float = CONFIDENCE,
    top: int = TOP,
    solutions: int = SOLUTIONS,
    random_state: int = 0,
    progress: bool = False,
) -> Suggestions:
    """Find links that the data seem to lack, and recorded links that look wrong.

    Parameters
    ----------
    model : Model
        It gives the method and its options. They are learned again on five folds, because the model itself was
        taught that the missing links are negatives.
    data : Dataset
    components : list, optional
        Your own sources of evidence. Each has a `name` and a method `opinions(world)`.
    confidence : float
        Leave out the problems that have less confidence than this.
    top : int
        The most problems of each kind.
    solutions : int
        The most solutions for each problem.
    random_state : int, default 0
        The seed of the folds.
    progress : bool, default False
        Show the progress on standard error.

    Examples
    --------
    >>> data = gleaner.load_task(gleaner.copy_example("workshop"), "mentors")
    >>> found = gleaner.suggest(gleaner.learn(data, seeds=5, clauses=200), data)
    >>> found.links
    88
    """
    model.require_yes_or_no("`suggest` is")
    engine = data.for_model(model).with_outside_of(model).engine()
    with Progress(progress) as shown:
        execution = Execution(Threads(data.jobs), data.jobs, progress=SearchProgress(shown, 1, Stop()))
        found = suggestions.suggest(
            model,
            engine,
            execution,
            components,
            confidence=confidence,
            top=top,
            solutions=solutions,
            random_state=random_state,
        )
    data.warn(found.notes)
    return found
