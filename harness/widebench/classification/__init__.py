"""The study's five classifiers, each predicting what its R original predicts, and two linear ones."""

from widebench.classification.c45 import C45
from widebench.classification.forest import RandomForest
from widebench.classification.linear_svm import LinearSVM
from widebench.classification.naive_bayes import NaiveBayes
from widebench.classification.nearest_neighbor import NearestNeighbor
from widebench.classification.ridge_blend import RidgeBlend
from widebench.classification.svm import GaussianSVM

__all__ = ["C45", "GaussianSVM", "LinearSVM", "NaiveBayes", "NearestNeighbor", "RandomForest", "RidgeBlend"]
