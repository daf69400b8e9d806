"""Learning from unlabelled examples: python experiments/few_labels.py DATA [-o DIR] [--base METHOD]

For each fold of GENIA, a share of the training abstracts keeps its labels, and 200 others give unlabelled examples.
"""

import argparse
import warnings
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from measure import Results, markdown

import gleaner

SHARES = (0.02, 0.05, 0.1)
UNLABELLED = 200  # abstracts


def one_fold(
    data: gleaner.Dataset, X: np.ndarray, abstracts: np.ndarray, share: float, fold: int, base: str
) -> dict[str, float]:
    test = data.groups == fold
    offered = np.random.default_rng(fold).permutation(np.unique(abstracts[~test]))
    known = np.isin(abstracts, offered[: round(share * len(offered))])
    labelled, unlabelled = (
        data.with_examples(X[known], data.y[known], abstracts[known]),
        X[np.isin(abstracts, offered[-UNLABELLED:])],
    )
    tested = data.with_examples(X[test], data.y[test])
    models = {
        "base": gleaner.learn(labelled, base, tune=0),
        "cotrain": gleaner.learn(labelled, "cotrain", base=base, unlabelled=unlabelled, tune=0),
        "naive Bayes": gleaner.learn(labelled, "em", base=base, tune=0),
        "em": gleaner.learn(labelled, "em", base=base, unlabelled=unlabelled, tune=0),
    }
    return {name: gleaner.evaluate(model, tested).aurpc for name, model in models.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--base", default="boost")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("-o", "--out", type=Path, default=Path("results/few-labels"))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    data, results = (
        gleaner.load_task(given.data / "genia/event_theme.b", jobs=given.jobs),
        Results(given.out / "results.json"),
    )
    X, rows = data.X, []
    abstracts = np.unique([phrase.partition("_")[0] for phrase in X[:, 0]], return_inverse=True)[1]
    for share in SHARES:
        folds = [
            results.get(
                f"{given.base} {share} {fold}", lambda s=share, f=fold: one_fold(data, X, abstracts, s, f, given.base)
            )
            for fold in range(1, 6)
        ]
        rows.append([f"{share:.0%}"])
        for without, method in (("base", "cotrain"), ("naive Bayes", "em")):
            gains = [fold[method] - fold[without] for fold in folds]
            rows[-1] += [f"{fmean(fold[without] for fold in folds):.3f}", f"{fmean(gains):+.3f} ± {stdev(gains):.3f}"]
    print(markdown(["labelled", f"`{given.base}`", "`cotrain` gains", "naive Bayes", "`em` gains"], rows))


if __name__ == "__main__":
    main()
