"""Three classifiers that the paper leaves out, as scikit-learn has them. `make challengers` ranks them."""

from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC

Ridge = RidgeClassifier()
LinearSVM = SVC(kernel="linear")
SparseLogistic = LogisticRegression(solver="liblinear", l1_ratio=1)
