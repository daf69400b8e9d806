"""The pages, in headless Chromium and Firefox."""

import unicodedata

import browsers
import pytest
from support import SMALL, clubs, lines, write_task
from test_corpus import corpus  # noqa: F401 (a fixture)
from test_wording import BAD_GRAMMAR, ONE_OF_EACH, model_by_hand, text_model

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)>&amp;"
WIDE = "東京大学大学院情報理工学系研究科" * 4
BODIES = {
    "negation": "\\+ (on(B,P), on(A,P))",
    "count": "call_nth((on(A,P), old(B), on(C,P)),2), old(A)",
    "few": "\\+ call_nth(on(A,P),3), \\+ old(B)",
    "nested": "on(A,P), \\+ (on(C,P), \\+ on(C,Q), on(B,R))",
    "wide": f"team(A,'{WIDE}'), team(B,'L\\'équipe'), '{WIDE}'(A,B)",
    "crowded": "on(A,P), on(A,Q), on(B,R), on(C,P), on(D,Q), x(A,B,C,D,P,Q,R,P), on(C,R), on(D,R), on(B,P), on(B,Q)",
    "short": "on(A,P)",
}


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
def drawn(cli, tmp_path_factory):
    """The page of a model with the clauses of BODIES."""
    folder = tmp_path_factory.mktemp("drawn")
    facts = ["on(a,p)", "on(b,p)", "on(c,q)", "old(a)", "team(a,red)", f"'{WIDE}'(a,b)", "x(a,a,a,a,p,p,p,p)"]
    task = write_task(folder, ":- modeh(1,t(+person,+person)).\n" + lines(facts), ["t(a,b)"], ["t(a,c)"])
    model_by_hand(task, [f"t(A,B) :- {body}" for body in BODIES.values()]).save(folder / "m.json")
    cli.run("report", folder / "m.json", task, "-o", folder / "drawn.html")
    return folder / "drawn.html"


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def browser(request):
    with request.param() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """A page must raise no error, log nothing and ask for no other file. A dialog fails the next command."""
    page, troubles = browsers.Page(browser), []
    errors = browser.script.add_javascript_error_handler(troubles.append)
    messages = browser.script.add_console_message_handler(troubles.append)
    yield page
    assert not page.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    browser.script.remove_javascript_error_handler(errors)
    browser.script.remove_console_message_handler(messages)
    assert not troubles


def test_the_printed_threshold_selects_the_printed_counts(page, site):
    page.open(site / "model.html")
    held_out = [row.split(",")[-3:] for row in (site / "gleaner" / "scores.csv").read_text().splitlines()]
    scores = [(label == "1", float(score)) for label, fold, score in held_out if fold == "1"]
    for stop in range(int(page.one("#point").get_attribute("max")) + 1):
        page.fill("#point", stop)
        [threshold] = page.numbers("#threshold")
        expected = [sum((s >= threshold, label) == (a, b) for label, s in scores) for a in (1, 0) for b in (1, 0)]
        assert page.numbers("#confusion tbody td") == expected
        assert all(score >= threshold for score in page.numbers("#hits .score, #false .score"))
        assert all(score < threshold for score in page.numbers("#misses .score"))
    assert stop > 2


def test_the_keyboard_moves_along_the_curve_and_opens_a_proof(cli, page, site):
    page.open(site / "model.html")
    assert "held-out" in page.text("#standing") and " of the " in page.text("#needs")
    recalls = []
    for key in ("HOME", "ARROW_RIGHT", "END"):
        page.press(key, "#point")
        recalls += page.numbers("#recall")
    assert recalls == sorted(recalls) and recalls[0] < recalls[-1] == 1
    page.press("TAB")
    page.press("ENTER")
    assert page.all("#families .graph")
    page.press("ENTER", "#hits summary")
    explained = cli.json("explain", site / "gleaner/fold1.json", site / "t.b", page.text("#hits summary code"))
    assert page.texts("#hits .proof:first-of-type .fact") == explained["matches"][0]["facts"]


def test_clauses_are_searched_and_sorted_and_text_stays_text(page, site):
    page.open(site / "model.html")
    page.one("#search").send_keys("JOINED onerror")
    page.fill("#order", "positives")
    listed = page.texts("#clauses summary")
    assert listed and all(MARKUP in text and "joined(" in text for text in listed)
    positives = [int(note.split()[0]) for note in page.texts("#clauses .note")]
    assert positives == sorted(positives, reverse=True)
    page.unfold()
    assert MARKUP in page.text("#clauses .graph") and not page.all("img, b")
    page.fill("#search", "nothing_like_it")
    assert page.text("#found").startswith("0 of")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("t(A,B) :- on(A,C).", ["short"]),
        ("t(X, Y):-\n    \\+ (on(Y, Z),\n    on(X, Z))", ["negation"]),
        ("t(A,B) :- old(A), old(B).", ["count"]),
        ("old/1", ["count", "few"]),
        ("old/2", []),
        ("x/8 on/2", ["crowded"]),
        ("L'équipe", ["wide"]),
        ("'L\\'équipe'", ["wide"]),
        (unicodedata.normalize("NFD", "l\N{RIGHT SINGLE QUOTATION MARK}ÉQUIPE"), ["wide"]),
        ("東京", ["wide"]),
    ],
)
def test_what_a_search_finds(page, drawn, query, found):
    page.open(drawn)
    clauses = dict(zip(BODIES, page.texts("#clauses .clause"), strict=True))
    page.fill("#search", query)
    assert page.texts("#clauses .clause") == [clauses[name] for name in found]


def test_every_listed_clause_is_found_when_it_is_pasted(page, site, drawn):
    for path in (site / "model.html", drawn):
        for clause in page.open(path).texts("#clauses .clause"):
            page.fill("#search", clause)
            assert page.texts("#clauses .clause") == [clause]


# The first line of each box and frame of a graph, with what a frame holds.
NESTING = """
const read = (scope) => [...scope.querySelectorAll(":scope > .rank > *")].map((item) =>
  item.matches(".frame") ? { [item.firstChild.textContent]: read(item) } : item.firstChild.textContent);
return [...document.querySelectorAll("#clauses .graph")].map(read);
"""


def test_a_negation_or_a_count_is_one_frame_around_all_its_literals(page, drawn):
    page.open(drawn).unfold("#clauses details")
    graphs = dict(zip(BODIES, page.run(NESTING), strict=True))
    assert graphs["negation"] == ["A", "B", {"not all together": ["on", "C", "on"]}]
    assert graphs["count"] == ["A", "B", {"in at least 2 ways": ["on", "old", "C", "on", "D"]}]
    assert graphs["few"] == ["A", "B", {"in fewer than 3 ways": ["on", "C"]}]
    assert graphs["nested"][-1] == {"not all together": ["on", "on", "D", "F", {"not": ["on", "E"]}]}
    assert page.texts("#clauses .variable .negated") == ["not old"]


# Whatever is cut off, overprinted, crossed by an edge or left unjoined in a graph.
FLAWS = """
const flaws = [], rectOf = (node) => node.getBoundingClientRect();
const textRect = (node) => { const range = new Range(); range.selectNodeContents(node); return rectOf(range); };
const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
const within = (a, b) => Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom) <= 1;
for (const graph of document.querySelectorAll(".graph")) {
  const origin = rectOf(graph), all = (selector) => [...graph.querySelectorAll(selector)];
  const flaw = (what, node) => flaws.push(`${what}: ${node.textContent}`);
  if (!within(origin, rectOf(graph.parentNode))) flaw("overflows", graph);
  const boxes = all(".box, .caption"), numbers = all(".number");
  for (const box of all(".box, .frame"))
    if (!within(rectOf(box), rectOf(box.parentNode.closest(".ranks")))) flaw("overflows", box);
  for (const group of [boxes, numbers])
    for (const a of group) if (group.some((b) => a !== b && meet(rectOf(a), rectOf(b)))) flaw("overprinted", a);
  for (const box of boxes)
    for (const line of [...box.childNodes].filter((node) => node.textContent && !numbers.includes(node))) {
      if (!within(textRect(line), rectOf(box))) flaw("cut off", line);
      if (numbers.some((number) => meet(rectOf(number), textRect(line)))) flaw("under a number", line);
    }
  const rects = boxes.map(rectOf), ends = [];
  for (const edge of all("polyline")) {
    const at = (length) => {
      const { x, y } = edge.getPointAtLength(length);
      return new DOMRect(origin.x + x, origin.y + y, 0, 0);
    };
    const total = edge.getTotalLength();
    for (let length = 0; length < total; length += 6)
      if (rects.some((rect) => meet(at(length), rect))) flaw("crossed", graph);
    ends.push(at(0), at(total));
  }
  for (const number of numbers) if (!ends.some((end) => within(end, rectOf(number)))) flaw("not joined", number);
}
return [...new Set(flaws)];
"""


def test_graphs_are_legible_at_any_width(page, drawn):
    page.open(drawn).unfold("#clauses details")
    assert len(page.all(".graph")) == len(BODIES) and WIDE in "".join(page.texts(".box"))
    for width in (1280, 600, 340):
        page.resize(width)
        assert page.run(FLAWS) == []


@pytest.mark.parametrize("name", ["model.html", "report.html"])
def test_a_page_fits_a_phone(page, site, name):
    page.open(site / name, width=340).unfold()
    assert page.all(".graph") and page.run(FLAWS) == []
    assert page.run("return document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0


@pytest.mark.parametrize("name", ["model.html", "report.html"])
def test_every_control_has_a_name_of_its_own(page, site, name):
    names = [control.accessible_name for control in page.open(site / name).all("input, select, button:not([hidden])")]
    assert all(names) and len(set(names)) == len(names) > 2


def use_model_controls(page):
    page.press("HOME", "#examples-point")
    page.one("#search").send_keys("joined")
    page.press("ARROW_DOWN", "#order")
    page.press("ARROW_DOWN", "#family")
    page.press("SPACE", "#reverse")


def use_comparison_controls(page):
    page.press("END", "#point")
    page.press("ARROW_DOWN", "#methods input")


@pytest.mark.parametrize("kept_alive", [True, False])
@pytest.mark.parametrize(
    ("name", "use"), [("model.html", use_model_controls), ("report.html", use_comparison_controls)]
)
def test_figures_follow_the_controls_after_back_forward_and_reload(page, site, drawn, name, use, kept_alive):
    def state():
        page.settle()
        controls = page.run("return [...document.querySelectorAll('input, select')].map((c) => [c.value, c.checked])")
        return controls, page.text("main")

    def leave(go):
        if not kept_alive:
            page.run("addEventListener('unload', () => {})")  # a browser does not keep such a page
        go()

    page.open(drawn).open(site / name)
    fresh = state()
    use(page)
    used = state()
    assert used[0] != fresh[0] and used[1] != fresh[1]
    leave(lambda: page.open(drawn))
    page.driver.back()
    assert state() in (used, fresh)  # a browser may restore the controls or reset them
    leave(page.driver.back)
    page.driver.forward()
    assert state() in (used, fresh)
    page.driver.refresh()
    assert state() in (used, fresh)


def test_a_sentence_names_its_arguments_and_proofs_quote_words(cli, page, corpus, tmp_path):  # noqa: F811
    cli.run("report", *text_model(cli, corpus), "-o", "text.html")
    page.open(tmp_path / "text.html").unfold("#hits details")
    assert page.texts("#hits details:first-child mark") == ["β-Cat1 Phrase1", "outer membrane Phrase2"]
    assert "argument 1 is Phrase1 (Protein), and argument 2 is Phrase2 (Place)" in page.text("#roles")
    assert 'next_word("β-Cat1","enters")' in page.texts("#hits .fact")
    page.unfold("#hits details")
    assert 'Word2 = "enters"' in page.texts("#hits .variable strong")


def test_the_page_of_cv_compares_methods(cli, page, site):
    page.open(site / "report.html")
    names = [name.strip() for name in page.texts("#methods label")]
    areas = [round(cli.json("score", site / name / "scores.csv")["aurpc"], 3) for name in names]
    assert page.numbers("#methods strong") == areas == sorted(areas, reverse=True)
    before = page.numbers(".at")
    page.press("END", "#point")
    assert all(now < then for now, then in zip(page.numbers(".at"), before, strict=True))
    page.press("ARROW_DOWN", "#methods input")
    assert page.text("#chosen") == names[1] and page.all("#families summary")


def test_one_of_a_thing_is_singular(cli, page, tmp_path):
    task = write_task(tmp_path, *ONE_OF_EACH)
    cli.run("learn", task, "-o", tmp_path / "m.json", "--method", "aleph", "--set", "minpos=1")
    cli.run("report", tmp_path / "m.json", task, "-o", tmp_path / "one.html")
    page.open(tmp_path / "one.html").unfold()
    assert "1 positive, 0 negatives" in page.text("#clauses") and not BAD_GRAMMAR.findall(page.text("main"))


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
