"""Classify wide, imbalanced data, and prove that a Python port agrees with R."""

__version__ = "0.1.0"
