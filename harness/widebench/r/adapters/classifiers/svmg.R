function(X, y, C = 1e9, gamma = 1e-7) {
  model <- e1071::svm(X, y, kernel = "radial", cost = C, gamma = gamma)
  list(labels = function(X_new) predict(model, X_new))
}
