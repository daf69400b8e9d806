"""The wide benchmark: python experiments/benchmark.py DATA --aleph FILE [--boostsrl JAR] [-o DIR] [SECTION...]

DATA holds the public data sets, as docs/performance.md describes. Each section prints a table. Results are kept
in DIR, so a broken run goes on where it was; use a new DIR to measure again. Run nothing else meanwhile.
"""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from measure import SLIDES_ALGORITHM, Results, as_flags, gleaner, markdown, measured
from peers.aleph import aleph_accuracy, aleph_rate
from peers.boostsrl import boostsrl_fold
from public_tasks import PUBLIC_TASKS
from text_speed import parser_ratios

from gleaner.formats.scores import read_scores
from gleaner.models.model_file import load_model
from gleaner.prepare.loading import load_task
from gleaner.report.plots import COLOURS
from gleaner.task.folds import assign_folds

HERE = Path(__file__).parent
GENIA, UWCSE = "genia/event_theme.b", "uwcse/advisedby.b"
MUTAGENESIS, PYRIMIDINES = "aleph/mutagenesis/mutagenesis.b", "aleph/pyrimidines/pyrimidines.b"
TRAINS = "aleph/trains/art2.b"
LONGER = {"clauselength": "6"}
USUAL = {"noise": "5", "minpos": "2"}
SLIDES = {"search": "heuristic", "evalfn": "laplace", "minacc": "0.75", "minpos": "2", "nodes": "35000"}
THEORY_SETTINGS = {"usual": USUAL, "slides": SLIDES, "slides, longer": SLIDES | LONGER}
# Aleph would take most of an hour over the others.
THEORIES = {MUTAGENESIS: ("usual", "slides"), PYRIMIDINES: ("usual",), TRAINS: tuple(THEORY_SETTINGS)}
RATE_RUN = ("--seeds", 20, "--clauses", 25_000, "--tune", 0)
# Small tasks would also search inner folds, which do not change the model.
_TUNING = dict.fromkeys((UWCSE, MUTAGENESIS, PYRIMIDINES), ("--tune", 0))


def name_of(task: str) -> str:
    return Path(task).parent.name


def overrides(settings: dict[str, str]) -> list[str]:
    return [f"--set={name}={value}" for name, value in settings.items()]


@dataclass
class Benchmark:
    data: Path
    aleph: Path
    boostsrl: Path | None
    out: Path
    results: Results

    def learn(self, name: str, task: str | Path, *options: object) -> dict[str, Any]:
        """Learn without fold 1, and test on it."""
        model = self.out / f"{name.replace(' ', '-')}.json"
        return self.results.get(
            name, lambda: gleaner("learn", self.data / task, "-o", model, "--test-fold", 1, *options)
        )

    def peer_rate(self, task: str, settings: dict[str, str], optimised: bool) -> dict[str, float]:
        def measure() -> dict[str, float]:
            return asdict(aleph_rate(self.aleph, self.data / task, seconds=15, settings=settings, optimised=optimised))

        return self.results.get(f"aleph {name_of(task)}{' -O' * optimised}", measure)

    def loading(self) -> str:
        def first() -> dict[str, Any]:
            shutil.rmtree(os.environ["GLEANER_CACHE"], ignore_errors=True)
            return gleaner("learn", self.data / GENIA, "-o", self.out / "tiny.json", "--seeds", 1, "--clauses", 10)

        runs = {
            "Gleaner, first load": self.results.get("first load", first),
            "Gleaner, a later load": self.learn("later load", GENIA, "--seeds", 1, "--clauses", 10),
            "Aleph": self.peer_rate(GENIA, {}, False),
        }
        rows = [[name, f"{run['load_seconds']:.1f}", f"{run['peak_mb']:,.0f}"] for name, run in runs.items()]
        return markdown(["GENIA", "seconds", "peak MB"], rows)

    def rates(self) -> str:
        rows = []
        for task, settings in ((GENIA, {}), (UWCSE, {}), (MUTAGENESIS, LONGER), (PYRIMIDINES, LONGER)):
            variants = {
                "20 seeds of 25,000": RATE_RUN,
                "the same on one core": (*RATE_RUN, "--jobs", 1),
                "the same, slides' algorithm": (*RATE_RUN, *as_flags(SLIDES_ALGORITHM)),
                "default options": _TUNING.get(task, ()),
            }
            peers = [self.peer_rate(task, settings, optimised) for optimised in (False, True)]
            plain, optimised = (peer["clauses"] / peer["search_seconds"] for peer in peers)
            for label, options in variants.items():
                run = self.learn(f"{name_of(task)} {label}", task, *overrides(settings), *options)
                rate = run["clauses_scored"] / run["search_seconds"]
                against = [f"{rate / peer:,.0f}x ({peer:,.0f})" for peer in (plain, optimised)]
                rows.append([name_of(task), label, f"{run['clauses_scored']:,}", f"{rate:,.0f}", *against])
        return markdown(["task", "run", "clauses", "per second", "against Aleph", "against Aleph with -O"], rows)

    def commands(self) -> str:
        gleaner("check", self.data / GENIA)  # fills the cache
        tasks = {"daughter": HERE.parent / "data/daughter", "protein": HERE.parent / "data/protein"}
        tasks["GENIA"] = self.data / GENIA
        rows: dict[str, list[object]] = {}
        for label, task in tasks.items():
            model, folder = self.out / f"{label}.json", self.out / label
            # On GENIA, learn and cv are cut to a tenth of the default search. `all` gives a model of 2,000 clauses.
            size = ("--seeds", 150, "--clauses", 1600, "--combine", "all") if label == "GENIA" else ()
            loaded = load_task(task)[0]
            target, first = loaded.target, next(loaded.examples.texts(loaded.symbols))
            commands = {
                "--help": ("--help",),
                "learn": ("learn", task, "-o", model, *size),
                "cv": ("cv", task, "-o", folder, *size),
                "evaluate": ("evaluate", model, task),
                "predict -o": ("predict", model, task, "--recall", 0.5, "-o", self.out / "predictions.csv"),
                "show": ("show", model),
                "score": ("score", folder / "gleaner/scores.csv"),
                "plot": ("plot", folder, "-o", self.out / f"{label}.png"),
                "explain": ("explain", model, task, first),
                "report": ("report", model, task, "-o", self.out / f"{label}.html"),
                "check": ("check", task),
                "bottom": ("bottom", task),
                "cover": ("cover", task, f"{target.name}({','.join('AB'[: target.arity])}) :- true"),
            }
            for name, command in commands.items():
                run = self.results.get(f"{label} {name}", lambda command=command: gleaner(*command, as_json=False))
                memory = f", {run['peak_mb']:,.0f} MB" * (run["seconds"] > 0.2)  # or it was not sampled in time
                rows.setdefault(name, [f"`{name}`"]).append(f"{run['seconds']:.2f} s{memory}")
            rows.setdefault("clauses", ["clauses in the model"]).append(f"{len(load_model(model).clauses):,}")
        return markdown(["command", *tasks], list(rows.values()))

    def growth(self) -> str:
        def tenfold() -> dict[str, Any]:
            folder = self.out / "genia10"
            subprocess.run([sys.executable, HERE / "scale_task.py", self.data / GENIA, "10", folder], check=True)
            try:
                return gleaner("learn", folder / Path(GENIA).name, "-o", self.out / "tenfold.json", *small)
            finally:
                shutil.rmtree(folder)

        def once() -> dict[str, Any]:
            shutil.rmtree(os.environ["GLEANER_CACHE"], ignore_errors=True)
            return gleaner("learn", self.data / GENIA, "-o", self.out / "once.json", *small)

        small = ("--test-fold", 1, "--seeds", 20, "--clauses", 5000)
        runs = {
            "GENIA ten times, 20 seeds of 5,000, first load": self.results.get("tenfold", tenfold),
            "GENIA, the same": self.results.get("once", once),
            "GENIA, 100 seeds of 100,000": self.learn("long", GENIA, "--seeds", 100, "--clauses", 100_000),
        }
        rows = [
            [name, f"{run['load_seconds']:.0f}", f"{run['search_seconds']:.1f}", f"{run['peak_mb']:,.0f}"]
            for name, run in runs.items()
        ]
        return markdown(["run", "load seconds", "search seconds", "peak MB"], rows)

    def theories(self) -> str:
        rows = []
        for task, label in ((task, label) for task, labels in THEORIES.items() for label in labels):
            name, settings = f"{name_of(task)} {label}", THEORY_SETTINGS[label]
            ours = self.results.get(f"theory {name}", partial(self._our_theories, task, settings))
            theirs = self.results.get(f"induce {name}", partial(self._aleph_theories, task, settings))
            both = ours, theirs
            figures = [*(f"{run['accuracy']:.3f}" for run in both), *(f"{run['seconds']:.2f}" for run in both)]
            rows.append([name_of(task), label, *figures, f"{theirs['seconds'] / ours['seconds']:.1f}x"])
        return markdown(["task", "settings", "accuracy", "Aleph's", "search seconds", "Aleph's", "ratio"], rows)

    def _our_theories(self, task: str, settings: dict[str, str]) -> dict[str, float]:
        folder = self.out / f"theory-{name_of(task)}"
        run = gleaner("cv", self.data / task, "-o", folder, "--method", "aleph", "--tune", 0, *overrides(settings))
        ranking = read_scores(folder / "aleph/scores.csv")
        right = (ranking.scores > 0) == ranking.labels
        accuracy = fmean(right[ranking.folds == fold].mean() for fold in set(ranking.folds.tolist()))
        return {"accuracy": accuracy, "seconds": run["methods"]["aleph"]["search_seconds"]}

    def _aleph_theories(self, path: str, settings: dict[str, str]) -> dict[str, float]:
        task, _ = load_task(self.data / path)
        labels, folds = task.examples.labels, assign_folds(task.examples, None, 0)
        splits: list[Any] = [
            [
                list(task.examples.select(rows & side).texts(task.symbols))
                for rows in (~test, test)
                for side in (labels, ~labels)
            ]
            for test in (folds == fold for fold in sorted(set(folds.tolist())))
        ]
        runs = aleph_accuracy(self.aleph, self.data / path, splits, settings)
        return {"accuracy": fmean(run.accuracy for run in runs), "seconds": sum(run.induce_seconds for run in runs)}

    def progress(self) -> str:
        """AURPC on fold 1 against seconds."""
        figure, rows = Figure(figsize=(9, 3.6), layout="constrained"), []
        for axes, task in zip(figure.subplots(1, 2), (UWCSE, GENIA), strict=True):
            sizes = ((4, 500), (10, 1000), (30, 2000), (100, 4000))
            tuning = _TUNING.get(task, ())
            runs = [
                self.learn(f"{name_of(task)} {k}x{n}", task, "--seeds", k, "--clauses", n, *tuning) for k, n in sizes
            ]
            runs.append(self.learn(f"{name_of(task)} default options", task, *tuning))
            points = {"Gleaner": [(run["search_seconds"], run["aurpc"]) for run in runs]}
            if self.boostsrl and task == UWCSE:
                peer = self.peer_fold(UWCSE, 1)
                points["BoostSRL"] = [(peer["seconds"], peer["aurpc"])]
            for (name, line), colour in zip(points.items(), COLOURS, strict=False):
                axes.plot(*zip(*line, strict=True), "o-", color=colour, label=name)
                rows += [[name_of(task), name, f"{seconds:.2f}", f"{aurpc:.3f}"] for seconds, aurpc in line]
            axes.set(xscale="log", xlabel="Seconds", ylabel="AURPC on fold 1", title=name_of(task), ylim=(0, 0.6))
            axes.spines[["top", "right"]].set_visible(False)
            axes.legend(frameon=False, loc="upper left")
        figure.savefig(self.out / "aurpc-seconds.png", dpi=130)
        return markdown(["task", "system", "seconds", "AURPC"], rows)

    def boosting(self) -> str:
        rows = []
        for task, folds in ((UWCSE, range(1, 6)), (GENIA, [1])):
            name = name_of(task)
            gleaner("check", self.data / task)  # fills the cache
            cv = ("cv", self.data / task, "-o", self.out / name, "--method", "boost")
            run = self.results.get(f"boost {name}", lambda cv=cv: gleaner(*cv))
            rows.append(
                [
                    name,
                    "`cv --method boost`",
                    5,
                    f"{run['seconds']:.1f}",
                    f"{run['peak_mb']:,.0f}",
                    f"{run['methods']['boost']['aurpc']:.3f}",
                ]
            )
            if self.boostsrl:
                peers = [self.peer_fold(task, fold) for fold in folds]
                seconds, peak = sum(peer["seconds"] for peer in peers), max(peer["peak_mb"] for peer in peers)
                rows.append(
                    [
                        name,
                        "BoostSRL",
                        len(peers),
                        f"{seconds:.1f}",
                        f"{peak:,.0f}",
                        f"{fmean(peer['aurpc'] for peer in peers):.3f}",
                    ]
                )
        return markdown(["task", "system", "folds", "seconds", "peak MB", "AURPC"], rows)

    def peer_fold(self, task: str, fold: int) -> dict[str, float]:
        return self.results.get(
            f"boostsrl {name_of(task)} {fold}", lambda: boostsrl_fold(self.boostsrl, self.data / task, fold)
        )

    def public(self) -> str:
        rows = []
        for task in PUBLIC_TASKS:
            check = self.results.get(
                f"check {task.name}", lambda task=task: gleaner("check", *task.arguments(self.data))
            )
            cv = ("cv", *task.arguments(self.data), "-o", self.out / "public")
            rows.append(
                [
                    task.name,
                    f"{check['facts']:,}",
                    f"{check['positives']:,}",
                    f"{check['negatives']:,}",
                    f"{check['seconds']:.1f} s",
                ]
            )
            for method, size in (("gleaner", ("--seeds", 20, "--clauses", 1000)), ("boost", ())):
                command = (*cv, "--method", method, *size)
                run = self.results.get(f"{method} {task.name}", lambda command=command: gleaner(*command))
                rows[-1].append(f"{run['methods'][method]['aurpc']:.3f} in {run['seconds']:.1f} s")
            rows[-1].append(f"{run['methods']['boost']['chance']:.2g}")
        return markdown(["task", "facts", "positives", "negatives", "`check`", "`gleaner`", "`boost`", "chance"], rows)

    def features(self) -> str:
        """Python beside the command line, suggestions, unlabelled examples, and text beside the parser."""
        model, unlabelled = self.out / "suggesting.json", self.out / "unlabelled.pl"
        protein, tiny = HERE.parent / "data/protein", ("--method", "boost", "--tune", 0)
        unlabelled.write_text("".join((protein / f"folds/protein1.{side}").read_text() for side in "fn"))
        gleaner("learn", self.data / UWCSE, "-o", model, *tiny)
        semi = (
            "learn",
            protein,
            "-o",
            self.out / "semi.json",
            "--test-fold",
            1,
            "--base",
            "boost",
            "--unlabelled",
            unlabelled,
            "--tune",
            0,
        )
        commands = {
            "`suggest`, UW-CSE with a `boost` model": ("suggest", model, self.data / UWCSE),
            "`learn --method cotrain --base boost`, protein": (*semi, "--method", "cotrain"),
            "`learn --method em --base boost`, protein": (*semi, "--method", "em"),
        }
        rows = [
            [name, f"{self.results.get(name, lambda c=command: gleaner(*c))['seconds']:.1f}", ""]
            for name, command in commands.items()
        ]
        for task, options in ((self.data / UWCSE, {}), (self.data / GENIA, {"seeds": 100, "clauses": 4000})):
            code = f"import gleaner; gleaner.learn(gleaner.load_task({str(task)!r}), **{options}).save({str(model)!r})"
            ours = self.results.get(f"python {task.name}", lambda code=code: measured([sys.executable, "-c", code]))
            theirs = self.results.get(
                f"shell {task.name}", lambda t=task, o=options: gleaner("learn", t, "-o", model, *as_flags(o))
            )
            rows.append(
                [
                    f"`gleaner.learn`, {name_of(task)}",
                    f"{ours['seconds']:.1f}",
                    f"{ours['seconds'] / theirs['seconds']:.2f} times the command's",
                ]
            )
        text = self.results.get(
            "text",
            lambda: parser_ratios(
                self.data / "loctext", "protein_location", self.out / "text", learning=("--method", "boost"), repeats=1
            ),
        )
        rows += [
            [f"`{name}`, LocText", f"{text[name]['seconds']:.1f}", f"{text[name]['ratio']:.2f} times the parser's"]
            for name in ("corpus", "extract")
        ]
        return markdown(["run", "seconds", "against"], rows)


SECTIONS = ("loading", "rates", "boosting", "commands", "features", "public", "progress", "theories", "growth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"some of: {', '.join(SECTIONS)}")
    parser.add_argument("--aleph", type=Path, required=True, help="Aleph's file, aleph_orig.pl")
    parser.add_argument("--boostsrl", type=Path, help="BoostSRL.jar")
    parser.add_argument("-o", "--out", type=Path, default=Path("results/benchmark"))
    given = parser.parse_intermixed_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    os.environ["GLEANER_CACHE"] = str(given.out / "cache")
    gleaner(
        "learn", HERE.parent / "data/daughter", "-o", given.out / "warm.json", "--method", "stack"
    )  # compiles the kernels, if need be
    results = Results(given.out / "results.json")
    benchmark = Benchmark(given.data.absolute(), given.aleph, given.boostsrl, given.out, results)
    for section in given.sections or SECTIONS:
        print(f"## {section}\n\n{getattr(benchmark, section)()}\n", flush=True)


if __name__ == "__main__":
    main()
