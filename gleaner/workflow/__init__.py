"""The steps of a run, for any method: training, cross-validation and scoring, on threads or on a cluster."""
