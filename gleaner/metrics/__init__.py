"""Recall-precision and ROC curves, and their areas."""
