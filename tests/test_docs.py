"""The manual's examples run, at small settings, and its links lead somewhere."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import ROOT, read_csv

DOCS = ROOT / "docs"
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *(page for folder in ("docs", "data", "tests") for page in sorted((ROOT / folder).rglob("*.md"))),
]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SMALL_SEARCH = ("--seeds", 20, "--clauses", 1000)


def code_blocks(page, language):
    return [code for name, code in CODE_BLOCK.findall(page.read_text(encoding="utf-8")) if name == language]


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'<img src="([^"]+)"', text)


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def linked_file(page, link):
    path = urlsplit(link).path
    return (page.parent / path).resolve() if path else page


def is_broken(page, link):
    address = urlsplit(link)
    if address.scheme:
        return False
    target = linked_file(page, link)
    if not target.exists():
        return True
    return bool(address.fragment) and address.fragment not in anchors(target)


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in links(page) if is_broken(page, link)]
    assert broken == []


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(DOCS.rglob("*.md")) <= {linked_file(readme, link) for link in links(readme)}


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Runs a page's `gleaner` commands in an empty folder, and returns what they print.

    `learn` and `cv` also get the given options, unless they learn an Aleph theory, which is small already.
    """
    monkeypatch.chdir(tmp_path)

    def run(page, *small):
        script = "".join(code_blocks(page, "sh")).replace("\\\n", "")
        printed = []
        for line in re.findall(r"^gleaner (.*)$", script, re.MULTILINE):
            command = shlex.split(line, comments=True)
            if command[0] in ("learn", "cv") and "aleph" not in command:
                command += small
            printed.append(cli.run(*command).stdout)
        return "".join(printed)

    return run


@pytest.fixture
def run_python(tmp_path, monkeypatch, capsys):
    """Runs a page's Python blocks as one program, and returns its variables and what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")

    def run(page):
        variables = {}
        exec("\n".join(code_blocks(page, "python")), variables)
        return variables, capsys.readouterr().out

    return run


@pytest.mark.slow
def test_the_readme(follow):
    assert "mentors(Person1,Person2) :- " in follow(ROOT / "README.md", *SMALL_SEARCH)


@pytest.mark.slow
def test_the_prolog_tutorial(follow):
    printed = follow(DOCS / "tutorials" / "prolog.md", "--budget", 20_000)
    assert "daughter(Person1,Person2) :- female(Person1), father(Person2,Person1)." in printed
    assert list(read_csv("predictions.csv")[0]) == ["example", "score", "predicted", "confidence", "probability"]


@pytest.mark.slow
def test_the_tables_tutorial(cli, follow):
    follow(DOCS / "tutorials" / "tables.md", "--rounds", 100)
    assert Path("results/curves.png").exists()
    assert cli.json("score", "results/boost/scores.csv")["aurpc"] > 0.6
    assert sorted(int(row["id"]) for row in read_csv("ranked.csv")) == list(range(561, 601))


@pytest.mark.slow
def test_the_forecasts_tutorial(cli, follow):
    printed = follow(DOCS / "tutorials" / "forecasts.md")
    assert "the customer has at least 3 calls in the last 90 days with topic 'fault'" in printed
    assert cli.json("score", "results/boost/scores.csv")["aurpc"] > 0.6
    assert len(read_csv("ranked.csv")) == 250


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="`make pipeline` installs en_core_web_sm")
def test_the_text_tutorial(follow):
    follow(DOCS / "tutorials" / "text.md", "--seeds", 12, "--clauses", 500)
    assert re.search(r"\tQUOR5\t\d+\t\d+\tcytoplasm\t", Path("found.tsv").read_text())


@pytest.mark.slow
def test_the_graphs_tutorial(follow):
    printed = follow(DOCS / "tutorials" / "graphs.md")
    assert "married_to(ned,mae), parent_of(mae,oda)" in printed
    assert len(read_csv("missing.csv")) == 100


@pytest.mark.slow
def test_the_page_on_graphs(follow, run_python):
    follow(DOCS / "reference" / "graphs.md")
    assert "dunsey_bay_mill" in run_python(DOCS / "reference" / "graphs.md")[1]


@pytest.mark.slow
def test_the_suggestions_tutorial(follow):
    assert "add mentors(" in follow(DOCS / "tutorials" / "suggestions.md", *SMALL_SEARCH)


@pytest.mark.slow
def test_the_python_tutorial(follow, run_python):
    page = DOCS / "tutorials" / "python.md"
    follow(page)
    variables, printed = run_python(page)
    assert list(variables["predictions"].predicted) == [True, False]
    assert "works_on(hana_w1,wood_6)" in printed


@pytest.mark.slow
def test_the_page_on_commands(cli, follow):
    cli.run("example", "protein")
    follow(DOCS / "reference" / "commands.md", "--budget", 20_000)
    assert Path("compared.pdf").exists()


@pytest.mark.slow
def test_the_page_on_boosting(cli, follow):
    follow(DOCS / "reference" / "ensembles.md", "--rounds", 250, "--tune", 0.2)
    assert len(cli.json("show", "short.json")["clauses"]) == 10


@pytest.mark.slow
def test_the_page_on_reading_a_model(follow):
    assert "because:" in follow(DOCS / "reference" / "reading-a-model.md", "--budget", 20_000)
    assert Path("report.html").exists()


@pytest.mark.slow
def test_the_tutorial_on_programs(follow):
    page = DOCS / "tutorials" / "programs.md"
    printed = " ".join(follow(page).split())
    for block in code_blocks(page, "text") + code_blocks(page, "prolog")[1:]:
        for line in block.splitlines():
            assert " ".join(line.split()) in printed
