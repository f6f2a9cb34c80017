# The five classifiers, with the study's settings. Each fits and returns a function that predicts.

classifiers <- list(
  knn = function(X, y) function(X_new) class::knn(X, X_new, y, k = 1),
  svmg = function(X, y) {
    model <- e1071::svm(X, y, kernel = "radial", cost = 1e9, gamma = 1e-7)
    function(X_new) predict(model, X_new)
  },
  c45 = function(X, y) {
    model <- RWeka::J48(class ~ ., data.frame(named(X), class = y))
    function(X_new) predict(model, data.frame(named(X_new)))
  },
  rf = function(X, y) {
    # randomForest redraws for ever when no column can be split.
    if (all(X == X[rep(1, nrow(X)), ])) stop("randomForest cannot be fitted when every column is constant")
    model <- randomForest::randomForest(X, y)
    function(X_new) predict(model, X_new)
  },
  nbayes = function(X, y) {
    model <- naivebayes::naive_bayes(named(X), y)
    function(X_new) predict(model, named(X_new))
  }
)

named <- function(X) `colnames<-`(X, paste0("V", seq_len(ncol(X))))

predictor <- function(method, X, codes, seed) {
  fitted_model(method, list(X, codes), seed, classifiers[[method]](X, factor(codes)))
}

train <- function(method, X, codes, seed) {
  latest_fits[[method]] <- NULL
  predictor(method, X, codes, seed)
  NULL
}

classify <- function(method, X, codes, seed, X_new) {
  predicted <- as.integer(as.character(predictor(method, X, codes, seed)(X_new)))
  if (anyNA(predicted)) stop(method, " predicted NA for ", sum(is.na(predicted)), " rows")
  predicted
}
