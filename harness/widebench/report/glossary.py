"""What each abbreviation stands for, so that a report can spell it out where it first appears."""

import re

TERMS = {
    "PCA": "principal component analysis",
    "LPE": "locality pursuit embedding",
    "PFLPP": "parameter-free locality preserving projection",
    "RNDPROJ": "random projection",
    "FSCORE": "selection by Fisher score",
    "LSLS": "selection by locality sensitive Laplacian score",
    "LFDA": "local Fisher discriminant analysis",
    "MMC": "maximum margin criterion",
    "SAVE": "sliced average variance estimation",
    "SLPE": "supervised locality pursuit embedding",
    "MDS": "classical multidimensional scaling",
    "MMDS": "metric multidimensional scaling",
    "LLE": "locally linear embedding",
    "NPE": "neighbourhood preserving embedding",
    "LEA": "locally linear embedded eigenspace analysis",
    "SNE": "stochastic neighbour embedding",
    "Out-of-sample": "the regression that places a new row in an embedding",
    "SVM-RFE": "recursive feature elimination by a linear support vector machine",
    "PSO": "particle swarm optimisation",
    "ABC": "artificial bee colony",
    "IWO": "invasive weed optimisation",
    "BA": "bat algorithm",
    "GWO": "grey wolf optimiser",
    "ROS": "random oversampling",
    "RUS": "random undersampling",
    "SMOTE": "synthetic minority oversampling",
    "KNN": "the class of the nearest neighbour",
    "SVM-G": "support vector machine with a Gaussian kernel",
    "SVM": "support vector machine",
    "C4.5": "Quinlan's decision tree",
    "RF": "random forest",
    "Ridge blend": "an average of ridge classifiers, on all features and on the few most informative",
    "NBayes": "naive Bayes",
    "FS": "feature selection, which keeps some of the columns",
    "FR": "feature reduction, which makes new columns from all",
    "MCC": "Matthews correlation coefficient, 1 if perfect and 0 at chance",
    "AUC": "the paper's area under the curve, which is the mean of sensitivity and specificity",
    "F1": "harmonic mean of precision and sensitivity",
    "G-mean": "geometric mean of the classes' sensitivities",
    "kappa": "Cohen's agreement beyond chance",
    "ROC": "receiver operating characteristic, sensitivity against false alarms",
    "ROPE": "region of practical equivalence, the differences that count as none",
}
_ON_A_USERS_TABLE = {"AUC": "area under the ROC curve"}
_TERM = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, TERMS))})(?![\w-])")


class Glossary:
    """Explains each term once, in the order of reading."""

    def __init__(self, command: str) -> None:
        self._unexplained = TERMS | (_ON_A_USERS_TABLE if command in ("compare", "predict") else {})
        if command == "check-port":  # a package's function called MDS is not the study's
            self._unexplained = {}

    def explain(self, *texts: str) -> str:
        """The terms that are new in ``texts``, spelled out. A term in brackets was explained there."""
        text, said = " ".join(texts), []
        for term in _TERM.findall(text):
            meaning = self._unexplained.pop(term, None)
            if meaning and f"({term})" not in text:
                said.append(f"{term}: {meaning}.")
        return " ".join(said)
