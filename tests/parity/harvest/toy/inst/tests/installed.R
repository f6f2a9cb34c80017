stopifnot(centre(c(90, 100)) == 95)
