# SVM-RFE. Both functions return column numbers, best first.

rank_with_sigfeature <- function(X, codes) sigFeature::svmrfeFeatureRanking(X, codes)

rank_with_e1071 <- function(X, codes) {
  surviving <- seq_len(ncol(X))
  dropped <- integer()
  while (length(surviving) > 1) {
    model <- e1071::svm(X[, surviving], codes, type = "C-classification", kernel = "linear", cost = 10, scale = FALSE)
    weakest <- which.min(crossprod(model$coefs, model$SV)^2)
    dropped <- c(surviving[weakest], dropped)
    surviving <- surviving[-weakest]
  }
  c(surviving, dropped)
}
