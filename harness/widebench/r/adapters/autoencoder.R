# h2o's autoencoder. The study ran it unseeded; here it is seeded, so that it repeats.

connect_h2o <- function(address, port) {
  # h2o warns of its own age on every connection.
  suppressWarnings(h2o::h2o.init(ip = address, port = port, startH2O = FALSE, ignore_config = TRUE))
  h2o::h2o.no_progress()
  NULL
}

encode <- function(X, hidden, seed, X_new) {
  model <- fitted_model("autoencoder", list(X, hidden), seed, {
    h2o::h2o.removeAll()
    frame <- h2o::as.h2o(as.data.frame(X))
    h2o::h2o.deeplearning(
      x = seq_len(ncol(X)), training_frame = frame, autoencoder = TRUE, hidden = hidden,
      activation = "Tanh", epochs = 10, reproducible = TRUE, seed = seed
    )
  })
  as.data.frame(h2o::h2o.deepfeatures(model, h2o::as.h2o(as.data.frame(X_new)), layer = 1))
}
