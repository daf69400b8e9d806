"""The commands that look at a task: `bottom`, `cover` and `example`."""

import shutil
from importlib import resources
from pathlib import Path

import click

from gleaner.cli.common import PATH, Reply, Source, command, warn, with_task
from gleaner.errors import InputError


@command
@with_task
@click.option("--example", "first", multiple=True, metavar="EXAMPLE...", help="By default, the first positive.")
@click.argument("more", metavar="", nargs=-1)
def bottom(source: Source, first: tuple[str, ...], more: tuple[str, ...]) -> Reply:
    """Print bottom clauses: all that the modes can say about an example."""
    from gleaner.logic.terms import fill, write
    from gleaner.report import text
    from gleaner.search.bottom import saturate

    task, session = source.load(labelled=not first + more)
    shape, engine = task.examples.shape, source.engine(task, session).fitted_on(task.examples.labels | True)
    rows = [session.parse_example(given, shape) for given in first + more] or [task.examples.rows[0]]
    found, sections = [], []
    for row in rows:
        example, saturated = (
            write(fill(shape, [task.symbols.texts[value] for value in row])),
            saturate(engine, row),
        )
        clause = saturated.clause(range(len(saturated.literals)))
        found.append({"example": example, "head": write(clause.head), "literals": list(map(write, clause.body))})
        sections.append(f"% {example}: {len(clause.body):,} literals\n{text.wrapped(clause, 0)}")
    return Reply({"bottom_clauses": found}, "\n\n".join(sections))


@command
@with_task
@click.argument("texts", metavar="CLAUSE...", nargs=-1, required=True)
@click.option("--reference", is_flag=True, help="Prove with SWI-Prolog, and not with the engine.")
def cover(source: Source, texts: tuple[str, ...], reference: bool) -> Reply:
    """Count the examples that clauses of your own cover."""
    from gleaner.coverage import Prover, count, pack
    from gleaner.report import text

    task, session = source.load()
    clauses = list(map(session.parse_clause, texts))
    for given, clause in zip(texts, clauses, strict=True):
        if clause.head.predicate != task.target:
            raise InputError(f"{given}: its head is {clause.head.predicate}, and the task's target is {task.target}.")
    warn(session.undefined_in(clauses, task.file))
    engine = source.engine(task, session, clauses).fitted_on(task.examples.labels | True)
    prover: Prover = engine.reference if reference else engine
    positives = pack(task.examples.labels)
    rows = [(c, count(bits & positives), count(bits & ~positives)) for c in clauses for bits in [prover.cover(c)]]
    data = [{"clause": str(clause), "positives": p, "negatives": n} for clause, p, n in rows]
    totals = f"The task has {count(positives):,} positives and {len(task.examples) - count(positives):,} negatives."
    return Reply({"clauses": data}, f"{text.clause_table(rows)}\n\n{totals}")


@command
@click.argument("name", type=click.Choice(["daughter", "protein"]))
@click.argument("folder", type=PATH, required=False)
def example(name: str, folder: Path | None) -> Reply:
    """Copy one of the example tasks to a new FOLDER, by default of its name."""
    folder = folder or Path(name)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: this is there already. Name a new folder.")
    shutil.copytree(str(resources.files("gleaner.data") / name), folder, dirs_exist_ok=True)
    return Reply({"folder": str(folder)}, f"Wrote {folder}. Try: gleaner cv {folder} -o results")


COMMANDS = [bottom, cover, example]
