# Rdimtools' reducers, and the study's estimator for rows that a nonlinear method has not seen.

run_rdimtools <- function(method, X, codes, ndim, seed, kept = ndim) {
  reduce <- getExportedValue("Rdimtools", paste0("do.", method))
  set.seed(seed)
  fitted <- if (is.null(codes)) reduce(X, ndim = ndim) else reduce(X, codes + 1L, ndim = ndim)
  # Cut here, as at full width the projection is p by p.
  first_columns <- function(values) as.matrix(values)[, seq_len(min(kept, NCOL(values))), drop = FALSE]
  matrices <- lapply(fitted[intersect(c("Y", "projection"), names(fitted))], first_columns)
  c(matrices, fitted[intersect("featidx", names(fitted))])
}

# Regress the embedding of a row's five neighbours on their principal components. As in the study, the new
# row is projected without being centred.
out_of_sample <- function(X, embedding, X_new) {
  neighbours <- FNN::get.knnx(X, X_new, k = 5)$nn.index
  placed <- vapply(seq_len(nrow(X_new)), function(row) {
    near <- neighbours[row, ]
    components <- Rdimtools::do.pca(X[near, , drop = FALSE], ndim = ncol(embedding))
    coefficients <- as.matrix(coef(lm(embedding[near, , drop = FALSE] ~ components$Y)))
    coefficients[is.na(coefficients)] <- 0
    drop(c(1, X_new[row, ] %*% components$projection) %*% coefficients)
  }, numeric(ncol(embedding)))
  matrix(placed, nrow = nrow(X_new), byrow = TRUE)
}
