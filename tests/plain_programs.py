"""Runs a program in plain SWI-Prolog, beside a task's facts and its examples as example/1."""

import subprocess


def run_prolog(tmp_path, task, program, goal):
    """The numbers that the goal prints."""
    facts = "".join(text for predicate in task.background.facts for text in task.background.source(predicate))
    examples = "".join(f"example({text}).\n" for text in task.examples.texts(task.symbols))
    (tmp_path / "facts.pl").write_text(facts + examples)
    (tmp_path / "program.pl").write_text(program)
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "facts.pl", "program.pl"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]
