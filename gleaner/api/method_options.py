"""The options of all methods as one type, so that an editor completes them and a type checker checks them.

learners/options.py defines the options, with their defaults and limits. A test keeps this list equal to it.
"""

from collections.abc import Sequence
from typing import TypedDict


class MethodOptions(TypedDict, total=False):
    # Every method
    tune: float | None
    random_state: int
    budget: int | None
    max_clauses: int | None
    # gleaner. rankboost takes `seeds` and `clauses` too, and boost and forest take `seeds`
    seeds: int
    clauses: int
    bins: int
    combine: str
    min_positives: int
    agreement: float | None
    bin_by: str
    save_per_jump: bool
    negative_seeds: bool
    heuristic: str
    # aleph, aleph-ensemble and weighted
    theory_size: int | None
    cover_share: float
    theories: int
    weighting: str
    # boost and forest
    rounds: int
    shrinkage: float
    leaves: int
    trees: int
    # program
    labels: str
    patience: float
    # bagging, committee, stack, cotrain and em, which also take the options of their base
    base: str | Sequence[str]
    members: int
    auxiliary: str
    view: Sequence[str]
    exchanges: int
