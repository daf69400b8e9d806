"""Scoring a clause's extensions in one pass gives the counts that SWI-Prolog gives for each by itself."""

import random

import numpy as np
import pytest
from support import clubs, write_task
from twins import open_engine

from gleaner.engine.compiled import kernel
from gleaner.engine.extensions import LITERAL, STATUS, STEP, SUMS, score_extensions
from gleaner.engine.layout import BLOCK, CROWDED, DONE, OPERANDS, Scope
from gleaner.task.coverage import pack, unpack

RULE = ":- modeb(*,first_known(+person,-person)).\nfirst_known(A,B) :- knows(A,B), !.\n"
# Parents of no part, of one and of several. Those that follow each other share rows, whose outcomes are remembered.
PARENTS = [
    ("true", "AB", ""),
    ("senior(A)", "AB", ""),
    ("joined(A,C)", "AB", "C"),
    ("joined(A,C), speaks(B,l1)", "AB", "C"),
    ("joined(B,C)", "AB", "C"),
    ("joined(A,C), joined(B,C)", "AB", "C"),
    ("joined(A,C), joined(B,D)", "AB", "CD"),
    ("joined(A,C), large(C), knows(B,P)", "ABP", "C"),
    ("knows(A,P), knows(P,Q), joined(Q,C)", "ABPQ", "C"),
    ("first_known(A,P), joined(B,C)", "ABP", "C"),
]


@kernel
def extend(db, scratch, scope, literals, body, covered, extensions):
    score_extensions(db, scratch, scope, literals, body, covered, extensions)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    background, positives, negatives = clubs(0, people=36)
    return open_engine(write_task(tmp_path_factory.mktemp("clubs"), background + RULE, positives, negatives))


def literals_over(people, clubs):
    """Literals that test the parent's variables, join two of them, or bring in a new one."""
    found = [f"large({club})" for club in clubs] + [f"joined(New,{club})" for club in clubs]
    for person in people:
        found += [f"senior({person})", f"speaks({person},l2)", f"speaks({person},l3)", f"knows({person},New)"]
        found += [f"{name}({person},{other})" for name in ("knows", "first_known") for other in people]
        found += [f"joined({person},{club})" for club in clubs] + [f"played({person},{club},1)" for club in clubs]
    return found


def scored_together(engine, workspace, scope, parent, children):
    rows = [engine.encode(parent), *(engine.encode(child)[-1:] for child in children)]
    literals, body = np.concatenate(rows), np.arange(len(parent.body), dtype=np.int32)
    covered = engine.reference.cover(parent, scope.members)
    extensions = np.zeros((len(children), STEP + OPERANDS + engine.width), np.int64)
    extensions[:, LITERAL] = len(body) + np.arange(len(children))

    def attempt(db):
        extend(db, workspace.scratch, scope, literals, body, covered, extensions)
        return min(extensions[:, STATUS][extensions[:, STATUS] != CROWDED], default=DONE)

    assert engine.run(workspace.scratch, attempt) == DONE
    return extensions


def plain_sums(reference, scope, labels, clause):
    covered = unpack(reference.cover(clause, scope.members), len(labels))
    return [(covered & labels).sum(), (covered & ~labels).sum(), *(side[covered].sum() for side in scope.weights)]


@pytest.mark.parametrize("rows_of_weights", [0, 2])
def test_extensions_scored_together_have_prologs_counts(opened, rows_of_weights):
    task, session, engine = opened
    labels, generator, draw = task.examples.labels, np.random.default_rng(0), random.Random(rows_of_weights)
    members = generator.random(len(labels)) < 0.9
    weights = generator.integers(1, 100, (rows_of_weights, len(labels)))
    assert members.sum() > 2 * BLOCK
    with engine.workspace() as workspace:
        scope = Scope(workspace.sample, pack(members), pack(members & labels), weights)
        for body, people, joined in PARENTS:
            added = literals_over(people, joined)
            parent = session.parse_clause(f"mentors(A,B) :- {body}")
            start = f"{body}, " if parent.body else ""
            children = [session.parse_clause(f"mentors(A,B) :- {start}{last}") for last in draw.sample(added, 16)]
            expected = [plain_sums(engine.reference, scope, labels, child) for child in children]
            for _ in range(2):  # the second pass finds its outcomes remembered
                extensions = scored_together(engine, workspace, scope, parent, children)
                assert (extensions[:, STATUS] == DONE).all(), body
                assert extensions[:, SUMS : SUMS + 2 + rows_of_weights].tolist() == expected, body


def test_an_extension_with_too_many_rows_is_handed_back_and_spoils_no_other(opened):
    task, session, engine = opened
    labels = task.examples.labels
    body = "mentors(A,B) :- joined(A,C), joined(P,C), joined(B,D), joined(Q,D)"
    parent, wide, narrow = (session.parse_clause(body + last) for last in ("", ", knows(P,Q)", ", senior(P)"))
    with engine.workspace() as workspace:
        scope = Scope(workspace.sample, engine.everything, pack(labels), np.zeros((0, len(labels)), np.int64))
        extensions = scored_together(engine, workspace, scope, parent, [wide, narrow])
    assert extensions[:, STATUS].tolist() == [CROWDED, DONE]
    assert extensions[1, SUMS : SUMS + 2].tolist() == plain_sums(engine.reference, scope, labels, narrow)
