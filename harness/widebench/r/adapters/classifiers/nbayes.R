function(X, y) {
  model <- naivebayes::naive_bayes(named(X), y)
  list(
    labels = function(X_new) predict(model, named(X_new)),
    probabilities = function(X_new) predict(model, named(X_new), type = "prob")
  )
}
