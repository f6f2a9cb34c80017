"""The study's five classifiers, each predicting what its R original predicts."""

from widebench.classification.c45 import C45
from widebench.classification.forest import RandomForest
from widebench.classification.naive_bayes import NaiveBayes
from widebench.classification.nearest_neighbor import NearestNeighbor
from widebench.classification.svm import GaussianSVM

__all__ = ["C45", "GaussianSVM", "NaiveBayes", "NearestNeighbor", "RandomForest"]
