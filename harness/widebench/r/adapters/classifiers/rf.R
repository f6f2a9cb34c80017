function(X, y, n_estimators = 500) {
  # randomForest redraws for ever when no column can be split.
  if (all(X == X[rep(1, nrow(X)), ])) stop("randomForest cannot be fitted when every column is constant")
  model <- randomForest::randomForest(X, y, ntree = n_estimators)
  list(
    labels = function(X_new) predict(model, X_new),
    probabilities = function(X_new) predict(model, X_new, type = "prob")
  )
}
