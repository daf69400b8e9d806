"""The guide's commands work, in order."""

import re
import shlex

import pytest
from support import ROOT

pytestmark = pytest.mark.slow


def follow(cli, page, *small):
    commands = re.findall(r"^gleaner (.*)$", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    for command in map(shlex.split, commands):
        cli.run(*command, *small * (command[0] in ("learn", "cv")))


def test_from_three_tables_to_a_curve(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(cli, "from-tables.md", "--seeds", 20, "--clauses", 1000)
    assert (tmp_path / "results" / "curves.png").exists()
    assert cli.json("score", "results/gleaner/scores.csv")["aurpc"] > 0.4


def test_boosting(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(cli, "ensembles.md", "--rounds", 250, "--tune", 0.2)
    assert len(cli.json("show", "short.json")["clauses"]) == 10


def test_the_guide(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(cli, "guide.md", "--budget", 20_000)
    assert (tmp_path / "compared.pdf").exists()
    assert (tmp_path / "predictions.csv").read_text().startswith("example,score,predicted,confidence,probability\n")
