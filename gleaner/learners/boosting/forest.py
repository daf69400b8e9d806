"""A random forest whose features are clauses: the parts that a rough boosted model tests, and its best clauses."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from gleaner.engine.compiled import Array
from gleaner.learners.boosting.boost import ROUGH_STAGES, Boosted, Stage, boost
from gleaner.learners.boosting.options import BoostOptions, ForestOptions
from gleaner.learners.fit import Fit
from gleaner.learners.hard_examples import hard_sample, predictions_of
from gleaner.logic.clauses import Clause, affirmed
from gleaner.models.scorers import Forest, Tree
from gleaner.search.job import Runner
from gleaner.search.parts.sampling import Sample
from gleaner.search.problem import Problem
from gleaner.task.coverage import unpack

# The boosted model only proposes features, so even its last stage does without early stopping.
_STAGES = (*ROUGH_STAGES, Stage(mining_share=0.3, budget_share=0.8, rounds=250))
# The features are a dense matrix of floats, so these two bound the memory.
_MOST_PARTS = 1200
_MOST_CLAUSES = 300
_MOST_LEAVES = 1000  # per tree, which bounds the size of the model's file
_SMOOTHING = 100  # a split of this many examples moves the value by half of the difference that it finds
_TREES_PER_BATCH = 20  # the time limit is checked between batches
_LEAF = -1  # in place of a clause's number


def learn(problem: Problem, options: ForestOptions, runner: Runner) -> Fit:
    rough = boost(problem, BoostOptions(seeds=options.seeds, budget=options.budget), runner, _STAGES)
    sample = hard_sample(problem, problem.searched, predictions_of(problem, runner, rough.fit))
    if not rough.clauses or sample.labels.all() or runner.partial:
        return rough.fit
    clauses = _choose_features(problem, runner, rough)
    forest = _grow_forest(problem, options, runner, _feature_matrix(problem, runner, clauses, sample), sample)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    used = sorted({feature for tree in trees for feature in tree.feature.tolist() if feature >= 0})
    number_of = {feature: number for number, feature in enumerate(used)}
    return Fit([clauses[feature] for feature in used], Forest([_saved_tree(tree, number_of) for tree in trees]))


def _choose_features(problem: Problem, runner: Runner, rough: Boosted) -> list[Clause]:
    """The most important parts of the boosted model, each as a clause, and then its most important clauses."""
    coverages = runner.cover(problem, rough.clauses).sets
    clause_importance = {
        clause: weight**2 * (covered.count_in(problem.positives) + 1)
        for clause, weight, covered in zip(rough.clauses, rough.weights, coverages, strict=True)
    }
    part_importance: Counter[Clause] = Counter()
    for clause, importance in clause_importance.items():
        part_importance.update({Clause(clause.head, affirmed(run)).renumbered(): importance for run in clause.runs()})
    best = part_importance.most_common(_MOST_PARTS) + Counter(clause_importance).most_common(_MOST_CLAUSES)
    return list(dict.fromkeys(clause for clause, _ in best))


def _feature_matrix(problem: Problem, runner: Runner, clauses: list[Clause], sample: Sample) -> Array:
    """A row per sampled example and a column per clause, as scikit-learn wants it."""
    features = np.empty((len(sample.examples), len(clauses)), np.float32, order="F")
    for column, bits in enumerate(runner.cover(problem, clauses)):
        features[:, column] = unpack(bits, len(problem.labels))[sample.examples]
    return features


def _grow_forest(
    problem: Problem, options: ForestOptions, runner: Runner, features: Array, sample: Sample
) -> ExtraTreesClassifier:
    forest = ExtraTreesClassifier(
        criterion="entropy",
        max_features=0.1,
        min_samples_leaf=2,
        max_leaf_nodes=_MOST_LEAVES,
        n_jobs=runner.threads,
        random_state=problem.random_state % 2**32,
        warm_start=True,
    )
    # The square root keeps an easy negative, which stands for very many others, from ruling a leaf.
    weights = np.sqrt(sample.weights)
    for grown in range(0, options.trees, _TREES_PER_BATCH):
        forest.set_params(n_estimators=min(grown + _TREES_PER_BATCH, options.trees))
        forest.fit(features, sample.labels, weights)
        if runner.gives_up():
            break
    return forest


def _saved_tree(tree: Any, number_of: dict[int, int]) -> Tree:
    """One of scikit-learn's trees as plain lists. It sends an example to the right where a clause matches."""
    tests = [number_of.get(feature, _LEAF) for feature in tree.feature.tolist()]
    leaf_values = np.where(tree.feature < 0, _smoothed_values(tree), 0).round(6)
    return Tree(tests, tree.children_right.tolist(), tree.children_left.tolist(), leaf_values.tolist())


def _smoothed_values(tree: Any) -> Array:
    """Each node's share of positives, shrunk toward its parent's value where the parent had few examples."""
    shares = tree.value[:, 0, 1]
    values = shares.copy()
    for parent in np.flatnonzero(tree.feature >= 0):  # a parent is numbered before its children
        damping = 1 + _SMOOTHING / tree.n_node_samples[parent]
        for child in (tree.children_left[parent], tree.children_right[parent]):
            values[child] = values[parent] + (shares[child] - shares[parent]) / damping
    return values
