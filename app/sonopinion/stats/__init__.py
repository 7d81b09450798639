"""Metrics, intervals, tests and plots, for evaluation and for the clinical audit alike."""
