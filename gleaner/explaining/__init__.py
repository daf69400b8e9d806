"""Why an example got its score, and what a model says."""
