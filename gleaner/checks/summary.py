"""What `check` says of a task: its size, and what Gleaner filled in."""

from typing import Any

from gleaner.formats.format import MODES_FILE
from gleaner.prepare.fitters import ListedLinks
from gleaner.prepare.writing import modes_text
from gleaner.support.wording import counted, positives_and_negatives
from gleaner.task.examples import Examples
from gleaner.task.task import Task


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
    """Sentences about what the task does not give, and Gleaner has filled in."""
    lines = []
    if task.inferred:
        modes = counted(len(task.body_modes), "mode is", "modes are")
        lines.append(f"{modes} inferred from the data; `gleaner check` prints them.")
    return lines + _assumptions_about_examples(task)


def _assumptions_about_examples(task: Task) -> list[str]:
    examples = task.all_examples
    lines = []
    if task.generated:
        lines.append(_generated_negatives(examples))
    for fitter in task.fitted:
        if isinstance(fitter, ListedLinks) and fitter.lists_examples(task, examples.rows):
            lines.append(
                f"The background's facts of {task.target} give labels away, so they are hidden from "
                f"{', '.join(map(str, fitter.callers))}. To learn from the labels of related examples, give "
                f"{task.target} a modeb of its own."
            )
    if task.grouped_by and not task.splits:
        lines.append(f"Folds keep {task.grouped_by} together.")
    return lines


def _generated_negatives(examples: Examples) -> str:
    negatives = ~examples.labels
    total = round(examples.total(negatives))
    text = f"No negatives are given, so the other well-typed tuples are: {total:,} in all."
    if examples.weights is not None:
        text += f" A weighted sample of {negatives.sum():,} stands for them; --set negatives=N changes that."
    return text


def _sizes(counts: dict[str, Any]) -> str:
    return positives_and_negatives(counts["positives"], counts["negatives"])


def describe(task: Task) -> list[str]:
    """Paragraphs for people."""
    found = figures(task)
    lines = [f"{task.target}: {_sizes(found)}, with {counted(found['facts'], 'fact')}."]
    for number, split in enumerate(found["splits"], 1):
        lines.append(f"Split {number} trains on {_sizes(split['training'])}, and tests on {_sizes(split['test'])}.")
    summary = "\n".join(lines + _assumptions_about_examples(task))
    if not task.inferred:
        return [summary]
    place = "in the .b file" if task.traits.modes_in_main_file else f"as {MODES_FILE} beside the data"
    modes = found["modes"].removesuffix("\n")
    return [f"% Inferred from the data. To change them, save them {place}.\n{modes}", summary]
