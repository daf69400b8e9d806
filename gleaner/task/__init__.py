"""A learning task as a value: its examples, its background, its settings and its folds."""
