# Runs the adapters in classifiers/. Each is a function(X, y, <parameters>) that fits a model and returns
# list(labels = , probabilities = ), two functions of new rows. The second is optional.

named <- function(X) `colnames<-`(X, paste0("V", seq_len(ncol(X))))

fitted_classifier <- function(method, adapter, names, values, X, codes, seed) {
  fit <- function(...) eval(parse(text = adapter), environment(named))(X, factor(codes), ...)
  fitted_model(method, list(adapter, names, values, X, codes), seed, do.call(fit, setNames(values, unlist(names))))
}

train <- function(method, ...) {
  latest_fits[[method]] <- NULL
  names(fitted_classifier(method, ...))
}

classify <- function(X_new, method, ...) {
  predicted <- as.integer(as.character(fitted_classifier(method, ...)$labels(X_new)))
  if (anyNA(predicted)) stop(method, " predicted NA for ", sum(is.na(predicted)), " rows")
  predicted
}

# A column for each class, in the order of the codes.
class_probabilities <- function(X_new, ...) {
  shares <- fitted_classifier(...)$probabilities(X_new)
  unclass(shares)[, order(as.integer(colnames(shares))), drop = FALSE]
}
