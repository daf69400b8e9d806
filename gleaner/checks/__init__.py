"""Mistakes in a task, found before a long run. Those that reading finds are in the task's `diagnostics` already."""
