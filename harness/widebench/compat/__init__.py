"""What exists only to equal R, libsvm or h2o bit for bit."""
