# The help pages call these functions only with settings that widebench's ports lack, or not at all.
rows <- seq(1, 150, 3)
X <- as.matrix(iris[rows, 1:4])
label <- iris$Species[rows]

if ("package:Rdimtools" %in% search()) {
  for (reduce in list(do.lea, do.lle, do.lpe, do.npe, do.sne)) reduce(X)
  do.lsls(X, label)
  do.save(X, as.integer(label))
} else {
  for (cost in c(0.1, 10, 1e4)) svm(X, label, cost = cost, gamma = 0.1)
  svm(as.matrix(mtcars[, 1:7]), factor(mtcars$am))
}
