"""What many tests need: running commands, and writing tasks."""

import csv
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from gleaner.cli.commands import gleaner

ROOT = Path(__file__).resolve().parents[1]
PROTEIN = ROOT / "data" / "protein"
SMALL = ("--seeds", 4, "--clauses", 300)

# walks(Person, Pet) holds if the person owns the pet and it is a dog.
PETS = {
    "pets.b": """\
:- modeh(1,walks(+person,+pet)).
:- modeb(1,dog(+pet)).
:- modeb(1,cat(+pet)).
:- modeb(*,owns(+person,-pet)).
owns(ida,rex). owns(ida,mog). owns(joe,fido). owns(kai,tib).
dog(rex). dog(fido).
cat(mog). cat(tib).
""",
    "pets.f": "walks(ida,rex).\nwalks(joe,fido).\n",
    "pets.n": "walks(ida,mog).\nwalks(kai,tib).\nwalks(kai,rex).\nwalks(joe,mog).\n",
}
FIRST_ADDED = "pets.b:8"


class Cli:
    """Runs commands in this process."""

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(gleaner, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def error(self, *arguments):
        result = self.run(*arguments, status=2)
        assert not result.stdout
        return result.stderr

    def counts(self, task, *arguments):
        """The positives and negatives of each clause, on which the engine and SWI-Prolog must agree."""
        fast, slow = (self.json("cover", task, *arguments, *more)["clauses"] for more in ([], ["--reference"]))
        assert fast == slow, (fast, slow)
        return [(row["positives"], row["negatives"]) for row in fast]

    def warnings(self, task):
        return self.run("cover", task, "walks(A,B)").stderr


def start(*arguments, **options):
    """A command in a process of its own."""
    command = [sys.executable, "-m", "gleaner", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options)


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    assert process.returncode == status, err
    assert "Traceback" not in err
    return out, err


def wait_until(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise AssertionError(f"the command did not get that far: {process.communicate()}")
        time.sleep(0.01)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def lines(terms):
    return "".join(f"{term}.\n" for term in terms)


def write_task(folder, background, positives, negatives):
    return write_files(folder, {"t.b": background, "t.f": lines(positives), "t.n": lines(negatives)}) / "t.b"


CLUB_MODES = """\
:- modeh(1,mentors(+person,+person)).
:- modeb(*,joined(+person,-club)).
:- modeb(2,joined(-person,+club)).
:- modeb(*,speaks(+person,#language)).
:- modeb(1,senior(+person)).
:- modeb(*,knows(+person,-person)).
:- modeb(*,played(+person,+club,#year)).
:- modeb(1,large(+club)).
"""


def clubs(seed, people=40, prefix="p"):
    """The background, positives and negatives of a noisy task: seniors mentor those who share a club with them."""
    draw = random.Random(seed)
    names, count = [f"{prefix}{number}" for number in range(people)], people // 3
    joined = {name: draw.sample(range(count), draw.randint(1, 3)) for name in names}
    seniors = set(draw.sample(names, people // 4))
    facts = [f"joined({name},c{club})" for name in names for club in joined[name]]
    facts += [f"speaks({name},l{language})" for name in names for language in draw.sample(range(14), 5)]
    facts += [f"senior({name})" for name in sorted(seniors)]
    facts += [f"knows({name},{other})" for name in names for other in draw.sample(names, 2)]
    facts += [f"played({name},c{club},{draw.randrange(4)})" for name in names for club in joined[name] * 2]
    facts += [f"large(c{club})" for club in range(0, count, 2)]
    positives, negatives = [], []
    for one in names:
        for other in names:
            holds = one in seniors and set(joined[one]) & set(joined[other]) and draw.random() < 0.8
            (positives if holds or draw.random() < 0.002 else negatives).append(f"mentors({one},{other})")
    return CLUB_MODES + lines(facts), positives, negatives
