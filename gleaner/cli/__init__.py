"""The command line. commands/ has one file per command, which parses its arguments, calls api/, and prints.

This module imports little, so that Ctrl-C is handled from the first moments.
"""

import os
import signal
import sys

from gleaner.cli.interpreter import tuned_interpreter
from gleaner.cli.signals import INTERRUPTED, interrupt


def main() -> None:
    try:
        signal.signal(signal.SIGINT, interrupt)  # also where it was ignored, as in a shell's background jobs
        status = _run()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        status = INTERRUPTED
    # A stopped job may still be inside a kernel or the compiler, and a normal exit would wait for its thread.
    sys.stderr.flush()
    os._exit(status)


def _run() -> int:
    """Run the command, and return its exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads use the cores
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    import click

    from gleaner.cli.commands import gleaner

    try:
        with tuned_interpreter():
            return gleaner.main(standalone_mode=False) or 0
    except click.Abort:  # click's name for Ctrl-C while it reads the arguments
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else 0
