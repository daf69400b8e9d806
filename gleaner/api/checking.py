"""Finding the mistakes in a task before a long run."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gleaner.api.dataset import Dataset
from gleaner.api.graph import Graph, refuse_others
from gleaner.api.loading import load_task
from gleaner.api.messages import for_python, python_errors
from gleaner.api.paths import AnyPath, check_new_folder, check_output_file, check_output_folder
from gleaner.checks import summary
from gleaner.database.statements import schema_text
from gleaner.errors import Diagnostic, InputError
from gleaner.prepare.writing import write_task
from gleaner.support.files import replacing
from gleaner.tables.sources.url import path_or_url
from gleaner.task.task import Task
lazy from gleaner.checks.mistakes import find_mistakes


@dataclass(repr=False)
class CheckResult:
    """What `check` found. Printing it gives the whole report.

    Attributes
    ----------
    problems : list
        Each has a `file`, a `line`, a `message` and a `severity`. `errors` and `warnings` divide them.
    figures : dict
        The numbers of positives, negatives and facts, the modes, and for tables the schema.
    description : list of str
        Paragraphs about the task's size, and about what Gleaner inferred.
    written : Path or None
        The .b file, if the task was written out.
    written_schema : Path or None
        The file to which the schema was written.
    """

    problems: list[Diagnostic] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=lambda: {"positives": 0, "negatives": 0, "facts": 0})
    description: list[str] = field(default_factory=list)
    written: Path | None = None
    written_schema: Path | None = None

    @property
    def errors(self) -> list[Diagnostic]:
        """The problems for which learning refuses the task."""
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [problem for problem in self.problems if problem.severity != "error"]

    def text(self, listed: list[Diagnostic]) -> str:
        """The description, the listed problems, and the counts of all problems."""
        lines = "\n".join(f"{problem.severity}: {problem}" for problem in listed)
        verdict = "No problems found."
        if self.problems:
            verdict = f"Errors: {len(self.errors)}. Warnings: {len(self.warnings)}."
        for path in filter(None, (self.written, self.written_schema)):
            verdict += f" Wrote {path}."
        return "\n\n".join(paragraph for paragraph in (*self.description, lines, verdict) if paragraph)

    def __repr__(self) -> str:
        return self.text(self.problems)


@python_errors()
def check(
    task: Dataset | Graph | AnyPath,
    *,
    write: AnyPath | None = None,
    write_schema: AnyPath | None = None,
    modes: bool = False,
    **options: Any,
) -> CheckResult:
    """Find the mistakes in a task, and describe what Gleaner inferred about it.

    Parameters
    ----------
    task : Dataset or path
        Given a path, a task that cannot even be read gives a result with that error, and raises nothing.
    write : path, optional
        A new folder, to which the task is written in Aleph's format.
    write_schema : path, optional
        A new file, to which the schema of the tables is written. Edit it, and save it beside them as schema.toml.
    modes : bool, default False
        Whether the description has the modes, however many there are.
    **options
        With a path, the parameters of `load_task`, such as `target`.

    Examples
    --------
    >>> gleaner.check(gleaner.copy_example("daughter")).errors
    []
    """
    if not isinstance(task, Dataset | Graph):
        result = examine(
            lambda: load_task(task, warn=lambda problems: None, **options),
            str(path_or_url(task)),
            write,
            write_schema,
            modes,
        )
    elif options:
        raise InputError(f"this data set is loaded already, so give {', '.join(options)} to the call that loads it.")
    else:
        result = examine(lambda: task, task.file, write, write_schema, modes)
    result.problems = [replace(problem, message=for_python(problem.message)) for problem in result.problems]
    return result


def examine(
    load: Callable[[], Dataset | Graph], file: str, write: AnyPath | None, write_schema: AnyPath | None, all_modes: bool
) -> CheckResult:
    """The work of `check`, with the messages as the command line prints them."""
    if write:
        check_output_folder(Path(write))
        check_new_folder(Path(write))
    if write_schema:
        check_output_file(Path(write_schema))
    result = CheckResult()
    try:
        data = load()
        if isinstance(data, Graph):
            refuse_others({"write": write, "write_schema": write_schema, "modes": all_modes})
            return _of_graph(data)
        result = CheckResult(
            list(data.task.diagnostics), summary.figures(data.task), summary.describe(data.task, all_modes)
        )
        if write_schema:
            result.written_schema = _write_schema(data.task, Path(write_schema))
        result.problems += find_mistakes(data.engine())
        if write:
            result.written = write_task(data.task, data.session, Path(write))
            if data.task.history.offers:
                result.description.append("The written task has no aggregates, so it may give another model.")
    except InputError as error:
        result.problems.append(error.problem(file))
    return result


def _of_graph(data: Graph) -> CheckResult:
    links = data.links
    figures: dict[str, Any] = {"positives": len(links.known), "negatives": 0, "facts": len(links.known)}
    figures |= {"entities": len(links.entities), "relations": len(links.relations)}
    figures |= {"tuning_links": len(links.tuning), "test_links": len(links.test)}
    return CheckResult(list(links.diagnostics), figures, [repr(data)])


def _write_schema(task: Task, file: Path) -> Path:
    """A file that is there may hold the user's own statements and comments, so it is never replaced."""
    if not task.schema:
        raise InputError(f"{task.file}: only tables have a schema to write, and this task has none.")
    text = schema_text(task.schema).encode()
    if file.exists() and file.read_bytes() != text:
        raise InputError(f"{file}: this is there already. Name a new file for the schema.")
    with replacing(file) as scratch:
        scratch.write_bytes(text)
    return file
