"""The clauses that have been found, the best set of them, and what a further clause must gain to be of use.

The pool goes through two stages. First it asks only for clauses that would lower the bound of the relaxed problem.
When there are none, the best set is proved optimal if it costs less than one more than that bound. If it costs more,
the pool *widens*: it asks for every clause that could be part of a cheaper set, and then chooses among them all.

On noisy data, the relaxed problem charges twice for a negative that two clauses cover. So from time to time the pool
stops charging for the negatives that the best program covers anyway, which brings in the clauses that share them.
"""

import numpy as np

from gleaner.learners.programs.choosing import TOLERANCE, Candidate, Chooser, Prices
from gleaner.learners.programs.objective import Objective
from gleaner.learners.programs.work import Work

_MARGIN = 0.01  # by which a bound must pass a whole number. It is far above the solver's rounding errors
_MOST_KEPT = 600  # clauses, until it widens. Those that gain least are dropped, and are found again if need be
_MOST_WHEN_WIDE = 2000
_MOST_WHEN_WIDE_IF_NOISY = 100  # the solver is much slower where clauses share negatives
_MOST_TO_CHOOSE_FROM = 80  # until it widens
_MOST_TO_CHOOSE_FROM_IF_NOISY = 40
# The search between two solves takes at least so many times as long as the last one.
_SEARCH_PER_RELAXING = 2
_SEARCH_PER_CHOOSING = 6
_FIRST_SWITCH = 1.0  # units of work until the charges change. Each later period is half as long as all before it


class Pool:
    def __init__(self, objective: Objective, work: Work) -> None:
        self._objective = objective
        self._work = work
        self._chooser = Chooser(objective.miss_cost, objective.most_clauses, work)
        self._candidates: dict[tuple[bytes, bytes], Candidate] = {}
        self._has_news = False
        self._has_chosen = True
        self._relax_at = self._choose_at = 0.0
        self._priced_for = 0  # the best cost at that time
        count = len(objective.positives)
        all_missed = float(count * objective.miss_cost)
        self._charged = self._all_negatives = np.ones(len(objective.negatives), np.bool_)
        self._switch_at = _FIRST_SWITCH
        self._switched_for = 0  # the best cost when the charges were last lowered
        prices = self._chooser.shared_out(np.array([all_missed]), np.zeros(count, np.int64))
        self._duals = Prices(prices, 0, all_missed, self._charged)
        self.prices = self._duals
        self.version = 0  # it changes whenever clauses that were passed over might have become useful
        self.is_wide = False
        self.least_gain = 10 * TOLERANCE
        self._is_optimal = False

    def add(self, candidate: Candidate) -> None:
        key = np.packbits(candidate.positives).tobytes(), np.packbits(candidate.negatives).tobytes()
        known = self._candidates.get(key)
        if known is None or candidate.size < known.size:
            self._candidates[key] = candidate
            self._has_chosen = False
            if not self.is_wide and self._duals.gain(candidate) > TOLERANCE:
                self._has_news = True
                self.version += 1
            self._offer([candidate])

    @property
    def is_full(self) -> bool:
        most = _MOST_WHEN_WIDE if self._objective.is_clean else _MOST_WHEN_WIDE_IF_NOISY
        return self.is_wide and len(self._candidates) > most

    def update(self, is_urgent: bool) -> None:
        """Solve again if there are new clauses, and it is urgent or enough has been searched since the last time."""
        if self.is_wide:
            return
        if self._work.done >= self._switch_at and not is_urgent:
            self._switch_charges()
        if self._has_news and (is_urgent or self._work.done >= self._relax_at):
            self._relax()
        if not self._has_chosen and not self._has_news and self._may_fit and self._work.done >= self._choose_at:
            self._choose()
        if self._priced_for != self._objective.best_cost:
            self._set_prices()

    def conclude(self) -> bool:
        """Call this when the search has found all that was asked for. It returns whether there is more to ask."""
        version = self.version
        self.update(is_urgent=True)
        if not self._has_chosen:
            self._choose()
        if self.version == version and not self.is_wide and not self.is_proved and self._may_fit:
            is_worth_switching = (
                self._objective.best.wrongly_covered and self._switched_for != self._objective.best_cost
            )
            if is_worth_switching and self._switch_charges():
                self._relax()
            else:
                self._widen()
        return self.version != version

    def finish(self) -> None:
        """Make use of the last clauses that were found."""
        self.update(is_urgent=True)
        if not self._has_chosen:
            self._choose()

    @property
    def is_proved(self) -> bool:
        """Whether no set of clauses is cheaper than the best program, given that the search finds nothing more."""
        if self.is_wide:
            return self._is_optimal and not self.is_full
        # On noisy data the relaxed problem may charge too much, so it gives no bound.
        return self._objective.is_clean and self._duals.bound >= self._objective.best_cost - 1 + _MARGIN

    @property
    def _may_fit(self) -> bool:
        """On clean data, whether the relaxed problem covers every positive. If it cannot, nor can any set."""
        return not self._objective.is_clean or self._duals.bound < self._objective.miss_cost

    def _switch_charges(self) -> bool:
        """Spare the negatives of the best program, or else charge for them again. Returns whether anything changed."""
        self._switch_at = 1.5 * max(self._work.done, _FIRST_SWITCH)
        best = set(self._objective.best.clauses)
        covered = [each.negatives for each in self._candidates.values() if each.clause in best and each.negatives.any()]
        if self._charged is not self._all_negatives:
            self._charged = self._all_negatives
        elif covered:
            self._charged = ~np.logical_or.reduce(covered)
            self._switched_for = self._objective.best_cost
        else:
            return False
        self._has_news = True
        return True

    def _relax(self) -> None:
        before = self._work.done
        pool = list(self._candidates.values())
        self._duals, shares = self._chooser.relax(pool, self._charged)
        self._has_news = False
        self._relax_at = self._work.done + _SEARCH_PER_RELAXING * (self._work.done - before)
        self._offer([candidate for candidate, share in zip(pool, shares, strict=True) if share > 0.5])
        if len(pool) > _MOST_KEPT:
            kept = set(map(id, self._most_promising(_MOST_KEPT * 2 // 3)))
            self._candidates = {key: candidate for key, candidate in self._candidates.items() if id(candidate) in kept}
        self.version += 1
        self._set_prices()

    def _set_prices(self) -> None:
        """Only a set that is cheaper than the best program is of interest, so prices need add up to no more."""
        self._priced_for = self._objective.best_cost
        enough = self._priced_for - 1 + _MARGIN
        is_more = self._objective.is_clean and self._duals.bound > enough
        self.prices = self._duals.scaled(enough / self._duals.bound if is_more else 1)

    def _choose(self) -> None:
        self._has_chosen = True
        if not self.is_wide and self.is_proved:
            return
        before, is_clean = self._work.done, self._objective.is_clean
        pool = list(self._candidates.values())
        if not self.is_wide or self.is_full:
            pool = self._most_promising(_MOST_TO_CHOOSE_FROM if is_clean else _MOST_TO_CHOOSE_FROM_IF_NOISY)
        chosen, self._is_optimal = self._chooser.choose(pool) if pool else ([], True)
        self._choose_at = self._work.done + _SEARCH_PER_CHOOSING * (self._work.done - before)
        self._offer(chosen)

    def _most_promising(self, count: int) -> list[Candidate]:
        """The clauses of the best program, and then those that gain most."""
        best = set(self._objective.best.clauses)
        pool = sorted(self._candidates.values(), key=lambda each: (each.clause not in best, -self._duals.gain(each)))
        return pool[: max(count, 2 * len(best))]

    def _widen(self) -> None:
        objective = self._objective
        self.is_wide = True
        self._has_chosen = False
        self.version += 1
        if objective.is_clean:
            self.prices = self._duals
            self.least_gain = self._duals.bound - (objective.best_cost - 1) - _MARGIN
        else:  # A clause that has as many literals as positives can be left out at no cost.
            self.prices = Prices(np.ones(len(objective.positives)), 0, 0, self._all_negatives)

    def _offer(self, chosen: list[Candidate]) -> None:
        objective = self._objective
        if chosen and len(chosen) <= (objective.most_clauses or len(chosen)):
            chosen = sorted(chosen, key=lambda candidate: -np.count_nonzero(candidate.positives))
            positives = np.logical_or.reduce([candidate.positives for candidate in chosen])
            negatives = np.logical_or.reduce([candidate.negatives for candidate in chosen])
            objective.offer([candidate.clause for candidate in chosen], positives, negatives)
