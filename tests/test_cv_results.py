"""What `cv` leaves behind: calibrated models, and a folder with the files of one run."""

import errno
import random
import shutil

import numpy as np
import pytest
from support import SMALL, lines, write_files, write_task

import gleaner

QUICK = {"seeds": 4, "clauses": 300}


def noise(seed, prefix="p", size=240):
    """Random traits and random labels, a quarter of them positive. A model can only learn them by heart."""
    draw, names = random.Random(seed), [f"{prefix}{n}" for n in range(size)]
    facts = lines(f"has({name},k{trait})" for name in names for trait in draw.sample(range(40), 8))
    examples = [f"t({name})" for name in names]
    return facts, examples[: size // 4], examples[size // 4 :]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    facts, *examples = noise(0)
    modes = ":- modeh(1,t(+p)).\n:- modeb(*,has(+p,#trait)).\n"
    return gleaner.load_task(write_task(tmp_path_factory.mktemp("noise"), modes + facts, *examples), warn=list)


@pytest.fixture(scope="module")
def earlier(data):
    return gleaner.cross_validate(data, ["gleaner", "aleph"], folds=3)


@pytest.fixture(scope="module")
def later(data):
    return gleaner.cross_validate(data, folds=2, **QUICK)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folds_model_is_calibrated_on_the_other_folds(data, earlier):
    ranking = earlier.rankings["gleaner"]
    for fold, model in enumerate(earlier.models["gleaner"], 1):
        own = ranking.folds == fold
        assert model.estimate.held_out
        assert model.estimate.calibration(ranking.scores[own]).mean() == pytest.approx(0.25, abs=0.08)
        assert model.estimate.calibration(ranking.scores.max()) < 0.8
        for point in model.estimate.points:
            called = ~own & (ranking.scores >= point.threshold)
            assert (point.true_positives, point.called) == (np.sum(called & ranking.labels), np.sum(called))


def test_the_model_of_a_single_split_is_calibrated_without_its_test_part(cli, tmp_path):
    files = {"background.txt": "t(+p).\nhas(+p,#trait).\n"}
    for seed, side in enumerate(("train", "test")):
        facts, positives, negatives = noise(seed, side, 160 - 80 * seed)
        texts = {"facts": facts, "pos": lines(positives), "neg": lines(negatives)}
        files |= {f"{side}/{side}_{kind}.txt": text for kind, text in texts.items()}
    cli.run("cv", write_files(tmp_path / "task", files), "-o", tmp_path / "out", *SMALL)
    estimate = gleaner.load_model(tmp_path / "out" / "gleaner" / "fold1.json").estimate
    assert (estimate.held_out, estimate.positives, estimate.negatives) == (True, 40, 120)


def test_a_run_replaces_an_earlier_one_and_keeps_the_users_files(earlier, later, tmp_path):
    own = {"notes.txt": "a", "gleaner/best.json": "b", "gleaner/fold9.json": "{}", "boost/scores.csv": "mine"}
    earlier.save(write_files(tmp_path, own))
    later.save(tmp_path)
    written = {"curves.png", "report.html", "gleaner/scores.csv", "gleaner/fold1.json", "gleaner/fold2.json"}
    assert contents(tmp_path).keys() == own.keys() | written
    assert not (tmp_path / "aleph").exists()


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_run_whole(earlier, later, tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    earlier.save(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("gleaner.api.validation.save_page", fail)
    with pytest.raises(type(error)):
        later.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_in_the_way_leaves_the_earlier_run_whole(earlier, later, tmp_path):
    earlier.save(tmp_path)
    (tmp_path / "report.html").unlink()
    (tmp_path / "report.html").mkdir()
    before = contents(tmp_path)
    with pytest.raises(IsADirectoryError):
        later.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_stop_while_files_are_moved_leaves_none_of_the_earlier_run(earlier, later, tmp_path, monkeypatch):
    def move_one(file, place):
        move(file, place)
        raise KeyboardInterrupt

    earlier.save(tmp_path)
    before, move = contents(tmp_path), shutil.move
    monkeypatch.setattr(shutil, "move", move_one)
    with pytest.raises(KeyboardInterrupt):
        later.save(tmp_path)
    [(name, content)] = contents(tmp_path).items()
    assert content != before[name]
