"""Parts, trees and their sums, each against SWI-Prolog or a plain loop."""

from itertools import islice

import numpy as np
import pytest
from support import clubs, write_files, write_task

from gleaner.engine.bulk.columns import columns
from gleaner.engine.bulk.cover import cover_by_parts
from gleaner.engine.engine import Engine
from gleaner.logic.clauses import literals_in
from gleaner.logic.parts import Condition, clause_of
from gleaner.prepare.loading import load_task
from gleaner.prolog.reference import ReferenceProver
from gleaner.search.parts.descent import boost_trees, conjunctions
from gleaner.search.parts.mining import Miner
from gleaner.search.parts.sampling import Sample, chances
from gleaner.search.parts.tally import COUNTS, GRADIENT, SIZE, Tallier
from gleaner.search.parts.trees import Limits, PartMatrix, grow_tree
from gleaner.task.coverage import Packed, pack, unpack


def awkward(folder):
    """Repeated facts, numbers, a rule with a cut, a constant in the head, and the target in the body."""
    draw = np.random.default_rng(5)
    pairs = [(a, b) for a in range(14) for b in range(14)]
    facts = [f"knows(p{a},p{b})." for a, b in draw.integers(14, size=(50, 2))]
    facts += [f"age(p{n},{draw.choice([3, 7, 7.5, 20, 41, 'unknown'])})." for n in range(14)]
    facts += [f"colour(p{n},{draw.choice(['red', 'blue'])})." for n in range(14)]
    modes = [
        "knows(+p,-p)",
        "knows(-p,+p)",
        "age(+p,-n)",
        "gteq(+n,#n)",
        "lteq(+n,#n)",
        "colour(+p,#c)",
        "first(+p,-p)",
        "t(+p,-p)",
    ]
    head = ":- use_module(gleaner(numeric)).\n:- set(clauselength,7).\n:- modeh(1,t(+p,+p)).\n"
    rules = "first(A,B) :- knows(A,B), !.\n" * (folder.name == "rules")
    declared = "".join(f":- modeb(*,{mode}).\n" for mode in modes if rules or "first" not in mode)
    labels = draw.random(len(pairs)) < 0.25
    sides = ["".join(f"t(p{a},p{b}).\n" for (a, b), y in zip(pairs, labels, strict=True) if y == s) for s in (1, 0)]
    files = {"t.b": head + declared + rules + "\n".join(facts) + "\n", "t.f": sides[0], "t.n": sides[1]}
    return write_files(folder, files) / "t.b"


@pytest.fixture(scope="module", params=["clubs", "tables", "rules"])
def mined(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts") / request.param
    folder.mkdir()
    task, session = load_task(write_task(folder, *clubs(2)) if request.param == "clubs" else awkward(folder))
    everyone = np.ones(len(task.examples), np.bool_)
    engine = Engine(task, session, ReferenceProver(session, task.examples)).fitted_on(everyone)
    miner = Miner(engine, task.examples.rows, task.examples.labels - 0.5, everyone / 4)
    miner.search(2e6, map)
    parts = list(miner.best())
    yield engine, parts[:: len(parts) // 80 + 1]
    session.close()


def test_columns_are_what_prolog_proves(mined):
    engine, parts = mined
    examples = engine.task.examples
    assert any(part.at_least > 1 for part in parts) and any(len(part.literals) > 2 for part in parts)
    for part, bits in zip(parts, columns(engine, parts, examples.rows), strict=True):
        assert bits.any() and (bits == engine.reference.cover(clause_of(examples.shape, [Condition(part)]))).all(), part


def test_clauses_of_parts_cover_what_prolog_proves(mined, monkeypatch):
    monkeypatch.setattr("gleaner.engine.bulk.columns._CHUNK", 130)
    monkeypatch.setattr("gleaner.engine.bulk.columns._MOST_ROWS", 400)
    engine, parts = mined
    draw, examples = np.random.default_rng(0), engine.task.examples
    chosen = ([Condition(parts[n], draw.random() < 0.6) for n in draw.choice(len(parts), 3)] for _ in range(60))
    clauses, among = [clause_of(examples.shape, some) for some in chosen], pack(draw.random(len(examples)) < 0.8)
    covered = cover_by_parts(engine, clauses, among, map)
    assert sum(map(bool, covered.values())) > 10
    for clause, packed in covered.items():
        assert (packed.bits() == engine.reference.cover(clause, among)).all(), str(clause)


def test_the_target_is_never_looked_up_without_hiding_the_example(mined):
    lookups = [goal for part in mined[1] for goal in literals_in(part.literals) if goal.name == "known_t"]
    assert bool(lookups) == bool(mined[0].task.background.lookup)
    assert all(goal.args[2:] == (0, 1) for goal in lookups)


def test_tallies():
    draw = np.random.default_rng(0)
    owners, keys = np.sort(draw.integers(30, size=900)).astype(np.int32), draw.integers(5, 12, 900).astype(np.int32)
    gradient = draw.normal(size=30)
    firsts, sums = Tallier(gradient, np.ones(30))(owners, keys, len(COUNTS))
    assert sorted(keys[firsts]) == list(range(5, 12))
    for key, by_count in zip(keys[firsts], sums, strict=True):
        held = np.bincount(owners[keys == key], minlength=30) >= COUNTS[:, None]
        assert by_count[:, GRADIENT] == pytest.approx(held @ gradient)
        assert (by_count[:, SIZE] == held.sum(axis=1)).all()


def random_matrix(seed):
    draw = np.random.default_rng(seed)
    table = draw.random((25, 400)) < draw.random((25, 1))
    return draw, table, PartMatrix.of(np.array([pack(row) for row in table]), 400, draw.integers(1, 4, 25))


@pytest.mark.parametrize("seed", range(4))
def test_each_split_is_the_best_that_fits(seed):
    draw, table, matrix = random_matrix(seed)
    gradient, hessian, offered = draw.normal(size=400), draw.random(400), np.arange(0, 25, 2)
    derivatives, limits = (gradient + 1j * hessian).astype(np.complex64), Limits(12, 6, 1.0, 2.0, 0.5)
    nodes = grow_tree(matrix, np.arange(400), derivatives, offered, limits)

    def loss_reduction(rows):
        return gradient[rows].sum() ** 2 / (hessian[rows].sum() + 1)

    def check(node, rows, room):
        assert node["sums"].real == pytest.approx(gradient[rows].sum(), abs=1e-3)
        if node["first_child"]:
            sides = {n: (rows & table[n], rows & ~table[n]) for n in offered if matrix.lengths[n] <= room}
            gains = {
                n: (loss_reduction(a) + loss_reduction(b) - loss_reduction(rows)) / (0.5 + matrix.lengths[n] / 2)
                for n, (a, b) in sides.items()
                if min(hessian[a].sum(), hessian[b].sum()) >= 2
            }
            assert node["part"] == max(gains, key=gains.get)
            for child, side in enumerate(sides[node["part"]], node["first_child"]):
                check(nodes[child], side, room - matrix.lengths[node["part"]])

    assert len(nodes) > 4
    check(nodes[0], np.ones(400, np.bool_), 6)


def test_weighted_conjunctions_add_up_to_their_trees():
    draw, table, matrix = random_matrix(7)
    labels = table[0] ^ table[1] & table[2]
    sample = Sample(np.arange(400), labels, np.ones(400), labels)
    trees, scores = list(islice(boost_trees(matrix, sample, 7, [9] * 20, 0.3, draw), 20)), np.zeros(448)
    for tree in trees:
        tree.add_to(scores, matrix.bits)
    weights = conjunctions(trees)
    held = [np.all([[True] * 400, *(table[n] if n >= 0 else ~table[~n] for n in tests)], axis=0) for tests in weights]
    assert np.array(list(weights.values())) @ held == pytest.approx(scores[:400])
    assert max(sum(matrix.lengths[max(n, ~n)] for n in tests) for tests in weights) <= 7


def test_chances_follow_the_importances_up_to_one():
    importances = np.random.default_rng(0).pareto(1, 5000)
    found = chances(importances, 600)
    assert found.sum() == pytest.approx(600, rel=0.02) and found.max() == 1
    assert np.ptp(found[found < 1] / importances[found < 1]) < 1e-9


@pytest.mark.parametrize("share", [0, 0.002, 0.5])
def test_packed_sets(share):
    draw = np.random.default_rng(1)
    own, other = draw.random(5000) < share, draw.random(5000) < 0.3
    packed = Packed(pack(own))
    assert packed.members().tolist() == np.flatnonzero(own).tolist() and bool(packed) == own.any()
    assert packed.count_in(pack(other)) == (own & other).sum()
    assert (unpack(packed.without(pack(other)).bits(), 5000) == own & ~other).all()
    assert packed.where(pack(other)).members().tolist() == np.flatnonzero(own & other).tolist()
