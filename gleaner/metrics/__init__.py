"""Measures of a ranking: recall-precision and ROC curves, their areas, intervals, and calibrated probabilities."""
