function(X, y) {
  model <- RWeka::J48(class ~ ., data.frame(named(X), class = y))
  list(
    labels = function(X_new) predict(model, data.frame(named(X_new))),
    probabilities = function(X_new) predict(model, data.frame(named(X_new)), type = "probability")
  )
}
