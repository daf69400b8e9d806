"""Chooses the best set of clauses from a pool, with HiGHS, and puts a price on each positive.

The prices are the dual values of the relaxed problem, in which a clause may be chosen in part. A clause that is not in
the pool can lower the cost only if the prices of its positives add up to more than its own cost. So the prices tell
the search what to look for, and when it finds nothing, their sum is a lower bound for every program.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import optimize, sparse

from gleaner.engine.compiled import Array
from gleaner.learners.programs import work as costs
from gleaner.learners.programs.objective import evenly_spaced
from gleaner.learners.programs.work import Work
from gleaner.logic.clauses import Clause
from gleaner.support.stopping import StoppedError
from gleaner.task.rows import Mask

TOLERANCE = 1e-6
_MOST_NODES = 200  # of the solver's own search
_MOST_SECONDS = 2  # for the rare problem whose first node is slow. Only then may the result depend on the machine
_POLL_SECONDS = 0.05
_PRICED_IF_CLEAN = 32
_PRICED_IF_NOISY = 1500


class Candidate(NamedTuple):
    clause: Clause
    positives: Mask  # among those searched
    negatives: Mask

    @property
    def size(self) -> int:
        return 1 + len(self.clause.body)

    def cost(self, charged: Mask) -> int:
        """Its literals and the charged negatives that it covers, as if no other clause covered those."""
        return self.size + int(np.count_nonzero(self.negatives & charged))


class Prices(NamedTuple):
    positives: Array
    clause: float  # what the limit on the number of clauses adds to the cost of each
    bound: float  # the cost of the relaxed problem
    charged: Mask  # the negatives for which a clause pays

    def scaled(self, factor: float) -> Prices:
        return Prices(self.positives * factor, self.clause * factor, self.bound * factor, self.charged)

    def gain(self, candidate: Candidate) -> float:
        return float(self.positives[candidate.positives].sum()) - candidate.cost(self.charged) - self.clause


class Chooser(NamedTuple):
    miss_cost: float  # of a positive that is not covered
    most_clauses: int | None
    work: Work

    def relax(self, pool: Sequence[Candidate], charged: Mask) -> tuple[Prices, Array]:
        """The prices, and the share in which the relaxed problem takes each clause."""
        covering, kinds, counts = _kinds([candidate.positives for candidate in pool])
        matrix = -sparse.hstack([covering, sparse.eye_array(len(counts))])
        limits = -np.ones(len(counts))
        if self.most_clauses:
            matrix = sparse.vstack([matrix, np.repeat([[1.0, 0.0]], [len(pool), len(counts)], axis=1)])
            limits = np.append(limits, self.most_clauses)
        objective = np.concatenate([[candidate.cost(charged) for candidate in pool], self.miss_cost * counts])
        result = self._solve(lambda: optimize.linprog(objective, matrix, limits), matrix.nnz)
        duals = np.maximum(-result.ineqlin.marginals, 0)
        per_clause = float(duals[-1]) if self.most_clauses else 0.0
        prices = Prices(self.shared_out(duals[: len(counts)], kinds), per_clause, result.fun, charged)
        return prices, result.x[: len(pool)]

    def shared_out(self, prices: Array, kinds: Array) -> Array:
        """Each kind's price, divided among its positives. With too many positives, a few stand for each kind.

        Any division is as right as another on clean data. The search looks only at positives that have a price.
        """
        counts = np.bincount(kinds)
        most = _PRICED_IF_NOISY if self.miss_cost == 1 else _PRICED_IF_CLEAN
        priced = counts[prices > 0].sum()
        if priced <= most:
            return (prices / counts)[kinds]
        shared = np.zeros(len(kinds))
        for kind in np.flatnonzero(prices > 0):
            chosen = evenly_spaced(np.flatnonzero(kinds == kind), math.ceil(most * counts[kind] / priced))
            shared[chosen] = prices[kind] / len(chosen)
        return shared

    def choose(self, pool: Sequence[Candidate]) -> tuple[list[Candidate], bool]:
        """The set with the lowest cost that the solver finds, and whether it has shown that none is lower."""
        covering, _, positives = _kinds([candidate.positives for candidate in pool])
        wrongly_covering, _, negatives = _kinds([candidate.negatives for candidate in pool])
        # The variables say whether each clause is chosen, each kind of positive missed, and each of negative covered.
        objective = np.concatenate([[candidate.size for candidate in pool], self.miss_cost * positives, negatives])
        is_clause = np.arange(len(objective)) < len(pool)
        no_negatives = sparse.csr_array((len(positives), len(negatives)))
        covered_or_missed = sparse.hstack([covering, sparse.eye_array(len(positives)), no_negatives])
        variables = sparse.eye_array(len(objective), format="csr")
        kinds, clauses = wrongly_covering.nonzero()
        constraints = [
            optimize.LinearConstraint(covered_or_missed, lb=1),
            optimize.LinearConstraint(variables[len(pool) + len(positives) + kinds] - variables[clauses], lb=0),
            optimize.LinearConstraint(is_clause.astype(float), ub=self.most_clauses or np.inf),
        ]

        def solve() -> Any:
            options = {"node_limit": _MOST_NODES, "time_limit": _MOST_SECONDS, "mip_rel_gap": 0}
            return optimize.milp(
                objective, integrality=is_clause, bounds=(0, 1), constraints=constraints, options=options
            )

        result = self._solve(solve, 20 * (covering.nnz + len(kinds)))
        self.work.done += costs.PER_COEFFICIENT * covering.nnz * (result.get("mip_node_count") or 0)
        if result.x is None:
            return [], False
        return [candidate for candidate, share in zip(pool, result.x, strict=False) if share > 0.5], result.status == 0

    def _solve(self, solve: Callable[[], Any], coefficients: int) -> Any:
        """The solver cannot be interrupted, so it runs on a thread of its own, which a stop leaves behind."""
        self.work.done += costs.PER_SOLVE + costs.PER_COEFFICIENT * coefficients
        executor = ThreadPoolExecutor(1)
        result = executor.submit(solve)
        executor.shutdown(wait=False)
        while not wait([result], _POLL_SECONDS).done:
            if self.work.is_stopped():
                raise StoppedError
        return result.result()


def _kinds(covered: list[Mask]) -> tuple[Any, Array, Array]:
    """Examples that the same clauses cover are of one kind.

    Returns a matrix of the clauses that cover each kind, the kind of each example, and the examples of each kind.
    """
    by_example = np.column_stack(covered)
    packed = np.packbits(by_example, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, kinds, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return sparse.csr_array(by_example[firsts], dtype=float), kinds, counts
