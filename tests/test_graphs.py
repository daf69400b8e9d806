"""A model of a whole graph: its clauses run forward as plain Prolog proves them, and it learns the same every time."""

import itertools
import json
import random
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from support import ROOT, lines, read_csv, write_files, write_task

import gleaner
from gleaner.formats.constants import constant_text
from gleaner.learners.graphs import answers, stages
from gleaner.learners.graphs.constants import no_constants
from gleaner.learners.graphs.draft import Draft
from gleaner.learners.graphs.setting import Setting
from gleaner.links import queries
from gleaner.links.adjacency import Links
from gleaner.links.chains import find_chains
from gleaner.logic.atoms import atom
from gleaner.support.stopping import StoppedError
from gleaner.task.graph import KnowledgeGraph
from gleaner.workflow import graph_training

ISLANDS = ROOT / "data" / "islands"
ODD_NAMES = ["007", "7", "Ann", "o'hara", "a b", "é", "=cmd()", "x),halt,(y", "<b>"]


def as_lines(links):
    return "".join("\t".join(link) + "\n" for link in links)


def random_links(seed, size=14):
    """Few entities, so that paths meet. It has loops, a chain to find, numbers, and a relation named like a goal."""
    draw = random.Random(seed)
    names = ODD_NAMES + [f"e{number}" for number in range(size - len(ODD_NAMES))]
    near = sorted({(draw.choice(names), "_near", draw.choice(names)) for _ in range(3 * size)})
    two_on = {(a, "shell", d) for a, _, b in near for c, _, d in near if b == c and draw.random() < 0.6}
    ages = {(name, "age", f"{number}.50") for number, name in enumerate(names)}
    kinds = {(name, "kind", "young" if number < size / 2 else "old") for number, name in enumerate(names)}
    links = sorted(set(near) | two_on | ages | kinds)
    draw.shuffle(links)
    return links


def write_graph(folder, links):
    parts = {"train.txt": links[16:], "valid.txt": links[:8], "test.txt": links[8:16]}
    return write_files(folder, {name: as_lines(own) for name, own in parts.items()})


def prolog_scores(model, known, entities, folder):
    """Of every pair in every relation, one at a time."""
    facts = lines(f"link({constant_text(s)},{atom(r)},{constant_text(o)})" for s, r, o in known)
    triples = list(itertools.product(entities, model.relations, entities))
    names, relations = ",".join(map(constant_text, entities)), ",".join(map(atom, model.relations))
    goal = f"main :- forall((member(S,[{names}]), member(R,[{relations}]), member(O,[{names}])),"
    goal += " (score(S,R,O,X), writeln(X))).\n"
    (folder / "model.pl").write_text(f"{gleaner.show(model, prolog=True)}\n{facts}{goal}")
    run = subprocess.run(
        ["swipl", "-q", "-g", "main", "-t", "halt", folder / "model.pl"], capture_output=True, text=True
    )
    assert not run.stderr
    return dict(zip(triples, map(float, run.stdout.split()), strict=True))


@pytest.mark.skipif(not shutil.which("swipl"), reason="swipl is not on the PATH")
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_running_forward_equals_proving_each_pair_in_prolog(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(queries, "_FIRST_CAPACITY", 4)  # so that the scratch memory must grow
    links = random_links(seed)
    data = gleaner.load_task(write_graph(tmp_path, links))
    model, known, entities = gleaner.learn(data, "boost"), set(links[16:]), data.links.entities
    plain = prolog_scores(model, known, entities, tmp_path)
    assert len(set(plain.values())) > 100
    assert gleaner.predict(model, data, list(plain)).scores.tolist() == list(plain.values())

    for relation, given, side in itertools.product(model.relations, entities, (1, -1)):
        query = "\t".join([given, relation, "?"][::side])
        wanted = [
            (plain[link], link[::side][2]) for link in plain.keys() - known if link[::side][:2] == (given, relation)
        ]
        for top in (2, 99):
            [answer] = gleaner.ask(model, data, query, top=top)
            assert [one.score for one in answer.candidates] == sorted((score for score, _ in wanted), reverse=True)[
                :top
            ]
            assert {(one.score, one.value) for one in answer.candidates} <= set(wanted)
        assert sum(one.probability for one in answer.candidates) == pytest.approx(1, abs=1e-3)

    ranks = []
    for link, side in itertools.product(links[8:16], (1, -1)):
        rivals = [plain[other] for other in plain.keys() - set(links) if other[::side][:2] == link[::side][:2]]
        ranks.append(1 + sum(rival > plain[link] for rival in rivals) + rivals.count(plain[link]) / 2)
        found = gleaner.explain(model, data, link)
        assert found.intercept + sum(match.weight for match in found.matches) == pytest.approx(plain[link])
    assert gleaner.evaluate(model, data).mrr == pytest.approx(np.mean(1 / np.array(ranks)))

    missing = sorted((plain[link] for link in plain.keys() - set(links)), reverse=True)
    assert gleaner.rank(model, data, unlabelled=True, top=30).scores.tolist() == missing[:30]


def numbered_links(seed, size=9, count=30):
    return np.unique(np.random.default_rng(seed).integers([size, 2, size], size=(count, 3), dtype=np.int32), axis=0)


def plain_paths(links, start, length):
    """Each path that meets no entity twice, as its entities and its steps."""
    steps = [(s, 2 * r, o) for s, r, o in links] + [(o, 2 * r + 1, s) for s, r, o in links]
    paths = [((start,), ())]
    for _ in range(length):
        paths = [
            ((*met, b), (*chain, step)) for met, chain in paths for a, step, b in steps if a == met[-1] and b not in met
        ]
    return paths


@pytest.mark.parametrize("length", range(1, 6))
def test_searching_from_both_ends_finds_every_path(length):
    links = numbered_links(length, size=12, count=22)
    pairs = np.array(list(itertools.product(range(12), repeat=2)))
    found = find_chains(Links(links, 12, 2), pairs, length, 100_000)
    cells = found.paths.tocoo()
    fast = {
        (*pairs[row], *found.chains[column]): count
        for row, column, count in zip(*cells.coords, cells.data, strict=True)
    }
    paths = [path for start in range(12) for path in plain_paths(links.tolist(), start, length)]
    assert fast == Counter((met[0], met[-1], *chain) for met, chain in paths)


@pytest.mark.parametrize("hides_pairs", [False, True])
def test_a_link_is_learned_from_as_if_the_graph_lacked_it(hides_pairs):
    links = numbered_links(3)
    graph = KnowledgeGraph("", [f"e{number}" for number in range(9)], ["r", "s"], links)
    setting = Setting(graph, False, 3, None, 0, lambda: False)
    setting.hides_pairs, table = hides_pairs, setting.traits.table
    chains = [chain for length in (1, 2, 3) for chain in itertools.product(range(4), repeat=length)]
    first = Draft.first(setting, 0, 0)
    draft = first.extended(chains, [sorted(set(range(len(table.steps))) - set(own)) for own in first.traits])
    sample = answers.sample(setting, draft, no_constants(), answers.Size(99, 10**6), np.random.default_rng(0))
    rows = (sample.matches + sample.traits[sample.trait_rows]).toarray()[sample.firsts]
    pairs = sample.pairs(np.arange(len(rows)), sample.firsts).tolist()
    assert len(pairs) == 2 * np.count_nonzero(links[:, 1] == 0)
    for row, (subject, end), side in zip(rows, pairs, 1 - sample.given_sides, strict=True):
        rest = [link for link in links.tolist() if link != [subject, 0, end]]
        if hides_pairs:
            rest = [link for link in rest if {link[0], link[2]} != {subject, end}]
        paths = Counter(
            chain for length in range(4) for met, chain in plain_paths(rest, subject, length) if met[-1] == end
        )
        levels = row[draft.chain_columns].reshape(len(draft.chains), -1)
        assert [own.argmax() if own.any() else -1 for own in levels] == [
            paths[c].bit_length() - 1 for c in draft.chains
        ]
        holder = (subject, end)[side]
        own = [(2 * r, o) for s, r, o in rest if s == holder] + [(2 * r + 1, s) for s, r, o in rest if o == holder]
        has = [
            sum(step == table.steps[trait] and table.constants[trait] in (-1, other) for step, other in own)
            >= table.counts[trait]
            for trait in draft.traits[side]
        ]
        assert row[draft.trait_columns(side)].tolist() == has


@pytest.fixture(scope="module")
def small(tmp_path_factory, cli):
    folder = write_graph(tmp_path_factory.mktemp("graph"), random_links(5))
    cli.run("learn", folder, "--method", "boost", "-o", folder / "m.json", "--jobs", 1)
    return folder


def test_the_model_depends_on_neither_test_links_nor_order_nor_threads(cli, small, tmp_path):
    links = random_links(5)
    write_files(tmp_path, {"train.txt": as_lines(sorted(links[16:] * 2)), "valid.txt": as_lines(links[:8])})
    cli.run("learn", tmp_path, "--method", "boost", "-o", tmp_path / "m.json", "--jobs", 3)
    assert (tmp_path / "m.json").read_text() == (small / "m.json").read_text()


def test_a_stopped_run_has_a_model_for_every_relation_and_resumes(cli, small, tmp_path, monkeypatch):
    calls = itertools.count()

    def stopping(*arguments):
        if next(calls) >= 2:
            raise StoppedError
        return stages.run_stage(*arguments)

    command = "learn", small, "--method", "boost", "-o", tmp_path / "m.json"
    with monkeypatch.context() as patch:
        patch.setattr(graph_training, "run_stage", stopping)
        assert cli.json(*command)["partial"]
    assert len(cli.json("evaluate", tmp_path / "m.json", small)["relations"]) > 1
    assert cli.json(*command, "--resume")["clauses_resumed"] > 0
    assert (tmp_path / "m.json").read_text() == (small / "m.json").read_text()
    assert not (tmp_path / "m.json.resume").exists()


def test_the_default_method_only_votes_for_links_and_can_be_short(small):
    data = gleaner.load_task(small)
    model = gleaner.learn(data, max_clauses=3)
    assert all(0 < relation.clause_count <= 3 for relation in model.by_relation if relation.links > 20)
    for relation in model.by_relation:
        assert min([0, *relation.with_traits.weights, *(w for chain in relation.chains for w in chain.weights)]) == 0
    assert "shell(X,Y) :- '_near'(X,A), '_near'(A,Y)." in gleaner.show(model)


@pytest.mark.parametrize(
    "query", ["shell(Ann,X)", "shell('Ann', Who).", "shell(Ann,?)", "Ann\tshell\t?", "Ann shell ?"]
)
def test_the_spellings_of_a_query(cli, small, query):
    [answer] = cli.json("ask", small / "m.json", small, query, "--top", 3)["answers"]
    [plain] = cli.json("ask", small / "m.json", small, "shell('Ann',X)", "--top", 3)["answers"]
    assert answer["query"] == query and len(answer["candidates"]) == 3 and answer["candidates"] == plain["candidates"]


def test_queries_that_cannot_be_answered(cli, small, tmp_path):
    ask = "ask", small / "m.json", small
    file = write_files(tmp_path, {"q.txt": "?\tshell\t007\n\nnobody\tshell\t?\n"}) / "q.txt"
    result = cli.run(*ask, "--queries", file, "--json")
    assert [bool(answer["candidates"]) for answer in json.loads(result.stdout)["answers"]] == [True, False]
    assert "nobody" in result.stderr
    assert "Did you mean shell?" in cli.error(*ask, "shel(e1,X)")
    assert "exactly one unknown" in cli.error(*ask, "shell(X,Y)")
    assert "exactly one unknown" in cli.error(*ask, "shell(e1,e2)")
    assert "give a query" in cli.error(*ask)


def test_names_stay_text_in_tables_and_pages(cli, small, tmp_path):
    cli.run("suggest", small / "m.json", small, "-o", tmp_path / "s.csv")
    rows = read_csv(tmp_path / "s.csv")
    assert "'=cmd()" in {row["subject"] for row in rows} and any(row["facts"] for row in rows)
    cli.run("report", small / "m.json", small, "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "MRR" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "aleph"], "gleaner or boost"),
        (["--seeds", 3], "--seeds is not for"),
        (["--set", "i=3"], "--set i"),
    ],
)
def test_options_that_a_whole_graph_lacks_are_refused(cli, small, tmp_path, options, message):
    assert message in cli.error("learn", small, "-o", tmp_path / "m.json", *options)


@pytest.mark.parametrize(
    "damage", [{"traits": []}, {"entities": []}, {"relations": ["one"]}, {"method": "a.\n:- halt"}]
)
def test_a_damaged_model_is_refused(cli, small, tmp_path, damage):
    (tmp_path / "m.json").write_text(json.dumps(json.loads((small / "m.json").read_text()) | damage))
    assert "not a whole Gleaner model" in cli.error("evaluate", tmp_path / "m.json", small)


def test_a_model_answers_on_a_graph_with_other_entities(small, tmp_path):
    links = [("a", "_near", "b"), ("b", "_near", "c"), ("d", "_near", "a"), ("d", "shell", "b"), ("c", "new", "d")]
    data = gleaner.load_task(write_files(tmp_path, {"g.txt": as_lines(links)}) / "g.txt")
    with pytest.warns(gleaner.GleanerWarning, match="lacks 2 relations"):
        [answer] = gleaner.ask(gleaner.load_model(small / "m.json"), data, "shell(a,X)")
    reasons = {candidate.value: candidate.reason for candidate in answer.candidates}
    assert reasons.keys() == set("abcd") and reasons["c"].facts == ["'_near'(a,b)", "'_near'(b,c)"]


SPELLINGS = {
    "g.txt": "ann\tknows\tbob\nbob\tknows\tcy\n",
    "g.tsv": "\ufeffann\tknows\tbob\r\n\r\nbob\tknows\tcy",
    "g.csv": 'Head,Relation,Tail\nann,knows,"bob"\n,,\nbob, knows,cy\n',
    "turned.csv": "object,subject,predicate,\nbob,ann,knows,\ncy,bob,knows,\n",
    "train.csv": "ann;knows;bob\nbob;knows;cy\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_single_file_of_triples(name, tmp_path):
    links = gleaner.load_task(write_files(tmp_path, {name: SPELLINGS[name]}) / name).links
    assert (links.entities, links.relations, links.known.tolist()) == (
        ["ann", "bob", "cy"],
        ["knows"],
        [[0, 0, 1], [1, 0, 2]],
    )


def test_both_spellings_of_an_accent_are_one_entity(tmp_path):
    file = write_files(tmp_path, {"g.txt": "zo\u00eb\tknows\tbob\nbob\tknows\tzoe\u0308\n"}) / "g.txt"
    assert len(gleaner.load_task(file).links.entities) == 2


TURTLE = """\
@prefix ex: <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:q1 rdfs:label "Anna"@de, "Ann"@en ; ex:p1 ex:q2, [ ex:age 41 ] .
ex:q2 ex:p1 <http://other.example/q3> ; ex:age 4.50 .
ex:p1 rdfs:label "knows" .
"""


def test_turtle_has_prefixes_labels_and_numbers(cli, tmp_path):
    file = write_files(tmp_path, {"g.ttl": TURTLE}) / "g.ttl"
    data = gleaner.load_task(file)
    assert data.links.entities == ["4.50", "41", "<http://other.example/q3>", "_:unnamed1", "ex:q1", "ex:q2"]
    assert data.links.values[:2].tolist() == [4.5, 41]
    model = gleaner.learn(data)
    assert "knows: 3 links" in gleaner.show(model)
    found = gleaner.ask(model, data, ["knows(Ann,X)", "ex:p1(ex:q1,X)", "knows(X,q3)"])
    assert found[0].candidates == found[1].candidates and "Ann" in [one.label for one in found[2].candidates]
    assert cli.counts(file, "--target", "ex:p1", "'ex:p1'(A,B) :- 'ex:age'(B,C)")[0][0] == 2
    assert "g.ttl:6:" in cli.run("check", write_files(tmp_path, {"g.ttl": TURTLE + "ex:a ex:b .\n"}), status=2).stderr


def test_a_model_of_one_relation_answers_queries_too(cli, pets):
    task = pets("owns(ida,spot). dog(spot).\n")
    cli.run("learn", task, "--method", "aleph", "-o", "m.json")
    [answer] = cli.json("ask", "m.json", task, "walks(ida,X)")["answers"]
    assert answer["candidates"][0]["value"] == "spot" and "dog(spot)" in answer["candidates"][0]["reason"]["facts"]
    assert "rex" not in [candidate["value"] for candidate in answer["candidates"]]


@pytest.mark.parametrize("options", [["--method", "boost"], ["--seeds", 1, "--clauses", 3]])
def test_a_chain_is_found_whose_first_steps_say_nothing(cli, tmp_path, options):
    draw = random.Random(0)
    steps = [{start: draw.randrange(25) for start in range(25)} for _ in range(4)]
    modes = [f":- modeb(*,s{n}{noise}(+k{n},-k{n + 1}))" for n in range(4) for noise in "abc"]
    facts = [f"s{n}a(v{n}_{start},v{n + 1}_{end})" for n in range(4) for start, end in steps[n].items()]
    facts += [f"s{n}{x}(v{n}_{v},v{n + 1}_{draw.randrange(25)})" for n in range(4) for x in "bc" for v in range(25)]
    ends = {start: steps[3][steps[2][steps[1][steps[0][start]]]] for start in range(25)}
    pairs = {f"t(v0_{a},v4_{b})": ends[a] == b for a in range(25) for b in range(25)}
    background = lines([":- modeh(1,t(+k0,+k4))", ":- set(i,4)", ":- set(clauselength,5)", *modes, *sorted(facts)])
    task = write_task(tmp_path, background, [p for p in pairs if pairs[p]], [p for p in pairs if not pairs[p]])
    cli.run("learn", task, "-o", tmp_path / "m.json", "--tune", 0, *options)
    bodies = [[goal.name for goal in one.body] for one in gleaner.load_model(tmp_path / "m.json").clauses]
    assert ["s0a", "s1a", "s2a", "s3a"] in bodies


@pytest.mark.slow
def test_cross_validation_without_test_links(cli, tmp_path):
    shutil.copy(ISLANDS / "train.txt", tmp_path / "islands.txt")
    reply = cli.json("cv", tmp_path / "islands.txt", "-o", tmp_path / "out", "--folds", 2, "--set", "clauselength=3")
    figures = reply["methods"]["gleaner"]
    assert figures["queries"] == 2 * 1105 and figures["relations"]["married_to"]["mrr"] > 0.4
    assert gleaner.load_model(tmp_path / "out/gleaner/fold2.json").relations


@pytest.mark.slow
def test_one_relation_of_a_graph_has_the_figures_of_link_prediction(cli, tmp_path):
    cli.run("learn", ISLANDS, "--target", "parent_of", "--method", "boost", "-o", tmp_path / "m.json")
    reply = cli.json("evaluate", tmp_path / "m.json", ISLANDS)
    assert reply["queries"] == 18 and reply["mrr"] > 0.7 and "aurpc" in reply
    [answer] = cli.json("ask", tmp_path / "m.json", ISLANDS, "dov\tparent_of\t?")["answers"]
    assert answer["candidates"][0]["value"] == "gil"


def test_umls(cli, data, tmp_path):
    cli.run("learn", data("triples/umls"), "--method", "boost", "-o", tmp_path / "m.json")
    assert gleaner.load_model(tmp_path / "m.json").estimate.mrr > 0.6  # the unseen test links count as wrong answers
