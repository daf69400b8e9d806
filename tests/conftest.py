"""Fixtures: a cache of the tests' own, the command line, small tasks, and the public data sets."""

import os
import subprocess
from pathlib import Path

import pytest
from support import PETS, ROOT, Cli, clubs, write_files, write_task


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLEANER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONPATH", str(ROOT))  # so that child processes run this checkout
        yield


@pytest.fixture(scope="session")
def cli():
    return Cli()


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return write_task(tmp_path_factory.mktemp("clubs"), *clubs(0, people=60))


@pytest.fixture
def pets(tmp_path, monkeypatch):
    """Writes the pets task to the working folder, with more text at the end of its files, or other files."""
    monkeypatch.chdir(tmp_path)

    def write(b="", f="", n="", files=None):
        longer = {name: text + more for (name, text), more in zip(PETS.items(), (b, f, n), strict=True)}
        return write_files(tmp_path, longer | (files or {})) / "pets.b"

    return write


@pytest.fixture(scope="session")
def shared():
    """The folder with the public data sets and the reference values."""
    folder = Path(os.environ.get("GLEANER_SHARED") or ROOT.parent / "shared")
    if not (folder / "data" / "unpack").exists():
        pytest.skip(f"there are no data sets in {folder}: name their folder in GLEANER_SHARED")
    return folder


@pytest.fixture(scope="session")
def data(shared, tmp_path_factory):
    """Gives the path of a file such as `aleph/trains/art2.b`, and unpacks its data set if need be."""
    folder = tmp_path_factory.mktemp("data")

    def find(name):
        subprocess.run([shared / "data" / "unpack", folder, Path(name).parts[0]], check=True)
        return folder / name

    return find
