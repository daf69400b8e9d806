"""The reference prover: SWI-Prolog proves the clause on each example in turn."""

import numpy as np

from gleaner.logic.clauses import Clause
from gleaner.prolog.session import Session
from gleaner.task.coverage import Bits, pack, unpack
from gleaner.task.examples import Examples
from gleaner.task.task import Task


class ReferenceProver:
    def __init__(self, session: Session, examples: Examples) -> None:
        self.session = session
        self.examples = examples

    def over(self, task: Task) -> ReferenceProver:
        return ReferenceProver(self.session.over(task.background), task.examples)

    def cover(self, clause: Clause, among: Bits | None = None) -> Bits:
        size = len(self.examples)
        tried = np.arange(size) if among is None else np.flatnonzero(unpack(among, size))
        covered = np.zeros(size, np.bool_)
        covered[tried[list(self.session.cover(clause, self.examples.shape, self.examples.rows[tried]))]] = True
        return pack(covered)
