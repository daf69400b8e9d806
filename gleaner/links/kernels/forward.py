"""Runs one relation's clauses forward: from a given entity, by joins, to every answer that any of them proposes.

The result is a list of *matches*. Each is an answer with a *slot*, which stands for what matched: a chain with some
number of paths, or a clause with a constant. Scores, reasons and the rows to learn from are all made from that list.

While learning, the link that is asked about is hidden: no path starts with it, and no trait rests on it.
"""

from typing import NamedTuple

from gleaner.engine.compiled import Array, highest_bit, inlined, inner, signed, unsigned
from gleaner.links.kernels.layout import NO_ENTITY, Adjacency, Rows, run_of
from gleaner.models.graph_model import COUNT_LEVELS, LONGEST_CHAIN

# An entity loses a trait if its link to some end is hidden. These stand for any end at all, and for none.
ANY_END, NO_END = -1, -2
_LACKS, _HAS, _LOSES = range(3)
NO_SLOT = -1
FULL = -1  # a kernel's answer when an array is too short


class Holders(NamedTuple):
    of_entity: Rows  # its traits
    resting_on: Array  # for each of those, the end without which the entity loses it
    steps: Array  # of each trait
    of_trait: Rows  # its entities


class ChainTree(NamedTuple):
    """Chains that start alike share their first nodes. The nodes are in the order of a walk, with the root first."""

    steps: Array
    depths: Array
    next_branch: Array  # the first node that is not below this one
    first_slots: Array  # of the chain that ends here, which has a slot per level, or NO_SLOT


class Program(NamedTuple):
    """One relation's clauses, arranged for queries that give the start of `step`."""

    step: int
    chains: ChainTree
    by_trait: Rows  # the clauses that ask for a trait of the given entity, and name the answer
    by_constant: Rows  # those that name the given entity, and ask for a trait of the answer
    constants: Array  # these two are per clause with a constant, whose number is its slot
    traits: Array
    twin_offset: int  # added to that slot if the hidden link is one of those from which the clause was made
    first_loss_slot: int  # plus a trait's number, it says that the hidden answer loses that trait


class Scratch(NamedTuple):
    answers: Array  # these two are the matches
    slots: Array
    paths: Array  # a row of entities each, with the latest first
    path_starts: Array  # per depth
    counts: Array  # per entity. All are 0 between uses
    reached: Array
    hidden_steps: Array  # per step: whether its link from the given entity to the hidden answer is hidden
    trait_states: Array  # of the hidden answer. All are _LACKS between uses


@inner
def find_matches(
    adjacency: Adjacency, holders: Holders, program: Program, scratch: Scratch, given: int, hidden: int
) -> int:
    """Write the matches to the scratch arrays, and return their number or FULL. `hidden` may be NO_ENTITY."""
    count = _follow_chains(adjacency, program.chains, scratch, given, hidden)
    if count != FULL:
        count = _name_answers(holders, program, scratch, given, hidden, count)
    if count != FULL:
        count = _ask_for_traits(holders, program, scratch, given, hidden, count)
    return count


@inner
def _follow_chains(adjacency: Adjacency, tree: ChainTree, scratch: Scratch, given: int, hidden: int) -> int:
    scratch.paths[0, :] = given
    scratch.path_starts[0], scratch.path_starts[1] = 0, 1
    count = 0
    if tree.first_slots[0] != NO_SLOT:  # the chain without steps links an entity to itself
        scratch.answers[0], scratch.slots[0] = given, tree.first_slots[0]
        count = 1
    node = 1
    while node < len(tree.steps):
        step, depth = tree.steps[node], tree.depths[node]
        barred = hidden if depth == 1 and scratch.hidden_steps[step] else NO_ENTITY
        goes_on = tree.next_branch[node] > node + 1
        reached = _extend_paths(adjacency, scratch, step, depth, barred, goes_on)
        if reached == FULL or count + reached > len(scratch.answers):
            return FULL
        count = _match_reached(scratch, reached, tree.first_slots[node], count)
        node = node + 1 if reached else tree.next_branch[node]
    return count


@inlined
def _extend_paths(adjacency: Adjacency, scratch: Scratch, step: int, depth: int, barred: int, keep: bool) -> int:
    """Take one more step on each path. Count the paths to each entity, and return how many entities they reach."""
    paths, counts, reached = scratch.paths, scratch.counts, 0
    written = scratch.path_starts[depth]
    for path in range(scratch.path_starts[depth - 1], scratch.path_starts[depth]):
        last, second, third, fourth, fifth = paths[unsigned(path)][:LONGEST_CHAIN]
        low, high = run_of(adjacency, last, step)
        if keep and written + high - low > len(paths):
            return FULL
        for place in range(low, high):
            end = adjacency.neighbours[unsigned(place)]
            if (end == last) | (end == second) | (end == third) | (end == fourth) | (end == fifth) | (end == barred):
                continue
            scratch.reached[unsigned(reached)] = end
            reached += counts[unsigned(end)] == 0
            counts[unsigned(end)] += 1
            if keep:
                row = paths[unsigned(written)]
                row[0], row[1], row[2], row[3], row[4] = end, last, second, third, fourth
                written += 1
    scratch.path_starts[depth + 1] = written
    return reached


@inlined
def _match_reached(scratch: Scratch, reached: int, first_slot: int, count: int) -> int:
    for place in range(reached):
        entity = scratch.reached[place]
        if first_slot != NO_SLOT:
            level = min(highest_bit(scratch.counts[unsigned(entity)]), COUNT_LEVELS - 1)
            scratch.answers[unsigned(count)], scratch.slots[unsigned(count)] = entity, first_slot + level
            count += 1
        scratch.counts[unsigned(entity)] = 0
    return count


@inlined
def _is_lost(holders: Holders, scratch: Scratch, entry: int, other_end: int, backward: int) -> bool:
    """Whether an entity's trait rests on a hidden link to the other end."""
    if not scratch.hidden_steps[holders.steps[holders.of_entity.values[entry]] ^ backward]:
        return False
    return holders.resting_on[entry] == other_end or holders.resting_on[entry] == ANY_END


@inner
def _name_answers(holders: Holders, program: Program, scratch: Scratch, given: int, hidden: int, count: int) -> int:
    for entry in range(holders.of_entity.starts[given], holders.of_entity.starts[given + 1]):
        trait = holders.of_entity.values[entry]
        low, high = program.by_trait.starts[trait], program.by_trait.starts[trait + 1]
        if low == high or _is_lost(holders, scratch, entry, hidden, signed(0)):
            continue
        if count + high - low > len(scratch.answers):
            return FULL
        for clause in program.by_trait.values[low:high]:
            answer = program.constants[unsigned(clause)]
            scratch.answers[unsigned(count)] = answer
            scratch.slots[unsigned(count)] = clause + program.twin_offset * (answer == hidden)
            count += 1
    return count


@inner
def _ask_for_traits(holders: Holders, program: Program, scratch: Scratch, given: int, hidden: int, count: int) -> int:
    first, end = signed(0), signed(0)
    if hidden != NO_ENTITY:
        first, end = holders.of_entity.starts[hidden], holders.of_entity.starts[hidden + 1]
    if count + end - first > len(scratch.answers):
        return FULL
    for entry in range(first, end):
        trait = holders.of_entity.values[entry]
        scratch.trait_states[trait] = _HAS
        if _is_lost(holders, scratch, entry, given, signed(1)):
            scratch.trait_states[trait] = _LOSES
            scratch.answers[count], scratch.slots[count] = hidden, program.first_loss_slot + trait
            count += 1
    for clause in program.by_constant.values[program.by_constant.starts[given] : program.by_constant.starts[given + 1]]:
        trait = program.traits[clause]
        low, high = holders.of_trait.starts[trait], holders.of_trait.starts[trait + 1]
        if count + high - low > len(scratch.answers):
            return FULL
        slot = clause + program.twin_offset * (scratch.trait_states[trait] != _LACKS)
        barred = hidden if scratch.trait_states[trait] == _LOSES else NO_ENTITY
        for answer in holders.of_trait.values[low:high]:
            scratch.answers[unsigned(count)], scratch.slots[unsigned(count)] = answer, slot
            count += answer != barred
    for entry in range(first, end):
        scratch.trait_states[holders.of_entity.values[entry]] = _LACKS
    return count
