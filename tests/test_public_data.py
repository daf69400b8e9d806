"""Published tasks, against what Aleph made of them."""

import json

import pytest
from twins import are_variants, open_engine

from gleaner.search.bottom import saturate
from gleaner.task.coverage import count, pack

REFERENCE_TASKS = [
    "uwcse/advisedby.b",
    "aleph/trains/art2.b",
    "aleph/mutagenesis/mutagenesis.b",
    "aleph/pyrimidines/pyrimidines.b",
    "genia/event_theme.b",
]
ALEPH_TASKS = [
    "alzheimer/acetyl.b",
    "alzheimer/toxic.b",
    "mutagenesis/mutagenesis.b",
    "pyrimidines/pyrimidines.b",
    "trains/art2.b",
    "trains/noise10.b",
    "uwcse/advisedby.b",
]


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference" / "aleph.json").read_text())


def test_no_task_is_left_out(reference, data):
    assert set(reference) == set(REFERENCE_TASKS)
    assert {str(path.relative_to(data("aleph"))) for path in data("aleph").glob("*/*.b")} == set(ALEPH_TASKS)


@pytest.mark.parametrize("name", REFERENCE_TASKS)
def test_bottom_clauses_and_counts_equal_alephs(reference, data, name):
    expected = reference[name]
    task, session, engine = open_engine(data(name), i=expected["i"])
    for entry in expected["bottom_clauses"]:
        bottom = saturate(engine, session.parse_example(entry["example"], task.examples.shape))
        assert len(bottom.literals) == entry["literals"]
        ours = bottom.clause(range(len(bottom.literals)))
        assert are_variants(ours, session.parse_clause(entry["clause"])), entry["example"]
    positives = pack(task.examples.labels)
    for entry in expected["coverage"]:
        covered = engine.cover(session.parse_clause(entry["clause"]))
        found = {"positives": count(covered & positives), "negatives": count(covered & ~positives)}
        assert entry | found == entry


@pytest.mark.parametrize("name", ALEPH_TASKS)
def test_aleph_tasks_learn_unchanged(cli, data, tmp_path, name):
    task, model = data(f"aleph/{name}"), tmp_path / "m.json"
    assert cli.json("learn", task, "-o", model, "--seeds", 5, "--clauses", 200, "--tune", 0)["clauses_scored"] > 0
    result = cli.json("evaluate", model, task)
    assert result["aurpc"] > result["positives"] / (result["positives"] + result["negatives"]) + 0.03


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("boostsrl/advisedby", [], (35, 4589)),
        ("boostsrl/drug_interactions", [], (2832, 3188)),
        ("popper/trains1", [], (394, 606)),
        ("triples/umls", ["--target", "affects"], (1022, 1610)),
    ],
)
def test_tasks_in_other_formats_run_unchanged(cli, data, tmp_path, name, options, counts):
    found = cli.json("check", data(name), *options)
    assert (found["positives"], found["negatives"]) == counts
    result = cli.json("cv", data(name), *options, "-o", tmp_path, "--seeds", 5, "--clauses", 500)["methods"]["gleaner"]
    assert result["aurpc"] > result["chance"] + 0.1
