"""Cases from the examples and tests of an R package. The R files here also serve `locate`."""
