"""Which known links an example may see while it is being proved. The one rule, for every prover and export."""

from typing import NamedTuple

import numpy as np

from gleaner.logic.symbols import Ids
from gleaner.task.rows import Mask, rows_in


class Visibility(NamedTuple):
    """An example never sees itself. In a symmetric relation it does not see its mirror either."""

    symmetric: bool

    def hidden_orders(self, arity: int) -> list[tuple[int, ...]]:
        """Each hidden link, as the order in which it has the example's arguments."""
        own = tuple(range(arity))
        if self.symmetric:
            return [own, own[::-1]]
        return [own]

    def canonical(self, links: Ids) -> Ids:
        """The links in a form in which two are equal if one is hidden from the other."""
        if self.symmetric:
            return np.sort(links, axis=1)
        return links

    def hidden_from_each(self, links: Ids, examples: Ids) -> Mask:
        """Whether each link is hidden from the example in the same row. A single example stands for all rows."""
        hidden = np.zeros(len(links), np.bool_)
        for order in self.hidden_orders(links.shape[1]):
            hidden |= (links == examples[..., order]).all(axis=1)
        return hidden

    def hidden_from_any(self, links: Ids, examples: Ids) -> Mask:
        """Whether each link is hidden from at least one of the examples."""
        hidden = np.zeros(len(links), np.bool_)
        for order in self.hidden_orders(links.shape[1]):
            hidden |= rows_in(links, examples[:, order])
        return hidden
