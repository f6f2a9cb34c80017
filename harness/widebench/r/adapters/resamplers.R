# Bring every class to one size, visiting the classes in the order of their codes.

resample <- function(method, X, codes, seed) {
  set.seed(seed)
  classes <- split(seq_along(codes), codes)
  if (method == "rus") undersample(X, codes, classes) else oversample(X, codes, classes, new_rows[[method]])
}

undersample <- function(X, codes, classes) {
  size <- min(lengths(classes))
  thin <- function(rows) if (length(rows) > size) rows[sample.int(length(rows), size)] else rows
  kept <- sort(unlist(lapply(classes, thin)))
  list(X = X[kept, , drop = FALSE], codes = codes[kept])
}

oversample <- function(X, codes, classes, make_rows) {
  for (rows in classes) {
    need <- max(lengths(classes)) - length(rows)
    if (need > 0) {
      X <- rbind(X, make_rows(X[rows, , drop = FALSE], need))
      codes <- c(codes, rep(codes[rows[1]], need))
    }
  }
  list(X = X, codes = codes)
}

new_rows <- list(
  ros = function(minority, need) minority[sample.int(nrow(minority), need, replace = TRUE), , drop = FALSE],
  # ubSmoteExs makes whole rounds only, so make enough and keep a random subset.
  smote = function(minority, need) {
    if (nrow(minority) < 6) stop("SMOTE needs 6 rows of a class, but one has ", nrow(minority))
    rounds <- ceiling(need / nrow(minority))
    labelled <- data.frame(minority, class = factor(1))
    made <- unbalanced::ubSmoteExs(labelled, ncol(labelled), N = 100 * rounds)
    as.matrix(made[-ncol(made)])[sample.int(nrow(made), need), , drop = FALSE]
  }
)
