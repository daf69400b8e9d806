"""An installed wheel works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

pytestmark = pytest.mark.slow


def test_a_wheel_has_its_prolog_and_its_examples(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("gleaner", "background", "data"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True)
    shutil.rmtree(source)

    def run(*arguments):
        command, environment = [sys.executable, "-m", "gleaner", *arguments, "--json"], {"PYTHONPATH": str(site)}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | environment))

    for folder in ("gleaner", "background", "data"):
        installed = site / "gleaner" / ("" if folder == "gleaner" else folder)
        for file in (ROOT / folder).rglob("*.*"):
            assert (
                file.suffix not in (".py", ".pl", ".b", ".f", ".n")
                or (installed / file.relative_to(ROOT / folder)).exists()
            )
    run("example", "daughter")
    with (tmp_path / "daughter" / "daughter.b").open("a") as file:
        file.write(":- use_module(gleaner(numeric)).\nage(mary,40). age(eve,9).\n")
    [row] = run("cover", "daughter", "daughter(A,B) :- age(A,C), gteq(C,18)", "--reference")["clauses"]
    assert (row["positives"], row["negatives"]) == (1, 0)
