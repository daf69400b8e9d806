"""What the terminal and a notebook say of a model is exact, grammatical and readable, whatever its counts."""

import json
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from rich.cells import cell_len
from support import SMALL, read_csv, write_task
from test_corpus import corpus  # noqa: F401 (a fixture)

from gleaner.cli.commands import gleaner
from gleaner.logic.naming import Signature
from gleaner.logic.terms import Compound
from gleaner.metrics.calibration import Calibration
from gleaner.models.legend import Legend
from gleaner.models.model import Estimate, LearnedClause, Model, Point
from gleaner.models.model_file import load_model
from gleaner.models.scorers import Weighted
from gleaner.prepare.loading import load_task
from gleaner.report.layout import table
from gleaner.report.notebook import model_html
from gleaner.support.wording import score_text, threshold_text

NOUNS = "positives|negatives|clauses|examples|votes|theories|trees|models|points|folds|relations|facts|literals|seeds"
BAD_GRAMMAR = re.compile(rf"(?<![\d.,])(?<!and )\b1 (?:{NOUNS})\b|and 1 (?:{NOUNS})\b|\b[Aa] (?:aleph|em)\b")
ONE_OF_EACH = ":- modeh(1,t(+thing)).\n:- modeb(1,red(+thing)).\nred(a).\n", ["t(a)"], ["t(b)"]


def model_by_hand(task_file, clauses):
    """Each clause weighs less than the one before, and an example is positive if it matches any."""
    task, session = load_task(task_file)
    learned = [LearnedClause(*session.parse_clause(clause), 1, 0) for clause in clauses]
    session.close()
    points = [Point(0.5, 1, 0, 0, 1), Point(0, 1, 1, 0, 0)]
    return Model(
        target=task.examples.shape, method="boost", options={}, partial=False, clauses_scored=1, positives=1,
        negatives=1, estimate=Estimate(False, 1, 1, 1, points, Calibration([0], [0.5])), clauses=learned,
        scorer=Weighted("sum", [1 - number / 100 for number in range(len(clauses))]),
    )  # fmt: skip


def text_model(cli, corpus):  # noqa: F811
    cli.run(*corpus())
    clauses = ["in(A,B) :- head_word(A,W), next_word(W,V), lemma(V,enter)", "in(A,B) :- head_lemma(B,cell)"]
    shape = Compound("in", (0, 1))
    modes = {shape: ("phrase",) * 2, Compound("head_word", (0, 1)): ("phrase", "word")}
    modes[Compound("next_word", (0, 1))] = ("word",) * 2
    legend = Legend(signatures=[Signature(*mode) for mode in modes.items()])
    preparation = json.loads(next(Path("task").glob("*.json")).read_text())
    replace(model_by_hand(Path("task"), clauses), legend=legend, preparation=preparation).save("m.json")
    return "m.json", "task"


@pytest.fixture(scope="module")
def learned(cli, task):
    """Models with each kind of listing, whose points are counted on the task's own examples."""
    methods = {"gleaner": SMALL, "boost": ("--rounds", 30), "aleph": ("--budget", 600)}
    for method, options in methods.items():
        cli.run("learn", task, "-o", task.with_name(f"{method}.json"), "--method", method, "--tune", 0, *options)
    return {method: task.with_name(f"{method}.json") for method in methods}


@pytest.mark.parametrize("method", ["gleaner", "boost"])
def test_a_printed_threshold_selects_what_its_point_counts(cli, task, learned, tmp_path, method):
    file, model = learned[method], load_model(learned[method])
    predicted = cli.run("predict", file, task, "--recall", 0.5, "-o", tmp_path / "p.csv").stdout
    rows = read_csv(tmp_path / "p.csv")

    def selected(threshold):
        return sum(float(row["score"]) >= float(threshold) for row in rows)

    for text in (cli.run("show", file).stdout, model_html(model)):
        listed = re.findall(r"^ +(\d\.\d\d) +\d\.\d\d \(\S+\) +(\S+)", text, re.MULTILINE)
        points = {point.called: point for point in model.estimate.points}
        assert len(listed) > 2
        assert all(f"{points[selected(threshold)].recall:.2f}" == recall for recall, threshold in listed)
    commands = [["show", file], ["show", file, "--prolog"], ["explain", file, task, rows[-1]["example"]]]
    for text in (predicted, *(cli.run(*command, "--recall", 0.5).stdout for command in commands)):
        assert selected(re.search(r"Score >= (\S+):", text)[1]) == model.point(recall=0.5).called


def test_a_rounded_score_stays_on_its_side_of_every_threshold():
    draw = random.Random(0)
    for _ in range(500):
        score = draw.uniform(-1, 1) * 10 ** draw.randint(-9, 3)
        thresholds = [score * (1 + draw.choice([-1, 0, 1]) * 10 ** -draw.randint(1, 16)) for _ in range(3)]
        printed = float(score_text(score, thresholds))
        assert [printed >= float(threshold_text(t)) for t in thresholds] == [score >= t for t in thresholds]
        assert printed == pytest.approx(score, rel=1e-3)
    assert (score_text(0.34416558, [0.2]), score_text(0.34416558, [0.34417])) == ("0.3442", "0.344166")


@pytest.mark.parametrize("options", [["aleph"], ["gleaner", "--seeds", 1], ["forest", "--trees", 1], ["boost"]])
def test_one_of_a_thing_is_singular(cli, tmp_path, options):
    task, file = write_task(tmp_path, *ONE_OF_EACH), tmp_path / "m.json"
    commands = [
        ["check", task],
        ["bottom", task],
        ["cover", task, "t(A) :- red(A)"],
        ["learn", task, "-o", file, "--set", "minpos=1", "--method", *options],
        ["show", file, "--prolog"],
        ["show", file],
        ["evaluate", file, task],
        ["explain", file, task, "t(a)"],
        ["predict", file, task, "--top", 1, "--recall", 1, "-o", tmp_path / "p.csv"],
    ]
    text = "\n".join(cli.run(*command).output for command in commands)
    assert "1 positive and 1 negative" in text and not BAD_GRAMMAR.findall(text)


def test_columns_line_up_under_wide_characters_and_accents():
    rows = [("東京", 1), ("e\N{COMBINING ACUTE ACCENT}quipe", 20), ("x", 300)]
    assert {cell_len(line) for line in table(["team", "n"], rows, left=[0]).splitlines()} == {11}


def test_a_table_prints_its_cells_whole_and_as_text_on_any_terminal(monkeypatch):
    for name, value in {"COLUMNS": "20", "TERM": "dumb", "FORCE_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)
    cells = ["[bold]p([a,b])[/bold]", "[/]", ":smile:", "a\\[b]", "long " * 200 + "end"]
    assert table(["[red]"], [[cell] for cell in cells], left=[0]).splitlines() == ["[red]", *cells]


def test_explain_names_the_marks_and_quotes_words(cli, corpus):  # noqa: F811
    arguments = "explain", *text_model(cli, corpus)
    text = cli.run(*arguments, "in('a:7-13','a:25-39')").stdout
    assert "[β-Cat1]1" in text and "[...]1 is Phrase1 (Protein), and [...]2 is Phrase2 (Place)." in text
    assert 'head_word("β-Cat1","β-Cat1"), next_word("β-Cat1","enters"), lemma("enters",enter)' in text
    missed = "in('a:25-39','a:7-13')"
    assert 'fails at: lemma("and",enter)' in cli.run(*arguments, missed).stdout
    found = cli.json(*arguments, missed)
    assert "lemma(w6,enter)" in str(found["nearest"])
    words = [found["quotes"][f"w{number}"] for number in range(9)]
    assert words == ["Mature", "β-Cat1", "enters", "the", "outer", "membrane", "and", "nucleus", "."]


def test_a_word_that_its_sentence_does_not_spell_is_quoted_by_its_lemma(cli, corpus):  # noqa: F811
    found = cli.json("explain", *text_model(cli, corpus), "in('a:7-13','a:25-39')")
    facts = Path("task/in_facts.pl")
    facts.write_text(
        facts.read_text().replace("prefix(w3,the)", "prefix(w3,le)").replace("lemma(w3,the)", "lemma(w3,le)")
    )
    changed = cli.json("explain", "m.json", "task", "in('a:7-13','a:25-39')")
    assert changed["quotes"] == found["quotes"] | {"w2": "enter", "w3": "le"}


COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
ZEROS = {
    "positives": ("positives", "true_positives", "false_negatives"),
    "negatives": ("negatives", "false_positives", "true_negatives"),
    "both": ("positives", "negatives", "clauses_scored", *COUNTS),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", ["gleaner", "boost", "aleph"])
@pytest.mark.parametrize("keys", ZEROS.values(), ids=ZEROS)
def test_a_model_with_zero_counts_is_read_or_refused_by_name(task, learned, tmp_path, method, keys):
    file, content = tmp_path / "zeros.json", json.loads(learned[method].read_text())
    estimate = content["estimate"]
    for place in ([content, *content["clauses"]], [estimate, *estimate["points"]]):
        for record in place:
            record.update({key: 0 for key in keys if key in record})
        file.write_text(json.dumps(content))
        commands = [
            ["show", file, "--all"],
            ["show", file, "--prolog"],
            ["show", file, "--precision", 0, "--json"],
            ["evaluate", file, task],
            ["predict", file, task, "--precision", 0],
            ["explain", file, task, "mentors(p1,p2)"],
            ["report", file, task, "-o", tmp_path / "r.html"],
            ["plot", file, "-o", tmp_path / "p.png"],
        ]
        for command in commands:
            result = CliRunner().invoke(gleaner, list(map(str, command)), catch_exceptions=False)
            assert result.exit_code == 0 or (result.exit_code == 2 and "zeros.json" in result.stderr)
            assert not re.search(r"\bnan\b", result.stdout)
        result = CliRunner().invoke(gleaner, ["show", str(file), "--recall", "0.5"], catch_exceptions=False)
        assert result.exit_code == 0 or "no operating point reaches recall" in result.stderr
        assert "model of mentors/2" in model_html(load_model(file))


def test_a_report_needs_no_example_to_pass_a_threshold(cli, tmp_path):
    task = write_task(tmp_path, *ONE_OF_EACH)
    model = model_by_hand(task, ["t(A) :- red(A)"])
    replace(model, estimate=replace(model.estimate, points=[Point(5, 1, 1, 0, 0)])).save(tmp_path / "m.json")
    cli.run("report", tmp_path / "m.json", task, "-o", tmp_path / "r.html")
    assert '"counts":[0,0,1,1]' in (tmp_path / "r.html").read_text()
