"""Asks about known links, each hidden from its own query, and samples the wrong answers that score well.

Each sampled answer becomes a row to learn from. A query's rows follow one another, and the right answer is the first.
"""

import math
from typing import NamedTuple

from gleaner.engine.compiled import Array, inlined, inner, kernel, mix, signed, unsigned
from gleaner.links.kernels.forward import FULL, Holders, Program, Scratch, find_matches
from gleaner.links.kernels.layout import Adjacency, first_above, run_of
from gleaner.links.kernels.scoring import Tally, Weights, add_up, clear, propose


class Sampling(NamedTuple):
    """An answer's chance is in proportion to its *odds*, which are `exp(sharpness * score)`."""

    sharpness: float
    size: int  # at most so many of the proposed answers are drawn
    others: int  # draws by the priors alone, which count if no clause proposes what they hit
    prior_odds: Array  # summed over the entities, from the first to each
    seed: int
    hides_pair: bool  # whether every link between the two ends is hidden, and not only the one asked about


class Columns(NamedTuple):
    """A match adds its slot's amount to its slot's column."""

    of_slot: Array
    amounts: Array


class Cells(NamedTuple):
    odds: Array  # per proposed answer
    row_of: Array  # per entity: its row within the query, plus one. All are 0 between uses
    sums: Array  # per row and column. All are 0 between uses


class Sampled(NamedTuple):
    answers: Array  # these two are per row
    chances: Array
    row_counts: Array  # per query
    rows: Array  # these three are per cell that is not 0
    columns: Array
    amounts: Array


@kernel
def sample_answers(
    adjacency: Adjacency,
    holders: Holders,
    program: Program,
    scratch: Scratch,
    weights: Weights,
    tally: Tally,
    sampling: Sampling,
    columns: Columns,
    cells: Cells,
    queries: Array,
    sampled: Sampled,
) -> tuple[int, int, int]:
    """Go through the queries until an array is full. Return the numbers of queries, rows and cells that it wrote."""
    rows, written = signed(0), signed(0)
    for query in range(len(queries)):
        given, answer = signed(queries[query, 0]), signed(queries[query, 1])
        _set_hidden(adjacency, scratch, program.step, given, answer, sampling.hides_pair, 1)
        matches = find_matches(adjacency, holders, program, scratch, given, answer)
        _set_hidden(adjacency, scratch, program.step, given, answer, sampling.hides_pair, 0)
        if matches == FULL or written + cells.sums.size > len(sampled.rows):
            return query, rows, written
        count = add_up(scratch, matches, weights, tally, signed(0))
        low, high = run_of(adjacency, given, program.step)
        known = adjacency.neighbours[low:high]
        seed = mix(sampling.seed + mix(given) + answer)
        end = _draw(weights, tally, count, known, answer, sampling, seed, cells, sampled, rows)
        written = _write_cells(scratch, matches, columns, cells, sampled, rows, end, written)
        sampled.row_counts[query] = end - rows
        rows = end
    return len(queries), rows, written


@inlined
def _set_hidden(
    adjacency: Adjacency, scratch: Scratch, step: int, given: int, answer: int, whole_pair: bool, value: int
) -> None:
    first, end = adjacency.link_starts[given], adjacency.link_starts[given + 1]
    for link in range(first + first_above(adjacency.link_ends[first:end], answer - 1), end):
        if adjacency.link_ends[link] != answer:
            break
        own = adjacency.link_steps[link]
        is_asked = own == step or (own == step ^ 1 and given == answer)  # a loop is its own way back
        if is_asked or whole_pair:
            scratch.hidden_steps[own] = value


@inlined
def _uniform(seed: int) -> float:
    return (unsigned(mix(seed)) >> unsigned(11)) / 2.0**53


@inner
def _draw(
    weights: Weights,
    tally: Tally,
    count: int,
    known: Array,
    answer: int,
    sampling: Sampling,
    seed: int,
    cells: Cells,
    sampled: Sampled,
    first_row: int,
) -> int:
    """Write the query's rows, and return the row after them. The `known` answers are not wrong, so none is drawn."""
    for other in known:
        count = propose(tally, count, other)
        cells.row_of[other] = 1
    total = 0.0
    for place in range(count):
        other = unsigned(tally.proposed[place])
        score = min(sampling.sharpness * (weights.priors[other] + tally.sums[other]), 500.0)
        cells.odds[place] = 0 if cells.row_of[other] else math.exp(score)
        total += cells.odds[place]
    for other in known:
        cells.row_of[other] = 0

    sampled.answers[first_row], sampled.chances[first_row] = answer, 1
    row = first_row + 1
    # Marks at equal distances along the summed odds draw an answer at most once, and never more than `size` of them.
    spacing, reach = total / sampling.size + 1e-300, 0.0
    mark = _uniform(seed) * spacing
    for place in range(count):
        reach += min(cells.odds[place], spacing)
        if reach > mark:
            mark += spacing
            sampled.answers[row], sampled.chances[row] = tally.proposed[place], min(cells.odds[place] / spacing, 1)
            row += 1
    all_odds = sampling.prior_odds[-1]
    for draw in range(sampling.others):
        other = min(first_above(sampling.prior_odds, _uniform(seed + draw + 1) * all_odds), len(weights.priors) - 1)
        if not tally.is_proposed[other]:
            odds = sampling.prior_odds[other] - (sampling.prior_odds[other - 1] if other else 0)
            sampled.answers[row], sampled.chances[row] = other, sampling.others * odds / all_odds
            row += 1
    clear(tally, count)
    return row


@inner
def _write_cells(
    scratch: Scratch,
    matches: int,
    columns: Columns,
    cells: Cells,
    sampled: Sampled,
    first_row: int,
    end_row: int,
    written: int,
) -> int:
    """Sum the amounts of the sampled answers' matches by column, and return the number of cells written in all."""
    for row in range(first_row, end_row):
        cells.row_of[sampled.answers[row]] = row - first_row + 1
    first_cell = written
    for match in range(matches):
        row = cells.row_of[unsigned(scratch.answers[match])] - 1
        if row < 0:
            continue
        slot = unsigned(scratch.slots[match])
        column, amount = columns.of_slot[slot], columns.amounts[slot]
        if amount != 0 and cells.sums[row, column] == 0:
            sampled.rows[written], sampled.columns[written] = first_row + row, column
            written += 1
        cells.sums[row, column] += amount
    for cell in range(first_cell, written):
        row, column = sampled.rows[cell] - first_row, sampled.columns[cell]
        sampled.amounts[cell] = cells.sums[row, column]
        cells.sums[row, column] = 0
    for row in range(first_row, end_row):
        cells.row_of[sampled.answers[row]] = 0
    return written
