"""Whatever state the cache is in, it gives no wrong result."""

import os
import random

import numpy as np
import pytest
from support import SMALL, clubs, finish, start, write_task

from gleaner.support import cache

CLAUSES = "walks(A,B) :- dog(B)", "walks(A,B) :- good(B)"
RULE = ":- modeb(1,good(+pet)).\ngood(X) :- owns(_,X), \\+ cat(X).\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GLEANER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_second_load_reads_no_prolog(cli, pets, monkeypatch):
    task = pets(RULE + ":- set(verbosity,0).\n")
    first = cli.run("cover", task, *CLAUSES)
    monkeypatch.delattr("gleaner.formats.aleph.PrologFiles")
    second = cli.run("cover", task, *CLAUSES)
    assert (second.stdout, second.stderr) == (first.stdout, first.stderr)


def test_a_change_of_the_same_size_and_date_is_noticed(cli, pets, tmp_path):
    task, more = pets(RULE + ":- [more].\n", files={"more.yap": "dog(mog).\n"}), tmp_path / "more.yap"
    assert cli.counts(task, *CLAUSES) == [(2, 3), (2, 1)]
    before = more.stat()
    more.write_text("cat(rex).\n")
    os.utime(more, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cli.counts(task, *CLAUSES) == [(2, 1), (1, 0)]
    more.with_suffix(".pl").write_text("dog(tib).\n")  # it now comes before more.yap
    assert cli.counts(task, *CLAUSES) == [(2, 2), (2, 1)]


def test_damaged_entries_are_made_again(cli, pets, folder):
    task, draw = pets(RULE), random.Random(0)
    expected = cli.json("cover", task, *CLAUSES)

    def flipped(content):
        place = draw.randrange(len(content))
        return content[:place] + bytes([content[place] ^ 1 << draw.randrange(8)]) + content[place + 1 :]

    for damage in [lambda content: content[: len(content) // 2], lambda _: b"", lambda _: b"text", *[flipped] * 4]:
        entries = list(folder.iterdir())
        assert len(entries) >= 2
        for entry in entries:
            entry.write_bytes(damage(entry.read_bytes()))
        assert cli.json("cover", task, *CLAUSES) == expected


def test_no_flipped_bit_is_taken_for_data(folder):
    cache.save("entry", ["about"], {"rows": np.arange(5)})
    content = (folder / "entry.npz").read_bytes()
    for place in range(len(content)):
        (folder / "entry.npz").write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        if entry := cache.load("entry"):
            assert (entry[0], entry[1]["rows"].tolist()) == (["about"], [0, 1, 2, 3, 4]), place


def test_a_cache_that_cannot_be_written_is_done_without(cli, pets, folder):
    folder.write_text("a file stops even root")
    assert cli.counts(pets(RULE), *CLAUSES) == [(2, 1), (2, 1)]


@pytest.mark.slow
def test_two_runs_share_a_cache(cli, tmp_path, monkeypatch):
    task = write_task(tmp_path, *clubs(1))
    with monkeypatch.context() as patch:
        patch.setenv("GLEANER_CACHE", str(tmp_path / "other"))
        cli.run("learn", task, "-o", tmp_path / "alone.json", *SMALL)
    for process in [start("learn", task, "-o", tmp_path / f"{name}.json", *SMALL) for name in "ab"]:
        finish(process)
    cli.run("learn", task, "-o", tmp_path / "later.json", *SMALL)
    assert len({(tmp_path / f"{name}.json").read_text() for name in ("alone", "a", "b", "later")}) == 1
