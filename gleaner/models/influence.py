"""How much each clause matters to a model. This rough measure needs no examples, and only chooses what to show."""

import numpy as np

from gleaner.models.model import Model
from gleaner.models.scorers.abstract import ClauseStatistics, Scores


def influences(model: Model) -> Scores:
    """One value per clause, which is negative if a match lowers the score.

    Their absolute values sum to 1, unless they are all 0.
    """
    return model.scorer.influences(clause_statistics(model))


def clause_statistics(model: Model) -> ClauseStatistics:
    positives = np.array([learned.positives for learned in model.clauses], np.int64)
    negatives = np.array([learned.negatives for learned in model.clauses], np.int64)
    recall = positives / max(model.positives, 1)
    false_positive_rate = negatives / max(model.negatives, 1)
    share_covered = (recall + false_positive_rate) / 2  # As if both classes had the same size.
    if not model.is_yes_or_no:  # It has no negatives.
        share_covered = recall
    return ClauseStatistics(
        f1=2 * positives / np.maximum(positives + negatives + model.positives, 1),
        has_body=np.array([bool(learned.body) for learned in model.clauses], np.bool_),
        deviation=np.sqrt(share_covered * (1 - share_covered)),
        direction=np.sign(recall - false_positive_rate),
    )
