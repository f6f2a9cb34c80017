"""The study's three ways to balance classes, as imbalanced-learn samplers that draw what R draws."""

from widebench.resampling.random import RandomOverSampler, RandomUnderSampler
from widebench.resampling.smote import SMOTE

__all__ = ["SMOTE", "RandomOverSampler", "RandomUnderSampler"]
