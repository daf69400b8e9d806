"""What `check` says of a task: its size, and what Gleaner filled in."""

from typing import Any

from gleaner.formats.format import MODES_FILE
from gleaner.prepare.fitters import ListedLinks
from gleaner.prepare.writing import modes_text
from gleaner.support.wording import counted, positives_and_negatives
from gleaner.task.task import Examples, Task


def figures(task: Task) -> dict[str, Any]:
    """The examples of a single split count together. Sampled negatives count as all that they stand for."""
    splits = [
        {"training": _counts(training.examples), "test": _counts(test.examples)} for training, test in task.splits
    ]
    return _counts(task.all_examples) | {
        "facts": sum(map(len, task.background.facts.values())),
        "target": str(task.target),
        "format": task.format,
        "generated": bool(task.generated),
        "splits": splits,
        "inferred": task.inferred,
        "modes": modes_text(task),
    }


def _counts(examples: Examples) -> dict[str, Any]:
    return {"positives": round(examples.total(examples.labels)), "negatives": round(examples.total(~examples.labels))}


def assumptions(task: Task) -> list[str]:
    """What was not given, and has been made."""
    lines, examples = [], task.all_examples
    if task.inferred:
        modes = counted(len(task.body_modes), "mode is", "modes are")
        lines.append(f"{modes} inferred from the data; `gleaner check` prints them.")
    if task.generated:
        total, kept = round(examples.total(~examples.labels)), int((~examples.labels).sum())
        sample = (
            f" A weighted sample of {kept:,} stands for them; --set negatives=N changes that."
            if examples.weights is not None
            else ""
        )
        lines.append(f"No negatives are given, so the other well-typed tuples are: {total:,} in all.{sample}")
    for fitter in task.fitted:
        if isinstance(fitter, ListedLinks) and fitter.lists_examples(task, examples.rows):
            lines.append(
                f"The background's facts of {task.target} give labels away, so they are hidden from "
                f"{', '.join(map(str, fitter.readers))}. To learn from the labels of related examples, give "
                f"{task.target} a modeb of its own."
            )
    if task.grouped_by and not task.splits:
        lines.append(f"Folds keep {task.grouped_by} together.")
    return lines


def _sizes(counts: dict[str, Any]) -> str:
    return positives_and_negatives(counts["positives"], counts["negatives"])


def describe(task: Task) -> list[str]:
    """Paragraphs for people."""
    found = figures(task)
    lines = [f"{task.target}: {_sizes(found)}, with {counted(found['facts'], 'fact')}."]
    for number, split in enumerate(found["splits"], 1):
        lines.append(f"Split {number} trains on {_sizes(split['training'])}, and tests on {_sizes(split['test'])}.")
    paragraphs = ["\n".join(lines + assumptions(task)[task.inferred :])]
    if task.inferred:
        place = "in the .b file" if task.traits.modes_in_main_file else f"as {MODES_FILE} beside the data"
        paragraphs.insert(0, f"% Inferred from the data. To change them, save them {place}.\n{found['modes'][:-1]}")
    return paragraphs
