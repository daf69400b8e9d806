"""What a task that was made from text keeps beside its files."""

from gleaner.task import Task


def attach(task: Task) -> Task:
    """The task with its `preparation`, its examples' groups and its fitters. Its `digest` must cover what is read."""
    return task
