"""A scikit-learn estimator against R, fold by fold."""
