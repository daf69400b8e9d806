"""Learning from unlabelled examples: python experiments/few_labels.py DATA [-o DIR] [--base METHOD] [TASK...]

In each fold, a share of the training examples keeps its labels, and the others are unlabelled. On GENIA the share is
of the abstracts.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from measure import Results, markdown

import gleaner
from gleaner.task.folds import assign_folds, units

TASKS = {
    "GENIA": ("genia/event_theme.b", (0.02, 0.05, 0.1)),
    "protein": (Path(__file__).parents[1] / "data/protein", (0.2,)),
    "UW-CSE": ("uwcse", (0.4,)),
    "pyrimidines": ("aleph/pyrimidines", (0.05,)),
    "alzheimer": ("aleph/alzheimer/toxic.b", (0.15,)),
    "drug-drug": ("popper/noisy-drugdrug", (0.05,)),
}


def one_fold(data: gleaner.Dataset, groups: np.ndarray, share: float, fold: int, base: str) -> dict[str, float]:
    X, test = data.X, assign_folds(data.task.examples, None, 0) == fold
    offered = np.random.default_rng(fold).permutation(np.unique(groups[~test]))
    known = np.isin(groups, offered[: round(share * len(offered))])
    labelled, unlabelled = data.with_examples(X[known], data.y[known], groups[known]), X[~known & ~test]
    tested = data.with_examples(X[test], data.y[test])
    models = {
        "base": gleaner.learn(labelled, base, tune=0),
        "cotrain": gleaner.learn(labelled, "cotrain", base=base, unlabelled=unlabelled, tune=0),
        "naive Bayes": gleaner.learn(labelled, "em", base=base, tune=0),
        "em": gleaner.learn(labelled, "em", base=base, unlabelled=unlabelled, tune=0),
    }
    areas = {name: gleaner.evaluate(model, tested).aurpc for name, model in models.items()}
    return areas | {"positives": models["base"].positives}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"some of: {', '.join(TASKS)}")
    parser.add_argument("--base", default="boost")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("-o", "--out", type=Path, default=Path("results/few-labels"))
    given = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    results, rows = Results(given.out / "results.json"), []
    for name in given.tasks or TASKS:
        path, shares = TASKS[name]
        data = gleaner.load_task(given.data / path, jobs=given.jobs)
        abstracts = name == "GENIA" and [phrase.partition("_")[0] for phrase in data.X[:, 0]]
        groups = np.unique(abstracts, return_inverse=True)[1] if abstracts else units(data.task.examples)
        for share in shares:
            run = partial(one_fold, data, groups, share, base=given.base)
            folds = [results.get(f"{name} {given.base} {share} {fold}", partial(run, fold)) for fold in range(1, 6)]
            rows.append([name, f"{share:.0%}", f"{fmean(fold['positives'] for fold in folds):.0f}"])
            for without, method in (("base", "cotrain"), ("naive Bayes", "em")):
                gains = [fold[method] - fold[without] for fold in folds]
                rows[-1] += [f"{fmean(f[without] for f in folds):.3f}", f"{fmean(gains):+.3f} ± {stdev(gains):.3f}"]
    header = ["task", "labelled", "positives", f"`{given.base}`", "`cotrain` gains", "naive Bayes", "`em` gains"]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
