"""Scores, ranks, Bayesian tests and verdicts, all derived from stored predictions."""
