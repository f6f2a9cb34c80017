"""Splits, pipelines, predictions, metrics and the tests that compare methods."""
