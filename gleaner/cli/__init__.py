"""The command line. Commands import what they need as they run, so that `--help` and `show` start at once."""

import os
import signal
import sys

import click

from gleaner.api.runtime import tuned_interpreter
from gleaner.cli import explaining, extracting, inspecting, learning, predicting, suggesting


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="gleaner-ilp")
def gleaner() -> None:
    """Learn readable clauses and a recall-precision curve from relational data.

    \b
    To try it:
      gleaner example protein
      gleaner cv protein -o results
    """


for module in (learning, predicting, explaining, suggesting, extracting, inspecting):
    for command in module.COMMANDS:
        gleaner.add_command(command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads use the cores
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with it ignored
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with tuned_interpreter():
            gleaner()
    except SystemExit as ending:
        # A stopped job may still be inside a kernel or the compiler, and Python would wait for its thread.
        sys.stderr.flush()
        os._exit(ending.code if isinstance(ending.code, int) else 0)
