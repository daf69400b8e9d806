"""Learns whole knowledge graphs, and scores their test links, beside AnyBURL if its jar is given.

python experiments/graphs.py GRAPH... [--anyburl JAR] [--runs boost,limited,short,default] [--random-states N]
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import gleaner, markdown, wait_for_peak_memory

import gleaner as api

RUNS = {
    "boost": ["--method", "boost"],
    "limited": ["--method", "boost", "--time-limit", 50],
    "short": ["--method", "boost", "--max-clauses", 20],
    "default": [],
}
ANYBURL_SECONDS = 100
THREADS = 2
TIMED_QUERIES = 200


def write_queries(graph, file):
    links = [line.split("\t") for line in (graph / "test.txt").read_text().splitlines()]
    file.write_text("".join(f"{subject}\t{relation}\t?\n?\t{relation}\t{end}\n" for subject, relation, end in links))


def milliseconds_per_query(model_file, graph, queries):
    """The median, in Python, from a model that is loaded."""
    model, data = api.load_model(model_file), api.load_task(graph)
    times = []
    for query in queries.read_text().splitlines()[:TIMED_QUERIES]:
        started = time.perf_counter()
        api.ask(model, data, query)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def run_gleaner(graph, name, random_states, folder):
    model, queries = folder / "model.json", folder / "queries.txt"
    runs = []
    for state in range(random_states):
        learned = gleaner("learn", graph, "-o", model, "--jobs", THREADS, "--random-state", state, *RUNS[name])
        runs.append(learned | {"mrr": gleaner("evaluate", model, graph)["mrr"]})
    mean = {key: statistics.mean(run[key] for run in runs) for key in ("mrr", "clauses", "seconds", "peak_mb")}
    answering = ["", ""]
    if name == "boost":
        write_queries(graph, queries)
        asked = gleaner("ask", model, graph, "--queries", queries, "--jobs", THREADS)
        mean["peak_mb"] = max(mean["peak_mb"], asked["peak_mb"])
        answering = [f"{asked['seconds']:.1f}", f"{milliseconds_per_query(model, graph, queries):.1f}"]
    return [name, *as_cells(**mean), *answering]


def as_cells(mrr, clauses, seconds, peak_mb):
    return [f"{mrr:.3f}", f"{clauses:,.0f}", f"{seconds:.0f}", f"{peak_mb / 1000:.1f}"]


def run_anyburl(graph, jar, longest, folder):
    rules = folder / f"rules-{ANYBURL_SECONDS}"
    settings = {
        "PATH_TRAINING": graph / "train.txt",
        "PATH_VALID": graph / "valid.txt",
        "PATH_TEST": graph / "test.txt",
        "PATH_PREDICTIONS": folder / "predictions",
        "PATH_RULES": rules,
        "SNAPSHOTS_AT": ANYBURL_SECONDS,
        "WORKER_THREADS": THREADS,
        "MAX_LENGTH_CYCLIC": longest,
        "TOP_K_OUTPUT": 100,
        "TOP_K": 100,
    }

    def step(name, output):
        """Its seconds, its peak memory, and what it prints. `Learn` ends with status 1 when all is well."""
        lines = [f"{key} = {value}\n" for key, value in (settings | {"PATH_OUTPUT": output}).items()]
        (folder / "settings").write_text("".join(lines))
        command = ["java", "-Xmx8G", "-cp", jar, f"de.unima.ki.anyburl.{name}", folder / "settings"]
        with (folder / "log").open("w") as log:
            started = time.monotonic()
            peak = wait_for_peak_memory(subprocess.Popen(command, stdout=log, stderr=log, cwd=folder))
        return time.monotonic() - started, peak / 1e6, (folder / "log").read_text()

    learning, learning_peak, _ = step("Learn", folder / "rules")
    answering, answering_peak, _ = step("Apply", folder / "predictions")
    mrr = float(step("Eval", folder / "predictions")[2].split()[-1].replace(",", "."))
    cells = as_cells(mrr, len(rules.read_text().splitlines()), learning, max(learning_peak, answering_peak))
    return ["AnyBURL", *cells, f"{answering:.1f}", ""]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--anyburl", type=lambda path: Path(path).resolve())
    parser.add_argument("--anyburl-length", type=int, default=3, help="its longest chain")
    parser.add_argument("--runs", default=",".join(RUNS))
    parser.add_argument("--random-states", type=int, default=1)
    given = parser.parse_args()
    print(markdown(["graph", "run", "MRR", "clauses", "learning, s", "peak GB", "all queries, s", "one, ms"], []))
    for graph in given.graphs:
        with tempfile.TemporaryDirectory() as name:
            for run in filter(None, given.runs.split(",")):
                print_row(graph, run_gleaner(graph, run, given.random_states, Path(name)))
            if given.anyburl:
                print_row(graph, run_anyburl(graph, given.anyburl, given.anyburl_length, Path(name)))


def print_row(graph, cells):
    print(f"| {' | '.join([graph.name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
