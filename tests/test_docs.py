"""The guide's commands work, in order."""

import re
import shlex

from support import ROOT


def test_the_guide(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^gleaner (.*)$", (ROOT / "docs" / "guide.md").read_text(), re.MULTILINE)
    for command in map(shlex.split, commands):
        cli.run(*command, *["--budget", 20_000] * (command[0] in ("learn", "cv")))
    assert (tmp_path / "compared.pdf").exists()
    assert (tmp_path / "predictions.csv").read_text().startswith("example,score,predicted,confidence\n")
