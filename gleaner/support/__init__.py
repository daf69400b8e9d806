"""Plumbing that knows nothing of learning: caches, files, checkpoints, stopping and plurals."""
