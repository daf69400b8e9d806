"""A random forest whose features are clauses: the parts that a rough boosted model tests, and its best clauses."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from gleaner.learners.boosting.boost import Stage, boost
from gleaner.learners.boosting.hard_examples import beliefs, hard_sample
from gleaner.learners.fit import Fit
from gleaner.learners.options import BoostOptions, ForestOptions
from gleaner.logic.clauses import Clause, affirmed
from gleaner.models.scorers import Forest, Tree
from gleaner.search.job import Runner
from gleaner.search.problem import Problem
from gleaner.task.coverage import unpack

_STAGES = (Stage(0.1, 60), Stage(0.4, 150), Stage(0.3, 250))
_MOST_PARTS, _MOST_CLAUSES = 1200, 300
_MOST_LEAVES = 1000
_DOUBT = 100  # a split of so many examples is believed by half
_TREES_AT_ONCE = 20  # between looks at the clock


def learn(problem: Problem, options: ForestOptions, runner: Runner) -> Fit:
    rough = boost(problem, BoostOptions(seeds=options.seeds, budget=options.budget), runner, _STAGES)
    sample = hard_sample(problem, problem.searched, beliefs(problem, runner, rough.fit))
    if not rough.clauses or sample.labels.all() or runner.partial:
        return rough.fit
    worth = {
        clause: weight**2 * (packed.count_in(problem.positives) + 1)
        for clause, weight, packed in zip(
            rough.clauses, rough.weights, runner.cover(problem, rough.clauses).sets, strict=True
        )
    }
    parts: Counter[Clause] = Counter()
    for clause in worth:
        parts.update({Clause(clause.head, affirmed(run)).renumbered(): worth[clause] for run in clause.runs()})
    best = [
        clause
        for counter, most in ((parts, _MOST_PARTS), (Counter(worth), _MOST_CLAUSES))
        for clause, _ in counter.most_common(most)
    ]
    clauses = list(dict.fromkeys(best))
    features = np.empty((len(sample.examples), len(clauses)), np.float32, order="F")
    for column, bits in enumerate(runner.cover(problem, clauses)):
        features[:, column] = unpack(bits, len(problem.labels))[sample.examples]
    forest = ExtraTreesClassifier(
        criterion="entropy",
        max_features=0.1,
        min_samples_leaf=2,
        max_leaf_nodes=_MOST_LEAVES,
        n_jobs=runner.threads,
        random_state=problem.random_state % 2**32,
        warm_start=True,
    )
    for trees in range(0, options.trees, _TREES_AT_ONCE):
        forest.set_params(n_estimators=min(trees + _TREES_AT_ONCE, options.trees)).fit(
            features, sample.labels, np.sqrt(sample.weights)
        )
        if runner.gives_up():
            break
    used = sorted({test for tree in forest.estimators_ for test in tree.tree_.feature.tolist() if test >= 0})
    numbers = {test: number for number, test in enumerate(used)}
    return Fit([clauses[test] for test in used], Forest([_as_data(tree.tree_, numbers) for tree in forest.estimators_]))


def _as_data(tree: Any, numbers: dict[int, int]) -> Tree:
    tests = [numbers.get(test, -1) for test in tree.feature.tolist()]
    shares, values = tree.value[:, 0, 1], tree.value[:, 0, 1].copy()
    for node in np.flatnonzero(tree.feature >= 0):  # parents come first
        for child in (tree.children_left[node], tree.children_right[node]):
            values[child] = values[node] + (shares[child] - shares[node]) / (1 + _DOUBT / tree.n_node_samples[node])
    values = np.where(tree.feature < 0, values, 0).round(6)
    return Tree(tests, tree.children_right.tolist(), tree.children_left.tolist(), values.tolist())
