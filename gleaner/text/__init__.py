"""From annotated text to a task, and from new text to relations."""
