"""Gleaner against logistic regression on LocText: python experiments/text_study.py LOCTEXT [-o OUT] [--jobs N]

Prints the tables of the docs. Results that OUT has already are not made again.
"""

import argparse
import shutil
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from measure import Results, gleaner, markdown
from text_baseline import baseline

from gleaner.engine.engine import Engine
from gleaner.models.model_file import load_model
from gleaner.prepare.loading import load_task
from gleaner.prepare.sentences import Quotation, sentence_of
from gleaner.prolog.reference import ReferenceProver
from gleaner.task.coverage import unpack
from gleaner.workflow.scoring import engine_for

MODES = {"noun phrases": [], "entities": ["--entities"]}
METHODS = ("gleaner", "boost")


def shuffled(task: Path, copy: Path) -> Path:
    """The task with each fold's labels dealt out at random."""
    shutil.copytree(task, copy, dirs_exist_ok=True)
    for file in copy.glob("*.[fn]"):
        file.unlink()
    random = np.random.default_rng(0)
    for file in sorted(copy.glob("folds/*.f")):
        positives, negatives = (file.with_suffix(suffix).read_text().splitlines(True) for suffix in (".f", ".n"))
        lines = random.permutation(positives + negatives)
        file.write_text("".join(lines[: len(positives)]))
        file.with_suffix(".n").write_text("".join(lines[len(positives) :]))
    return copy


def measure(corpus: Path, mode: str, out: Path, results: Results, jobs: list[str]) -> dict[str, Any]:
    folder = out / mode.replace(" ", "-")
    task, options = folder / "task", ["--relation", "protein_location", *MODES[mode]]

    def cv(source: Path, name: str) -> dict[str, Any]:
        return gleaner("cv", source, "-o", folder / name, *(f"--method={m}" for m in METHODS), *jobs)["methods"]

    steps = {
        "corpus": lambda: gleaner("corpus", corpus, "-o", task, *options),
        "baseline": lambda: baseline(task),
        "typed": lambda: baseline(task, with_types=True),
        "cv": lambda: cv(task, "cv"),
        "shuffled": lambda: cv(shuffled(task, folder / "shuffled"), "shuffled-cv"),
    }
    return {name: results.get(f"{mode} {name}", step) for name, step in steps.items()}


def column(found: dict[str, Any]) -> dict[str, str]:
    made, best = found["corpus"], max(found["cv"].values(), key=lambda summary: summary["aurpc"])

    def area(summary: dict[str, Any]) -> str:
        return f"{summary['aurpc']:.3f} ({min(summary['folds']):.2f}-{max(summary['folds']):.2f})"

    def lead(other: dict[str, Any]) -> str:
        gains = np.subtract(best["folds"], other["folds"])
        return f"{fmean(gains):+.3f}, in {np.count_nonzero(gains > 0)} folds of {len(gains)}"

    return {
        "positives; negatives": f"{made['positives']:,}; {made['negatives']:,}",
        "unreachable; highest recall of all relations": f"{made['unreachable']}; {made['highest_recall']:.2f}",
        "chance": f"{best['chance']:.4f}",
        "logistic regression": area(found["baseline"]),
        "the same, with the candidates' types": area(found["typed"]),
        **{f"`{method}`": area(found["cv"][method]) for method in METHODS},
        "the best method over logistic regression": lead(found["baseline"]),
        "and over that with types": lead(found["typed"]),
        "the best method, with unreachable relations in the recall": f"{best['aurpc'] * made['highest_recall']:.3f}",
        **{f"`{method}`, labels shuffled": f"{found['shuffled'][method]['aurpc']:.4f}" for method in METHODS},
    }


def marked(quotation: Quotation) -> str:
    text = quotation.sentence
    for (start, end), mark in sorted(zip(quotation.spans, ("**", "_"), strict=True), reverse=True):
        text = f"{text[:start]}{mark}{text[start:end]}{mark}{text[end:]}"
    return " ".join(text.split())


def best_clauses(folder: Path, count: int = 10) -> str:
    """Of fold 1's model. Each has the best F1 on the training positives that those before it leave."""
    (task, session), model = load_task(folder / "task"), load_model(folder / "cv" / "gleaner" / "fold1.json")
    engine = engine_for(model, Engine(task, session, ReferenceProver(session, task.examples)))
    examples, rows = task.examples, []
    tested, left = examples.folds == 1, (examples.folds != 1) & examples.labels

    def covered(number: int) -> np.ndarray:
        return unpack(engine.cover(model.clauses[number].clause), len(examples))

    hits = np.array([covered(number)[examples.labels] for number in range(len(model.clauses))])
    negatives = np.array([learned.negatives for learned in model.clauses])
    for _ in range(count):
        new = (hits & left[examples.labels]).sum(axis=1)
        best = int(np.argmax(new / (new + negatives + left.sum())))
        learned, holds = model.clauses[best], covered(best)
        own = zip(*task.symbols.columns(examples.rows[holds & left]), strict=True)
        shortest = min((sentence_of(task, row) for row in own), key=lambda quotation: len(quotation.sentence))
        unseen = [np.count_nonzero(holds & tested & (examples.labels == label)) for label in (True, False)]
        body = str(learned.clause).partition(":- ")[2][:-1]
        rows.append(
            [f"`{body}`", f"{learned.positives}; {learned.negatives}", "{}; {}".format(*unseen), marked(shortest)]
        )
        left &= ~holds
    return markdown(["body", "training", "fold 1", "sentence"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-o", "--out", type=Path, default=Path("results/text"))
    parser.add_argument("--jobs")
    given = parser.parse_args()
    results, jobs = Results(given.out / "results.json"), ["--jobs", given.jobs] if given.jobs else []
    columns = [column(measure(given.corpus, mode, given.out, results, jobs)) for mode in MODES]
    print(markdown(["", *MODES], [[name, *(one[name] for one in columns)] for name in columns[0]]), end="\n\n")
    print(best_clauses(given.out / "noun-phrases"))


if __name__ == "__main__":
    main()
