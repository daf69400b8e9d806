"""The commands for text: `corpus` and `extract`."""

import click

COMMANDS: list[click.Command] = []
