"""The commands that look at a task: `check`, `bottom`, `cover` and `example`."""

import shutil
from importlib import resources
from pathlib import Path
from typing import Any

import click

from gleaner.cli.common import PATH, Reply, Source, check_empty, check_output, command, warn, with_task
from gleaner.errors import Diagnostic, InputError
from gleaner.support.wording import counted, positives_and_negatives


@command
@with_task
@click.option(
    "--write", "folder", type=PATH, metavar="DIR", help="Write the task to this new folder, in Aleph's format."
)
def check(source: Source, folder: Path | None) -> Reply:
    """Find the mistakes in TASK before a long run, and show the modes that were inferred."""
    from gleaner.checks.mistakes import find_mistakes
    from gleaner.checks.summary import describe, figures
    from gleaner.prepare.writing import write_task

    if folder:
        check_output(folder, folder=True)
        check_empty(folder)
    data: dict[str, Any] = {"positives": 0, "negatives": 0, "facts": 0}
    problems: list[Diagnostic] = []
    sections = []
    try:
        loaded = source.load(warn=lambda problems: None)
        task = loaded.task
        data, sections, problems = figures(task), describe(task), list(task.diagnostics)
        problems += find_mistakes(loaded.engine())
        if folder:
            data["written"] = str(write_task(task, loaded.session, folder))
    except InputError as error:
        problems.append(error.problem(str(source.path)))
    errors = [problem for problem in problems if problem.severity == "error"]
    for problem in errors:
        click.echo(f"error: {problem}", err=True)
    sections.append("\n".join(f"warning: {problem}" for problem in problems if problem not in errors))
    verdict = f"Errors: {len(errors)}. Warnings: {len(problems) - len(errors)}." if problems else "No problems found."
    sections.append(verdict + (f" Wrote {data['written']}." if "written" in data else ""))
    return Reply(data | {"problems": problems}, "\n\n".join(filter(None, sections)), 2 if errors else 0)


@command
@with_task
@click.option("--example", "first", multiple=True, metavar="EXAMPLE...", help="By default, the first positive.")
@click.argument("more", metavar="", nargs=-1)
def bottom(source: Source, first: tuple[str, ...], more: tuple[str, ...]) -> Reply:
    """Print bottom clauses: all that the modes can say about an example."""
    from gleaner.logic.terms import fill, write
    from gleaner.report import text
    from gleaner.search.bottom import saturate

    data = source.load(labelled=not first + more)
    task, session = data.task, data.session
    shape, engine = task.examples.shape, data.engine().fitted_on(task.examples.labels | True)
    rows = [session.parse_example(given, shape) for given in first + more] or [
        task.examples.rows[task.examples.labels.argmax()]
    ]
    found, sections = [], []
    for row in rows:
        example, saturated = (
            write(fill(shape, [task.symbols.texts[value] for value in row])),
            saturate(engine, row),
        )
        clause = saturated.clause(range(len(saturated.literals)))
        found.append({"example": example, "head": write(clause.head), "literals": list(map(write, clause.body))})
        sections.append(f"% {example}: {counted(len(clause.body), 'literal')}\n{text.wrapped(clause, 0)}")
    return Reply({"bottom_clauses": found}, "\n\n".join(sections))


@command
@with_task
@click.argument("texts", metavar="CLAUSE...", nargs=-1, required=True)
@click.option("--reference", is_flag=True, help="Prove with SWI-Prolog, and not with the engine.")
def cover(source: Source, texts: tuple[str, ...], reference: bool) -> Reply:
    """Count the examples that clauses of your own cover."""
    from gleaner.engine.bulk.matching import match, on_threads
    from gleaner.report import text
    from gleaner.task.coverage import Packed, count, pack

    loaded = source.load()
    task, session = loaded.task, loaded.session
    clauses = list(map(session.parse_clause, texts))
    for given, clause in zip(texts, clauses, strict=True):
        if clause.head.predicate != task.target:
            raise InputError(f"{given}: its head is {clause.head.predicate}, and the task's target is {task.target}.")
    if lookup := task.background.lookup:
        clauses = [lookup.rewritten(clause) for clause in clauses]
    warn(session.undefined_in(clauses, task.file))
    engine = loaded.engine(clauses).fitted_on(task.examples.labels | True)
    if reference:
        sets = [Packed(engine.reference.cover(clause)) for clause in clauses]
    else:
        sets = match(engine, clauses, engine.everything, on_threads(source.jobs)).sets
    positives = pack(task.examples.labels)
    rows = [(c, own.count_in(positives), own.count_in(~positives)) for c, own in zip(clauses, sets, strict=True)]
    data = [{"clause": str(clause), "positives": p, "negatives": n} for clause, p, n in rows]
    totals = f"The task has {positives_and_negatives(count(positives), len(task.examples) - count(positives))}."
    return Reply({"clauses": data}, f"{text.clause_table(rows)}\n\n{totals}")


@command
@click.argument("name", type=click.Choice(["daughter", "protein", "workshop", "abstracts"]))
@click.argument("folder", type=PATH, required=False)
def example(name: str, folder: Path | None) -> Reply:
    """Copy one of the example tasks to a new FOLDER, by default of its name."""
    folder = folder or Path(name)
    check_empty(folder)
    shutil.copytree(str(resources.files("gleaner.data") / name), folder, dirs_exist_ok=True)
    step = f"cv {folder} -o results"
    if name == "abstracts":
        step = f"corpus {folder / 'annotated'} --relation protein_location -o places"
    return Reply({"folder": str(folder)}, f"Wrote {folder}. Try: gleaner {step}")


COMMANDS = [check, bottom, cover, example]
