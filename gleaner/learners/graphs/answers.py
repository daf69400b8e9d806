"""A sample of queries, each with its right answer and some wrong ones, as a matrix with the draft's columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gleaner.engine.compiled import Array
from gleaner.learners.graphs.constants import Constants
from gleaner.learners.graphs.draft import Draft
from gleaner.learners.graphs.setting import Setting
from gleaner.links.kernels.negatives import Cells, Columns, Sampled, Sampling, sample_answers
from gleaner.links.queries import SIDES, Clauses, Direction
from gleaner.models.graph_model import WEIGHT_UNIT

# Wrong answers are drawn from a flatter distribution than the model's own. Otherwise a clause that has ruled some
# answers out would lose them from the next sample, and with them the reason for its weight.
_SHARPNESS = 0.5
_PROPOSED, _OTHERS = 24, 12  # wrong answers per query: of those that clauses propose, and of the rest
_MOST_ROWS = _PROPOSED + _OTHERS + 2
_QUERIES_AT_ONCE = 256  # between two looks at the clock
_CELLS_AT_ONCE = 1 << 20


@dataclass
class Answers:
    """A row per answer. A query's rows follow one another, and its right answer is the first."""

    matches: sparse.csr_array  # per row and column. Under the traits, it has only those that a hidden link takes away
    traits: sparse.csr_array  # per distinct answer and column
    trait_rows: Array  # each row's place in `traits`
    offsets: Array  # the logarithm of how many wrong answers the row stands for
    entities: Array
    row_counts: Array  # these three are per query
    given: Array
    given_sides: Array

    @cached_property
    def firsts(self) -> Array:
        return np.cumsum(self.row_counts) - self.row_counts

    def per_row(self, of_query: Array) -> Array:
        return np.repeat(of_query, self.row_counts)

    def margins(self, weights: Array) -> Array:
        weights = weights.astype(np.float32)
        return self.matches @ weights + (self.traits @ weights)[self.trait_rows] + self.offsets

    def softmax(self, margins: Array) -> tuple[Array, Array]:
        """Each row's probability within its query, and the logarithm of each query's total odds."""
        greatest = np.maximum.reduceat(margins, self.firsts)
        odds = np.exp(margins - self.per_row(greatest))
        totals = np.add.reduceat(odds, self.firsts)
        return odds / self.per_row(totals), greatest + np.log(totals)

    def probabilities(self, weights: Array) -> Array:
        return self.softmax(self.margins(weights))[0]

    def column_sums(self, of_row: Array) -> Array:
        """The sum of the rows, each times its factor."""
        of_answer = np.bincount(self.trait_rows, of_row, self.traits.shape[0]).astype(np.float32)
        return (of_row.astype(np.float32, copy=False) @ self.matches + of_answer @ self.traits).astype(np.float64)

    def pairs(self, queries: Array, rows: Array) -> Array:
        """For some queries with one row each, the subject and the object."""
        pairs = np.column_stack([self.given[queries], self.entities[rows]])
        return np.where(self.given_sides[queries, None], pairs[:, ::-1], pairs)


class _Piece(NamedTuple):
    matches: sparse.csr_array
    entities: Array
    chances: Array
    row_counts: Array
    given: Array
    given_sides: Array


class Size(NamedTuple):
    """A sample ends at either limit, in each direction."""

    queries: int
    cells: int


def sample(setting: Setting, draft: Draft, constants: Constants, size: Size, random: np.random.Generator) -> Answers:
    clauses = draft.clauses(constants, len(setting.traits.sizes))
    pieces: list[_Piece] = []
    for side in SIDES:
        queries = random.permutation(np.column_stack(setting.links.of_step(2 * draft.relation + side)).astype(np.int32))
        columns = _columns(draft, constants, clauses, answer_side=1 - side)
        direction = Direction(clauses, side, setting.traits)
        cells = 0
        for piece in _pieces(setting, direction, columns, len(draft.weights), queries[: size.queries], random):
            pieces.append(piece)
            cells += piece.matches.nnz
            if cells >= size.cells:
                break
    matches, *others = zip(*pieces, strict=True)
    entities, chances, row_counts, given, given_sides = map(np.concatenate, others)
    traits, trait_rows = _traits_of(setting, draft, entities, 1 - np.repeat(given_sides, row_counts))
    offsets = -np.log(chances).astype(np.float32)
    return Answers(sparse.vstack(matches, "csr"), traits, trait_rows, offsets, entities, row_counts, given, given_sides)


def _columns(draft: Draft, constants: Constants, clauses: Clauses, answer_side: int) -> Columns:
    every_column = np.arange(len(draft.weights))
    chains = every_column[draft.chain_columns]
    loss_columns, loss_amounts = np.zeros(clauses.trait_weights.shape, np.int32)
    loss_columns[draft.traits[answer_side]] = every_column[draft.trait_columns(answer_side)]
    loss_amounts[draft.traits[answer_side]] = -1
    return Columns(
        clauses.slots(constants.groups, chains, loss_columns).astype(np.int32),
        clauses.slots(constants.strengths, np.ones(len(chains)), loss_amounts).astype(np.float32),
    )


def _pieces(
    setting: Setting, direction: Direction, columns: Columns, width: int, queries: Array, random: np.random.Generator
) -> Iterator[_Piece]:
    priors, sharpness = direction.weights.priors, _SHARPNESS / WEIGHT_UNIT
    prior_odds = np.cumsum(np.exp(sharpness * (priors - priors.max())))
    sampling = Sampling(sharpness, _PROPOSED, _OTHERS, prior_odds, int(random.integers(1 << 60)), setting.hides_pairs)
    cells = Cells(np.empty(len(priors)), np.zeros(len(priors), np.int32), np.zeros((_MOST_ROWS, width), np.float32))
    workspace = setting.workspace
    while len(queries):
        setting.check_stop()
        batch = queries[:_QUERIES_AT_ONCE]
        found = _room(len(batch), _CELLS_AT_ONCE + _MOST_ROWS * width)
        done, rows, written = sample_answers(*direction.arguments(workspace), sampling, columns, cells, batch, found)
        if not done:
            workspace.grow()
            continue
        places = found.rows[:written], found.columns[:written]
        matches = sparse.csr_array((found.amounts[:written], places), (rows, width))
        sides = np.full(done, direction.program.step % 2)
        yield _Piece(
            matches, found.answers[:rows], found.chances[:rows], found.row_counts[:done], batch[:done, 0], sides
        )
        queries = queries[done:]


def _room(queries: int, cells: int) -> Sampled:
    rows = queries * _MOST_ROWS
    per_cell = np.empty(cells, np.int32), np.empty(cells, np.int32), np.empty(cells, np.float32)
    return Sampled(np.empty(rows, np.int32), np.empty(rows), np.empty(queries, np.int32), *per_cell)


def _traits_of(setting: Setting, draft: Draft, entities: Array, sides: Array) -> tuple[sparse.csr_array, Array]:
    """The traits of the distinct answers, and each row's place among those."""
    distinct, places = np.unique(sides * setting.links.entity_count + entities, return_inverse=True)
    blocks = [sparse.csr_array((0, draft.chain_columns.stop), dtype=np.float32)]
    blocks += [setting.traits.by_trait[:, draft.traits[side]] for side in SIDES]
    return sparse.block_diag(blocks, "csr")[distinct], places
