"""Windows and aggregates: which ones a task offers, which of those are worth using, and their values."""
