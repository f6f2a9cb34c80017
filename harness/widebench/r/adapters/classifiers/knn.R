function(X, y) list(labels = function(X_new) class::knn(X, X_new, y, k = 1))
