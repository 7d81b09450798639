"""Scoring lesions that a model never saw, and reporting the result."""
