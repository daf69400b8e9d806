"""How much each clause matters to a model: a rough measure that needs no examples, for choosing what to show."""

import numpy as np

from gleaner.models.model import Model
from gleaner.models.scorers import Forest, Scorer, Scores, Stack, Theories, Tree, Voting, Weighted

_PROPERTY = 0.1  # a base's log-odds move about ten times as far as a property's match


def influences(model: Model) -> Scores:
    """Per clause, negative if a match lowers the score. Their sizes sum to 1, unless they are all 0."""
    counts = np.array([(learned.positives, learned.negatives) for learned in model.clauses]).reshape(-1, 2)
    recall, fallout = counts[:, 0] / max(model.positives, 1), counts[:, 1] / max(model.negatives, 1)
    f1 = 2 * counts[:, 0] / np.maximum(counts.sum(axis=1) + model.positives, 1)
    f1 *= [bool(learned.body) for learned in model.clauses]  # what always holds tells nothing
    covered = (recall + fallout) / 2  # with both classes weighed alike
    return _influences(model.scorer, np.array([f1, np.sqrt(covered * (1 - covered)), np.sign(recall - fallout)]))


def _influences(scorer: Scorer, statistics: Scores) -> Scores:
    f1, spread, side = statistics
    found = np.zeros(len(f1))
    if isinstance(scorer, Voting):
        for theory in scorer.theories:
            np.add.at(found, theory.clauses, f1[theory.clauses] / len(theory.clauses))
    elif isinstance(scorer, Theories):
        for clauses in scorer.theories:
            np.add.at(found, clauses, f1[clauses])
    elif isinstance(scorer, Weighted):
        found = np.array(scorer.weights) * spread
    elif isinstance(scorer, Forest):
        for tree in scorer.trees:
            _add_tests(tree, found)
        found *= spread * side
    elif isinstance(scorer, Stack):
        for base, say in zip(scorer.bases, scorer.says, strict=False):
            np.add.at(found, base.clauses, abs(say.weight) * _influences(base.scorer, statistics[:, base.clauses]))
        np.add.at(found, scorer.properties, _PROPERTY * spread[scorer.properties] * scorer.weights)
    else:
        for member in scorer.members:
            np.add.at(found, member.clauses, _influences(member.scorer, statistics[:, member.clauses]))
    return found / (np.abs(found).sum() or 1)


def _add_tests(tree: Tree, found: Scores) -> None:
    """A test counts for less, the deeper it stands."""
    shares = [1.0] * len(tree.tests)
    for node, test in enumerate(tree.tests):
        if test >= 0:
            shares[tree.yes[node]] = shares[tree.no[node]] = shares[node] * 0.8
            found[test] += shares[node]
