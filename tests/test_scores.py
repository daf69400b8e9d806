import subprocess
import sys

import numpy as np
import pytest

from gleaner.errors import InputError
from gleaner.formats.scores import read_scores, write_scores
from gleaner.metrics.ranking import Ranking

PLAIN = "label,score\n1,0.75\n0,-0.5\n1,2\n"


def saved(folder, text, name="s.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\n", 2),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("-", "\N{MINUS SIGN}"),
        PLAIN.replace("\n", "\n\n  \n,\n"),
        "sep=,\nLabel and score, run 2\n\n" + PLAIN,
        "SCORE,Label\n7.5e-1,TRUE\n-.5,no\n+2,Yes\n",
        '"label","score"\n"1.0","0,75"\n"0.0","-0,5"\n"1.0","2"\n',
        'example,label,score\n"p(a,\n""b"")",1,0.75\n#2,0,-0.5\n\'x,1,2\n',
    ],
)
def test_spellings_of_one_table(tmp_path, text):
    ranking = read_scores(saved(tmp_path, text))
    assert ranking.labels.tolist() == [True, False, True]
    assert ranking.scores.tolist() == [0.75, -0.5, 2]
    assert (ranking.folds.tolist(), ranking.weights) == ([1, 1, 1], None)


@pytest.mark.parametrize("name", ["s[1].csv", "s*.csv", 'Zoë\'s "run".csv', "s.csv.gz"])
def test_a_path_is_not_a_pattern(tmp_path, name):
    saved(tmp_path, "label,score\n1,9\n", "s1.csv")
    assert read_scores(saved(tmp_path, PLAIN, name)).scores.tolist() == [0.75, -0.5, 2]


@pytest.mark.parametrize(("folds", "numbers"), [(["10", "2.0", "2"], [10, 2, 2]), (["ml", "ai", "ml"], [2, 1, 2])])
def test_folds_have_numbers_or_names(tmp_path, folds, numbers):
    text = "label,score,fold\n" + "".join(f"1,0,{fold}\n" for fold in folds)
    assert read_scores(saved(tmp_path, text)).folds.tolist() == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "s.csv: no header .* empty"),
        ("y,score\n1,2\n", "no header names the columns label and score.*'y, score'"),
        ("label,score\n", "s.csv:1: there are no rows"),
        ("label,score,Score\n1,2,3\n", "s.csv:1: several columns are named score"),
        ("0,0.5\n1,0.7\nlabel,score\n1,0.9\n", "s.csv:1: this looks like data"),
        ("Title\n\nlabel,score\n1,1\n\n,\n0,NaN\n", "s.csv:7: the score 'NaN' is not a number"),
        ('example,label,score\n"a\nb",1,1\nc,0,\n', "s.csv:4: the score '' is not a number"),
        ("label,score\n1,1\n2,1\n", "s.csv:3: the label '2'"),
        ("label,score\n1,1\n,1\n", "s.csv:3: the label ''"),
        ("Title\nlabel,score\n1,1\n\n0,0,5\n", "s.csv:5: .*too many columns.*decimal comma"),
        ("label,score\n1,1\n0\n", "s.csv:3: .*missing columns"),
        ('label,score,note\n1,1,"open\n0,2,x\n', "s.csv:2: .*quote"),
        ("label;score\n1;1,234\n0;5\n", "s.csv:2: .*decimals or thousands"),
        ("label;score\n1;0.5\n0;0,25\n", "s.csv:3: .*decimals or thousands"),
        ("label,score\n0,1\n", "no positive example"),
        ("label,score,weight\n1,1,0\n0,1,1\n", "no positive example of weight above 0"),
        ("label,score,weight\n1,1,-1\n", "s.csv:2: the weight '-1' is negative"),
        ("label,score,fold\n1,1,1\n0,1,2\n", "s.csv:3: the fold '2' has no positive"),
        ("label,score,fold\n1,1,1\n1,1,\n", "s.csv:3: the fold '' is empty"),
        ("label,score,fold\n1,1,1\n1,1,n/a\n", "s.csv:3: the fold 'n/a' is not a number"),
        ("label,score,fold\n1,1,1.5\n", "s.csv:2: the fold '1.5' is not a whole number"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_scores(saved(tmp_path, text))


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_scores(tmp_path / "absent.csv")


def test_a_large_ranking_comes_back_exactly_and_in_order(tmp_path):
    random, rows = np.random.default_rng(0), 150_000
    scores = np.append([np.inf, -np.inf, 5e-324], random.normal(size=rows - 3) ** 9)
    written = Ranking(random.random(rows) < 0.1, scores, random.integers(1, 6, rows), random.random(rows))
    write_scores(tmp_path / "s.csv", (f"p('Zoë',\"{row}\")" for row in range(rows)), written)
    read = read_scores(tmp_path / "s.csv")
    for column in ("labels", "scores", "folds", "weights"):
        assert np.array_equal(getattr(read, column), getattr(written, column))


def test_written_columns(tmp_path):
    write_scores(tmp_path / "s.csv", ["p(a,b)"], Ranking(np.array([True]), np.array([0.1]), np.array([3])))
    assert (tmp_path / "s.csv").read_text() == 'example,label,fold,score\n"p(a,b)",1,3,0.1\n'


def test_too_few_examples_leave_no_file(tmp_path):
    with pytest.raises(ValueError, match="zip"):
        write_scores(tmp_path / "s.csv", [], Ranking(np.ones(1), np.ones(1), np.ones(1)))
    assert not list(tmp_path.iterdir())


def test_importing_the_writer_does_not_import_duckdb():
    code = "import sys, gleaner.formats.scores; print('duckdb' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
