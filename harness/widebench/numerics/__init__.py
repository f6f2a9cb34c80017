"""Numerical pieces that the estimators share."""
