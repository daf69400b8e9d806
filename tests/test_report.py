"""The pages, in headless Chromium."""

import shutil

import pytest
from support import SMALL, clubs, write_task

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)>&amp;"
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def site(cli, tmp_path_factory):
    """A task whose values, and one of whose predicates, are markup."""
    folder = tmp_path_factory.mktemp("site")
    background, *sides = clubs(0, people=60)
    background = background.replace("senior(", f"'{MARKUP}'(").replace("c0", f"'<b>{MARKUP}'")
    task = write_task(folder, background, *sides)
    cli.run(
        "cv",
        task,
        "-o",
        folder,
        "--method",
        "gleaner",
        "--method",
        "rankboost",
        "--folds",
        2,
        *SMALL,
        "--jobs",
        1,
    )
    cli.run("report", folder / "gleaner" / "fold1.json", task, "-o", folder / "model.html")
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS.split())


@pytest.fixture
def visit(browser, site):
    """Opens a page, which must raise no error, open no dialog and ask for no other file."""
    page, troubles = browser.new_page(), []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda request: request.url.endswith(".html") or troubles.append(request.url))
    yield lambda name: page.goto((site / name).as_uri()) and page
    page.close()
    assert not troubles


def numbers(page, selector):
    return [float(text.replace(",", "")) for text in page.locator(selector).all_text_contents()]


def test_the_keyboard_moves_along_the_curve_and_opens_a_proof(cli, visit, site):
    page = visit("model.html")
    assert "held-out" in page.inner_text("#standing") and " of the " in page.inner_text("#needs")
    held_out = [row.split(",")[-3:] for row in (site / "gleaner" / "scores.csv").read_text().splitlines()]
    scores = [(label == "1", float(score)) for label, fold, score in held_out if fold == "1"]
    page.keyboard.press("Tab")
    recalls = []
    for key in ("Home", "ArrowRight", "End"):
        page.keyboard.press(key)
        threshold = page.evaluate("data.stops[sliders[1].value].threshold")
        expected = [sum((s >= threshold, label) == (a, b) for label, s in scores) for a in (1, 0) for b in (1, 0)]
        assert numbers(page, "#confusion tbody td") == expected
        recalls += numbers(page, "#recall")
    assert recalls == sorted(recalls) and recalls[0] < recalls[-1] == 1
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#families .graph")
    page.locator("#hits summary").first.press("Enter")
    explained = cli.json("explain", site / "gleaner/fold1.json", site / "t.b", page.inner_text("#hits summary code"))
    assert page.locator("#hits .proof").first.locator(".fact").all_inner_texts() == explained["matches"][0]["facts"]


def test_clauses_are_searched_and_sorted_and_text_stays_text(visit):
    page = visit("model.html")
    page.fill("#search", "JOINED onerror")
    page.select_option("#order", "positives")
    listed = page.locator("#clauses summary").all_inner_texts()
    assert listed and all(MARKUP in text and "joined(" in text for text in listed)
    positives = [int(text.rpartition(" positives")[0].split()[-1]) for text in listed]
    assert positives == sorted(positives, reverse=True)
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert MARKUP in page.text_content("#clauses .graph") and not page.locator("img, b").count()
    page.fill("#search", "nothing_like_it")
    assert page.inner_text("#found").startswith("0 of")


@pytest.mark.parametrize("name", ["model.html", "report.html"])
def test_a_page_fits_a_phone(visit, name):
    page = visit(name)
    page.set_viewport_size({"width": 340, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    page.wait_for_selector(".graph")
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_page_of_cv_compares_methods(cli, visit, site):
    page = visit("report.html")
    names = [name.strip() for name in page.locator("#methods label").all_inner_texts()]
    areas = [round(cli.json("score", site / name / "scores.csv")["aurpc"], 3) for name in names]
    assert numbers(page, "#methods strong") == areas == sorted(areas, reverse=True)
    before = numbers(page, ".at")
    page.press("#point", "End")
    assert all(now < then for now, then in zip(numbers(page, ".at"), before, strict=True))
    page.locator("#methods input").first.press("ArrowDown")
    assert page.inner_text("#chosen") == names[1] and page.locator("#families summary").count()


def test_a_report_says_which_examples_its_figures_are_from(cli, task, tmp_path):
    def standing(task, *options):
        return cli.json("report", tmp_path / "m.json", task, "-o", tmp_path / "r.html", *options)["examples"]

    cli.run("learn", task, "-o", tmp_path / "m.json", *SMALL, "--tune", 0.3)
    assert (standing(task), standing(task, "--all")) == ("tuning", "mixed")
    background, positives, negatives = clubs(0, people=60)
    assert standing(write_task(tmp_path / "fewer", background, positives, negatives[1:])) == "mixed"
    assert standing(write_task(tmp_path / "other", *clubs(9, prefix="q"))) == "held-out"
    cli.run("learn", task, "-o", tmp_path / "m.json", *SMALL, "--tune", 0)
    assert standing(task) == "training" and "from training examples" in (tmp_path / "r.html").read_text()
