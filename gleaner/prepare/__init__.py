"""From what a reader found to a task that is ready to learn from: its modes, negatives, groups and fitters."""
