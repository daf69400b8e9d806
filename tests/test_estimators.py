"""The estimators pass scikit-learn's own checks."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import gleaner

pytestmark = pytest.mark.filterwarnings("ignore::gleaner.GleanerWarning")

# The checks make up their own examples, of any width. Their values are small whole numbers, which this table describes.
BACKGROUND = {"even": {"number": [0, 2, 4]}}
QUICK = {"background": BACKGROUND, "seeds": 1, "clauses": 5, "options": {"tune": 0}, "n_jobs": 1}
DO_NOT_APPLY = {
    "check_classifiers_train": "`predict` uses the operating point with the best F1, and not a probability of 0.5",
    "check_fit1d": "a flat X is valid: it holds whole facts, or the only argument of each example",
}


@pytest.mark.slow
@parametrize_with_checks(
    [gleaner.GleanerClassifier(**QUICK), gleaner.ClauseTransformer(**QUICK)],
    expected_failed_checks=lambda estimator: DO_NOT_APPLY,
)
def test_scikit_learns_check(estimator, check):
    check(estimator)


def test_a_random_state_object_gives_the_seed(pets):
    data = gleaner.load_task(pets())

    def seed_of(random_state):
        classifier = gleaner.GleanerClassifier(data, seeds=1, clauses=5, random_state=random_state).fit(data.X, data.y)
        assert classifier.n_features_in_ == 2
        return classifier.model_.options["random_state"]

    assert seed_of(np.random.RandomState(1)) == seed_of(np.random.RandomState(1)) != seed_of(np.random.RandomState(2))
