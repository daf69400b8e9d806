"""Links that seem to be missing, and recorded ones that look wrong."""

# The defaults stand here, so that `--help` needs no heavy import.
CONFIDENCE = 0.02
TOP = 1000
SOLUTIONS = 5
