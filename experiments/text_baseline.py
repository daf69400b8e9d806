"""Logistic regression on a task that `gleaner corpus` wrote: python experiments/text_baseline.py TASK

Its features are the lemmas of, between and around the pair, their order, and the dependency path with its words. It has
the task's candidates, parses and folds. Each fold's regularization is chosen on one of that fold's training folds.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from gleaner.metrics.curves import Curve
from gleaner.metrics.ranking import Ranking
from gleaner.prepare.loading import load_task
from gleaner.task.task import Task

STRENGTHS = (0.1, 1, 10)
WINDOW = 3


class Features:
    def __init__(self, task: Task, with_types: bool) -> None:
        facts = {predicate.name: rows.tolist() for predicate, rows in task.background.facts.items()}
        self.order = [word for word, _ in facts["lemma"]]
        self.place = {word: place for place, word in enumerate(self.order)}
        self.lemma, self.head = dict(facts["lemma"]), dict(facts["head_word"])
        self.parent = {word: (head, relation) for word, head, relation in facts["depends"]}
        self.own = defaultdict(list)
        for phrase, word in facts["has_word"]:
            self.own[phrase].append(f"of {self.lemma[word]}")
        for phrase, word in facts["head_word"]:
            self.own[phrase].append(f"head {self.lemma[word]}")
        for side in ("before", "after"):
            for phrase, steps, word in facts[f"word_{side}"]:
                if int(task.symbols.texts[steps]) <= WINDOW:
                    self.own[phrase].append(f"{side} {self.lemma[word]}")
        for phrase, kind in facts["phrase_type"] if with_types else ():
            self.own[phrase].append(f"type {kind}")
        self.last = {phrase: self.place[word] for phrase, word in facts["has_word"]}
        self.first = {phrase: self.place[word] for phrase, word in reversed(facts["has_word"])}

    def __call__(self, pair: list[int]) -> Iterator[str]:
        a, b = pair
        yield from (f"{side} {feature}" for side, phrase in enumerate(pair) for feature in self.own[phrase])
        yield f"forward {self.first[a] < self.first[b]}"
        between = self.order[min(self.last[a], self.last[b]) + 1 : max(self.first[a], self.first[b])]
        yield from (f"between {self.lemma[word]}" for word in between)
        up, down = self.ancestors(self.head[a]), self.ancestors(self.head[b])
        top = []
        while up and down and up[-1] == down[-1]:
            top = [up.pop(), down.pop()][:1]
        links = [f"{arrow}{self.parent.get(w, (0, 0))[1]}" for arrow, ws in (("<", up), (">", down[::-1])) for w in ws]
        yield from (f"path {links}", f"length {len(links)}", *(f"link {link}" for link in links))
        yield from (f"on path {self.lemma[word]}" for word in [*up, *top, *down[::-1]][1:-1])

    def ancestors(self, word: int) -> list[int]:
        found = [word]
        while found[-1] in self.parent:
            found.append(self.parent[found[-1]][0])
        return found


def baseline(path: Path, with_types: bool = False) -> dict[str, Any]:
    """The summary that `cv` gives. `with_types` adds the types of the candidates to the features."""
    task, _ = load_task(path)
    labels, folds = task.examples.labels, task.examples.folds
    table = CountVectorizer(analyzer=Features(task, with_types), binary=True).fit_transform(task.examples.rows.tolist())

    def scores_of(tested: np.ndarray, training: np.ndarray, strength: float) -> np.ndarray:
        model = LogisticRegression(C=strength, solver="liblinear", random_state=0)
        return model.fit(table[training], labels[training]).decision_function(table[tested])

    scores = np.zeros(len(labels))
    for fold in np.unique(folds):
        tested, tuning = folds == fold, folds == fold % folds.max() + 1
        areas = [Curve.of(labels[tuning], scores_of(tuning, ~tested & ~tuning, c)).aurpc for c in STRENGTHS]
        scores[tested] = scores_of(tested, ~tested, STRENGTHS[np.argmax(areas)])
    return Ranking(labels, scores, folds).summary()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", type=Path)
    parser.add_argument("--with-types", action="store_true", help="add the candidates' types to the features")
    options = parser.parse_args()
    print(json.dumps(baseline(options.task, options.with_types)))
